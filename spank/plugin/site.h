/* What the administrators decided: the plugstack line's arguments and the settings file. */
#ifndef DLBENCH_SITE_H
#define DLBENCH_SITE_H

#include "spank/placement/settings.h"
#include "spank/plugin/options.h"

enum treatment { TREAT_UNTOUCHED, TREAT_OBSERVED, TREAT_PLACED };

struct site {
    struct plugstack_line line;
    char partition[256];
    struct settings settings;
    struct error fault; /* why the built-in settings are in force, if they are */
};

/* Never fails: a fault is logged and kept. */
void site_load(struct site *site, spank_t spank, int count, char **arguments);
enum treatment site_treatment(const struct site *site, const struct options *options);
/* The job's request with the partition's defaults; fails if its policy is not allowed there. */
int site_request(const struct site *site, const struct options *options, struct request *request,
                 struct error *error);

#endif
