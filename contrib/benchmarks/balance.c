/* balance [LIST]: how evenly the work would spread over 64 and 128 threads.
 *
 * Each graph is compiled for that many threads and run on one. The linker sends pool_run here,
 * where every task is timed and the pool's own sharing is replayed on those times. Memory
 * bandwidth and the cost of synchronising are not modelled, so this is a ceiling. */
#include "runner/engines/native/batches.h"
#include "runner/workloads/model.h"
#include "spank/util/clock.h"
#include "spank/util/numbers.h"
#include "spank/util/selection.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_THREADS = 128, MOST_TASKS = 1 << 20 };

static struct {
    size_t threads;
    double shared, span; /* the seconds of tasks that had company, and how long those would take */
    double replaying;
} totals;

static double replay(const double *seconds, size_t tasks)
{
    size_t threads = totals.threads, next[MOST_THREADS], victim[MOST_THREADS] = {0};
    double busy[MOST_THREADS] = {0}, span = 0;
    for (size_t i = 0; i < threads; i++)
        next[i] = share_start(tasks, threads, i);
    for (size_t left = tasks; left > 0 && threads > 0;) {
        size_t first = 0;
        for (size_t i = 0; i < threads; i++)
            first = busy[i] < busy[first] ? i : first;
        size_t owner = (first + victim[first]) % threads;
        if (next[owner] < share_start(tasks, threads, owner + 1)) {
            span = fmax(span, busy[first] += seconds[next[owner]++]);
            left--;
        } else if (++victim[first] > POOL_NEIGHBOURS) {
            busy[first] = INFINITY;
        }
    }
    return span;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void __wrap_pool_run(struct pool *pool, size_t tasks, pool_work *work, void *context);
void __wrap_pool_run(struct pool *pool, size_t tasks, pool_work *work, void *context)
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
{
    static double seconds[MOST_TASKS];
    (void)pool;
    for (size_t task = 0; task < tasks; task++) {
        double start = clock_steady();
        work(context, task, 0);
        seconds[task % MOST_TASKS] = clock_steady() - start;
        totals.shared += tasks > 1 ? seconds[task % MOST_TASKS] : 0;
    }
    double start = clock_steady();
    totals.span += tasks > 1 ? replay(seconds, smaller(tasks, MOST_TASKS)) : 0;
    totals.replaying += clock_steady() - start;
}

static void report(const struct model *model, const struct samples *inputs, struct session *session)
{
    double serial = 0;
    for (int run = 0; run < 2; run++) {
        totals.shared = totals.span = totals.replaying = 0;
        double start = clock_steady();
        batch_feed(session, inputs, (size_t[]){0});
        session_run(session);
        serial = clock_steady() - start - totals.shared - totals.replaying;
    }
    printf(
        "%-17s %3zu threads: balance %3.0f%%, serial share %.2f%%, at most %.0f times one thread\n",
        model->workload->name, totals.threads,
        100 * totals.shared / (double)totals.threads / totals.span,
        100 * serial / (serial + totals.shared), (serial + totals.shared) / (serial + totals.span));
}

static int measure(const struct workload *workload, struct pool *pool, struct error *error)
{
    struct model *model = model_create(workload, &(struct model_options){.batch = 1}, error);
    struct samples *inputs = NULL;
    struct session *session = NULL;
    bool ready = model &&
                 graph_compile(model->graph,
                               &(struct machine){kernels_supported(0), 1 << 20, totals.threads},
                               error) == 0 &&
                 graph_load(&(struct loader){model->graph, &model->source, pool}, error) == 0 &&
                 (inputs = model_load_inputs(model, SIZE_MAX, error)) &&
                 (session = session_create(model->graph, pool, error));
    if (ready)
        report(model, inputs, session);
    session_destroy(session);
    samples_destroy(inputs);
    model_destroy(model);
    return ready ? 0 : -1;
}

int main(int count, char **words)
{
    struct error error;
    struct selection selection;
    struct pool *pool = pool_create(NULL, 1, &error);
    int status =
        pool ? selection_parse(count > 1 ? words[1] : "resnet50,bert", &selection, &error) : -1;
    for (size_t i = 0; status == 0 && i < selection.count; i++)
        for (totals.threads = MOST_THREADS / 2; status == 0 && totals.threads <= MOST_THREADS;
             totals.threads *= 2)
            status = measure(workload_at(selection.rows[i]), pool, &error);
    if (status < 0)
        (void)fprintf(stderr, "balance: %s\n", error.text);
    pool_destroy(pool);
    return status < 0;
}
