/* The table of fields.def, for code that treats all fields alike. */
#ifndef DLBENCH_FIELDS_H
#define DLBENCH_FIELDS_H

#include "runner/record/measurement.h"

enum field_type {
    TYPE_TEXT,
    TYPE_LIST,
    TYPE_JSON,
    TYPE_COUNT,
    TYPE_REAL,
    TYPE_FLAG,
    TYPE_REPEATS,
    TYPE_SENTENCES,
};

/* What follows for two results that differ in a field. */
enum field_role {
    FIELD_IDENTITY, /* they are never summed, pooled or ranked together */
    FIELD_HARDWARE, /* they are different platforms */
    FIELD_SETUP,    /* they are different cells of one ranking */
    FIELD_CONTEXT,  /* they are repeats */
    FIELD_RESULT,
};

enum term {
#define TERM(identifier, name) TERM_##identifier,
#include "runner/record/fields.def"
    TERM_COUNT,
    FIRST_HARDWARE_TERM = TERM_PLATFORM,
    FIRST_SETUP_TERM = TERM_POLICY,
};
extern const char *const term_names[TERM_COUNT];

/* How a step's value comes from those of its tasks. */
enum step_rule {
    STEP_FIRST, /* task 0's */
    STEP_DROP,  /* it has none */
    STEP_SUM,
    STEP_WORST, /* the highest */
    STEP_UNION,
    STEP_ANY, /* the first that is set */
};

enum { BRIEF_BYTES = 256 };

struct brief {
    char text[BRIEF_BYTES];
};

struct field {
    const char *path;
    enum field_type type;
    size_t offset;
    enum field_role role;
    enum term term; /* TERM_COUNT if it is part of none */
    enum step_rule step;
    bool optional; /* a record leaves it out when it is not known, rather than writing null */

    const char *key, *result_key; /* in a comment's context, or after its figure */
    const char *key_unit;         /* written after the value there */
    const char *usual;            /* a value that the comment leaves out */
    const char *title;            /* of a table's column */
    const char *before, *after;   /* the words round its value in a term */
    /* Replaces the plain value in both the comment and the term, so that the two always agree. It
     * may use the buffer, and gives NULL for nothing. */
    const char *(*brief)(const struct measurement *measurement, struct brief *buffer);
};

enum {
#define FIELD(member, ...) FIELD_AT_##member,
#include "runner/record/fields.def"
    FIELD_COUNT
};
extern const struct field fields[FIELD_COUNT];

// NOLINTBEGIN(bugprone-macro-parentheses): it declares the name
#define for_each_field(field)                                                                      \
    for (const struct field *field = fields; field < fields + FIELD_COUNT; field++)
// NOLINTEND(bugprone-macro-parentheses)

static inline bool field_is_number(const struct field *field)
{
    return field->type == TYPE_COUNT || field->type == TYPE_REAL;
}

static inline bool field_is_text(const struct field *field)
{
    return field->type == TYPE_TEXT || field->type == TYPE_LIST || field->type == TYPE_JSON;
}

/* A field's member, which must be of that type. Like strchr, these drop the const. */
const char **field_text(const struct field *field, const struct measurement *measurement);
double *field_number(const struct field *field, const struct measurement *measurement);
enum flag *field_flag(const struct field *field, const struct measurement *measurement);
struct sentences *field_sentences(const struct field *field, const struct measurement *measurement);

void field_clear(const struct field *field, struct measurement *measurement);
void field_copy(const struct field *field, struct measurement *to, const struct measurement *from);

/* The value as a comment and a term have it, which for JSON is a digest; NULL if it is not known.
 */
const char *field_brief(const struct field *field, const struct measurement *measurement,
                        struct brief *buffer);
/* The reverse. False if the text is no value of the field's type. */
bool field_set_brief(const struct field *field, struct measurement *measurement, const char *text);

#endif
