/* The comment's lists of "key=value,key=value", and the escaping of their values. */
#ifndef DLBENCH_PAIRS_H
#define DLBENCH_PAIRS_H

#include <stdbool.h>
#include <stddef.h>

enum { PAIRS_BYTES = 2048, PAIR_BYTES = 400 };

struct pair {
    const char *key, *value; /* not terminated */
    int key_length, value_length;
};

/* Steps through a list; false at its end. */
bool pairs_next(const char **rest, struct pair *pair);
/* Finds the pair with the same key as `wanted`. */
bool pairs_find(const char *pairs, const struct pair *wanted, struct pair *found);
bool pairs_have(const char *pairs, const char *key);
/* Whether the list gives the key of `pair` the same value. */
bool pairs_agree(const char *pairs, const struct pair *pair);
/* Whether each of the `wanted` pairs is there with the same value, in any order. */
bool pairs_include(const char *pairs, const char *wanted);
/* Appends a pair as it is, to a buffer of PAIRS_BYTES. */
void pairs_append(char *pairs, const struct pair *pair);

/* Escapes and appends. Nothing is added for NULL, an empty text, or one too long to be worth its
 * room. In a `list`, commas become '+'. */
void pairs_put(char *pairs, const char *key, const char *text, bool list);

/* A value without its escapes and with commas for '+'; empty if there is none. */
struct pair_text {
    char text[PAIR_BYTES];
};
struct pair_text pair_value(const struct pair *pair);
struct pair_text pairs_get(const char *pairs, const char *key);

#endif
