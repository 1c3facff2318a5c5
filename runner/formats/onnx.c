#include "runner/formats/onnx.h"

#include "spank/util/file.h"
#include "spank/util/numbers.h"
#include "spank/util/text.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

/* The numbers of onnx.proto's fields and types. */
enum {
    MODEL_GRAPH = 7,
    GRAPH_NODE = 1,
    GRAPH_TENSOR = 5,
    NODE_TYPE = 4,
    NODE_ATTRIBUTE = 5,
    ATTRIBUTE_GRAPH = 6
};
enum { TENSOR_SIZES = 1, TENSOR_TYPE = 2, TENSOR_EXTERNAL = 13, ENTRY_KEY = 1, ENTRY_VALUE = 2 };
enum {
    TYPE_FLOAT = 1,
    TYPE_HALF = 10,
    TYPE_DOUBLE = 11,
    TYPE_BFLOAT = 16,
    TYPE_FLOAT8 = 17,
    TYPE_UINT4 = 21,
    TYPES = 23
};
enum { DEEPEST_GRAPH = 32 };

struct bytes {
    const unsigned char *at, *end;
};

struct field {
    uint64_t number, value;
    struct bytes inner; /* of a message or a text; otherwise empty */
};

struct inspector {
    const char *path;
    struct onnx_facts *facts;
    double values[TYPES];
    bool quantised, sub_byte;
    char last_file[PATH_MAX];
    struct error *error;
    int status;
};

static bool take_varint(struct bytes *bytes, uint64_t *value)
{
    *value = 0;
    for (unsigned shift = 0; shift < 64 && bytes->at < bytes->end; shift += 7) {
        *value |= (uint64_t)(*bytes->at & 0x7f) << shift;
        if (*bytes->at++ < 0x80)
            return true;
    }
    return false;
}

/* False at the end of the message, or of its sound part. */
static bool take_field(struct inspector *inspector, struct bytes *bytes, struct field *field)
{
    enum { VARINT = 0, EIGHT_BYTES = 1, COUNTED = 2, FOUR_BYTES = 5 };
    if (bytes->at == bytes->end || inspector->status < 0)
        return false;
    *field = (struct field){0};
    bool sound = take_varint(bytes, &field->number);
    unsigned wire = field->number & 7;
    sound = sound && (wire == EIGHT_BYTES || wire == FOUR_BYTES ||
                      ((wire == VARINT || wire == COUNTED) && take_varint(bytes, &field->value)));
    uint64_t length = wire == COUNTED       ? field->value
                      : wire == EIGHT_BYTES ? 8
                      : wire == FOUR_BYTES  ? 4
                                            : 0;
    if (!sound || length > (uint64_t)(bytes->end - bytes->at)) {
        inspector->status = refuse(
            inspector->error, "%s: not an ONNX model, or cut short; download or export it again",
            inspector->path);
        return false;
    }
    field->number >>= 3;
    field->inner = (struct bytes){bytes->at, bytes->at + (wire == COUNTED ? length : 0)};
    bytes->at += length;
    return true;
}

static bool mentions(struct bytes text, const char *word)
{
    return memmem(text.at, (size_t)(text.end - text.at), word, strlen(word));
}

/* Adds the file to the digest and leaves it mapped. */
static int map_file(struct inspector *inspector, const char *path, struct bytes *bytes)
{
    size_t size;
    int descriptor = file_open(path, &size, inspector->error);
    if (descriptor < 0)
        return -1;
    const unsigned char *data =
        size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0) : MAP_FAILED;
    int cause = errno;
    close(descriptor);
    if (data == MAP_FAILED)
        return refuse(inspector->error, "%s: %s", path,
                      size ? strerror(cause) : "the file is empty");
    *bytes = (struct bytes){data, data + size};
    inspector->facts->digest = XXH3_64bits_withSeed(data, size, inspector->facts->digest);
    inspector->facts->bytes += size;
    return 0;
}

static void unmap(struct bytes bytes)
{
    munmap((void *)bytes.at, (size_t)(bytes.end - bytes.at));
}

