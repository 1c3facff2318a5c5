/* Resampling with the filters and the 8-bit rounding of Pillow, on which the networks trained. */
#ifndef DLBENCH_RESIZE_H
#define DLBENCH_RESIZE_H

#include "runner/formats/image.h"

enum resampling { RESAMPLE_BILINEAR, RESAMPLE_BICUBIC };

/* Of one axis: scale it to `scaled` pixels, and keep `count` of them from `first` on. */
struct span {
    size_t scaled, first, count;
};

/* Replaces the image's pixels. */
int image_resize(struct image *image, struct span across, struct span down,
                 enum resampling resampling, struct error *error);

#endif
