/* A line on standard error that rewrites itself, on a terminal only. */
#ifndef DLBENCH_PROGRESS_H
#define DLBENCH_PROGRESS_H

void progress_show(const char *format, ...) __attribute__((format(printf, 1, 2)));
void progress_clear(void);

#endif
