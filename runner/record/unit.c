#include "runner/record/unit.h"

#include "spank/util/numbers.h"
#include "spank/util/text.h"

#include <string.h>

/* Whether a word is among those that '|' separates, in any case and with or without a plural s. */
static bool is_among(const char *word, const char *list)
{
    size_t length = strlen(word);
    for (const char *next = list; *next; next += strspn(next, "|")) {
        size_t own = strcspn(next, "|");
        bool plural_form = own > 2 && length == own + 1 && strcasecmp(word + own, "s") == 0;
        if ((length == own || plural_form) && strncasecmp(word, next, own) == 0)
            return true;
        next += own;
    }
    return false;
}

/* 0 if the word names no time. */
static double seconds_in(const char *word)
{
    static const struct {
        const char *spellings;
        double seconds;
    } times[] = {
        {"ns|nsec|nanosecond", 1e-9},
        {"us|\xc2\xb5s|\xce\xbcs|usec|microsecond", 1e-6},
        {"ms|msec|millisecond", 1e-3},
        {"s|sec|second", 1},
        {"min|minute", 60},
        {"h|hr|hrs|hour", 3600},
    };
    for (size_t i = 0; i < COUNT_OF(times); i++)
        if (is_among(word, times[i].spellings))
            return times[i].seconds;
    return 0;
}

/* The time among some words, as in "latency in ms". */
static double seconds_among(const char *words)
{
    char copy[256];
    text_format(copy, sizeof copy, "%s", words);
    for (char *rest = copy; rest;) {
        double seconds = seconds_in(strsep(&rest, " ,_()[]"));
        if (seconds > 0)
            return seconds;
    }
    return 0;
}

static const char *counted_noun(const char *word)
{
    static const char *const nouns[][2] = {{"sample|1", "samples"},
                                           {"token|tok", "tokens"},
                                           {"image|img", "images"},
                                           {"query|queries", "queries"}};
    for (size_t i = 0; i < COUNT_OF(nouns); i++)
        if (is_among(word, nouns[i][0]))
            return nouns[i][1];
    return *word ? word : "samples";
}

struct unit unit_parse(const char *text)
{
    struct unit unit = {.seconds = 1};
    char copy[256];
    text_format(copy, sizeof copy, "%s", text);
    char *slash = strchr(copy, '/'), *per = strcasestr(copy, " per ");
    const char *below = "";
    if (slash || per) {
        below = text_trim(slash ? slash + 1 : per + strlen(" per "));
        *(slash ? slash : per) = '\0';
    }
    const char *above = text_trim(copy);
    if (seconds_in(below) > 0) {
        unit.seconds = seconds_in(below);
        text_format(unit.rate, sizeof unit.rate, "%s/s", counted_noun(above));
    } else if (seconds_among(above) > 0 && seconds_among(below) == 0) {
        unit = (struct unit){.seconds = seconds_among(above), .is_time = true, .bare = !*below};
        text_format(unit.rate, sizeof unit.rate, "%s/s", counted_noun(below));
    } else {
        text_format(unit.rate, sizeof unit.rate, "%s", text);
    }
    return unit;
}

double unit_to_rate(const struct unit *unit, double figure)
{
    return unit->is_time ? 1 / (figure * unit->seconds) : figure / unit->seconds;
}

void unit_normalise(struct measurement *measurement)
{
    if (!measurement->unit || text_equal(measurement->unit, UNIT_USUAL))
        return;
    struct unit unit = unit_parse(measurement->unit);
    measurement->unit = measurement_keep(measurement, unit.rate);
    measurement->throughput = unit_to_rate(&unit, measurement->throughput);
    for (size_t i = 0; i < measurement->repeats.count; i++) {
        struct repeat *repeat = &measurement->repeats.items[i];
        repeat->throughput = unit_to_rate(&unit, repeat->throughput);
    }
}
