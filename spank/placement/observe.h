/* Where a process's threads and pages really are, according to the kernel. */
#ifndef DLBENCH_OBSERVE_H
#define DLBENCH_OBSERVE_H

#include "spank/placement/bitmap.h"

enum { OBSERVED_NODES = 1024 };

/* Counters run from the thread's start; -1 where the kernel does not tell. */
struct thread_state {
    long cpu; /* where it last ran */
    double cpu_seconds;
    long involuntary_switches, migrations;
};

/* Counting from 1, as proc(5) does. */
enum stat_field {
    STAT_PARENT = 4,
    STAT_USER_TICKS = 14,
    STAT_SYSTEM_TICKS = 15,
    STAT_RESIDENT_PAGES = 24,
    STAT_PROCESSOR = 39
};

/* A number in the text of a stat file; -1 if it is missing. */
long observe_stat_field(const char *stat, enum stat_field field);
int observe_thread(pid_t process, pid_t thread, struct thread_state *state, struct error *error);
/* Bytes of the process's own (not file-backed) memory on each NUMA node. */
int observe_pages(pid_t process, size_t bytes[OBSERVED_NODES], struct error *error);

#endif
