#include "runner/graph/session.h"

#include "runner/graph/operation.h"
#include "spank/util/numbers.h"

#include <math.h>
#include <stdlib.h>

struct session *session_create(const struct graph *graph, struct pool *pool, struct error *error)
{
    struct session *session = calloc(1, sizeof *session);
    if (!session) {
        fail_memory(error);
        return NULL;
    }
    session->graph = graph;
    session->pool = pool;
    if (pages_map(&session->arena, graph->arena_bytes, error) < 0 ||
        pages_map(&session->scratch, graph->scratch_bytes * pool_threads(pool), error) < 0) {
        session_destroy(session);
        return NULL;
    }
    return session;
}

void session_destroy(struct session *session)
{
    if (!session)
        return;
    pages_unmap(&session->arena);
    pages_unmap(&session->scratch);
    free(session);
}

void *session_data(const struct session *session, const struct tensor *tensor)
{
    return tensor ? session->arena.data + tensor->offset : NULL;
}

void session_run(struct session *session)
{
    const struct graph *graph = session->graph;
    for (const struct node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        if (node->operation)
            node->operation->run(node, session);
}

int session_verify(struct session *session, const struct weight_source *source, struct error *error)
{
    const struct graph *graph = session->graph;
    for (const struct node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        if (!node->operation)
            continue;
        node->operation->run(node, session);
        if (node->operation->verify && node->operation->verify(node, session, source, error) < 0)
            return fail_within(error, "node %td (%s)", node - graph->nodes, node->operation->name);
    }
    return 0;
}

size_t verify_index(size_t attempt, size_t count)
{
    const size_t large_prime = 2654435761U;
    return attempt == 1 ? count - 1 : attempt * large_prime % count;
}

int verify_close(double got, double expected, double tolerance, struct error *error)
{
    if (fabs(got - expected) <= tolerance)
        return 0;
    if (!isfinite(expected))
        return fail(error, "a value is %g; the weights or the inputs are out of range", expected);
    return fail(error, "computed %.7g where plain arithmetic gives %.7g", got, expected);
}

struct dispatch {
    struct call call;
    void (*task)(const struct call *call, size_t task);
    void (*range)(const struct call *call, size_t first, size_t end);
    size_t items, tasks;
};

static void run_task(void *context, size_t task, size_t thread)
{
    const struct dispatch *dispatch = context;
    struct call call = dispatch->call;
    call.kernels = call.session->graph->machine.kernels;
    call.scratch = call.session->scratch.data + thread * call.session->graph->scratch_bytes;
    if (dispatch->task)
        dispatch->task(&call, task);
    else
        dispatch->range(&call, share_start(dispatch->items, dispatch->tasks, task),
                        share_start(dispatch->items, dispatch->tasks, task + 1));
}

void session_tasks(struct session *session, const struct node *node, size_t tasks,
                   void (*work)(const struct call *call, size_t task))
{
    struct dispatch dispatch = {.call = {.node = node, .session = session}, .task = work};
    pool_run(session->pool, tasks, run_task, &dispatch);
}

void session_ranges(struct session *session, const struct node *node, size_t items,
                    void (*work)(const struct call *call, size_t first, size_t end))
{
    size_t tasks = smaller(items, 4 * pool_threads(session->pool));
    struct dispatch dispatch = {{.node = node, .session = session}, NULL, work, items, tasks};
    pool_run(session->pool, tasks, run_task, &dispatch);
}

void *call_input(const struct call *call, size_t index)
{
    return session_data(call->session, call->node->inputs[index]);
}

void *call_output(const struct call *call, size_t index)
{
    return session_data(call->session, call->node->outputs[index]);
}
