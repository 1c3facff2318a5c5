/* The portable baseline: OpenBLAS multiplies, on the calling thread, and plain C does the rest. */
#include "kernels/sets.h"

#include <cblas.h>
#include <string.h>

static void multiply(const struct gemm *gemm)
{
    size_t depth = gemm->taps * gemm->depth, stride = gemm->input_stride;
    const float *input = gemm->input, *weights = gemm->weights;
    if (gemm->gather) {
        for (size_t row = 0; row < gemm->rows; row++)
            for (size_t tap = 0; tap < gemm->taps; tap++)
                memcpy(gemm->scratch + row * depth + tap * gemm->depth,
                       generic_input(gemm, row, tap), gemm->depth * sizeof(float));
        input = gemm->scratch;
        stride = depth;
    } else if (gemm->bfloat) {
        generic_widen(gemm, 0, depth * gemm->columns, gemm->scratch);
        weights = gemm->scratch;
    }
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (blasint)gemm->rows,
                (blasint)gemm->columns, (blasint)depth, 1, input, (blasint)stride, weights,
                (blasint)gemm->columns, gemm->accumulate ? 1 : 0, gemm->output,
                (blasint)gemm->output_stride);
    generic_finish(gemm);
}

const struct kernel_set kernels_openblas = {
    .name = "openblas",
    .lanes = 1,
    .panel_width = 256,
    .tile_rows = 16,
    .needs_rows_copied = true,
    .multiply = multiply,
    .rows = &generic_rows,
};
