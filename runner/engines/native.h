/* dlbench's own engine, running a built-in workload. */
#ifndef DLBENCH_NATIVE_H
#define DLBENCH_NATIVE_H

#include "runner/engines/engine.h"
#include "runner/workloads/model.h"

/* Checks the weights' shapes and reads the inputs; the weights themselves wait for `load`. */
struct subject *native_create(const struct workload *workload, const struct model_options *options,
                              const struct kernel_set *kernels, const struct layout *layout,
                              struct error *error);

#endif
