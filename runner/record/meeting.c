/* Each note has one writer and one reader, who removes it:
 *   ready.RANK   a task has warmed up; it holds a fresh token
 *   go.TOKEN     the chair's answer, with the agenda and the time to start
 *   done.TOKEN   the task's record
 * Only left.RANK, from a task that gave up, is read by all. Tokens keep one measurement's notes
 * from another's, and expiry times those of an earlier job with the same id. */
#include "runner/record/meeting.h"

#include "runner/formats/output.h"
#include "runner/record/journal.h"
#include "runner/record/record.h"
#include "spank/util/clock.h"
#include "spank/util/file.h"
#include "spank/util/text.h"

#include <dirent.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

static const double poll_seconds = 0.02, lead_seconds = 0.1, farewell_seconds = 600;

struct member {
    char token[RECORD_ID_BYTES]; /* empty unless it takes part in the measurement at hand */
    bool gone;
};

struct meeting {
    char folder[PATH_MAX];
    size_t tasks, rank;
    struct member members[];
};

struct path {
    char text[PATH_MAX];
};

static struct path token_note(const struct meeting *meeting, const char *kind, const char *token)
{
    struct path path;
    text_format(path.text, sizeof path.text, "%s/%s.%s", meeting->folder, kind, token);
    return path;
}

static struct path rank_note(const struct meeting *meeting, const char *kind, size_t rank)
{
    char number[24];
    text_format(number, sizeof number, "%zu", rank);
    return token_note(meeting, kind, number);
}

/* Takes over the note. The folder may vanish in between, as whoever ends first tidies it away. */
static int post(const struct meeting *meeting, struct path path, json_t *note, struct error *error)
{
    char *text = note ? json_line(note) : NULL;
    int status = fail_memory(error);
    for (int attempt = 0; text && status < 0 && attempt < 3; attempt++)
        if (file_make_folder(meeting->folder, error) == 0)
            status = output_text(path.text, text, error);
    free(text);
    json_decref(note);
    return status;
}

static json_t *peek(struct path path)
{
    struct error ignored;
    json_t *note = json_read_file(path.text, &ignored);
    if (!(json_figure_at(note, "expires") < clock_wall()))
        return note;
    json_decref(note);
    return NULL;
}

static json_t *take(struct path path)
{
    json_t *note = peek(path);
    if (note)
        (void)unlink(path.text);
    return note;
}

static bool has_left(struct meeting *meeting, size_t rank)
{
    json_t *note = meeting->members[rank].gone ? NULL : peek(rank_note(meeting, "left", rank));
    meeting->members[rank].gone |= note != NULL;
    json_decref(note);
    return meeting->members[rank].gone;
}

/* Opening the folder makes an NFS client forget that a name was missing from it. */
static void pause_and_refresh(const struct meeting *meeting)
{
    clock_sleep(poll_seconds);
    DIR *listing = opendir(meeting->folder);
    if (listing)
        closedir(listing);
}

struct meeting *meeting_create(const struct job *job, const char *root, struct error *error)
{
    struct meeting *meeting = calloc(1, sizeof *meeting + job->tasks * sizeof(struct member));
    if (!meeting) {
        fail_memory(error);
        return NULL;
    }
    meeting->tasks = job->tasks;
    meeting->rank = job->rank;
    if (journal_id_folder(meeting->folder, root, job->cluster, job->leader_id, error) < 0) {
        free(meeting);
        return NULL;
    }
    text_append(meeting->folder, sizeof meeting->folder, "/meeting-%ld-%s", job->restarts,
                job->step);
    (void)unlink(rank_note(meeting, "left", job->rank).text);
    return meeting;
}

void meeting_destroy(struct meeting *meeting, bool early)
{
    struct error ignored;
    if (meeting && early)
        (void)post(meeting, rank_note(meeting, "left", meeting->rank),
                   json_pack("{sf}", "expires", clock_wall() + farewell_seconds), &ignored);
    else if (meeting)
        (void)rmdir(meeting->folder);
    free(meeting);
}

