/* The keys of a study file. */
#ifndef DLBENCH_KEYS_H
#define DLBENCH_KEYS_H

#include "spank/util/error.h"

enum section_kind {
    SECTION_STUDY,
    SECTION_PLATFORM,
    SECTION_WORKLOAD,
    SECTION_SWEEP,
    SECTION_KINDS
};

enum form {
    FORM_ONE,
    FORM_LIST,
    FORM_VERBATIM, /* the rest of the line, with no comment */
    FORM_WORDS,    /* as a shell would split them */
};

struct key {
    const char *name;
    unsigned sections; /* a bit for each kind that takes it */
    enum form form;
    /* Optional. It may also tidy the value, in place. */
    int (*check)(const struct key *key, char *value, struct error *error);
    double lowest, highest;
    const char *choices[4];
};

/* Takes any case, and a list's name in the singular. */
const struct key *key_find(const char *name, enum section_kind kind, struct error *error);

#endif
