/* Boxes: decoding, choosing the best, and suppressing overlaps. */
#ifndef DLBENCH_BOXES_H
#define DLBENCH_BOXES_H

#include "kernels/kernels.h"

struct box {
    float left, top, right, bottom;
};

/* Lists of these are tensors of six floats a row. Rows past the last have kind -1 and zeros. */
struct detection {
    struct box box;
    float score, kind;
};

enum { DETECTION_FLOATS = sizeof(struct detection) / sizeof(float) };

#define NO_DETECTION ((struct detection){.kind = -1})

/* Moves the centre by the first two deltas over `shift_weight`, and scales by the exponentials of
 * the others over half that weight, or over 1 if it is 1. */
struct box box_decode(struct box anchor, const float deltas[4], float shift_weight);
struct box box_clip(struct box box, float width, float height);
bool box_is_empty(struct box box);

/* Higher values first, and among equals lower indexes. */
struct ranked {
    float value;
    unsigned index;
};

/* A heap of the best `capacity` items so far, with the worst of them first. */
struct shortlist {
    struct ranked *items;
    size_t count, capacity;
};

void shortlist_offer(struct shortlist *list, struct ranked item);
/* Offers values[first] to values[end - 1], if they are above `floor`. */
void shortlist_scan(struct shortlist *list, const struct kernel_set *kernels, const float *values,
                    size_t first, size_t end, float floor);
/* Sorts it, best first, after which it is no heap. */
void shortlist_sort(struct shortlist *list);

/* Whether a kept detection of the same kind has an intersection over union above `limit`. */
bool detection_is_suppressed(const struct detection *candidate, const struct detection *kept,
                             size_t count, float limit);

#endif
