#include "runner/measure/latencies.h"

#include "runner/measure/summary.h"
#include "spank/util/numbers.h"

#include <stdlib.h>
#include <string.h>

enum { KEPT = 1 << 20 };

struct latency_sums {
    _Alignas(128) size_t count;
    double seconds, first_token_seconds;
};

struct latencies {
    size_t instances, tokens, ring;
    double *seconds; /* a ring for each instance */
    struct latency_sums sums[];
};

struct latencies *latencies_create(size_t instances, size_t tokens, struct error *error)
{
    size_t ring = divide_up(KEPT, instances);
    struct latencies *latencies = aligned_alloc(
        _Alignof(struct latencies), sizeof *latencies + instances * sizeof(struct latency_sums));
    double *seconds = calloc(instances * ring, sizeof *seconds);
    if (!latencies || !seconds) {
        free(latencies);
        free(seconds);
        fail_memory(error);
        return NULL;
    }
    *latencies = (struct latencies){instances, tokens, ring, seconds};
    memset(latencies->sums, 0, instances * sizeof *latencies->sums);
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
    struct latency_sums *own = &latencies->sums[instance];
    latencies->seconds[instance * latencies->ring + own->count++ % latencies->ring] = seconds;
    own->seconds += seconds;
    own->first_token_seconds += first_token_seconds;
}

void latencies_describe(struct latencies *latencies, struct measurement *measurement)
{
    size_t kept = 0;
    double queries = 0, all = 0, first = 0;
    for (size_t i = 0; i < latencies->instances; i++) {
        const struct latency_sums *own = &latencies->sums[i];
        size_t count = smaller(own->count, latencies->ring);
        memmove(latencies->seconds + kept, latencies->seconds + i * latencies->ring,
                count * sizeof(double));
        kept += count;
        queries += (double)own->count;
        all += own->seconds;
        first += own->first_token_seconds;
    }
    summary_describe_latencies(latencies->seconds, kept, measurement);
    if (latencies->tokens > 0)
        measurement->first_token_ms = 1e3 * first / queries;
    if (latencies->tokens > 1)
        measurement->each_token_ms =
            1e3 * (all - first) / queries / (double)(latencies->tokens - 1);
}
