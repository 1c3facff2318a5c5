/* Linux ends epoll_wait with EINTR after a stop or a freeze, even without a handler; see signal(7).
 * A thread that blocks every signal and sleeps there learns of exactly those, at no cost. */
#include "runner/measure/observe/suspension.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct suspension {
    int poller, ending;
    sem_t started;
    pthread_t thread;
    bool seen;
};

static void *keep_watch(void *argument)
{
    struct suspension *suspension = argument;
    struct epoll_event event;
    sem_post(&suspension->started);
    suspension->seen = epoll_wait(suspension->poller, &event, 1, -1) < 0 && errno == EINTR;
    return NULL;
}

/* Gives 0 or an errno value. The thread inherits the mask. */
static int start_thread(struct suspension *suspension)
{
    sigset_t all, old;
    sigfillset(&all);
    int cause = pthread_sigmask(SIG_SETMASK, &all, &old);
    if (cause)
        return cause;
    cause = pthread_create(&suspension->thread, NULL, keep_watch, suspension);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    while (!cause && sem_wait(&suspension->started) < 0)
        continue;
    return cause;
}

static void release(struct suspension *suspension)
{
    if (suspension->poller >= 0)
        close(suspension->poller);
    if (suspension->ending >= 0)
        close(suspension->ending);
    free(suspension);
}

struct suspension *suspension_watch(struct error *error)
{
    struct suspension *suspension = calloc(1, sizeof *suspension);
    struct epoll_event readable = {.events = EPOLLIN};
    if (!suspension) {
        fail_memory(error);
        return NULL;
    }
    suspension->poller = epoll_create1(EPOLL_CLOEXEC);
    suspension->ending = eventfd(0, EFD_CLOEXEC);
    bool ready = suspension->poller >= 0 && suspension->ending >= 0 &&
                 epoll_ctl(suspension->poller, EPOLL_CTL_ADD, suspension->ending, &readable) == 0 &&
                 sem_init(&suspension->started, 0, 0) == 0;
    int cause = ready ? start_thread(suspension) : errno;
    if (ready && !cause)
        return suspension;
    fail(error, "cannot watch for a suspension: %s", strerror(cause));
    release(suspension);
    return NULL;
}

void suspension_finish(struct suspension *suspension, struct measurement *measurement)
{
    if (!suspension)
        return;
    (void)eventfd_write(suspension->ending, 1); /* which fails only if the count overflows */
    pthread_join(suspension->thread, NULL);
    if (suspension->seen && measurement)
        suspension_invalidate(measurement);
    sem_destroy(&suspension->started);
    release(suspension);
}

void suspension_invalidate(struct measurement *measurement)
{
    measurement_invalidate(
        measurement, "the run was suspended while it was timed, so the pause would count as "
                     "work; run it again, in a partition without preemption or gang scheduling");
}
