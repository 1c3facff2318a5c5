#include "runner/cli/commands.h"

#include "runner/cli/print.h"
#include "runner/record/history.h"
#include "spank/util/text.h"

#include <stdio.h>

int command_sync(struct options *options, struct operands operands, struct error *error)
{
    bool json = options->json;
    json_t *jobs = history_sync(operands.words[0], options->cluster, options->force, error);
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
