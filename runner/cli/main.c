#include "runner/cli/commands.h"

#include "config.h"
#include "spank/util/numbers.h"
#include "spank/util/text.h"

#include <stdio.h>

static const struct {
    const char *name;
    command *run;
    const char *summary; /* NULL for one that only the plugin runs */
} commands[] = {
    {"run", command_run_workloads, "Measure workloads"},
    {"infer", command_infer, "Run a workload once on a real input and print the answer"},
    {"list", command_list, "Name the workloads"},
    {"export", command_export, "Write a workload's seeded weights and inputs"},
    {"plan", command_plan, "Show a placement without a job"},
    {"show", command_show, "Read a job's measurements"},
    {"sync", command_sync, "Rewrite a finished job's comment in full"},
    {"doctor", command_doctor, "Check an installation"},
    {"audit", command_audit, "Summarise placement across the site"},
    {"study", command_study, "Run a campaign of platforms, workloads and placements"},
    {"report", command_report, "Rank platforms, and say how sure that is"},
    {"wrap", command_wrap, "Measure any program"},
    {"import", command_import, "Turn MLPerf and Detectron2 logs into records"},
    {"probe", command_probe, "Measure the machine's limits and its interconnect"},
    {"corun", command_corun, "Measure how workloads slow each other down"},
    {"announce", command_announce, NULL},
};

static void print_help(void)
{
    printf("Usage: dlbench COMMAND [OPTION...]\n"
           "Measure deep-learning inference on CPUs, with its placement.\n\n");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (commands[i].summary)
            printf("  %-8s %s\n", commands[i].name, commands[i].summary);
    printf("\nEvery command has --help. Example:\n"
           "  srun -c 8 --dlbench-placement=compact dlbench run --workload bert\n");
}

static int dispatch(int count, char **words, struct error *error)
{
    const char *name = count > 1 ? words[1] : "";
    if (text_equal(name, "--help") || text_equal(name, "-h") || text_equal(name, "help")) {
        print_help();
        return 0;
    }
    if (text_equal(name, "--version") || text_equal(name, "-V")) {
        printf(PACKAGE_STRING "\n");
        return 0;
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        static char title[32];
        if (text_equal(name, commands[i].name)) {
            text_format(title, sizeof title, "dlbench %s", name);
            words[1] = title;
            return commands[i].run(count - 1, words + 1, error);
        }
    }
    if (*name)
        refuse(error, "'%.64s' is not a command; choose one of:", name);
    else
        refuse(error, "name a command:");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (commands[i].summary)
            error_append(error, "%s %s", i ? "," : "", commands[i].name);
    error_append(error, "; see dlbench --help");
    return -1;
}

int main(int count, char **words)
{
    return command_execute(dispatch, count, words);
}
