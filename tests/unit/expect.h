/* Checks and seeded random numbers, for tests with or without cmocka. */
#ifndef DLBENCH_TESTS_EXPECT_H
#define DLBENCH_TESTS_EXPECT_H

#include <math.h>
#include <stddef.h>

/* Ends the test; each harness defines it. */
_Noreturn void check_failed(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#define check(condition, ...)                                                                      \
    ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, __VA_ARGS__))
#define holds(condition) check(condition, "%s", #condition)
#define near(got, expected, tolerance)                                                             \
    check(fabs((double)(got) - (expected)) <= (tolerance), "%s is %g", #got, (double)(got))

/* From `lowest` to `highest`. The sequence is the same in every run. */
size_t pick(size_t lowest, size_t highest);
/* Exactly `count` values from -1 to 1, so that a sanitizer sees any overrun. The caller frees. */
float *random_floats(size_t count);

#endif
