/* A report in each of its formats. The caller checks the stream. */
#ifndef DLBENCH_STUDY_FORMATS_H
#define DLBENCH_STUDY_FORMATS_H

#include "runner/study/render/outline.h"

#include <stdio.h>

typedef int report_writer(FILE *stream, const struct section *outline, const json_t *report,
                          struct error *error);

report_writer write_text, write_markdown, write_html;
/* Only the cells, or a baseline's changes, with every digit. */
report_writer write_csv;

#endif
