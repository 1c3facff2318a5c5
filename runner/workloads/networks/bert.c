/* BERT-large (Devlin et al. 2019) for question answering. All 384 tokens are computed, padding
 * too, as in MLPerf's reference. DistilBERT is the same block under other names. */
#include "runner/workloads/datasets/questions.h"
#include "runner/workloads/model.h"

struct names {
    const char *prefix, *layer;
    const char *query, *key, *value, *projection, *attention_norm, *expand, *reduce, *output_norm;
};

static const struct names bert_names = {
    "bert.",
    "encoder.layer",
    "attention.self.query",
    "attention.self.key",
    "attention.self.value",
    "attention.output.dense",
    "attention.output.LayerNorm",
    "intermediate.dense",
    "output.dense",
    "output.LayerNorm",
};

static const struct names distilbert_names = {
    "distilbert.",     "transformer.layer", "attention.q_lin", "attention.k_lin",
    "attention.v_lin", "attention.out_lin", "sa_layer_norm",   "ffn.lin1",
    "ffn.lin2",        "output_layer_norm",
};

struct encoder {
    struct graph *graph;
    struct names names;
    size_t width, heads, inner;
    float epsilon;
    struct tensor *mask;
    struct name module; /* the one being built */
};

static struct name within(const struct encoder *encoder, const char *name)
{
    return name_format("%s.%s", encoder->module.text, name);
}

static struct tensor *dense(const struct encoder *encoder, struct tensor *x, const char *name,
                            size_t channels, float gain)
{
    return layer_linear(encoder->graph, x, within(encoder, name).text,
                        (struct conv_spec){.channels = channels, .bias = true, .gain = gain});
}

static struct tensor *norm(const struct encoder *encoder, struct tensor *x, const char *name)
{
    return layer_norm(encoder->graph, x, within(encoder, name).text, encoder->epsilon);
}

/* Seeded branches are weak and their attention is sharp, so that tokens stay distinct. */
static struct tensor *encoder_layer(const struct encoder *encoder, struct tensor *x)
{
    struct graph *graph = encoder->graph;
    const struct names *names = &encoder->names;
    size_t width = encoder->width;
    struct tensor *query = dense(encoder, x, names->query, width, 1.4F);
    struct tensor *key = dense(encoder, x, names->key, width, 1.4F);
    struct tensor *value = dense(encoder, x, names->value, width, 1);
    struct tensor *y = layer_attention(
        graph, query, key, value, (struct heads){.count = encoder->heads, .mask = encoder->mask});
    y = dense(encoder, y, names->projection, width, 0.4F);
    x = norm(encoder, layer_add(graph, y, x), names->attention_norm);

    y = layer_activation(graph, dense(encoder, x, names->expand, encoder->inner, 1),
                         ACTIVATION_GELU);
    y = dense(encoder, y, names->reduce, width, 0.4F);
    return norm(encoder, layer_add(graph, y, x), names->output_norm);
}

static struct tensor *embed(struct model *model, struct encoder *encoder, bool segmented)
{
    struct graph *graph = model->graph;
    size_t words = model_size(model, "vocab_size", 30522, 1024);
    size_t positions = model_size(model, "max_position_embeddings", 512, 128);
    size_t usual_length = model->options.small && positions <= 128 ? 64 : 384;
    usual_length = usual_length < positions ? usual_length : positions;
    struct shape tokens = SHAPE(model->options.batch,
                                model_size(model, "sequence_length", usual_length, usual_length));

    encoder->module = name_format("%sembeddings", encoder->names.prefix);
    struct tensor *x = graph_index_input(graph, "input_ids", tokens, words);
    encoder->mask = graph_index_input(graph, "attention_mask", tokens, 2);
    encoder->mask->seeding.centre = 1;
    x = layer_embedding(graph, x, within(encoder, "word_embeddings").text, words, encoder->width);
    if (segmented) {
        size_t kinds = model_size(model, "type_vocab_size", 2, 2);
        struct tensor *segments = graph_index_input(graph, "token_type_ids", tokens, kinds);
        x = layer_add(graph, x,
                      layer_embedding(graph, segments,
                                      within(encoder, "token_type_embeddings").text, kinds,
                                      encoder->width));
    }
    x = layer_add_positions(graph, x, within(encoder, "position_embeddings").text, positions, 0);
    return norm(encoder, x, "LayerNorm");
}

static void build(struct model *model)
{
    bool bare = model_has(model, "embeddings.word_embeddings.weight");
    bool distilled = model_has(model, bare ? "transformer.layer.0.ffn.lin1.weight"
                                           : "distilbert.transformer.layer.0.ffn.lin1.weight");
    struct encoder encoder = {.graph = model->graph,
                              .names = distilled ? distilbert_names : bert_names};
    encoder.width = model_size(model, "hidden_size|dim", 1024, 128);
    encoder.heads = model_size(model, "num_attention_heads|n_heads", 16, 4);
    encoder.inner = model_size(model, "intermediate_size|hidden_dim", 4096, 512);
    encoder.epsilon = (float)model_real(model, "layer_norm_eps", 1e-12);
    size_t layers = model_size(model, "num_hidden_layers|n_layers", 24, 2);
    model_expect(model, "hidden_act|activation", "\"gelu\"");
    model_expect(model, "position_embedding_type", "\"absolute\"");
    if (bare)
        encoder.names.prefix = "";

    struct tensor *x = embed(model, &encoder, !distilled);
    for (size_t i = 0; i < layers && graph_is_sound(model->graph); i++) {
        encoder.module = name_format("%s%s.%zu", encoder.names.prefix, encoder.names.layer, i);
        x = encoder_layer(&encoder, x);
    }
    if (model->checkpoint && !model_has(model, "qa_outputs.weight"))
        graph_output(x, "last_hidden_state");
    else
        graph_output(layer_linear(model->graph, x, "qa_outputs",
                                  (struct conv_spec){.channels = 2, .bias = true}),
                     "logits");
}

const struct network network_bert = {
    .title = "BERT-large, question answering",
    .model_types = "bert|distilbert",
    .unused_tensors = "pooler.|cls.|position_ids|classifier.|vocab_",
    .seeded_samples = 4,
    .bounds.query = 0.130,
    .build = build,
    .read = questions_read,
    .scorer = &scorer_spans,
};
