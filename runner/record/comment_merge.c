/* Several journals may write to one comment: those of nodes that share no home, for example. */
#include "runner/record/comment.h"

#include "spank/util/numbers.h"
#include "spank/util/text.h"

#include <stdlib.h>
#include <string.h>

/* An earlier release wrote fewer keys for the same record. */
static bool stands_for(const struct entry *written, const struct entry *own)
{
    return text_equal(written->result, own->result) &&
           text_equal(written->workload, own->workload) &&
           pairs_include(own->context, written->context);
}

/* Adds the comment's entries that the journal does not have; equal ones are paired off. */
static int add_foreign(struct comment *merged, const struct comment *comment,
                       const struct comment *journal, struct error *error)
{
    bool *paired = calloc(journal->count + 1, sizeof *paired);
    int status = paired ? 0 : fail_memory(error);
    for (size_t i = 0; status == 0 && i < comment->count && !comment->cut_off; i++) {
        const struct entry *entry = &comment->entries[i];
        size_t match = 0;
        while (match < journal->count &&
               (paired[match] || !stands_for(entry, &journal->entries[match])))
            match++;
        paired[match] = true;
        if (match == journal->count)
            status = comment_add(merged, entry->context, entry->workload, entry->result, error);
    }
    free(paired);
    return status;
}

int comment_merge(struct comment *comment, const struct comment *journal, size_t published,
                  struct error *error)
{
    struct comment merged = {.present = comment->present, .cut_off = comment->cut_off};
    size_t counted = comment->cut_off ? 0 : comment_measurements(comment);
    size_t own = comment_measurements(journal);
    int status = add_foreign(&merged, comment, journal, error);
    size_t foreign = comment_measurements(&merged);
    if (foreign > 0 || counted > own) {
        size_t unpublished = own - smaller(published, own);
        size_t all = larger(counted + unpublished, own + foreign);
        merged.more = all - own - foreign;
    }
    merged.more += journal->more;
    merged.more_placements = journal->more_placements;
    for (size_t i = 0; status == 0 && i < journal->count; i++) {
        const struct entry *entry = &journal->entries[i];
        status = comment_add(&merged, entry->context, entry->workload, entry->result, error);
    }
    merged.before = comment->before;
    merged.after = comment->after;
    comment->before = comment->after = NULL;
    comment_release(comment);
    *comment = merged;
    return status;
}
