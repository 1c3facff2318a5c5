/* Direct convolution. The product reads each tap of each output pixel through a table of
 * pointers into the input, so there is no im2col copy. */
#include "kernels/convolution.h"

#include "spank/util/half.h"
#include "spank/util/numbers.h"

#include <string.h>

/* How a filter is cut into runs that are contiguous in the input. */
struct runs {
    size_t count, length;
    size_t pixels; /* in one run: a whole kernel row when pixels have only a few channels */
};

static bool is_pointwise(const struct window *window)
{
    return volume(window->kernel) == 1 && volume(window->stride) == 1 &&
           volume(window->input) == volume(window->output);
}

static struct runs runs_of(const struct convolution *convolution)
{
    const size_t narrow = 16;
    const size_t *kernel = convolution->window.kernel;
    size_t pixels =
        convolution->in_channels < narrow && !convolution->group_width ? kernel[WIDTH] : 1;
    return (struct runs){volume(kernel) / pixels, pixels * convolution->span, pixels};
}

static size_t table_bytes(const struct convolution *convolution)
{
    return round_up(
        convolution_block_rows(convolution) * runs_of(convolution).count * sizeof(float *), 64);
}

/* What a tap in the padding reads. */
static size_t zero_floats(const struct convolution *convolution)
{
    return runs_of(convolution).pixels * convolution->in_channels;
}

static void plan(struct convolution *convolution, const struct machine *machine)
{
    struct runs runs = runs_of(convolution);
    convolution->rows = convolution->window.batch * volume(convolution->window.output);
    size_t depth = convolution->packed_depth = runs.count * runs.length;
    size_t cache = machine->cache_bytes / sizeof(float);
    /* By the widest panel, as the order of the sums must not depend on the number of threads. */
    convolution->depth_block = larger(256, cache / 4 / machine->kernels->panel_width);

    /* Weights that stay in L2 want a block of rows small enough to stay there with them. Larger
     * ones are streamed once for each block, which many rows must pay for. */
    size_t most_rows = 512;
    convolution->weights_stay = depth * convolution->out_channels <= cache / 2;
    if (convolution->weights_stay && !machine->kernels->needs_rows_copied)
        most_rows = smaller(96, larger(24, cache / 8 / convolution->in_channels));
    convolution_share_out(convolution, most_rows, machine->threads);
    if (convolution->bfloat && machine->kernels->needs_rows_copied)
        convolution->scratch_bytes =
            convolution->depth_block * convolution->panel_width * sizeof(float);
    if (is_pointwise(&convolution->window))
        return;
    size_t copies = (runs.pixels > 1) + machine->kernels->needs_rows_copied;
    convolution->scratch_bytes =
        table_bytes(convolution) +
        (zero_floats(convolution) + copies * convolution_block_rows(convolution) * depth) *
            sizeof(float);
}

static void pack(const struct convolution *convolution, const float *filter, size_t channels,
                 void *packed, size_t stride)
{
    size_t taps = volume(convolution->window.kernel);
    for (size_t tap = 0; tap < taps; tap++) {
        for (size_t channel = 0, at = tap * convolution->span * stride; channel < channels;
             channel++, at += stride) {
            if (convolution->bfloat)
                ((uint16_t *)packed)[at] = bfloat_from_float(filter[channel * taps + tap]);
            else
                ((float *)packed)[at] = filter[channel * taps + tap];
        }
    }
}

struct gatherer {
    const float **next;
    const float *zeros;
    float *spare; /* for runs that hang over the edge */
};

static void gather_kernel_row(const struct convolution *convolution, struct runs runs,
                              const float *line, size_t left, struct gatherer *gatherer)
{
    size_t channels = convolution->in_channels, width = convolution->window.input[WIDTH];
    for (size_t tap = 0; tap < convolution->window.kernel[WIDTH]; tap += runs.pixels) {
        size_t x = left + tap;
        if (line && x < width && x + runs.pixels <= width) {
            *gatherer->next++ = line + x * channels;
        } else if (!line || runs.pixels == 1) {
            *gatherer->next++ = gatherer->zeros;
        } else {
            *gatherer->next++ = gatherer->spare;
            for (size_t i = 0; i < runs.pixels; i++, gatherer->spare += channels)
                memcpy(gatherer->spare, x + i < width ? line + (x + i) * channels : gatherer->zeros,
                       channels * sizeof(float));
        }
    }
}

