#include "runner/workloads/tasks/questions.h"

#include "runner/formats/squad.h"
#include "runner/formats/wordpiece.h"
#include "spank/util/file.h"
#include "spank/util/numbers.h"

#include <math.h>
#include <stdlib.h>

enum { LONGEST_QUESTION = 64, CONTEXT_STRIDE = 128, LONGEST_ANSWER = 30, SPECIAL_TOKENS = 3 };
enum { PORT_IDS, PORT_MASK, PORT_SEGMENTS };

struct reader {
    struct wordpiece *wordpiece;
    struct tokens question, context;
    struct samples *samples;
};

/* [CLS] question [SEP] context [SEP]. The note has the context tokens' bytes, in pairs. */
static int add_window(struct reader *reader, json_t *entry, size_t first, size_t count,
                      struct error *error)
{
    struct samples *samples = reader->samples;
    const struct token *window = reader->context.items + first;
    size_t start = reader->question.count + 2;
    json_t *spans = json_array();
    for (size_t i = 0; i < count; i++)
        spans = json_grow(json_grow(spans, json_count((long long)window[i].begin)),
                          json_count((long long)window[i].end));
    json_t *note =
        json_pack("{sO sI so}", "entry", entry, "start", (json_int_t)start, "spans", spans);
    if (samples_add(samples, note, error) < 0)
        return -1;

    int32_t *ids = samples_at(samples, PORT_IDS, samples->count - 1);
    ids[0] = reader->wordpiece->start;
    for (size_t i = 0; i < reader->question.count; i++)
        ids[1 + i] = reader->question.items[i].id;
    for (size_t i = 0; i < count; i++)
        ids[start + i] = window[i].id;
    ids[start - 1] = ids[start + count] = reader->wordpiece->separator;
    for (size_t port = PORT_MASK; port < samples->port_count; port++)
        for (size_t i = port == PORT_MASK ? 0 : start; i <= start + count; i++)
            ((int32_t *)samples_at(samples, port, samples->count - 1))[i] = 1;
    return 0;
}

static int add_question(struct reader *reader, json_t *entry, struct error *error)
{
    const char *question = json_text_at(entry, "question");
    size_t length = tensor_channels(reader->samples->ports[PORT_IDS]) - SPECIAL_TOKENS;
    if (wordpiece_split(reader->wordpiece, question, &reader->question, error) < 0 ||
        wordpiece_split(reader->wordpiece, json_text_at(entry, "context"), &reader->context, error))
        return -1;
    if (reader->context.count == 0)
        return refuse(error, "the question '%.100s' has an empty context", question);
    reader->question.count = smaller(reader->question.count, smaller(LONGEST_QUESTION, length / 2));
    size_t room = length - reader->question.count;
    for (size_t first = 0; samples_have_room(reader->samples);
         first += smaller(CONTEXT_STRIDE, divide_up(room, 2))) {
        size_t count = smaller(room, reader->context.count - first);
        if (add_window(reader, entry, first, count, error) < 0)
            return -1;
        if (first + count == reader->context.count)
            break;
    }
    return 0;
}

static struct wordpiece *open_vocabulary(const struct model *model, const struct tensor *ids,
                                         struct error *error)
{
    char beside[PATH_MAX];
    const char *path = model->options.vocabulary;
    if (!path && model->checkpoint && file_join(beside, model->folder, "vocab.txt", error) == 0 &&
        file_exists(beside))
        path = beside;
    if (!path) {
        refuse(error, "text needs a WordPiece vocabulary; name a vocab.txt with --vocab");
        return NULL;
    }
    struct wordpiece *wordpiece = wordpiece_create(path, error);
    if (!wordpiece || (wordpiece->size <= ids->limit && tensor_channels(ids) > 2 * SPECIAL_TOKENS))
        return wordpiece;
    refuse(error, "%s has %zu pieces, but the network takes %zu, in sequences of %zu; check --size",
           path, wordpiece->size, ids->limit, tensor_channels(ids));
    wordpiece_destroy(wordpiece);
    return NULL;
}

