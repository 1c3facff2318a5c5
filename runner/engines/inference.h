/* Runs a model once over all its inputs, untimed. */
#ifndef DLBENCH_INFERENCE_H
#define DLBENCH_INFERENCE_H

#include "runner/engines/engine.h"
#include "runner/workloads/samples.h"

/* The model must be compiled and not yet loaded. The caller destroys the outputs. */
struct samples *inference_run(const struct model *model, const struct samples *inputs,
                              struct seats seats, struct error *error);

#endif
