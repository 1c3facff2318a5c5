#include "kernels/boxes.h"

#include <math.h>

static float least(float a, float b)
{
    return a < b ? a : b;
}

static float most(float a, float b)
{
    return a > b ? a : b;
}

struct box box_decode(struct box anchor, const float deltas[4], float shift_weight)
{
    const float largest_growth = logf(1000.F / 16), size_weight = most(1, shift_weight / 2);
    float width = anchor.right - anchor.left, height = anchor.bottom - anchor.top;
    float x = deltas[0] / shift_weight * width + (anchor.left + width / 2);
    float y = deltas[1] / shift_weight * height + (anchor.top + height / 2);
    width *= expf(least(deltas[2] / size_weight, largest_growth));
    height *= expf(least(deltas[3] / size_weight, largest_growth));
    return (struct box){x - width / 2, y - height / 2, x + width / 2, y + height / 2};
}

/* Whatever is not a number becomes 0, so later layers can index by a box safely. */
struct box box_clip(struct box box, float width, float height)
{
    return (struct box){least(most(box.left, 0), width), least(most(box.top, 0), height),
                        least(most(box.right, 0), width), least(most(box.bottom, 0), height)};
}

bool box_is_empty(struct box box)
{
    return !(box.right > box.left && box.bottom > box.top);
}

static bool is_worse(struct ranked a, struct ranked b)
{
    return a.value < b.value || (a.value == b.value && a.index > b.index);
}

static void replace_worst(struct ranked *items, size_t count, struct ranked item)
{
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && is_worse(items[child + 1], items[child]);
        if (!is_worse(items[child], item))
            break;
        items[at] = items[child];
    }
    items[at] = item;
}

void shortlist_offer(struct shortlist *list, struct ranked item)
{
    if (list->count == list->capacity) {
        if (is_worse(list->items[0], item))
            replace_worst(list->items, list->count, item);
        return;
    }
    size_t at = list->count++;
    for (; at > 0 && is_worse(item, list->items[(at - 1) / 2]); at = (at - 1) / 2)
        list->items[at] = list->items[(at - 1) / 2];
    list->items[at] = item;
}

void shortlist_scan(struct shortlist *list, const struct kernel_set *kernels, const float *values,
                    size_t first, size_t end, float floor)
{
    for (size_t at = first; (at += kernels->rows->first_above(values + at, end - at, floor)) < end;
         at++) {
        shortlist_offer(list, (struct ranked){values[at], (unsigned)at});
        if (list->count == list->capacity)
            floor = list->items[0].value;
    }
}

void shortlist_sort(struct shortlist *list)
{
    for (size_t count = list->count; count > 1; count--) {
        struct ranked worst = list->items[0];
        replace_worst(list->items, count - 1, list->items[count - 1]);
        list->items[count - 1] = worst;
    }
}

static float area(struct box box)
{
    return (box.right - box.left) * (box.bottom - box.top);
}

bool detection_is_suppressed(const struct detection *candidate, const struct detection *kept,
                             size_t count, float limit)
{
    struct box a = candidate->box;
    for (size_t i = 0; i < count; i++) {
        struct box b = kept[i].box;
        float shared = most(0, least(a.right, b.right) - most(a.left, b.left)) *
                       most(0, least(a.bottom, b.bottom) - most(a.top, b.top));
        if (shared > limit * (area(a) + area(b) - shared) && kept[i].kind == candidate->kind)
            return true;
    }
    return false;
}
