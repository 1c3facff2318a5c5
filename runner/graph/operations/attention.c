/* Multi-head attention over projected queries, keys and values. */
#include "kernels/attention.h"
#include "runner/graph/operations/shared.h"

#include <math.h>

enum { QUERY, KEY, VALUE, MASK };

static struct attention_data data_of(const struct node *node, const struct session *session)
{
    return (struct attention_data){
        .query = session_data(session, node->inputs[QUERY]),
        .key = session_data(session, node->inputs[KEY]),
        .value = session_data(session, node->inputs[VALUE]),
        .mask = session_data(session, node->inputs[MASK]),
        .output = session_data(session, node->outputs[0]),
    };
}

static void compile(struct node *node, struct graph *graph)
{
    struct attention *attention = NODE_STATE(struct attention, node);
    attention_plan(attention, &graph->machine);
    graph_reserve_scratch(graph, attention->scratch_bytes);
}

static void run_task(const struct call *call, size_t task)
{
    struct attention_data data = data_of(call->node, call->session);
    attention_run(NODE_STATE(const struct attention, call->node), &data, task, call->scratch);
}

static void run(const struct node *node, struct session *session)
{
    session_tasks(session, node, NODE_STATE(const struct attention, node)->tasks, run_task);
}

static int verify_value(const struct attention *attention, const struct attention_data *data,
                        size_t at, struct error *error)
{
    size_t size = attention->head_size, stride = attention->heads * size;
    size_t sample = at / stride / attention->queries, head = at % stride - at % size;
    const float *query = data->query + at - at % size;
    double top = -INFINITY, total = 0, sum = 0, reach = 0;
    for (size_t key = sample * attention->keys; key < (sample + 1) * attention->keys; key++) {
        if (data->mask && !data->mask[key])
            continue;
        double score = 0, value = data->value[key * stride + at % stride];
        for (size_t i = 0; i < size; i++)
            score += (double)query[i] * data->key[key * stride + head + i] / sqrt((double)size);
        double raised = fmax(top, score), fade = exp(top - raised), weight = exp(score - raised);
        total = total * fade + weight;
        sum = sum * fade + weight * value;
        top = raised;
        reach = fmax(reach, fabs(value));
    }
    return total == 0 ? 0 : verify_close(data->output[at], sum / total, 1e-3 * reach, error);
}

static int verify(const struct node *node, const struct session *session,
                  const struct weight_source *source, struct error *error)
{
    (void)source;
    struct attention_data data = data_of(node, session);
    for (size_t attempt = 0; attempt < VERIFY_ATTEMPTS; attempt++)
        if (verify_value(NODE_STATE(const struct attention, node), &data,
                         verify_index(attempt, shape_count(&node->outputs[0]->shape)), error) < 0)
            return -1;
    return 0;
}

struct tensor *layer_attention(struct graph *graph, struct tensor *query, struct tensor *key,
                               struct tensor *value, struct tensor *mask, size_t heads)
{
    static const struct operation operation = {
        .name = "attention", .compile = compile, .run = run, .verify = verify};
    size_t width = tensor_channels(query);
    graph_require(graph, width % heads == 0, "%zu channels do not divide into %zu heads", width,
                  heads);
    struct node *node = graph_node(graph, &operation);
    *NODE_STATE(struct attention, node) = (struct attention){
        .batch = query->shape.size[0],
        .queries = query->shape.size[1],
        .keys = key->shape.size[1],
        .heads = heads,
        .head_size = width / heads,
    };
    node->inputs[QUERY] = query;
    node->inputs[KEY] = key;
    node->inputs[VALUE] = value;
    node->inputs[MASK] = mask;
    node->macs = 2 * (double)shape_count(&query->shape) * (double)key->shape.size[1];
    return node_output(graph, node, 0, ELEMENT_FLOAT, query->shape);
}
