#include "runner/workloads/datasets/scenes.h"

#include "runner/workloads/datasets/pictures.h"
#include "spank/util/numbers.h"

#include <math.h>
#include <stdlib.h>

struct frame scenes_fit(struct frame original, size_t shorter, size_t longest)
{
    double scale = fmin((double)shorter / (double)smaller(original.height, original.width),
                        (double)longest / (double)larger(original.height, original.width));
    return (struct frame){larger(1, (size_t)lround((double)original.height * scale)),
                          larger(1, (size_t)lround((double)original.width * scale))};
}

struct recipe {
    struct frame frame;
    struct colours colours;
    bool blue_first;
};

static int prepare(const void *context, struct image *image, struct samples *samples,
                   struct error *error)
{
    const struct recipe *recipe = context;
    struct frame frame = recipe->frame;
    if (image_resize(image, (struct span){frame.width, 0, frame.width},
                     (struct span){frame.height, 0, frame.height}, RESAMPLE_BILINEAR, error) < 0)
        return -1;
    for (unsigned char *pixel = image->pixels;
         recipe->blue_first && pixel < image->pixels + 3 * frame.width * frame.height; pixel += 3) {
        unsigned char red = pixel[0];
        pixel[0] = pixel[2];
        pixel[2] = red;
    }
    picture_to_planes(image, &recipe->colours, samples);
    return 0;
}

int scenes_read_detectron2(const struct model_card *model, const char *path,
                           struct samples *samples, struct error *error)
{
    const json_t *sizes = json_at(model->sizes, "original_size");
    struct frame original = {(size_t)json_integer_value(json_array_get(sizes, 0)),
                             (size_t)json_integer_value(json_array_get(sizes, 1))};
    struct recipe recipe = {scenes_fit(original, (size_t)json_figure_at(model->sizes, "min_size"),
                                       (size_t)json_figure_at(model->sizes, "max_size")),
                            {{103.53F, 116.28F, 123.675F}, {1, 1, 1}},
                            true};
    return pictures_read(path, samples, prepare, &recipe, error);
}

int scenes_read_stretched(const struct model_card *model, const char *path, struct samples *samples,
                          struct error *error)
{
    const size_t *size = samples->ports[0].shape.size;
    (void)model;
    return pictures_read(path, samples, prepare,
                         &(struct recipe){{size[2], size[3]}, imagenet_colours, false}, error);
}
