/* The site's settings file, which the plugin, the runner and `dlbench doctor` all read. */
#ifndef DLBENCH_SETTINGS_H
#define DLBENCH_SETTINGS_H

#include "paths.h"
#include "spank/placement/request.h"

#include <limits.h>

#define SETTINGS_DEFAULT_PATH DLBENCH_SYSCONFDIR "/dlbench.conf"

/* What happens to a job that gives no --dlbench option. */
enum site_mode { MODE_UNSET, MODE_OPT_IN, MODE_OBSERVE, MODE_DEFAULT };

/* The settings that hold in one partition. All zeros are the built-in ones. */
struct settings {
    enum toggle enabled;
    enum site_mode mode;
    struct request defaults;
    unsigned allowed;           /* policy_bit of each allowed policy; 0 allows all */
    char journal_dir[PATH_MAX]; /* may hold %u; empty if not set */
};

/* Checks the whole file and keeps what holds in `partition`, which may be NULL. A missing file is
 * no fault. On failure the message has the line, and `settings` are the built-in ones. */
int settings_read(const char *path, const char *partition, struct settings *settings,
                  struct error *error);

const char *site_mode_name(enum site_mode mode);

/* The arguments of the plugin's line in plugstack.conf. They point into the words that were taken.
 */
struct plugstack_line {
    const char *settings_path, *program;
};
#define PLUGSTACK_DEFAULTS                                                                         \
    ((struct plugstack_line){SETTINGS_DEFAULT_PATH, DLBENCH_BINDIR "/dlbench"})
int settings_take_argument(struct plugstack_line *line, const char *word, struct error *error);

#endif
