#include "runner/measure/server.h"

#include "runner/record/record.h"
#include "spank/util/clock.h"

#include <gsl/gsl_errno.h>
#include <gsl/gsl_randist.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { PROBES = 6, FEWEST_QUERIES = 8, MOST_QUERIES = 1 << 20, QUERIES_FOR_P99 = 100 };

struct probe {
    double rate;
    size_t queries, late;
};

struct server {
    double bound, duration;
    gsl_rng *random;
    double *arrivals;
    double low, high; /* a rate that kept the bound, or 0, and one that did not */
    struct probe probes[PROBES], best;
    size_t begun;
    atomic_size_t next, late;
    bool failed, thin; /* whether any search found no rate, or judged one on few queries */
};

struct server *server_create(double bound, double duration, struct error *error)
{
    struct server *server = calloc(1, sizeof *server);
    gsl_set_error_handler_off();
    if (!server || !(server->random = gsl_rng_alloc(gsl_rng_mt19937)) ||
        !(server->arrivals = calloc(MOST_QUERIES, sizeof *server->arrivals))) {
        server_destroy(server);
        fail_memory(error);
        return NULL;
    }
    server->bound = bound;
    server->duration = duration;
    return server;
}

void server_destroy(struct server *server)
{
    if (!server)
        return;
    gsl_rng_free(server->random);
    free(server->arrivals);
    free(server);
}

void server_begin_search(struct server *server, double capacity)
{
    server->low = 0;
    server->high = capacity;
    server->begun = 0;
    server->best = (struct probe){.rate = NAN};
}

static bool is_lost(const struct probe *probe, size_t late)
{
    return late > probe->queries / QUERIES_FOR_P99;
}

bool server_begin_probe(struct server *server)
{
    if (server->begun == PROBES) {
        server->failed |= server->low == 0;
        server->thin |= server->low > 0 && server->best.queries < QUERIES_FOR_P99;
        return false;
    }
    double rate = (server->low + server->high) / 2, time = clock_steady() + 1e-3;
    struct probe *probe = &server->probes[server->begun++];
    *probe = (struct probe){
        rate, (size_t)fmin(fmax(rate * server->duration, FEWEST_QUERIES), MOST_QUERIES), 0};
    for (size_t i = 0; i < probe->queries; i++) {
        server->arrivals[i] = time;
        time += gsl_ran_exponential(server->random, 1 / rate);
    }
    server->next = server->late = 0;
    return true;
}

bool server_end_probe(struct server *server)
{
    struct probe *probe = &server->probes[server->begun - 1];
    probe->late = server->late;
    if (is_lost(probe, probe->late)) {
        server->high = probe->rate;
        return false;
    }
    server->low = probe->rate;
    server->best = *probe;
    return true;
}

bool server_await(struct server *server, double *arrival)
{
    const double longest_spin = 2e-3; /* waking from sleep would add to the latency */
    const struct probe *probe = &server->probes[server->begun - 1];
    size_t index = server->next++;
    if (index >= probe->queries || is_lost(probe, server->late))
        return false;
    *arrival = server->arrivals[index];
    clock_sleep(*arrival - longest_spin - clock_steady());
    while (clock_steady() < *arrival)
        continue;
    return true;
}

void server_report(struct server *server, double latency)
{
    if (latency > server->bound)
        server->late++;
}

json_t *server_describe(const struct server *server)
{
    json_t *probes = json_array();
    for (const struct probe *probe = server->probes; probe < server->probes + PROBES; probe++)
        probes = json_grow(probes,
                           json_pack("{sf sI sI}", "rate", probe->rate, "queries",
                                     (json_int_t)probe->queries, "late", (json_int_t)probe->late));
    return json_pack("{sI so so so}", "samples", (json_int_t)server->best.queries, "seconds",
                     json_figure((double)server->best.queries / server->best.rate), "throughput",
                     json_figure(server->best.rate), "probes", probes);
}

int server_record(const struct server *server, json_t *record, struct error *error)
{
    if (json_put(record, "measurement.latency_bound_ms", json_real(1e3 * server->bound), error) < 0)
        return -1;
    if (server->failed)
        return record_invalidate(
            record, error,
            "no rate kept p99 under %g ms; raise --latency-bound, or use more threads",
            1e3 * server->bound);
    if (server->thin)
        return record_warn(record, error, "under %d queries stood for p99; raise --duration",
                           QUERIES_FOR_P99);
    return 0;
}
