/* The plugin as Slurm will find it: its line in plugstack.conf, and the release it was built for.
 */
#ifndef DLBENCH_PLUGSTACK_H
#define DLBENCH_PLUGSTACK_H

#include "spank/util/error.h"

#include <limits.h>
#include <stdbool.h>

struct plugstack_entry {
    int count; /* of lines that name the plugin; the rest is the first one's */
    bool required;
    char file[PATH_MAX], plugin[PATH_MAX];
    char settings[PATH_MAX], program[PATH_MAX]; /* its arguments, or their defaults */
};

/* Follows include lines. `plugin_folders` is Slurm's PluginDir. */
int plugstack_find(const char *path, const char *plugin_folders, struct plugstack_entry *entry,
                   struct error *error);
/* Writes a release such as "22.05". */
int plugstack_built_for(const char *plugin, char release[16], struct error *error);

#endif
