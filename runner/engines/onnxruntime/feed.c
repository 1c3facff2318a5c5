#include "runner/engines/onnxruntime/feed.h"

#include "runner/engines/onnxruntime/port.h"
#include "spank/util/file.h"
#include "spank/util/numbers.h"
#include "spank/util/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

static const double most_values = 4e9;
struct builder {
    const struct ort *ort;
    const struct engine_request *request;
    json_t *known; /* sizes by name, from the request and from files */
    json_t *used;  /* the names that the model has */
    char open[700];
};

int onnx_parse_shapes(const char *text, json_t **shapes, struct error *error)
{
    char copy[2048], *rest = copy;
    json_t *sizes = NULL;
    text_format(copy, sizeof copy, "%s", text);
    for (char *item; (item = strsep(&rest, ","));) {
        char *mark = strrchr(item, '=') ? strrchr(item, '=') : strrchr(item, ':');
        if (mark) {
            *mark = '\0';
            if (json_object_set_new_nocheck(*shapes ? *shapes : (*shapes = json_object()),
                                            text_trim(item), sizes = json_array()) < 0)
                return fail_memory(error);
            item = mark + 1;
        }
        for (size_t size; item;)
            if (!sizes || json_array_size(sizes) == ARRAY_AXES ||
                text_to_count(text_trim(strsep(&item, "xX")), 0, INT_MAX, &size, error) < 0 ||
                json_push(sizes, json_count((long long)size), error) < 0)
                return refuse(
                    error, "'%.100s' is not like sequence_length=128 or image=1x3x224x224", text);
    }
    return 0;
}

static int read_signature(const struct ort *ort, void *type, struct port *port, struct error *error)
{
    const char *names[ARRAY_AXES] = {0};
    void *shape = NULL;
    if (ort_check(ort, ort->as_tensor_type(type, &shape), error) < 0 ||
        (shape && (ort_check(ort, ort->element_of(shape, &port->element), error) < 0 ||
                   ort_check(ort, ort->rank_of(shape, &port->rank), error) < 0)))
        return -1;
    if (!shape || port->element < 0 || port->element >= ORT_ELEMENTS ||
        !element_bytes[port->element] || port->rank > ARRAY_AXES)
        return refuse(error,
                      "input %s is not a tensor of numbers with up to %d axes; measure your own "
                      "script with dlbench wrap",
                      port->name, ARRAY_AXES);
    if (ort_check(ort, ort->sizes_of(shape, port->sizes, port->rank), error) < 0 ||
        ort_check(ort, ort->size_names_of(shape, names, port->rank), error) < 0)
        return -1;
    for (size_t axis = 0; axis < port->rank; axis++)
        text_format(port->size_names[axis], sizeof *port->size_names, "%s",
                    names[axis] ? names[axis] : "");
    return 0;
}

/* Fixes all of a port's sizes, and remembers those that have names for the other ports. */
static int fix_sizes(struct builder *builder, struct port *port, const size_t *sizes, size_t rank,
                     const char *origin, struct error *error)
{
    if (port->rank && rank != port->rank)
        return refuse(error, "%s gives input %s %zu sizes, but it has %zu", origin, port->name,
                      rank, port->rank);
    for (size_t axis = 0; axis < rank; axis++) {
        if (port->rank && port->sizes[axis] >= 0 && (size_t)port->sizes[axis] != sizes[axis])
            return refuse(error, "%s gives axis %zu of input %s the size %zu, but it must be %lld",
                          origin, axis, port->name, sizes[axis], (long long)port->sizes[axis]);
        port->sizes[axis] = (int64_t)sizes[axis];
        if (*port->size_names[axis] && !json_object_get(builder->known, port->size_names[axis]) &&
            json_object_set_new_nocheck(builder->known, port->size_names[axis],
                                        json_pack("[I]", (json_int_t)sizes[axis])) < 0)
            return fail_memory(error);
    }
    port->rank = rank;
    return 0;
}

