/* One thread for each instance. They all carry out the same order, while the thread that gave it
 * is free to watch. */
#ifndef DLBENCH_CREW_H
#define DLBENCH_CREW_H

#include "spank/util/error.h"

#include <stdbool.h>
#include <stddef.h>

typedef int crew_order(void *context, size_t member, struct error *error);

struct crew *crew_create(size_t members, struct error *error);
/* The last order must have ended. */
void crew_destroy(struct crew *crew);

void crew_start(struct crew *crew, crew_order *order, void *context);
/* Whether every member is done, after waiting `seconds` at most. */
bool crew_wait(struct crew *crew, double seconds);
/* Of the order that has ended: the first member's failure, if any. */
int crew_status(const struct crew *crew, struct error *error);

#endif
