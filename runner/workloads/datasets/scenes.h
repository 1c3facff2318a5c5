/* Whole pictures, for object detection. */
#ifndef DLBENCH_DATASETS_SCENES_H
#define DLBENCH_DATASETS_SCENES_H

#include "runner/workloads/datasets/inputs.h"

/* Detectron2's resizing: the shorter side to `shorter`, unless the longer would pass `longest`. */
struct frame scenes_fit(struct frame original, size_t shorter, size_t longest);

dataset_reader scenes_read_detectron2, scenes_read_stretched;

#endif
