#include "runner/record/comment.h"

#include "spank/util/numbers.h"
#include "spank/util/string_buffer.h"
#include "spank/util/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* How far back a context looks for one to inherit from. */
enum { CANDIDATE_PARENTS = 16 };

/* The pairs of `own` that `parent` does not supply. False if the parent has a key that `own`
 * lacks, which inheritance cannot take away. */
static bool difference(const char *parent, const char *own, char *pairs)
{
    struct pair pair, other;
    pairs[0] = '\0';
    for (const char *rest = parent; pairs_next(&rest, &pair);)
        if (!pairs_find(own, &pair, &other))
            return false;
    for (const char *rest = own; pairs_next(&rest, &pair);)
        if (!pairs_agree(parent, &pair))
            pairs_append(pairs, &pair);
    return true;
}

static bool same_context(const char *a, const char *b)
{
    return strlen(a) == strlen(b) &&
           (text_equal(a, b) || (pairs_include(a, b) && pairs_include(b, a)));
}

bool entry_equal(const struct entry *a, const struct entry *b)
{
    return text_equal(a->result, b->result) && text_equal(a->workload, b->workload) &&
           same_context(a->context, b->context);
}

bool comment_has(const struct comment *comment, const struct entry *entry)
{
    for (size_t i = 0; i < comment->count; i++)
        if (entry_equal(&comment->entries[i], entry))
            return true;
    return false;
}

struct context_name {
    char text[16];
};

/* a to z, then aa, ba and so on. */
static struct context_name name_of(size_t index)
{
    struct context_name name = {""};
    for (size_t used = 0, rest = index + 1; rest > 0; rest = (rest - 1) / 26)
        name.text[used++] = (char)('a' + (rest - 1) % 26);
    return name;
}

struct writer {
    FILE *out;
    const char **contexts;
    size_t count;
    const char *space;
};

static void define(struct writer *writer, const char *context)
{
    char best[PAIRS_BYTES + 32], pairs[PAIRS_BYTES];
    text_format(best, sizeof best, "%s", context);
    for (size_t i = writer->count - smaller(writer->count, CANDIDATE_PARENTS); i < writer->count;
         i++)
        if (difference(writer->contexts[i], context, pairs) &&
            strlen("like=,") + strlen(name_of(i).text) + strlen(pairs) < strlen(best))
            text_format(best, sizeof best, "like=%s,%s", name_of(i).text, pairs);
    (void)fprintf(writer->out, "%s@%s:%s", writer->space, name_of(writer->count).text, best);
    writer->contexts[writer->count++] = context;
    writer->space = " ";
}

static void write_entry(struct writer *writer, const struct entry *entry)
{
    size_t index = 0;
    while (index < writer->count && !same_context(writer->contexts[index], entry->context))
        index++;
    if (index == writer->count)
        define(writer, entry->context);
    if (*entry->workload)
        (void)fprintf(writer->out, " %s@%s=%s", entry->workload, name_of(index).text,
                      entry->result);
}

static void write_count(struct writer *writer, const char *key, size_t count)
{
    if (count == 0)
        return;
    (void)fprintf(writer->out, "%s%s=%zu", writer->space, key, count);
    writer->space = " ";
}

/* With the newest `shown` entries; it breaks off beyond `limit`. The stream remembers any failed
 * write until it is closed. */
static char *render(const struct comment *comment, size_t shown, size_t limit,
                    const char **contexts)
{
    size_t more = comment->more, more_placements = comment->more_placements;
    struct string_buffer buffer;
    if (!string_buffer_open(&buffer))
        return NULL;
    struct writer writer = {buffer.stream, contexts, 0, ""};
    bool joined = *comment->before && (!comment->present || comment->cut_off);
    (void)fprintf(writer.out, "%s%s" COMMENT_OPENING, comment->before, joined ? " " : "");
    for (size_t i = 0; i < comment->count && ftell(writer.out) <= (long)limit; i++) {
        if (i + shown >= comment->count)
            write_entry(&writer, &comment->entries[i]);
        else if (*comment->entries[i].workload)
            more++;
        else
            more_placements++;
    }
    write_count(&writer, "more", more);
    write_count(&writer, "more-placements", more_placements);
    (void)fprintf(writer.out, "}%s", comment->after);
    return string_buffer_close(&buffer, true);
}

char *comment_format(const struct comment *comment, size_t limit, struct error *error)
{
    const size_t shortest_entry = 8;
    const char **contexts = calloc(comment->count + 1, sizeof *contexts);
    char *best = NULL;
    bool sound = contexts != NULL;
    /* Tries to show everything, and otherwise searches for the most that fit. */
    size_t low = 0, end = smaller(comment->count, limit / shortest_entry) + 1;
    for (size_t shown = end - 1; sound && low < end; shown = (low + end) / 2) {
        char *text = render(comment, shown, limit, contexts);
        sound = text != NULL;
        if (text && strlen(text) <= limit) {
            free(best);
            best = text;
            low = shown + 1;
        } else {
            free(text);
            end = shown;
        }
    }
    free(contexts);
    if (sound && best)
        return best;
    free(best);
    if (sound)
        refuse(error, "the job's own comment leaves no room in Slurm's %zu bytes; shorten it",
               limit);
    else
        fail_memory(error);
    return NULL;
}
