#include "runner/measure/bench.h"

#include "runner/measure/counters.h"
#include "runner/measure/layout.h"
#include "runner/measure/memory.h"
#include "runner/measure/platform.h"
#include "runner/measure/total.h"
#include "runner/record/journal.h"
#include "runner/record/meeting.h"
#include "runner/record/publish.h"
#include "runner/record/record.h"
#include "spank/util/clock.h"
#include "spank/util/text.h"

#include <stdio.h>
#include <stdlib.h>

int bench_open(struct bench *bench, const struct bench_options *options, struct error *error)
{
    *bench = (struct bench){.options = *options};
    job_from_environment(&bench->job);
    if (journal_root(bench->root, error) < 0 ||
        (bench->job.tasks > 1 &&
         !(bench->meeting = meeting_create(&bench->job, bench->root, error))) ||
        !(bench->placing = placing_create(&options->request, &bench->job, error)))
        return -1;
    return layout_make(bench->placing, options->trial.instances, &bench->layout, error);
}

void bench_close(struct bench *bench, bool early)
{
    meeting_destroy(bench->meeting, early);
    placing_destroy(bench->placing);
}

/* Task 0 alone asks the controller, and tells the others at the start. */
static json_t *make_agenda(struct bench *bench, json_t *record, struct error *error)
{
    struct job *job = &bench->job;
    char id[RECORD_ID_BYTES];
    struct error cause;
    if (job->id >= 0 && job->rank == 0 && job->submit_time < 0 &&
        job_query(job, NULL, &cause) < 0 &&
        record_warn(record, error, "Slurm did not describe the job: %s", cause.text) < 0)
        return NULL;
    if (record_new_id(id, error) < 0)
        return NULL;
    json_t *agenda =
        json_pack("{ss sI sI sI}", "step_record", id, "submit_time", (json_int_t)job->submit_time,
                  "cpus", (json_int_t)job->cpus, "exclusive", (json_int_t)job->exclusive);
    if (!agenda)
        fail_memory(error);
    return agenda;
}

static int meet(struct bench *bench, double patience, json_t *record, struct error *error)
{
    struct job *job = &bench->job;
    struct error cause;
    json_t *agenda = make_agenda(bench, record, error);
    int status = agenda ? 0 : -1;
    if (agenda && bench->meeting) {
        bool met = meeting_start(bench->meeting, agenda, patience, &cause) == 0;
        if (!met)
            status = record_warn(record, error, "no common start: %s", cause.text);
        job->submit_time = (long)json_integer_value(json_at(agenda, "submit_time"));
        job->cpus = (long)json_integer_value(json_at(agenda, "cpus"));
        job->exclusive = (long)json_integer_value(json_at(agenda, "exclusive"));
        json_t *step = met || job->rank == 0 ? json_at(agenda, "step_record") : json_null();
        status |= json_put(record, "step_record", json_incref(step), error);
    }
    json_decref(agenda);
    return status;
}

int bench_start(struct bench *bench, double began, json_t *record, struct error *error)
{
    if (placing_record(bench->placing, &bench->job, record, error) < 0)
        return -1;
    return meet(bench, bench->options.patience + clock_steady() - began, record, error);
}

static int add_context(const struct bench *bench, json_t *record, struct error *error)
{
    const struct placing *placing = bench->placing;
    if (json_put(record, "allocation", job_describe(&bench->job), error) < 0 ||
        json_put(record, "allocation.task",
                 json_count(bench->meeting ? (long long)bench->job.rank : -1), error) < 0 ||
        json_put(record, "platform",
                 platform_describe(placing->topology, placing->task->thread_cpus[0]), error) < 0 ||
        json_put(record, "platform.name", json_known(bench->options.platform), error) < 0)
        return -1;
    return record_stamp(record, error);
}

/* A record that the journal cannot take goes to the working or the temporary folder. */
static bool save(const struct bench *bench, const json_t *record)
{
    const char *temporary = getenv("TMPDIR");
    const char *const refuges[] = {".", temporary ? temporary : "/tmp"};
    char folder[PATH_MAX], path[PATH_MAX];
    struct error cause, ignored;
    if (journal_folder(folder, bench->root, &bench->job, &cause) == 0 &&
        journal_append(folder, record, &cause) == 0)
        return true;
    for (size_t i = 0; i < 2; i++) {
        text_format(path, sizeof path, "%s/dlbench-%s.jsonl", refuges[i],
                    json_text_at(record, "id"));
        if (journal_append_file(path, record, &ignored) == 0) {
            warn_user("%s; the record is in %s instead. Set DLBENCH_JOURNAL_DIR", cause.text, path);
            return false;
        }
    }
    char *line = json_line(record);
    warn_user("%s; the record follows. Set DLBENCH_JOURNAL_DIR", cause.text);
    (void)fprintf(stderr, "%s\n", line ? line : "");
    free(line);
    return false;
}

static void save_and_publish(struct bench *bench, json_t *step)
{
    struct error cause;
    bool saved = save(bench, step);
    if (bench->job.id >= 0 && publish(&bench->job, bench->root, saved ? NULL : step, &cause) < 0)
        warn_user("the job's comment is not updated: %s. After the job, run dlbench sync %ld",
                  cause.text, bench->job.id);
}

static json_t *pool_records(struct bench *bench, json_t *record, struct error *error)
{
    double timed = json_figure_at(record, "measurement.window.end") -
                   json_figure_at(record, "measurement.window.start");
    save(bench, record);
    json_t *tasks = meeting_finish(bench->meeting, record, bench->options.patience + timed, error);
    if (!tasks || bench->job.rank > 0)
        return tasks && !json_text_at(record, "step_record") ? json_grow(tasks, json_incref(record))
                                                             : tasks;
    json_t *step = total_create(tasks, json_text_at(record, "step_record"), error), *shown = NULL;
    if (step) {
        save_and_publish(bench, step);
        shown = json_pack("[o]", step);
        for (size_t rank = 0; rank < json_array_size(tasks); rank++)
            if (json_is_object(json_array_get(tasks, rank)))
                shown = json_grow(shown, json_incref(json_array_get(tasks, rank)));
        if (!shown)
            fail_memory(error);
    }
    json_decref(tasks);
    return shown;
}

json_t *bench_record(const struct bench *bench, struct error *error)
{
    return record_create(bench->meeting ? SCOPE_TASK : SCOPE_STEP, bench->options.tag, error);
}

json_t *bench_finish(struct bench *bench, json_t *record, struct error *error)
{
    if (add_context(bench, record, error) < 0)
        return NULL;
    if (bench->meeting)
        return pool_records(bench, record, error);
    save_and_publish(bench, record);
    json_t *shown = json_pack("[O]", record);
    if (!shown)
        fail_memory(error);
    return shown;
}

json_t *bench_measure(struct bench *bench, struct subject *subject, struct error *error)
{
    double began = clock_steady();
    if (memory_check(&bench->job, subject->name, subject->needed_bytes, error) < 0)
        return NULL;
    counters_reset_peak();
    json_t *record = bench_record(bench, error);
    struct trial *trial =
        record ? trial_create(subject, bench->placing, &bench->options.trial, error) : NULL;
    bool measured = trial && bench_start(bench, began, record, error) == 0 &&
                    trial_run(trial, bench->meeting != NULL, record, error) == 0;
    bench->wrong_outputs |= trial && !trial_outputs_right(trial);
    trial_destroy(trial);
    json_t *shown = measured ? bench_finish(bench, record, error) : NULL;
    json_decref(record);
    return shown;
}
