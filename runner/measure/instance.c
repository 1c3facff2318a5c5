#include "runner/measure/instance.h"

#include "spank/util/half.h"

#include <math.h>
#include <stdlib.h>
#include <xxhash.h>

int instance_prepare(struct instance *instance, struct error *error)
{
    instance->sample_ids = calloc(instance->subject->batch, sizeof *instance->sample_ids);
    instance->digests = calloc(instance->subject->samples, sizeof *instance->digests);
    return instance->sample_ids && instance->digests ? 0 : fail_memory(error);
}

void instance_close(struct instance *instance)
{
    instance->subject->engine->close(instance->subject, instance->index);
    free(instance->sample_ids);
    free(instance->digests);
    instance->sample_ids = NULL;
    instance->digests = NULL;
}

static void answer(struct instance *instance, bool verify)
{
    struct subject *subject = instance->subject;
    struct query query = {instance->sample_ids, verify};
    struct error cause;
    for (size_t i = 0; i < subject->batch; i++) {
        instance->sample_ids[i] = instance->next_sample;
        instance->next_sample = (instance->next_sample + 1) % subject->samples;
    }
    if (subject->engine->run(subject, instance->index, &query, &instance->response, &cause) < 0 &&
        instance_is_right(instance))
        instance->wrong = cause;
}

void instance_query(struct instance *instance)
{
    answer(instance, false);
}

void instance_query_verified(struct instance *instance)
{
    answer(instance, true);
}

/* In a user's own model, infinities may be meant, as in masked logits. */
static int check_values(const struct response_output *output, bool exact, struct error *error)
{
    bool half = output->type == VALUES_HALF;
    size_t count = output->type == VALUES_OTHER ? 0 : output->bytes / (half ? 2 : 4);
    for (size_t i = 0; i < count; i++) {
        float value = half ? float_from_half(((const uint16_t *)output->data)[i])
                           : ((const float *)output->data)[i];
        if (exact && !isfinite(value))
            return fail(error, "output %s holds %g", output->name, value);
        if (isnan(value))
            return fail(error, "output %s is not a number", output->name);
    }
    return 0;
}

void instance_check(struct instance *instance)
{
    const struct response *response = &instance->response;
    bool exact = instance->subject->engine->exact;
    uint64_t digest = 0, *known = &instance->digests[instance->sample_ids[0]];
    if (!instance_is_right(instance))
        return;
    for (size_t i = 0; i < response->output_count; i++) {
        const struct response_output *output = &response->outputs[i];
        if (check_values(output, exact, &instance->wrong) < 0)
            return;
        if (exact)
            digest = XXH3_64bits_withSeed(output->data, output->bytes, digest) | 1;
    }
    if (*known && *known != digest)
        fail(&instance->wrong, "the same input gave two different outputs");
    *known = digest;
}

void instance_check_finally(struct instance *instance)
{
    instance_check(instance);
    if (!instance->subject->engine->exact || instance->sample_ids[0] == 0)
        return;
    instance->next_sample = 0;
    instance_query(instance);
    instance_check(instance);
}
