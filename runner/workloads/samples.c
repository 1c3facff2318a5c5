#include "runner/workloads/samples.h"

#include "spank/util/file.h"
#include "spank/util/numbers.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

struct samples *samples_create(const struct graph *graph, enum role role, size_t most_bytes,
                               struct error *error)
{
    struct samples *samples = calloc(1, sizeof *samples);
    if (!samples || !(samples->notes = json_array())) {
        free(samples);
        fail_memory(error);
        return NULL;
    }
    size_t bytes = 1;
    while (samples->port_count < MOST_PORTS &&
           (samples->ports[samples->port_count] = graph_port(graph, role, samples->port_count)))
        bytes += samples_port_bytes(samples, samples->port_count++);
    samples->most = larger(1, most_bytes / bytes);
    return samples;
}

void samples_destroy(struct samples *samples)
{
    if (!samples)
        return;
    for (size_t port = 0; port < samples->port_count; port++)
        free(samples->data[port]);
    json_decref(samples->notes);
    free(samples);
}

bool samples_have_room(struct samples *samples)
{
    samples->cut |= samples->count == samples->most;
    return !samples->cut;
}

int samples_add(struct samples *samples, json_t *note, struct error *error)
{
    if (json_push(samples->notes, note, error) < 0)
        return -1;
    size_t capacity =
        samples->capacity + (samples->count == samples->capacity) * (samples->count + 1);
    for (size_t port = 0; port < samples->port_count; port++) {
        size_t bytes = samples_port_bytes(samples, port);
        char *grown = reallocarray(samples->data[port], capacity, bytes);
        if (!grown)
            return fail_memory(error);
        samples->data[port] = grown;
        memset(grown + samples->count * bytes, 0, bytes);
    }
    samples->capacity = capacity;
    samples->count++;
    return 0;
}

size_t samples_port_bytes(const struct samples *samples, size_t port)
{
    return tensor_bytes(samples->ports[port]) / samples->ports[port]->shape.size[0];
}

void *samples_at(const struct samples *samples, size_t port, size_t index)
{
    return samples->data[port] + index * samples_port_bytes(samples, port);
}

size_t samples_port(const struct samples *samples, const char *name)
{
    for (size_t port = 0; port < samples->port_count; port++)
        if (strcmp(samples->ports[port]->name, name) == 0)
            return port;
    return SIZE_MAX;
}

struct array samples_array(const struct samples *samples, size_t port)
{
    const struct tensor *tensor = samples->ports[port];
    struct array array = {.rank = tensor->shape.rank,
                          .integer = tensor->element == ELEMENT_INTEGER,
                          .bytes = tensor->element == ELEMENT_BYTE,
                          .data = samples->data[port]};
    memcpy(array.shape, tensor->shape.size, sizeof tensor->shape.size);
    array.shape[0] = samples->count;
    return array;
}

int samples_write(const struct samples *samples, const char *folder, struct error *error)
{
    for (size_t port = 0; port < samples->port_count; port++) {
        char path[PATH_MAX];
        struct array array = samples_array(samples, port);
        if (file_join(path, folder, name_format("%s.npy", samples->ports[port]->name).text,
                      error) ||
            npy_write(path, &array, error) < 0)
            return -1;
    }
    return 0;
}

uint64_t samples_digest(const struct samples *samples)
{
    uint64_t digest = 0;
    for (size_t port = 0; port < samples->port_count; port++)
        digest = XXH3_64bits_withSeed(samples->data[port],
                                      samples->count * samples_port_bytes(samples, port), digest);
    return digest;
}

void samples_feed_port(const struct samples *samples, size_t port, size_t first,
                       const struct session *session)
{
    char *batch = session_data(session, samples->ports[port]);
    size_t bytes = samples_port_bytes(samples, port);
    for (size_t i = 0; i < samples->ports[port]->shape.size[0]; i++)
        memcpy(batch + i * bytes, samples_at(samples, port, (first + i) % samples->count), bytes);
}

void samples_feed(const struct samples *inputs, size_t first, const struct session *session)
{
    for (size_t port = 0; port < inputs->port_count; port++)
        samples_feed_port(inputs, port, first, session);
}

int samples_collect(struct samples *outputs, size_t count, const struct session *session,
                    struct error *error)
{
    for (size_t i = 0; i < count; i++) {
        if (samples_add(outputs, json_null(), error) < 0)
            return -1;
        for (size_t port = 0; port < outputs->port_count; port++) {
            const char *batch = session_data(session, outputs->ports[port]);
            size_t bytes = samples_port_bytes(outputs, port);
            memcpy(samples_at(outputs, port, outputs->count - 1), batch + i * bytes, bytes);
        }
    }
    return 0;
}
