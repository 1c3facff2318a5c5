/* Measurements for tests, made from JSON as a journal has it. */
#ifndef DLBENCH_RECORDS_H
#define DLBENCH_RECORDS_H

#include "runner/record/record.h"
#include "tests/unit/check.h"

/* A whole, valid step record, with the keys of `changes` put over it. In that JSON text, single
 * quotation marks stand for double ones. */
struct measurement *record_with(const char *changes);
/* Whether two are the same measurement, on the same hardware and with the same setup. */
bool have_one_identity(const struct measurement *a, const struct measurement *b);
bool says(const struct sentences *sentences, const char *words);

#endif
