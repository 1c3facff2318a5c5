/* The command lines of a run. Lists of words are new, or NULL without memory. */
#ifndef DLBENCH_SCRIPT_H
#define DLBENCH_SCRIPT_H

#include "runner/study/campaign/campaign.h"

const struct scenario *script_scenario(const struct setting *setting);
/* Whether the setting's engine is one for model files, rather than for built-in workloads. */
bool script_runs_model(const struct setting *setting);

/* dlbench's command, and the arguments that say what to measure. */
json_t *script_arguments(const struct setting *setting);
/* The placement's options, each after `prefix`. */
json_t *script_placement(const struct setting *setting, const char *prefix);
/* sbatch's options. Runs that have the same can share an array. */
json_t *script_allocation(const struct campaign *campaign, const struct study_run *run);

/* The shell's line for a run, which starts in the study file's folder. */
int script_write_line(FILE *stream, const struct campaign *campaign, const struct study_run *run,
                      struct error *error);
/* The srun line with which a user would repeat it, as a new text. */
json_t *script_recipe(const struct campaign *campaign, const struct study_run *run);
/* A run's records or its log, in a buffer of PATH_MAX bytes. */
int script_path(char *path, const struct campaign *campaign, const struct study_run *run, bool log,
                struct error *error);
/* A rough guess, made without measuring. */
double script_seconds(const struct campaign *campaign, const struct setting *setting);

#endif
