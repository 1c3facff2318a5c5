#include "runner/record/record.h"

#include "config.h"
#include "spank/util/clock.h"
#include "spank/util/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>

enum { MESSAGE_BYTES = 1536 };

int record_new_id(char id[RECORD_ID_BYTES], struct error *error)
{
    unsigned long long bits[2];
    if (getrandom(bits, sizeof bits, 0) != sizeof bits)
        return fail(error, "cannot draw a random id: %s", strerror(errno));
    text_format(id, RECORD_ID_BYTES, "%016llx%016llx", bits[0], bits[1]);
    return 0;
}

int record_stamp(json_t *record, struct error *error)
{
    double now = clock_wall();
    time_t seconds = (time_t)now;
    struct tm parts;
    char text[32];
    if (!gmtime_r(&seconds, &parts) || !strftime(text, sizeof text, "%FT%T", &parts))
        return fail(error, "the clock gives no date");
    long microseconds = (long)((now - (double)seconds) * 1e6);
    return json_put(record, "time", json_sprintf("%s.%06ldZ", text, microseconds), error);
}

json_t *record_create(const char *scope, const char *tag, struct error *error)
{
    char id[RECORD_ID_BYTES];
    if (record_new_id(id, error) < 0)
        return NULL;
    json_t *record = json_pack("{si ss ss sn ss so sn sn sn sn sn sn sb s[] s[]}", "schema",
                               RECORD_SCHEMA, "id", id, "scope", scope, "time", "version",
                               PACKAGE_VERSION, "tag", json_text(tag && *tag ? tag : NULL),
                               "workload", "result", "allocation", "placement", "platform",
                               "measurement", "valid", true, "invalid_reasons", "warnings");
    if (record ? record_stamp(record, error) == 0 : fail_memory(error) == 0)
        return record;
    json_decref(record);
    return NULL;
}

bool record_has_scope(const json_t *record, const char *scope)
{
    return text_equal(json_text_at(record, "scope"), scope);
}

bool record_is_readable(double schema, const char *path, size_t line)
{
    if (schema > RECORD_SCHEMA)
        warn_user("%s:%zu: skipped a record of schema %.0f, which needs a newer dlbench", path,
                  line, schema);
    else if (schema != RECORD_SCHEMA)
        warn_user("%s:%zu: skipped a line that is torn or not a record", path, line);
    return schema == RECORD_SCHEMA;
}

static int add_once(json_t *list, const char *text, struct error *error)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (text_equal(json_string_value(json_array_get(list, i)), text))
            return 0;
    return json_push(list, json_text(text), error);
}

int record_warn(json_t *record, struct error *error, const char *format, ...)
{
    char text[MESSAGE_BYTES] = "";
    va_list arguments;
    va_start(arguments, format);
    text_append_list(text, sizeof text, format, arguments);
    va_end(arguments);
    return add_once(json_at(record, "warnings"), text, error);
}

int record_invalidate(json_t *record, struct error *error, const char *format, ...)
{
    char text[MESSAGE_BYTES] = "";
    va_list arguments;
    va_start(arguments, format);
    text_append_list(text, sizeof text, format, arguments);
    va_end(arguments);
    if (json_put(record, "valid", json_false(), error) < 0 ||
        add_once(json_at(record, "invalid_reasons"), text, error) < 0)
        return -1;
    return add_once(json_at(record, "warnings"), text, error);
}

void warn_user(const char *format, ...)
{
    char text[MESSAGE_BYTES] = "";
    va_list arguments;
    va_start(arguments, format);
    text_append_list(text, sizeof text, format, arguments);
    va_end(arguments);
    (void)fprintf(stderr, "dlbench: warning: %s\n", text);
}
