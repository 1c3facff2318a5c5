/* Outputs that are written by hand, and the answers that follow from them. */
#include "tests/unit/check.h"

#include "kernels/interpolation.h"
#include "runner/formats/resize.h"
#include "runner/workloads/scorers/scorer.h"

#include <stdlib.h>
#include <string.h>

struct values {
    struct sample_port port;
    const void *data; /* for every sample */
};

#define PORT(called, type, data, ...)                                                              \
    {                                                                                              \
        {.name = (called), .element = ELEMENT_##type, .shape = SHAPE(1, __VA_ARGS__)}, data        \
    }
#define SAMPLES(count, ...) samples_of(count, (struct values[]){__VA_ARGS__, {{0}, NULL}})

static struct samples *samples_of(size_t count, const struct values *values)
{
    struct sample_port ports[MOST_PORTS];
    size_t port_count = 0;
    for (; values[port_count].data; port_count++)
        ports[port_count] = values[port_count].port;
    struct samples *samples = samples_create(ports, port_count, SIZE_MAX, &fault);
    made(samples);
    while (samples->count < count)
        succeeds(samples_add(samples, json_null(), &fault));
    for (size_t port = 0; port < port_count; port++)
        memcpy(samples->data[port], values[port].data, count * samples_port_bytes(samples, port));
    return samples;
}

static json_t *parse(const char *text)
{
    char copy[2048];
    size_t length = strlen(text);
    for (size_t i = 0; i < length && i < sizeof copy; i++)
        copy[i] = (char)(text[i] == '\'' ? '"' : text[i]);
    json_t *value = json_loadb(copy, length, JSON_DECODE_INT_AS_REAL, NULL);
    check(value, "not JSON: %s", text);
    return value;
}

/* Takes over the samples. Figures are compared to five digits. */
static void expect(const struct scorer *scorer, const json_t *config, struct samples *inputs,
                   struct samples *outputs, const char *answers)
{
    struct model_card card = {.name = "model", .config = config};
    json_t *got = scorer->answer(&(struct inference){&card, inputs ? inputs : outputs, outputs});
    char *text = json_dumps(got, JSON_COMPACT | JSON_REAL_PRECISION(5));
    made(text);
    json_t *rounded = parse(text), *wanted = parse(answers);
    check(json_equal(rounded, wanted), "%s", text);
    free(text);
    json_decref(got);
    json_decref(rounded);
    json_decref(wanted);
    samples_destroy(inputs);
    samples_destroy(outputs);
}

TEST(the_five_likeliest_classes_have_their_softmax)
{
    /* Shares of 100, which a shift of all logits does not change. */
    float logits[] = {10, 1, 40, 2, 20, 5, 22};
    for (size_t i = 0; i < COUNT_OF(logits); i++)
        logits[i] = logf(logits[i]) + 3;
    json_t *config = parse("{'id2label':{'2':'cat'},'label_names':['dog']}");
    expect(&scorer_classes, config, NULL, SAMPLES(1, PORT("logits", FLOAT, logits, 7)),
           "[{'input':'sample 0','classes':[{'index':2,'label':'cat','probability':0.4},"
           "{'index':6,'label':null,'probability':0.22},{'index':4,'label':null,'probability':0.2},"
           "{'index':0,'label':'dog','probability':0.1},{'index':5,'label':null,'probability':0.05}"
           "]}]");
    json_decref(config);
}

TEST(the_likeliest_click_is_found_in_each_sample)
{
    const float chances[] = {0.75F, 0.25F, 0.5F, 0.125F, 0.25F, 0.375F};
    expect(&scorer_clicks, NULL, NULL, SAMPLES(2, PORT("probabilities", FLOAT, chances, 3, 1)),
           "[{'pair':0,'probability':0.75},{'pair':2,'probability':0.375}]");
}

TEST(a_span_ends_after_it_starts_within_30_tokens_and_before_the_padding)
{
    int32_t ids[2][40] = {{0}}, mask[2][40];
    float logits[2][40][2] = {{{0}}};
    for (size_t i = 0; i < 80; i++)
        mask[i / 40][i % 40] = i % 40 < 38;
    logits[0][5][0] = 10;
    logits[0][4][1] = 9;  /* before the start */
    logits[0][34][1] = 3; /* the 30th token */
    logits[0][35][1] = 8;
    logits[1][36][0] = 5;
    logits[1][36][1] = 1;
    logits[1][38][1] = 7; /* padding */
    expect(&scorer_spans, NULL,
           SAMPLES(2, PORT("ids", INTEGER, ids, 40), PORT("mask", INTEGER, mask, 40)),
           SAMPLES(2, PORT("logits", FLOAT, logits, 40, 2)),
           "[{'sample':0,'first_token':5,'last_token':34,'score':13},"
           "{'sample':1,'first_token':36,'last_token':36,'score':6}]");
}

TEST(an_answer_is_the_best_over_its_contexts_windows)
{
    const int32_t ids[2][4] = {{0}}, mask[2][4] = {{1, 1, 1, 1}, {1, 1, 1, 1}};
    const float logits[2][4][2] = {{{9, 9}, {1, 1}, {0, 0}, {9, 9}},
                                   {{9, 9}, {2, 0}, {0, 3}, {9, 9}}};
    struct samples *inputs =
        SAMPLES(2, PORT("ids", INTEGER, ids, 4), PORT("mask", INTEGER, mask, 4));
    json_t *entry = parse("{'id':'q1','question':'Who?','context':'ann met old bob'}");
    json_array_set_new(
        inputs->notes, 0,
        json_pack("{sO si s[iiii]}", "entry", entry, "start", 1, "spans", 0, 3, 4, 7));
    json_array_set_new(
        inputs->notes, 1,
        json_pack("{so si s[iiii]}", "entry", entry, "start", 1, "spans", 8, 11, 12, 15));
    expect(&scorer_spans, NULL, inputs, SAMPLES(2, PORT("logits", FLOAT, logits, 4, 2)),
           "[{'id':'q1','question':'Who?','answer':'old bob','score':5}]");
}

TEST(text_stops_before_any_token_that_ends_it)
{
    const int32_t tokens[] = {4, 5, 9, 6, 1, 2, 3, 4, 8, 1, 1, 1};
    json_t *config = json_pack("{s[ii]}", "eos_token_id", 8, 9);
    expect(&scorer_text, config, NULL, SAMPLES(3, PORT("tokens", INTEGER, tokens, 4)),
           "[{'tokens':[4,5],'text':null},{'tokens':[1,2,3,4],'text':null},{'tokens':[],'text':"
           "null}]");
    json_decref(config);
}

TEST(voxels_are_counted_by_class)
{
    const unsigned char labels[] = {2, 0, 1, 0, 1, 0, 1, 1, 1, 1, 1, 1};
    expect(&scorer_voxels, NULL, NULL, SAMPLES(2, PORT("labels", BYTE, labels, 2, 3)),
           "[{'background':3,'kidney':2,'tumour':1},{'background':0,'kidney':6,'tumour':0}]");
}

TEST(an_object_has_its_own_box_mask_and_keypoints)
{
    const float detections[] = {1, 2, 3, 4, 0.5F, 7, 5, 6, 7, 8, 0.25F, 0, 0, 0, 0, 0, 0, -1};
    const unsigned char masks[] = {1, 1, 0, 1, 0, 0, 1, 0, 1, 1, 1, 1};
    const float points[3][2][3] = {{{1, 2, 3}, {4, 5, 6}}, {{7, 8, 9}, {10, 11, 12}}};
    const int32_t segments[] = {1, 7, 30, 0, 2, 1, 0, 0, 0};
    expect(&scorer_objects, NULL, NULL,
           SAMPLES(1, PORT("detections", FLOAT, detections, 3, 6),
                   PORT("masks", BYTE, masks, 3, 2, 2), PORT("keypoints", FLOAT, points, 3, 2, 3),
                   PORT("segments", INTEGER, segments, 3, 3)),
           "[{'input':'sample 0','objects':["
           "{'class':7,'score':0.5,'box':[1,2,3,4],'mask_pixels':3,'keypoints':[[1,2,3],[4,5,6]]},"
           "{'class':0,'score':0.25,'box':[5,6,7,8],'mask_pixels':1,'keypoints':[[7,8,9],[10,11,12]"
           "]}],"
           "'segments':[{'id':1,'thing':true,'class':7,'pixels':30},{'id':2,'thing':false,'class':"
           "2,'pixels':1}]}]");
}

static void expect_interpolation(interpolation *method, const double *expected)
{
    static const float row[] = {1, 5, 2, 8, -3};
    for (size_t x = 0; x < 12; x++) {
        struct taps taps = method(x, COUNT_OF(row), 12);
        double value = 0;
        for (size_t i = 0; i < taps.count; i++)
            value += taps.weight[i] * row[taps.first + i];
        near(value, expected[x], 1e-4);
    }
}

/* From OpenCV's resize, whose pixel centres and cubic are PyTorch's. */
TEST(maps_are_interpolated_as_in_the_frameworks)
{
    expect_interpolation(interpolate_cubic,
                         (double[]){0.56098, 1.44873, 3.48993, 4.95604, 3.96289, 2.06836, 3.09538,
                                    6.84863, 7.81453, 3.62037, -1.78906, -4.2073});
    expect_interpolation(interpolate_linear, (double[]){1, 1.5, 3.16667, 4.83333, 3.875, 2.625,
                                                        3.25, 5.75, 7.54167, 2.95833, -1.625, -3});
}

static void expect_resized(size_t width, const unsigned char *expected)
{
    static const unsigned char row[] = {10, 200, 40, 250, 0, 90, 160, 30};
    struct image image = {.width = COUNT_OF(row), .height = 1, .pixels = malloc(3 * COUNT_OF(row))};
    made(image.pixels);
    for (size_t i = 0; i < 3 * COUNT_OF(row); i++)
        image.pixels[i] = row[i / 3];
    succeeds(image_resize(&image, (struct span){width, 0, width}, (struct span){1, 0, 1},
                          RESAMPLE_BICUBIC, &fault));
    for (size_t i = 0; i < 3 * width; i++)
        assert_int_equal(image.pixels[i], expected[i / 3]);
    free(image.pixels);
}

/* From Pillow's Image.resize. */
TEST(pictures_are_resized_as_pillow_does)
{
    expect_resized(13, (unsigned char[]){0, 89, 200, 82, 82, 244, 133, 0, 58, 124, 161, 82, 20});
    expect_resized(5, (unsigned char[]){86, 129, 118, 89, 85});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_five_likeliest_classes_have_their_softmax),
        cmocka_unit_test(the_likeliest_click_is_found_in_each_sample),
        cmocka_unit_test(a_span_ends_after_it_starts_within_30_tokens_and_before_the_padding),
        cmocka_unit_test(an_answer_is_the_best_over_its_contexts_windows),
        cmocka_unit_test(text_stops_before_any_token_that_ends_it),
        cmocka_unit_test(voxels_are_counted_by_class),
        cmocka_unit_test(an_object_has_its_own_box_mask_and_keypoints),
        cmocka_unit_test(maps_are_interpolated_as_in_the_frameworks),
        cmocka_unit_test(pictures_are_resized_as_pillow_does),
    };
    return RUN_TESTS(tests);
}
