#include "runner/measure/scenarios/scenario.h"

#include "spank/util/numbers.h"
#include "spank/util/text.h"

#include <ctype.h>
#include <string.h>

static const struct scenario *const scenarios[] = {
#define SCENARIO(identifier) &scenario_##identifier,
#include "runner/measure/scenarios/scenarios.def"
#undef SCENARIO
};

const struct scenario *scenario_at(size_t row)
{
    return row < COUNT_OF(scenarios) ? scenarios[row] : NULL;
}

/* Whatever the case, and whether words are joined by a hyphen, an underscore or nothing. */
static bool is_spelling_of(const char *text, const char *name)
{
    for (; *name; name++) {
        if (*name == '-')
            text += *text == '-' || *text == '_';
        else if (tolower((unsigned char)*text++) != *name)
            return false;
    }
    return !*text;
}

const struct scenario *scenario_find(const char *name, struct error *error)
{
    const char *names[COUNT_OF(scenarios)];
    for (size_t row = 0; row < COUNT_OF(scenarios); row++) {
        if (is_spelling_of(name, scenarios[row]->name))
            return scenarios[row];
        names[row] = scenarios[row]->name;
    }
    (void)text_to_choice(name, names, COUNT_OF(names), error); /* for its message */
    return NULL;
}
