#include "spank/util/clock.h"

#include <errno.h>
#include <math.h>
#include <time.h>

static double read_clock(clockid_t clock)
{
    struct timespec now;
    if (clock_gettime(clock, &now) < 0)
        return NAN;
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double clock_steady(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

double clock_wall(void)
{
    return read_clock(CLOCK_REALTIME);
}

void clock_sleep(double seconds)
{
    if (!(seconds > 0))
        return;
    struct timespec left = {.tv_sec = (time_t)seconds};
    left.tv_nsec = (long)((seconds - (double)left.tv_sec) * 1e9);
    while (nanosleep(&left, &left) < 0 && errno == EINTR)
        continue;
}

void clock_wait_until(double time)
{
    const double longest_spin = 2e-3;
    clock_sleep(time - longest_spin - clock_steady());
    while (clock_steady() < time)
        continue;
}

double clock_spent(void)
{
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}
