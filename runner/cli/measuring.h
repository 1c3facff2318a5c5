/* What the commands that make records share: options, defaults, and showing the results. */
#ifndef DLBENCH_MEASURING_H
#define DLBENCH_MEASURING_H

#include "runner/cli/options.h"
#include "runner/measure/bench.h"
#include "spank/util/selection.h"

struct measuring {
    struct bench_options bench;
    const char *output;
    bool json;
};

/* clang-format off */
#define RECORD_CHOICES(measuring) \
    CHOICE("tag", "TEXT", "A label for the records", take_label, &(measuring)->bench.tag), \
    CHOICE("platform", "NAME", "What reports call this platform (the partition)", take_label, &(measuring)->bench.platform), \
    CHOICE("output", "FILE", "Also append the records to this file", take_text, &(measuring)->output), \
    JSON_CHOICE(&(measuring)->json)

#define MEASURING_CHOICES(measuring) \
    PLACEMENT_CHOICES(&(measuring)->bench.request), \
    {"meet-timeout", "SECONDS", "How long to wait for the step's other tasks (60)", take_number, &(measuring)->bench.patience, 0.1, 86400}, \
    RECORD_CHOICES(measuring)

#define TIMING_CHOICES(trial) \
    {"duration", "SECONDS", "Of each repeat (2)", take_number, &(trial)->duration, 0.001, 86400}, \
    {"repeats", "N", "Timed repeats (5)", take_count, &(trial)->repeats, 1, SELECTION_MOST_REPEATS}
/* clang-format on */

choice_taker take_label; /* const char * */

/* Takes the plugin's defaults, parses, and checks that the output can be written. Gives the index
 * of the first operand. `workloads`, unless NULL, gets its default too. */
int measuring_parse(struct measuring *measuring, struct selection *workloads,
                    const struct usage *usage, int count, char **words, struct error *error);
/* Prints and appends a list of records, which it takes over; NULL passes a failure on. `print` is
 * for when JSON is not wanted. */
int measuring_deliver(const struct measuring *measuring, json_t *records,
                      void (*print)(const json_t *records), struct error *error);

#endif
