#include "runner/cli/commands.h"

#include "runner/cli/print.h"
#include "runner/site/checkup.h"
#include "spank/util/text.h"

#include <stdio.h>

static size_t print_findings(const json_t *findings, bool json)
{
    size_t index, failures = 0;
    json_t *finding;
    json_array_foreach (findings, index, finding) {
        const char *status = json_text_at(finding, "status");
        failures += text_equal(status, "fail");
        if (json)
            continue;
        printf("%-5s %-10s %s\n", status, json_text_at(finding, "check"),
               json_text_at(finding, "detail"));
        if (json_text_at(finding, "mend"))
            printf("%16s to mend: %s\n", "", json_text_at(finding, "mend"));
    }
    return failures;
}

int command_doctor(int count, char **words, struct error *error)
{
    struct checkup_options options = {0};
    bool json = false;
    const struct choice choices[] = {
        CHOICE("submit", NULL, "Also prove plugin, binding, comment and sacct with a tiny job",
               take_switch, &options.submit),
        CHOICE("partition", "NAME", "Where to run that job", take_text, &options.partition),
        CHOICE("account", "NAME", "What to charge it to", take_text, &options.account),
        JSON_CHOICE(&json),
        {0},
    };
    const struct usage usage = {.summary = "Check an installation, and say how to mend each fault.",
                                .example = "dlbench doctor --submit --partition debug",
                                .choices = choices};
    json_t *findings =
        options_parse(&usage, count, words, error) < 0 ? NULL : checkup_run(&options, error);
    if (!findings)
        return -1;
    int status = json ? print_json_lines(findings, error) : 0;
    size_t failures = print_findings(findings, json);
    json_decref(findings);
    return failures ? fail(error, "%zu check%s failed", failures, plural(failures)) : status;
}
