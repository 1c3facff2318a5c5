#include "runner/study/campaign/keys.h"

#include "spank/placement/request.h"
#include "spank/util/numbers.h"
#include "spank/util/selection.h"
#include "spank/util/text.h"

#include <ctype.h>
#include <string.h>

static void lower(char *text)
{
    for (; *text; text++)
        *text = (char)tolower((unsigned char)*text);
}

static int check_count(const struct key *key, char *value, struct error *error)
{
    size_t count;
    return text_to_count(value, (size_t)key->lowest, (size_t)key->highest, &count, error);
}

static int check_number(const struct key *key, char *value, struct error *error)
{
    double number;
    if (strchr(value, ','))
        *strchr(value, ',') = '.';
    return text_to_real(value, key->lowest, key->highest, &number, error);
}

static int check_switch(const struct key *key, char *value, struct error *error)
{
    bool on;
    (void)key;
    return text_to_switch(value, &on, error);
}

static int check_choice(const struct key *key, char *value, struct error *error)
{
    lower(value);
    return text_to_choice(value, key->choices, COUNT_OF(key->choices), error) < 0 ? -1 : 0;
}

static int check_threads(const struct key *key, char *value, struct error *error)
{
    lower(value);
    return request_set(&(struct request){0}, key->name, value, error);
}

/* POLICY, or POLICY/NUMA. */
static int check_placement(const struct key *key, char *value, struct error *error)
{
    struct request request = {0};
    char policy[REQUEST_VALUE_BYTES];
    const char *slash = strchr(value, '/');
    (void)key;
    lower(value);
    text_format(policy, sizeof policy, "%.*s", (int)strcspn(value, "/"), value);
    return request_set(&request, "placement", policy, error) < 0 ||
                   (slash && request_set(&request, "numa", slash + 1, error) < 0)
               ? -1
               : 0;
}

static int check_tag(const struct key *key, char *value, struct error *error)
{
    (void)key;
    return selection_check_tag(value, error);
}

static int check_built_in(const struct key *key, char *value, struct error *error)
{
    (void)key;
    return selection_parse(value, &(struct selection){0}, error);
}

enum {
    STUDY = 1 << SECTION_STUDY,
    PLATFORM = 1 << SECTION_PLATFORM,
    WORKLOAD = 1 << SECTION_WORKLOAD,
    SWEEP = STUDY | 1 << SECTION_SWEEP,
    ANY_RUN = SWEEP | WORKLOAD,
};

/* clang-format off */
#define PLAIN(name, sections, form, check) {name, sections, form, check, 0, 0, {0}}
#define COUNT(name, sections, form, lowest, highest) {name, sections, form, check_count, lowest, highest, {0}}
#define NUMBER(name, sections, lowest, highest) {name, sections, FORM_ONE, check_number, lowest, highest, {0}}
#define CHOICE(name, form, ...) {name, ANY_RUN, form, check_choice, 0, 0, {__VA_ARGS__}}

static const struct key keys[] = {
    PLAIN("workloads", SWEEP, FORM_LIST, NULL),
    CHOICE("engines", FORM_LIST, "native", "openblas", "onnxruntime"),
    PLAIN("placements", ANY_RUN, FORM_LIST, check_placement),
    CHOICE("smt", FORM_LIST, "off", "on"),
    PLAIN("threads", ANY_RUN, FORM_LIST, check_threads),
    COUNT("instances", ANY_RUN, FORM_LIST, 1, 16384),
    COUNT("nodes", ANY_RUN, FORM_LIST, 1, 16384),
    COUNT("batch", ANY_RUN, FORM_LIST, 1, 4096),
    CHOICE("size", FORM_ONE, "full", "small"),
    CHOICE("scenario", FORM_ONE, "offline", "single-stream", "server"),
    NUMBER("latency_bound", ANY_RUN, 0.001, 1e7),
    NUMBER("duration", ANY_RUN, 0.001, 86400),
    COUNT("repeats", ANY_RUN, FORM_ONE, 1, SELECTION_MOST_REPEATS),
    COUNT("jobs", ANY_RUN, FORM_ONE, 1, 10000),
    COUNT("across_nodes", ANY_RUN, FORM_ONE, 1, 10000),
    PLAIN("tag", ANY_RUN, FORM_VERBATIM, check_tag),
    PLAIN("exclusive", STUDY, FORM_ONE, check_switch),
    COUNT("queue", STUDY, FORM_ONE, 1, 1000),
    COUNT("seed", STUDY, FORM_ONE, 0, 4294967295),
    PLAIN("tune", STUDY, FORM_ONE, check_switch),
    PLAIN("probe", STUDY, FORM_ONE, check_switch),
    PLAIN("corun", STUDY, FORM_LIST, check_built_in),
    PLAIN("partition", PLATFORM, FORM_ONE, NULL),
    PLAIN("constraint", PLATFORM, FORM_ONE, NULL),
    PLAIN("nodelist", PLATFORM, FORM_ONE, NULL),
    PLAIN("sbatch", STUDY | PLATFORM, FORM_WORDS, NULL),
    PLAIN("model", WORKLOAD, FORM_VERBATIM, NULL),
    PLAIN("command", WORKLOAD, FORM_VERBATIM, NULL),
    PLAIN("metric", WORKLOAD, FORM_VERBATIM, NULL),
    PLAIN("options", WORKLOAD, FORM_WORDS, NULL),
    NUMBER("minutes", WORKLOAD, 0.01, 100000),
};
/* clang-format on */

const struct key *key_find(const char *name, enum section_kind kind, struct error *error)
{
    const char *allowed[COUNT_OF(keys)] = {0};
    char plain[64];
    text_format(plain, sizeof plain, "%s", name);
    for (char *mark; (mark = strpbrk(plain, "- "));)
        *mark = '_';
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (!(keys[i].sections >> kind & 1))
            continue;
        allowed[i] = keys[i].name;
        if (keys[i].form == FORM_LIST && text_ends_with(keys[i].name, "s") &&
            strlen(plain) + 1 == strlen(keys[i].name) &&
            strncasecmp(plain, keys[i].name, strlen(plain)) == 0)
            return &keys[i];
    }
    int index = text_to_choice(plain, allowed, COUNT_OF(allowed), error);
    return index < 0 ? NULL : &keys[index];
}
