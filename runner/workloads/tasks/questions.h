/* Extractive question answering: SQuAD files in, spans of the context out. */
#ifndef DLBENCH_TASKS_QUESTIONS_H
#define DLBENCH_TASKS_QUESTIONS_H

#include "runner/workloads/samples.h"

/* A long context gives several overlapping samples. */
int questions_read(const struct model *model, const char *path, struct samples *samples,
                   struct error *error);
json_t *questions_answer(const struct inference *inference);
void questions_print(const json_t *answer);

#endif
