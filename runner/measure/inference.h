/* Answers every sample of a dataset once, untimed, by the path that a measurement times. */
#ifndef DLBENCH_INFERENCE_H
#define DLBENCH_INFERENCE_H

#include "runner/engines/engine.h"

/* Fills subject->outputs. The subject must be laid out as one instance, and have a scorer. */
int inference_run(struct subject *subject, struct cpu_list cpus, struct error *error);

#endif
