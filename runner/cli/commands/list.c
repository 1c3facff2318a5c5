#include "runner/cli/commands.h"

#include "runner/cli/print.h"
#include "runner/workloads/model.h"
#include "spank/util/selection.h"

static int print_model(const struct model *model, bool json, struct error *error)
{
    const struct workload *workload = model->workload;
    size_t parameters = graph_parameter_values(model->graph);
    double macs = graph_macs(model->graph, false);
    const char *scaled = workload->network->scaled;
    if (!json) {
        printf("%-17s %-10s %14zu %9.3f  %s%s%s\n", workload->name, workload->suite, parameters,
               macs / 1e9, workload->network->title, scaled ? "; " : "", scaled ? scaled : "");
        return 0;
    }
    json_t *entry =
        json_pack("{ss ss ss ss? sI sI sO}", "name", workload->name, "suite", workload->suite,
                  "title", workload->network->title, "scaled", scaled, "parameters",
                  (json_int_t)parameters, "macs", (json_int_t)macs, "sizes", model->sizes);
    int status = print_json(entry, error);
    json_decref(entry);
    return status;
}

int command_list(int count, char **words, struct error *error)
{
    struct model_options options = {.batch = 1};
    struct selection selection;
    bool json = false;
    const struct choice choices[] = {
        CHOICE("workload", "LIST", "Workloads or suites (all)", take_workloads, &selection),
        SIZE_CHOICES(&options),
        JSON_CHOICE(&json),
        {0}};
    const struct usage usage = {
        .summary = "Name the workloads, with their parameters and multiply-accumulates per sample.",
        .example = "dlbench list --size small",
        .choices = choices,
    };
    int status = selection_parse("all", &selection, error) < 0 ||
                         options_parse(&usage, count, words, error) < 0
                     ? -1
                     : 0;
    if (status == 0 && !json)
        printf("%-17s %-10s %14s %9s  %s\n", "workload", "suite", "parameters", "GMAC", "network");
    for (size_t i = 0; status == 0 && i < selection.count; i++) {
        struct model *model = model_create(workload_at(selection.rows[i]), &options, error);
        status = model ? print_model(model, json, error) : -1;
        model_destroy(model);
    }
    json_decref(options.settings);
    return status;
}
