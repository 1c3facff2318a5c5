#include "runner/formats/logs/finding.h"

#include "spank/util/file.h"
#include "spank/util/text.h"

#include <math.h>
#include <stdlib.h>

static const size_t largest_log = (size_t)2 << 30;

void finding_clear(struct finding *finding, const char *source)
{
    *finding = (struct finding){.source = source};
    for (size_t i = 0; i < FOUND_FIGURES; i++)
        finding->figures[i] = NAN;
}

char *log_read(const char *path, struct error *error)
{
    size_t size;
    char *text = file_read(path, largest_log, &size, error);
    if (text && (text_starts_with(text, "\xff\xfe") || text_starts_with(text, "\xfe\xff"))) {
        free(text);
        return file_read_text(path, largest_log, error);
    }
    for (size_t i = 0; text && i < size; i++)
        text[i] = (char)(text[i] == '\0' ? ' ' : text[i] == '\r' ? '\n' : text[i]);
    return text;
}
