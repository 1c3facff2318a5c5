#include "runner/engines/native.h"

#include "config.h"
#include "runner/graph/profile.h"
#include "runner/workloads/samples.h"
#include "spank/util/text.h"

#include <math.h>
#include <stdlib.h>
#include <xxhash.h>

/* Inputs stay in memory while they are timed. */
enum { RESIDENT_BYTES = 64 << 20 };

struct stream {
    _Alignas(128) const struct model *model;
    struct pool *pool;
    struct session *session;
    size_t latest, next; /* the first samples of two batches */
    size_t queries;
    uint64_t *digests; /* of the outputs, by a batch's first sample; 0 if not yet seen */
};

struct native {
    struct subject subject;
    struct layout layout;
    struct model **replicas;
    struct stream *streams;
    struct samples *inputs;
    uint64_t weights_digest;
};

static struct native *native_of(const struct subject *subject)
{
    return (struct native *)subject;
}

static int load(struct subject *subject, size_t replica, struct seats seats, struct error *error)
{
    struct native *native = native_of(subject);
    struct model *model = native->replicas[replica];
    struct loader loader = {model->graph, &model->source,
                            pool_create(seats.cpus, seats.count, error)};
    int status = loader.pool ? graph_load(&loader, error) : -1;
    if (status == 0 && replica == 0)
        status = graph_digest(&loader, &native->weights_digest, error);
    pool_destroy(loader.pool);
    return status;
}

static int open_stream(struct subject *subject, size_t index, size_t replica, struct seats seats,
                       struct error *error)
{
    struct native *native = native_of(subject);
    struct stream *stream = &native->streams[index];
    stream->model = native->replicas[replica];
    if (!(stream->pool = pool_create(seats.cpus, seats.count, error)) ||
        !(stream->session = session_create(stream->model->graph, stream->pool, error)))
        return -1;
    if (subject->profiled &&
        !(stream->session->node_seconds = calloc(stream->model->graph->node_count, sizeof(double))))
        return fail_memory(error);
    stream->digests = calloc(native->inputs->count, sizeof *stream->digests);
    return stream->digests ? 0 : fail_memory(error);
}

static void close_stream(struct subject *subject, size_t index)
{
    struct stream *stream = &native_of(subject)->streams[index];
    session_destroy(stream->session);
    pool_destroy(stream->pool);
    free(stream->digests);
    *stream = (struct stream){0};
}

static pid_t thread_id(const struct subject *subject, size_t index, size_t thread)
{
    return pool_thread_id(native_of(subject)->streams[index].pool, thread);
}

static void feed(const struct native *native, struct stream *stream)
{
    stream->latest = stream->next;
    stream->next = (stream->next + native->subject.batch) % native->inputs->count;
    samples_feed(native->inputs, stream->latest, stream->session);
}

static double query(struct subject *subject, size_t index)
{
    struct stream *stream = &native_of(subject)->streams[index];
    feed(native_of(subject), stream);
    session_run(stream->session);
    stream->queries++;
    return stream->session->loop_began;
}

/* Outputs must be finite, and the same to the bit whenever the inputs are. */
static int judge(struct stream *stream, struct error *error)
{
    uint64_t digest = 0, *known = &stream->digests[stream->latest];
    const struct tensor *output;
    for (size_t port = 0; (output = graph_port(stream->model->graph, ROLE_OUTPUT, port)); port++) {
        const float *values = session_data(stream->session, output);
        size_t count = output->element == ELEMENT_FLOAT ? shape_count(&output->shape) : 0;
        for (size_t i = 0; i < count; i++)
            if (!isfinite(values[i]))
                return fail(error, "output %s holds %g", output->name, values[i]);
        digest = XXH3_64bits_withSeed(values, tensor_bytes(output), digest) | 1;
    }
    if (*known && *known != digest)
        return fail(error, "the same input gave two different outputs");
    *known = digest;
    return 0;
}

static int verify(struct subject *subject, size_t index, struct error *error)
{
    struct stream *stream = &native_of(subject)->streams[index];
    feed(native_of(subject), stream);
    if (session_verify(stream->session, &stream->model->source, NULL, error) < 0)
        return -1;
    return judge(stream, error);
}

static int check(struct subject *subject, size_t index, bool conclusive, struct error *error)
{
    struct stream *stream = &native_of(subject)->streams[index];
    bool verified = stream->latest == 0;
    if (judge(stream, error) < 0)
        return -1;
    if (verified || !conclusive)
        return 0;
    stream->next = 0;
    query(subject, index);
    return judge(stream, error);
}

static json_t *describe_inputs(const struct native *native)
{
    const struct samples *inputs = native->inputs;
    const char *source = native->replicas[0]->options.input;
    json_t *shapes = json_object();
    int status = 0;
    for (size_t port = 0; port < inputs->port_count; port++) {
        const struct shape *shape = &inputs->ports[port]->shape;
        json_t *sizes = json_array();
        for (size_t axis = 0; axis < shape->rank; axis++)
            sizes = json_grow(sizes, json_count((long long)shape->size[axis]));
        status |= json_object_set_new(shapes, inputs->ports[port]->name, sizes);
    }
    json_t *described =
        json_pack("{so so sI so}", "source", json_text(source ? source : "seeded"), "digest",
                  json_sprintf("%016llx", (unsigned long long)samples_digest(inputs)), "samples",
                  (json_int_t)inputs->count, "shapes", shapes);
    if (status == 0)
        return described;
    json_decref(described);
    return NULL;
}

