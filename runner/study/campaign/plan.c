/* From a design to its runs. */
#include "runner/study/campaign/campaign.h"

#include "runner/measure/scenarios/scenario.h"
#include "runner/study/campaign/script.h"
#include "spank/util/list.h"
#include "spank/util/numbers.h"
#include "spank/util/selection.h"
#include "spank/util/text.h"

#include <gsl/gsl_randist.h>
#include <string.h>
#include <xxhash.h>

enum { MOST_RUNS = 100000, USUAL_JOBS = 3 };
enum axis { ENGINES, PLACEMENTS, SMT, THREADS, INSTANCES, NODES, BATCH, AXES };

static const char *const axis_keys[AXES] = {"engines",   "placements", "smt",  "threads",
                                            "instances", "nodes",      "batch"};

static int make_key(struct study_run *run, struct error *error)
{
    const struct setting *setting = &run->setting;
    json_t *all =
        json_pack("[o o O? I I I i]", script_arguments(setting), script_placement(setting, ""),
                  setting->platform->section, (json_int_t)setting->nodes, (json_int_t)run->host,
                  (json_int_t)run->job, run->phase);
    char *text = all ? json_dumps(all, JSON_COMPACT | JSON_SORT_KEYS) : NULL;
    if (text)
        text_format(run->key, sizeof run->key, "%016llx",
                    (unsigned long long)XXH3_64bits(text, strlen(text)));
    int status = text ? 0 : fail_memory(error);
    free(text);
    json_decref(all);
    return status;
}

static int add_run(struct campaign *campaign, struct study_run run, struct error *error)
{
    if (make_key(&run, error) < 0)
        return -1;
    if (json_object_get(campaign->keys, run.key))
        return 0;
    if (campaign->keys_only)
        return json_object_set_new(campaign->keys, run.key, json_true()) < 0 ? fail_memory(error)
                                                                             : 0;
    if (campaign->run_count == MOST_RUNS)
        return refuse(error,
                      "more than %d jobs; use [sweep NAME] sections rather than one large product",
                      MOST_RUNS);
    struct study_run *runs = list_make_room(campaign->runs, campaign->run_count, sizeof run);
    if (!runs)
        return fail_memory(error);
    (campaign->runs = runs)[campaign->run_count++] = run;
    return json_object_set_new(campaign->keys, run.key, json_true()) < 0 ? fail_memory(error) : 0;
}

static bool fits(const struct campaign *campaign, const struct setting *setting)
{
    const struct platform *platform = setting->platform;
    size_t per_core = text_equal(setting->smt, "on") ? platform->threads_per_core : 1;
    if (platform->cores && per_core &&
        larger(1, setting->threads) * setting->instances > platform->cores * per_core)
        return false;
    return campaign->local ? setting->nodes == 1
                           : !platform->hosts || setting->nodes <= json_array_size(platform->hosts);
}

int campaign_add(struct campaign *campaign, const struct setting *setting, enum phase phase,
                 struct error *error)
{
    bool once = phase == PHASE_SEARCH || !setting->workload;
    size_t hosts =
        once || campaign->local ? 1 : (size_t)scope_number(setting->scope, "across_nodes", 1);
    size_t jobs = once ? 1 : (size_t)scope_number(setting->scope, "jobs", USUAL_JOBS);
    if (!fits(campaign, setting)) {
        campaign->unfit++;
        return 0;
    }
    if (setting->platform->hosts)
        hosts = smaller(hosts, json_array_size(setting->platform->hosts) / setting->nodes);
    jobs = phase == PHASE_CONFIRM ? larger(USUAL_JOBS, jobs) : jobs;
    for (size_t i = 0; i < hosts * jobs; i++)
        if (add_run(campaign,
                    (struct study_run){
                        .setting = *setting, .host = i / jobs, .job = i % jobs, .phase = phase},
                    error) < 0)
            return -1;
    return 0;
}

/* A model or a command decides the engine; false if the workload cannot use this one. */
static bool settle_engine(struct setting *setting)
{
    bool built_in = selection_suite_of(setting->workload),
         has_model = json_at(setting->scope.workload, "model");
    if (json_at(setting->scope.workload, "command")) {
        setting->command = setting->engine = "wrap";
        setting->instances = setting->batch = 1;
    } else if (has_model && !script_runs_model(setting) &&
               !(built_in && scope_list(setting->scope, "engines"))) {
        setting->engine = "onnxruntime";
    }
    if (!script_scenario(setting)->has_batches)
        setting->batch = 1;
    return has_model || !script_runs_model(setting);
}

/* A search fills the node with 1, 2, 4 and so on instances, unless the file lists others. */
static json_t *usual_values(const struct campaign *campaign, const struct setting *setting,
                            enum axis axis)
{
    static const char *const usual[AXES] = {"native", "compact", "off", "auto", "1", "1", "1"};
    json_t *values = json_pack("[s]", usual[axis]);
    if (campaign->tuning && (axis == PLACEMENTS || axis == BATCH))
        values = json_grow(values, json_text(axis == BATCH ? "8" : "scatter"));
    for (size_t count = 2;
         campaign->tuning && axis == INSTANCES && count / 2 < setting->platform->cores; count *= 2)
        values = json_grow(values, json_format("%zu", smaller(count, setting->platform->cores)));
    const char *count;
    json_t *unused;
    json_object_foreach (axis == INSTANCES ? (json_t *)campaign->instance_counts : NULL, count,
                         unused)
        values = json_grow(values, json_text(count));
    return values;
}

