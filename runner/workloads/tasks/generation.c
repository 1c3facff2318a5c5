#include "runner/workloads/tasks/generation.h"

#include "runner/formats/byte_pairs.h"
#include "runner/formats/wav.h"
#include "runner/graph/sequences.h"
#include "spank/util/file.h"
#include "spank/util/numbers.h"
#include "spank/util/text.h"

#include <stdlib.h>
#include <string.h>

#define SEPARATORS " \t\r\n,;[]"

/* Stores the first `room` ids, and counts them all. */
static int parse_prompt(const char *path, size_t limit, int32_t *ids, size_t room, size_t *count,
                        struct error *error)
{
    char *text = file_read_text(path, 16 << 20, error), *position;
    if (!text)
        return -1;
    int status = 0;
    *count = 0;
    for (char *word = strtok_r(text, SEPARATORS, &position); word && status == 0;
         word = strtok_r(NULL, SEPARATORS, &position), ++*count) {
        size_t id;
        if ((status = text_to_count(word, 0, limit - 1, &id, error)) < 0)
            error_prefix(error, "%s: a prompt is a list of token ids", path);
        else if (*count < room)
            ids[*count] = (int32_t)id;
    }
    free(text);
    return status;
}

size_t generation_prompt_length(const struct model *model)
{
    const char *input = model->options.input;
    char inside[PATH_MAX];
    struct error later; /* reading the input reports it */
    struct array array;
    size_t count;
    if (input && file_is_folder(input) && file_join(inside, input, "input_ids.npy", &later) == 0)
        input = inside;
    if (!input || !text_ends_with(input, ".npy"))
        return input && parse_prompt(input, INT32_MAX, NULL, 0, &count, &later) == 0 ? count : 0;
    if (npy_read(input, true, &array, &later) < 0)
        return 0;
    free(array.data);
    return array.rank ? array.shape[array.rank - 1] : 0;
}

int generation_read_prompt(const struct model *model, const char *path, struct samples *samples,
                           struct error *error)
{
    size_t room = tensor_channels(samples->ports[0]), count;
    (void)model;
    if (samples_add(samples, json_null(), error) < 0 ||
        parse_prompt(path, samples->ports[0]->limit, samples_at(samples, 0, 0), room, &count,
                     error) < 0)
        return -1;
    return count == room
               ? 0
               : refuse(error, "%s has %zu token ids, where %zu are needed", path, count, room);
}

int generation_read_speech(const struct model *model, const char *path, struct samples *samples,
                           struct error *error)
{
    struct sound sound;
    (void)model;
    if (wav_read(path, MEL_SAMPLE_RATE, &sound, error) < 0)
        return -1;
    int status = 0;
    size_t window = tensor_channels(samples->ports[0]);
    for (size_t first = 0; status == 0 && first < sound.count && samples_have_room(samples);
         first += window)
        if ((status = samples_add(samples, json_null(), error)) == 0)
            memcpy(samples_at(samples, 0, samples->count - 1), sound.samples + first,
                   smaller(window, sound.count - first) * sizeof(float));
    free(sound.samples);
    return status;
}

static bool ends_text(const json_t *ends, int32_t token)
{
    for (size_t i = 0; i < json_array_size(ends); i++)
        if (ends_text(json_array_get(ends, i), token))
            return true;
    return json_is_integer(ends) && json_integer_value(ends) == token;
}

/* Without a vocabulary that can be read, the answer is in tokens alone. */
static json_t *read_tokenizer(const struct model *model)
{
    struct error ignored;
    json_t *tokenizer = NULL;
    if (model->options.vocabulary)
        return json_read_file(model->options.vocabulary, &ignored);
    if (model_read_json(model, "tokenizer.json", &tokenizer, &ignored) == 0 && !tokenizer)
        (void)model_read_json(model, "vocab.json", &tokenizer, &ignored);
    return tokenizer;
}

json_t *generation_answer(const struct inference *inference)
{
    const struct samples *outputs = inference->outputs;
    size_t port = samples_port(outputs, "tokens");
    json_t *answers = json_array(), *tokenizer = read_tokenizer(inference->model);
    for (size_t sample = 0; sample < outputs->count; sample++) {
        const int32_t *tokens = samples_at(outputs, port, sample);
        json_t *list = json_array();
        size_t count = 0;
        for (; count < tensor_channels(outputs->ports[port]) &&
               !ends_text(json_at(inference->model->config, "eos_token_id"), tokens[count]);
             count++)
            list = json_grow(list, json_integer(tokens[count]));
        answers =
            json_grow(answers, json_pack("{so so}", "tokens", list, "text",
                                         tokenizer ? byte_pairs_decode(tokenizer, tokens, count)
                                                   : json_null()));
    }
    json_decref(tokenizer);
    return answers;
}

void generation_print(const json_t *answer)
{
    const char *text = json_text_at(answer, "text");
    const json_t *tokens = json_at(answer, "tokens");
    printf("%s", text ? text + (*text == ' ') : "tokens:");
    for (size_t i = 0; !text && i < json_array_size(tokens); i++)
        printf(" %.0f", json_number_value(json_array_get(tokens, i)));
    printf("\n");
}
