/* From a record's text to an observation. */
#include "runner/study/evidence/evidence.h"

#include "runner/formats/skim.h"
#include "runner/record/record.h"
#include "spank/util/text.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

enum { TEXT_BYTES = 256, MOST_SPECIMENS = 400 };

/* clang-format off */
#define FIELDS(X) \
    X(ID, "id") X(SCOPE, "scope") X(TAG, "tag") X(WORKLOAD, "workload.name") X(SUITE, "workload.suite") \
    X(SIZE, "workload.size") X(PRECISION, "workload.precision") X(WEIGHTS, "workload.weights.source") \
    X(DIGEST, "workload.weights.digest") X(ENGINE, "workload.engine.name") \
    X(VERSION, "workload.engine.version") X(KERNELS, "workload.engine.kernels") X(UNIT, "result.unit") \
    X(PARTITION, "allocation.partition") X(NODES, "allocation.nodes") X(NAME, "platform.name") \
    X(CPU, "platform.cpu_name") X(HOST, "platform.host") X(POLICY, "placement.requested.policy") \
    X(SMT, "placement.requested.smt") X(NUMA, "placement.planned.memory_policy") \
    X(NUMA_ASKED, "placement.requested.numa") X(SCENARIO, "measurement.scenario") X(SOURCE, "source") \
    X(ORIGIN, "imported.path") \
    X(SCHEMA, "schema") X(VALID, "valid") X(REASONS, "invalid_reasons") X(SIZES, "workload.sizes") \
    X(BATCH, "workload.batch") X(FLOPS, "workload.flops_per_sample.executed") \
    X(BYTES, "workload.bytes_per_sample") X(THROUGHPUT, "result.throughput") X(JOB, "allocation.job_id") \
    X(SUBMITTED, "allocation.submit_time") X(NODE_COUNT, "allocation.node_count") X(TASKS, "allocation.tasks") \
    X(THREADS, "placement.planned.threads") X(CORES, "placement.observed.cores") \
    X(INSTANCES, "measurement.instances") X(BOUND, "measurement.latency_bound_ms") \
    X(REPEATS, "measurement.repeats") X(START, "measurement.window.start") X(END, "measurement.window.end") \
    X(JOULES, "measurement.disturbances.node_joules") X(PROBE, "probe") X(CORUN, "corun")
#define AS_NAME(name, path) name,
#define AS_PATH(name, path) path,
/* clang-format on */

/* Those before SCHEMA are texts. */
enum field { FIELDS(AS_NAME) FIELD_COUNT };
static const char *const paths[FIELD_COUNT] = {FIELDS(AS_PATH)};

struct skimmed {
    struct slice whole, values[FIELD_COUNT];
    char texts[SCHEMA][TEXT_BYTES];
    char job[TEXT_BYTES], job_key[3 * TEXT_BYTES];
};

static double positive(const struct skimmed *record, enum field field)
{
    return fmax(0, skim_figure(record->values[field]));
}

static const char *either(const char *first, const char *second)
{
    return *first ? first : second;
}

static const char *name_platform(enum naming naming, const struct skimmed *record)
{
    const char *node = either(record->texts[NODES], record->texts[HOST]);
    const char *usual = either(record->texts[NAME],
                               either(record->texts[PARTITION], either(record->texts[CPU], node)));
    const char *const names[NAMING_COUNT] = {usual, record->texts[CPU], node,
                                             either(record->texts[TAG], "untagged")};
    /* Logs from unnamed machines are not repeats of each other. */
    return either(names[naming], either(usual, either(record->texts[ORIGIN], "unknown")));
}

