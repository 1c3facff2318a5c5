#include "runner/measure/wrap/metric.h"

#include "runner/formats/csv.h"
#include "spank/util/text.h"

#include <math.h>
#include <string.h>

#define DIGITS "0123456789"

int metric_compile(regex_t *pattern, const char *text, struct error *error)
{
    char plain[2048] = "", cause[128];
    bool in_set = false, whole = true;
    for (const char *next = text; *next; next++) {
        bool digit = text_starts_with(next, "\\d");
        if (digit)
            whole &= text_append(plain, sizeof plain, in_set ? "0-9" : "[0-9]");
        else
            whole &=
                text_append(plain, sizeof plain, "%.*s", *next == '\\' && next[1] ? 2 : 1, next);
        in_set = *next == '[' || (in_set && *next != ']');
        next += *next == '\\' && next[1];
    }
    int status = whole ? regcomp(pattern, plain, REG_EXTENDED) : REG_ESPACE;
    if (status == 0)
        return 0;
    regerror(status, NULL, cause, sizeof cause);
    return refuse(error,
                  "'%.100s' is not an extended regular expression like 'rate: ([0-9.]+)': %s", text,
                  cause);
}

double metric_find(const regex_t *pattern, const char *line)
{
    regmatch_t parts[2];
    char number[64];
    if (regexec(pattern, line, 2, parts, 0) != 0)
        return NAN;
    bool grouped = parts[1].rm_so >= 0;
    const char *start = line + parts[grouped].rm_so;
    text_format(number, sizeof number, "%.*s",
                grouped ? (int)(parts[1].rm_eo - parts[1].rm_so) : 63, start);
    char *first = number + strcspn(number, DIGITS), *end = first + strspn(first, DIGITS ".,eE+-");
    while (end > first && !strchr(DIGITS, end[-1]))
        end--;
    *end = '\0';
    while (first > number && strchr("-.", first[-1]))
        first--;
    return csv_number(first, csv_decimal_mark(first) == ',' ? ',' : '.');
}
