#include "runner/measure/progress.h"

#include "spank/util/text.h"

#include <stdio.h>
#include <unistd.h>

static bool showing;

void progress_show(const char *format, ...)
{
    char line[80] = "";
    if (!isatty(STDERR_FILENO))
        return;
    va_list arguments;
    va_start(arguments, format);
    text_append_list(line, sizeof line, format, arguments);
    va_end(arguments);
    showing = fprintf(stderr, "\r%s\033[K", line) > 0;
}

void progress_clear(void)
{
    if (showing)
        (void)fputs("\r\033[K", stderr);
    showing = false;
}
