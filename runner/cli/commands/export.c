#include "runner/cli/commands.h"

#include "runner/cli/print.h"
#include "runner/workloads/export.h"
#include "spank/util/selection.h"

static int report(const struct model *model, const char *folder, bool json, struct error *error)
{
    size_t parameters = graph_parameter_values(model->graph);
    if (!json) {
        printf("%s: %zu parameters and the seeded inputs are in %s\n", model->workload->name,
               parameters, folder);
        return 0;
    }
    json_t *entry = json_pack("{ss so sI}", "workload", model->workload->name, "folder",
                              json_text(folder), "parameters", (json_int_t)parameters);
    int status = print_json(entry, error);
    json_decref(entry);
    return status;
}

int command_export(int count, char **words, struct error *error)
{
    struct selection selection;
    struct model_options options = {.batch = 1};
    const char *folder = NULL;
    bool json = false;
    const struct choice choices[] = {
        WORKLOAD_CHOICE(&selection, "The workload (resnet50)"),
        SIZE_CHOICES(&options),
        CHOICE("output", "FOLDER", "Where to write (the workload's name)", take_text, &folder),
        JSON_CHOICE(&json),
        {0},
    };
    const struct usage usage = {
        .summary = "Write a workload's seeded weights, sizes and inputs for a framework to load.",
        .example = "dlbench export --workload bert --size small --output bert-small",
        .choices = choices,
    };
    if (selection_parse("resnet50", &selection, error) < 0 ||
        options_parse(&usage, count, words, error) < 0)
        return -1;
    if (selection.count > 1)
        return refuse(error, "--workload: export takes just one");
    const struct workload *workload = workload_at(selection.rows[0]);
    if (!folder)
        folder = workload->name;
    struct model *model = model_create(workload, &options, error);
    struct samples *inputs = model ? samples_load(model, SIZE_MAX, error) : NULL;
    int status = inputs && model_export(model, inputs, folder, error) == 0
                     ? report(model, folder, json, error)
                     : -1;
    samples_destroy(inputs);
    model_destroy(model);
    json_decref(options.settings);
    return status;
}
