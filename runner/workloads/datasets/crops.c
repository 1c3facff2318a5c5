#include "runner/workloads/datasets/crops.h"

#include "runner/workloads/datasets/pictures.h"
#include "spank/util/numbers.h"
#include "spank/util/text.h"

#include <math.h>

enum { PILLOW_BICUBIC = 3 };

struct recipe {
    double crop; /* the share of the shorter side that is kept */
    enum resampling resampling;
    struct colours colours;
};

static void take_colours(const json_t *values, float colours[3], double lowest)
{
    for (size_t c = 0; c < 3 && json_array_size(values) == 3; c++)
        if (json_number_value(json_array_get(values, c)) >= lowest)
            colours[c] = (float)(255 * json_number_value(json_array_get(values, c)));
}

/* Follows timm's or transformers' description where the weights came with one. */
static void adapt(struct recipe *recipe, const json_t *settings, const char *mean,
                  const char *deviation)
{
    double crop = json_figure_at(settings, "crop_pct");
    if (crop >= 0.25 && crop <= 1)
        recipe->crop = crop;
    if (text_equal(json_text_at(settings, "interpolation"), "bicubic") ||
        json_figure_at(settings, "resample") == PILLOW_BICUBIC)
        recipe->resampling = RESAMPLE_BICUBIC;
    take_colours(json_at(settings, mean), recipe->colours.mean, 0);
    take_colours(json_at(settings, deviation), recipe->colours.deviation, 1e-6);
}

/* torchvision rounds a half to even when it centres the crop. */
static struct span centred(size_t size, size_t shorter, size_t scaled_shorter, size_t side)
{
    size_t scaled = size * scaled_shorter / shorter;
    return (struct span){scaled, (size_t)nearbyint((double)(scaled - side) / 2), side};
}

static int prepare(const void *context, struct image *image, struct samples *samples,
                   struct error *error)
{
    const struct recipe *recipe = context;
    size_t side = samples->ports[0].shape.size[2], scaled = (size_t)((double)side / recipe->crop);
    size_t shorter = smaller(image->width, image->height);
    if (image_resize(image, centred(image->width, shorter, scaled, side),
                     centred(image->height, shorter, scaled, side), recipe->resampling, error) < 0)
        return -1;
    picture_to_planes(image, &recipe->colours, samples);
    return 0;
}

int crops_read(const struct model_card *model, const char *path, struct samples *samples,
               struct error *error)
{
    struct recipe recipe = {0.875, RESAMPLE_BILINEAR, imagenet_colours};
    json_t *preprocessor;
    if (model_card_read_json(model, "preprocessor_config.json", &preprocessor, error) < 0)
        return -1;
    adapt(&recipe, json_at(model->config, "pretrained_cfg"), "mean", "std");
    adapt(&recipe, preprocessor, "image_mean", "image_std");
    json_decref(preprocessor);
    return pictures_read(path, samples, prepare, &recipe, error);
}
