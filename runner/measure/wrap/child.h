/* Runs a program so that it cannot tell: its output and its signals pass through. */
#ifndef DLBENCH_CHILD_H
#define DLBENCH_CHILD_H

#include "spank/util/error.h"

#include <stdbool.h>
#include <sys/resource.h>

struct child {
    char *const *words;
    bool in_step; /* of Slurm, which signals every process by itself */
    void *context;
    /* Optional. Gets each line of the output and of the messages; without it they are not read. */
    void (*read_line)(void *context, const char *line);
    /* Called now and then, and once at the end. Gives the seconds until the next call. */
    double (*watch)(void *context);

    /* The outcome. */
    int state;  /* as waitpid gives it */
    int absent; /* why it could not be started, as an errno value, or 0 */
    struct rusage usage;
    int interrupted_by; /* the first signal from outside that would end a program, or 0 */
    bool stopped;       /* whether it, or an orphan of it, was stopped by a signal */
};

int child_run(struct child *child, struct error *error);
/* Ends this process as the child ended. */
_Noreturn void child_imitate(const struct child *child);

#endif
