/* DLRM-DCNv2 (Wang et al. 2021) on Criteo's multi-hot features, as MLPerf has it. A sample is the
 * mean number of user-item pairs. */
#include "runner/graph/sparse.h"
#include "runner/workloads/model.h"
#include "spank/util/numbers.h"

#include <math.h>

enum { DENSE_FEATURES = 13, CROSS_LAYERS = 3, BOTTOM_LAYERS = 3, TOP_LAYERS = 4 };

static const size_t table_rows[MOST_BAGS] = {
    40000000, 39060,    17295,    7424,     20265,  3,     7122, 1543, 63,
    40000000, 3067956,  405282,   10,       2209,   11938, 155,  4,    976,
    14,       40000000, 40000000, 40000000, 590152, 12973, 108,  36,
};
static const size_t bag_sizes[MOST_BAGS] = {3, 2, 1, 2, 6, 1, 1,  1,   1,  7,  3, 8, 1,
                                            6, 9, 5, 1, 1, 1, 12, 100, 27, 10, 3, 1, 1};

static struct tensor *perceptron(struct graph *graph, struct tensor *x, const char *name,
                                 const size_t *widths, size_t layers)
{
    for (size_t i = 0; i < layers; i++)
        x = layer_relu(
            graph,
            layer_linear(graph, x, name_format("%s._mlp.%zu._linear", name, i).text,
                         (struct conv_spec){.channels = widths[i], .bias = true, .gain = M_SQRT2}));
    return x;
}

static struct tensor *embed(struct model *model, struct tensor *dense)
{
    size_t most_rows = model_size(model, "table_rows", 1000000, 200), indexes = 0;
    struct bags bags = {.count = MOST_BAGS};
    for (size_t i = 0; i < MOST_BAGS; i++) {
        struct name name =
            name_format("sparse_arch.embedding_bag_collection.embedding_bags.t_cat_%zu.weight", i);
        struct shape shape = SHAPE(smaller(table_rows[i], most_rows), tensor_channels(dense));
        bags.bags[i] =
            (struct bag){sparse_table(model->graph, name.text, shape,
                                      (struct seeding){0, 1 / sqrtf((float)bag_sizes[i])}),
                         bag_sizes[i]};
        indexes += bag_sizes[i];
    }
    struct shape shape = SHAPE(dense->shape.size[0], dense->shape.size[1], indexes);
    return layer_bags(model->graph, dense,
                      graph_index_input(model->graph, "sparse", shape, table_rows[0]), &bags);
}

/* next = first * (W V x + b) + x */
static struct tensor *cross(struct graph *graph, struct tensor *first, size_t rank)
{
    struct tensor *x = first;
    for (size_t i = 0; i < CROSS_LAYERS; i++) {
        struct name v = name_format("inter_arch.crossnet.V_kernels.%zu", i),
                    w = name_format("inter_arch.crossnet.W_kernels.%zu", i);
        struct name bias = name_format("inter_arch.crossnet.bias.%zu", i);
        struct tensor *y = layer_linear(
            graph, x, NULL, (struct conv_spec){.channels = rank, .weight_name = v.text});
        y = layer_linear(graph, y, NULL,
                         (struct conv_spec){.channels = tensor_channels(x),
                                            .bias = true,
                                            .weight_name = w.text,
                                            .bias_name = bias.text});
        x = layer_add(graph, layer_times(graph, first, y), x);
    }
    return x;
}

static void build(struct model *model)
{
    struct graph *graph = model->graph;
    size_t bottom[BOTTOM_LAYERS], top[TOP_LAYERS];
    model_sizes(model, "bottom_sizes", BOTTOM_LAYERS, (size_t[]){512, 256, 128},
                (size_t[]){64, 32, 16}, bottom);
    model_sizes(model, "top_sizes", TOP_LAYERS, (size_t[]){1024, 1024, 512, 256},
                (size_t[]){64, 64, 32, 16}, top);
    struct shape pairs =
        SHAPE(model->options.batch, model_size(model, "pairs", 270, 10), DENSE_FEATURES);

    struct tensor *x = graph_input(graph, "dense", pairs, (struct seeding){1, 1});
    x = embed(model, perceptron(graph, x, "dense_arch.model", bottom, BOTTOM_LAYERS));
    x = cross(graph, x, model_size(model, "cross_rank", 512, 32));
    x = perceptron(graph, x, "over_arch.model.0", top, TOP_LAYERS);
    x = layer_linear(graph, x, "over_arch.model.1",
                     (struct conv_spec){.channels = 1, .bias = true});
    graph_output(layer_activation(graph, x, ACTIVATION_SIGMOID), "probabilities");
}

const struct network network_dlrm = {
    .title = "DLRM-DCNv2, click prediction",
    .scaled = "scaled by table_rows: 3.4 GiB of tables by default, where MLPerf has 97",
    .model_types = "dlrm",
    .seeded_samples = 64,
    .bounds.query = 0.06,
    .build = build,
    .scorer = &scorer_clicks,
};
