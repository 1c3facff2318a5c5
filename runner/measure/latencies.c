#include "runner/measure/latencies.h"

#include "runner/measure/summary.h"
#include "spank/util/numbers.h"

#include <stdlib.h>
#include <string.h>

enum { KEPT = 1 << 20 };

struct tally {
    _Alignas(128) size_t count;
    double seconds, first_token_seconds;
};

struct latencies {
    size_t instances, tokens, ring;
    double *seconds; /* a ring for each instance */
    struct tally tallies[];
};

struct latencies *latencies_create(size_t instances, size_t tokens, struct error *error)
{
    size_t ring = divide_up(KEPT, instances);
    struct latencies *latencies = aligned_alloc(
        _Alignof(struct latencies), sizeof *latencies + instances * sizeof(struct tally));
    double *seconds = calloc(instances * ring, sizeof *seconds);
    if (!latencies || !seconds) {
        free(latencies);
        free(seconds);
        fail_memory(error);
        return NULL;
    }
    *latencies = (struct latencies){instances, tokens, ring, seconds};
    latencies_forget(latencies);
    return latencies;
}

void latencies_destroy(struct latencies *latencies)
{
    if (latencies)
        free(latencies->seconds);
    free(latencies);
}

void latencies_add(struct latencies *latencies, size_t instance, double seconds,
                   double first_token_seconds)
{
    struct tally *tally = &latencies->tallies[instance];
    latencies->seconds[instance * latencies->ring + tally->count++ % latencies->ring] = seconds;
    tally->seconds += seconds;
    tally->first_token_seconds += latencies->tokens > 1 ? first_token_seconds : seconds;
}

void latencies_forget(struct latencies *latencies)
{
    memset(latencies->tallies, 0, latencies->instances * sizeof *latencies->tallies);
}

int latencies_record(struct latencies *latencies, json_t *record, struct error *error)
{
    size_t kept = 0;
    double queries = 0, all = 0, first = 0;
    for (size_t i = 0; i < latencies->instances; i++) {
        const struct tally *tally = &latencies->tallies[i];
        size_t count = smaller(tally->count, latencies->ring);
        memmove(latencies->seconds + kept, latencies->seconds + i * latencies->ring,
                count * sizeof(double));
        kept += count;
        queries += (double)tally->count;
        all += tally->seconds;
        first += tally->first_token_seconds;
    }
    latencies_forget(latencies);
    if (json_put(record, "result.latency_ms", summary_of_latencies(latencies->seconds, kept),
                 error) < 0)
        return -1;
    if (latencies->tokens == 0)
        return 0;
    return json_put(
        record, "result.tokens",
        json_pack("{sI so so}", "per_sample", (json_int_t)latencies->tokens, "first_ms",
                  json_figure(1e3 * first / queries), "each_ms",
                  json_figure(1e3 * (all - first) / queries / (double)(latencies->tokens - 1))),
        error);
}
