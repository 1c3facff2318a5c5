/* The task's environment: thread counts for its libraries, and the hand-over to the runner. */
#ifndef DLBENCH_ENVIRONMENT_H
#define DLBENCH_ENVIRONMENT_H

#include "spank/placement/plan.h"
#include "spank/plugin/options.h"

/* False, with an empty value, when the job does not have the variable or it does not fit. */
bool environment_get(spank_t spank, const char *name, char *value, size_t size);
/* Takes back the thread variables that an outer step of ours exported, unless changed since. */
int environment_withdraw(spank_t spank, struct error *error);
/* `override` replaces thread counts that the user set. */
int environment_export_threads(spank_t spank, const struct plan *plan, size_t task, bool override,
                               struct error *error);
int environment_hand_over(spank_t spank, const struct plan *plan, size_t task, uint32_t job_id,
                          const char *settings_path, struct error *error);

#endif
