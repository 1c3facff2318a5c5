/* Winograd convolution: transform the input, multiply plane by plane, transform the result. With
 * tiles of 6x6 it does a fifth of the multiplications.
 *
 * A third axis is summed directly, inside the product. Tiles are numbered along it first, padding
 * included, so a tile's row of the product runs on into the next two tiles, and every slice is
 * transformed once. The rows that start in the far padding are dropped.
 *
 * On a large map each task does all three steps for its own block of tiles, within the caches.
 * A small map has too few blocks for that, so a first stage transforms all of it. */
#include "kernels/convolution.h"

#include "spank/util/numbers.h"

#include <math.h>
#include <string.h>

struct tile {
    size_t sample, y, x; /* of its first output pixel */
    size_t slice;        /* counting the padding */
};

static size_t planes_of(size_t side)
{
    return (side + 2) * (side + 2);
}

static size_t slices_of(const struct window *window)
{
    return window->output[DEPTH] + window->kernel[DEPTH] - 1;
}

static size_t tiles_of(const struct window *window, size_t side)
{
    return window->batch * slices_of(window) * divide_up(window->output[HEIGHT], side) *
           divide_up(window->output[WIDTH], side);
}

static struct tile tile_at(const struct convolution *convolution, size_t index)
{
    const struct window *window = &convolution->window;
    size_t side = convolution->tile_side, column = index / slices_of(window);
    size_t across = divide_up(window->output[WIDTH], side),
           down = divide_up(window->output[HEIGHT], side);
    return (struct tile){column / across / down, column / across % down * side,
                         column % across * side, index % slices_of(window)};
}

static size_t panel_depth(const struct convolution *convolution)
{
    return convolution->window.kernel[DEPTH] * convolution->span;
}

/* In multiply-adds. Weights are read from memory once, which takes as long as a row of the
 * product for each lane; a value costs about fifty to transform, its trips through the caches
 * included. */
static double cost_of(const struct convolution *convolution, size_t side)
{
    const double weight_rows = 1.125 * (double)convolution->kernels->lanes,
                 transform = 30 + 5 * (double)side;
    const struct window *window = &convolution->window;
    double weights = (double)(panel_depth(convolution) * convolution->out_channels);
    if (side == 0)
        return 9 * weights * fmax(weight_rows, (double)(window->batch * volume(window->output)));
    double tiles = (double)tiles_of(window, side),
           channels = (double)(convolution->in_channels + convolution->out_channels);
    return (double)planes_of(side) *
           (weights * hypot(weight_rows, tiles) + tiles * channels * transform);
}

size_t winograd_tile_side(const struct convolution *convolution)
{
    static const size_t sides[] = {2, 4, 5, 6};
    const struct window *window = &convolution->window;
    size_t best = 0;
    if (!convolution->kernels->winograd_input || window->kernel[HEIGHT] != 3 ||
        window->kernel[WIDTH] != 3 || volume(window->stride) != 1 ||
        convolution->in_channels % LINE_FLOATS ||
        (convolution->group_width && window->kernel[DEPTH] > 1))
        return 0;
    for (size_t i = 0; i < COUNT_OF(sides); i++)
        if (cost_of(convolution, sides[i]) < cost_of(convolution, best))
            best = sides[i];
    return best;
}

/* An odd number of cache lines, so that the planes do not compete for the same cache sets. */
static size_t plane_stride(size_t rows, size_t columns)
{
    return (divide_up(rows * columns, LINE_FLOATS) | 1) * LINE_FLOATS;
}

/* The tiles that `rows` rows of the product read. */
static size_t tiles_read(const struct convolution *convolution, size_t rows)
{
    return rows + convolution->window.kernel[DEPTH] - 1;
}

static size_t input_stride(const struct convolution *convolution, size_t rows)
{
    return plane_stride(tiles_read(convolution, rows), convolution->in_channels);
}

static size_t sums_floats(const struct convolution *convolution)
{
    return planes_of(convolution->tile_side) *
           plane_stride(convolution_block_rows(convolution), convolution->panel_width);
}

static void plan(struct convolution *convolution, const struct machine *machine)
{
    size_t planes = planes_of(convolution->tile_side), cache = machine->cache_bytes / sizeof(float);
    convolution->rows = tiles_of(&convolution->window, convolution->tile_side);
    convolution->packed_depth = planes * panel_depth(convolution);
    size_t fitting = cache / 2 / planes / (convolution->in_channels + convolution->panel_width);
    bool streamed = convolution->packed_depth * convolution->out_channels > cache / 2;
    convolution_share_out(convolution, larger(fitting, streamed ? 48 : 18), machine->threads);

    size_t floats = convolution->in_channels + sums_floats(convolution);
    if (convolution->panel_groups == 1) {
        floats += planes * input_stride(convolution, convolution_block_rows(convolution));
    } else {
        convolution->first_tasks = smaller(convolution->rows, 4 * machine->threads);
        convolution->workspace_floats = planes * input_stride(convolution, convolution->rows);
    }
    convolution->scratch_bytes = floats * sizeof(float);
}

/* Row i evaluates a filter at the ith point, over the product of its distances from the others. */
static void make_stretching(size_t side, double matrix[WINOGRAD_MOST_INPUT][3])
{
    for (size_t i = 0; i <= side; i++) {
        double point = winograd_points[i], scale = 1;
        for (size_t j = 0; j <= side; j++)
            scale /= i == j ? 1 : point - winograd_points[j];
        memcpy(matrix[i], (double[]){scale, scale * point, scale * point * point}, sizeof *matrix);
    }
    memcpy(matrix[side + 1], (double[]){0, 0, 1}, sizeof *matrix);
}

