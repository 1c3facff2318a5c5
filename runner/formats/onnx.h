/* What a record says of an ONNX file, read from its protobuf without a runtime. */
#ifndef DLBENCH_ONNX_FILE_H
#define DLBENCH_ONNX_FILE_H

#include "spank/util/error.h"

#include <stddef.h>
#include <stdint.h>

struct onnx_facts {
    const char *precision; /* such as "fp32" or "int8"; a literal */
    uint64_t digest;       /* of the file, and of the files that hold its weights */
    size_t bytes, parameters;
};

int onnx_inspect(const char *path, struct onnx_facts *facts, struct error *error);

#endif
