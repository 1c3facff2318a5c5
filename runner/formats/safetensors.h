/* Checkpoints in the safetensors format. Values are read on demand, never mapped, so that the
 * process holds one copy of the weights and that copy is its own. */
#ifndef DLBENCH_SAFETENSORS_H
#define DLBENCH_SAFETENSORS_H

#include "runner/formats/npy.h"
#include "runner/formats/output.h"

enum stored_type { STORED_F32, STORED_F16, STORED_BF16, STORED_OTHER };

struct stored_tensor {
    char *name;
    char type_name[16];
    enum stored_type type;
    struct array array; /* its shape, without data */
    const char *path;   /* of its file */
    int descriptor;
    size_t offset;
};

struct checkpoint {
    struct stored_tensor *tensors; /* sorted by name */
    size_t tensor_count;
    struct shard *shards;
    size_t shard_count;
};

/* `path` is a .safetensors file, the index of a sharded one, or a folder that holds either. */
struct checkpoint *checkpoint_open(const char *path, struct error *error);
void checkpoint_close(struct checkpoint *checkpoint);
const struct stored_tensor *checkpoint_find(const struct checkpoint *checkpoint, const char *name);
/* Safe on many threads at once. Refuses values that are not finite. */
int checkpoint_read(const struct stored_tensor *tensor, size_t first, size_t count, float *values,
                    struct error *error);

/* Starts a file of tensors, whose values the caller then writes in the same order. */
int safetensors_write_header(struct output *output, const struct stored_tensor *tensors,
                             size_t count, struct error *error);

#endif
