/* A study: its platforms, and the runs that its file asks for. A run is one job. */
#ifndef DLBENCH_CAMPAIGN_H
#define DLBENCH_CAMPAIGN_H

#include "runner/study/campaign/design.h"

#include <limits.h>
#include <stdint.h>
#include <stdio.h>

enum { RUN_KEY_BYTES = 17 };

struct platform {
    const char *name;               /* NULL lets the records name it */
    const json_t *section;          /* or NULL */
    json_t *hosts;                  /* that can take jobs */
    size_t cores, threads_per_core; /* of its smallest node; 0 if Slurm was not asked */
};

/* One cell. The texts are the design's, or literals. */
struct setting {
    const struct platform *platform;
    struct scope scope;
    const char *command; /* of dlbench: run, wrap, probe or corun */
    const char *workload, *engine, *placement, *smt;
    size_t threads; /* for each instance; 0 to share out all cores */
    size_t instances, nodes, batch;
};

enum phase { PHASE_STUDY, PHASE_SEARCH, PHASE_CONFIRM };
enum run_state { RUN_MISSING, RUN_QUEUED, RUN_DONE, RUN_FAILED, RUN_STATES };

struct study_run {
    struct setting setting;
    size_t host, job; /* which of the repeats across nodes, and on that node */
    enum phase phase;
    char key[RUN_KEY_BYTES]; /* a digest of the above, so that editing the file loses no result */
    enum run_state state;
    double throughput; /* once it is done */
    uint64_t identity; /* a digest of its result's, likewise */
};

struct campaign {
    /* The caller sets these. */
    const char *path; /* of the file */
    bool local, tuning;
    bool keep; /* whether results hold although their sources have changed */
    size_t local_cores;
    double (*flops_of)(const char *workload, bool small); /* for one sample */

    json_t *design;
    struct scope scope;
    char folder[PATH_MAX], base[PATH_MAX], program[PATH_MAX]; /* absolute; `base` holds the file */
    struct platform *platforms;
    struct study_run *runs;
    size_t platform_count, run_count;
    json_t *keys; /* a set */
    size_t unfit; /* cells that are too large for their platform */
    int locks[2];
    struct sources *sources;

    /* Only while listing keys. */
    bool keys_only;
    const json_t *instance_counts;
};

/* Reads the file and plans the runs, in seeded random order; it writes nothing. With `offline`, a
 * Slurm that cannot be asked costs only a warning. Close the campaign even if this fails. */
int campaign_open(struct campaign *campaign, bool offline, struct error *error);
void campaign_close(struct campaign *campaign);
/* Adds a cell's runs, but none twice. */
int campaign_add(struct campaign *campaign, const struct setting *setting, enum phase phase,
                 struct error *error);
int campaign_plan(struct campaign *campaign, struct error *error);
/* Adds to a set the key of every result that a design may ask for, on any cluster or on this
 * machine. With a set of `instance_counts`, they are those of a tuning that tried these. */
int campaign_list_keys(json_t *design, const json_t *instance_counts, json_t *keys,
                       struct error *error);
int campaign_shuffle(struct campaign *campaign, size_t first, struct error *error);

/* Brings the runs' states up to date, from the queue and the results. A result whose sources have
 * changed counts as missing; with `tidy`, it is moved away. */
int campaign_survey(struct campaign *campaign, bool tidy, struct error *error);
/* Carries out the missing runs and waits for them, showing one line of progress at a time. */
int campaign_drive(struct campaign *campaign, void (*show)(const char *progress),
                   struct error *error);
/* Gives the number of jobs cancelled, and stops a dlbench study that is waiting for them. */
int campaign_cancel(struct campaign *campaign, struct error *error);
size_t campaign_count(const struct campaign *campaign, enum run_state state);

/* After the search: adds fresh runs of each workload's two fastest cells. */
int tuning_add_finalists(struct campaign *campaign, struct error *error);
/* After those runs: a new list of the winners, or NULL without memory. */
json_t *tuning_winners(const struct campaign *campaign);

#endif
