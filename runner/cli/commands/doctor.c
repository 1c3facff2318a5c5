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

int command_doctor(struct options *options, struct operands operands, struct error *error)
{
    bool json = options->json;
    (void)operands;
    json_t *findings = checkup_run(&options->doctor, error);
    if (!findings)
        return -1;
    int status = json ? print_json_lines(findings, error) : 0;
    size_t failures = print_findings(findings, json);
    json_decref(findings);
    return failures ? fail(error, "%zu check%s failed", failures, plural(failures)) : status;
}
