/* The kernel sets, each built with its own flags. Use them through kernels_find. */
#ifndef DLBENCH_KERNEL_SETS_H
#define DLBENCH_KERNEL_SETS_H

#include "kernels/kernels.h"

extern const struct kernel_set kernels_generic, kernels_openblas, kernels_avx2, kernels_avx512;
extern const struct row_kernels generic_rows;

/* Applies a product's epilogue to its output, in plain C. */
void generic_finish(const struct product *product);

#endif
