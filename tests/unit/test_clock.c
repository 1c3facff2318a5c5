/* Simulated time for the harness. The linker sends the project's clock here. Time stands still
 * while any instance is running, and when all of them sleep it jumps to the earliest wake-up. */
#include "runner/measure/instance_threads.h"

#include <math.h>
#include <pthread.h>

enum { MOST_INSTANCES = 64 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t woken = PTHREAD_COND_INITIALIZER;
static _Atomic double now = 1024;         /* so that sums of binary fractions stay exact */
static double wake_times[MOST_INSTANCES]; /* 0 for an instance that is not asleep */
static size_t running, instances;
static instance_task *task_at_hand;
static _Thread_local size_t own_index = MOST_INSTANCES;

static void stop_running(void)
{
    double earliest = INFINITY;
    if (--running > 0)
        return;
    for (size_t i = 0; i < instances; i++)
        if (wake_times[i] > 0)
            earliest = fmin(earliest, wake_times[i]);
    for (size_t i = 0; i < instances; i++) {
        if (wake_times[i] == earliest) {
            now = earliest;
            wake_times[i] = 0;
            running++;
        }
    }
    pthread_cond_broadcast(&woken);
}

static int run_in_simulated_time(void *context, size_t index, struct error *error)
{
    own_index = index;
    int status = task_at_hand(context, index, error);
    pthread_mutex_lock(&mutex);
    stop_running();
    pthread_mutex_unlock(&mutex);
    return status;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
double __wrap_clock_steady(void), __wrap_clock_wall(void);
void __wrap_clock_sleep(double seconds), __wrap_clock_wait_until(double time);
struct instance_threads *__real_instance_threads_create(size_t count, struct error *error);
struct instance_threads *__wrap_instance_threads_create(size_t count, struct error *error);
void __real_instance_threads_start(struct instance_threads *threads, instance_task *task,
                                   void *context);
void __wrap_instance_threads_start(struct instance_threads *threads, instance_task *task,
                                   void *context);

double __wrap_clock_steady(void)
{
    return now;
}

double __wrap_clock_wall(void)
{
    return now + (1 << 30);
}

void __wrap_clock_wait_until(double time)
{
    if (!(time > now))
        return;
    if (own_index == MOST_INSTANCES) {
        now = time;
        return;
    }
    pthread_mutex_lock(&mutex);
    wake_times[own_index] = time;
    stop_running();
    while (wake_times[own_index] > 0)
        pthread_cond_wait(&woken, &mutex);
    pthread_mutex_unlock(&mutex);
}

void __wrap_clock_sleep(double seconds)
{
    __wrap_clock_wait_until(now + seconds);
}

struct instance_threads *__wrap_instance_threads_create(size_t count, struct error *error)
{
    instances = count;
    return __real_instance_threads_create(count, error);
}

void __wrap_instance_threads_start(struct instance_threads *threads, instance_task *task,
                                   void *context)
{
    task_at_hand = task;
    running = instances;
    __real_instance_threads_start(threads, run_in_simulated_time, context);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
