/* ResNet50 v1.5 (He et al. 2016, with the stride on the 3x3 convolution), on 224x224 images. */
#include "runner/workloads/blocks/resnet.h"
#include "runner/workloads/datasets/crops.h"

static void build(struct model *model)
{
    struct graph *graph = model->graph;
    bool transformers = model_has(model, "resnet.embedder.embedder.convolution.weight");
    struct resnet resnet = {.naming = transformers ? NAMING_TRANSFORMERS : NAMING_TORCHVISION,
                            .prefix = transformers ? "resnet." : ""};
    size_t side = model_size(model, "image_size", 224, 64);
    size_t labelled = json_object_size(json_at(model->config, "id2label"));
    size_t classes =
        model_size(model, "num_classes", labelled ? labelled : 1000, labelled ? labelled : 100);
    model_expect(model, "hidden_act", "\"relu\"");
    model_expect(model, "downsample_in_bottleneck|downsample_in_first_stage", "false");

    struct tensor *stages[RESNET_STAGES];
    struct tensor *x = graph_input(
        graph, "pixel_values", SHAPE(model->options.batch, 3, side, side), (struct seeding){0, 2});
    block_resnet(model, layer_channels_last(graph, x), &resnet, stages);
    x = layer_average(graph, stages[RESNET_STAGES - 1]);
    x = layer_linear(graph, x, transformers ? "classifier.1" : "fc",
                     (struct conv_spec){.channels = classes, .bias = true});
    graph_output(x, "logits");
}

const struct network network_resnet50 = {
    .title = "ResNet50 v1.5, image classification",
    .model_types = "resnet",
    .unused_tensors = "num_batches_tracked",
    .seeded_samples = 8,
    .bounds.query = 0.015,
    .build = build,
    .read = crops_read,
    .scorer = &scorer_classes,
};
