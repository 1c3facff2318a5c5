/* A study file, checked; man/dlbench-study.5.md describes it.
 *
 * It is an object with "study", and with "platform", "workload" and "sweep" that map names to
 * sections. Each value of a section is a list of texts. */
#ifndef DLBENCH_DESIGN_H
#define DLBENCH_DESIGN_H

#include "runner/formats/json.h"

json_t *design_read(const char *path, struct error *error);
/* The same for a text, which is cut up in place. */
json_t *design_parse(char *text, const char *path, struct error *error);

/* Where a key is looked for, the most particular first. Any may be NULL. */
struct scope {
    const json_t *workload, *sweep, *study;
};

/* These borrow. A key that is not set gives NULL, or the `usual` value. */
const json_t *scope_list(struct scope scope, const char *key);
const char *scope_text(struct scope scope, const char *key, const char *usual);
double scope_number(struct scope scope, const char *key, double usual);
bool scope_switch(struct scope scope, const char *key, bool usual);

static inline const char *item_text(const json_t *list, size_t index)
{
    return json_string_value(json_array_get(list, index));
}

#endif
