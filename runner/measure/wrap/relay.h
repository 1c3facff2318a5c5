/* Passes one of a child's outputs on, byte for byte, and reads its lines meanwhile. */
#ifndef DLBENCH_RELAY_H
#define DLBENCH_RELAY_H

#include "spank/util/error.h"

#include <stdbool.h>
#include <stddef.h>

enum { RELAY_LINE_BYTES = 8192 };

struct relay {
    int from, inlet, to; /* the child writes to the inlet; the first two are -1 once closed */
    char line[RELAY_LINE_BYTES]; /* the end of a longer one is lost to the reader only */
    size_t length;
    void (*read_line)(void *context, const char *line);
    void *context;
};

/* The inlet is a terminal if `to` is one, so that the child buffers and colours as it would. */
int relay_open(struct relay *relay, struct error *error);
/* Moves what is there; false if there was nothing. */
bool relay_move(struct relay *relay);
/* After the child's end. Processes that it left behind can go on writing. */
void relay_close(struct relay *relay);

#endif
