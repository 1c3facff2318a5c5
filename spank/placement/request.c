#include "spank/placement/request.h"

#include "spank/placement/bitmap.h"
#include "spank/placement/policy.h"
#include "spank/util/numbers.h"
#include "spank/util/text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum key { KEY_PLACEMENT, KEY_NUMA, KEY_THREADS, KEY_SMT, KEY_PIN, KEY_NEAR };

const char *const request_keys[REQUEST_KEY_COUNT] = {"placement", "numa", "threads",
                                                     "smt",       "pin",  "near"};

static const char *const memory_names[] = {NULL,        "local", "bind",   "interleave",
                                           "preferred", "hbm",   "remote", "none"};

const char *memory_policy_name(enum memory_policy memory)
{
    return memory_names[memory];
}

static int set_nodes(struct request *request, const char *nodes, struct error *error)
{
    if (request->memory == MEMORY_LOCAL || request->memory == MEMORY_NONE)
        return refuse(error, "%s takes no list of nodes; use bind:%.64s",
                      memory_names[request->memory], nodes);
    if (!text_format(request->nodes, sizeof request->nodes, "%s", nodes))
        return refuse(error, "the list of nodes is too long; write it with ranges like 0-7");
    if (text_equal(nodes, "all"))
        return 0;
    hwloc_bitmap_t parsed = bitmap_parse(nodes, error);
    hwloc_bitmap_free(parsed);
    return parsed ? 0 : -1;
}

static int set_memory(struct request *request, const char *value, struct error *error)
{
    char name[65];
    size_t length = strcspn(value, ":");
    text_format(name, sizeof name, "%.*s", (int)smaller(length, sizeof name), value);
    int index = text_to_choice(name, memory_names, COUNT_OF(memory_names), error);
    if (index < 0)
        return -1;
    request->memory = (enum memory_policy)index;
    request->nodes[0] = '\0';
    return value[length] ? set_nodes(request, value + length + 1, error) : 0;
}

static int set_threads(struct request *request, const char *value, struct error *error)
{
    request->threads = THREADS_AUTO;
    if (strcasecmp(value, "auto") == 0 ||
        text_to_count(value, 1, BITMAP_LIMIT, &request->threads, error) == 0)
        return 0;
    error_append(error, ", or auto");
    return -1;
}

static int set_toggle(enum toggle *toggle, const char *value, struct error *error)
{
    bool on;
    if (text_to_switch(value, &on, error) < 0)
        return -1;
    *toggle = on ? TOGGLE_ON : TOGGLE_OFF;
    return 0;
}

static int set_near(struct request *request, const char *value, struct error *error)
{
    const char *odd = value;
    while (isalnum((unsigned char)*odd) || (*odd && strchr("_-.:", *odd)))
        odd++;
    if (*odd || !*value || !text_format(request->near, sizeof request->near, "%s", value))
        return refuse(
            error,
            "'%.64s' is not gpu, nic, or a device's name like mlx5_0; dlbench probe lists them",
            value);
    return 0;
}

static int set_field(struct request *request, const char *key, const char *value,
                     struct error *error)
{
    switch (text_to_choice(key, request_keys, REQUEST_KEY_COUNT, error)) {
    case KEY_PLACEMENT:
        return (request->policy = policy_find(value, error)) ? 0 : -1;
    case KEY_NUMA:
        return set_memory(request, value, error);
    case KEY_THREADS:
        return set_threads(request, value, error);
    case KEY_SMT:
        return set_toggle(&request->smt, value, error);
    case KEY_PIN:
        return set_toggle(&request->pin, value, error);
    case KEY_NEAR:
        return set_near(request, value, error);
    default:
        return -1;
    }
}

int request_set(struct request *request, const char *key, const char *value, struct error *error)
{
    struct request changed = *request;
    if (set_field(&changed, key, value, error) < 0)
        return -1;
    *request = changed;
    return 0;
}

void request_get(const struct request *request, const char *key, char value[REQUEST_VALUE_BYTES])
{
    static const char *const toggles[] = {"", "off", "on"};
    const size_t size = REQUEST_VALUE_BYTES;
    struct error ignored;
    int index = text_to_choice(key, request_keys, REQUEST_KEY_COUNT, &ignored);
    value[0] = '\0';
    if (index == KEY_PLACEMENT && request->policy)
        text_format(value, size, "%s", request->policy->name);
    else if (index == KEY_NUMA && request->memory)
        text_format(value, size, "%s%s%s", memory_names[request->memory],
                    *request->nodes ? ":" : "", request->nodes);
    else if (index == KEY_THREADS && request->threads == THREADS_AUTO)
        text_format(value, size, "auto");
    else if (index == KEY_THREADS && request->threads)
        text_format(value, size, "%zu", request->threads);
    else if (index == KEY_NEAR)
        text_format(value, size, "%s", request->near);
    else if (index == KEY_SMT || index == KEY_PIN)
        text_format(value, size, "%s", toggles[index == KEY_SMT ? request->smt : request->pin]);
}

void request_inherit(struct request *request, const struct request *defaults)
{
    if (!request->policy)
        request->policy = defaults->policy;
    if (!request->memory) {
        request->memory = defaults->memory;
        memcpy(request->nodes, defaults->nodes, sizeof request->nodes);
    }
    if (!request->threads)
        request->threads = defaults->threads;
    if (!request->smt)
        request->smt = defaults->smt;
    if (!request->pin)
        request->pin = defaults->pin;
    if (!*request->near)
        memcpy(request->near, defaults->near, sizeof request->near);
}

void request_complete(struct request *request)
{
    bool shapes_cpus =
        request->threads || request->smt || request->pin == TOGGLE_ON || *request->near;
    if (!request->policy)
        request->policy = shapes_cpus ? &policy_compact : &policy_none;
}

bool request_is_empty(const struct request *request)
{
    return !request->policy && !request->memory && !request->threads && !request->smt &&
           !request->pin && !*request->near;
}

size_t request_threads(const struct request *request)
{
    return request->threads == THREADS_AUTO ? 0 : request->threads;
}
