/* Each stream is a session of its own. ONNX Runtime asks us for its threads, so each is pinned
 * before it runs, and the watch knows its id. */
#include "runner/engines/onnx/onnx.h"

#include "runner/engines/onnx/feed.h"
#include "runner/formats/onnx.h"
#include "runner/graph/pool.h"
#include "spank/util/file.h"
#include "spank/util/half.h"
#include "spank/util/text.h"

#include <math.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

struct worker {
    struct stream *stream;
    pthread_t thread;
    pid_t id;
    void (*work)(void *argument);
    void *argument;
};

struct stream {
    void *session;
    struct feed feed;
    struct seats seats;
    struct worker *workers; /* the first is the stream's own thread */
    size_t started;
    sem_t seated;
    struct error fault; /* the first, of a thread's start or of a query */
};

struct onnx {
    struct subject subject;
    const struct onnx_options *options;
    const struct ort *ort;
    struct onnx_facts facts;
    char name[128];
    size_t stream_count;
    struct stream streams[];
};

static struct onnx *onnx_of(const struct subject *subject)
{
    return (struct onnx *)subject;
}

static void take_seat(struct worker *worker)
{
    struct stream *stream = worker->stream;
    worker->id = (pid_t)syscall(SYS_gettid);
    (void)thread_pin(pthread_self(), stream->seats.cpus[worker - stream->workers], &stream->fault);
}

static void *serve(void *argument)
{
    struct worker *worker = argument;
    take_seat(worker);
    sem_post(&worker->stream->seated);
    worker->work(worker->argument);
    return NULL;
}

static void *start_thread(void *context, void (*work)(void *), void *argument)
{
    struct stream *stream = context;
    struct worker *worker = stream->workers + stream->started;
    if (stream->started == stream->seats.count)
        return NULL;
    *worker = (struct worker){.stream = stream, .work = work, .argument = argument};
    if (pthread_create(&worker->thread, NULL, serve, worker) != 0)
        return NULL;
    while (sem_wait(&stream->seated) < 0)
        continue;
    stream->started++;
    return worker;
}

static void join_thread(void *worker)
{
    pthread_join(((struct worker *)worker)->thread, NULL);
}

static int start_session(const struct onnx *onnx, struct stream *stream, struct error *error)
{
    const struct ort *ort = onnx->ort;
    void *options;
    if (ort_check(ort, ort->create_options(&options), error) < 0)
        return -1;
    bool failed = ort_check(ort, ort->set_threads(options, (int)stream->seats.count), error) ||
                  ort_check(ort, ort->set_thread_starter(options, start_thread), error) ||
                  ort_check(ort, ort->set_thread_context(options, stream), error) ||
                  ort_check(ort, ort->set_thread_joiner(options, join_thread), error) ||
                  ort_check(ort,
                            ort->create_session(ort->environment, onnx->options->path, options,
                                                &stream->session),
                            error);
    ort->release_options(options);
    if (!failed && stream->started != stream->seats.count)
        return fail(error,
                    "this ONNX Runtime started %zu of %zu threads through dlbench; use a build "
                    "without OpenMP",
                    stream->started, stream->seats.count);
    return failed ? -1 : 0;
}

static double query(struct subject *subject, size_t index)
{
    const struct ort *ort = onnx_of(subject)->ort;
    struct stream *stream = &onnx_of(subject)->streams[index];
    struct feed *feed = &stream->feed;
    feed_drop_outputs(feed, ort);
    (void)ort_check(ort,
                    ort->run(stream->session, NULL, (const char *const *)feed->input_names,
                             feed->inputs, feed->input_count,
                             (const char *const *)feed->output_names, feed->output_count,
                             feed->outputs),
                    &stream->fault);
    return 0;
}

static int load(struct subject *subject, size_t replica, struct seats seats, struct error *error)
{
    (void)subject, (void)replica, (void)seats, (void)error; /* sessions share nothing */
    return 0;
}

static int open_stream(struct subject *subject, size_t index, size_t replica, struct seats seats,
                       struct error *error)
{
    struct onnx *onnx = onnx_of(subject);
    struct stream *stream = &onnx->streams[index];
    (void)replica;
    *stream = (struct stream){
        .seats = seats, .workers = calloc(seats.count, sizeof(struct worker)), .started = 1};
    if (!stream->workers || sem_init(&stream->seated, 0, 0) < 0)
        return fail_memory(error);
    stream->workers->stream = stream;
    take_seat(stream->workers);
    if (start_session(onnx, stream, error) < 0 ||
        feed_make(&stream->feed, onnx->ort, stream->session, onnx->options, error) < 0)
        return fail_within(error, "%s", onnx->options->path);
    if (index == 0)
        subject->batch = stream->feed.batch;
    query(subject, index);
    if (stream->fault.kind == ERROR_NONE)
        return 0;
    *error = stream->fault;
    if (error->kind == ERROR_INPUT)
        error_append(error, "; check --shape, or give real values with --input");
    return -1;
}

