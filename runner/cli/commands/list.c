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

int command_list(struct options *options, struct operands operands, struct error *error)
{
    int status = 0;
    (void)operands;
    if (!options->json)
        printf("%-17s %-10s %14s %9s  %s\n", "workload", "suite", "parameters", "GMAC", "network");
    for (size_t i = 0; status == 0 && i < options->workloads.count; i++) {
        const struct workload *workload = workload_at(options->workloads.rows[i]);
        struct model *model = model_create(workload, &options->subject.model, error);
        status = model ? print_model(model, options->json, error) : -1;
        model_destroy(model);
    }
    return status;
}
