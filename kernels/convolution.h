/* Convolution over channels-last data, in one to three dimensions; a matrix product is the 1x1
 * case. The work is cut into independent tasks, which the caller may run on any threads. */
#ifndef DLBENCH_CONVOLUTION_H
#define DLBENCH_CONVOLUTION_H

#include "kernels/kernels.h"
#include "kernels/window.h"

enum { TASKS_PER_THREAD = 8 };

struct convolution {
    struct window window;
    size_t in_channels, out_channels;
    /* Channels that are connected among themselves, or 0 for all. Groups need as many output
     * channels as input channels, and a width that is a power of two. */
    size_t group_width;
    bool bfloat; /* keep the weights as BF16; only for a matrix product */

    /* The rest is chosen by convolution_plan. */
    const struct algorithm *algorithm;
    const struct kernel_set *kernels;
    size_t panels, panel_width; /* of output channels, packed together */
    size_t span; /* input channels that a panel reads; narrow groups share one, padded with zeros */
    size_t packed_depth;     /* packed values for each output channel */
    size_t rows, row_blocks; /* output pixels, or Winograd tiles */
    size_t panel_groups;
    size_t depth_block;
    size_t tile_side;   /* Winograd's, or 0 */
    bool weights_stay;  /* in L2, from one block of rows to the next */
    size_t first_tasks; /* of a first stage, which must end before the others start; often 0 */
    size_t tasks;
    size_t scratch_bytes;    /* for each thread */
    size_t workspace_floats; /* that the first stage fills */
    double executed_macs;
};

struct convolution_data {
    const float *input;
    const char *packed;
    float *output;
    float *workspace;
    struct epilogue epilogue;
};

struct algorithm {
    const char *name;
    void (*plan)(struct convolution *convolution, const struct machine *machine);
    /* Writes the packed values of one output channel's `channels` inputs, `stride` values apart. */
    void (*pack)(const struct convolution *convolution, const float *filter, size_t channels,
                 void *packed, size_t stride);
    void (*run_first)(const struct convolution *convolution, const struct convolution_data *data,
                      size_t task, void *scratch);
    void (*run)(const struct convolution *convolution, const struct convolution_data *data,
                size_t task, void *scratch);
};

extern const struct algorithm algorithm_direct, algorithm_grouped, algorithm_winograd;

/* Chooses the algorithm, unless a tile side is set, and its blocks. `activation` will be fused. */
void convolution_plan(struct convolution *convolution, enum activation activation,
                      const struct machine *machine);
/* Values in one output channel's filter, laid out as PyTorch does: [channel][kernel]. */
size_t convolution_filter_size(const struct convolution *convolution);
size_t convolution_packed_bytes(const struct convolution *convolution);
/* Packs one output channel into zeroed memory. */
void convolution_pack(const struct convolution *convolution, size_t channel, const float *filter,
                      char *packed);

/* For the algorithms: where a panel and a task lie. */
struct panel {
    size_t first, columns;
    size_t width;       /* columns, rounded up to whole vectors */
    size_t offset;      /* in bytes of the packed weights */
    size_t first_input; /* of its span */
};
struct panel convolution_panel(const struct convolution *convolution, size_t index);

struct block {
    size_t first_row, rows;
    size_t first_panel, end_panel;
};
struct block convolution_block(const struct convolution *convolution, size_t task);
/* Cuts the rows into blocks of at most `most_rows`, and the panels into groups, so that every
 * thread has several tasks. */
void convolution_share_out(struct convolution *convolution, size_t most_rows, size_t threads);
size_t convolution_block_rows(const struct convolution *convolution);
bool grouped_suits(const struct convolution *convolution);
/* The tile side at which Winograd would be fastest, or 0 if it would not beat direct convolution.
 */
size_t winograd_tile_side(const struct convolution *convolution);

static inline size_t convolution_value_bytes(const struct convolution *convolution)
{
    return convolution->bfloat ? 2 : sizeof(float);
}

/* Input channels that one output channel depends on. */
static inline size_t convolution_fan_in(const struct convolution *convolution)
{
    return convolution->group_width ? convolution->group_width : convolution->in_channels;
}

/* The epilogue for the part of an output that starts at `column`, `offset` floats in. */
static inline struct epilogue epilogue_at(struct epilogue whole, size_t column, size_t offset)
{
    return (struct epilogue){whole.bias ? whole.bias + column : NULL,
                             whole.addend ? whole.addend + offset : NULL, whole.activation};
}

#endif
