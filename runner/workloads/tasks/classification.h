/* Classification: centre crops of images in, the five likeliest classes out. */
#ifndef DLBENCH_TASKS_CLASSIFICATION_H
#define DLBENCH_TASKS_CLASSIFICATION_H

#include "runner/workloads/samples.h"

int classification_read(const struct model *model, const char *path, struct samples *samples,
                        struct error *error);
json_t *classification_answer(const struct inference *inference);
void classification_print(const json_t *answer);

enum { IMAGENET_CLASSES = 1000 };
extern const char *const imagenet_names[IMAGENET_CLASSES];

#endif
