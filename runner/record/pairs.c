#include "runner/record/pairs.h"

#include "spank/util/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

bool pairs_next(const char **rest, struct pair *pair)
{
    const char *start = *rest;
    if (!*start)
        return false;
    const char *end = strchrnul(start, ','), *equals = memchr(start, '=', (size_t)(end - start));
    const char *value = equals ? equals + 1 : end;
    *pair = (struct pair){start, value, (int)((equals ? equals : end) - start), (int)(end - value)};
    *rest = end + (*end == ',');
    return true;
}

bool pairs_find(const char *pairs, const struct pair *wanted, struct pair *found)
{
    while (pairs_next(&pairs, found))
        if (found->key_length == wanted->key_length &&
            memcmp(found->key, wanted->key, (size_t)wanted->key_length) == 0)
            return true;
    return false;
}

static bool find_key(const char *pairs, const char *key, struct pair *found)
{
    return pairs_find(pairs, &(struct pair){.key = key, .key_length = (int)strlen(key)}, found);
}

bool pairs_have(const char *pairs, const char *key)
{
    struct pair found;
    return find_key(pairs, key, &found);
}

bool pairs_agree(const char *pairs, const struct pair *pair)
{
    struct pair found;
    return pairs_find(pairs, pair, &found) && found.value_length == pair->value_length &&
           memcmp(found.value, pair->value, (size_t)pair->value_length) == 0;
}

bool pairs_include(const char *pairs, const char *wanted)
{
    for (struct pair pair; pairs_next(&wanted, &pair);)
        if (!pairs_agree(pairs, &pair))
            return false;
    return true;
}

void pairs_append(char *pairs, const struct pair *pair)
{
    size_t used = strlen(pairs);
    if (used + (size_t)pair->key_length + (size_t)pair->value_length + 3 > PAIRS_BYTES)
        return;
    char *next = pairs + used;
    if (used)
        *next++ = ',';
    next = mempcpy(next, pair->key, (size_t)pair->key_length);
    *next++ = '=';
    *(char *)mempcpy(next, pair->value, (size_t)pair->value_length) = '\0';
}

void pairs_put(char *pairs, const char *key, const char *text, bool list)
{
    char value[PAIR_BYTES] = "";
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
        pairs_append(pairs, &(struct pair){key, value, (int)strlen(key), (int)strlen(value)});
}

struct pair_text pair_value(const struct pair *pair)
{
    struct pair_text result;
    size_t used = 0;

    for (int i = 0; i < pair->value_length && used + 1 < sizeof result.text; i++) {
        const char *next = pair->value + i;
        long byte = *next == '+' ? ',' : (unsigned char)*next;
        if (*next == '%' && i + 2 < pair->value_length && isxdigit((unsigned char)next[1]) &&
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

struct pair_text pairs_get(const char *pairs, const char *key)
{
    struct pair pair;
    return find_key(pairs, key, &pair) ? pair_value(&pair) : (struct pair_text){""};
}
