#include "runner/study/campaign/queue.h"

#include "runner/formats/output.h"
#include "runner/record/command.h"
#include "runner/record/record.h"
#include "runner/study/campaign/folders.h"
#include "runner/study/campaign/script.h"
#include "runner/study/campaign/shell.h"
#include "spank/util/file.h"
#include "spank/util/numbers.h"
#include "spank/util/string_buffer.h"

#include <math.h>
#include <stdlib.h>

#define JOB_PREFIX "dlbench-"

enum { NAME_BYTES = sizeof JOB_PREFIX + 16, SUBMIT_SECONDS = 120 };

bool queue_is_absent(void)
{
    struct error error;
    char *output =
        command_run(WORDS("sinfo", "--noheader", "--summarize"), COMMAND_SECONDS, &error);
    bool absent = !output && (strstr(error.text, "not found; put") ||
                              strstr(error.text, "configuration source") ||
                              strstr(error.text, "onfiguration file"));
    free(output);
    return absent;
}

/* Takes features joined by & or commas, and alternatives joined by |. */
static bool has_features(const char *features, const char *constraint)
{
    char listed[4096], copy[1024], *choices = copy, wanted[1030];
    text_format(listed, sizeof listed, ",%s,", features);
    text_format(copy, sizeof copy, "%s", constraint);
    while (choices) {
        bool all = true;
        for (char *rest = strsep(&choices, "|"); rest && all;)
            all = text_format(wanted, sizeof wanted, ",%s,", strsep(&rest, "&,")) &&
                  strstr(listed, wanted);
        if (all)
            return true;
    }
    return false;
}

static int add_host(struct platform *platform, char *line, struct scope own, struct error *error)
{
    const char *name = strsep(&line, "|"), *partition = strsep(&line, "|"),
               *state = strsep(&line, "|");
    const char *sockets = strsep(&line, "|"), *cores = strsep(&line, "|"),
               *threads = strsep(&line, "|");
    const char *constraint = scope_text(own, "constraint", NULL);
    bool chosen = scope_list(own, "partition") || scope_list(own, "nodelist") ||
                  scope_list(own, "sbatch") || (line && text_ends_with(partition, "*"));
    if (!line || !chosen || text_starts_with(state, "d") || text_starts_with(state, "fail") ||
        text_starts_with(state, "inval") ||
        (constraint && !strpbrk(constraint, "()[]*") && !has_features(line, constraint)) ||
        text_equal(name, item_text(platform->hosts, json_array_size(platform->hosts) - 1)))
        return 0;
    size_t count = strtoul(sockets, NULL, 10) * strtoul(cores, NULL, 10);
    if (!platform->cores || count < platform->cores) {
        platform->cores = count;
        platform->threads_per_core = strtoul(threads, NULL, 10);
    }
    return json_push(platform->hosts, json_text(name), error);
}

int queue_survey(struct platform *platform, struct error *error)
{
    struct scope own = {.study = platform->section};
    const char *words[10] = {"sinfo", "--noheader", "--Node", "--format=%N|%P|%T|%X|%Y|%Z|%f"},
               **next = words + 4;
    static const char *const filters[][2] = {{"partition", "--partition"}, {"nodelist", "--nodes"}};
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        if (scope_list(own, filters[i][0])) {
            *next++ = filters[i][1];
            *next++ = scope_text(own, filters[i][0], NULL);
        }
    }
    char *output = command_run(words, COMMAND_SECONDS, error);
    int status = output ? 0 : -1;
    platform->hosts = json_array();
    for (char *rest = output; rest && status == 0;)
        status = add_host(platform, strsep(&rest, "\n"), own, error);
    free(output);
    if (status == 0 && json_array_size(platform->hosts))
        return 0;
    json_decref(platform->hosts);
    platform->hosts = NULL;
    if (status < 0)
        error_append(error, "; try again later, or run on this machine with --local");
    else
        refuse(error, "sinfo shows no usable node; check the partition, constraint and nodelist");
    return fail_within(error, "platform %s", platform->name ? platform->name : "by default");
}

static int array_path(char *path, const struct campaign *campaign, const char *name,
                      const char *ending, struct error *error)
{
    if (text_format(path, PATH_MAX, "%s/" STUDY_ARRAYS "/%s.%s", campaign->folder, name, ending))
        return 0;
    return refuse(error, "%.200s...: the path is too long", campaign->folder);
}

/* `line` is an array task's index, id, state, name and reason. Other jobs have no list of keys. */
static int add_queued(json_t *queued, const struct campaign *campaign, char *line,
                      struct error *error)
{
    const char *index = strsep(&line, "|"), *job = strsep(&line, "|"), *state = strsep(&line, "|"),
               *name = strsep(&line, "|");
    char path[PATH_MAX];
    size_t size, position = strtoul(index, NULL, 10) % INT_MAX * RUN_KEY_BYTES;
    if (!line || !text_starts_with(name, JOB_PREFIX) || strchr(name, '/') ||
        array_path(path, campaign, name, "keys", error) < 0 || !file_exists(path))
        return 0;
    char *keys = file_read(path, 1 << 20, &size, error);
    int status = keys ? 0 : -1;
    if (keys && position + RUN_KEY_BYTES <= size) {
        keys[position + RUN_KEY_BYTES - 1] = '\0';
        if (json_object_set_new_nocheck(queued, keys + position,
                                        json_pack("{so so so}", "job", json_text(job), "state",
                                                  json_text(state), "reason", json_text(line))) < 0)
            status = fail_memory(error);
    }
    free(keys);
    return status;
}

