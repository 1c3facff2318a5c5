/* Between a dataset's samples and a session's tensors. */
#ifndef DLBENCH_BATCHES_H
#define DLBENCH_BATCHES_H

#include "runner/graph/session.h"
#include "runner/workloads/datasets/samples.h"

/* Copies one port of a batch of samples into a tensor. Ids past the last sample wrap round. */
void batch_fill(const struct session *session, const struct tensor *tensor,
                const struct samples *samples, size_t port, const size_t *ids);
/* The same for all of the graph's inputs. */
void batch_feed(const struct session *session, const struct samples *inputs, const size_t *ids);

#endif