static int take_given(struct builder *builder, struct port *port, size_t input_count,
                      struct error *error)
{
    const json_t *listed = json_object_get(builder->request->shapes, port->name);
    const char *source = builder->request->model.input;
    char path[PATH_MAX];
    size_t sizes[ARRAY_AXES] = {0};
    for (size_t axis = 0; axis <= port->rank; axis++)
        if (json_object_set_new_nocheck(
                builder->used, axis ? port->size_names[axis - 1] : port->name, json_true()) < 0)
            return fail_memory(error);
    for (size_t axis = 0; axis < json_array_size(listed); axis++)
        sizes[axis] = (size_t)json_integer_value(json_array_get(listed, axis));
    if (listed && fix_sizes(builder, port, sizes, json_array_size(listed), "--shape", error) < 0)
        return -1;
    if (!source)
        return 0;
    if (!file_is_folder(source) && input_count > 1)
        return refuse(
            error,
            "the model has %zu inputs, so --input must be a folder with %s.npy and the others",
            input_count, port->name);
    text_format(path, sizeof path, file_is_folder(source) ? "%s/%s.npy" : "%s", source, port->name);
    if (npy_read(path, !element_is_real(port->element), &port->given, error) < 0)
        return -1;
    return fix_sizes(builder, port, port->given.shape, port->given.rank, path, error);
}

static bool is_batch(const struct builder *builder, const char *name)
{
    return builder->request->model.batch > 1 || strcasestr(name, "batch") ||
           strcasecmp(name, "n") == 0 || strcasecmp(name, "b") == 0;
}

static void settle_sizes(struct builder *builder, struct port *port)
{
    for (size_t axis = 0; axis < port->rank; axis++) {
        const char *name = port->size_names[axis];
        const json_t *known = json_object_get(builder->known, name);
        char hint[256];
        if (port->sizes[axis] < 0 && json_array_size(known) == 1)
            port->sizes[axis] = json_integer_value(json_array_get(known, 0));
        if (port->sizes[axis] < 0 && axis == 0 && is_batch(builder, name))
            port->sizes[axis] = (int64_t)builder->request->model.batch;
        if (port->sizes[axis] >= 0)
            continue;
        text_format(hint, sizeof hint, " --shape %s=", *name ? name : port->name);
        for (size_t i = 0; i < (*name ? 1 : port->rank); i++)
            text_append(hint, sizeof hint, *name || port->sizes[i] < 0 ? "%sN" : "%s%lld",
                        i ? "x" : "", (long long)port->sizes[i]);
        if (!strstr(builder->open, hint))
            text_append(builder->open, sizeof builder->open, "%s", hint);
    }
}

static int make_input(struct feed *feed, const struct ort *ort, const struct port *port,
                      size_t index, struct error *error)
{
    json_t *sizes = json_array();
    double values = 1;
    void *data;
    for (size_t axis = 0; axis < port->rank; axis++) {
        sizes = json_grow(sizes, json_count(port->sizes[axis]));
        values *= (double)port->sizes[axis];
    }
    if (json_object_set_new(feed->shapes, port->name, sizes) < 0)
        return fail_memory(error);
    if (values > most_values)
        return refuse(error, "input %s would have %.3g values; choose smaller sizes", port->name,
                      values);
    if (ort_check(ort,
                  ort->create_tensor(ort->allocator, port->sizes, port->rank, port->element,
                                     &feed->inputs[index]),
                  error) < 0 ||
        ort_check(ort, ort->data_of(feed->inputs[index], &data), error) < 0)
        return -1;
    port_fill(port, data, (size_t)values);
    feed->digest =
        XXH3_64bits_withSeed(data, (size_t)values * element_bytes[port->element], feed->digest);
    return 0;
}

