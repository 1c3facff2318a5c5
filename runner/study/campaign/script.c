#include "runner/study/campaign/script.h"

#include "runner/measure/scenarios/scenario.h"
#include "runner/options/options.h"
#include "runner/study/campaign/folders.h"
#include "runner/study/campaign/shell.h"
#include "spank/util/numbers.h"
#include "spank/util/string_buffer.h"

#include <math.h>
#include <stdlib.h>

/* These add nothing for NULL. */
static json_t *with_option(json_t *words, const char *name, const char *value)
{
    return value ? json_grow(words, json_format("--%s=%s", name, value)) : words;
}

static json_t *with_words(json_t *words, const json_t *more)
{
    for (size_t i = 0; i < json_array_size(more); i++)
        words = json_grow(words, json_incref(json_array_get(more, i)));
    return words;
}

const struct scenario *script_scenario(const struct setting *setting)
{
    struct error ignored; /* the value was checked when the file was read */
    return scenario_find(
        scope_text(setting->scope, "scenario", option_specs[OPTION_scenario].usual), &ignored);
}

bool script_runs_model(const struct setting *setting)
{
    for (size_t row = 0; engine_at(row); row++)
        if (text_equal(setting->engine, engine_at(row)->name))
            return !engine_at(row)->runs_workloads;
    return false;
}

struct value {
    char text[4096];
};

static const char *count_above_one(size_t count, struct value *buffer)
{
    text_format(buffer->text, sizeof buffer->text, "%zu", count);
    return count > 1 ? buffer->text : NULL;
}

static const char *joined(const json_t *list, struct value *buffer)
{
    buffer->text[0] = '\0';
    for (size_t i = 0; i < json_array_size(list); i++)
        text_append(buffer->text, sizeof buffer->text, "%s%s", i ? "," : "", item_text(list, i));
    return buffer->text;
}

/* What a run passes for a flag, or NULL. A key with one value is passed as it is. */
static const char *value_of(const struct setting *setting, enum option_id id, struct value *buffer)
{
    const struct option_spec *option = &option_specs[id];
    bool model = script_runs_model(setting);
    bool openblas = text_equal(setting->engine, "openblas");
    bool implied = openblas || text_equal(setting->engine, model ? "onnxruntime" : ENGINE_NATIVE);
    switch (id) {
    case OPTION_workloads:
        return model ? NULL : setting->workload;
    case OPTION_pairs:
        return joined(scope_list(setting->scope, option->key), buffer);
    case OPTION_model:
        return model ? scope_text(setting->scope, option->key, NULL) : NULL;
    case OPTION_model_name:
        return model ? setting->workload : NULL;
    case OPTION_size:
        return model ? NULL : scope_text(setting->scope, option->key, NULL);
    case OPTION_engine:
        return implied ? NULL : setting->engine;
    case OPTION_kernels:
        return openblas ? setting->engine : NULL;
    case OPTION_instances:
        return count_above_one(setting->instances, buffer);
    case OPTION_batch:
        return count_above_one(setting->batch, buffer);
    default:
        return option->key && option->form == FORM_ONE
                   ? scope_text(setting->scope, option->key, NULL)
                   : NULL;
    }
}

static json_t *with_flags(json_t *words, const struct setting *setting, enum command command)
{
    struct value buffer;
    for (enum option_id id = 0; id < OPTION_COUNT; id++)
        if (option_is_in(&option_specs[id], command))
            words = with_option(words, option_specs[id].flag, value_of(setting, id, &buffer));
    return words;
}

static json_t *with_program(json_t *words, const struct setting *setting)
{
    words = with_option(words, "name", setting->workload);
    words = with_option(words, "metric", scope_text(setting->scope, "metric", NULL));
    words = json_grow(words, json_text("--"));
    words = json_grow(words, json_text("sh"));
    words = json_grow(words, json_text("-c"));
    return json_grow(words, json_text(scope_text(setting->scope, "command", "")));
}

json_t *script_arguments(const struct setting *setting)
{
    struct scope scope = setting->scope;
    json_t *words = json_pack("[s]", setting->command);
    words = with_option(words, "platform", setting->platform->name);
    words = with_option(words, "tag", scope_text(scope, "tag", NULL));
    if (text_equal(setting->command, "corun"))
        return with_flags(words, setting, COMMAND_CORUN);
    if (text_equal(setting->command, "run"))
        words = with_flags(words, setting, COMMAND_RUN);
    /* A built-in workload's own options are of no use to its model, and the other way round. */
    if (!json_at(scope.workload, "model") || script_runs_model(setting))
        words = with_words(words, scope_list(scope, "options"));
    return text_equal(setting->command, "wrap") ? with_program(words, setting) : words;
}

