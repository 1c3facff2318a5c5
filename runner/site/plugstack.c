#include "runner/site/plugstack.h"

#include "spank/placement/settings.h"
#include "spank/util/file.h"
#include "spank/util/text.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r"

enum { DEEPEST_INCLUDE = 8 };

struct reader {
    const char *plugin_folders;
    struct plugstack_entry *entry;
    int depth;
};

static int read_stack(struct reader reader, const char *path, struct error *error);

static int include(struct reader reader, const char *from, const char *pattern, struct error *error)
{
    char folder[PATH_MAX], whole[PATH_MAX];
    glob_t found;
    file_parent(folder, from);
    if (file_join(whole, pattern[0] == '/' ? "" : folder, pattern + (pattern[0] == '/'), error) < 0)
        return -1;
    if (reader.depth++ == DEEPEST_INCLUDE)
        return refuse(error, "%s: over the limit of %d nested includes; does it include itself?",
                      from, DEEPEST_INCLUDE);
    if (glob(whole, 0, NULL, &found) != 0)
        return 0;
    int status = 0;
    for (size_t i = 0; status == 0 && i < found.gl_pathc; i++)
        status = read_stack(reader, found.gl_pathv[i], error);
    globfree(&found);
    return status;
}

static void locate(const struct reader *reader, const char *plugin)
{
    char folders[PATH_MAX], *rest = folders, *path = reader->entry->plugin;
    text_format(folders, sizeof folders, "%s", reader->plugin_folders);
    while (plugin[0] != '/' && rest)
        if (text_format(path, PATH_MAX, "%s/%s", strsep(&rest, ":"), plugin) && file_exists(path))
            return;
    text_format(path, PATH_MAX, "%s", plugin);
}

static int read_line(struct reader reader, const char *path, char *line, struct error *error)
{
    struct plugstack_entry *entry = reader.entry;
    char *position;
    line[strcspn(line, "#")] = '\0';
    const char *kind = strtok_r(line, BLANKS, &position);
    const char *target = kind ? strtok_r(NULL, BLANKS, &position) : NULL;
    if (target && text_equal(kind, "include"))
        return include(reader, path, target, error);
    if (!target || !text_ends_with(target, "spank_dlbench.so") || entry->count++)
        return 0;
    entry->required = text_equal(kind, "required");
    text_format(entry->file, PATH_MAX, "%s", path);
    locate(&reader, target);
    struct plugstack_line arguments = PLUGSTACK_DEFAULTS;
    for (const char *word; (word = strtok_r(NULL, BLANKS, &position));)
        if (settings_take_argument(&arguments, word, error) < 0)
            return fail_within(error, "%s", path);
    text_format(entry->settings, PATH_MAX, "%s", arguments.settings_path);
    text_format(entry->program, PATH_MAX, "%s", arguments.program);
    return 0;
}

static int read_stack(struct reader reader, const char *path, struct error *error)
{
    char *text = file_read(path, 1 << 20, NULL, error);
    int status = text ? 0 : -1;
    for (char *rest = text; rest && status == 0;)
        status = read_line(reader, path, strsep(&rest, "\n"), error);
    free(text);
    return status;
}

int plugstack_find(const char *path, const char *plugin_folders, struct plugstack_entry *entry,
                   struct error *error)
{
    *entry = (struct plugstack_entry){.settings = SETTINGS_DEFAULT_PATH};
    return read_stack((struct reader){plugin_folders, entry, 0}, path, error);
}

int plugstack_built_for(const char *plugin, char release[16], struct error *error)
{
    /* Lazily, as Slurm's functions are not in this process. */
    void *library = dlopen(plugin, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return fail(error, "%s", dlerror());
    const uint32_t *version = dlsym(library, "plugin_version");
    int status = version ? 0 : fail(error, "%s is not a SPANK plugin", plugin);
    if (version)
        text_format(release, 16, "%u.%02u", *version >> 16 & 0xff, *version >> 8 & 0xff);
    dlclose(library);
    return status;
}
