/* The portable baseline: OpenBLAS multiplies, on the calling thread, and plain C does the rest. */
#include "kernels/sets.h"

#include <cblas.h>
#include <string.h>

static void multiply(const struct product *product)
{
    size_t depth = product->taps * product->depth, stride = product->input_stride;
    const float *input = product->input, *weights = product->weights;
    if (product->gather) {
        for (size_t row = 0; row < product->rows; row++)
            for (size_t tap = 0; tap < product->taps; tap++)
                memcpy(product->scratch + row * depth + tap * product->depth,
                       generic_input(product, row, tap), product->depth * sizeof(float));
        input = product->scratch;
        stride = depth;
    } else if (product->bfloat) {
        generic_widen(product, 0, depth * product->columns, product->scratch);
        weights = product->scratch;
    }
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (blasint)product->rows,
                (blasint)product->columns, (blasint)depth, 1, input, (blasint)stride, weights,
                (blasint)product->columns, product->accumulate ? 1 : 0, product->output,
                (blasint)product->output_stride);
    generic_finish(product);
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
