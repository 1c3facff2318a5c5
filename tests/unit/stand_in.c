#include "tests/unit/stand_in.h"

#include "runner/graph/pool.h"
#include "spank/util/clock.h"

#include <sys/syscall.h>
#include <unistd.h>

struct stand_in stand_in = {.seconds = 0.002};

static struct subject *create(const struct engine_request *request,
                              const struct instance_layout *layout, struct error *error)
{
    static struct subject subject;
    if (layout->instances > STAND_IN_INSTANCES || layout->threads_per_instance > 1) {
        refuse(error, "the stand-in takes up to %d instances of one thread", STAND_IN_INSTANCES);
        return NULL;
    }
    subject = (struct subject){.engine = &engine_stand_in,
                               .name = "nothing",
                               .samples = STAND_IN_SAMPLES,
                               .batch = request->model.batch,
                               .tokens = stand_in.tokens,
                               .bounds = stand_in.bounds};
    return &subject;
}

static int open_instance(struct subject *subject, size_t index, size_t replica,
                         struct cpu_list cpus, struct error *error)
{
    struct stand_in_instance *instance = &stand_in.instances[index];
    (void)subject, (void)replica;
    *instance = (struct stand_in_instance){
        .thread = (pid_t)syscall(SYS_gettid),
        .output = {"value", VALUES_FLOAT, &instance->value, sizeof instance->value}};
    return thread_pin(pthread_self(), cpus.cpus[0], error);
}

static pid_t thread_id(const struct subject *subject, size_t index, size_t thread)
{
    (void)subject, (void)thread;
    return stand_in.instances[index].thread;
}

static int run(struct subject *subject, size_t index, const struct query *query,
               struct response *response, struct error *error)
{
    struct stand_in_instance *instance = &stand_in.instances[index];
    size_t number = instance->queries++;
    double seconds = stand_in.seconds_for ? stand_in.seconds_for(index, number) : stand_in.seconds;
    for (size_t i = 0; i < subject->batch; i++) {
        instance->samples_out_of_turn += query->sample_ids[i] != instance->next_id;
        instance->next_id = (query->sample_ids[i] + 1) % STAND_IN_SAMPLES;
    }
    bool odd = stand_in.odd_from && number >= stand_in.odd_from;
    instance->value = odd ? stand_in.odd_value : (float)query->sample_ids[0];
    instance->verified += query->verify;
    instance->busy_seconds += seconds;
    *response = (struct response){&instance->output, 1,
                                  clock_steady() + stand_in.first_token_share * seconds};
    clock_sleep(seconds);
    instance->last_end = clock_steady();
    return number && number == stand_in.fails_at ? fail(error, "the stand-in broke") : 0;
}

static void close_instance(struct subject *subject, size_t index)
{
    (void)subject, (void)index;
}

static void describe(const struct subject *subject, struct measurement *measurement)
{
    (void)subject;
    measurement->engine_version = "1";
}

static void destroy(struct subject *subject)
{
    (void)subject;
}

const struct engine engine_stand_in = {
    .name = "stand-in",
    .runs_workloads = true,
    .exact = true,
    .if_wrong = "another stand-in",
    .create = create,
    .open = open_instance,
    .thread_id = thread_id,
    .run = run,
    .close = close_instance,
    .describe = describe,
    .destroy = destroy,
};
