/* Names the kernel set that this CPU would get, and runs the sweeps on it. */
#include "tests/unit/expect.h"
#include "tests/unit/sweeps.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void check_failed(const char *file, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    printf("%s:%d: ", file, line);
    vprintf(format, arguments);
    va_end(arguments);
    exit(1);
}

int main(void)
{
    puts(kernels_supported(0)->name);
    for (size_t i = 0; i < SWEEP_COUNT; i++)
        sweep_run(&sweeps[i], kernels_supported(0));
    return 0;
}
