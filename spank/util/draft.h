/* A text of any length, written through a stream. */
#ifndef DLBENCH_DRAFT_H
#define DLBENCH_DRAFT_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

struct draft {
    FILE *stream; /* NULL without memory */
    char *text;
    size_t size;
};

/* The draft must stay where it is until it is closed. One that failed to open may be closed too. */
static inline bool draft_open(struct draft *draft)
{
    *draft = (struct draft){0};
    return (draft->stream = open_memstream(&draft->text, &draft->size)) != NULL;
}

/* The text, for the caller to free; NULL if it is not `wanted`, or if any write failed. */
static inline char *draft_close(struct draft *draft, bool wanted)
{
    if (draft->stream && (ferror(draft->stream) | fclose(draft->stream)) == 0 && wanted)
        return draft->text;
    free(draft->text);
    return NULL;
}

#endif