static size_t call_roll(struct meeting *meeting)
{
    size_t missing = 0;
    for (size_t rank = 1; rank < meeting->tasks; rank++) {
        struct member *member = &meeting->members[rank];
        json_t *note = *member->token ? NULL : take(rank_note(meeting, "ready", rank));
        if (json_text_at(note, "token"))
            text_format(member->token, sizeof member->token, "%s", json_text_at(note, "token"));
        json_decref(note);
        missing += !*member->token && !has_left(meeting, rank);
    }
    return missing;
}

static int chair_start(struct meeting *meeting, json_t *agenda, double patience,
                       struct error *error)
{
    if (file_make_folder(meeting->folder, error) < 0)
        return -1;
    for (double deadline = clock_steady() + patience;
         call_roll(meeting) && clock_steady() < deadline;)
        pause_and_refresh(meeting);
    double start = clock_wall() + lead_seconds + 0.002 * (double)meeting->tasks;
    for (size_t rank = 1; rank < meeting->tasks; rank++) {
        struct member *member = &meeting->members[rank];
        member->gone = !*member->token;
        if (!member->gone &&
            post(meeting, token_note(meeting, "go", member->token),
                 json_pack("{sf sO}", "start", start, "agenda", agenda), error) < 0)
            return -1;
    }
    clock_sleep(start - clock_wall());
    return 0;
}

static int member_start(struct meeting *meeting, json_t *agenda, double patience,
                        struct error *error)
{
    char *token = meeting->members[meeting->rank].token;
    struct path ready = rank_note(meeting, "ready", meeting->rank);
    /* The chair may be slow itself, and then wait for another task. */
    double wait = 2 * patience, deadline = clock_steady() + wait;
    if (record_new_id(token, error) < 0 ||
        post(meeting, ready, json_pack("{ss sf}", "token", token, "expires", clock_wall() + wait),
             error))
        return -1;
    json_t *go;
    while (!(go = take(token_note(meeting, "go", token))) && !has_left(meeting, 0) &&
           clock_steady() < deadline)
        pause_and_refresh(meeting);
    if (!go) {
        (void)unlink(ready.text);
        meeting->members[0].gone = true;
        return fail(error, "task 0 did not come to %s; all nodes must share that folder",
                    meeting->folder);
    }
    int status = json_object_update(agenda, json_at(go, "agenda")) < 0 ? fail_memory(error) : 0;
    /* A clock that is behind the chair's must not hold this task back. */
    clock_sleep(fmin(json_figure_at(go, "start") - clock_wall(),
                     lead_seconds + 0.002 * (double)meeting->tasks));
    json_decref(go);
    return status;
}

int meeting_start(struct meeting *meeting, json_t *agenda, double patience, struct error *error)
{
    for (size_t rank = 0; rank < meeting->tasks; rank++)
        meeting->members[rank].token[0] = '\0';
    int status = (meeting->rank ? member_start : chair_start)(meeting, agenda, patience, error);
    if (status < 0)
        meeting->members[meeting->rank].token[0] = '\0';
    return status;
}

static size_t collect(struct meeting *meeting, json_t *records)
{
    size_t missing = 0;
    for (size_t rank = 1; rank < meeting->tasks; rank++) {
        char *token = meeting->members[rank].token;
        bool left = *token && has_left(meeting, rank);
        json_t *record = *token ? take(token_note(meeting, "done", token)) : NULL;
        if ((record && json_array_set_new(records, rank, record) == 0) || left)
            token[0] = '\0';
        missing += *token != '\0';
    }
    return missing;
}

json_t *meeting_finish(struct meeting *meeting, json_t *record, double patience,
                       struct error *error)
{
    const char *token = meeting->members[meeting->rank].token;
    json_t *records = json_array();
    for (size_t rank = 0; meeting->rank == 0 && rank < meeting->tasks; rank++)
        records = json_grow(records, rank ? json_null() : json_incref(record));
    if (!records) {
        fail_memory(error);
    } else if (meeting->rank == 0) {
        for (double deadline = clock_steady() + patience;
             collect(meeting, records) && clock_steady() < deadline;)
            pause_and_refresh(meeting);
    } else if (*token &&
               post(meeting, token_note(meeting, "done", token), json_incref(record), error)) {
        warn_user("task %zu cannot hand its result to task 0: %s", meeting->rank, error->text);
    }
    return records;
}
