/* The latencies of a measurement's queries. Adding one allocates nothing, and instances may add
 * side by side. Of a very long run, each instance keeps its latest. */
#ifndef DLBENCH_LATENCIES_H
#define DLBENCH_LATENCIES_H

#include "runner/record/measurement.h"

/* `tokens` are those generated for a sample, or 0. */
struct latencies *latencies_create(size_t instances, size_t tokens, struct error *error);
void latencies_destroy(struct latencies *latencies);

void latencies_add(struct latencies *latencies, size_t instance, double seconds,
                   double first_token_seconds);
/* Sets the percentiles and the tokens' times. Nothing may be added afterwards. */
void latencies_describe(struct latencies *latencies, struct measurement *measurement);

#endif