static void close_stream(struct subject *subject, size_t index)
{
    const struct ort *ort = onnx_of(subject)->ort;
    struct stream *stream = &onnx_of(subject)->streams[index];
    feed_release(&stream->feed, ort);
    ort->release_session(stream->session);
    if (stream->workers)
        sem_destroy(&stream->seated);
    free(stream->workers);
    *stream = (struct stream){0};
}

static pid_t thread_id(const struct subject *subject, size_t index, size_t thread)
{
    return onnx_of(subject)->streams[index].workers[thread].id;
}

/* Infinities may be meant, as in masked logits. */
static int check_output(const struct ort *ort, void *value, const char *name, struct error *error)
{
    void *shape, *data = NULL;
    int is_tensor = 0, element = 0;
    size_t count = 0;
    if (!value || ort_check(ort, ort->is_tensor(value, &is_tensor), error) < 0 || !is_tensor ||
        ort_check(ort, ort->shape_of(value, &shape), error) < 0)
        return 0;
    bool failed = ort_check(ort, ort->element_of(shape, &element), error) ||
                  ort_check(ort, ort->count_of(shape, &count), error) ||
                  ort_check(ort, ort->data_of(value, &data), error);
    ort->release_shape(shape);
    for (size_t i = 0; !failed && i < count; i++)
        if (element == ORT_FLOAT
                ? isnan(((float *)data)[i])
                : element == ORT_HALF && isnan(float_from_half(((uint16_t *)data)[i])))
            return fail(error, "output %s is not a number", name);
    return failed ? -1 : 0;
}

static int verify(struct subject *subject, size_t index, struct error *error)
{
    const struct stream *stream = &onnx_of(subject)->streams[index];
    *error = stream->fault;
    int status = stream->fault.kind == ERROR_NONE ? 0 : -1;
    for (size_t i = 0; status == 0 && i < stream->feed.output_count; i++)
        status = check_output(onnx_of(subject)->ort, stream->feed.outputs[i],
                              stream->feed.output_names[i], error);
    return status;
}

static int check(struct subject *subject, size_t index, bool conclusive, struct error *error)
{
    (void)conclusive;
    return verify(subject, index, error);
}

/* Without the batch, which is a way of running the workload rather than part of it. */
static json_t *sample_sizes(const struct feed *feed)
{
    json_t *sizes = json_deep_copy(feed->shapes), *shape;
    const char *name;
    json_object_foreach (sizes, name, shape)
        if (json_array_size(shape) > 1 &&
            (size_t)json_integer_value(json_array_get(shape, 0)) == feed->batch)
            json_array_remove(shape, 0);
    return sizes;
}

static json_t *describe(const struct subject *subject)
{
    const struct onnx *onnx = onnx_of(subject);
    const struct feed *feed = &onnx->streams[0].feed;
    const char *input = onnx->options->input;
    return json_pack(
        "{so ss ss so sI ss s{so so sI sI} s{so so sO} s{ss ss ss}}", "name", json_text(onnx->name),
        "suite", "onnx", "size", "custom", "sizes", sample_sizes(feed), "batch",
        (json_int_t)subject->batch, "precision", onnx->facts.precision, "weights", "source",
        json_text(onnx->options->path), "digest",
        json_sprintf("%016llx", (unsigned long long)onnx->facts.digest), "parameters",
        (json_int_t)onnx->facts.parameters, "replicas", (json_int_t)onnx->stream_count, "inputs",
        "source", json_text(input ? input : "seeded"), "digest",
        json_sprintf("%016llx", (unsigned long long)feed->digest), "shapes", feed->shapes, "engine",
        "name", "onnxruntime", "version", onnx->ort->version, "kernels", "onnxruntime");
}

static void destroy(struct subject *subject)
{
    free(subject);
}

static const struct engine engine = {load,  open_stream,  thread_id, verify, query,
                                     check, close_stream, describe,  NULL,   destroy};

struct subject *onnx_create(const struct onnx_options *options, const struct layout *layout,
                            struct error *error)
{
    struct onnx *onnx = calloc(1, sizeof *onnx + layout->streams * sizeof(struct stream));
    const char *file = file_name(options->path);
    if (!onnx || onnx_inspect(options->path, &onnx->facts, error) < 0 ||
        !(onnx->ort = ort_load(error))) {
        if (!onnx)
            fail_memory(error);
        free(onnx);
        return NULL;
    }
    size_t length = options->name
                        ? strlen(options->name)
                        : strlen(file) - (text_ends_with(file, ".onnx") ? strlen(".onnx") : 0);
    text_format(onnx->name, sizeof onnx->name, "%.*s", (int)length,
                options->name ? options->name : file);
    onnx->options = options;
    onnx->stream_count = layout->streams;
    onnx->subject = (struct subject){.engine = &engine,
                                     .name = onnx->name,

                                     .batch = 1,
                                     .needed_bytes = layout->streams * onnx->facts.bytes};
    return &onnx->subject;
}
