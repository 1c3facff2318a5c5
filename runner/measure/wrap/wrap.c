#include "runner/measure/wrap/wrap.h"

#include "runner/measure/wrap/metric.h"
#include "runner/measure/wrap/relay.h"
#include "runner/measure/wrap/tree.h"
#include "runner/record/foreign.h"
#include "runner/record/record.h"
#include "spank/placement/policy.h"
#include "spank/placement/threading.h"
#include "spank/util/clock.h"
#include "spank/util/file.h"
#include "spank/util/numbers.h"
#include "spank/util/text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

struct wrap {
    const struct wrap_options *options;
    struct tree *tree;
    regex_t pattern;
    char last_match[RELAY_LINE_BYTES];
    struct finding finding;
    char summary[PATH_MAX];
    struct timespec summary_time; /* before the run */
    double start, end, spent;
};

/* A unit of time is that of one sample. Gives its seconds, or 0 for a rate. */
static double seconds_in(const char *unit)
{
    return text_equal(unit, "s")    ? 1
           : text_equal(unit, "ms") ? 1e-3
           : text_equal(unit, "us") ? 1e-6
                                    : 0;
}

static void read_line(void *context, const char *line)
{
    struct wrap *wrap = context;
    if (!wrap->options->metric)
        detectron_read_line(line, &wrap->finding);
    else if (regexec(&wrap->pattern, line, 0, NULL, 0) == 0) /* finding groups costs far more */
        text_format(wrap->last_match, sizeof wrap->last_match, "%s", line);
}

static double watch(void *context)
{
    struct wrap *wrap = context;
    wrap->end = clock_wall();
    return tree_sample(wrap->tree);
}

static struct timespec changed_at(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_ctim : (struct timespec){0};
}

/* As the plugin does, unless it has: only --threads replaces a count that the user set. */
static int export_threads(const struct bench *bench, struct error *error)
{
    static const char *const names[] = {THREADING_COUNTS};
    const struct request *own = &bench->options.request;
    const struct plan *plan = bench->placing->plan;
    char count[32],
        *places = plan->request.pin == TOGGLE_ON ? threading_places(bench->placing->task) : NULL;
    int status = 0;
    text_format(count, sizeof count, "%zu", bench->placing->task->threads);
    for (size_t i = 0; !request_is_empty(own) && (plan->request.policy->deal || own->threads) &&
                       i < COUNT_OF(names);
         i++)
        status |= setenv(names[i], count, own->threads || bench->placing->by_plugin);
    if (!request_is_empty(own) && plan->request.pin == TOGGLE_ON)
        status |= !places || setenv("OMP_PLACES", places, bench->placing->by_plugin) < 0 ||
                  setenv("OMP_PROC_BIND", "close", 0) < 0;
    free(places);
    return status ? fail_memory(error) : 0;
}

/* A log that was there before, and has not changed, is another run's. */
static void read_loadgen(struct wrap *wrap)
{
    const char *summary = tree_loadgen_log(wrap->tree);
    struct timespec now = changed_at(wrap->summary);
    char detail[PATH_MAX];
    struct error cause;
    if (!summary && now.tv_sec == wrap->summary_time.tv_sec &&
        now.tv_nsec == wrap->summary_time.tv_nsec)
        return;
    summary = summary ? summary : wrap->summary;
    text_format(detail, sizeof detail, "%.*s" LOADGEN_DETAIL,
                (int)(strlen(summary) - strlen(LOADGEN_SUMMARY)), summary);
    if (loadgen_read(summary, file_exists(detail) ? detail : NULL, &wrap->finding, &cause) < 0)
        warn_user("%s", cause.text);
}

static void find_result(struct wrap *wrap, const struct child *child)
{
    struct finding *finding = &wrap->finding;
    const struct wrap_options *options = wrap->options;
    char fault[sizeof finding->invalid] = "";
    if (options->samples) {
        finding->figures[FOUND_SAMPLES] = (double)options->samples;
        finding->figures[FOUND_SECONDS] = wrap->end - wrap->start;
        finding->figures[FOUND_THROUGHPUT] = (double)options->samples / (wrap->end - wrap->start);
    } else if (options->metric) {
        double figure = metric_find(&wrap->pattern, wrap->last_match),
               scale = seconds_in(options->unit);
        finding->figures[FOUND_THROUGHPUT] = scale > 0 ? 1 / (figure * scale) : figure;
    } else {
        read_loadgen(wrap);
    }
    if (child->absent)
        text_format(fault, sizeof fault, "cannot run %.200s: %s", child->words[0],
                    strerror(child->absent));
    else if (WIFSIGNALED(child->state))
        text_format(fault, sizeof fault, "the program was ended by signal %d (%s)",
                    WTERMSIG(child->state), strsignal(WTERMSIG(child->state)));
    else if (WEXITSTATUS(child->state))
        text_format(fault, sizeof fault, "the program failed with exit status %d",
                    WEXITSTATUS(child->state));
    else if (!(finding->figures[FOUND_THROUGHPUT] > 0) ||
             !isfinite(finding->figures[FOUND_THROUGHPUT]))
        text_format(fault, sizeof fault, "%s",
                    options->metric
                        ? "no metric: the output has no positive number where --metric looks"
                        : "no metric: neither LoadGen's results nor Detectron2's timing; give "
                          "--metric PATTERN or --samples N");
    if (*fault) {
        finding_clear(finding, NULL);
        text_format(finding->invalid, sizeof finding->invalid, "%s", fault);
    }
}

