#include "spank/placement/settings.h"

#include "spank/placement/policy.h"
#include "spank/util/file.h"
#include "spank/util/numbers.h"
#include "spank/util/text.h"

#include <errno.h>
#include <ini.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { LARGEST_FILE = 256 << 10 };

static const char *const mode_names[] = {NULL, "opt-in", "observe", "default"};

struct parser {
    const char *partition;
    char *rest; /* the lines not yet read */
    int line;
    struct settings site, own, other; /* other partitions' are checked and dropped */
    int failed_line;
    struct error *error;
};

const char *site_mode_name(enum site_mode mode)
{
    return mode_names[mode ? mode : MODE_OPT_IN];
}

static int set_enabled(struct settings *settings, const char *value, struct error *error)
{
    bool on;
    if (text_to_switch(value, &on, error) < 0)
        return -1;
    settings->enabled = on ? TOGGLE_ON : TOGGLE_OFF;
    return 0;
}

static int set_mode(struct settings *settings, const char *value, struct error *error)
{
    int mode = text_to_choice(value, mode_names, COUNT_OF(mode_names), error);
    if (mode < 0)
        return -1;
    settings->mode = (enum site_mode)mode;
    return 0;
}

static int set_allowed(struct settings *settings, const char *value, struct error *error)
{
    char copy[INI_MAX_LINE], *position;
    text_format(copy, sizeof copy, "%s", value);
    settings->allowed = policy_bit(&policy_none);
    for (char *name = strtok_r(copy, ", \t", &position); name;
         name = strtok_r(NULL, ", \t", &position)) {
        const struct policy *policy = policy_find(name, error);
        if (!policy)
            return -1;
        settings->allowed |= policy_bit(policy);
    }
    return *value ? 0 : refuse(error, "name at least one policy");
}

static int set_journal(struct settings *settings, const char *value, struct error *error)
{
    if (value[0] != '/')
        return refuse(error, "'%.64s' is not an absolute path", value);
    text_format(settings->journal_dir, sizeof settings->journal_dir, "%s", value);
    return 0;
}

static int set(struct settings *settings, const char *key, const char *value, struct error *error)
{
    static const char *const keys[] = {"enabled", "mode",    "allowed", "journal_dir", "placement",
                                       "numa",    "threads", "smt",     "pin"};
    static int (*const setters[])(struct settings *, const char *, struct error *) = {
        set_enabled, set_mode, set_allowed, set_journal};
    int index = text_to_choice(key, keys, COUNT_OF(keys), error);
    if (index < 0)
        return -1;
    int status = (size_t)index < COUNT_OF(setters)
                     ? setters[index](settings, value, error)
                     : request_set(&settings->defaults, key, value, error);
    return status < 0 ? fail_within(error, "%s", keys[index]) : 0;
}

static int find_section(struct parser *parser, const char *section, const char *key,
                        struct settings **settings)
{
    char copy[INI_MAX_LINE];
    text_format(copy, sizeof copy, "%s", section);
    char *name = text_trim(copy);
    const size_t length = strlen("partition");
    *settings = &parser->site;
    if (!*name || strcasecmp(name, "site") == 0)
        return 0;
    if (strncasecmp(name, "partition", length) != 0 || !name[length] ||
        !strchr(" \t:", name[length]))
        return refuse(parser->error, "[%s] is not a section; use [site] or [partition NAME]", name);
    if (strcasecmp(key, "journal_dir") == 0)
        return refuse(parser->error, "journal_dir holds for the whole site; move it to [site]");
    *settings =
        text_equal(text_trim(name + length + 1), parser->partition) ? &parser->own : &parser->other;
    return 0;
}

/* Drops a trailing "# comment" and enclosing quotes, which inih leaves in. */
static char *plain_value(char *value)
{
    for (char *hash = strchr(value, '#'); hash; hash = strchr(hash + 1, '#'))
        if (hash == value || hash[-1] == ' ' || hash[-1] == '\t')
            *hash = '\0';
    value = text_trim(value);
    size_t length = strlen(value);
    if (length < 2 || !strchr("\"'", value[0]) || value[length - 1] != value[0])
        return value;
    value[length - 1] = '\0';
    return value + 1;
}

static int take_setting(void *context, const char *section, const char *key, const char *value)
{
    struct parser *parser = context;
    char copy[INI_MAX_LINE];
    text_format(copy, sizeof copy, "%s", value);
    struct settings *settings;
    if (find_section(parser, section, key, &settings) < 0 ||
        set(settings, key, plain_value(copy), parser->error) < 0)
        parser->failed_line = parser->line;
    return !parser->failed_line;
}

/* Feeds inih trimmed lines, so that an indented setting does not continue the one before. */
static char *next_line(char *buffer, int size, void *context)
{
    struct parser *parser = context;
    if (!parser->rest || parser->failed_line)
        return NULL;
    const char *line = text_trim(strsep(&parser->rest, "\n"));
    parser->line++;
    if (text_format(buffer, smaller(size, INI_MAX_LINE), "%s\n", strchr("#;", *line) ? "" : line))
        return buffer;
    refuse(parser->error, "the line is longer than %zu bytes", smaller(size, INI_MAX_LINE) - 2);
    parser->failed_line = parser->line;
    return NULL;
}

static void merge(struct settings *settings, const struct settings *site,
                  const struct settings *own)
{
    *settings = *site;
    settings->defaults = own->defaults;
    request_inherit(&settings->defaults, &site->defaults);
    /* The site's off switch stops everything, whatever a partition says. */
    if (own->enabled && site->enabled != TOGGLE_OFF)
        settings->enabled = own->enabled;
    if (own->mode)
        settings->mode = own->mode;
    if (own->allowed)
        settings->allowed = own->allowed;
}

int settings_read(const char *path, const char *partition, struct settings *settings,
                  struct error *error)
{
    *settings = (struct settings){0};
    if (access(path, F_OK) < 0 && errno == ENOENT)
        return 0;
    char *text = file_read_text(path, LARGEST_FILE, error);
    if (!text)
        return -1;
    struct parser parser = {.partition = partition, .rest = text, .error = error};
    int line = ini_parse_stream(next_line, &parser, take_setting, &parser);
    free(text);
    if (line < 0)
        return fail_memory(error);
    if (line && line != parser.failed_line)
        return refuse(error, "%s:%d: expected 'key = value' or '[section]'", path, line);
    if (parser.failed_line)
        return fail_within(error, "%s:%d", path, parser.failed_line);
    merge(settings, &parser.site, &parser.own);
    return 0;
}

int settings_take_argument(struct plugstack_line *line, const char *word, struct error *error)
{
    if (text_starts_with(word, "config=/"))
        line->settings_path = strchr(word, '/');
    else if (text_starts_with(word, "program=/"))
        line->program = strchr(word, '/');
    else
        return refuse(error, "'%s' is neither config=/PATH nor program=/PATH", word);
    return 0;
}