static json_t *describe(const struct subject *subject)
{
    const struct native *native = native_of(subject);
    const struct model *model = native->replicas[0];
    const struct graph *graph = model->graph;
    const char *source = model->options.weights;

    json_t *weights =
        json_pack("{so so sI sI sI}", "source", json_text(source ? source : "seeded"), "digest",
                  json_sprintf("%016llx", (unsigned long long)native->weights_digest), "parameters",
                  (json_int_t)graph_parameter_values(graph), "prepared_bytes",
                  (json_int_t)graph->weight_bytes, "replicas", (json_int_t)native->layout.replicas);
    return json_pack("{ss ss ss so sO sI ss so so s{ss ss ss} s{sf sf} sf}", "name",
                     model->workload->name, "suite", model->workload->suite, "size",
                     model_size_name(model), "scaled", json_text(model->workload->network->scaled),
                     "sizes", model->sizes, "batch", (json_int_t)subject->batch, "precision",
                     graph->bfloat ? "bf16-weights" : "fp32", "weights", weights, "inputs",
                     describe_inputs(native), "engine", "name", "native", "version",
                     PACKAGE_VERSION, "kernels", graph->machine.kernels->name, "flops_per_sample",
                     "nominal", 2 * graph_macs(graph, false) / (double)subject->batch, "executed",
                     2 * graph_macs(graph, true) / (double)subject->batch, "bytes_per_sample",
                     graph_traffic(graph) / (double)subject->batch);
}

static json_t *list_profile(const struct stream *stream, bool by_shape, struct profile_row *rows)
{
    const size_t most_shapes = 16;
    size_t count = profile_sum(stream->model->graph, stream->session->node_seconds, by_shape, rows);
    double total = 0, queries = (double)stream->queries;
    for (size_t i = 0; i < count; i++)
        total += rows[i].seconds;
    json_t *list = json_array();
    for (const struct profile_row *row = rows;
         row < rows + count && !(by_shape && row == rows + most_shapes); row++)
        list = json_grow(
            list,
            json_pack("{ss so so so so}", "name", row->name.text, "ms",
                      json_figure(1e3 * row->seconds / queries), "percent",
                      json_figure(100 * row->seconds / total), "nominal_gflops",
                      json_figure(2e-9 * row->macs * queries / row->seconds), "executed_gflops",
                      json_figure(2e-9 * row->executed_macs * queries / row->seconds)));
    return list;
}

static json_t *profile(const struct subject *subject)
{
    const struct stream *stream = native_of(subject)->streams;
    struct profile_row *rows = calloc(stream->model->graph->node_count, sizeof *rows);
    json_t *operators = rows ? list_profile(stream, false, rows) : NULL;
    json_t *layers = rows ? list_profile(stream, true, rows) : NULL;
    free(rows);
    return json_pack("{so so}", "operators", operators, "layers", layers);
}

static void destroy(struct subject *subject)
{
    struct native *native = native_of(subject);
    samples_destroy(native->inputs);
    for (size_t i = 0; native->replicas && i < native->layout.replicas; i++)
        model_destroy(native->replicas[i]);
    free(native->replicas);
    free(native->streams);
    free(native);
}

static const struct engine engine = {load,  open_stream,  thread_id, verify,  query,
                                     check, close_stream, describe,  profile, destroy};

static int build(struct native *native, const struct workload *workload,
                 const struct model_options *options, const struct kernel_set *kernels,
                 struct error *error)
{
    const struct layout *layout = &native->layout;
    struct machine machine = {kernels, layout->cache_bytes, layout->threads_per_stream};
    native->replicas = calloc(layout->replicas, sizeof(struct model *));
    native->streams =
        aligned_alloc(_Alignof(struct stream), layout->streams * sizeof(struct stream));
    if (!native->replicas || !native->streams)
        return fail_memory(error);
    for (size_t i = 0; i < layout->streams; i++)
        native->streams[i] = (struct stream){0};
    size_t replica = 0;
    do {
        struct model *model = native->replicas[replica] = model_create(workload, options, error);
        if (!model || graph_compile(model->graph, &machine, error) < 0)
            return -1;
    } while (++replica < layout->replicas);
    if (!(native->inputs = samples_load(native->replicas[0], RESIDENT_BYTES, error)))
        return -1;

    const struct graph *graph = native->replicas[0]->graph;
    struct subject *subject = &native->subject;
    subject->tokens = native->replicas[0]->generated_tokens;
    subject->latency_bound = workload->network->latency_bound;
    subject->needed_bytes =
        layout->replicas * graph->weight_bytes +
        layout->streams * (graph->arena_bytes + machine.threads * graph->scratch_bytes);
    if (native->inputs->cut)
        text_format(subject->warning, sizeof subject->warning,
                    "only the first %zu samples of the input are timed, as %d MiB stay in memory",
                    native->inputs->count, RESIDENT_BYTES >> 20);
    return 0;
}

struct subject *native_create(const struct workload *workload, const struct model_options *options,
                              const struct kernel_set *kernels, const struct layout *layout,
                              struct error *error)
{
    struct native *native = calloc(1, sizeof *native);
    if (!native) {
        fail_memory(error);
        return NULL;
    }
    native->subject = (struct subject){.engine = &engine,
                                       .name = workload->name,

                                       .batch = options->batch};
    native->layout = *layout;
    if (build(native, workload, options, kernels, error) < 0) {
        destroy(&native->subject);
        return NULL;
    }
    return &native->subject;
}
