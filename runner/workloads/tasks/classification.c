#include "runner/workloads/tasks/classification.h"

#include "runner/workloads/tasks/pictures.h"
#include "spank/util/numbers.h"
#include "spank/util/text.h"

#include <math.h>

enum { SHOWN = 5, PILLOW_BICUBIC = 3 };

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
    size_t side = samples->ports[0]->shape.size[2], scaled = (size_t)((double)side / recipe->crop);
    size_t shorter = smaller(image->width, image->height);
    if (image_resize(image, centred(image->width, shorter, scaled, side),
                     centred(image->height, shorter, scaled, side), recipe->resampling, error) < 0)
        return -1;
    picture_to_planes(image, &recipe->colours, samples);
    return 0;
}

int classification_read(const struct model *model, const char *path, struct samples *samples,
                        struct error *error)
{
    struct recipe recipe = {0.875, RESAMPLE_BILINEAR, imagenet_colours};
    json_t *preprocessor;
    if (model_read_json(model, "preprocessor_config.json", &preprocessor, error) < 0)
        return -1;
    adapt(&recipe, json_at(model->config, "pretrained_cfg"), "mean", "std");
    adapt(&recipe, preprocessor, "image_mean", "image_std");
    json_decref(preprocessor);
    return pictures_read(path, samples, prepare, &recipe, error);
}

/* Seeded weights know no classes. */
static const char *label(const struct model *model, size_t index, size_t classes)
{
    const char *name = json_text_at(model->config, name_format("id2label.%zu", index).text);
    if (!name)
        name = json_string_value(json_array_get(json_at(model->config, "label_names"), index));
    return !name && model->checkpoint && classes == IMAGENET_CLASSES ? imagenet_names[index] : name;
}

static json_t *likeliest(const struct model *model, const float *logits, size_t classes)
{
    size_t best[SHOWN + 1] = {0}, count = 0;
    for (size_t i = 0; i < classes; i++) {
        size_t at = count;
        for (; at > 0 && logits[i] > logits[best[at - 1]]; at--)
            best[at] = best[at - 1];
        best[at] = i;
        count = smaller(count + 1, SHOWN);
    }
    double total = 0, top = logits[best[0]];
    for (size_t i = 0; i < classes; i++)
        total += exp(logits[i] - top);
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        list = json_grow(list, json_pack("{sI so so}", "index", (json_int_t)best[i], "label",
                                         json_text(label(model, best[i], classes)), "probability",
                                         json_figure(exp(logits[best[i]] - top) / total)));
    return list;
}

json_t *classification_answer(const struct inference *inference)
{
    const struct samples *outputs = inference->outputs;
    size_t port = samples_port(outputs, "logits");
    json_t *answers = json_array();
    for (size_t i = 0; i < outputs->count; i++) {
        json_t *classes = likeliest(inference->model, samples_at(outputs, port, i),
                                    tensor_channels(outputs->ports[port]));
        answers =
            json_grow(answers, json_pack("{so so}", "input", picture_name(inference->inputs, i),
                                         "classes", classes));
    }
    return answers;
}

void classification_print(const json_t *answer)
{
    size_t index;
    json_t *entry;
    printf("%s\n", json_text_at(answer, "input"));
    json_array_foreach (json_at(answer, "classes"), index, entry) {
        const char *name = json_text_at(entry, "label");
        printf("  %5.1f%%  %s%s(class %.0f)\n", 100 * json_figure_at(entry, "probability"),
               name ? name : "", name ? " " : "", json_figure_at(entry, "index"));
    }
}
