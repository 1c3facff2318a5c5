/* The words for the shell's completion, one a line. */
#include "runner/cli/commands.h"

#include "spank/util/text.h"

#include <stdio.h>

int command_complete(struct options *options, struct operands operands, struct error *error)
{
    (void)options, (void)error;
    for (size_t i = 0; operands.count == 0 && i < COMMAND_COUNT; i++)
        if (command_specs[i].title)
            puts(command_specs[i].name);
    enum command command = command_find(operands.words[0]);
    if (command == COMMAND_COUNT)
        return 0;
    for (const struct option_spec *option = option_specs; option < option_specs + OPTION_COUNT;
         option++) {
        if (!option_is_in(option, command))
            continue;
        if (operands.count == 1)
            printf("--%s\n", option->flag);
        else if (text_equal(operands.words[1], option->flag))
            for (size_t row = 0; option_value_at(option, row); row++)
                puts(option_value_at(option, row));
    }
    if (operands.count == 1)
        puts("--help\n--usage\n--version");
    return 0;
}
