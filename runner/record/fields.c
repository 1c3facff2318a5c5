#include "runner/record/fields.h"

#include "spank/util/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

bool fields_next(const char **rest, struct field *field)
{
    const char *start = *rest;
    if (!*start)
        return false;
    const char *end = strchrnul(start, ','), *equals = memchr(start, '=', (size_t)(end - start));
    const char *value = equals ? equals + 1 : end;
    *field =
        (struct field){start, value, (int)((equals ? equals : end) - start), (int)(end - value)};
    *rest = end + (*end == ',');
    return true;
}

bool fields_find(const char *fields, const struct field *wanted, struct field *found)
{
    while (fields_next(&fields, found))
        if (found->key_length == wanted->key_length &&
            memcmp(found->key, wanted->key, (size_t)wanted->key_length) == 0)
            return true;
    return false;
}

static bool find_key(const char *fields, const char *key, struct field *found)
{
    return fields_find(fields, &(struct field){.key = key, .key_length = (int)strlen(key)}, found);
}

bool fields_have(const char *fields, const char *key)
{
    struct field found;
    return find_key(fields, key, &found);
}

void fields_append(char *fields, const struct field *field)
{
    size_t used = strlen(fields);
    if (used + (size_t)field->key_length + (size_t)field->value_length + 3 > FIELDS_BYTES)
        return;
    char *next = fields + used;
    if (used)
        *next++ = ',';
    next = mempcpy(next, field->key, (size_t)field->key_length);
    *next++ = '=';
    *(char *)mempcpy(next, field->value, (size_t)field->value_length) = '\0';
}

void fields_put(char *fields, const char *key, const char *text, bool list)
{
    char value[FIELD_BYTES] = "";
    bool whole = text && *text;
    for (; whole && *text; text++) {
        unsigned char byte = (unsigned char)*text;
        if (byte == ',' && list)
            whole = text_append(value, sizeof value, "+");
        else if (strchr("abcdefghijklmnopqrstuvwxyz0123456789._-[]/", byte))
            whole = text_append(value, sizeof value, "%c", byte);
        else
            whole = text_append(value, sizeof value, "%%%02x", byte);
    }
    if (whole)
        fields_append(fields, &(struct field){key, value, (int)strlen(key), (int)strlen(value)});
}

struct field_text fields_get(const char *fields, const char *key)
{
    struct field_text result;
    struct field field;
    size_t used = 0;
    bool found = find_key(fields, key, &field);
    for (int i = 0; found && i < field.value_length && used + 1 < sizeof result.text; i++) {
        const char *next = field.value + i;
        long byte = *next == '+' ? ',' : (unsigned char)*next;
        if (*next == '%' && i + 2 < field.value_length && isxdigit((unsigned char)next[1]) &&
            isxdigit((unsigned char)next[2])) {
            byte = strtol((char[]){next[1], next[2], '\0'}, NULL, 16);
            i += 2;
        }
        /* Anyone can edit their comment, and it ends up on an administrator's terminal. */
        result.text[used++] = (char)(iscntrl((int)byte) ? '?' : byte);
    }
    result.text[used] = '\0';
    return result;
}
