/* The timing lines of Detectron2's evaluator and of its tools/benchmark.py. */
#include "runner/formats/logs/finding.h"

#include "spank/util/text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *after(const char *line, const char *label)
{
    const char *found = strstr(line, label);
    return found ? found + strlen(label) : NULL;
}

static bool set_result(struct finding *finding, double samples, double seconds)
{
    if (!(samples > 0 && seconds > 0 && isfinite(samples / seconds)))
        return false;
    finding->figures[FOUND_THROUGHPUT] = samples / seconds;
    finding->figures[FOUND_SAMPLES] = finding->figures[FOUND_SECONDS] = NAN;
    finding->figures[FOUND_BATCH] = 1;
    return true;
}

/* "(0.512345 s / iter per device, on 2 devices)" */
static bool read_total(const char *rest, struct finding *finding)
{
    const char *each = after(rest, "("), *devices = each ? after(each, ", on ") : NULL;
    return devices && strstr(each, " s / ") &&
           set_result(finding, strtod(devices, NULL), strtod(each, NULL));
}

/* "300 iters in 123.4 seconds." */
static bool read_benchmark(const char *line, const char *rest, struct finding *finding)
{
    const char *start = rest - strlen(" iters in ");
    char *end;
    while (start > line && isdigit((unsigned char)start[-1]))
        start--;
    double samples = strtod(start, NULL), seconds = strtod(rest, &end);
    if (!text_starts_with(end, " seconds") || !set_result(finding, samples, seconds))
        return false;
    finding->figures[FOUND_SAMPLES] = samples;
    finding->figures[FOUND_SECONDS] = seconds;
    return true;
}

static void read_name(const char *path, struct finding *finding)
{
    size_t length = strcspn(path, "'\":\x1b");
    const char *slash = memrchr(path, '/', length), *name = slash ? slash + 1 : path;
    text_format(finding->name, sizeof finding->name, "%.*s", (int)(length - (size_t)(name - path)),
                name);
    if (text_ends_with(finding->name, ".yaml"))
        finding->name[strlen(finding->name) - strlen(".yaml")] = '\0';
}

bool detectron_read_line(const char *line, struct finding *finding)
{
    const char *rest;
    if ((rest = after(line, "config_file='")) ||
        (rest = after(line, "Contents of args.config_file=")))
        read_name(rest, finding);
    if (text_starts_with(line, "detectron2  ") && (rest = strchr(line, ' '))) {
        rest += strspn(rest, " ");
        text_format(finding->version, sizeof finding->version, "%.*s", (int)strcspn(rest, " "),
                    rest);
    }
    if ((rest = after(line, "Total inference time: ")))
        return read_total(rest, finding);
    return (rest = after(line, " iters in ")) && read_benchmark(line, rest, finding);
}
