#include "runner/cli/commands.h"

#include "config.h"
#include "runner/measure/progress.h"

#include <argp.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

void command_complain(const struct error *error)
{
    progress_clear();
    (void)fprintf(stderr, "dlbench: %s\n", error->text);
}

int command_execute(command *run, int count, char **words)
{
    struct error error = {0};
    argp_program_version = PACKAGE_STRING;
    int status = run(count, words, &error);
    /* Commands print without checking; the stream remembers. */
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == 0)
        status = fail(&error, "cannot write to standard output: %s", strerror(errno));
    if (status == 0)
        return 0;
    command_complain(&error);
    return error.kind == ERROR_FAILED ? 1 : 2;
}
