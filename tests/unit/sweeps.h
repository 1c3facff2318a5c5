/* The kernel tests, free of cmocka so that they can be cross-built too. */
#ifndef DLBENCH_TESTS_SWEEPS_H
#define DLBENCH_TESTS_SWEEPS_H

#include "kernels/kernels.h"

enum { SWEEP_COUNT = 7 };

struct sweep {
    const char *name;
    void (*run)(void);
};

extern const struct sweep sweeps[SWEEP_COUNT];
extern const struct kernel_set kernels_wide;

void sweep_run(const struct sweep *sweep, const struct kernel_set *set);

#endif
