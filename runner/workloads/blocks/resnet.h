/* The ResNet body: a stem and four stages of bottleneck blocks. */
#ifndef DLBENCH_BLOCKS_RESNET_H
#define DLBENCH_BLOCKS_RESNET_H

#include "runner/workloads/model.h"

enum { RESNET_STAGES = 4 };

enum resnet_naming { NAMING_TORCHVISION, NAMING_TRANSFORMERS, NAMING_DETECTRON2 };

struct resnet {
    enum resnet_naming naming;
    const char *prefix; /* of every name */
    size_t groups;      /* ResNeXt's, which also doubles the inner width; or 0 */
    bool frozen;        /* its batch norms are not parameters */
    float input_spread; /* of the image's values, unless they are normalised */
};

/* Gives each stage's output. The sizes come from the model. */
void block_resnet(struct model *model, struct tensor *image, const struct resnet *resnet,
                  struct tensor *stages[RESNET_STAGES]);

#endif
