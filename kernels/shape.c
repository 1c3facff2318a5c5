#include "kernels/shape.h"

#include "spank/util/text.h"

#include <string.h>

size_t shape_count(const struct shape *shape)
{
    size_t count = 1;
    for (size_t axis = 0; axis < shape->rank; axis++)
        count *= shape->size[axis];
    return count;
}

bool shape_equal(const struct shape *a, const struct shape *b)
{
    return a->rank == b->rank && memcmp(a->size, b->size, a->rank * sizeof *a->size) == 0;
}

size_t element_size(enum element element)
{
    return element == ELEMENT_BYTE ? 1 : sizeof(float);
}

struct name name_format(const char *format, ...)
{
    struct name name = {""};
    va_list arguments;
    va_start(arguments, format);
    text_append_list(name.text, sizeof name.text, format, arguments);
    va_end(arguments);
    return name;
}

struct name shape_text(const size_t *sizes, size_t rank)
{
    struct name name = {"["};
    for (size_t axis = 0; axis < rank; axis++)
        text_append(name.text, sizeof name.text, "%s%zu", axis ? ", " : "", sizes[axis]);
    text_append(name.text, sizeof name.text, "]");
    return name;
}
