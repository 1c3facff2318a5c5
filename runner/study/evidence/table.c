/* From a CSV table to observations. Each row is a job of its own. */
#include "runner/study/evidence/evidence.h"

#include "runner/formats/csv.h"
#include "runner/record/record.h"
#include "spank/util/numbers.h"
#include "spank/util/text.h"

#include <ctype.h>
#include <math.h>
#include <stdint.h>
#include <string.h>
#include <xxhash.h>

enum { PLATFORM, WORKLOAD, THROUGHPUT, SUITE, VALIDITY, UNIT, SUBMITTER, ROUND, MEANINGS };
enum { REQUIRED = THROUGHPUT + 1, LINES_BEFORE_HEADER = 30, ABSENT = CSV_MOST_COLUMNS };

/* The second names are those of MLPerf's published tables. */
static const char *const names[MEANINGS][2] = {{"platform", "system"},
                                               {"workload", "model"},
                                               {"throughput", "samples_per_second"},
                                               {"suite"},
                                               {"valid", "validity"},
                                               {"unit"},
                                               {NULL, "submitter"},
                                               {NULL, "version"}};

struct table {
    struct evidence *evidence;
    const char *source;
    char delimiter;
    size_t header_line, width, columns[MEANINGS];
    char mark;        /* decimal, once a number has given it away */
    size_t mark_line; /* of that number */
    json_t *spellings;
    unsigned long long digest; /* of the text, to tell its rows from another table's */
};

static const char *cell_of(const struct table *table, const struct csv_row *row, int meaning)
{
    return table->columns[meaning] < row->count ? row->cells[table->columns[meaning]] : "";
}

/* A unit may follow in brackets. */
static bool is_titled(const char *cell, const char *name)
{
    size_t length = name ? strlen(name) : 0;
    return name && strncasecmp(cell, name, length) == 0 &&
           strchr("([", cell[length + strspn(cell + length, " ")]);
}

static int find_header(void *context, const struct csv_row *row, struct error *error)
{
    struct table *table = context;
    const char *twice = NULL;
    bool published = false;
    for (int meaning = 0; meaning < MEANINGS; meaning++) {
        size_t *column = &table->columns[meaning];
        *column = ABSENT;
        for (int choice = 0;
             choice < (meaning < SUBMITTER || published ? 2 : 1) && *column == ABSENT; choice++) {
            for (size_t i = 0; i < row->count; i++) {
                if (!is_titled(row->cells[i], names[meaning][choice]))
                    continue;
                twice = *column == ABSENT ? twice : names[meaning][choice];
                published |= meaning == PLATFORM && choice;
                *column = i;
            }
        }
        if (*column == ABSENT && meaning < REQUIRED)
            return row->line < LINES_BEFORE_HEADER ? 0 : CSV_STOP;
    }
    table->header_line = row->line;
    table->width = row->count;
    return twice ? refuse(error, "two columns are called %s; rename one", twice) : CSV_STOP;
}

static int learn_mark(void *context, const struct csv_row *row, struct error *error)
{
    struct table *table = context;
    const char *cell = cell_of(table, row, THROUGHPUT);
    char mark = csv_decimal_mark(cell);
    if (row->line <= table->header_line || !mark || mark == '?' || isnan(csv_number(cell, mark)))
        return 0;
    if (table->mark && table->mark != mark)
        return refuse(error, "%s has the decimal mark '%c', but line %zu has '%c'; use one", cell,
                      mark, table->mark_line, table->mark);
    table->mark = mark;
    table->mark_line = row->line;
    return 0;
}

/* Gives NAN for a gap. */
static int read_rate(const struct table *table, const char *cell, double *rate, struct error *error)
{
    static const char *const gaps[] = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"};
    char usual = table->delimiter == ';' ? ',' : '.';
    *rate = NAN;
    if (text_to_choice(cell, gaps, COUNT_OF(gaps), error) >= 0)
        return 0;
    if (!table->mark && csv_decimal_mark(cell) == '?' && !strchr(cell, usual))
        return refuse(error,
                      "%s could have decimals or thousands; write it with '%c' before the decimals "
                      "and no other mark",
                      cell, usual);
    *rate = csv_number(cell, (char)(table->mark ? table->mark : usual));
    if (!(*rate > 1e-30 && *rate < 1e30))
        return refuse(
            error, "the throughput '%s' is not a positive number; leave the cell empty for a gap",
            cell);
    return 0;
}

