/* What a report is made from: measurements of any origin, cut down to what it needs.
 *
 * Texts belong to the evidence, which keeps each once, so equal texts have equal pointers. An
 * unknown text is empty, and an unknown number is 0. */
#ifndef DLBENCH_EVIDENCE_H
#define DLBENCH_EVIDENCE_H

#include "runner/formats/json.h"

/* What must agree for results to be ranked together. */
enum term {
    TERM_SIZE,
    TERM_WEIGHTS,
    TERM_PRECISION,
    TERM_SCENARIO,
    TERM_ENGINE,
    TERM_VERSION,
    TERM_UNIT,
    TERM_COUNT
};
extern const char *const term_names[TERM_COUNT];

/* How a platform was used. */
enum manner { MANNER_POLICY, MANNER_NUMA, MANNER_SMT, MANNER_KERNELS, MANNER_COUNT };
enum extent { EXTENT_THREADS, EXTENT_INSTANCES, EXTENT_NODES, EXTENT_BATCH, EXTENT_COUNT };

struct observation {
    const char *workload, *suite, *terms[TERM_COUNT];
    const char *platform, *manners[MANNER_COUNT];
    double extents[EXTENT_COUNT]; /* threads for each instance, and instances on each node */
    const char *node, *job, *tag;
    double cores, watts;
    double flops, bytes; /* for one sample */
    size_t first_rate, rate_count;
    const char *comment_key; /* of one that is only a comment's entry */
};

enum naming { NAMING_PARTITION, NAMING_CPU, NAMING_NODE, NAMING_TAG, NAMING_COUNT };

struct evidence {
    enum naming naming; /* of platforms */
    unsigned ignored;   /* a bit for each term that need not agree */
    struct observation *observations;
    double *rates;
    size_t count, rate_count;
    json_t *texts, *seen; /* sets */
    json_t *left_out;     /* a list of measurements, with reasons */
    json_t *specimens;    /* a whole record for each platform and placement, by a key */
    json_t *machines;     /* whole records of probe and corun */
    json_t *notes;        /* a set of sentences */
};

/* Release the evidence even if this fails. */
int evidence_open(struct evidence *evidence, struct error *error);
void evidence_release(struct evidence *evidence);

/* A rate belongs to the observation that is added next. Its texts are copied, and may be NULL. */
int evidence_add_rate(struct evidence *evidence, double rate, struct error *error);
int evidence_add(struct evidence *evidence, struct observation observation, struct error *error);
int evidence_leave_out(struct evidence *evidence, const struct observation *observation,
                       const char *source, const char *reason, struct error *error);
int evidence_note(struct evidence *evidence, const char *note, struct error *error);

/* Adds one line of a journal; a line that is no record costs a warning. `source` names it. */
int evidence_add_line(struct evidence *evidence, const char *line, size_t length,
                      const char *source, size_t number, struct error *error);
/* Adds a CSV table. Gives 1, and adds nothing, for a text without the table's header. */
int evidence_add_table(struct evidence *evidence, const char *text, const char *source,
                       struct error *error);
/* Adds a journal's file or folder, a study's file or folder, saved sacct output, a table, "-" for
 * standard input, or a job id. */
int evidence_add_source(struct evidence *evidence, const char *source, struct error *error);
/* After the last source: drops comments' entries whose records are here too. */
int evidence_settle(struct evidence *evidence, struct error *error);

#endif
