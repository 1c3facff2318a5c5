#include "runner/study/campaign/script.h"

#include "runner/study/campaign/folders.h"
#include "runner/study/campaign/shell.h"
#include "spank/util/draft.h"
#include "spank/util/numbers.h"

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

static json_t *with_timing(json_t *words, struct scope scope)
{
    words = with_option(words, "duration", scope_text(scope, "duration", NULL));
    return with_option(words, "repeats", scope_text(scope, "repeats", NULL));
}

static json_t *with_workload(json_t *words, const struct setting *setting)
{
    struct scope scope = setting->scope;
    if (text_equal(setting->engine, "onnxruntime"))
        words = with_option(with_option(words, "model", scope_text(scope, "model", NULL)), "name",
                            setting->workload);
    else
        words = with_option(with_option(words, "workload", setting->workload), "size",
                            scope_text(scope, "size", NULL));
    words = with_option(words, "kernels",
                        text_equal(setting->engine, "openblas") ? setting->engine : NULL);
    words = with_option(words, "scenario", scope_text(scope, "scenario", NULL));
    words = with_option(words, "latency-bound", scope_text(scope, "latency_bound", NULL));
    if (setting->instances > 1)
        words = json_grow(words, json_format("--instances=%zu", setting->instances));
    if (setting->batch > 1)
        words = json_grow(words, json_format("--batch=%zu", setting->batch));
    return with_timing(words, scope);
}

static json_t *with_partners(json_t *words, struct scope scope)
{
    const json_t *names = scope_list(scope, "corun");
    char list[4096] = "";
    for (size_t i = 0; i < json_array_size(names); i++)
        text_append(list, sizeof list, "%s%s", i ? "," : "", item_text(names, i));
    return with_timing(
        with_option(with_option(words, "workload", list), "size", scope_text(scope, "size", NULL)),
        scope);
}

json_t *script_arguments(const struct setting *setting)
{
    struct scope scope = setting->scope;
    json_t *words =
        with_option(json_pack("[s]", setting->command), "platform", setting->platform->name);
    words = with_option(words, "tag", scope_text(scope, "tag", NULL));
    if (text_equal(setting->command, "corun"))
        return with_partners(words, scope);
    if (text_equal(setting->command, "run"))
        words = with_workload(words, setting);
    /* A built-in workload's own options are of no use to its model, and the other way round. */
    if (!json_at(scope.workload, "model") || text_equal(setting->engine, "onnxruntime"))
        words = with_words(words, scope_list(scope, "options"));
    if (!text_equal(setting->command, "wrap"))
        return words;
    words = with_option(with_option(words, "name", setting->workload), "metric",
                        scope_text(scope, "metric", NULL));
    words =
        json_grow(json_grow(json_grow(words, json_text("--")), json_text("sh")), json_text("-c"));
    return json_grow(words, json_text(scope_text(scope, "command", "")));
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
    struct draft draft;
    if (!hosts || (!listed && scope_number(setting->scope, "across_nodes", 1) == 1))
        return with_option(words, "nodelist", listed);
    bool open = draft_open(&draft);
    for (size_t i = 0; open && i < setting->nodes; i++)
        fprintf(draft.stream, "%s%s",
                i ? "," : "--nodelist=", item_text(hosts, run->host * setting->nodes + i));
    return json_grow(words, json_take_text(draft_close(&draft, true)));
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
    struct draft draft;
    bool whole = draft_open(&draft) && allocation && placement;
    if (whole) {
        FILE *stream = draft.stream;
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
    return json_take_text(draft_close(&draft, whole));
}

double script_seconds(const struct campaign *campaign, const struct setting *setting)
{
    const double start = 5, core_flops = 60e9, usual_cores = 16, probe = 30, sharings = 4;
    struct scope scope = setting->scope;
    double duration = scope_number(scope, "duration", 2),
           repeats = scope_number(scope, "repeats", 5);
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
    double probes = text_equal(scope_text(scope, "scenario", ""), "server") ? 7 : 1;
    return start + (2 + probes * repeats) * fmax(duration, query);
}
