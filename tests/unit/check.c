#include "tests/unit/check.h"

#include "spank/util/file.h"
#include "spank/util/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct error fault;

static char scratch_path[] = "/tmp/dlbench-test-XXXXXX";
static int scratch = -1;

void check_failed(const char *file, int line, const char *format, ...)
{
    char message[2048] = "";
    va_list arguments;
    va_start(arguments, format);
    text_append_list(message, sizeof message, format, arguments);
    va_end(arguments);
    _assert_true(0, message, file, line);
    abort();
}

bool fault_says(const char *words)
{
    return strstr(fault.text, words) != NULL;
}

int run_tests_as_tap(const struct CMUnitTest *tests, size_t count)
{
    cmocka_set_message_output(CM_OUTPUT_TAP);
    int failures = _cmocka_run_group_tests("unit", tests, count, NULL, NULL);
    return (scratch >= 0 && unlink(scratch_path) < 0) || failures;
}

const char *scratch_file(const void *data, size_t size)
{
    if (scratch < 0)
        scratch = mkstemp(scratch_path);
    check(scratch >= 0 && ftruncate(scratch, 0) == 0 && lseek(scratch, 0, SEEK_SET) == 0 &&
              file_write_all(scratch, data, size) == 0,
          "cannot write %s", scratch_path);
    return scratch_path;
}

const char *scratch_text(const char *text)
{
    return scratch_file(text, strlen(text));
}