/* The batch is the first axis of the first input that has several. */
static int check_sizes(struct feed *feed, const struct builder *builder, const struct port *ports,
                       struct error *error)
{
    const struct port *port = ports;
    const char *name;
    json_t *sizes;
    json_object_foreach (builder->request->shapes, name, sizes) {
        if (json_object_get(builder->used, name))
            continue;
        refuse(error, "--shape: the model has no input or size '%s'; it has:", name);
        json_object_foreach (builder->used, name, sizes)
            error_append(error, *name ? " %s" : "%s", name);
        return -1;
    }
    if (*builder->open)
        return refuse(error, "the model leaves sizes open; fix them with%s", builder->open);
    while (port < ports + feed->input_count && port->rank < 2)
        port++;
    feed->batch = port < ports + feed->input_count ? larger(1, (size_t)port->sizes[0]) : 1;
    if (builder->request->model.batch > 1 && feed->batch != builder->request->model.batch)
        return refuse(error, "the model or its inputs fix the batch at %zu; leave out --batch",
                      feed->batch);
    return 0;
}

static int make_inputs(struct feed *feed, struct builder *builder, void *session,
                       struct port *ports, struct error *error)
{
    const struct ort *ort = builder->ort;
    for (size_t i = 0; i < feed->input_count; i++) {
        void *type;
        if (ort_check(ort, ort->input_name(session, i, ort->allocator, &feed->input_names[i]),
                      error) < 0 ||
            ort_check(ort, ort->input_type(session, i, &type), error) < 0)
            return -1;
        ports[i].name = feed->input_names[i];
        int status = read_signature(ort, type, &ports[i], error);
        ort->release_type(type);
        if (status < 0 || take_given(builder, &ports[i], feed->input_count, error) < 0)
            return -1;
    }
    for (size_t i = 0; i < feed->input_count; i++)
        settle_sizes(builder, &ports[i]);
    int status = check_sizes(feed, builder, ports, error);
    for (size_t i = 0; status == 0 && i < feed->input_count; i++)
        status = make_input(feed, ort, &ports[i], i, error);
    return status;
}

int feed_make(struct feed *feed, const struct ort *ort, void *session,
              const struct engine_request *request, struct error *error)
{
    size_t inputs, outputs;
    if (ort_check(ort, ort->count_inputs(session, &inputs), error) < 0 ||
        ort_check(ort, ort->count_outputs(session, &outputs), error) < 0)
        return -1;
    *feed = (struct feed){.input_names = calloc(inputs + outputs, sizeof(char *)),
                          .inputs = calloc(inputs + outputs, sizeof(void *)),
                          .shapes = json_object()};
    if (!feed->input_names || !feed->inputs || !feed->shapes)
        return fail_memory(error);
    feed->input_count = inputs;
    feed->output_count = outputs;
    feed->output_names = feed->input_names + inputs;
    feed->outputs = feed->inputs + inputs;
    struct builder builder = {.ort = ort,
                              .request = request,
                              .known =
                                  request->shapes ? json_deep_copy(request->shapes) : json_object(),
                              .used = json_object()};
    struct port *ports = calloc(inputs + 1, sizeof *ports);
    int status = ports && builder.known && builder.used
                     ? make_inputs(feed, &builder, session, ports, error)
                     : fail_memory(error);
    for (size_t i = 0; status == 0 && i < outputs; i++)
        status = ort_check(
            ort, ort->output_name(session, i, ort->allocator, &feed->output_names[i]), error);
    for (size_t i = 0; ports && i < inputs; i++)
        free(ports[i].given.data);
    free(ports);
    json_decref(builder.known);
    json_decref(builder.used);
    return status;
}

void feed_drop_outputs(struct feed *feed, const struct ort *ort)
{
    for (size_t i = 0; i < feed->output_count; i++) {
        ort->release_value(feed->outputs[i]);
        feed->outputs[i] = NULL;
    }
}

void feed_release(struct feed *feed, const struct ort *ort)
{
    struct error ignored;
    for (size_t i = 0; i < feed->input_count + feed->output_count; i++) {
        ort->release_value(feed->inputs[i]);
        if (feed->input_names[i])
            (void)ort_check(ort, ort->free_memory(ort->allocator, feed->input_names[i]), &ignored);
    }
    free(feed->input_names);
    free(feed->inputs);
    json_decref(feed->shapes);
    *feed = (struct feed){0};
}
