/* Command lines, declared as a list of options that each point at where their value goes. */
#ifndef DLBENCH_CLI_OPTIONS_H
#define DLBENCH_CLI_OPTIONS_H

#include "spank/util/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct choice;
typedef int choice_taker(const struct choice *choice, const char *value, struct error *error);

struct choice {
    const char *name;
    const char *argument; /* NULL for a switch */
    const char *help;
    choice_taker *take;
    void *target;
    double lowest, highest; /* for counts and numbers */
};

/* Each names its target's type. */
choice_taker take_switch;    /* bool */
choice_taker take_text;      /* const char * */
choice_taker take_count;     /* size_t */
choice_taker take_number;    /* double */
choice_taker take_placement; /* struct request, by the option's name */
choice_taker take_size;      /* bool, true for small */
choice_taker take_setting;   /* json_t *, an object for the caller to release */
choice_taker take_workloads; /* struct selection */
choice_taker take_kernels;   /* const struct kernel_set * */

/* clang-format off */
#define CHOICE(name, argument, help, take, target) {name, argument, help, take, target, 0, 0}

#define JSON_CHOICE(json) CHOICE("json", NULL, "Print JSON, one object a line", take_switch, json)

#define PLACEMENT_CHOICES(request) \
    CHOICE("placement", "POLICY", "compact, scatter, socket, numa, l3 or none", take_placement, request), \
    CHOICE("numa", "POLICY[:NODES]", "local, bind, interleave, preferred, hbm, remote or none", take_placement, request), \
    CHOICE("threads", "N|auto", "Threads per task (auto: one per core)", take_placement, request), \
    CHOICE("smt", "off|on", "Use one hardware thread per core (off), or all", take_placement, request), \
    CHOICE("near", "DEVICE", "Prefer the cores and memory nearest a gpu, a nic, or a named device", take_placement, request), \
    CHOICE("pin", NULL, "As the plugin's option; the runner always pins its threads", take_placement, request)

#define WORKLOAD_CHOICE(selection, help) CHOICE("workload", "NAME", help, take_workloads, selection)

#define SIZE_CHOICES(model) \
    CHOICE("size", "full|small", "The real network (full), or a quick stand-in", take_size, &(model)->small), \
    CHOICE("set", "SIZE=VALUE", "Change one of the sizes that dlbench list --json names", take_setting, &(model)->settings)

#define MODEL_CHOICES(model, kernels) \
    SIZE_CHOICES(model), \
    {"batch", "N", "Samples in each query (1)", take_count, &(model)->batch, 1, 4096}, \
    CHOICE("weights", "PATH", "A safetensors file or a Hugging Face folder (seeded)", take_text, &(model)->weights), \
    CHOICE("input", "PATH", "An image, WAV, SQuAD or .npy file, token ids, or a folder (seeded)", take_text, &(model)->input), \
    CHOICE("vocab", "FILE", "vocab.txt or tokenizer.json (the one beside the weights)", take_text, &(model)->vocabulary), \
    CHOICE("kernels", "NAME", "An instruction set, openblas or generic (the best)", take_kernels, kernels)
/* clang-format on */

/* As `most`: the operands are another program's command line, so the options end at the first. */
#define OPERANDS_FOREIGN (SIZE_MAX - 1)

struct usage {
    const char *summary, *example;
    const struct choice *choices; /* ends with an empty one */
    const char *operands;         /* as --help shows them */
    size_t least, most;           /* operands */
};

/* Gives the index of the first operand. Ends the process after --help or on wrong usage. */
int options_parse(const struct usage *usage, int count, char **words, struct error *error);

#endif
