/* Results on standard output. */
#ifndef DLBENCH_CLI_PRINT_H
#define DLBENCH_CLI_PRINT_H

#include "runner/formats/json.h"

int print_json(const json_t *value, struct error *error);
/* Each item of a list on its own line. */
int print_json_lines(const json_t *list, struct error *error);
/* Step records as a table, each with its placement and its tasks; the heading comes once. */
void print_records(const json_t *records);
/* The tables of a record's "probe". */
void print_probe(const json_t *record);
/* The records' warnings, each once, on standard error. */
void print_warnings(const json_t *records);

#endif
