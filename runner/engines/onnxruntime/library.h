/* ONNX Runtime's C API, found at run time, so that building needs none of its files.
 *
 * Its functions are a table that only ever grows; these are the ones used here. Its objects are
 * opaque, and a function that can fail gives a status, which is NULL for success. */
#ifndef DLBENCH_LIBRARY_H
#define DLBENCH_LIBRARY_H

#include "spank/util/error.h"

#include <stddef.h>
#include <stdint.h>

typedef void *ort_thread_starter(void *context, void (*work)(void *), void *argument);

/* clang-format off */
#define ORT_FUNCTIONS(X) \
    X(2, const char *, message_of, void *status) \
    X(3, void *, create_environment, int log_level, const char *log_name, void **environment) \
    X(6, void *, disable_telemetry, void *environment) \
    X(7, void *, create_session, void *environment, const char *path, void *options, void **session) \
    X(9, void *, run, void *session, void *options, const char *const *input_names, void *const *inputs, \
      size_t input_count, const char *const *output_names, size_t output_count, void **outputs) \
    X(10, void *, create_options, void **options) \
    X(24, void *, set_threads, void *options, int count) \
    X(30, void *, count_inputs, void *session, size_t *count) \
    X(31, void *, count_outputs, void *session, size_t *count) \
    X(33, void *, input_type, void *session, size_t index, void **type) \
    X(36, void *, input_name, void *session, size_t index, void *allocator, char **name) \
    X(37, void *, output_name, void *session, size_t index, void *allocator, char **name) \
    X(48, void *, create_tensor, void *allocator, const int64_t *sizes, size_t rank, int element, void **value) \
    X(50, void *, is_tensor, void *value, int *answer) \
    X(51, void *, data_of, void *value, void **data) \
    X(55, void *, as_tensor_type, void *type, void **shape) \
    X(60, void *, element_of, void *shape, int *element) \
    X(61, void *, rank_of, void *shape, size_t *rank) \
    X(62, void *, sizes_of, void *shape, int64_t *sizes, size_t rank) \
    X(63, void *, size_names_of, void *shape, const char **names, size_t rank) \
    X(64, void *, count_of, void *shape, size_t *count) \
    X(65, void *, shape_of, void *value, void **shape) \
    X(76, void *, free_memory, void *allocator, void *memory) \
    X(78, void *, default_allocator, void **allocator) \
    X(93, void, release_status, void *status) \
    X(95, void, release_session, void *session) \
    X(96, void, release_value, void *value) \
    X(98, void, release_type, void *type) \
    X(99, void, release_shape, void *shape) \
    X(100, void, release_options, void *options) \
    X(196, void *, set_thread_starter, void *options, ort_thread_starter *start) \
    X(197, void *, set_thread_context, void *options, void *context) \
    X(198, void *, set_thread_joiner, void *options, void (*join)(void *thread))
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member. */
#define ORT_MEMBER(slot, result, name, ...) result (*name)(__VA_ARGS__);
/* clang-format on */

enum ort_element {
    ORT_FLOAT = 1,
    ORT_UINT8,
    ORT_INT8,
    ORT_UINT16,
    ORT_INT16,
    ORT_INT32,
    ORT_INT64,
    ORT_STRING,
    ORT_BOOL,
    ORT_HALF,
    ORT_DOUBLE,
    ORT_UINT32,
    ORT_UINT64,
    ORT_BFLOAT = 16,
    ORT_ELEMENTS
};

struct ort {
    ORT_FUNCTIONS(ORT_MEMBER)
    const char *version;
    void *environment, *allocator;
};

/* Loaded once, and kept until the process ends. */
const struct ort *ort_load(struct error *error);
/* Turns a status into a refusal with its message, and releases it. */
int ort_check(const struct ort *ort, void *status, struct error *error);

#endif