static void gather_block(const struct convolution *convolution, const float *input,
                         struct block block, struct gatherer *gatherer)
{
    const struct window *window = &convolution->window;
    const size_t *size = window->input;
    struct runs runs = runs_of(convolution);
    size_t line_floats = size[WIDTH] * convolution->in_channels;
    struct position at = window_position(window, block.first_row);
    for (size_t row = 0; row < block.rows; row++, window_advance(window, &at)) {
        for (size_t kz = 0; kz < window->kernel[DEPTH]; kz++) {
            for (size_t ky = 0; ky < window->kernel[HEIGHT]; ky++) {
                size_t z = window_start(window, &at, DEPTH) + kz;
                size_t y = window_start(window, &at, HEIGHT) + ky;
                size_t line = (at.sample * size[DEPTH] + z) * size[HEIGHT] + y;
                bool inside = z < size[DEPTH] && y < size[HEIGHT];
                gather_kernel_row(convolution, runs, inside ? input + line * line_floats : NULL,
                                  window_start(window, &at, WIDTH), gatherer);
            }
        }
    }
}

/* Multiplies by one panel, in pieces that stay in L2 while every row passes over them. */
static void multiply_panel(const struct convolution *convolution,
                           const struct convolution_data *data, struct gemm gemm, size_t first_row,
                           struct panel panel)
{
    const struct gemm whole = gemm;
    size_t unit = whole.gather ? whole.depth : 1, units = whole.gather ? whole.taps : whole.depth;
    size_t pieces = smaller(units, divide_up(units * unit, convolution->depth_block));
    size_t at = first_row * convolution->out_channels + panel.first;
    gemm.columns = panel.columns;
    gemm.output = data->output + at;
    gemm.gather_offset = panel.first_input;
    size_t unit_bytes = unit * panel.width * convolution_value_bytes(convolution);
    for (size_t piece = 0; piece < pieces; piece++) {
        size_t first = share_start(units, pieces, piece);
        size_t count = share_start(units, pieces, piece + 1) - first;
        if (whole.gather) {
            gemm.gather = whole.gather + first;
            gemm.taps = count;
        } else {
            gemm.input = whole.input + panel.first_input + first;
            gemm.depth = count;
        }
        gemm.weights = data->packed + panel.offset + first * unit_bytes;
        if (!whole.upcoming[0].bytes)
            gemm.upcoming[0] = (struct region){
                data->packed + panel.offset + (first + count) * unit_bytes, count * unit_bytes};
        gemm.accumulate = piece > 0;
        if (piece + 1 == pieces)
            gemm.epilogue = epilogue_at(data->epilogue, panel.first, at);
        convolution->kernels->multiply(&gemm);
    }
}

/* With the weights at hand, what comes from memory is the next block's data. Each panel fetches a
 * share of it. */
static void look_ahead(const struct convolution *convolution, const struct convolution_data *data,
                       struct block block, size_t panel, struct gemm *gemm)
{
    size_t next = block.first_row + block.rows,
           rows = smaller(block.rows, convolution->rows - next);
    const float *streams[UPCOMING_REGIONS] = {data->output, gemm->input ? data->input : NULL,
                                              data->epilogue.addend};
    for (size_t i = 0, used = 0; i < UPCOMING_REGIONS; i++) {
        size_t channels = i == 1 ? convolution->in_channels : convolution->out_channels,
               share = rows * channels / convolution->panels;
        if (streams[i])
            gemm->upcoming[used++] = (struct region){streams[i] + next * channels + panel * share,
                                                     share * sizeof(float)};
    }
}

static void run(const struct convolution *convolution, const struct convolution_data *data,
                size_t task, void *scratch)
{
    struct block block = convolution_block(convolution, task);
    struct runs runs = runs_of(convolution);
    struct gemm gemm = {
        .rows = block.rows,
        .taps = runs.count,
        .depth = runs.length,
        .bfloat = convolution->bfloat,
        .output_stride = convolution->out_channels,
        .scratch = scratch,
    };
    if (is_pointwise(&convolution->window)) {
        gemm.input = data->input + block.first_row * convolution->in_channels;
        gemm.input_stride = convolution->in_channels;
    } else {
        float *zeros = (float *)scratch + table_bytes(convolution) / sizeof(float);
        memset(zeros, 0, zero_floats(convolution) * sizeof(float));
        struct gatherer gatherer = {scratch, zeros, zeros + zero_floats(convolution)};
        gather_block(convolution, data->input, block, &gatherer);
        gemm.gather = scratch;
        gemm.gather_stride = runs.count;
        gemm.scratch = gatherer.spare;
    }
    for (size_t panel = block.first_panel; panel < block.end_panel; panel++) {
        if (convolution->weights_stay && task > 0 && convolution->panel_groups == 1)
            look_ahead(convolution, data, block, panel, &gemm);
        multiply_panel(convolution, data, gemm, block.first_row,
                       convolution_panel(convolution, panel));
    }
}

const struct algorithm algorithm_direct = {
    .name = "direct", .plan = plan, .pack = pack, .run = run};
