#include "kernels/attention.h"

#include "spank/util/numbers.h"

#include <math.h>
#include <string.h>

enum { BLOCK_QUERIES = 48, LINE_FLOATS = 16 };

/* Hides a key, yet stays finite, so that a wholly hidden row is still a distribution. */
static const float hidden = -1e30F;

/* One head's share of a thread's scratch. */
struct head {
    float *keys, *values; /* packed in panels */
    float *bias;
    float *scores;
};

static size_t padded_keys(const struct attention *attention)
{
    return round_up(attention->keys, LINE_FLOATS);
}

static size_t packed_floats(const struct attention *attention)
{
    return padded_keys(attention) * round_up(attention->head_size, LINE_FLOATS);
}

void attention_plan(struct attention *attention, const struct machine *machine)
{
    /* Every task packs its head's keys and values, so heads are split only when they are few. */
    size_t heads = attention->batch * attention->heads;
    size_t groups = machine->threads == 1 ? 1 : divide_up(2 * machine->threads, heads);
    attention->kernels = machine->kernels;
    attention->query_groups =
        smaller(groups, divide_up(attention->queries, machine->kernels->tile_rows));
    attention->tasks = heads * attention->query_groups;
    attention->scratch_bytes =
        (2 * packed_floats(attention) + (1 + BLOCK_QUERIES) * padded_keys(attention)) *
        sizeof(float);
}

/* Packs a matrix whose element [k][column] is at k * depth_step + column * column_step. */
static void pack(const struct kernel_set *kernels, const float *matrix, size_t depth,
                 size_t depth_step, size_t columns, size_t column_step, float *packed)
{
    for (size_t first = 0; first < columns; first += kernels->panel_width) {
        size_t count = smaller(kernels->panel_width, columns - first);
        size_t width = round_up(count, kernels->lanes);
        if (count < width)
            memset(packed, 0, depth * width * sizeof(float));
        for (size_t k = 0; column_step == 1 && k < depth; k++)
            memcpy(packed + k * width, matrix + k * depth_step + first, count * sizeof(float));
        for (size_t column = 0; column_step != 1 && column < count; column++)
            for (size_t k = 0; k < depth; k++)
                packed[k * width + column] =
                    matrix[k * depth_step + (first + column) * column_step];
        packed += depth * width;
    }
}

/* Runs a product whose columns span several panels. */
static void multiply_wide(const struct kernel_set *kernels, struct product product)
{
    const struct product whole = product;
    for (size_t first = 0; first < whole.columns; first += kernels->panel_width) {
        product.columns = smaller(kernels->panel_width, whole.columns - first);
        product.weights = whole.weights + first * whole.depth;
        product.output = whole.output + first;
        product.epilogue.bias = whole.epilogue.bias ? whole.epilogue.bias + first : NULL;
        kernels->multiply(&product);
    }
}

static void attend(const struct attention *attention, const struct head *head,
                   const struct attention_data *data, size_t offset, size_t rows)
{
    const struct kernel_set *kernels = attention->kernels;
    size_t stride = attention->heads * attention->head_size, keys = padded_keys(attention);
    multiply_wide(kernels, (struct product){
                               .rows = rows,
                               .columns = attention->keys,
                               .taps = 1,
                               .depth = attention->head_size,
                               .input = data->query + offset,
                               .input_stride = stride,
                               .weights = head->keys,
                               .output = head->scores,
                               .output_stride = keys,
                               .epilogue.bias = data->mask ? head->bias : NULL,
                           });
    for (size_t row = 0; row < rows; row++)
        kernels->rows->softmax(head->scores + row * keys, attention->keys,
                               1 / sqrtf((float)attention->head_size));
    multiply_wide(kernels, (struct product){
                               .rows = rows,
                               .columns = attention->head_size,
                               .taps = 1,
                               .depth = attention->keys,
                               .input = head->scores,
                               .input_stride = keys,
                               .weights = head->values,
                               .output = data->output + offset,
                               .output_stride = stride,
                           });
}

void attention_run(const struct attention *attention, const struct attention_data *data,
                   size_t task, void *scratch)
{
    size_t groups = attention->query_groups, size = attention->head_size;
    size_t sample = task / groups / attention->heads, stride = attention->heads * size;
    size_t column = task / groups % attention->heads * size;
    struct head head = {.keys = scratch};
    head.values = head.keys + packed_floats(attention);
    head.bias = head.values + packed_floats(attention);
    head.scores = head.bias + padded_keys(attention);

    size_t memory = sample * attention->keys * stride + column;
    pack(attention->kernels, data->key + memory, size, 1, attention->keys, stride, head.keys);
    pack(attention->kernels, data->value + memory, attention->keys, stride, size, 1, head.values);
    for (size_t key = 0; data->mask && key < attention->keys; key++)
        head.bias[key] = data->mask[sample * attention->keys + key] ? 0 : hidden;

    size_t end = share_start(attention->queries, groups, task % groups + 1);
    for (size_t first = share_start(attention->queries, groups, task % groups); first < end;
         first += BLOCK_QUERIES)
        attend(attention, &head, data, (sample * attention->queries + first) * stride + column,
               smaller(BLOCK_QUERIES, end - first));
}
