#include "runner/cli/commands.h"

#include "runner/cli/print.h"
#include "runner/record/history.h"
#include "spank/util/text.h"

#include <stdio.h>

int command_sync(int count, char **words, struct error *error)
{
    const char *cluster = NULL;
    bool json = false, force = false;
    const struct choice choices[] = {
        CHOICE("force", NULL, "Accept that sacctmgr alters the job's own text", take_switch,
               &force),
        CHOICE("cluster", "NAME", "The job's cluster (this one)", take_text, &cluster),
        JSON_CHOICE(&json),
        {0},
    };
    const struct usage usage = {"Rewrite a finished job's comment from its journal, in the "
                                "accounting database, where 64 KB fit.",
                                "dlbench sync 4711",
                                choices,
                                "JOBID",
                                1,
                                1};
    int first = options_parse(&usage, count, words, error);
    json_t *jobs = first < 0 ? NULL : history_sync(words[first], cluster, force, error);
    if (!jobs)
        return -1;
    int status = json ? print_json_lines(jobs, error) : 0;
    for (size_t i = 0; !json && i < json_array_size(jobs); i++) {
        const json_t *job = json_array_get(jobs, i);
        size_t measurements = (size_t)json_figure_at(job, "measurements");
        printf("job %s: the comment has its %zu measurement%s\n", json_text_at(job, "job_id"),
               measurements, plural(measurements));
    }
    json_decref(jobs);
    return status;
}
