#include "runner/formats/wav.h"

#include "spank/util/file.h"
#include "spank/util/half.h"
#include "spank/util/numbers.h"

#include <math.h>
#include <stdlib.h>

enum { PCM = 1, FLOATS = 3, EXTENSIBLE = 0xfffe, LOWEST_RATE = 1000, HIGHEST_RATE = 768000 };

struct wave {
    size_t encoding, channels, rate, sample_bytes;
    const unsigned char *data;
    size_t frames;
};

static uint32_t little(const unsigned char *bytes, size_t count)
{
    uint32_t value = 0;
    while (count-- > 0)
        value = value << 8 | bytes[count];
    return value;
}

static int parse(const unsigned char *file, size_t size, struct wave *wave, struct error *error)
{
    if (size < 12 || memcmp(file, "RIFF", 4) != 0 || memcmp(file + 8, "WAVE", 4) != 0)
        return refuse(error, "not a WAV file; convert it, as with sox or ffmpeg");
    size_t data_bytes = 0;
    /* A recorder that writes to a pipe leaves the data's length too large, so that is no fault. */
    for (size_t at = 12, length; at + 8 <= size && !wave->data; at += 8 + length + length % 2) {
        const unsigned char *body = file + at + 8;
        length = smaller(little(file + at + 4, 4), size - at - 8);
        if (memcmp(file + at, "fmt ", 4) == 0 && length >= 16)
            *wave = (struct wave){
                .encoding =
                    little(body + (little(body, 2) == EXTENSIBLE && length >= 26 ? 24 : 0), 2),
                .channels = little(body + 2, 2),
                .rate = little(body + 4, 4),
                .sample_bytes = little(body + 14, 2) / 8};
        if (memcmp(file + at, "data", 4) == 0) {
            wave->data = body;
            data_bytes = length;
        }
    }
    bool known = wave->encoding == PCM ? wave->sample_bytes >= 1 && wave->sample_bytes <= 4
                                       : wave->encoding == FLOATS && wave->sample_bytes == 4;
    if (!known || !wave->channels || wave->rate < LOWEST_RATE || wave->rate > HIGHEST_RATE)
        return refuse(error, "its format is damaged or compressed; save it as 16-bit PCM");
    wave->frames = data_bytes / wave->channels / wave->sample_bytes;
    return wave->frames ? 0 : refuse(error, "it holds no sound");
}

static double frame_at(const struct wave *wave, size_t frame)
{
    double sum = 0;
    for (size_t i = frame * wave->channels; i < (frame + 1) * wave->channels; i++) {
        uint32_t bits = little(wave->data + i * wave->sample_bytes, wave->sample_bytes);
        if (wave->encoding == FLOATS)
            sum += fmin(1, fmax(-1, float_from_bits(bits)));
        else if (wave->sample_bytes == 1)
            sum += bits / 128.0 - 1;
        else
            sum += (int32_t)(bits << (32 - 8 * wave->sample_bytes)) * 0x1p-31;
    }
    return sum / (double)wave->channels;
}

/* A sinc under a Hann window, cutting off at half the lower rate. */
static double resample_at(const struct wave *wave, double position, double cutoff)
{
    const double reach = 16 / cutoff;
    double sum = 0;
    for (size_t frame = (size_t)fmax(0, ceil(position - reach));
         frame < wave->frames && (double)frame <= position + reach; frame++) {
        double distance = (double)frame - position, angle = M_PI * distance * cutoff;
        sum += frame_at(wave, frame) * cutoff * (angle == 0 ? 1 : sin(angle) / angle) *
               (1 + cos(M_PI * distance / reach)) / 2;
    }
    return sum;
}

int wav_read(const char *path, size_t rate, struct sound *sound, struct error *error)
{
    size_t size;
    struct wave wave = {0};
    unsigned char *file = (unsigned char *)file_read(path, 1 << 30, &size, error);
    if (!file)
        return -1;
    int status = parse(file, size, &wave, error);
    sound->count = status == 0 ? divide_up(wave.frames * rate, wave.rate) : 0;
    if (status == 0 && !(sound->samples = calloc(sound->count + 1, sizeof *sound->samples)))
        status = fail_memory(error);
    double step = (double)wave.rate / (double)rate;
    for (size_t i = 0; status == 0 && i < sound->count; i++)
        sound->samples[i] =
            (float)(wave.rate == rate ? frame_at(&wave, i)
                                      : resample_at(&wave, (double)i * step, fmin(1, 1 / step)));
    free(file);
    return status < 0 ? fail_within(error, "%s", path) : 0;
}
