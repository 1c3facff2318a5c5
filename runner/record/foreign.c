#include "runner/record/foreign.h"

#include "runner/record/record.h"
#include "spank/util/text.h"

#include <math.h>

static json_t *whole(double count)
{
    return json_count(count >= 0 && count < 1e15 ? (long long)count : -1);
}

static json_t *describe_result(const struct finding *finding, const char *unit)
{
    const double *found = finding->figures;
    json_t *result =
        json_pack("{so so ss? sn sn s{so so so so so}}", "throughput",
                  json_figure(found[FOUND_THROUGHPUT]), "unit", json_text(unit), "source",
                  finding->source, "interval95", "cv_percent", "latency_ms", "mean",
                  json_figure(found[FOUND_MEAN_MS]), "p50", json_figure(found[FOUND_P50_MS]), "p90",
                  json_figure(found[FOUND_P90_MS]), "p99", json_figure(found[FOUND_P99_MS]),
                  text_equal(finding->scenario, "multi-stream") ? "p99_bound" : "p90_bound",
                  json_figure(found[FOUND_ESTIMATE_MS]));
    if (isnan(found[FOUND_TOKENS]) && isnan(found[FOUND_FIRST_TOKEN_MS]))
        return result;
    return json_merge(result, json_pack("{s{so so so}}", "tokens", "per_second",
                                        json_figure(found[FOUND_TOKENS]), "first_ms",
                                        json_figure(found[FOUND_FIRST_TOKEN_MS]), "each_ms",
                                        json_figure(found[FOUND_EACH_TOKEN_MS])));
}

int foreign_describe(json_t *record, const struct finding *finding, const char *name,
                     const char *engine, const char *unit, struct error *error)
{
    const double *found = finding->figures;
    const char *suite = text_equal(finding->source, "loadgen")      ? "mlperf"
                        : text_equal(finding->source, "detectron2") ? "detectron2"
                                                                    : "own";
    json_t *repeats = json_array();
    if (found[FOUND_THROUGHPUT] > 0)
        repeats = json_grow(repeats, json_pack("{so so so}", "samples", whole(found[FOUND_SAMPLES]),
                                               "seconds", json_figure(found[FOUND_SECONDS]),
                                               "throughput", json_figure(found[FOUND_THROUGHPUT])));
    if (json_put(record, "measurement",
                 json_pack("{ss? sn so so}", "scenario", finding->scenario, "duration",
                           "latency_bound_ms", json_figure(found[FOUND_BOUND_MS]), "repeats",
                           repeats),
                 error) < 0 ||
        json_put(record, "workload",
                 json_pack("{so ss sn so sn s{sn sn} s{ss so sn}}", "name", json_text(name),
                           "suite", suite, "size", "batch", whole(found[FOUND_BATCH]), "precision",
                           "weights", "source", "digest", "engine", "name", engine, "version",
                           json_known(finding->version), "kernels"),
                 error) < 0 ||
        json_put(record, "result", describe_result(finding, unit), error) < 0)
        return -1;
    return *finding->invalid ? record_invalidate(record, error, "%s", finding->invalid) : 0;
}