json_t *queue_read(const struct campaign *campaign, struct error *error)
{
    char *output = command_run(
        WORDS("squeue", "--noheader", "--all", "--me", "--array", "--format=%K|%i|%T|%j|%r"),
        COMMAND_SECONDS, error);
    json_t *queued = output ? json_object() : NULL;
    int status = queued ? 0 : output ? fail_memory(error) : -1;
    for (char *rest = output; rest && status == 0;)
        status = add_queued(queued, campaign, strsep(&rest, "\n"), error);
    free(output);
    if (status == 0)
        return queued;
    json_decref(queued);
    return NULL;
}

static int write_script(FILE *stream, const struct campaign *campaign,
                        struct study_run *const *runs, size_t count, struct error *error)
{
    fputs("#!/bin/sh\ncd", stream);
    shell_write_word(stream, campaign->base);
    fputs(" || exit\ncase $SLURM_ARRAY_TASK_ID in\n", stream);
    for (size_t i = 0; i < count; i++) {
        fprintf(stream, "%zu)", i);
        if (script_write_line(stream, campaign, runs[i], error) < 0)
            return -1;
        fputs(" ;;\n", stream);
    }
    fputs("esac\n", stream);
    return 0;
}

/* Leaves the script's name in `path`. */
static int write_down(char *path, const struct campaign *campaign, const char *name,
                      struct study_run *const *runs, size_t count, struct error *error)
{
    struct string_buffer buffer;
    int status =
        string_buffer_open(&buffer) ? write_script(buffer.stream, campaign, runs, count, error) : 0;
    char *script = string_buffer_close(&buffer, true), *keys = calloc(count + 1, RUN_KEY_BYTES);
    if (!script || !keys)
        status = fail_memory(error);
    for (size_t i = 0; status == 0 && i < count; i++)
        text_format(keys + i * RUN_KEY_BYTES, RUN_KEY_BYTES + 1, "%s\n", runs[i]->key);
    if (status == 0 &&
        (array_path(path, campaign, name, "keys", error) < 0 ||
         output_text(path, keys, error) < 0 || array_path(path, campaign, name, "sh", error) < 0 ||
         output_text(path, script, error) < 0))
        status = -1;
    free(keys);
    free(script);
    return status;
}

/* Takes over the list of words, which may be NULL after a failed allocation. */
static int run_words(json_t *list, struct error *error)
{
    const char **words = list ? calloc(json_array_size(list) + 1, sizeof(char *)) : NULL;
    for (size_t i = 0; words && i < json_array_size(list); i++)
        words[i] = item_text(list, i);
    char *output = words ? command_run(words, SUBMIT_SECONDS, error) : NULL;
    int status = output ? 0 : words ? -1 : fail_memory(error);
    free(output);
    free(words);
    json_decref(list);
    return status;
}

int queue_submit(const struct campaign *campaign, struct study_run *const *runs, size_t count,
                 struct error *error)
{
    char id[RECORD_ID_BYTES], name[NAME_BYTES], script[PATH_MAX];
    double longest = 0;
    if (record_new_id(id, error) < 0)
        return -1;
    text_format(name, sizeof name, JOB_PREFIX "%.16s", id);
    if (write_down(script, campaign, name, runs, count, error) < 0)
        return -1;
    for (size_t i = 0; i < count; i++)
        longest = fmax(longest, script_seconds(campaign, &runs[i]->setting));
    /* The file's own options may replace these, but not those that follow. */
    json_t *words = json_pack("[s s o o s]", "sbatch", "--no-requeue",
                              json_format("--time=%.0f", ceil(10 + 4 * longest / 60)),
                              json_format("--chdir=%s/" STUDY_LOGS, campaign->folder),
                              "--output=slurm-%A_%a.out");
    json_t *allocation = script_allocation(campaign, runs[0]);
    words = json_grow(words, json_array_extend(words, allocation) < 0
                                 ? NULL
                                 : json_format("--job-name=%s", name));
    json_decref(allocation);
    return run_words(
        json_grow(json_grow(words, json_format("--array=0-%zu", count - 1)), json_text(script)),
        error);
}

int queue_cancel(const struct campaign *campaign, struct error *error)
{
    json_t *queued = queue_read(campaign, error), *entry;
    const char *key;
    int count = queued ? (int)json_object_size(queued) : -1;
    json_t *words = count > 0 ? json_pack("[s]", "scancel") : NULL;
    json_object_foreach (queued, key, entry)
        words = json_grow(words, json_incref(json_at(entry, "job")));
    json_decref(queued);
    return count > 0 && run_words(words, error) < 0 ? -1 : count;
}
