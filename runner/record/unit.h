/* Units as people write them. Everything is ranked as a rate, so a time must become one. */
#ifndef DLBENCH_UNIT_H
#define DLBENCH_UNIT_H

#include "runner/record/measurement.h"

struct unit {
    char rate[256]; /* the unit of the rate, in one spelling: "samples/s" for "ms" or "Samples/sec"
                     */
    double seconds; /* in the time that was named */
    bool is_time;   /* whether a figure is the time for one item, rather than items in a time */
    bool bare;      /* whether that time does not say what it is for */
};

/* A text that names no time is its own rate. */
struct unit unit_parse(const char *text);
double unit_to_rate(const struct unit *unit, double figure);
/* Turns the throughput and the repeats into rates, in that spelling. */
void unit_normalise(struct measurement *measurement);

#endif
