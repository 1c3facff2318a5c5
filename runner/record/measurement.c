#include "runner/record/measurement.h"

#include "runner/record/fields.h"
#include "spank/util/list.h"
#include "spank/util/text.h"

#include <math.h>
#include <string.h>

enum { SENTENCE_BYTES = 1536 };

struct kept_text {
    struct kept_text *next;
    char *text;
};

struct measurement *measurement_create(struct error *error)
{
    struct measurement *measurement = calloc(1, sizeof *measurement);
    if (!measurement) {
        fail_memory(error);
        return NULL;
    }
    for_each_field (field)
        if (field_is_number(field))
            *field_number(field, measurement) = NAN;
    return measurement;
}

struct measurement *measurement_copy(const struct measurement *original, struct error *error)
{
    struct measurement *copy = measurement_create(error);
    if (!copy)
        return NULL;
    for_each_field (field)
        field_copy(field, copy, original);
    copy->out_of_memory |= original->out_of_memory;
    return copy;
}

void measurement_destroy(struct measurement *measurement)
{
    if (!measurement)
        return;
    for (struct kept_text *kept = measurement->texts, *next; kept; kept = next) {
        next = kept->next;
        free(kept->text);
        free(kept);
    }
    for_each_field (field)
        field_clear(field, measurement);
    free(measurement);
}

bool measurement_has_scope(const struct measurement *measurement, const char *scope)
{
    return text_equal(measurement->scope, scope);
}

const char *measurement_take(struct measurement *measurement, char *text)
{
    struct kept_text *kept = text ? malloc(sizeof *kept) : NULL;
    if (!kept) {
        free(text);
        measurement->out_of_memory = true;
        return NULL;
    }
    *kept = (struct kept_text){measurement->texts, text};
    measurement->texts = kept;
    return text;
}

const char *measurement_keep(struct measurement *measurement, const char *text)
{
    return text && *text ? measurement_take(measurement, strdup(text)) : NULL;
}

const char *measurement_format(struct measurement *measurement, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_create_list(format, arguments);
    va_end(arguments);
    return measurement_take(measurement, text);
}

const char *measurement_take_json(struct measurement *measurement, json_t *value)
{
    if (json_is_null(value))
        return NULL;
    char *text = json_line(value);
    json_decref(value);
    return measurement_take(measurement, text);
}

void measurement_add_repeat(struct measurement *measurement, struct repeat repeat)
{
    struct repeats *repeats = &measurement->repeats;
    struct repeat *items = list_make_room(repeats->items, repeats->count, sizeof *items);
    if (!items) {
        measurement->out_of_memory = true;
        return;
    }
    repeats->items = items;
    items[repeats->count++] = repeat;
}

void measurement_add_sentence(struct measurement *measurement, struct sentences *sentences,
                              const char *text)
{
    for (size_t i = 0; i < sentences->count; i++)
        if (text_equal(sentences->items[i], text))
            return;
    const char *kept = measurement_keep(measurement, text);
    if (!kept)
        return;
    const char **items = list_make_room(sentences->items, sentences->count, sizeof *items);
    if (!items) {
        measurement->out_of_memory = true;
        return;
    }
    sentences->items = items;
    items[sentences->count++] = kept;
}

void measurement_warn(struct measurement *measurement, const char *format, ...)
{
    char text[SENTENCE_BYTES] = "";
    va_list arguments;
    va_start(arguments, format);
    text_append_list(text, sizeof text, format, arguments);
    va_end(arguments);
    measurement_add_sentence(measurement, &measurement->warnings, text);
}

void measurement_invalidate(struct measurement *measurement, const char *format, ...)
{
    char text[SENTENCE_BYTES] = "";
    va_list arguments;
    va_start(arguments, format);
    text_append_list(text, sizeof text, format, arguments);
    va_end(arguments);
    measurement->valid = FLAG_NO;
    measurement_add_sentence(measurement, &measurement->invalid_reasons, text);
    measurement_add_sentence(measurement, &measurement->warnings, text);
}

double known_count(long long count)
{
    return count < 0 ? NAN : (double)count;
}

int measurements_add(struct measurements *list, struct measurement *measurement,
                     struct error *error)
{
    if (!measurement)
        return -1;
    struct measurement **items =
        list_make_room(list->items, list->count, sizeof(struct measurement *));
    if (!items) {
        measurement_destroy(measurement);
        return fail_memory(error);
    }
    list->items = items;
    items[list->count++] = measurement;
    return 0;
}

int measurements_move(struct measurements *list, struct measurements *more, struct error *error)
{
    int status = 0;
    for (size_t i = 0; i < more->count; i++)
        status |= measurements_add(list, more->items[i], error);
    more->count = 0;
    measurements_release(more);
    return status;
}

void measurements_release(struct measurements *list)
{
    for (size_t i = 0; i < list->count; i++)
        measurement_destroy(list->items[i]);
    free(list->items);
    *list = (struct measurements){0};
}
