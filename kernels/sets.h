/* The kernel sets, each built with its own flags. Use them through kernels_find. */
#ifndef DLBENCH_KERNEL_SETS_H
#define DLBENCH_KERNEL_SETS_H

#include "kernels/kernels.h"

extern const struct kernel_set kernels_generic, kernels_openblas, kernels_avx2, kernels_avx512,
    kernels_neon, kernels_sve256, kernels_sve512;
extern const struct row_kernels generic_rows;

/* Applies a product's epilogue to its output, in plain C. */
void generic_finish(const struct gemm *gemm);
/* Where one run of a product's input starts. */
const float *generic_input(const struct gemm *gemm, size_t row, size_t tap);
/* A run of its BF16 weights, as floats. */
void generic_widen(const struct gemm *gemm, size_t first, size_t count, float *values);

#endif
