#include "spank/placement/observe.h"

#include "spank/util/file.h"
#include "spank/util/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *read_thread_file(pid_t process, pid_t thread, const char *name, struct error *error)
{
    char path[96];
    text_format(path, sizeof path, "/proc/%d/task/%d/%s", process, thread, name);
    return file_read(path, 1 << 20, NULL, error);
}

static long read_counter(pid_t process, pid_t thread, const char *name, const char *label)
{
    struct error ignored;
    char *text = read_thread_file(process, thread, name, &ignored);
    const char *found = text ? strstr(text, label) : NULL;
    const char *colon = found ? strchr(found, ':') : NULL;
    long value = colon ? strtol(colon + 1, NULL, 10) : -1;
    free(text);
    return value;
}

/* The second field is a name that may hold anything. */
long observe_stat_field(const char *stat, enum stat_field field)
{
    const char *next = strrchr(stat, ')');
    for (unsigned i = 2; next && i < field; i++)
        next = strchr(next + 1, ' ');
    return next ? strtol(next, NULL, 10) : -1;
}

int observe_thread(pid_t process, pid_t thread, struct thread_state *state, struct error *error)
{

    char *text = read_thread_file(process, thread, "stat", error);
    if (!text)
        return -1;
    long ticks =
        observe_stat_field(text, STAT_USER_TICKS) + observe_stat_field(text, STAT_SYSTEM_TICKS);
    *state = (struct thread_state){
        .cpu = observe_stat_field(text, STAT_PROCESSOR),
        .cpu_seconds = (double)ticks / (double)sysconf(_SC_CLK_TCK),
        .involuntary_switches = read_counter(process, thread, "status", "nonvoluntary_ctxt"),
        .migrations = read_counter(process, thread, "sched", "se.nr_migrations"),
    };
    free(text);

    /* The scheduler's own figure is finer than ticks, where the kernel keeps it. */
    struct error ignored;
    if ((text = read_thread_file(process, thread, "schedstat", &ignored))) {
        double nanoseconds = strtod(text, NULL);
        if (nanoseconds > 0)
            state->cpu_seconds = nanoseconds * 1e-9;
        free(text);
    }
    return 0;
}

static void add_mapping(const char *line, size_t bytes[OBSERVED_NODES])
{
    const char *label = " kernelpagesize_kB=", *size = strstr(line, label);
    if (!size || strstr(line, " file="))
        return;
    size_t page = strtoul(size + strlen(label), NULL, 10) * 1024;
    for (const char *item = strstr(line, " N"); item; item = strstr(item + 1, " N")) {
        char *end;
        unsigned long node = strtoul(item + 2, &end, 10);
        if (*end == '=' && node < OBSERVED_NODES)
            bytes[node] += strtoul(end + 1, NULL, 10) * page;
    }
}

int observe_pages(pid_t process, size_t bytes[OBSERVED_NODES], struct error *error)
{
    char *text = read_thread_file(process, process, "numa_maps", error);
    if (!text)
        return -1;
    memset(bytes, 0, OBSERVED_NODES * sizeof *bytes);
    for (char *rest = text; rest;)
        add_mapping(strsep(&rest, "\n"), bytes);
    free(text);
    return 0;
}
