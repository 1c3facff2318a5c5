/* The layers of object detectors. A list of detections is [batch][row][6]; see kernels/boxes.h. */
#ifndef DLBENCH_DETECTION_H
#define DLBENCH_DETECTION_H

#include "kernels/boxes.h"
#include "runner/graph/graph.h"

enum { MOST_ANCHORS = 9, MOST_LEVELS = 5, POOLED_LEVELS = 4 };

/* One level of a dense head. */
struct anchors {
    size_t count;
    struct box shapes[MOST_ANCHORS]; /* round the origin */
    struct frame stride;
    size_t most; /* candidates */
    float floor; /* that a probability must pass; 0 for a proposal network, whose scores stay logits
                  */
    size_t level; /* a proposal's kind */
    bool clip;    /* to `image`, before suppression */
    struct frame image;
};

/* The best of `logits` [batch][y][x][anchor][class], decoded with `deltas` [..][anchor][4]. */
struct tensor *layer_candidates(struct graph *graph, struct tensor *logits, struct tensor *deltas,
                                const struct anchors *anchors);
/* Every class of every proposal whose probability passes `floor`. The background comes last. */
struct tensor *layer_refine(struct graph *graph, struct tensor *proposals, struct tensor *logits,
                            struct tensor *deltas, float floor, struct frame image);

struct suppression {
    float overlap;
    size_t most;
    bool proposals; /* empty boxes are dropped, and the kinds are forgotten afterwards */
};

/* Greedy non-maximum suppression within each kind, over several lists; best first. */
struct tensor *layer_suppress(struct graph *graph, struct tensor *const *lists, size_t count,
                              struct suppression suppression);
/* From the network's frame to the original's, clipped. With `drop_empty`, such boxes are blanked.
 */
struct tensor *layer_rescale(struct graph *graph, struct tensor *detections, struct frame image,
                             struct frame original, bool drop_empty);

/* ROIAlign from the pyramid level that suits each box: [batch * row][side][side][channel]. */
struct tensor *layer_roi_align(struct graph *graph, struct tensor *const levels[POOLED_LEVELS],
                               struct tensor *boxes, size_t side);
/* Pastes each detection's own class of `logits` [batch][row][y][x][class] into the original. */
struct tensor *layer_paste_masks(struct graph *graph, struct tensor *logits,
                                 struct tensor *detections, struct frame original);
/* The x, y and score of each heat map's peak in [batch][row][y][x][keypoint], in the original. */
struct tensor *layer_keypoints(struct graph *graph, struct tensor *maps, struct tensor *detections,
                               struct frame image, struct frame original);
/* The likeliest class of each of the original's pixels, from logits at a stride of 4. */
struct tensor *layer_label_pixels(struct graph *graph, struct tensor *logits, struct frame image,
                                  struct frame original);
/* Merges masks and pixel labels into a map of segment ids from 1. `segments` gets a row for each
 * id: whether it is a thing, its class, and its area. */
struct tensor *layer_merge_panoptic(struct graph *graph, struct tensor *masks,
                                    struct tensor *detections, struct tensor *labels,
                                    size_t least_area, struct tensor **segments);

#endif
