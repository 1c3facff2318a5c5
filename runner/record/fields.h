/* The comment's lists of "key=value,key=value", and the escaping of their values. */
#ifndef DLBENCH_FIELDS_H
#define DLBENCH_FIELDS_H

#include <stdbool.h>
#include <stddef.h>

enum { FIELDS_BYTES = 2048, FIELD_BYTES = 400 };

struct field {
    const char *key, *value; /* not terminated */
    int key_length, value_length;
};

/* Steps through a list; false at its end. */
bool fields_next(const char **rest, struct field *field);
/* Finds the field with the same key as `wanted`. */
bool fields_find(const char *fields, const struct field *wanted, struct field *found);
bool fields_have(const char *fields, const char *key);
/* Appends a field as it is, to a buffer of FIELDS_BYTES. */
void fields_append(char *fields, const struct field *field);

/* Escapes and appends. Nothing is added for NULL, an empty text, or one too long to be worth its
 * room. In a `list`, commas become '+'. */
void fields_put(char *fields, const char *key, const char *text, bool list);

/* A value without its escapes and with commas for '+'; empty if there is none. */
struct field_text {
    char text[FIELD_BYTES];
};
struct field_text fields_get(const char *fields, const char *key);

#endif