static void set_terms(struct skimmed *record, struct observation *observation)
{
    char(*texts)[TEXT_BYTES] = record->texts;
    struct slice sizes = record->values[SIZES];
    if (text_equal(texts[SIZE], "custom") && sizes.start)
        text_append(texts[SIZE], TEXT_BYTES, " %04x",
                    (unsigned)XXH3_64bits(sizes.start, (size_t)(sizes.end - sizes.start)) & 0xffff);
    if (positive(record, BOUND) > 0)
        text_append(texts[SCENARIO], TEXT_BYTES, " within %g ms", positive(record, BOUND));
    texts[DIGEST][6] = '\0'; /* as much as a comment has */
    const char *const terms[TERM_COUNT] = {
        texts[SIZE],
        text_equal(texts[WEIGHTS], "seeded") ? texts[WEIGHTS] : texts[DIGEST],
        texts[PRECISION],
        texts[SCENARIO],
        text_equal(texts[KERNELS], "openblas") ? texts[KERNELS] : texts[ENGINE],
        texts[VERSION],
        texts[UNIT]};
    memcpy(observation->terms, terms, sizeof terms);
}

static struct observation observe(const struct evidence *evidence, struct skimmed *record)
{
    char(*texts)[TEXT_BYTES] = record->texts;
    double nodes = fmax(1, positive(record, NODE_COUNT)),
           instances = fmax(1, positive(record, INSTANCES));
    double threads = floor(positive(record, THREADS) / instances);
    double watts = positive(record, JOULES) / (positive(record, END) - positive(record, START));
    bool in_job = positive(record, JOB) > 0;
    text_format(record->job, sizeof record->job, "job %.0f", positive(record, JOB));
    text_format(record->job_key, sizeof record->job_key, "%s %s %s", record->job, texts[PARTITION],
                texts[WORKLOAD]);
    if (positive(record, SUBMITTED) > 0)
        text_append(record->job, sizeof record->job, " @%.0f", positive(record, SUBMITTED));
    struct observation observation = {
        .workload = either(texts[WORKLOAD], "unnamed"),
        .suite = texts[SUITE],
        .platform = name_platform(evidence->naming, record),
        .manners = {texts[POLICY], strchr(texts[NUMA_ASKED], ':') ? texts[NUMA_ASKED] : texts[NUMA],
                    texts[SMT], texts[KERNELS]},
        .extents = {threads, threads > 0 ? instances * fmax(1, positive(record, TASKS) / nodes) : 0,
                    nodes, positive(record, BATCH)},
        .node = either(texts[NODES], texts[HOST]),
        .job = in_job ? record->job : texts[ID],
        .tag = texts[TAG],
        .cores = positive(record, CORES),
        .watts = isfinite(watts) && watts > 0 ? watts : 0,
        .flops = positive(record, FLOPS),
        .bytes = positive(record, BYTES),
        .comment_key = text_equal(texts[SOURCE], "comment") ? record->job_key : NULL,
    };
    set_terms(record, &observation);
    return observation;
}

/* The bounds keep squares and reciprocals finite. */
static bool is_rate(double rate)
{
    return rate > 1e-30 && rate < 1e30;
}

static int add_rates(struct evidence *evidence, const struct skimmed *record, struct error *error)
{
    size_t before = evidence->rate_count;
    struct slice repeats = record->values[REPEATS], repeat, rate;
    while (skim_next(&repeats, &repeat))
        if (skim_object(repeat, (const char *const[]){"throughput"}, 1, &rate) &&
            is_rate(skim_figure(rate)) && evidence_add_rate(evidence, skim_figure(rate), error) < 0)
            return -1;
    if (evidence->rate_count == before)
        return evidence_add_rate(evidence, positive(record, THROUGHPUT), error);
    /* A step's figure is the sum of its tasks' means, which the summed repeats miss by a little. */
    double scale = 0;
    for (size_t i = before; i < evidence->rate_count; i++)
        scale += positive(record, THROUGHPUT) / evidence->rates[i] /
                 (double)(evidence->rate_count - before);
    for (size_t i = before; positive(record, TASKS) > 1 && i < evidence->rate_count; i++)
        evidence->rates[i] *= scale;
    return 0;
}

/* The record, under the name that the report has for its platform; null if it is not sound. */
static json_t *build(const struct skimmed *record, const struct observation *observation)
{
    json_t *whole =
        json_loadb(record->whole.start, (size_t)(record->whole.end - record->whole.start), 0, NULL);
    return whole
               ? json_pack("{so so}", "platform", json_text(observation->platform), "record", whole)
               : json_null();
}