/* The script's name says more than its interpreter's. */
static void name_after(char *name, size_t size, char *const *words)
{
    const char *chosen = words[0];
    for (char *const *word = words + 1; *word && chosen == words[0]; word++)
        if (!strchr(*word, ' ') && (text_ends_with(*word, ".py") || text_ends_with(*word, ".sh")))
            chosen = *word;
    chosen = file_name(chosen);
    text_format(name, size, "%.*s",
                (int)strlen(chosen) -
                    (text_ends_with(chosen, ".py") || text_ends_with(chosen, ".sh") ? 3 : 0),
                chosen);
}

static int describe(const struct wrap *wrap, const struct child *child, json_t *record,
                    struct error *error)
{
    const struct wrap_options *options = wrap->options;
    const char *unit = options->unit && seconds_in(options->unit) == 0 ? options->unit : UNIT_USUAL;
    json_t *command = json_array();
    char name[128];
    name_after(name, sizeof name, child->words);
    if (foreign_describe(record, &wrap->finding,
                         options->name         ? options->name
                         : *wrap->finding.name ? wrap->finding.name
                                               : name,
                         "wrap", unit, error) < 0) {
        json_decref(command);
        return -1;
    }
    for (char *const *word = child->words; *word; word++)
        command = json_grow(command, json_text(*word));
    bool signalled = WIFSIGNALED(child->state);
    if (json_put(record, "workload.command", command, error) < 0 ||
        json_put(record, "measurement.window",
                 json_pack("{sf sf}", "start", wrap->start, "end", wrap->end), error) < 0 ||
        json_put(record, "measurement.exit_status",
                 json_count(signalled ? -1 : WEXITSTATUS(child->state)), error) < 0 ||
        json_put(record, "measurement.signal", json_count(signalled ? WTERMSIG(child->state) : -1),
                 error) < 0 ||
        json_put(record, "measurement.watcher_cpu_seconds", json_figure(wrap->spent), error) < 0 ||
        json_put(record, "measurement.disturbances",
                 json_pack("{so}", "involuntary_switches", json_count(child->usage.ru_nivcsw)),
                 error) < 0)
        return -1;
    return tree_record(wrap->tree, 1024 * (double)child->usage.ru_maxrss, record, error);
}

static int run(struct wrap *wrap, struct bench *bench, struct child *child, json_t *record,
               struct error *error)
{
    const struct wrap_options *options = wrap->options;
    if (file_join(wrap->summary, options->logs, LOADGEN_SUMMARY, error) < 0 ||
        export_threads(bench, error) < 0 || bench_start(bench, clock_steady(), record, error) < 0 ||
        !(wrap->tree = tree_create(bench->placing, error)))
        return -1;
    finding_clear(&wrap->finding, options->samples  ? "wall time"
                                  : options->metric ? "its output"
                                                    : "detectron2");
    *child = (struct child){.words = child->words,
                            .in_step = bench->job.step && isdigit((unsigned char)*bench->job.step),
                            .context = wrap,
                            .read_line = options->samples ? NULL : read_line,
                            .watch = watch};
    wrap->summary_time = changed_at(wrap->summary);
    wrap->start = clock_wall();
    double before = clock_spent();
    if (child_run(child, error) < 0)
        return -1;
    wrap->spent = clock_spent() - before;
    find_result(wrap, child);
    return describe(wrap, child, record, error);
}

json_t *wrap_measure(struct bench *bench, const struct wrap_options *options, struct child *child,
                     struct error *error)
{
    struct wrap wrap = {.options = options};
    if (options->metric && metric_compile(&wrap.pattern, options->metric, error) < 0) {
        error_prefix(error, "--metric");
        return NULL;
    }
    json_t *record = bench_record(bench, error);
    json_t *shown = record && run(&wrap, bench, child, record, error) == 0
                        ? bench_finish(bench, record, error)
                        : NULL;
    json_decref(record);
    tree_destroy(wrap.tree);
    if (options->metric)
        regfree(&wrap.pattern);
    return shown;
}
