/* WAV files: PCM of 8 to 32 bits or floats, with any number of channels, at any rate. */
#ifndef DLBENCH_WAV_H
#define DLBENCH_WAV_H

#include "spank/util/error.h"

#include <stddef.h>

struct sound {
    float *samples; /* mono, from -1 to 1; for the caller to free */
    size_t count;
};

/* Mixes the channels, and resamples to `rate`. */
int wav_read(const char *path, size_t rate, struct sound *sound, struct error *error);

#endif
