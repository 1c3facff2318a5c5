/* The state of a convolution or linear node, shared by its running, loading and verifying. */
#ifndef DLBENCH_OPERATIONS_CONV_H
#define DLBENCH_OPERATIONS_CONV_H

#include "kernels/convolution.h"
#include "runner/graph/operations/shared.h"

enum { CONV_INPUT, CONV_ADDEND };
enum { CONV_OUTPUT, CONV_WORKSPACE };
enum { NORM_GAIN, NORM_SHIFT, NORM_MEAN, NORM_VARIANCE, NORM_PARTS };

struct conv {
    struct convolution convolution;
    struct parameter *weight, *bias, *norm[NORM_PARTS]; /* the last two may be NULL */
    enum activation activation;
    size_t transposed_taps; /* unless 0, the weights are [input][output][tap] and channels are
                               [tap][output] */
    size_t packed_offset, bias_offset;
    bool borrowed; /* an earlier node has the same weights, packed the same way */
};

int conv_load(const struct node *node, const struct loader *loader, struct error *error);
int conv_verify(const struct node *node, const struct session *session,
                const struct weight_source *source, struct error *error);

/* The product inside a transposed convolution: every tap's contribution from every input pixel. */
struct tensor *conv_spread(struct graph *graph, struct tensor *input, const char *name,
                           struct conv_spec spec, size_t taps);

#endif
