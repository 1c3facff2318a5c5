/* What the unit tests share: cmocka, seeded random numbers and scratch files. */
#ifndef DLBENCH_TESTS_CHECK_H
#define DLBENCH_TESTS_CHECK_H

#include "spank/util/error.h"
#include "spank/util/numbers.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma push_macro("fail")
#undef fail
#include <cmocka.h>
#undef fail
#pragma pop_macro("fail")

/* For the test at hand to pass to whatever may fail. */
extern struct error fault;

_Noreturn void check_failed(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#define check(condition, ...)                                                                      \
    ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, __VA_ARGS__))
/* For a call that gives a pointer, or a status. */
#define made(pointer) check((pointer) != NULL, "%s", fault.text)
#define succeeds(call) check((call) >= 0, "%s", fault.text)
#define refused(call, words) check((call) < 0 && fault_says(words), "it said: %s", fault.text)
#define near(got, expected, tolerance)                                                             \
    check(fabs((double)(got) - (expected)) <= (tolerance), "%s is %g", #got, (double)(got))
bool fault_says(const char *words);

#define TEST(name) static void name(void **state __attribute__((unused)))
#define RUN_TESTS(tests) run_tests_as_tap(tests, COUNT_OF(tests))
int run_tests_as_tap(const struct CMUnitTest *tests, size_t count);

/* From `lowest` to `highest`. The sequence is the same in every run. */
size_t pick(size_t lowest, size_t highest);
/* Exactly `count` values from -1 to 1, so that a sanitizer sees any overrun. The caller frees. */
float *random_floats(size_t count);
/* A file with these contents. It is rewritten by the next call, and removed at the end. */
const char *scratch_file(const void *data, size_t size);
const char *scratch_text(const char *text);

#endif
