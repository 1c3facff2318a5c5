/* What the unit tests share: cmocka, the error at hand, and scratch files. */
#ifndef DLBENCH_TESTS_CHECK_H
#define DLBENCH_TESTS_CHECK_H

#include "spank/util/error.h"
#include "spank/util/numbers.h"
#include "tests/unit/expect.h"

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

/* For a call that gives a pointer, or a status. */
#define made(pointer) check((pointer) != NULL, "%s", fault.text)
#define succeeds(call) check((call) >= 0, "%s", fault.text)
#define refused(call, words) check((call) < 0 && fault_says(words), "it said: %s", fault.text)
bool fault_says(const char *words);

#define TEST(name) static void name(void **state __attribute__((unused)))
#define RUN_TESTS(tests) run_tests_as_tap(tests, COUNT_OF(tests))
int run_tests_as_tap(const struct CMUnitTest *tests, size_t count);

/* A file with these contents. It is rewritten by the next call, and removed at the end. */
const char *scratch_file(const void *data, size_t size);
const char *scratch_text(const char *text);

#endif
