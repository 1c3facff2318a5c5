#include "runner/measure/wrap/named_files.h"

#include "spank/util/file.h"
#include "spank/util/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_WORDS = 1024 };

json_t *file_stamp(const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return json_null();
    return json_format("%lld %lld.%09ld %lld.%09ld", (long long)status.st_size,
                       (long long)status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                       (long long)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

bool path_from(char *path, const char *base, const char *name)
{
    if (*name == '/')
        return text_format(path, PATH_MAX, "%s", name);
    return text_format(path, PATH_MAX, "%s/%s", base, name);
}

/* What /proc and /sys hold is the machine's state, not an input. */
static bool is_source(const char *path)
{
    char config[PATH_MAX];
    struct stat status;
    if (text_starts_with(path, "/proc/") || text_starts_with(path, "/sys/") ||
        text_starts_with(path, "/dev/") || stat(path, &status) < 0)
        return false;
    if (S_ISREG(status.st_mode))
        return true;
    return !text_ends_with(path, ".") && !text_ends_with(path, "./") &&
           path_from(config, path, "config.json") && file_exists(config);
}

/* The next word, in place. A quoted part may hold any character. */
static char *next_word(char **rest)
{
    static const char separators[] = " \t\n;|&<>()=,`";
    char *next = *rest + strspn(*rest, separators), *word = next, *end = next, quote = 0;
    if (!*next)
        return NULL;
    for (; *next && (quote || !strchr(separators, *next)); next++) {
        if (quote ? *next == quote : *next == '"' || *next == '\'')
            quote = (char)(quote ? 0 : *next);
        else
            *end++ = *next;
    }
    *rest = next + (*next != '\0');
    *end = '\0';
    return word;
}

static int add_file(json_t *files, const char *name, const char *base, struct error *error)
{
    char path[PATH_MAX];
    if (!*name || !path_from(path, base, name) || !is_source(path))
        return 0;
    return json_object_set_new_nocheck(files, name, file_stamp(path)) < 0 ? fail_memory(error) : 0;
}

int named_files_add(json_t *files, const char *text, const char *base, struct error *error)
{
    char *copy = strdup(text), *rest = copy, *word;
    int status = copy ? add_file(files, text, base, error) : fail_memory(error);
    for (size_t i = 0; status == 0 && i < MOST_WORDS && (word = next_word(&rest)); i++)
        status = add_file(files, word, base, error);
    free(copy);
    return status;
}

bool file_is_program(const char *path)
{
    return text_ends_with(path, ".py") || text_ends_with(path, ".sh") ||
           (!file_is_folder(path) && access(path, X_OK) == 0);
}

json_t *named_files_written(const json_t *before, json_t *after)
{
    json_t *written = json_array(), *stamp;
    const char *name;
    json_object_foreach (after, name, stamp)
        if (!json_equal(stamp, json_object_get(before, name)) && !file_is_program(name))
            written = json_grow(written, json_text(name));
    return written;
}
