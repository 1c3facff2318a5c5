/* A text of any length, written through a stream. */
#ifndef DLBENCH_STRING_BUFFER_H
#define DLBENCH_STRING_BUFFER_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

struct string_buffer {
    FILE *stream; /* NULL without memory */
    char *text;
    size_t size;
};

/* The buffer must stay where it is until it is closed. One that failed to open may be closed too.
 */
static inline bool string_buffer_open(struct string_buffer *buffer)
{
    *buffer = (struct string_buffer){0};
    return (buffer->stream = open_memstream(&buffer->text, &buffer->size)) != NULL;
}

/* The text, for the caller to free; NULL if it is not `wanted`, or if any write failed. */
static inline char *string_buffer_close(struct string_buffer *buffer, bool wanted)
{
    if (buffer->stream && (ferror(buffer->stream) | fclose(buffer->stream)) == 0 && wanted)
        return buffer->text;
    free(buffer->text);
    return NULL;
}

#endif