json_t *script_placement(const struct setting *setting, const char *prefix)
{
    const char *numa = strchr(setting->placement, '/');
    json_t *words =
        json_pack("[o]", json_format("%splacement=%.*s", prefix,
                                     (int)strcspn(setting->placement, "/"), setting->placement));
    if (numa)
        words = json_grow(words, json_format("%snuma=%s", prefix, numa + 1));
    if (setting->threads)
        words = json_grow(
            words, json_format("%sthreads=%zu", prefix, setting->threads * setting->instances));
    return text_equal(setting->smt, "on") ? json_grow(words, json_format("%ssmt=on", prefix))
                                          : words;
}

static json_t *with_hosts(json_t *words, const struct study_run *run)
{
    const struct setting *setting = &run->setting;
    const json_t *hosts = setting->platform->hosts;
    const char *listed =
        scope_text((struct scope){.study = setting->platform->section}, "nodelist", NULL);
    struct string_buffer buffer;
    if (!hosts || (!listed && scope_number(setting->scope, "across_nodes", 1) == 1))
        return with_option(words, "nodelist", listed);
    bool open = string_buffer_open(&buffer);
    for (size_t i = 0; open && i < setting->nodes; i++)
        fprintf(buffer.stream, "%s%s",
                i ? "," : "--nodelist=", item_text(hosts, run->host * setting->nodes + i));
    return json_grow(words, json_take_text(string_buffer_close(&buffer, true)));
}

static bool sets_memory(const json_t *words)
{
    for (size_t i = 0; i < json_array_size(words); i++)
        if (text_starts_with(item_text(words, i), "--mem") &&
            !text_starts_with(item_text(words, i), "--mem-bind"))
            return true;
    return false;
}

/* The CPUs that a user would ask for to get these threads a core each, or 0 for all. */
static size_t cpus_of(const struct setting *setting)
{
    size_t per_thread =
        text_equal(setting->smt, "on") ? 1 : larger(1, setting->platform->threads_per_core);
    return setting->threads * setting->instances * per_thread;
}

json_t *script_allocation(const struct campaign *campaign, const struct study_run *run)
{
    const struct setting *setting = &run->setting;
    struct scope own = {.study = setting->platform->section};
    const json_t *common = scope_list(campaign->scope, "sbatch"),
                 *particular = scope_list(own, "sbatch");
    json_t *words =
        json_pack("[o s]", json_format("--nodes=%zu", setting->nodes), "--ntasks-per-node=1");
    words = with_option(words, "partition", scope_text(own, "partition", NULL));
    words = with_hosts(with_option(words, "constraint", scope_text(own, "constraint", NULL)), run);
    if (scope_switch(campaign->scope, "exclusive", true))
        words = with_option(json_grow(words, json_text("--exclusive")), "mem",
                            sets_memory(common) || sets_memory(particular) ? NULL : "0");
    else
        words =
            json_grow(words, json_format("--cpus-per-task=%zu",
                                         setting->threads
                                             ? cpus_of(setting)
                                             : larger(1, setting->platform->cores *
                                                             setting->platform->threads_per_core)));
    return with_words(with_words(words, common), particular);
}

int script_path(char *path, const struct campaign *campaign, const struct study_run *run, bool log,
                struct error *error)
{
    const char *folder = log                          ? STUDY_LOGS
                         : run->phase == PHASE_SEARCH ? STUDY_SEARCH
                                                      : STUDY_RESULTS;
    if (text_format(path, PATH_MAX, "%s/%s/%s.%s", campaign->folder, folder, run->key,
                    log ? "log" : "jsonl"))
        return 0;
    return refuse(error, "%.200s...: the path is too long", campaign->folder);
}

/* A policy chooses among all the job's CPUs. Without one, Slurm binds the step as it would any. */
static void write_launch(FILE *stream, const struct setting *setting)
{
    fprintf(stream, " srun --nodes=%zu --ntasks=%zu --export=ALL", setting->nodes, setting->nodes);
    if (setting->threads && text_starts_with(setting->placement, "none"))
        fprintf(stream, " --cpus-per-task=%zu", cpus_of(setting));
    else
        fputs(" --cpus-per-task=\"$SLURM_CPUS_ON_NODE\"", stream);
}

