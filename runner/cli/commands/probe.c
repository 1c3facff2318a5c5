#include "runner/cli/commands.h"

#include "runner/cli/measuring.h"
#include "runner/cli/print.h"
#include "runner/measure/probe/probe.h"

#include <stdio.h>

static int list_devices(const char *source, bool json, struct error *error)
{
    struct topology *topology = topology_create(source, true, error);
    if (!topology)
        return -1;
    json_t *answer = json_pack("{s{so}}", "probe", "devices", probe_devices(topology));
    int status = !answer ? fail_memory(error) : json ? print_json(answer, error) : 0;
    if (answer && !json && !json_array_size(json_at(answer, "probe.devices")))
        puts("This topology has no GPU, accelerator or network card.");
    if (answer && !json)
        print_probe(answer);
    json_decref(answer);
    topology_destroy(topology);
    return status;
}

int command_probe(int count, char **words, struct error *error)
{
    struct measuring measuring;
    struct probe_options options = {.seconds = 15, .kernels = kernels_supported(0)};
    const char *topology = NULL;
    const struct choice choices[] = {
        {"duration", "SECONDS", "Of all the measuring together (15)", take_number, &options.seconds,
         0.01, 86400},
        {"megabytes", "N", "Of memory to read through (eight times the L3 caches, and 512 or more)",
         take_count, &options.megabytes, 1, 1 << 20},
        CHOICE("kernels", "NAME", "An instruction set (the best)", take_kernels, &options.kernels),
        CHOICE("topology", "FILE", "Measure nothing, and list the devices of this hwloc XML file",
               take_text, &topology),
        MEASURING_CHOICES(&measuring),
        {0},
    };
    const struct usage usage = {.summary =
                                    "Measure peak FLOP/s, memory bandwidth, latencies and the "
                                    "interconnect within this task's CPUs, and list the devices.",
                                .example = "srun --exclusive -c 128 dlbench probe",
                                .choices = choices};
    struct bench bench = {0};
    if (measuring_parse(&measuring, NULL, &usage, count, words, error) < 0)
        return -1;
    if (topology)
        return list_devices(topology, measuring.json, error);
    json_t *records = bench_open(&bench, &measuring.bench, error) < 0
                          ? NULL
                          : probe_measure(&bench, &options, error);
    bench_close(&bench, !records);
    return measuring_deliver(&measuring, records, print_records, error);
}
