#include "runner/measure/observed.h"

#include "runner/record/record.h"
#include "spank/placement/apply.h"
#include "spank/placement/observe.h"

static const double notable_share = 0.1;

/* Fills in the pages on each node, and the nodes that hold a real share of them. */
static int record_pages(hwloc_const_bitmap_t planned, const size_t *bytes, json_t *record,
                        struct error *error)
{
    size_t total = 0, remote = 0;
    for (unsigned node = 0; node < OBSERVED_NODES; node++) {
        total += bytes[node];
        remote += hwloc_bitmap_isset(planned, node) ? 0 : bytes[node];
    }
    json_t *pages = json_array();
    hwloc_bitmap_t used = hwloc_bitmap_alloc();
    for (unsigned node = 0; node < OBSERVED_NODES; node++) {
        if (bytes[node])
            pages = json_grow(
                pages, json_pack("{si sI}", "node", (int)node, "bytes", (json_int_t)bytes[node]));
        if (bytes[node] > total / 50)
            used = bitmap_with(used, node);
    }
    int status = json_put(record, "placement.observed.pages", pages, error) |
                 json_put(record, "placement.observed.numa_nodes", json_take_bitmap(used), error);
    if (status < 0 || (double)remote <= notable_share * (double)total)
        return status;
    return record_warn(
        record, error,
        "%.0f%% of the pages are remote, outside NUMA nodes %s; numa=bind forbids that",
        100 * (double)remote / (double)total, bitmap_brief(planned).text);
}

int observed_record(const struct placing *placing, const struct observed *observed, json_t *record,
                    struct error *error)
{
    hwloc_bitmap_t nodes = hwloc_bitmap_alloc();
    const char *policy = nodes ? mempolicy_read(nodes) : NULL;
    json_t *all =
        json_pack("{so sI sI sI so so so sn sn}", "cpus", json_bitmap(observed->cpus), "cores",
                  (json_int_t)topology_cores_in(placing->topology, observed->cpus),
                  "hardware_threads", (json_int_t)bitmap_count(observed->cpus), "busy_threads",
                  (json_int_t)observed->busy_threads, "threads", observed->threads, "memory_policy",
                  json_text(policy), "memory_policy_nodes",
                  policy ? json_bitmap(nodes) : json_null(), "numa_nodes", "pages");
    hwloc_bitmap_free(nodes);
    if (json_put(record, "placement.observed", all, error) < 0)
        return -1;
    return observed->bytes ? record_pages(placing->task->nodes, observed->bytes, record, error) : 0;
}