int questions_read(const struct model *model, const char *path, struct samples *samples,
                   struct error *error)
{
    json_t *entries = squad_read(path, error);
    if (!entries)
        return -1;
    struct reader reader = {.wordpiece = open_vocabulary(model, samples->ports[PORT_IDS], error),
                            .samples = samples};
    int status = reader.wordpiece ? 0 : -1;
    for (size_t i = 0; status == 0 && !samples->cut && i < json_array_size(entries); i++)
        if (add_question(&reader, json_array_get(entries, i), error) < 0)
            status = fail_within(error, "%s", path);
    free(reader.question.items);
    free(reader.context.items);
    wordpiece_destroy(reader.wordpiece);
    json_decref(entries);
    return status;
}

struct choice {
    size_t sample, first, last;
    double score;
};

static void consider(const struct inference *inference, size_t sample, struct choice *best)
{
    const json_t *note = json_array_get(inference->inputs->notes, sample);
    const float *logits = samples_at(inference->outputs, 0, sample);
    const int32_t *mask = samples_at(inference->inputs, PORT_MASK, sample);
    size_t start = (size_t)json_integer_value(json_at(note, "start"));
    size_t end = json_is_object(note) ? start + json_array_size(json_at(note, "spans")) / 2
                                      : tensor_channels(inference->inputs->ports[PORT_IDS]);
    for (size_t first = start; first < end; first++) {
        for (size_t last = first; last < smaller(end, first + LONGEST_ANSWER) && mask[last];
             last++) {
            double score = (double)logits[2 * first] + logits[2 * last + 1];
            if (score > best->score)
                *best = (struct choice){sample, first, last, score};
        }
    }
}

static json_t *word_answer(const struct samples *inputs, struct choice best)
{
    const json_t *note = json_array_get(inputs->notes, best.sample);
    if (!json_is_object(note))
        return json_pack("{sI sI sI so}", "sample", (json_int_t)best.sample, "first_token",
                         (json_int_t)best.first, "last_token", (json_int_t)best.last, "score",
                         json_figure(best.score));
    const json_t *spans = json_at(note, "spans");
    size_t start = (size_t)json_integer_value(json_at(note, "start"));
    json_int_t begin = json_integer_value(json_array_get(spans, 2 * (best.first - start)));
    json_int_t end = json_integer_value(json_array_get(spans, 2 * (best.last - start) + 1));
    return json_pack("{sO sO ss# so}", "id", json_at(note, "entry.id"), "question",
                     json_at(note, "entry.question"), "answer",
                     json_text_at(note, "entry.context") + begin, (int)(end - begin), "score",
                     json_figure(best.score));
}

json_t *questions_answer(const struct inference *inference)
{
    const struct samples *inputs = inference->inputs;
    json_t *answers = json_array();
    if (tensor_channels(inference->outputs->ports[0]) != 2)
        return answers; /* an encoder without the head */
    for (size_t sample = 0; sample < inputs->count;) {
        const json_t *entry = json_at(json_array_get(inputs->notes, sample), "entry");
        struct choice best = {.sample = sample, .score = -INFINITY};
        do
            consider(inference, sample++, &best);
        while (entry && entry == json_at(json_array_get(inputs->notes, sample), "entry"));
        answers = json_grow(answers, word_answer(inputs, best));
    }
    return answers;
}

void questions_print(const json_t *answer)
{
    if (json_at(answer, "question"))
        printf("%s\n  %s\n", json_text_at(answer, "question"), json_text_at(answer, "answer"));
    else
        printf("sample %.0f: tokens %.0f to %.0f\n", json_figure_at(answer, "sample"),
               json_figure_at(answer, "first_token"), json_figure_at(answer, "last_token"));
}
