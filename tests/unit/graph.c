#include "tests/unit/check.h"

#include "runner/engines/native/batches.h"
#include "runner/graph/lifetimes.h"
#include "runner/graph/operation.h"
#include "runner/workloads/model.h"
#include "spank/util/text.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

/* The linker sends the project's own calls of these here. */
static atomic_size_t allocations;
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void *__real_malloc(size_t size), *__wrap_malloc(size_t size);
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);

void *__wrap_malloc(size_t size)
{
    allocations++;
    return __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    allocations++;
    return __real_calloc(count, size);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

TEST(blocks_that_live_together_never_overlap)
{
    for (int round = 0; round < 200; round++) {
        struct lifetime blocks[40];
        size_t count = pick(1, COUNT_OF(blocks)), total;
        for (size_t i = 0; i < count; i++) {
            size_t first = pick(0, 30);
            blocks[i] = (struct lifetime){pick(0, 5000), first, first + pick(0, 8), 0};
        }
        succeeds(lifetimes_place(blocks, count, &total, &fault));
        for (const struct lifetime *a = blocks; a < blocks + count; a++) {
            assert_true(a->offset % 64 == 0 && a->offset + a->bytes <= total);
            for (const struct lifetime *b = blocks; b < a; b++)
                assert_true(!a->bytes || !b->bytes || a->last < b->first || b->last < a->first ||
                            a->offset + a->bytes <= b->offset || b->offset + b->bytes <= a->offset);
        }
    }
}

TEST(a_chain_needs_two_blocks)
{
    struct lifetime blocks[20];
    size_t total;
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        blocks[i] = (struct lifetime){1024, i, i + 1, 0};
    succeeds(lifetimes_place(blocks, COUNT_OF(blocks), &total, &fault));
    assert_int_equal(total, 2048);
}

static void count_task(void *context, size_t task, size_t thread)
{
    (void)thread;
    ((unsigned char *)context)[task]++;
}

TEST(the_pool_runs_every_task_once)
{
    for (size_t threads = 1; threads <= 64; threads *= 4) {
        struct pool *pool = pool_create(NULL, threads, &fault);
        made(pool);
        for (int round = 0; round < 100; round++) {
            unsigned char runs[300] = {0};
            size_t tasks = pick(0, COUNT_OF(runs));
            pool_run(pool, tasks, count_task, runs);
            for (size_t task = 0; task < COUNT_OF(runs); task++)
                assert_int_equal(runs[task], task < tasks);
        }
        pool_destroy(pool);
    }
}

struct rig {
    struct model *model;
    struct pool *pool;
    struct session *session;
    struct samples *inputs;
};

static struct rig rig_create(const struct workload *workload, size_t batch, size_t threads)
{
    struct rig rig = {
        .model =
            model_create(workload, &(struct model_options){.small = true, .batch = batch}, &fault)};
    made(rig.model);
    made(rig.pool = pool_create(NULL, threads, &fault));
    struct graph *graph = rig.model->graph;
    succeeds(
        graph_compile(graph, &(struct machine){kernels_supported(0), 1 << 20, threads}, &fault));
    succeeds(graph_load(&(struct loader){graph, &rig.model->source, rig.pool}, &fault));
    made(rig.session = session_create(graph, rig.pool, &fault));
    made(rig.inputs = model_load_inputs(rig.model, SIZE_MAX, &fault));

    batch_feed(rig.session, rig.inputs, (size_t[]){0, 1});
    return rig;
}

static void rig_destroy(struct rig rig)
{
    samples_destroy(rig.inputs);

    session_destroy(rig.session);
    pool_destroy(rig.pool);
    model_destroy(rig.model);
}

static uint64_t digest_outputs(const struct session *session)
{
    uint64_t digest = 0;
    const struct tensor *output;
    for (size_t port = 0; (output = graph_port(session->graph, ROLE_OUTPUT, port)); port++)
        digest = XXH3_64bits_withSeed(session_data(session, output), tensor_bytes(output), digest);
    return digest;
}

TEST(sixty_four_threads_give_the_same_bits_as_one_without_allocating)
{
    for (size_t row = 0; workload_at(row); row++) {
        uint64_t digests[2];
        for (size_t i = 0; i < 2; i++) {
            struct rig rig = rig_create(workload_at(row), 1, i ? 64 : 1);
            size_t before = allocations;
            session_run(rig.session);
            check(before > 0 && allocations == before, "%s allocates while it runs",
                  workload_at(row)->name);
            digests[i] = digest_outputs(rig.session);
            rig_destroy(rig);
        }
        check(digests[0] == digests[1], "%s depends on the threads", workload_at(row)->name);
    }
}

TEST(verification_notices_spoilt_weights)
{
    for (size_t row = 0; workload_at(row); row++) {
        struct rig rig = rig_create(workload_at(row), 2, 1);
        const struct graph *graph = rig.model->graph;
        succeeds(session_verify(rig.session, &rig.model->source, NULL, &fault));
        memset(graph->weights.data + graph->weight_bytes / 2, 0, graph->weight_bytes / 2);
        batch_feed(rig.session, rig.inputs, (size_t[]){0, 1});
        refused(session_verify(rig.session, &rig.model->source, NULL, &fault),
                "where plain arithmetic gives");
        rig_destroy(rig);
    }
}

static size_t live_nodes(const struct graph *graph)
{
    size_t count = 0;
    for (size_t i = 0; i < graph->node_count; i++)
        count += graph->nodes[i].operation != NULL;
    return count;
}

TEST(only_results_that_nobody_else_reads_are_fused)
{
    for (size_t shared = 0; shared < 2; shared++) {
        struct graph *graph = graph_create(&fault);
        made(graph);
        struct tensor *x = graph_input(graph, "x", SHAPE(1, 8), (struct seeding){0, 1});
        struct tensor *y = layer_linear(graph, x, "dense", (struct conv_spec){.channels = 8});
        graph_output(layer_relu(graph, layer_add(graph, x, y)), "z");
        if (shared)
            graph_output(y, "y");
        succeeds(graph_compile(graph, &(struct machine){kernels_supported(0), 1 << 20, 1}, &fault));
        assert_int_equal(live_nodes(graph), shared ? 3 : 1);
        graph_destroy(graph);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_that_live_together_never_overlap),
        cmocka_unit_test(a_chain_needs_two_blocks),
        cmocka_unit_test(the_pool_runs_every_task_once),
        cmocka_unit_test(sixty_four_threads_give_the_same_bits_as_one_without_allocating),
        cmocka_unit_test(verification_notices_spoilt_weights),
        cmocka_unit_test(only_results_that_nobody_else_reads_are_fused),
    };
    return RUN_TESTS(tests);
}
