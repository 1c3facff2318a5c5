/* Winograd convolution: transform the input, multiply plane by plane, transform the result.
 * It does a quarter of the multiplications. A third axis is summed directly, inside the product.
 *
 * On a large map each task does all three steps for its own block of tiles, within the caches.
 * A small map has too few blocks for that, so a first stage transforms all of it. */
#include "kernels/convolution.h"

#include "spank/util/numbers.h"

#include <string.h>

enum { LINE_FLOATS = 16 };

/* The window whose output "pixels" are tiles. */
static struct window tile_window(const struct convolution *convolution)
{
    struct window window = convolution->window;
    for (int axis = HEIGHT; axis <= WIDTH; axis++) {
        window.output[axis] = divide_up(window.output[axis], WINOGRAD_OUTPUT);
        window.stride[axis] = WINOGRAD_OUTPUT;
    }
    return window;
}

static size_t plane_depth(const struct convolution *convolution)
{
    return convolution->window.kernel[DEPTH] * convolution->in_channels;
}

static size_t panel_depth(const struct convolution *convolution)
{
    return convolution->window.kernel[DEPTH] * convolution->span;
}

/* An odd number of cache lines, so that the planes do not compete for the same cache sets. */
static size_t plane_stride(size_t rows, size_t columns)
{
    return (divide_up(rows * columns, LINE_FLOATS) | 1) * LINE_FLOATS;
}

static size_t sums_floats(const struct convolution *convolution)
{
    return WINOGRAD_PLANES *
           plane_stride(convolution_block_rows(convolution), convolution->panel_width);
}

static void plan(struct convolution *convolution, const struct machine *machine)
{
    size_t depth = plane_depth(convolution), cache = machine->cache_bytes / sizeof(float);
    convolution->packed_depth = WINOGRAD_PLANES * panel_depth(convolution);
    size_t fitting = cache / 2 / WINOGRAD_PLANES / (depth + convolution->panel_width);
    bool streamed = convolution->packed_depth * convolution->out_channels > cache;
    convolution_share_out(convolution, larger(fitting, streamed ? 60 : 24), machine->threads);

    size_t floats = convolution->in_channels + sums_floats(convolution);
    if (convolution->panel_groups == 1) {
        floats += WINOGRAD_PLANES * plane_stride(convolution_block_rows(convolution), depth);
    } else {
        convolution->first_tasks = smaller(convolution->rows, 4 * machine->threads);
        convolution->workspace_floats = WINOGRAD_PLANES * plane_stride(convolution->rows, depth);
    }
    convolution->scratch_bytes = floats * sizeof(float);
}

static void stretch(const double g[3], double out[WINOGRAD_INPUT])
{
    out[0] = g[0] / 4;
    out[1] = -(g[0] + g[1] + g[2]) / 6;
    out[2] = -(g[0] - g[1] + g[2]) / 6;
    out[3] = (g[0] + 2 * g[1] + 4 * g[2]) / 24;
    out[4] = (g[0] - 2 * g[1] + 4 * g[2]) / 24;
    out[5] = g[2];
}

static void pack(const struct convolution *convolution, const float *filter, size_t channels,
                 void *packed, size_t stride)
{
    size_t slices = convolution->window.kernel[DEPTH], depth = panel_depth(convolution);
    for (size_t i = 0; i < channels * slices; i++, filter += 9) {
        size_t k = i % slices * convolution->span + i / slices;
        double half[3][WINOGRAD_INPUT], out[WINOGRAD_INPUT];
        for (size_t y = 0; y < 3; y++)
            stretch((double[]){filter[3 * y], filter[3 * y + 1], filter[3 * y + 2]}, half[y]);
        for (size_t x = 0; x < WINOGRAD_INPUT; x++) {
            stretch((double[]){half[0][x], half[1][x], half[2][x]}, out);
            for (size_t y = 0; y < WINOGRAD_INPUT; y++)
                ((float *)packed)[((y * WINOGRAD_INPUT + x) * depth + k) * stride] = (float)out[y];
        }
    }
}

