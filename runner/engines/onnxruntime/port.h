/* One input of a model, and its values in the element type that it takes. */
#ifndef DLBENCH_PORT_H
#define DLBENCH_PORT_H

#include "runner/engines/onnxruntime/library.h"
#include "runner/formats/npy.h"

struct port {
    const char *name;
    int element;
    size_t rank;
    int64_t sizes[ARRAY_AXES]; /* negative while open */
    char size_names[ARRAY_AXES][96];
    struct array given; /* from a file, or without data */
};

/* 0 for a type that is not a plain number. */
extern const size_t element_bytes[ORT_ELEMENTS];
bool element_is_real(int element);

/* Writes the given values, or else seeded ones that suit the port's name. */
void port_fill(const struct port *port, void *data, size_t count);

#endif
