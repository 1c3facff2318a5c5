/* The commands. Each gets its own words, with "dlbench NAME" first. */
#ifndef DLBENCH_CLI_COMMANDS_H
#define DLBENCH_CLI_COMMANDS_H

#include "runner/cli/options.h"

typedef int command(int count, char **words, struct error *error);

command command_run_workloads, command_infer, command_list, command_export, command_plan,
    command_show, command_sync, command_doctor, command_audit, command_announce, command_study,
    command_report, command_wrap, command_import, command_probe, command_corun;

/* Runs a command and turns its outcome into a message and an exit status. */
int command_execute(command *run, int count, char **words);
/* Reports a failure that does not end the command. */
void command_complain(const struct error *error);

#endif
