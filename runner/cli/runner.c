/* The runner is `dlbench run` under a name of its own. */
#include "runner/cli/commands.h"

int main(int count, char **words)
{
    return command_execute(command_run_workloads, count, words);
}