static int add_product(struct campaign *campaign, struct setting base, json_t *const *values,
                       struct error *error)
{
    /* Of a tuning, only the finalists' fresh runs are results. */
    enum phase tuned = campaign->keys_only ? PHASE_CONFIRM : PHASE_SEARCH;
    enum phase phase = campaign->tuning ? tuned : PHASE_STUDY;
    double cells = 1;
    for (size_t axis = 0; axis < AXES; axis++)
        cells *= (double)json_array_size(values[axis]);
    if (cells > MOST_RUNS)
        return refuse(error, "%.0f cells for %s alone; shorten the lists", cells, base.workload);
    for (size_t cell = 0; cell < (size_t)cells; cell++) {
        const char *chosen[AXES];
        for (size_t axis = 0, rest = cell; axis < AXES; rest /= json_array_size(values[axis++]))
            chosen[axis] = item_text(values[axis], rest % json_array_size(values[axis]));
        struct setting setting = {base.platform,
                                  base.scope,
                                  "run",
                                  base.workload,
                                  chosen[ENGINES],
                                  chosen[PLACEMENTS],
                                  chosen[SMT],
                                  strtoul(chosen[THREADS], NULL, 10),
                                  strtoul(chosen[INSTANCES], NULL, 10),
                                  strtoul(chosen[NODES], NULL, 10),
                                  strtoul(chosen[BATCH], NULL, 10)};
        if (settle_engine(&setting) && campaign_add(campaign, &setting, phase, error) < 0)
            return -1;
    }
    return 0;
}

static int add_workload(struct campaign *campaign, struct setting base, const char *name,
                        struct error *error)
{
    json_t *values[AXES];
    base.workload = name;
    base.scope.workload = json_object_get(json_at(campaign->design, "workload"), name);
    for (enum axis axis = 0; axis < AXES; axis++) {
        /* The design holds the usual values too, as the runs point into them. */
        values[axis] = (json_t *)scope_list(base.scope, axis_keys[axis]);
        if (!values[axis] &&
            json_push(json_at(campaign->design, "usual"),
                      values[axis] = usual_values(campaign, &base, axis), error) < 0)
            return -1;
    }
    return add_product(campaign, base, values, error);
}

static int add_sweep(struct campaign *campaign, struct setting base, struct error *error)
{
    const json_t *listed = scope_list(base.scope, "workloads");
    json_t *own = json_at(campaign->design, "workload"), *section;
    const char *name;
    int status = 0;
    json_object_foreach (listed ? NULL : own, name, section)
        status = status < 0 ? -1 : add_workload(campaign, base, name, error);
    for (size_t i = 0; status == 0 && i < json_array_size(listed); i++) {
        struct selection selection = {0};
        name = item_text(listed, i);
        status = json_object_get(own, name) ? add_workload(campaign, base, name, error)
                                            : selection_parse(name, &selection, error);
        for (size_t row = 0; status == 0 && row < selection.count; row++)
            status = add_workload(campaign, base, selection_name(selection.rows[row]), error);
    }
    return status;
}

static int add_platform(struct campaign *campaign, const struct platform *platform,
                        struct error *error)
{
    struct setting base = {platform,       campaign->scope, .placement = "none", .smt = "off",
                           .instances = 1, .nodes = 1,      .batch = 1};
    json_t *sweeps = json_at(campaign->design, "sweep"), *sweep;
    const char *name;
    base.command = "probe";
    if (scope_switch(base.scope, "probe", false) &&
        campaign_add(campaign, &base, PHASE_STUDY, error) < 0)
        return -1;
    base.command = "corun";
    if (scope_list(base.scope, "corun") && campaign_add(campaign, &base, PHASE_STUDY, error) < 0)
        return -1;
    json_object_foreach (sweeps, name, sweep) {
        base.scope.sweep = sweep;
        if (add_sweep(campaign, base, error) < 0)
            return -1;
    }
    return json_object_size(sweeps) ? 0 : add_sweep(campaign, base, error);
}

int campaign_plan(struct campaign *campaign, struct error *error)
{
    if (json_put(campaign->design, "usual", json_array(), error) < 0)
        return -1;
    for (size_t i = 0; i < campaign->platform_count; i++)
        if (add_platform(campaign, &campaign->platforms[i], error) < 0)
            return -1;
    if (campaign->run_count || campaign->keys_only)
        return 0;
    return refuse(
        error, campaign->unfit
                   ? "no cell fits its platform; ask for fewer threads, instances or nodes"
                   : "nothing to run; name workloads, and give a model to those for onnxruntime");
}

int campaign_shuffle(struct campaign *campaign, size_t first, struct error *error)
{
    gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
    if (!random)
        return fail_memory(error);
    gsl_rng_set(random, (unsigned long)scope_number(campaign->scope, "seed", 1));
    if (first < campaign->run_count)
        gsl_ran_shuffle(random, campaign->runs + first, campaign->run_count - first,
                        sizeof *campaign->runs);
    gsl_rng_free(random);
    return 0;
}
