/* Results on standard output. */
#ifndef DLBENCH_CLI_PRINT_H
#define DLBENCH_CLI_PRINT_H

#include "runner/formats/json.h"

int print_json(const json_t *value, struct error *error);
/* Each item of a list on its own line. */
int print_json_lines(const json_t *list, struct error *error);
/* Step records as a table, each with its placement and its tasks; the heading comes once. */
void print_records(const json_t *records);
/* The records' warnings, each once, on standard error. */
void print_warnings(const json_t *records);

/* One cell of a CSV row. Text that a spreadsheet would take for a formula is marked as text. */
void print_csv_cell(const char *text, bool last);

#endif
