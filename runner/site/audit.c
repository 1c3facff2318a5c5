#include "runner/site/audit.h"

#include "runner/record/history.h"
#include "runner/site/slow_nodes.h"
#include "spank/util/text.h"

#include <stdlib.h>
#include <string.h>

struct audit {
    size_t jobs, jobs_with_dlbench, cut_off, measurements, invalid;
    json_t *policies; /* "PARTITION POLICY" -> its row */
    json_t *departures, *oversubscribed;
    json_t *speeds;
};

/* What has been counted for the job at hand, which may have many entries. */
struct visit {
    struct audit *audit;
    const struct job_row *row;
    char policies[1024];
    bool departed, oversubscribed;
};

struct audit *audit_create(struct error *error)
{
    struct audit *audit = calloc(1, sizeof *audit);
    if (audit && (audit->policies = json_object()) && (audit->departures = json_array()) &&
        (audit->oversubscribed = json_array()) && (audit->speeds = json_object()))
        return audit;
    audit_destroy(audit);
    fail_memory(error);
    return NULL;
}

void audit_destroy(struct audit *audit)
{
    if (!audit)
        return;
    json_decref(audit->policies);
    json_decref(audit->departures);
    json_decref(audit->oversubscribed);
    json_decref(audit->speeds);
    free(audit);
}

static json_t *whole(double count)
{
    return json_count(count >= 0 ? (long long)count : -1);
}

static int count_policy(struct visit *visit, const struct measurement *entry, struct error *error)
{
    /* sacct's own column cannot be edited, so it comes first. */
    const char *partition = visit->row->cells[COLUMN_PARTITION];
    const char *policy = entry->policy ? entry->policy : "unknown";
    if (!*partition && entry->partition)
        partition = entry->partition;
    char key[3 * PAIR_BYTES];
    text_format(key, sizeof key, "\n%s %s\n", partition, policy);
    if (strstr(visit->policies, key))
        return 0;
    text_append(visit->policies, sizeof visit->policies, "%s", key);
    json_t *jobs = json_object_get(json_object_get(visit->audit->policies, key), "jobs");
    int status =
        jobs
            ? json_integer_set(jobs, json_integer_value(jobs) + 1)
            : json_object_set_new_nocheck(visit->audit->policies, key,
                                          json_pack("{so so si}", "partition", json_text(partition),
                                                    "policy", json_text(policy), "jobs", 1));
    return status < 0 ? fail_memory(error) : 0;
}

/* A list's length, without building the set. */
static long count_cpus(const char *list)
{
    long count = 0;
    for (char *next = (char *)list; *next; next += *next != '\0') {
        long first = (long)(strtoul(next, &next, 10) & 0xffff);
        count += *next == '-' ? (long)(strtoul(next + 1, &next, 10) & 0xffff) - first + 1 : 1;
    }
    return count;
}

static bool is_oversubscribed(const struct measurement *entry)
{
    return entry->oversubscribed == FLAG_YES ||
           (entry->planned_cpus && entry->threads > (double)count_cpus(entry->planned_cpus));
}

static json_t *name_job(const struct job_row *row)
{
    return json_pack("{so so}", "job_id", json_text(row->cells[COLUMN_JOB]), "user",
                     json_text(row->cells[COLUMN_USER]));
}

/* A comment has one list of CPUs, which stands for both the planned and the observed ones. */
static int add_entry(struct visit *visit, struct measurement *entry, struct error *error)
{
    struct audit *audit = visit->audit;
    int status = count_policy(visit, entry, error);
    audit->invalid += entry->valid == FLAG_NO;
    if (!visit->departed && entry->departed_from) {
        json_t *row = name_job(visit->row);
        row = json_with(row, "policy", json_text(entry->policy));
        row = json_with(row, "planned_cpus", json_text(entry->departed_from));
        row = json_with(row, "observed_cpus", json_text(entry->planned_cpus));
        status |= json_push(audit->departures, row, error);
        visit->departed = true;
    }
    if (!visit->oversubscribed && is_oversubscribed(entry)) {
        json_t *row = name_job(visit->row);
        row = json_with(row, "threads", whole(entry->threads));
        row = json_with(row, "tasks", whole(entry->tasks));
        row = json_with(row, "cpus", json_text(entry->planned_cpus));
        status |= json_push(audit->oversubscribed, row, error);
        visit->oversubscribed = true;
    }
    return entry->valid != FLAG_NO && status == 0 ? speeds_add(audit->speeds, entry, error)
                                                  : status;
}

int audit_add(void *context, const struct job_row *row, struct error *error)
{
    struct visit visit = {.audit = context, .row = row};
    struct comment comment;
    struct measurements entries = {0};
    int status = comment_parse(row->cells[COLUMN_COMMENT], &comment, error);
    visit.audit->jobs++;
    visit.audit->jobs_with_dlbench += comment.present;
    visit.audit->cut_off += comment.cut_off;
    visit.audit->measurements += comment_measurements(&comment);
    if (status == 0)
        status = history_expand(row, &comment, &entries, error);
    for (size_t i = 0; status == 0 && i < entries.count; i++)
        status = add_entry(&visit, entries.items[i], error);
    measurements_release(&entries);
    comment_release(&comment);
    return status;
}

static int by_partition_and_policy(const void *a, const void *b)
{
    const json_t *x = *(json_t *const *)a, *y = *(json_t *const *)b;
    int order = strcmp(json_text_at(x, "partition"), json_text_at(y, "partition"));
    return order ? order : strcmp(json_text_at(x, "policy"), json_text_at(y, "policy"));
}

json_t *audit_report(const struct audit *audit, struct error *error)
{
    const char *key;
    json_t *row, *policies = json_array();
    json_object_foreach (audit->policies, key, row)
        policies = json_grow(policies, json_incref(row));
    json_t *report = json_pack(
        "{sI sI sI sI sI so sO sO so ss}", "jobs", (json_int_t)audit->jobs, "jobs_with_dlbench",
        (json_int_t)audit->jobs_with_dlbench, "cut_off", (json_int_t)audit->cut_off, "measurements",
        (json_int_t)audit->measurements, "invalid", (json_int_t)audit->invalid, "policies",
        json_sorted(policies, by_partition_and_policy), "departures", audit->departures,
        "oversubscribed", audit->oversubscribed, "slow_nodes", speeds_slow_nodes(audit->speeds),
        "note", AUDIT_CAVEAT);
    if (!report)
        fail_memory(error);
    return report;
}
