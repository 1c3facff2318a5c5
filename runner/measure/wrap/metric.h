/* A user's pattern for the figure that a program prints. */
#ifndef DLBENCH_METRIC_H
#define DLBENCH_METRIC_H

#include "spank/util/error.h"

#include <regex.h>

/* An extended regular expression, in which \d is a digit. Free it with regfree. */
int metric_compile(regex_t *pattern, const char *text, struct error *error);
/* The first number in the first group, or without a group from the match on; NAN if there is none.
 */
double metric_find(const regex_t *pattern, const char *line);

#endif