static void pack(const struct convolution *convolution, const float *filter, size_t channels,
                 void *packed, size_t stride)
{
    size_t slices = convolution->window.kernel[DEPTH], depth = panel_depth(convolution),
           size = convolution->tile_side + 2;
    double g[WINOGRAD_MOST_INPUT][3] = {{0}};
    make_stretching(convolution->tile_side, g);
    for (size_t i = 0; i < channels * slices; i++, filter += 9) {
        float *values = (float *)packed + (i % slices * convolution->span + i / slices) * stride;
        for (size_t y = 0; y < size; y++) {
            double row[3];
            for (size_t x = 0; x < 3; x++)
                row[x] = g[y][0] * filter[x] + g[y][1] * filter[3 + x] + g[y][2] * filter[6 + x];
            for (size_t x = 0; x < size; x++, values += depth * stride)
                *values = (float)(g[x][0] * row[0] + g[x][1] * row[1] + g[x][2] * row[2]);
        }
    }
}

static void find_pixels(const struct convolution *convolution, const float *input, size_t index,
                        const float *zeros, const float **pixels)
{
    const struct window *window = &convolution->window;
    const size_t *size = window->input, span = convolution->tile_side + 2;
    struct tile tile = tile_at(convolution, index);
    size_t z = tile.slice - window->padding[DEPTH], top = tile.y - window->padding[HEIGHT],
           left = tile.x - window->padding[WIDTH];
    for (size_t y = top; y != top + span; y++) {
        bool inside = index < convolution->rows && z < size[DEPTH] && y < size[HEIGHT];
        size_t line = ((tile.sample * size[DEPTH] + z) * size[HEIGHT] + y) * size[WIDTH];
        for (size_t x = left; x != left + span; x++)
            *pixels++ =
                inside && x < size[WIDTH] ? input + (line + x) * convolution->in_channels : zeros;
    }
}

static void transform_input(const struct convolution *convolution, const float *input, size_t first,
                            size_t end, float *planes, size_t stride, float *zeros)
{
    size_t channels = convolution->in_channels;
    const float *pixels[WINOGRAD_MOST_INPUT * WINOGRAD_MOST_INPUT];
    memset(zeros, 0, channels * sizeof(float));
    for (size_t index = first; index < end; index++, planes += channels) {
        find_pixels(convolution, input, index, zeros, pixels);
        convolution->kernels->winograd_input(convolution->tile_side, pixels, channels, planes,
                                             stride);
    }
}

static void transform_output(const struct convolution *convolution,
                             const struct convolution_data *data, struct block block,
                             struct panel panel, const float *sums, size_t stride)
{
    const size_t *size = convolution->window.output;
    for (size_t i = 0; i < block.rows; i++) {
        struct tile tile = tile_at(convolution, block.first_row + i);
        if (tile.slice >= size[DEPTH])
            continue;
        size_t line = (tile.sample * size[DEPTH] + tile.slice) * size[HEIGHT] + tile.y;
        size_t at = (line * size[WIDTH] + tile.x) * convolution->out_channels + panel.first;
        struct winograd_patch patch = {
            .output = data->output + at,
            .row_stride = size[WIDTH] * convolution->out_channels,
            .pixel_stride = convolution->out_channels,
            .height = size[HEIGHT] - tile.y,
            .width = size[WIDTH] - tile.x,
            .channels = panel.columns,
            .epilogue = epilogue_at(data->epilogue, panel.first, at),
        };
        convolution->kernels->winograd_output(convolution->tile_side, sums + i * panel.width,
                                              stride, &patch);
    }
}

static void run_first(const struct convolution *convolution, const struct convolution_data *data,
                      size_t task, void *scratch)
{
    size_t tiles = tiles_read(convolution, convolution->rows),
           first = share_start(tiles, convolution->first_tasks, task);
    transform_input(convolution, data->input, first,
                    share_start(tiles, convolution->first_tasks, task + 1),
                    data->workspace + first * convolution->in_channels,
                    input_stride(convolution, convolution->rows), scratch);
}

static void run(const struct convolution *convolution, const struct convolution_data *data,
                size_t task, void *scratch)
{
    struct block block = convolution_block(convolution, task);
    float *sums = (float *)scratch + convolution->in_channels, *planes;
    size_t stride =
        input_stride(convolution, convolution->first_tasks ? convolution->rows : block.rows);
    if (convolution->first_tasks) {
        planes = data->workspace + block.first_row * convolution->in_channels;
    } else {
        planes = sums + sums_floats(convolution);
        transform_input(convolution, data->input, block.first_row,
                        block.first_row + tiles_read(convolution, block.rows), planes, stride,
                        scratch);
    }
    for (size_t index = block.first_panel; index < block.end_panel; index++) {
        struct panel panel = convolution_panel(convolution, index);
        size_t sums_stride = plane_stride(block.rows, panel.width),
               size = panel_depth(convolution) * panel.width;
        struct gemm gemm = {
            .rows = block.rows,
            .columns = panel.width,
            .taps = 1,
            .depth = panel_depth(convolution),
            .input_stride = convolution->in_channels,
            .output_stride = panel.width,
        };
        for (size_t plane = 0; plane < planes_of(convolution->tile_side); plane++) {
            const float *weights = (const float *)(data->packed + panel.offset) + plane * size;
            gemm.input = planes + plane * stride + panel.first_input;
            gemm.weights = weights;
            gemm.output = sums + plane * sums_stride;
            gemm.upcoming[0] = (struct region){weights + size, size * sizeof(float)};
            convolution->kernels->multiply(&gemm);
        }
        transform_output(convolution, data, block, panel, sums, sums_stride);
    }
}

const struct algorithm algorithm_winograd = {
    .name = "winograd", .plan = plan, .pack = pack, .run_first = run_first, .run = run};
