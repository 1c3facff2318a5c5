/* A placement as it is asked for. Zero means "not said" in every field. */
#ifndef DLBENCH_REQUEST_H
#define DLBENCH_REQUEST_H

#include "spank/util/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum memory_policy {
    MEMORY_UNSET,
    MEMORY_LOCAL,
    MEMORY_BIND,
    MEMORY_INTERLEAVE,
    MEMORY_PREFERRED,
    MEMORY_HBM,
    MEMORY_REMOTE,
    MEMORY_NONE,
};

enum toggle { TOGGLE_UNSET, TOGGLE_OFF, TOGGLE_ON };

#define THREADS_AUTO SIZE_MAX
enum { REQUEST_VALUE_BYTES = 160, REQUEST_KEY_COUNT = 6 };

struct request {
    const struct policy *policy;
    enum memory_policy memory;
    char nodes[128]; /* a Linux list, "all", or empty for the policy's own choice */
    size_t threads;
    enum toggle smt, pin;
    char near[64]; /* a device, or empty */
};

/* "placement", "numa", "threads", "smt", "pin" and "near": the names of the options. */
extern const char *const request_keys[REQUEST_KEY_COUNT];

/* Leaves the request as it was when the value is refused. */
int request_set(struct request *request, const char *key, const char *value, struct error *error);
/* Writes a key's value as request_set takes it; empty when it was not said. */
void request_get(const struct request *request, const char *key, char value[REQUEST_VALUE_BYTES]);
/* Fills what was not said from `defaults`. */
void request_inherit(struct request *request, const struct request *defaults);
/* Settles the policy: threads, SMT, pinning or a device on their own mean compact, and nothing
 * means none. */
void request_complete(struct request *request);
bool request_is_empty(const struct request *request);
/* The number of threads asked for, or 0 for auto. */
size_t request_threads(const struct request *request);

const char *memory_policy_name(enum memory_policy memory);

#endif
