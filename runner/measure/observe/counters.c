#include "runner/measure/observe/counters.h"

#include "spank/util/file.h"
#include "spank/util/text.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CGROUPS "/sys/fs/cgroup"

static char *read_small(const char *path)
{
    struct error ignored;
    return file_read(path, 16 << 20, NULL, &ignored);
}

/* The number after `label` in a file; an empty label is the file's start. */
static double figure_in(const char *folder, const char *name, const char *label)
{
    char path[PATH_MAX], *end = NULL;
    char *text = text_format(path, sizeof path, "%s/%s", folder, name) ? read_small(path) : NULL;
    const char *found = text ? strstr(text, label) : NULL;
    double figure = found ? strtod(found + strlen(label), &end) : NAN;
    if (found && end == found + strlen(label))
        figure = NAN;
    free(text);
    return figure;
}

/* This process's cgroup for a controller: its own hierarchy's, or else the unified one's. */
static bool find_cgroup(const char *controller, char *folder)
{
    char *text = read_small("/proc/self/cgroup"), wanted[32], listed[256];
    bool found = false;
    text_format(wanted, sizeof wanted, ",%s,", controller);
    for (char *rest = text; rest;) {
        char *path = strsep(&rest, "\n");
        strsep(&path, ":");
        const char *controllers = strsep(&path, ":");
        if (!path || !text_format(listed, sizeof listed, ",%s,", controllers))
            continue;
        if (strstr(listed, wanted) || (!*controllers && !found))
            found = text_format(folder, PATH_MAX, CGROUPS "%s%s%s", *controllers ? "/" : "",
                                *controllers ? controller : "", path);
    }
    free(text);
    return found;
}

/* Limits hold from every ancestor. */
static bool climb(char *folder)
{
    char *slash = strrchr(folder, '/');
    if (slash)
        *slash = '\0';
    return slash && text_starts_with(folder, CGROUPS);
}

static void read_quota(struct counters *counters)
{
    char folder[PATH_MAX];
    for (bool more = find_cgroup("cpu", folder); more; more = climb(folder)) {
        double quota = fmax(figure_in(folder, "cpu.max", "") / figure_in(folder, "cpu.max", " "),
                            figure_in(folder, "cpu.cfs_quota_us", "") /
                                figure_in(folder, "cpu.cfs_period_us", ""));
        if (isnan(counters->throttled_seconds) && file_is_folder(folder))
            counters->throttled_seconds = 0;
        if (!(quota > 0) || quota >= counters->quota_cpus)
            continue;
        counters->quota_cpus = quota;
        counters->throttled_seconds = fmax(figure_in(folder, "cpu.stat", "throttled_usec") * 1e-6,
                                           figure_in(folder, "cpu.stat", "throttled_time") * 1e-9);
    }
}

static void add_cpu_line(struct counters *counters, char *ticks)
{
    enum { IDLE = 3, WAITING = 4, STEAL = 7 };
    for (int column = 0; column <= STEAL; column++) {
        double seconds = strtod(ticks, &ticks) / (double)sysconf(_SC_CLK_TCK);
        if (column == STEAL)
            counters->steal_seconds += seconds;
        else if (column != IDLE && column != WAITING)
            counters->busy_seconds += seconds;
    }
}

struct counters counters_read(hwloc_const_bitmap_t cpus)
{
    char *text = read_small("/proc/stat");
    struct counters counters = {text ? 0 : NAN, text ? 0 : NAN, NAN, NAN};
    for (char *rest = text; rest;) {
        char *line = strsep(&rest, "\n");
        if (text_starts_with(line, "cpu") && isdigit((unsigned char)line[3]) &&
            hwloc_bitmap_isset(cpus, (unsigned)strtoul(line + 3, &line, 10)))
            add_cpu_line(&counters, line);
    }
    free(text);
    read_quota(&counters);
    return counters;
}

double counters_megahertz(unsigned cpu)
{
    char folder[96];
    text_format(folder, sizeof folder, "/sys/devices/system/cpu/cpu%u/cpufreq", cpu);
    return figure_in(folder, "scaling_cur_freq", "") / 1e3;
}

double counters_joules(void)
{
    double total = NAN;
    for (int zone = 0;; zone++) {
        char folder[64], path[96], name[64];
        text_format(folder, sizeof folder, "/sys/class/powercap/intel-rapl:%d", zone);
        text_format(path, sizeof path, "%s/name", folder);
        if (!file_read_line(path, name, sizeof name))
            return total;
        if (text_starts_with(name, "package"))
            total = (zone ? total : 0) + figure_in(folder, "energy_uj", "") * 1e-6;
    }
}

double counters_memory_bytes(void)
{
    char folder[PATH_MAX];
    double bytes = figure_in("/proc", "meminfo", "MemAvailable:") * 1024;
    for (bool more = find_cgroup("memory", folder); more; more = climb(folder))
        bytes = fmin(bytes, fmin(figure_in(folder, "memory.max", ""),
                                 figure_in(folder, "memory.limit_in_bytes", "")));
    return bytes;
}

double counters_peak_bytes(void)
{
    return figure_in("/proc/self", "status", "VmHWM:") * 1024;
}

void counters_reset_peak(void)
{
    int descriptor = open("/proc/self/clear_refs", O_WRONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    (void)file_write_all(descriptor, "5", 1);
    close(descriptor);
}