static void transform_input(const struct convolution *convolution, const float *input,
                            size_t first_tile, size_t tiles, float *planes, size_t stride,
                            float *zeros)
{
    struct window window = tile_window(convolution);
    size_t channels = convolution->in_channels;
    memset(zeros, 0, channels * sizeof(float));
    struct position tile = window_position(&window, first_tile);
    for (size_t i = 0; i < tiles; i++, window_advance(&window, &tile)) {
        for (size_t z = 0; z < window.kernel[DEPTH]; z++, planes += channels) {
            const float *pixels[WINOGRAD_PLANES];
            size_t pixel;
            for (size_t y = 0; y < WINOGRAD_INPUT; y++)
                for (size_t x = 0; x < WINOGRAD_INPUT; x++)
                    pixels[y * WINOGRAD_INPUT + x] = window_tap(&window, &tile, z, y, x, &pixel)
                                                         ? input + pixel * channels
                                                         : zeros;
            convolution->kernels->winograd_input(pixels, channels, planes, stride);
        }
    }
}

static void transform_output(const struct convolution *convolution,
                             const struct convolution_data *data, struct block block,
                             struct panel panel, const float *sums, size_t stride)
{
    struct window window = tile_window(convolution);
    const size_t *size = convolution->window.output;
    struct position tile = window_position(&window, block.first_row);
    for (size_t i = 0; i < block.rows; i++, window_advance(&window, &tile)) {
        size_t y = tile.at[HEIGHT] * WINOGRAD_OUTPUT, x = tile.at[WIDTH] * WINOGRAD_OUTPUT;
        size_t line = (tile.sample * size[DEPTH] + tile.at[DEPTH]) * size[HEIGHT] + y;
        size_t at = (line * size[WIDTH] + x) * convolution->out_channels + panel.first;
        struct winograd_patch patch = {
            .output = data->output + at,
            .row_stride = size[WIDTH] * convolution->out_channels,
            .pixel_stride = convolution->out_channels,
            .height = size[HEIGHT] - y,
            .width = size[WIDTH] - x,
            .channels = panel.columns,
            .epilogue = epilogue_at(data->epilogue, panel.first, at),
        };
        convolution->kernels->winograd_output(sums + i * panel.width, stride, &patch);
    }
}

static void run_first(const struct convolution *convolution, const struct convolution_data *data,
                      size_t task, void *scratch)
{
    size_t first = share_start(convolution->rows, convolution->first_tasks, task);
    size_t end = share_start(convolution->rows, convolution->first_tasks, task + 1);
    size_t depth = plane_depth(convolution);
    transform_input(convolution, data->input, first, end - first, data->workspace + first * depth,
                    plane_stride(convolution->rows, depth), scratch);
}

static void run(const struct convolution *convolution, const struct convolution_data *data,
                size_t task, void *scratch)
{
    struct block block = convolution_block(convolution, task);
    size_t depth = plane_depth(convolution), stride;
    float *sums = (float *)scratch + convolution->in_channels, *planes;
    if (convolution->first_tasks) {
        planes = data->workspace + block.first_row * depth;
        stride = plane_stride(convolution->rows, depth);
    } else {
        planes = sums + sums_floats(convolution);
        stride = plane_stride(block.rows, depth);
        transform_input(convolution, data->input, block.first_row, block.rows, planes, stride,
                        scratch);
    }
    for (size_t index = block.first_panel; index < block.end_panel; index++) {
        struct panel panel = convolution_panel(convolution, index);
        size_t sums_stride = plane_stride(block.rows, panel.width),
               size = panel_depth(convolution) * panel.width;
        for (size_t plane = 0; plane < WINOGRAD_PLANES; plane++) {
            const float *weights = (const float *)(data->packed + panel.offset) + plane * size;
            convolution->kernels->multiply(&(struct product){
                .rows = block.rows,
                .columns = panel.columns,
                .taps = 1,
                .depth = panel_depth(convolution),
                .input = planes + plane * stride + panel.first_input,
                .input_stride = depth,
                .weights = weights,
                .output = sums + plane * sums_stride,
                .output_stride = panel.width,
                .upcoming = weights + size,
                .upcoming_bytes = size * sizeof(float),
            });
        }
        transform_output(convolution, data, block, panel, sums, sums_stride);
    }
}

const struct algorithm algorithm_winograd = {
    .name = "winograd", .plan = plan, .pack = pack, .run_first = run_first, .run = run};
