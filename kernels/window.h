/* The geometry of a window that slides over channels-last data. */
#ifndef DLBENCH_WINDOW_H
#define DLBENCH_WINDOW_H

#include <stdbool.h>
#include <stddef.h>

enum { DEPTH, HEIGHT, WIDTH, AXES };

/* Unused axes have size, kernel and stride 1. */
struct window {
    size_t batch;
    size_t input[AXES], output[AXES];
    size_t kernel[AXES], stride[AXES], padding[AXES];
};

/* An output pixel. */
struct position {
    size_t sample, at[AXES];
};

static inline size_t volume(const size_t sizes[AXES])
{
    return sizes[DEPTH] * sizes[HEIGHT] * sizes[WIDTH];
}

static inline struct position window_position(const struct window *window, size_t pixel)
{
    struct position position;
    for (int axis = WIDTH; axis >= DEPTH; axis--) {
        position.at[axis] = pixel % window->output[axis];
        pixel /= window->output[axis];
    }
    position.sample = pixel;
    return position;
}

static inline void window_advance(const struct window *window, struct position *position)
{
    for (int axis = WIDTH; axis >= DEPTH; axis--) {
        if (++position->at[axis] < window->output[axis])
            return;
        position->at[axis] = 0;
    }
    position->sample++;
}

/* The window's first input coordinate. In the padding before the edge it wraps round to a huge
 * value, so one comparison with the size tells whether a coordinate is inside. */
static inline size_t window_start(const struct window *window, const struct position *position,
                                  int axis)
{
    return position->at[axis] * window->stride[axis] - window->padding[axis];
}

/* The input pixel under one of the window's taps; false in the padding. */
static inline bool window_tap(const struct window *window, const struct position *position,
                              size_t kz, size_t ky, size_t kx, size_t *pixel)
{
    const size_t *size = window->input;
    size_t z = window_start(window, position, DEPTH) + kz;
    size_t y = window_start(window, position, HEIGHT) + ky;
    size_t x = window_start(window, position, WIDTH) + kx;
    *pixel = ((position->sample * size[DEPTH] + z) * size[HEIGHT] + y) * size[WIDTH] + x;
    return z < size[DEPTH] && y < size[HEIGHT] && x < size[WIDTH];
}

#endif
