/* A record is a JSON object; man/dlbench-record.5.md describes its keys. */
#ifndef DLBENCH_RECORD_H
#define DLBENCH_RECORD_H

#include "runner/formats/json.h"

enum { RECORD_SCHEMA = 1, RECORD_ID_BYTES = 33 };

#define SCOPE_STEP "step"
#define SCOPE_TASK "task"
#define SCOPE_PLACEMENT "placement" /* applied by the plugin, with nothing measured */

/* The verdicts of a comparison that has no winner. */
#define TOO_CLOSE "too close to call"
#define NOT_ENOUGH_DATA "not enough data"

#define UNIT_USUAL "samples/s"
#define UNIT_CORUN "x"

/* Valid so far, with a new id and every section still null. */
json_t *record_create(const char *scope, const char *tag, struct error *error);
int record_new_id(char id[RECORD_ID_BYTES], struct error *error);
/* Sets the record's time to now. */
int record_stamp(json_t *record, struct error *error);
bool record_has_scope(const json_t *record, const char *scope);
/* Whether a file's line of this schema, or NAN for none, can be read; if not, the user is told. */
bool record_is_readable(double schema, const char *path, size_t line);

/* Each keeps a text once. A reason for being invalid is among the warnings too. */
int record_warn(json_t *record, struct error *error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
int record_invalidate(json_t *record, struct error *error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Tells the user, on standard error. */
void warn_user(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
