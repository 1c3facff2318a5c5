#include "runner/site/slow_nodes.h"

#include "runner/record/digest.h"
#include "spank/util/numbers.h"
#include "spank/util/text.h"

#include <gsl/gsl_statistics.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FEWEST_NODES = 3 };

static const double slow_share = 0.9;

/* Everything else in a context must agree for two measurements to be compared. */
static bool is_incidental(const struct field *field)
{
    static const char *const keys[] = {"nodes=", "cpus=", "mems=", "tag=", "excl="};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (text_starts_with(field->key, keys[i]))
            return true;
    return false;
}

static json_t *member(json_t *object, const char *key, json_t *(*create)(void))
{
    if (!json_object_get(object, key) && json_object_set_new_nocheck(object, key, create()) < 0)
        return NULL;
    return json_object_get(object, key);
}

int speeds_add(json_t *speeds, const struct entry *entry, struct error *error)
{
    double throughput = digest_throughput(entry);
    struct field_text node = fields_get(entry->context, "nodes");
    if (isnan(throughput) || text_equal(fields_get(entry->context, "size").text, "custom") ||
        !*node.text || strpbrk(node.text, "[,"))
        return 0;
    char kind[FIELDS_BYTES];
    struct field field;
    text_format(kind, FIELD_BYTES, "%s %s %s", entry->workload,
                fields_get(entry->result, "wt").text, fields_get(entry->result, "p99").text);
    for (const char *rest = entry->context; fields_next(&rest, &field);)
        if (!is_incidental(&field))
            fields_append(kind, &field);
    return json_push(member(member(speeds, kind, json_object), node.text, json_array),
                     json_real(throughput), error);
}

/* NAN without memory. */
static double median(const json_t *numbers)
{
    size_t count = json_array_size(numbers);
    double *values = count ? calloc(count, sizeof *values) : NULL;
    if (!values)
        return NAN;
    for (size_t i = 0; i < count; i++)
        values[i] = json_number_value(json_array_get(numbers, i));
    double middle = gsl_stats_median(values, 1, count);
    free(values);
    return middle;
}

static json_t *add_slow(json_t *rows, const char *kind, json_t *nodes)
{
    const char *node;
    json_t *speeds, *medians = json_array();
    json_object_foreach (nodes, node, speeds)
        medians = json_grow(medians, json_real(median(speeds)));
    double usual = median(medians);
    json_decref(medians);
    if (isnan(usual))
        return json_grow(rows, NULL);
    json_object_foreach (nodes, node, speeds)
        if (median(speeds) < slow_share * usual)
            rows = json_grow(rows, json_pack("{so ss# sI sf sf}", "node", json_text(node),
                                             "workload", kind, (int)strcspn(kind, " "), "jobs",
                                             (json_int_t)json_array_size(speeds), "throughput",
                                             median(speeds), "peer_throughput", usual));
    return rows;
}

static int slowest_first(const void *a, const void *b)
{
    const json_t *x = *(json_t *const *)a, *y = *(json_t *const *)b;
    double first = json_figure_at(x, "throughput") / json_figure_at(x, "peer_throughput");
    double second = json_figure_at(y, "throughput") / json_figure_at(y, "peer_throughput");
    return first == second  ? strcmp(json_text_at(x, "node"), json_text_at(y, "node"))
           : first < second ? -1
                            : 1;
}

json_t *speeds_slow_nodes(json_t *speeds)
{
    const char *kind;
    json_t *nodes, *rows = json_array();
    json_object_foreach (speeds, kind, nodes)
        if (json_object_size(nodes) >= FEWEST_NODES)
            rows = add_slow(rows, kind, nodes);
    return json_sorted(rows, slowest_first);
}
