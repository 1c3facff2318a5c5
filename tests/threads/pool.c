/* Each round reads what the last one wrote on other threads, as a network's layers do. */
#include "runner/graph/pool.h"

#include <stdio.h>
#include <unistd.h>

enum { THREADS = 7, TASKS = 61, ROUNDS = 400 };

static size_t values[2][TASKS];

static void step(void *context, size_t task, size_t thread)
{
    size_t round = *(const size_t *)context;
    (void)thread;
    values[(round + 1) % 2][task] = values[round % 2][(task * 17 + round) % TASKS] + 1;
}

int main(void)
{
    struct error error;
    struct pool *pool = pool_create(NULL, THREADS, &error);
    if (!pool) {
        fputs(error.text, stderr);
        return 1;
    }
    for (size_t round = 0; round < ROUNDS; round++) {
        pool_run(pool, TASKS, step, &round);
        if (round % 100 == 0)
            usleep(200000); /* so that the workers fall asleep */
    }
    pool_destroy(pool);
    for (size_t task = 0; task < TASKS; task++)
        if (values[ROUNDS % 2][task] != ROUNDS)
            return 1;
    return 0;
}
