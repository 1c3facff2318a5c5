#include "runner/cli/options.h"

#include "kernels/kernels.h"
#include "runner/formats/json.h"
#include "spank/placement/request.h"
#include "spank/util/numbers.h"
#include "spank/util/selection.h"
#include "spank/util/text.h"

#include <argp.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CHOICES = 48, FIRST_KEY = 256 };

int take_switch(const struct choice *choice, const char *value, struct error *error)
{
    (void)value, (void)error;
    *(bool *)choice->target = true;
    return 0;
}

int take_text(const struct choice *choice, const char *value, struct error *error)
{
    (void)error;
    *(const char **)choice->target = value;
    return 0;
}

int take_count(const struct choice *choice, const char *value, struct error *error)
{
    return text_to_count(value, (size_t)choice->lowest, (size_t)choice->highest, choice->target,
                         error);
}

int take_number(const struct choice *choice, const char *value, struct error *error)
{
    return text_to_real(value, choice->lowest, choice->highest, choice->target, error);
}

int take_placement(const struct choice *choice, const char *value, struct error *error)
{
    return request_set(choice->target, choice->name, value ? value : "on", error);
}

int take_size(const struct choice *choice, const char *value, struct error *error)
{
    static const char *const sizes[] = {"full", "small"};
    int index = text_to_choice(value, sizes, COUNT_OF(sizes), error);
    *(bool *)choice->target = index == 1;
    return index < 0 ? -1 : 0;
}

int take_setting(const struct choice *choice, const char *value, struct error *error)
{
    json_t **settings = choice->target;
    const char *equals = strchr(value, '=');
    char key[64], text[256];
    text_format(key, sizeof key, "%.*s", (int)strcspn(value, "="), value);
    text_format(text, sizeof text, strchr(value, ',') && !strchr(value, '[') ? "[%s]" : "%s",
                equals ? equals + 1 : "");
    json_t *parsed = json_loads(text, JSON_DECODE_ANY, NULL);
    if (!parsed)
        return refuse(error, "'%.64s' is not like table_rows=4000000 or volume=128,192,256", value);
    if (!*settings)
        *settings = json_object();
    return json_object_set_new_nocheck(*settings, key, parsed) < 0 ? fail_memory(error) : 0;
}

int take_workloads(const struct choice *choice, const char *value, struct error *error)
{
    return selection_parse(value, choice->target, error);
}

int take_kernels(const struct choice *choice, const char *value, struct error *error)
{
    return (*(const struct kernel_set **)choice->target = kernels_find(value, error)) ? 0 : -1;
}

struct parsing {
    const struct usage *usage;
    size_t choices;
    struct error *error;
};

static error_t parse_one(int key, char *value, struct argp_state *state)
{
    const struct parsing *parsing = state->input;
    if (key < FIRST_KEY || (size_t)key >= FIRST_KEY + parsing->choices)
        return ARGP_ERR_UNKNOWN;
    const struct choice *choice = &parsing->usage->choices[key - FIRST_KEY];
    if (choice->take(choice, value, parsing->error) == 0)
        return 0;
    error_prefix(parsing->error, "--%s", choice->name);
    return EINVAL;
}

int options_parse(const struct usage *usage, int count, char **words, struct error *error)
{
    struct argp_option options[MOST_CHOICES + 1] = {0};
    struct parsing parsing = {usage, 0, error};
    for (const struct choice *choice = usage->choices;
         choice->name && parsing.choices < MOST_CHOICES; choice++, parsing.choices++)
        options[parsing.choices] = (struct argp_option){
            choice->name, FIRST_KEY + (int)parsing.choices, choice->argument, 0,
            choice->help, (int)parsing.choices + 1};
    char text[2048];
    text_format(text, sizeof text, "%s\vExample:\n  %s", usage->summary, usage->example);
    struct argp parser = {
        .options = options, .parser = parse_one, .args_doc = usage->operands, .doc = text};

    int first = count;
    fail_memory(error);
    argp_err_exit_status = 2;
    if (argp_parse(&parser, count, words, usage->most == OPERANDS_FOREIGN ? ARGP_IN_ORDER : 0,
                   &first, &parsing) != 0)
        return -1;
    if ((size_t)(count - first) > usage->most)
        return refuse(error, "unexpected argument '%.200s'; see %s --help",
                      words[first + (int)usage->most], words[0]);
    if ((size_t)(count - first) < usage->least)
        return refuse(error, "%s is missing, as in: %s", usage->operands, usage->example);
    return first;
}
