#include "kernels/attention_head.h"

/* Hides a key, yet stays finite, so that a wholly hidden row is still a distribution. */
static const float hidden = -1e30F;

static const struct gemm_kernel *choose_gemm(const struct attention *attention)
{
    const struct gemm_kernel *const *gemms = kernels_own(attention->kernels)->gemms;
    bool integers = attention->may_round && gemms[NUMBER_INT16] && attention->queries > 1 &&
                    attention->head_size % 2 == 0 && attention->keys <= INTEGER_ATTENTION_KEYS;
    return gemms[integers ? NUMBER_INT16 : NUMBER_FP32];
}

void attention_plan(struct attention *attention, const struct machine *machine)
{
    /* Every task packs its head's keys and values, so heads are split only when they are few. */
    size_t heads = attention->batch * attention->heads;
    size_t groups = machine->threads == 1 ? 1 : divide_up(2 * machine->threads, heads);
    attention->kernels = machine->kernels;
    attention->gemm = choose_gemm(attention);
    attention->query_groups =
        smaller(groups, divide_up(attention->queries, attention->gemm->tile_rows));
    attention->tasks = heads * attention->query_groups;
    if (attention->queries == 1) {
        attention->tasks = attention->batch * smaller(attention->key_heads, machine->threads);
        attention->scratch_bytes = attention->heads * padded_keys(attention) * sizeof(float);
        return;
    }
    size_t floats = 2 * packed_floats(attention) + (1 + BLOCK_QUERIES) * padded_keys(attention);
    if (attention->gemm->type == NUMBER_INT16)
        floats += integer_attention_spare_floats(attention);
    attention->scratch_bytes = floats * sizeof(float);
}

static void attend(const struct attention *attention, const struct head *head,
                   const struct attention_data *data, size_t first, size_t rows)
{
    size_t stride = attention->heads * attention->head_size, keys = padded_keys(attention);
    size_t offset = head->offset + first * stride;
    multiply_wide(attention->gemm, (struct gemm){
                                       .rows = rows,
                                       .columns = head->count,
                                       .taps = 1,
                                       .depth = attention->head_size,
                                       .input = data->query + offset,
                                       .input_stride = stride,
                                       .weights = head->keys,
                                       .output = head->scores,
                                       .output_stride = keys,
                                       .epilogue.bias = data->mask ? head->bias : NULL,
                                   });
    for (size_t row = 0; row < rows; row++) {
        size_t visible = visible_keys(attention, data, first + row);
        size_t forgotten = forgotten_keys(attention, visible);
        attention->kernels->rows->softmax(head->scores + row * keys + forgotten,
                                          visible - forgotten,
                                          1 / sqrtf((float)attention->head_size));
        clear_unseen(head->scores + row * keys, forgotten, visible, head->count);
    }
    multiply_wide(attention->gemm, (struct gemm){
                                       .rows = rows,
                                       .columns = attention->head_size,
                                       .taps = 1,
                                       .depth = head->count,
                                       .input = head->scores,
                                       .input_stride = keys,
                                       .weights = head->values,
                                       .output = data->output + offset,
                                       .output_stride = stride,
                                   });
}

static void attend_in_floats(const struct attention *attention, const struct attention_data *data,
                             const struct head *head, size_t first, size_t end)
{
    size_t size = attention->head_size, stride = attention->key_heads * size;
    pack_matrix(attention->gemm, data->key + head->memory, size, 1, head->count, stride,
                head->keys);
    pack_matrix(attention->gemm, data->value + head->memory, head->count, stride, size, 1,
                head->values);
    for (; first < end; first += BLOCK_QUERIES)
        attend(attention, head, data, first, smaller(BLOCK_QUERIES, end - first));
}

/* One query cannot pay for packing. It reads the keys and then the values once, in their order in
 * memory, for a run of heads. */
static void attend_once(const struct attention *attention, const struct attention_data *data,
                        size_t task, float *scores)
{
    enum { BLENDED = 8 };
    const struct row_kernels *rows = attention->kernels->rows;
    size_t size = attention->head_size, sharing = attention->heads / attention->key_heads;
    size_t parts = attention->tasks / attention->batch, sample = task / parts;
    size_t first = share_start(attention->key_heads, parts, task % parts) * sharing;
    size_t end = share_start(attention->key_heads, parts, task % parts + 1) * sharing;
    size_t visible = visible_keys(attention, data, 0), stride = attention->key_heads * size;
    size_t count = visible - forgotten_keys(attention, visible);
    size_t oldest = sample * attention->keys + visible - count;
    size_t memory = oldest * stride, offset = sample * attention->heads * size;
    for (size_t key = 0; key < count; key++) {
        float bias = data->mask && !data->mask[oldest + key] ? hidden : 0;
        for (size_t head = first; head < end; head++)
            scores[head * count + key] =
                bias + rows->dot(data->query + offset + head * size,
                                 data->key + memory + key * stride + head / sharing * size, size);
    }
    for (size_t head = first; head < end; head++)
        rows->softmax(scores + head * count, count, 1 / sqrtf((float)size));
    for (size_t key = 0; key < count; key += BLENDED) {
        size_t terms = smaller(BLENDED, count - key);
        for (size_t head = first; head < end; head++) {
            float *output = data->output + offset + head * size, weights[BLENDED + 1];
            const float *runs[BLENDED + 1];
            for (size_t i = 0; i < terms; i++) {
                runs[i] = data->value + memory + (key + i) * stride + head / sharing * size;
                weights[i] = scores[head * count + key + i];
            }
            runs[terms] = output;
            weights[terms] = 1;
            rows->blend(runs, weights, terms + (key > 0), output, size);
        }
    }
}

void attention_run(const struct attention *attention, const struct attention_data *data,
                   size_t task, void *scratch)
{
    if (attention->queries == 1) {
        attend_once(attention, data, task, scratch);
        return;
    }
    size_t groups = attention->query_groups, size = attention->head_size;
    size_t sample = task / groups / attention->heads, index = task / groups % attention->heads;
    struct head head = {
        .offset = (sample * attention->queries * attention->heads + index) * size,
        .memory = (sample * attention->keys * attention->key_heads +
                   index * attention->key_heads / attention->heads) *
                  size,
        .count = visible_keys(attention, data, attention->queries - 1),
        .keys = scratch,
    };
    head.values = head.keys + packed_floats(attention);
    head.bias = head.values + packed_floats(attention);
    head.scores = head.bias + padded_keys(attention);
    head.spare = head.scores + BLOCK_QUERIES * padded_keys(attention);
    for (size_t key = 0; key < head.count; key++)
        head.bias[key] = data->mask && !data->mask[sample * attention->keys + key] ? hidden : 0;

    size_t first = share_start(attention->queries, groups, task % groups),
           end = share_start(attention->queries, groups, task % groups + 1);
    if (attention->gemm->type == NUMBER_INT16)
        integer_attention_run(attention, data, &head, first, end);
    else
        attend_in_floats(attention, data, &head, first, end);
}
