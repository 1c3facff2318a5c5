#include "runner/formats/npy.h"

#include "runner/formats/output.h"
#include "spank/util/file.h"
#include "spank/util/half.h"
#include "spank/util/numbers.h"
#include "spank/util/text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#define MAGIC "\x93NUMPY"

enum { MAGIC_BYTES = 6, LONGEST_HEADER = 1024 };

struct header {
    char kind;
    size_t item_bytes;
    bool big_endian, fortran_order;
    size_t data_offset;
};

size_t array_count(const struct array *array)
{
    size_t count = 1;
    for (size_t axis = 0; axis < array->rank; axis++)
        if (__builtin_mul_overflow(count, array->shape[axis], &count))
            return SIZE_MAX;
    return count;
}

static const char *value_of(const char *dictionary, const char *key)
{
    const char *found = strstr(dictionary, key);
    if (!found || !(found = strchr(found, ':')))
        return "";
    return found + 1 + strspn(found + 1, " '\"");
}

static bool parse_shape(const char *text, struct array *array)
{
    if (*text++ != '(')
        return false;
    for (array->rank = 0; isdigit((unsigned char)*text) && array->rank < ARRAY_AXES;) {
        char *end;
        array->shape[array->rank++] = strtoull(text, &end, 10);
        text = end + strspn(end, "L, ");
    }
    return *text == ')';
}

static int parse_header(const unsigned char *file, size_t size, struct header *header,
                        struct array *array, struct error *error)
{
    if (size < 12 || memcmp(file, MAGIC, MAGIC_BYTES) != 0)
        return refuse(error, "not a .npy file; write one with numpy.save");
    size_t start = file[MAGIC_BYTES] == 1 ? 10 : 12, length = 0;
    for (size_t i = start; i-- > MAGIC_BYTES + 2;)
        length = length << 8 | file[i];
    if (length > size - start)
        return refuse(error, "cut off inside its header");
    char dictionary[LONGEST_HEADER];
    text_format(dictionary, sizeof dictionary, "%.*s", (int)smaller(length, LONGEST_HEADER),
                (const char *)file + start);
    const char *type = value_of(dictionary, "descr");
    if (strlen(type) < 4 || !strchr("<>|=", type[0]) || !strchr("fiub", type[1]) ||
        !strchr(type[1] == 'f' ? "248" : "1248", type[2]) || isdigit((unsigned char)type[3]))
        return refuse(error, "its type is not a plain number; save it as float32 or int64");
    if (!parse_shape(value_of(dictionary, "shape"), array))
        return refuse(error, "its shape is damaged or has more than %d axes", ARRAY_AXES);
    *header = (struct header){type[1], (size_t)(type[2] - '0'), type[0] == '>',
                              text_starts_with(value_of(dictionary, "fortran_order"), "True"),
                              start + length};
    if (array_count(array) > (size - header->data_offset) / header->item_bytes)
        return refuse(error, "cut off: it holds fewer values than its shape; copy it again");
    return 0;
}

static double read_item(const struct header *header, const unsigned char *item)
{
    size_t bytes = header->item_bytes;
    uint64_t bits = 0;
    for (size_t i = 0; i < bytes; i++)
        bits = bits << 8 | item[header->big_endian ? i : bytes - 1 - i];
    if (header->kind == 'f' && bytes == 8) {
        double value;
        memcpy(&value, &bits, sizeof value);
        return value;
    }
    if (header->kind == 'f')
        return bytes == 4 ? float_from_bits((uint32_t)bits) : float_from_half((uint16_t)bits);
    uint64_t sign = header->kind == 'i' ? (uint64_t)1 << (8 * bytes - 1) % 64 : 0;
    return (double)(int64_t)((bits ^ sign) - sign);
}

static size_t fortran_index(const struct array *array, size_t index)
{
    size_t stored = 0;
    for (size_t axis = array->rank; axis-- > 0; index /= array->shape[axis])
        stored = stored * array->shape[axis] + index % array->shape[axis];
    return stored;
}

static int convert(const struct header *header, const unsigned char *items, struct array *array,
                   struct error *error)
{
    size_t count = array_count(array);
    if (!(array->data = calloc(larger(count, 1), sizeof(float))))
        return fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        size_t stored = header->fortran_order ? fortran_index(array, i) : i;
        double value = read_item(header, items + stored * header->item_bytes);
        if (array->integer ? value != floor(value) || fabs(value) > INT32_MAX
                           : !isfinite((float)value))
            return refuse(error, "value %zu is %g, where a %s is needed", i, value,
                          array->integer ? "32-bit whole number" : "finite number");
        if (array->integer)
            ((int32_t *)array->data)[i] = (int32_t)value;
        else
            ((float *)array->data)[i] = (float)value;
    }
    return 0;
}

int npy_read(const char *path, bool integer, struct array *array, struct error *error)
{
    size_t size;
    *array = (struct array){.integer = integer};
    unsigned char *file = (unsigned char *)file_read(path, (size_t)16 << 30, &size, error);
    if (!file)
        return -1;
    struct header header;
    int status = parse_header(file, size, &header, array, error);
    if (status == 0)
        status = convert(&header, file + header.data_offset, array, error);
    free(file);
    if (status == 0)
        return 0;
    free(array->data);
    array->data = NULL;
    return fail_within(error, "%s", path);
}

int npy_write(const char *path, const struct array *array, struct error *error)
{
    enum { PREFIX = 10, TOTAL = 320 };
    char dictionary[TOTAL], header[TOTAL + 1] = MAGIC "\x01";
    text_format(dictionary, sizeof dictionary, "{'descr': '%s', 'fortran_order': False, 'shape': (",
                array->bytes     ? "|u1"
                : array->integer ? "<i4"
                                 : "<f4");
    for (size_t axis = 0; axis < array->rank; axis++)
        text_append(dictionary, sizeof dictionary, "%zu, ", array->shape[axis]);
    text_append(dictionary, sizeof dictionary, ")}");
    header[PREFIX - 2] = (char)((TOTAL - PREFIX) & 0xff);
    header[PREFIX - 1] = (char)((TOTAL - PREFIX) >> 8);
    text_format(header + PREFIX, sizeof header - PREFIX, "%-*s\n", TOTAL - PREFIX - 1, dictionary);

    struct output output;
    if (output_open(&output, path, error) < 0)
        return -1;
    int status = output_write(&output, header, TOTAL, error);
    if (status == 0)
        status = output_write(&output, array->data,
                              array_count(array) * (array->bytes ? 1 : sizeof(float)), error);
    return output_close(&output, status, error);
}
