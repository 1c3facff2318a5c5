#include "runner/cli/commands.h"

#include "runner/cli/print.h"
#include "runner/engines/inference.h"
#include "runner/measure/memory.h"
#include "runner/measure/placing.h"
#include "runner/measure/platform.h"
#include "runner/record/record.h"
#include "spank/util/file.h"
#include "spank/util/selection.h"
#include "spank/util/text.h"

struct infer {
    struct selection selection;
    struct model_options model;
    const struct kernel_set *kernels;
    struct request request;
    const char *output, *feed;
    bool json;
};

static int parse(struct infer *infer, int count, char **words, struct error *error)
{
    *infer =
        (struct infer){.model = {.batch = 1, .for_answers = true}, .kernels = kernels_supported(0)};
    const struct choice choices[] = {
        WORKLOAD_CHOICE(&infer->selection, "The workload (resnet50)"),
        MODEL_CHOICES(&infer->model, &infer->kernels),
        PLACEMENT_CHOICES(&infer->request),
        CHOICE("output", "PATH", "Write the last output to FILE.npy, or all of them into a folder",
               take_text, &infer->output),
        CHOICE("feed", "FOLDER", "Replace outputs by these .npy files as soon as they are computed",
               take_text, &infer->feed),
        JSON_CHOICE(&infer->json),
        {0},
    };
    const struct usage usage = {
        .summary = "Run a workload once on each input, and print its answers.",
        .example = "dlbench infer --workload resnet50 --weights resnet50.a1_in1k --input cat.jpg",
        .choices = choices,
    };
    if (selection_parse("resnet50", &infer->selection, error) < 0 ||
        options_parse(&usage, count, words, error) < 0)
        return -1;
    return infer->selection.count == 1 ? 0 : refuse(error, "--workload: infer takes just one");
}

static int save(const struct samples *outputs, const char *path, struct error *error)
{
    struct array last = samples_array(outputs, outputs->port_count - 1);
    if (text_ends_with(path, ".npy"))
        return npy_write(path, &last, error);
    return file_make_folder(path, error) < 0 ? -1 : samples_write(outputs, path, error);
}

static int answer(const struct infer *infer, const struct inference *inference, struct error *error)
{
    const struct network *network = inference->model->workload->network;
    if (infer->output && save(inference->outputs, infer->output, error) < 0)
        return -1;
    json_t *answers = network->answer(inference);
    if (!answers)
        return fail_memory(error);
    if (inference->inputs->cut)
        warn_user("only the first %zu samples fit in memory; split the input",
                  inference->inputs->count);
    if (infer->model.input && !infer->model.weights && !infer->output)
        warn_user("the weights are seeded, so the answers mean nothing; add --weights");
    if (json_array_size(answers) == 0 && !infer->output)
        warn_user("these weights have no head that answers; keep their %s with --output FILE.npy",
                  inference->outputs->ports[0]->name);
    int status = infer->json ? print_json_lines(answers, error) : 0;
    for (size_t i = 0; !infer->json && i < json_array_size(answers); i++)
        network->print(json_array_get(answers, i));
    json_decref(answers);
    return status;
}

static int run_model(const struct infer *infer, const struct model *model,
                     const struct placing *placing, const struct job *job, struct error *error)
{
    const size_t most_input_bytes = (size_t)4 << 30;
    struct seats seats = {placing->task->thread_cpus, placing->task->threads};
    struct machine machine = {infer->kernels, platform_cache_bytes(placing->topology), seats.count};
    struct samples *inputs = NULL, *fed = NULL, *outputs = NULL;
    int status = -1;
    if (graph_compile(model->graph, &machine, error) == 0 &&
        memory_check(job, model->workload->name,
                     model->graph->weight_bytes + model->graph->arena_bytes, error) == 0 &&
        (inputs = samples_load(model, most_input_bytes, error)) &&
        (!infer->feed || (fed = samples_load_outputs(model->graph, infer->feed, error))) &&
        (outputs = inference_run(model, inputs, fed, seats, error)))
        status = answer(infer, &(struct inference){model, inputs, outputs}, error);
    samples_destroy(inputs);
    samples_destroy(fed);
    samples_destroy(outputs);
    return status;
}

int command_infer(int count, char **words, struct error *error)
{
    struct infer infer;
    struct job job;
    if (parse(&infer, count, words, error) < 0)
        return -1;
    job_from_environment(&job);
    struct placing *placing = placing_create(&infer.request, &job, error);
    struct model *model =
        placing ? model_create(workload_at(infer.selection.rows[0]), &infer.model, error) : NULL;
    int status = model ? run_model(&infer, model, placing, &job, error) : -1;
    model_destroy(model);
    placing_destroy(placing);
    json_decref(infer.model.settings);
    return status;
}
