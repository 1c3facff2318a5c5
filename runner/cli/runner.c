/* The runner is `dlbench run` under a name of its own. */
#include "runner/cli/commands.h"

int main(int count, char **words)
{
    struct error error = {0};
    return command_conclude(command_execute(COMMAND_RUN, count, words, &error), &error);
}
