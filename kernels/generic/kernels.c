/* Plain C, written to be obviously right: the oracle for the other sets. */
#include "kernels/sets.h"

#include <math.h>

enum { PANEL_WIDTH = 32 };

static void activate(const float *input, float *output, size_t count, enum activation activation)
{
    for (size_t i = 0; i < count; i++) {
        float x = input[i];
        if (activation == ACTIVATION_RELU)
            x = x < 0 ? 0 : x;
        else if (activation == ACTIVATION_GELU)
            x = 0.5F * x * (1 + erff(x * (float)M_SQRT1_2));
        output[i] = x;
    }
}

static void add(const float *a, const float *b, float *output, size_t count)
{
    for (size_t i = 0; i < count; i++)
        output[i] = a[i] + b[i];
}

static void maximum(const float *a, const float *b, float *output, size_t count)
{
    for (size_t i = 0; i < count; i++)
        output[i] = a[i] > b[i] ? a[i] : b[i];
}

static void softmax(float *values, size_t count, float scale)
{
    float largest = -INFINITY;
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        largest = values[i] > largest ? values[i] : largest;
    for (size_t i = 0; i < count; i++)
        sum += values[i] = expf((values[i] - largest) * scale);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(values[i] / sum);
}

static void layer_norm(const float *input, float *output, size_t count, const float *gain,
                       const float *bias, float epsilon)
{
    double sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++)
        sum += input[i];
    double mean = sum / (double)count;
    for (size_t i = 0; i < count; i++)
        squares += (input[i] - mean) * (input[i] - mean);
    double scale = 1 / sqrt(squares / (double)count + epsilon);
    for (size_t i = 0; i < count; i++)
        output[i] = (float)((input[i] - mean) * scale) * gain[i] + bias[i];
}

void generic_finish(const struct product *product)
{
    const struct epilogue *epilogue = &product->epilogue;
    for (size_t row = 0; row < product->rows; row++) {
        float *output = product->output + row * product->output_stride;
        if (epilogue->bias)
            add(output, epilogue->bias, output, product->columns);
        if (epilogue->addend)
            add(output, epilogue->addend + row * product->output_stride, output, product->columns);
        if (epilogue->activation)
            activate(output, output, product->columns, epilogue->activation);
    }
}

static void multiply(const struct product *product)
{
    for (size_t row = 0; row < product->rows; row++) {
        float sums[PANEL_WIDTH] = {0};
        const float *weights = product->weights;
        for (size_t tap = 0; tap < product->taps; tap++) {
            const float *input = product->gather
                                     ? product->gather[row * product->gather_stride + tap]
                                     : product->input + row * product->input_stride;
            for (size_t k = 0; k < product->depth; k++, weights += product->columns)
                for (size_t column = 0; column < product->columns; column++)
                    sums[column] += input[k] * weights[column];
        }
        float *output = product->output + row * product->output_stride;
        for (size_t column = 0; column < product->columns; column++)
            output[column] = sums[column] + (product->accumulate ? output[column] : 0);
    }
    generic_finish(product);
}

const struct row_kernels generic_rows = {activate, add, maximum, softmax, layer_norm};

const struct kernel_set kernels_generic = {
    .name = "generic",
    .lanes = 1,
    .panel_width = PANEL_WIDTH,
    .tile_rows = 1,
    .multiply = multiply,
    .rows = &generic_rows,
};
