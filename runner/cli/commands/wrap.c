#include "runner/cli/commands.h"

#include "runner/cli/measuring.h"
#include "runner/cli/print.h"
#include "runner/measure/wrap/wrap.h"
#include "spank/util/numbers.h"

#include <stdlib.h>
#include <unistd.h>

/* srun --dlbench-measure has no room for options, so these come from the environment too. */
static int take_environment(const struct choice *choices, struct error *error)
{
    static const char *const variables[] = {"DLBENCH_METRIC", "DLBENCH_UNIT", "DLBENCH_SAMPLES",
                                            "DLBENCH_NAME"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        if (value && *value && choices[i].take(&choices[i], value, error) < 0)
            return fail_within(error, "%s", variables[i]);
    }
    return 0;
}

static int parse(struct measuring *measuring, struct wrap_options *options, int count, char **words,
                 struct error *error)
{
    const struct choice choices[] = {
        CHOICE("metric", "PATTERN",
               "A regular expression whose first group, in its last match, is the result",
               take_text, &options->metric),
        CHOICE("unit", "TEXT", "The result's unit (samples/s); s, ms or us for one sample's time",
               take_label, &options->unit),
        {"samples", "N", "The result is this many over the wall time", take_count,
         &options->samples, 1, 1e15},
        CHOICE("name", "TEXT", "What the records call the workload (the script's name)", take_label,
               &options->name),
        CHOICE("logs", "FOLDER", "Where LoadGen writes, if its run is too short to be seen (here)",
               take_text, &options->logs),
        MEASURING_CHOICES(measuring),
        {0},
    };
    const struct usage usage = {
        "Run any program under the placement, watch its threads and pages, and record its result. "
        "Without --metric or --samples, that comes from LoadGen's logs or Detectron2's timing.",
        "dlbench wrap --threads 4 --metric 'rate: ([0-9.]+)' -- python serve.py",
        choices,
        "-- COMMAND...",
        1,
        OPERANDS_FOREIGN};
    int first = take_environment(choices, error) < 0
                    ? -1
                    : measuring_parse(measuring, NULL, &usage, count, words, error);
    return first >= 0 && options->metric && options->samples
               ? refuse(error, "give either --metric or --samples")
               : first;
}

int command_wrap(int count, char **words, struct error *error)
{
    struct measuring measuring;
    struct wrap_options options = {.logs = "."};
    struct bench bench;
    int first = parse(&measuring, &options, count, words, error);
    if (first < 0)
        return -1;
    struct child child = {.words = words + first};
    json_t *records = bench_open(&bench, &measuring.bench, error) < 0
                          ? NULL
                          : wrap_measure(&bench, &options, &child, error);
    bench_close(&bench, !records);
    if (!records)
        return -1;
    /* The standard output is the program's own, unless JSON is asked for. */
    if (!measuring.json)
        (void)dup2(STDERR_FILENO, STDOUT_FILENO);
    if (measuring_deliver(&measuring, records, print_records, error) < 0) {
        if (child.state == 0)
            return -1;
        command_complain(error);
    }
    child_imitate(&child);
}
