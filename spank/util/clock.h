/* Time in seconds. */
#ifndef DLBENCH_CLOCK_H
#define DLBENCH_CLOCK_H

/* For intervals; never jumps. */
double clock_steady(void);
/* Since the epoch; comparable between nodes. */
double clock_wall(void);
/* This process's CPU time. */
double clock_spent(void);
void clock_sleep(double seconds);
/* Returns at that steady time, to the microsecond: it spins for the last part. */
void clock_wait_until(double time);

#endif
