/* The Server scenario: queries arrive as a Poisson process whether or not an instance is free, and
 * a search finds the highest rate at which 99% are answered within the bound. */
#ifndef DLBENCH_SERVER_H
#define DLBENCH_SERVER_H

#include "runner/formats/json.h"

/* Both are seconds; the duration is each probe's. */
struct server *server_create(double bound, double duration, struct error *error);
void server_destroy(struct server *server);

/* `capacity` is the rate at which the instances answer when they are never idle. */
void server_begin_search(struct server *server, double capacity);
/* Schedules the next probe; false when the search is over. */
bool server_begin_probe(struct server *server);
/* Whether the probe kept the bound, which makes it the best so far. */
bool server_end_probe(struct server *server);
/* For the instances, side by side: waits for the next arrival, or gives false at the probe's end.
 */
bool server_await(struct server *server, double *arrival);
void server_report(struct server *server, double latency);

/* The search as a repeat, whose throughput is null if no rate kept the bound. */
json_t *server_describe(const struct server *server);
/* Adds the bound, and what a reader must know of the searches. */
int server_record(const struct server *server, json_t *record, struct error *error);

#endif
