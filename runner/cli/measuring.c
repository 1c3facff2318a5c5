#include "runner/cli/measuring.h"

#include "runner/cli/print.h"
#include "runner/record/journal.h"
#include "spank/placement/handover.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

int take_label(const struct choice *choice, const char *value, struct error *error)
{
    return selection_check_tag(value, error) < 0 ? -1 : take_text(choice, value, error);
}

static int check_output(const char *path, struct error *error)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (descriptor < 0 || close(descriptor) < 0)
        return refuse(error, "--output: cannot write %s: %s", path, strerror(errno));
    return 0;
}

int measuring_parse(struct measuring *measuring, struct selection *workloads,
                    const struct usage *usage, int count, char **words, struct error *error)
{
    const char *listed = job_handed_over(HANDOVER_WORKLOAD),
               *repeats = job_handed_over(HANDOVER_REPEATS);
    struct bench_options *bench = &measuring->bench;
    *measuring =
        (struct measuring){.bench = {.trial = {.duration = 2, .repeats = 5, .instances = 1},
                                     .tag = job_handed_over(HANDOVER_TAG),
                                     .patience = 60}};
    if (workloads && selection_parse(listed ? listed : "resnet50", workloads, error) < 0)
        return fail_within(error, HANDOVER_WORKLOAD);
    if (repeats && selection_parse_repeats(repeats, &bench->trial.repeats, error) < 0)
        return fail_within(error, HANDOVER_REPEATS);
    if (bench->tag && selection_check_tag(bench->tag, error) < 0)
        return fail_within(error, HANDOVER_TAG);
    int first = options_parse(usage, count, words, error);
    return first < 0 || (measuring->output && check_output(measuring->output, error) < 0) ? -1
                                                                                          : first;
}

int measuring_deliver(const struct measuring *measuring, json_t *records,
                      void (*print)(const json_t *records), struct error *error)
{
    int status = records ? 0 : -1;
    /* First the file, in case nobody reads the standard output any more. */
    for (size_t i = 0; measuring->output && status == 0 && i < json_array_size(records); i++)
        status = journal_append_file(measuring->output, json_array_get(records, i), error);
    print_warnings(records);
    if (measuring->json)
        status |= print_json_lines(records, error);
    else if (records)
        print(records);
    (void)fflush(stdout);
    json_decref(records);
    return status;
}
