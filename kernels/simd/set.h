/* Gathers the micro-kernels into a kernel set. */
#ifndef DLBENCH_SIMD_SET_H
#define DLBENCH_SIMD_SET_H

#include "kernels/sets.h"
#include "kernels/simd/grouped.h"
#include "kernels/simd/limits.h"
#include "kernels/simd/multiply.h"
#include "kernels/simd/winograd.h"

#define SIMD_KERNEL_SET(set_name)                                                                  \
    {                                                                                              \
        .name = (set_name), .lanes = LANES, .panel_width = (size_t)TILE_VECTORS * LANES,           \
        .tile_rows = TILE_ROWS, .multiply = multiply, .winograd_input = winograd_input,            \
        .winograd_output = winograd_output, .convolve_groups = convolve_groups,                    \
        .multiply_add = multiply_add, .read_through = read_through, .rows = &simd_rows,            \
    }

#endif
