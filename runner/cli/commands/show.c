#include "runner/cli/commands.h"

#include "runner/cli/print.h"
#include "runner/record/history.h"

int command_show(int count, char **words, struct error *error)
{
    const char *cluster = NULL;
    bool json = false;
    const struct choice choices[] = {
        CHOICE("cluster", "NAME", "The job's cluster (this one)", take_text, &cluster),
        JSON_CHOICE(&json),
        {0},
    };
    const struct usage usage = {
        "Print a job's measurements from its journal, or from its comment if there is none.",
        "dlbench show 4711",
        choices,
        "JOBID",
        1,
        1};
    int first = options_parse(&usage, count, words, error);
    json_t *records = first < 0 ? NULL : history_read(words[first], cluster, error);
    if (!records)
        return -1;
    int status = json ? print_json_lines(records, error) : 0;
    if (!json) {
        print_warnings(records);
        print_records(records);
    }
    json_decref(records);
    return status;
}
