#include "runner/record/publish.h"

#include "runner/record/digest.h"
#include "runner/record/journal.h"
#include "spank/util/clock.h"
#include "spank/util/file.h"
#include "spank/util/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum { LOCK_SECONDS = 60, UNLOCKED_ATTEMPTS = 6 };

/* The file also holds how many of the journal's measurements have been published. */
struct lock {
    int descriptor; /* -1 if it cannot be opened */
    bool held;
};

/* The kernel drops a dead holder's lock. A file system without locks leaves it not held. */
static struct lock lock_take(const char *folder, double seconds)
{
    struct lock lock = {.descriptor = -1};
    struct error ignored;
    char path[PATH_MAX];
    if (file_make_folder(folder, &ignored) == 0 && file_join(path, folder, "lock", &ignored) == 0)
        lock.descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    for (double deadline = clock_steady() + seconds; lock.descriptor >= 0; clock_sleep(0.01)) {
        lock.held = flock(lock.descriptor, LOCK_EX | LOCK_NB) == 0;
        if (lock.held || (errno != EWOULDBLOCK && errno != EINTR) || clock_steady() >= deadline)
            break;
    }
    return lock;
}

static void lock_release(struct lock lock)
{
    if (lock.descriptor >= 0)
        close(lock.descriptor);
}

static size_t read_published(struct lock lock)
{
    char text[24] = "";
    bool read = lock.descriptor >= 0 && pread(lock.descriptor, text, sizeof text - 1, 0) > 0;
    return read ? strtoul(text, NULL, 10) : 0;
}

/* The count only refines `more=` between journals that are not shared, so losing it is no fault. */
static bool write_published(struct lock lock, size_t count)
{
    char text[24];
    text_format(text, sizeof text, "%-20zu\n", count);
    return lock.descriptor >= 0 && pwrite(lock.descriptor, text, strlen(text), 0) > 0;
}

static int read_digest(const char *folder, json_t *extra, struct comment *digest,
                       struct error *error)
{
    json_t *records = journal_read(folder, error);
    if (!records && extra)
        records = json_array();
    int status = records ? 0 : -1;
    if (status == 0 && extra)
        status = json_push(records, json_incref(extra), error);
    if (status == 0)
        status = digest_add(digest, records, error);
    json_decref(records);
    return status;
}

/* Returns 1 if it changed the comment, and 0 if that was right already. */
static int update(struct job *job, const char *folder, json_t *unsaved, struct lock lock,
                  struct error *error)
{
    struct comment digest = {0}, comment = {0};
    char *old = NULL, *new = NULL;
    int status = -1;
    if (job_query(job, &old, error) == 0 && read_digest(folder, unsaved, &digest, error) == 0 &&
        comment_parse(old, &comment, error) == 0 &&
        digest_merge(&comment, &digest, read_published(lock), error) == 0 &&
        (new = comment_format(&comment, COMMENT_BYTES, error)))
        status = text_equal(old, new) ? 0 : job_set_comment(job, new, error) < 0 ? -1 : 1;
    if (status >= 0)
        write_published(lock, comment_measurements(&digest) - (unsaved != NULL));
    comment_release(&digest);
    comment_release(&comment);
    free(old);
    free(new);
    return status;
}

/* Without a lock another writer may overwrite this one, so it looks again until nothing changes. */
static int update_until_stable(struct job *job, const char *folder, json_t *unsaved,
                               struct lock lock, struct error *error)
{
    int status = update(job, folder, unsaved, lock, error);
    for (int attempt = 1; status == 1 && !lock.held && !unsaved && attempt < UNLOCKED_ATTEMPTS;
         attempt++) {
        clock_sleep(0.05 * attempt + getpid() % 16 * 0.005);
        status = update(job, folder, NULL, lock, error);
    }
    return status < 0 ? -1 : 0;
}

int publish(struct job *job, const char *root, json_t *unsaved, struct error *error)
{
    char folder[PATH_MAX];
    if ((job->submit_time < 0 && job_query(job, NULL, error) < 0) ||
        journal_folder(folder, root, job, error) < 0)
        return -1;
    struct lock lock = lock_take(folder, LOCK_SECONDS);
    int status = update_until_stable(job, folder, unsaved, lock, error);
    lock_release(lock);
    return status;
}

static bool is_news(const char *folder, json_t *record, bool once)
{
    struct comment without = {0}, with = {0};
    struct error ignored;
    bool news =
        read_digest(folder, NULL, &without, &ignored) < 0 || without.count == 0 ||
        (!once && read_digest(folder, record, &with, &ignored) == 0 && with.count > without.count);
    comment_release(&without);
    comment_release(&with);
    return news;
}

int publish_placement(struct job *job, const char *root, json_t *record, bool once,
                      struct error *error)
{
    char folder[PATH_MAX];
    if (journal_folder(folder, root, job, error) < 0)
        return -1;
    struct lock lock = lock_take(folder, LOCK_SECONDS);
    int status = 0;
    if (is_news(folder, record, once)) {
        bool saved = journal_append(folder, record, error) == 0;
        status = update_until_stable(job, folder, saved ? NULL : record, lock, error);
    }
    lock_release(lock);
    return status;
}

int publish_check_locks(const char *folder, struct error *error)
{
    struct lock first = lock_take(folder, 1);
    int status = 0;
    if (first.descriptor < 0)
        status = fail(error, "cannot write in %s: %s", folder, strerror(errno));
    else if (!first.held)
        status = fail(error, "cannot lock a file in %s: %s", folder, strerror(errno));
    struct lock second = lock_take(folder, 0);
    if (status == 0 && second.held)
        status = fail(error, "a lock in %s does not keep a second writer out", folder);
    lock_release(first);
    lock_release(second);
    return status;
}
