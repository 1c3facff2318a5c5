#include "runner/engines/onnxruntime/port.h"

#include "runner/workloads/datasets/seeded.h"
#include "spank/util/half.h"

#include <math.h>
#include <string.h>

const size_t element_bytes[ORT_ELEMENTS] = {
    [ORT_FLOAT] = 4,  [ORT_UINT8] = 1,  [ORT_INT8] = 1,  [ORT_UINT16] = 2, [ORT_INT16] = 2,
    [ORT_INT32] = 4,  [ORT_INT64] = 8,  [ORT_BOOL] = 1,  [ORT_HALF] = 2,   [ORT_DOUBLE] = 8,
    [ORT_UINT32] = 4, [ORT_UINT64] = 8, [ORT_BFLOAT] = 2};

bool element_is_real(int element)
{
    return element == ORT_FLOAT || element == ORT_HALF || element == ORT_DOUBLE ||
           element == ORT_BFLOAT;
}

/* A mask lets everything through, and other whole numbers stay small enough to index any table. */
static double seeded_value(const struct port *port, size_t index)
{
    float real;
    if (strcasestr(port->name, "mask"))
        return 1;
    if (element_is_real(port->element)) {
        seeded_floats(port->name, (struct seeding){0, 1}, index, 1, &real);
        return real;
    }
    if (strcasestr(port->name, "position") && port->rank)
        return (double)(index % (size_t)port->sizes[port->rank - 1]);
    bool wide = strcasestr(port->name, "input_ids") || port->element == ORT_UINT8 ||
                port->element == ORT_INT8;
    return strcasestr(port->name, "type") || strcasestr(port->name, "segment")
               ? 0
               : seeded_index(port->name, wide ? 100 : 2, index);
}

/* Rounds towards zero, which an input can bear. */
static uint16_t half_from(double value)
{
    int exponent;
    double size = fmin(fabs(value), 65504), fraction = frexp(size, &exponent);
    unsigned bits = size < 0x1p-14
                        ? (unsigned)(size * 0x1p24)
                        : (unsigned)(exponent + 14) << 10 | ((unsigned)(fraction * 2048) & 1023);
    return (uint16_t)(bits | (value < 0 ? 0x8000 : 0));
}

static void store(void *data, int element, size_t index, double value)
{
    if (element == ORT_FLOAT)
        ((float *)data)[index] = (float)value;
    else if (element == ORT_DOUBLE)
        ((double *)data)[index] = value;
    else if (element == ORT_HALF || element == ORT_BFLOAT)
        ((uint16_t *)data)[index] =
            element == ORT_HALF ? half_from(value) : bfloat_from_float((float)value);
    else if (element_bytes[element] == 8)
        ((int64_t *)data)[index] = (int64_t)value;
    else if (element_bytes[element] == 4)
        ((int32_t *)data)[index] = (int32_t)value;
    else if (element_bytes[element] == 2)
        ((uint16_t *)data)[index] = (uint16_t)(int32_t)value;
    else
        ((uint8_t *)data)[index] = (uint8_t)(int32_t)value;
}

void port_fill(const struct port *port, void *data, size_t count)
{
    const struct array *given = &port->given;
    for (size_t i = 0; i < count; i++)
        store(data, port->element, i,
              !given->data     ? seeded_value(port, i)
              : given->integer ? (double)((int32_t *)given->data)[i]
                               : ((float *)given->data)[i]);
}
