/* Runs a model once over all its inputs, untimed. */
#ifndef DLBENCH_INFERENCE_H
#define DLBENCH_INFERENCE_H

#include "runner/engines/engine.h"
#include "runner/workloads/samples.h"

/* The model must be compiled and not yet loaded. The caller destroys the outputs.
 * `fed`, unless NULL, has values that replace some outputs as soon as they are computed. */
struct samples *inference_run(const struct model *model, const struct samples *inputs,
                              const struct samples *fed, struct seats seats, struct error *error);

#endif
