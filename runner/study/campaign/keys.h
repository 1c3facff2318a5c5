/* The keys of a study file. They are the options that have one in runner/options/options.def. */
#ifndef DLBENCH_KEYS_H
#define DLBENCH_KEYS_H

#include "runner/options/options.h"

/* Takes any case, and a list's name in the singular. */
const struct option_spec *key_find(const char *name, enum section_kind kind, struct error *error);
/* Checks a value as its option would. It may also tidy the value, in place. */
int key_check(const struct option_spec *key, char *value, struct error *error);

#endif
