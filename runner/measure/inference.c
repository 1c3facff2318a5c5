#include "runner/measure/inference.h"

#include "runner/measure/instance.h"
#include "spank/util/numbers.h"

#include <string.h>

static int collect(struct samples *outputs, const struct response *response, size_t count,
                   struct error *error)
{
    for (size_t i = 0; i < count; i++) {
        if (samples_add(outputs, json_null(), error) < 0)
            return -1;
        for (size_t port = 0; port < outputs->port_count; port++) {
            const char *batch = response->outputs[port].data;
            size_t bytes = samples_port_bytes(outputs, port);
            memcpy(samples_at(outputs, port, outputs->count - 1), batch + i * bytes, bytes);
        }
    }
    return 0;
}

static int answer_all(struct instance *instance, struct error *error)
{
    struct subject *subject = instance->subject;
    for (size_t first = 0; first < subject->samples; first += subject->batch) {
        if (first == 0)
            instance_query_verified(instance);
        else
            instance_query(instance);
        if (!instance_is_right(instance)) {
            *error = instance->wrong;
            return -1;
        }
        size_t count = smaller(subject->batch, subject->samples - first);
        if (collect(subject->outputs, &instance->response, count, error) < 0)
            return -1;
    }
    return 0;
}

int inference_run(struct subject *subject, struct cpu_list cpus, struct error *error)
{
    const struct engine *engine = subject->engine;
    struct instance instance = {.subject = subject};
    int status = engine->load ? engine->load(subject, 0, cpus, error) : 0;
    if (status == 0)
        status = engine->open(subject, 0, 0, cpus, error);
    if (status == 0)
        status = instance_prepare(&instance, error);
    if (status == 0)
        status = answer_all(&instance, error);
    instance_close(&instance);
    return status;
}
