/* Writes a model as a Hugging Face folder, with its inputs, for a framework to load. */
#ifndef DLBENCH_EXPORT_H
#define DLBENCH_EXPORT_H

#include "runner/workloads/model.h"

/* model.safetensors, config.json and one .npy file for each input. */
int model_export(const struct model *model, const struct samples *inputs, const char *folder,
                 struct error *error);

#endif
