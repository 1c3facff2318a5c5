/* SQuAD files, as windows of tokens. */
#ifndef DLBENCH_DATASETS_QUESTIONS_H
#define DLBENCH_DATASETS_QUESTIONS_H

#include "runner/workloads/datasets/inputs.h"

enum { PORT_IDS, PORT_MASK, PORT_SEGMENTS };

/* A long context gives several overlapping samples. */
dataset_reader questions_read;

#endif