/* Names that differ only in case are one name, spelt as it first came. */
static const char *spelling(struct table *table, int meaning, const char *name)
{
    char key[2 * CSV_CELL_BYTES + 8];
    text_format(key, sizeof key, "%d%s", meaning, name);
    for (char *next = key; *next; next++)
        *next = (char)tolower((unsigned char)*next);
    if (!json_object_get(table->spellings, key))
        json_object_set_new_nocheck(table->spellings, key, json_text(name));
    return json_string_value(json_object_get(table->spellings, key));
}

static int check_row(const struct table *table, const struct csv_row *row, struct error *error)
{
    if (row->count > table->width)
        return refuse(
            error, "%zu cells under %zu titles; put quotation marks round a cell that holds '%c'",
            row->count, table->width, table->delimiter);
    for (int meaning = 0; meaning < MEANINGS; meaning++) {
        if (meaning < THROUGHPUT && !*cell_of(table, row, meaning))
            return refuse(error, "the %s is empty; fill it in or remove the row",
                          names[meaning][0]);
        if (*cell_of(table, row, meaning) && row->cut[table->columns[meaning]])
            return refuse(error, "a cell is longer than %d bytes; shorten it", CSV_CELL_BYTES - 1);
    }
    return 0;
}

static int read_validity(const char *cell, bool *valid, struct error *error)
{
    *valid = strcasecmp(cell, "invalid") != 0;
    if (!*cell || !*valid || strcasecmp(cell, "valid") == 0)
        return 0;
    return text_to_switch(cell, valid, error) < 0 ? fail_within(error, "valid") : 0;
}

static int add_row(void *context, const struct csv_row *row, struct error *error)
{
    struct table *table = context;
    char platform[2 * CSV_CELL_BYTES], place[4200], job[48];
    const char *submitter = cell_of(table, row, SUBMITTER), *unit = cell_of(table, row, UNIT);
    double rate;
    bool valid;
    if (row->line <= table->header_line ||
        is_titled(cell_of(table, row, THROUGHPUT), names[THROUGHPUT][0]))
        return 0;
    if (check_row(table, row, error) < 0 ||
        read_rate(table, cell_of(table, row, THROUGHPUT), &rate, error) < 0 ||
        read_validity(cell_of(table, row, VALIDITY), &valid, error) < 0)
        return -1;
    text_format(platform, sizeof platform, "%s%s%s", submitter, *submitter ? "/" : "",
                cell_of(table, row, PLATFORM));
    text_format(place, sizeof place, "%s:%zu", table->source, row->line);
    text_format(job, sizeof job, "line %07zu @%016llx", row->line, table->digest);
    struct observation observation = {
        .workload = spelling(table, WORKLOAD, cell_of(table, row, WORKLOAD)),
        .platform = spelling(table, PLATFORM, platform),
        .suite = spelling(table, SUITE, cell_of(table, row, SUITE)),
        .terms =
            {[TERM_VERSION] = cell_of(table, row, ROUND), [TERM_UNIT] = *unit ? unit : UNIT_USUAL},
        .extents[EXTENT_NODES] = 1,
        .job = job,
    };
    if (!observation.workload || !observation.platform || !observation.suite)
        return fail_memory(error);
    if (!valid || isnan(rate))
        return evidence_leave_out(table->evidence, &observation, place,
                                  valid ? "it has no throughput" : "marked invalid", error);
    return evidence_add_rate(table->evidence, rate, error) < 0
               ? -1
               : evidence_add(table->evidence, observation, error);
}

int evidence_add_table(struct evidence *evidence, const char *text, const char *source,
                       struct error *error)
{
    struct table table = {
        .evidence = evidence, .source = source, .digest = XXH3_64bits(text, strlen(text))};
    int status = 0;
    for (const char *delimiter = ",;\t|"; *delimiter && !table.header_line; delimiter++)
        status = csv_walk(text, table.delimiter = *delimiter, find_header, &table, error);
    if (!table.header_line)
        return 1;
    if (!(table.spellings = json_object()))
        return fail_memory(error);
    if (status < 0 || csv_walk(text, table.delimiter, learn_mark, &table, error) < 0 ||
        csv_walk(text, table.delimiter, add_row, &table, error) < 0) {
        struct error cause = *error;
        status = error_status(error_set(error, cause.kind, "%s:%s", source, cause.text));
    }
    json_decref(table.spellings);
    return status;
}
