#include "runner/measure/crew.h"

#include "spank/util/clock.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct member {
    struct crew *crew;
    pthread_t thread;
};

/* Locking and signalling cannot fail on a default mutex that is used as it is here. */
struct crew {
    pthread_mutex_t mutex;
    pthread_cond_t ordered, done;
    crew_order *order; /* NULL dismisses the members */
    void *context;
    size_t round, busy, started;
    int status;
    struct error error;
    struct member members[];
};

static void *serve(void *argument)
{
    struct member *member = argument;
    struct crew *crew = member->crew;
    pthread_mutex_lock(&crew->mutex);
    for (size_t round = 0;; round++) {
        while (crew->round == round)
            pthread_cond_wait(&crew->ordered, &crew->mutex);
        if (!crew->order)
            break;
        pthread_mutex_unlock(&crew->mutex);
        struct error error;
        int status = crew->order(crew->context, (size_t)(member - crew->members), &error);
        pthread_mutex_lock(&crew->mutex);
        if (status < 0 && crew->status == 0) {
            crew->status = status;
            crew->error = error;
        }
        if (--crew->busy == 0)
            pthread_cond_signal(&crew->done);
    }
    pthread_mutex_unlock(&crew->mutex);
    return NULL;
}

struct crew *crew_create(size_t members, struct error *error)
{
    struct crew *crew = calloc(1, sizeof *crew + members * sizeof(struct member));
    if (!crew) {
        fail_memory(error);
        return NULL;
    }
    crew->mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    crew->ordered = crew->done = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    for (; crew->started < members; crew->started++) {
        struct member *member = &crew->members[crew->started];
        member->crew = crew;
        int cause = pthread_create(&member->thread, NULL, serve, member);
        if (cause) {
            fail(error, "cannot start instance %zu: %s; ask for fewer", crew->started + 1,
                 strerror(cause));
            crew_destroy(crew);
            return NULL;
        }
    }
    return crew;
}

void crew_destroy(struct crew *crew)
{
    if (!crew)
        return;
    crew_start(crew, NULL, NULL);
    for (size_t i = 0; i < crew->started; i++)
        pthread_join(crew->members[i].thread, NULL);
    free(crew);
}

void crew_start(struct crew *crew, crew_order *order, void *context)
{
    pthread_mutex_lock(&crew->mutex);
    crew->order = order;
    crew->context = context;
    crew->status = 0;
    crew->busy = crew->started;
    crew->round++;
    pthread_mutex_unlock(&crew->mutex);
    pthread_cond_broadcast(&crew->ordered);
}

bool crew_wait(struct crew *crew, double seconds)
{
    double until = clock_wall() + seconds;
    struct timespec deadline = {(time_t)until, (long)((until - (double)(time_t)until) * 1e9)};
    pthread_mutex_lock(&crew->mutex);
    while (crew->busy && pthread_cond_timedwait(&crew->done, &crew->mutex, &deadline) == 0)
        continue;
    bool done = crew->busy == 0;
    pthread_mutex_unlock(&crew->mutex);
    return done;
}

int crew_status(const struct crew *crew, struct error *error)
{
    if (crew->status < 0)
        *error = crew->error;
    return crew->status;
}