/* Tensors of one file are listed together, so remembering the last is enough. */
static void add_external(struct inspector *inspector, struct bytes entry)
{
    char folder[PATH_MAX], path[PATH_MAX];
    bool is_location = false;
    struct bytes data;
    for (struct field field; take_field(inspector, &entry, &field);) {
        is_location |= field.number == ENTRY_KEY && mentions(field.inner, "location");
        if (field.number != ENTRY_VALUE || !is_location)
            continue;
        file_parent(folder, inspector->path);
        text_format(path, sizeof path, "%s/%.*s", folder,
                    (int)smaller(PATH_MAX, (size_t)(field.inner.end - field.inner.at)),
                    (const char *)field.inner.at);
        if (text_equal(path, inspector->last_file))
            continue;
        text_format(inspector->last_file, PATH_MAX, "%s", path);
        if (map_file(inspector, path, &data) == 0)
            unmap(data);
        else
            inspector->status = fail_within(
                inspector->error, "%s keeps its weights in another file", inspector->path);
    }
}

static void add_tensor(struct inspector *inspector, struct bytes tensor)
{
    double values = 1;
    uint64_t type = 0, size;
    for (struct field field; take_field(inspector, &tensor, &field);) {
        if (field.number == TENSOR_SIZES && field.inner.at == field.inner.end)
            values *= (double)field.value;
        while (field.number == TENSOR_SIZES && take_varint(&field.inner, &size))
            values *= (double)size;
        if (field.number == TENSOR_EXTERNAL)
            add_external(inspector, field.inner);
        type = field.number == TENSOR_TYPE ? field.value : type;
    }
    inspector->values[type < TYPES ? type : 0] += fmin(values, 1e15);
}

static void add_graph(struct inspector *inspector, struct bytes graph, int depth);

static void add_node(struct inspector *inspector, struct bytes node, int depth)
{
    for (struct field field, part; take_field(inspector, &node, &field);) {
        if (field.number == NODE_TYPE) {
            inspector->sub_byte |= mentions(field.inner, "NBits") || mentions(field.inner, "Bnb4");
            inspector->quantised |=
                mentions(field.inner, "uantize") || mentions(field.inner, "QLinear") ||
                mentions(field.inner, "Integer") || mentions(field.inner, "QGemm");
        }
        while (field.number == NODE_ATTRIBUTE && take_field(inspector, &field.inner, &part))
            if (part.number == ATTRIBUTE_GRAPH)
                add_graph(inspector, part.inner, depth + 1);
    }
}

static void add_graph(struct inspector *inspector, struct bytes graph, int depth)
{
    if (depth > DEEPEST_GRAPH)
        inspector->status =
            refuse(inspector->error,
                   "%s: over the limit of %d nested graphs; measure it with dlbench wrap",
                   inspector->path, DEEPEST_GRAPH);
    for (struct field field; take_field(inspector, &graph, &field);) {
        if (field.number == GRAPH_NODE)
            add_node(inspector, field.inner, depth);
        else if (field.number == GRAPH_TENSOR)
            add_tensor(inspector, field.inner);
    }
}

/* A quantised model is named by its operators, and any other by the type of most of its weights. */
static const char *precision_of(const struct inspector *inspector)
{
    static const char *const reals[TYPES] = {[TYPE_FLOAT] = "fp32",
                                             [TYPE_HALF] = "fp16",
                                             [TYPE_DOUBLE] = "fp64",
                                             [TYPE_BFLOAT] = "bf16"};
    const double *values = inspector->values;
    size_t most = TYPE_FLOAT;
    if (inspector->sub_byte || values[TYPE_UINT4] + values[TYPE_UINT4 + 1] > 0)
        return "int4";
    for (size_t type = TYPE_FLOAT8; type < TYPE_UINT4; type++)
        if (values[type] > 0)
            return "fp8";
    for (size_t type = 0; type < TYPES; type++)
        most = reals[type] && values[type] > values[most] ? type : most;
    return inspector->quantised ? "int8" : reals[most];
}

int onnx_inspect(const char *path, struct onnx_facts *facts, struct error *error)
{
    struct inspector inspector = {.path = path, .facts = facts, .error = error};
    struct bytes whole;
    double parameters = 0;
    bool has_graph = false;
    *facts = (struct onnx_facts){0};
    if (map_file(&inspector, path, &whole) < 0)
        return -1;
    struct bytes model = whole;
    for (struct field field; take_field(&inspector, &model, &field);
         has_graph |= field.number == MODEL_GRAPH)
        if (field.number == MODEL_GRAPH)
            add_graph(&inspector, field.inner, 0);
    unmap(whole);
    for (size_t type = 0; type < TYPES; type++)
        parameters += inspector.values[type];
    facts->parameters = (size_t)fmin(parameters, 1e15);
    facts->precision = precision_of(&inspector);
    return inspector.status == 0 && !has_graph
               ? refuse(error, "%s: not an ONNX model, as it has no graph", path)
               : inspector.status;
}
