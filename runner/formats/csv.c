#include "runner/formats/csv.h"

#include "spank/util/text.h"

#include <csv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define NO_BREAK_SPACE "\xc2\xa0"
#define NARROW_SPACE "\xe2\x80\xaf"

struct walker {
    struct csv_row row;
    size_t column, line;
    csv_visitor *visit;
    void *context;
    int status;
    struct error *error;
};

static void take_cell(void *data, size_t size, void *context)
{
    struct walker *walker = context;
    struct csv_row *row = &walker->row;
    char copy[CSV_CELL_BYTES];
    size_t column = walker->column++;
    if (column >= CSV_MOST_COLUMNS)
        return;
    row->cut[column] = !text_format(copy, sizeof copy, "%s", size ? (const char *)data : "");
    for (char *space; (space = strstr(copy, NO_BREAK_SPACE));) {
        *space = ' ';
        memmove(space + 1, space + 2, strlen(space + 1));
    }
    text_format(row->cells[column], CSV_CELL_BYTES, "%s", text_trim(copy));
    if (*row->cells[column])
        row->count = column + 1;
}

static void end_row(int terminator, void *context)
{
    struct walker *walker = context;
    (void)terminator;
    if (walker->status == 0 && walker->row.count &&
        (walker->status = walker->visit(walker->context, &walker->row, walker->error)) < 0)
        error_prefix(walker->error, "%zu", walker->row.line);
    walker->column = walker->row.count = 0;
    walker->row.line = walker->line + 1;
}

/* Otherwise libcsv drops the tabs of empty cells as white space. */
static int is_space(unsigned char byte)
{
    return byte == ' ';
}

static int feed(struct csv_parser *parser, const char *text, struct walker *walker)
{
    for (size_t length; *text && walker->status == 0; text += length) {
        length = strcspn(text, "\n");
        length += text[length] != '\0';
        walker->line++;
        if (csv_parse(parser, text, length, take_cell, end_row, walker) != length)
            return fail_memory(walker->error);
    }
    csv_set_opts(parser, CSV_APPEND_NULL | CSV_STRICT | CSV_STRICT_FINI);
    if (walker->status == 0 && csv_fini(parser, take_cell, end_row, walker) != 0)
        return refuse(walker->error, "%zu: a quotation mark is never closed", walker->row.line);
    return walker->status < 0 ? -1 : 0;
}

int csv_walk(const char *text, char delimiter, csv_visitor *visit, void *context,
             struct error *error)
{
    struct csv_parser parser;
    struct walker *walker = malloc(sizeof *walker);
    if (!walker || csv_init(&parser, CSV_APPEND_NULL | CSV_REPALL_NL) != 0) {
        free(walker);
        return fail_memory(error);
    }
    *walker = (struct walker){.row.line = 1, .visit = visit, .context = context, .error = error};
    csv_set_delim(&parser, (unsigned char)delimiter);
    csv_set_space_func(&parser, is_space);
    csv_set_blk_size(&parser, 1 << 20);
    int status = feed(&parser, text, walker);
    csv_free(&parser);
    free(walker);
    return status;
}

char csv_decimal_mark(const char *cell)
{
    const char *first = strpbrk(cell, ".,"), *last = first;
    if (!first)
        return 0;
    while (strpbrk(last + 1, ".,"))
        last = strpbrk(last + 1, ".,");
    if (last != first && *last == *first)
        return *last == '.' ? ',' : '.';
    cell += *cell == '+';
    bool like_thousands = last == first && first > cell && first - cell <= 3 && *cell != '0' &&
                          strspn(last + 1, DIGITS) == 3 && !last[4];
    return (char)(like_thousands ? '?' : *last);
}

double csv_number(const char *cell, char decimal_mark)
{
    char plain[CSV_CELL_BYTES], *end;
    size_t length = 0;
    for (; *cell && length + 1 < sizeof plain; cell++) {
        bool narrow = text_starts_with(cell, NARROW_SPACE);
        if (*cell == decimal_mark) {
            plain[length++] = '.';
        } else if (narrow || strchr("., '", *cell)) {
            cell += narrow ? 2 : 0;
            if (length && strspn(cell + 1, DIGITS) != 3)
                return NAN;
        } else {
            plain[length++] = *cell;
        }
    }
    plain[length] = '\0';
    double number = strtod(plain, &end);
    return end > plain && !*end && isfinite(number) && !strpbrk(plain, "xX") ? number : NAN;
}

void csv_write_cell(FILE *stream, const char *text, bool last)
{
    bool formula = *text && strchr("=+-@\t\r", *text),
         quoted = formula || strpbrk(text, ",;\"\n\r");
    fprintf(stream, "%s%s", quoted ? "\"" : "", formula ? "'" : "");
    for (; *text; text++)
        fprintf(stream, *text == '"' ? "\"%c" : "%c", *text);
    fprintf(stream, "%s%c", quoted ? "\"" : "", last ? '\n' : ',');
}
