/* Keeps libraries from taking over the CPUs before main starts.
 *
 * As it loads, OpenBLAS starts a thread for each CPU in the mask, and an OpenMP runtime may pin the
 * main thread for good. So they load while the mask has one CPU, and then it is put back. The
 * runner calls OpenBLAS on its own pinned threads. */
#include "spank/placement/bitmap.h"

#include <cblas.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static cpu_set_t original[BITMAP_LIMIT / CPU_SETSIZE];
static bool known;

static void narrow(int count, char **words, char **environment)
{
    static cpu_set_t single[BITMAP_LIMIT / CPU_SETSIZE];
    (void)count, (void)words, (void)environment;
    int cpu = sched_getcpu();
    known = sched_getaffinity(0, sizeof original, original) == 0;
    if (!known || cpu < 0)
        return;
    CPU_SET_S((size_t)cpu, sizeof single, single);
    (void)sched_setaffinity(0, sizeof single, single); /* if not, the extra threads merely idle */
}

__attribute__((section(".preinit_array"), used)) static void (*before_libraries)(int, char **,
                                                                                 char **) = narrow;

__attribute__((constructor)) static void restore(void)
{
    openblas_set_num_threads(1);
    if (known && sched_setaffinity(0, sizeof original, original) < 0) {
        perror("dlbench: cannot restore the CPU mask");
        exit(1);
    }
}
