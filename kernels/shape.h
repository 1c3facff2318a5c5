/* The shapes, element types and names of arrays, for networks, datasets and engines alike. */
#ifndef DLBENCH_SHAPE_H
#define DLBENCH_SHAPE_H

#include <stdbool.h>
#include <stddef.h>

enum { MOST_AXES = 5, NAME_BYTES = 128 };

struct shape {
    size_t rank, size[MOST_AXES];
};

#define SHAPE(...) ((struct shape){sizeof((size_t[]){__VA_ARGS__}) / sizeof(size_t), {__VA_ARGS__}})

enum element { ELEMENT_FLOAT, ELEMENT_INTEGER, ELEMENT_BYTE };

/* Seeded values are uniform, from centre - spread to centre + spread. */
struct seeding {
    float centre, spread;
};

struct frame {
    size_t height, width;
};

size_t shape_count(const struct shape *shape);
bool shape_equal(const struct shape *a, const struct shape *b);
size_t element_size(enum element element);

/* A name held by value, so that one can be composed inside a call. */
struct name {
    char text[NAME_BYTES];
};
struct name name_format(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* "[3, 224, 224]" */
struct name shape_text(const size_t *sizes, size_t rank);

#endif