static int keep_specimen(struct evidence *evidence, const struct skimmed *record,
                         const struct observation *observation, struct error *error)
{
    char key[6 * TEXT_BYTES];
    if (json_object_size(evidence->specimens) >= MOST_SPECIMENS)
        return 0;
    text_format(key, sizeof key, "%s\n%s %s %s %05.0f %s", observation->platform,
                observation->manners[MANNER_POLICY], observation->manners[MANNER_NUMA],
                observation->manners[MANNER_SMT], positive(record, THREADS), record->texts[CPU]);
    if (json_object_get(evidence->specimens, key))
        return 0;
    return json_object_set_new_nocheck(evidence->specimens, key, build(record, observation)) < 0
               ? fail_memory(error)
               : 0;
}

static int leave_out(struct evidence *evidence, struct skimmed *record,
                     const struct observation *observation, const char *source, size_t number,
                     struct error *error)
{
    char reason[2048] = "", text[1024], place[4200];
    for (struct slice item; skim_next(&record->values[REASONS], &item);) {
        skim_text(item, text, sizeof text);
        text_append(reason, sizeof reason, "%s%s", *reason ? "; " : "", text);
    }
    if (positive(record, JOB) > 0)
        text_format(place, sizeof place, "job %.0f", positive(record, JOB));
    else
        text_format(place, sizeof place, "%s:%zu", source, number);
    return evidence_leave_out(evidence, observation, place,
                              either(reason, skim_is(record->values[VALID], 'f')
                                                 ? "marked invalid"
                                                 : "it has no throughput"),
                              error);
}

/* Whether this is the first time that the key comes up. */
static int is_new(struct evidence *evidence, const char *key, struct error *error)
{
    if (json_object_get(evidence->seen, key))
        return 0;
    return json_object_set_new_nocheck(evidence->seen, key, json_true()) < 0 ? fail_memory(error)
                                                                             : 1;
}

static int add(struct evidence *evidence, struct skimmed *record, const char *source, size_t number,
               struct error *error)
{
    struct observation observation = observe(evidence, record);
    int fresh = is_new(evidence, record->texts[ID], error);
    if (fresh <= 0)
        return fresh;
    if (!observation.comment_key && positive(record, JOB) > 0 &&
        is_new(evidence, record->job_key, error) < 0)
        return -1;
    if (skim_is(record->values[VALID], 'f') || !is_rate(positive(record, THROUGHPUT)))
        return leave_out(evidence, record, &observation, source, number, error);
    if (skim_is(record->values[PROBE], '{') || skim_is(record->values[CORUN], '{'))
        return json_push(evidence->machines, build(record, &observation), error);
    if (text_equal(observation.terms[TERM_ENGINE], "probe") ||
        text_equal(record->texts[UNIT], UNIT_CORUN))
        return evidence_note(
            evidence, "Probes and coruns need their journal; a comment says too little.", error);
    if (keep_specimen(evidence, record, &observation, error) < 0 ||
        add_rates(evidence, record, error) < 0)
        return -1;
    return evidence_add(evidence, observation, error);
}

int evidence_add_line(struct evidence *evidence, const char *line, size_t length,
                      const char *source, size_t number, struct error *error)
{
    struct skimmed record;
    if (strspn(line, " \t\r\n") >= length)
        return 0;
    record.whole = (struct slice){line, line + length};
    bool whole = skim_object(record.whole, paths, FIELD_COUNT, record.values);
    for (size_t i = 0; i < SCHEMA; i++)
        skim_text(record.values[i], record.texts[i], TEXT_BYTES);
    double schema = skim_figure(record.values[SCHEMA]);
    if (!record_is_readable(whole && (*record.texts[ID] || schema > RECORD_SCHEMA) ? schema : NAN,
                            source, number) ||
        !text_equal(record.texts[SCOPE], SCOPE_STEP))
        return 0;
    return add(evidence, &record, source, number, error);
}
