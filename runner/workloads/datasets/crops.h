/* Centre crops of images, for classification. */
#ifndef DLBENCH_DATASETS_CROPS_H
#define DLBENCH_DATASETS_CROPS_H

#include "runner/workloads/datasets/inputs.h"

dataset_reader crops_read;

#endif
