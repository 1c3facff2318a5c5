/* A study's jobs in Slurm.
 *
 * An array's runs are written down before it is submitted, under the name that the job gets. So the
 * queue itself tells what is under way, however the submitting process ended. */
#ifndef DLBENCH_QUEUE_H
#define DLBENCH_QUEUE_H

#include "runner/study/campaign/campaign.h"

/* Whether this machine has no Slurm, as opposed to one that is down. */
bool queue_is_absent(void);
/* Fills in the platform's hosts and cores. */
int queue_survey(struct platform *platform, struct error *error);

/* A new object that maps the keys of the study's queued runs to their "job", "state" and "reason".
 */
json_t *queue_read(const struct campaign *campaign, struct error *error);
/* Submits runs, which have the same allocation, as one array. */
int queue_submit(const struct campaign *campaign, struct study_run *const *runs, size_t count,
                 struct error *error);
/* Gives the number of jobs. */
int queue_cancel(const struct campaign *campaign, struct error *error);

#endif
