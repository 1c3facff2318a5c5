#include "runner/engines/native/batches.h"

#include <string.h>

void batch_fill(const struct session *session, const struct tensor *tensor,
                const struct samples *samples, size_t port, const size_t *ids)
{
    char *batch = session_data(session, tensor);
    size_t bytes = samples_port_bytes(samples, port);
    for (size_t i = 0; i < tensor->shape.size[0]; i++)
        memcpy(batch + i * bytes, samples_at(samples, port, ids[i] % samples->count), bytes);
}

void batch_feed(const struct session *session, const struct samples *inputs, const size_t *ids)
{
    for (size_t port = 0; port < inputs->port_count; port++)
        batch_fill(session, graph_port(session->graph, ROLE_INPUT, port), inputs, port, ids);
}
