/* Ties a built network's parameters to seeded values or to a checkpoint's tensors. */
#ifndef DLBENCH_BINDING_H
#define DLBENCH_BINDING_H

#include "runner/workloads/model.h"

/* Sets model->source. A checkpoint must have every parameter, in its shape, and no other layer. */
int binding_attach(struct model *model, struct error *error);

#endif
