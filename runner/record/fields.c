#include "runner/record/fields.h"

#include "runner/record/briefs.h"
#include "spank/util/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const term_names[TERM_COUNT] = {
#define TERM(identifier, name) name,
#include "runner/record/fields.def"
};

#define IDENTITY(name) .role = FIELD_IDENTITY, .term = TERM_##name
#define HARDWARE(name) .role = FIELD_HARDWARE, .term = TERM_##name
#define SETUP(name) .role = FIELD_SETUP, .term = TERM_##name
#define SETUP_COUNT .role = FIELD_SETUP, .term = TERM_COUNT /* part of an identity's extents */
#define CONTEXT .role = FIELD_CONTEXT, .term = TERM_COUNT
#define RESULT .role = FIELD_RESULT, .term = TERM_COUNT

const struct field fields[FIELD_COUNT] = {
#define FIELD(member, kind, json_path, ...)                                                        \
    {.path = (json_path),                                                                          \
     .type = TYPE_##kind,                                                                          \
     .offset = offsetof(struct measurement, member),                                               \
     __VA_ARGS__},
#include "runner/record/fields.def"
};

static void *member_of(const struct field *field, const struct measurement *measurement)
{
    return (char *)measurement + field->offset;
}

const char **field_text(const struct field *field, const struct measurement *measurement)
{
    return member_of(field, measurement);
}

double *field_number(const struct field *field, const struct measurement *measurement)
{
    return member_of(field, measurement);
}

enum flag *field_flag(const struct field *field, const struct measurement *measurement)
{
    return member_of(field, measurement);
}

struct sentences *field_sentences(const struct field *field, const struct measurement *measurement)
{
    return member_of(field, measurement);
}

void field_clear(const struct field *field, struct measurement *measurement)
{
    if (field_is_text(field)) {
        *field_text(field, measurement) = NULL;
    } else if (field_is_number(field)) {
        *field_number(field, measurement) = NAN;
    } else if (field->type == TYPE_FLAG) {
        *field_flag(field, measurement) = FLAG_UNKNOWN;
    } else if (field->type == TYPE_REPEATS) {
        free(measurement->repeats.items);
        measurement->repeats = (struct repeats){0};
    } else {
        free(field_sentences(field, measurement)->items);
        *field_sentences(field, measurement) = (struct sentences){0};
    }
}

void field_copy(const struct field *field, struct measurement *to, const struct measurement *from)
{
    field_clear(field, to);
    if (field_is_text(field)) {
        const char *text = *field_text(field, from);
        *field_text(field, to) = text ? measurement_take(to, strdup(text)) : NULL;
    } else if (field_is_number(field)) {
        *field_number(field, to) = *field_number(field, from);
    } else if (field->type == TYPE_FLAG) {
        *field_flag(field, to) = *field_flag(field, from);
    } else if (field->type == TYPE_REPEATS) {
        for (size_t i = 0; i < from->repeats.count; i++) {
            struct repeat repeat = from->repeats.items[i];
            repeat.rate_trials = measurement_keep(to, repeat.rate_trials);
            measurement_add_repeat(to, repeat);
        }
    } else {
        const struct sentences *sentences = field_sentences(field, from);
        for (size_t i = 0; i < sentences->count; i++)
            measurement_add_sentence(to, field_sentences(field, to), sentences->items[i]);
    }
}

static const char *brief_number(double number, int digits, struct brief *buffer)
{
    if (!isfinite(number))
        return NULL;
    text_format(buffer->text, sizeof buffer->text, "%.*g", digits, number);
    return buffer->text;
}

const char *field_brief(const struct field *field, const struct measurement *measurement,
                        struct brief *buffer)
{
    static const char *const flags[] = {[FLAG_NO] = "no", [FLAG_YES] = "yes"};
    if (field->brief)
        return field->brief(measurement, buffer);
    switch (field->type) {
    case TYPE_TEXT:
    case TYPE_LIST:
        return *field_text(field, measurement);
    case TYPE_JSON:
        return brief_json(*field_text(field, measurement), buffer);
    case TYPE_COUNT:
        return brief_number(*field_number(field, measurement), 15, buffer);
    case TYPE_REAL:
        return brief_number(*field_number(field, measurement), 10, buffer);
    case TYPE_FLAG:
        return flags[*field_flag(field, measurement)];
    case TYPE_REPEATS:
        return brief_number((double)measurement->repeats.count, 15, buffer);
    default:
        return NULL;
    }
}

static bool set_number(const struct field *field, struct measurement *measurement, const char *text)
{
    char *end;
    double number = strtod(text, &end);
    if (end == text || !text_equal(end, field->key_unit ? field->key_unit : ""))
        return false;
    if (!(number >= 0 && number < 1e15) || (field->type == TYPE_COUNT && number != floor(number)))
        return false;
    *field_number(field, measurement) = number;
    return true;
}

bool field_set_brief(const struct field *field, struct measurement *measurement, const char *text)
{
    struct error ignored;
    bool on;
    switch (field->type) {
    case TYPE_TEXT:
    case TYPE_LIST:
        *field_text(field, measurement) = measurement_keep(measurement, text);
        return true;
    case TYPE_JSON:
        *field_text(field, measurement) = measurement_take_json(measurement, json_of_digest(text));
        return true;
    case TYPE_COUNT:
    case TYPE_REAL:
        return set_number(field, measurement, text);
    case TYPE_FLAG:
        if (text_to_switch(text, &on, &ignored) < 0)
            return false;
        *field_flag(field, measurement) = flag_of(on);
        return true;
    default:
        return true; /* of a list, a comment has only the length */
    }
}