/* Takes over the lists. The `middle` words come straight after the first of the `arguments`. */
static bool write_command(FILE *stream, const char *program, json_t *arguments, json_t *middle)
{
    bool whole = arguments && middle;
    shell_write_word(stream, program);
    for (size_t i = 0; i < json_array_size(arguments); i++) {
        shell_write_word(stream, item_text(arguments, i));
        shell_write_words(stream, i ? NULL : middle);
    }
    json_decref(arguments);
    json_decref(middle);
    return whole;
}

int script_write_line(FILE *stream, const struct campaign *campaign, const struct study_run *run,
                      struct error *error)
{
    char records[PATH_MAX], log[PATH_MAX];
    if (script_path(records, campaign, run, false, error) < 0 ||
        script_path(log, campaign, run, true, error) < 0)
        return -1;
    size_t base = strlen(campaign->base) + 1;
    if (!campaign->local)
        write_launch(stream, &run->setting);
    bool whole =
        write_command(stream, campaign->program, script_arguments(&run->setting),
                      with_option(script_placement(&run->setting, "--"), "output", records + base));
    fputs(" >", stream);
    shell_write_word(stream, log + base);
    fputs(" 2>&1", stream);
    return whole ? 0 : fail_memory(error);
}

json_t *script_recipe(const struct campaign *campaign, const struct study_run *run)
{
    const struct platform *platform = run->setting.platform;
    json_t *allocation = script_allocation(campaign, run),
           *placement = script_placement(&run->setting, "--dlbench-");
    struct string_buffer buffer;
    bool whole = string_buffer_open(&buffer) && allocation && placement;
    if (whole) {
        FILE *stream = buffer.stream;
        fputs("srun", stream);
        shell_write_words(stream, allocation);
        if (scope_switch(campaign->scope, "exclusive", true))
            fprintf(stream, " --cpus-per-task=%zu",
                    larger(1, platform->cores) * larger(1, platform->threads_per_core));
        shell_write_words(stream, placement);
        whole = write_command(stream, "dlbench", script_arguments(&run->setting), json_array());
    }
    json_decref(allocation);
    json_decref(placement);
    return json_take_text(string_buffer_close(&buffer, whole));
}

/* As the run's flags will set it. */
static struct timing timing_of(const struct setting *setting)
{
    static const enum option_id ids[] = {OPTION_scenario, OPTION_duration, OPTION_repeats,
                                         OPTION_max_duration};
    struct options options = {0};
    struct error ignored; /* the values were checked when the file was read */
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        const struct option_spec *option = &option_specs[ids[i]];
        const char *value = scope_text(setting->scope, option->key, option->usual);
        if (value)
            (void)option_take(option, &options, value, &ignored);
    }
    options.run.timing.instances = setting->instances;
    return options.run.timing;
}

double script_seconds(const struct campaign *campaign, const struct setting *setting)
{
    const double start = 5, core_flops = 60e9, usual_cores = 16, probe = 30, sharings = 4;
    struct scope scope = setting->scope;
    struct timing timing = timing_of(setting);
    double duration = timing.duration, repeats = (double)timing.repeats;
    double partners = (double)json_array_size(scope_list(scope, "corun"));
    if (text_equal(setting->command, "probe"))
        return start + probe;
    if (text_equal(setting->command, "corun"))
        return start + sharings * partners * partners / 2 * 3 * repeats * duration;
    if (json_at(scope.workload, "minutes") || text_equal(setting->command, "wrap"))
        return 60 * scope_number(scope, "minutes", 10);
    double cores = setting->platform->cores ? (double)setting->platform->cores : usual_cores;
    double threads =
        setting->threads ? (double)setting->threads : fmax(1, cores / (double)setting->instances);
    double query =
        campaign->flops_of(setting->workload, text_equal(scope_text(scope, "size", ""), "small")) *
        (double)setting->batch / core_flops / pow(threads, 0.8);
    /* Of a model that is not built in, the time of a query is not known, so it may be long. */
    if (query == 0)
        query = duration;
    return start + 2 * fmax(duration, query) +
           repeats * script_scenario(setting)->repeat_seconds(&timing, query);
}
