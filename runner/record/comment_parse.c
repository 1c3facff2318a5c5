#include "runner/record/comment.h"

#include "spank/util/list.h"
#include "spank/util/text.h"

#include <stdlib.h>
#include <string.h>

/* The contexts defined so far: entries whose `workload` holds the context's name. */
typedef struct comment context_list;

int comment_add(struct comment *comment, const char *context, const char *workload,
                const char *result, struct error *error)
{
    struct entry *entries = list_make_room(comment->entries, comment->count, sizeof *entries);
    if (!entries)
        return fail_memory(error);
    struct entry *entry = (comment->entries = entries) + comment->count;
    if (!(entry->context = malloc(strlen(context) + strlen(workload) + strlen(result) + 3)))
        return fail_memory(error);
    entry->workload = stpcpy(entry->context, context) + 1;
    entry->result = stpcpy(entry->workload, workload) + 1;
    memcpy(entry->result, result, strlen(result) + 1);
    comment->count++;
    return 0;
}

void comment_release(struct comment *comment)
{
    for (size_t i = 0; i < comment->count; i++)
        free(comment->entries[i].context);
    free(comment->entries);
    free(comment->before);
    free(comment->after);
    *comment = (struct comment){0};
}

size_t comment_measurements(const struct comment *comment)
{
    size_t count = comment->more;
    for (size_t i = 0; i < comment->count; i++)
        count += *comment->entries[i].workload != '\0';
    return count;
}

static const char *find_context(const context_list *contexts, const char *name)
{
    for (size_t i = contexts->count; i-- > 0;)
        if (text_equal(contexts->entries[i].workload, name))
            return contexts->entries[i].context;
    return "";
}

/* The parent's pairs in their order, overridden, and then the new ones. */
static void inherit(const char *parent, const char *own, char *pairs)
{
    struct pair pair, other;
    pairs[0] = '\0';
    for (const char *rest = parent; pairs_next(&rest, &pair);)
        pairs_append(pairs, pairs_find(own, &pair, &other) ? &other : &pair);
    for (const char *rest = own; pairs_next(&rest, &pair);)
        if (!pairs_find(parent, &pair, &other) && !text_starts_with(pair.key, "like="))
            pairs_append(pairs, &pair);
}

static int define_context(struct comment *comment, context_list *contexts, char *item,
                          struct error *error)
{
    char inherited[PAIRS_BYTES];
    const char *name = strsep(&item, ":"), *pairs = item;
    if (!pairs)
        return 0;
    if (pairs_have(pairs, "like")) {
        inherit(find_context(contexts, pairs_get(pairs, "like").text), pairs, inherited);
        pairs = inherited;
    }
    if (comment_add(contexts, pairs, name, "", error) < 0)
        return -1;
    return pairs_have(pairs, "how") ? comment_add(comment, pairs, "", "", error) : 0;
}

/* Whatever is not understood is skipped. */
static int parse_item(struct comment *comment, context_list *contexts, char *item,
                      struct error *error)
{
    const size_t most = 1000000000;
    struct error ignored;
    if (item[0] == '@')
        return define_context(comment, contexts, item + 1, error);
    char *context = strsep(&item, "=");
    const char *key = strsep(&context, "@");
    if (item && context)
        return comment_add(comment, find_context(contexts, context), key, item, error);
    if (item && text_equal(key, "more"))
        (void)text_to_count(item, 0, most, &comment->more, &ignored);
    if (item && text_equal(key, "more-placements"))
        (void)text_to_count(item, 0, most, &comment->more_placements, &ignored);
    return 0;
}

static int parse_items(struct comment *comment, const char *body, size_t length,
                       struct error *error)
{
    context_list contexts = {0};
    char *copy = strndup(body, length);
    int status = copy ? 0 : fail_memory(error);
    for (char *rest = copy; rest && status == 0;) {
        char *item = strsep(&rest, " ");
        if (rest || !comment->cut_off)
            status = parse_item(comment, &contexts, item, error);
    }
    comment_release(&contexts);
    free(copy);
    return status;
}

static size_t body_length(const char *body)
{
    size_t length = 0;
    while (body[length] >= ' ' && body[length] <= 'z')
        length++;
    return length;
}

int comment_parse(const char *text, struct comment *comment, struct error *error)
{
    /* The last whole "dlbench/1{...}" counts, or else the last that was cut off. */
    const char *start = NULL, *end = NULL;
    for (const char *next = text; (next = strstr(next, COMMENT_OPENING)); next++) {
        const char *stop =
            next + strlen(COMMENT_OPENING) + body_length(next + strlen(COMMENT_OPENING));
        if (!end || *end != '}' || *stop == '}') {
            start = next;
            end = stop;
        }
    }
    bool whole = end && *end == '}';
    *comment = (struct comment){
        .before = whole ? strndup(text, (size_t)(start - text)) : strdup(text),
        .after = strdup(whole ? end + 1 : ""),
        .present = start != NULL,
        .cut_off = start && !whole,
    };
    if (!comment->before || !comment->after)
        return fail_memory(error);
    if (!start)
        return 0;
    start += strlen(COMMENT_OPENING);
    return parse_items(comment, start, (size_t)(end - start), error);
}
