/* scatter: each task's threads evenly over sockets, then NUMA nodes, then L3 caches. */
#include "spank/placement/policy.h"

#include "spank/util/numbers.h"

#include <stdlib.h>

/* Slots in one domain. */
struct tally {
    size_t mine[LEVEL_COUNT]; /* taken by the task at hand */
    size_t free[LEVEL_COUNT];
};

/* Where the task has least; among equals where most is left, which keeps later tasks even. */
static bool is_better(const struct tally *tallies, const struct slot *slot, const struct slot *best)
{
    const size_t *a = slot->core->domain, *b = best->core->domain;
    for (int level = 0; level < LEVEL_COUNT; level++)
        if (tallies[a[level]].mine[level] != tallies[b[level]].mine[level])
            return tallies[a[level]].mine[level] < tallies[b[level]].mine[level];
    for (int level = 0; level < LEVEL_COUNT; level++)
        if (tallies[a[level]].free[level] != tallies[b[level]].free[level])
            return tallies[a[level]].free[level] > tallies[b[level]].free[level];
    return false;
}

static int assign_task(struct board *board, struct tally *tallies, size_t task, struct error *error)
{
    for (size_t i = 0; i < board->topology->core_count; i++)
        for (int level = 0; level < LEVEL_COUNT; level++)
            tallies[i].mine[level] = 0;
    for (size_t need = board_equal_demand(board); need > 0;) {
        struct slot *best = NULL;
        for (struct slot *slot = board->slots; slot < board->slots + board->slot_count; slot++)
            if (slot->task == SLOT_FREE && (!best || is_better(tallies, slot, best)))
                best = slot;
        if (!best)
            return board_shortage(error);
        best->task = task;
        need -= smaller(need, best->weight);
        for (int level = 0; level < LEVEL_COUNT; level++) {
            tallies[best->core->domain[level]].mine[level]++;
            tallies[best->core->domain[level]].free[level]--;
        }
    }
    return 0;
}

static int deal(struct board *board, struct error *error)
{
    struct tally *tallies = calloc(board->topology->core_count, sizeof *tallies);
    if (!tallies)
        return fail_memory(error);
    for (size_t i = 0; i < board->slot_count; i++)
        for (int level = 0; level < LEVEL_COUNT; level++)
            tallies[board->slots[i].core->domain[level]].free[level]++;
    int status = 0;
    for (size_t task = 0; status == 0 && task < board->tasks; task++)
        status = assign_task(board, tallies, task, error);
    free(tallies);
    return status;
}

const struct policy policy_scatter = {.name = "scatter", .alias = "spread", .deal = deal};
