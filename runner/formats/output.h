/* A file that appears whole or not at all: it is written beside its name and then renamed. */
#ifndef DLBENCH_OUTPUT_H
#define DLBENCH_OUTPUT_H

#include "spank/util/error.h"

#include <limits.h>
#include <stddef.h>

struct output {
    const char *path; /* borrowed */
    char temporary[PATH_MAX];
    int descriptor;
};

int output_open(struct output *output, const char *path, struct error *error);
int output_write(struct output *output, const void *data, size_t size, struct error *error);
/* Keeps the file if `status` is 0, and drops it otherwise. Returns the final status. */
int output_close(struct output *output, int status, struct error *error);
/* All three at once. */
int output_text(const char *path, const char *text, struct error *error);

#endif
