/* A SPANK plugin that times whatever stands between two copies of it in plugstack.conf. Each copy
 * appends "ITS-ARGUMENT HOOK PID CPU-NANOSECONDS" to the file that its second argument names. */
#include <slurm/spank.h>

#include <stdio.h>
#include <time.h>
#include <unistd.h>

SPANK_PLUGIN(hook_timer, 1)

static int note(const char *hook, int count, char **arguments)
{
    struct timespec before, after;
    if (spank_context() != S_CTX_REMOTE || count != 2 ||
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &before) < 0)
        return ESPANK_SUCCESS;
    FILE *log = fopen(arguments[1], "ae");
    if (!log)
        return ESPANK_SUCCESS;
    /* The copy in front reads the clock last, and the one behind first. */
    const struct timespec *now =
        arguments[0][0] == 'f' && clock_gettime(CLOCK_THREAD_CPUTIME_ID, &after) == 0 ? &after
                                                                                      : &before;
    (void)fprintf(log, "%s %s %d %lld\n", arguments[0], hook, getpid(),
                  now->tv_sec * 1000000000LL + now->tv_nsec);
    (void)fclose(log);
    return ESPANK_SUCCESS;
}

#define TIMED(hook)                                                                                \
    int slurm_spank_##hook(spank_t spank, int count, char **arguments)                             \
    {                                                                                              \
        (void)spank;                                                                               \
        return note(#hook, count, arguments);                                                      \
    }

TIMED(init)
TIMED(init_post_opt)
TIMED(user_init)
TIMED(task_init)
TIMED(exit)
