#include "runner/engines/inference.h"

#include "spank/util/numbers.h"

struct feeding {
    const struct samples *fed;
    size_t first;
};

static void replace(const void *context, const struct session *session, const struct tensor *output)
{
    const struct feeding *feeding = context;
    size_t port = samples_port(feeding->fed, output->name);
    if (port != SIZE_MAX)
        samples_feed_port(feeding->fed, port, feeding->first, session);
}

static int run_batches(const struct model *model, const struct samples *inputs,
                       const struct samples *fed, struct session *session, struct samples *outputs,
                       struct error *error)
{
    size_t batch = model->options.batch;
    for (size_t first = 0; first < inputs->count; first += batch) {
        samples_feed(inputs, first, session);
        struct interceptor interceptor = {replace, &(struct feeding){fed, first}};
        if (first > 0 && !fed)
            session_run(session);
        else if (session_verify(session, &model->source, fed ? &interceptor : NULL, error) < 0)
            return -1;
        if (samples_collect(outputs, smaller(batch, inputs->count - first), session, error) < 0)
            return -1;
    }
    return 0;
}

struct samples *inference_run(const struct model *model, const struct samples *inputs,
                              const struct samples *fed, struct seats seats, struct error *error)
{
    struct loader loader = {model->graph, &model->source,
                            pool_create(seats.cpus, seats.count, error)};
    struct session *session = NULL;
    struct samples *outputs = NULL;
    if (loader.pool && graph_load(&loader, error) == 0 &&
        (session = session_create(model->graph, loader.pool, error)) &&
        (outputs = samples_create(model->graph, ROLE_OUTPUT, SIZE_MAX, error)) &&
        run_batches(model, inputs, fed, session, outputs, error) < 0) {
        samples_destroy(outputs);
        outputs = NULL;
    }
    session_destroy(session);
    pool_destroy(loader.pool);
    return outputs;
}
