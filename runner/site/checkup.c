#include "runner/site/checkup.h"

#include "runner/record/command.h"
#include "runner/record/journal.h"
#include "runner/record/publish.h"
#include "runner/site/plugstack.h"
#include "spank/placement/settings.h"
#include "spank/util/file.h"
#include "spank/util/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void checkup_report(json_t **findings, const char *check, enum verdict verdict, const char *mend,
                    const char *format, ...)
{
    static const char *const statuses[] = {"ok", "warn", "fail"};
    char detail[2048] = "";
    va_list arguments;
    va_start(arguments, format);
    text_append_list(detail, sizeof detail, format, arguments);
    va_end(arguments);
    *findings = json_grow(*findings, json_pack("{ss ss so so}", "check", check, "status",
                                               statuses[verdict], "detail", json_text(detail),
                                               "mend", json_text(verdict ? mend : NULL)));
}

struct value {
    char text[PATH_MAX];
};

/* From the lines of `scontrol show config`; empty for one that is unset. */
static struct value configured(const char *config, const char *key)
{
    struct value value = {""};
    char start[64];
    text_format(start, sizeof start, "\n%s ", key);
    const char *line = strstr(config, start), *equals = line ? strstr(line, "= ") : NULL;
    if (equals && !text_starts_with(equals, "= (null)"))
        text_format(value.text, sizeof value.text, "%.*s", (int)strcspn(equals + 2, "\n"),
                    equals + 2);
    return value;
}

static void check_release(json_t **findings, const char *plugin, const char *running)
{
    const char *mend =
        "build dlbench against this Slurm's headers, and run make install on every node";
    char built[16];
    struct error error;
    if (plugstack_built_for(plugin, built, &error) < 0)
        checkup_report(findings, "plugin", VERDICT_FAIL, mend, "%s", error.text);
    else
        checkup_report(findings, "plugin",
                       text_starts_with(running, built) ? VERDICT_OK : VERDICT_FAIL, mend,
                       "%s is built for Slurm %s; this is Slurm %s", plugin, built, running);
}

static void check_settings(json_t **findings, const char *path)
{
    struct settings settings;
    struct error error;
    if (settings_read(path, NULL, &settings, &error) < 0)
        checkup_report(findings, "settings", VERDICT_FAIL,
                       "mend that line; until then the built-in settings hold", "%s", error.text);
    else if (settings.enabled == TOGGLE_OFF)
        checkup_report(findings, "settings", VERDICT_WARN, "set enabled = yes",
                       "%s switches the plugin off", path);
    else if (*settings.journal_dir && !text_equal(path, journal_settings_path()))
        checkup_report(findings, "settings", VERDICT_WARN,
                       "export DLBENCH_CONF with the plugin's path for all users",
                       "the plugin finds the journal in %s, but commands read %s", path,
                       journal_settings_path());
    else
        checkup_report(findings, "settings", VERDICT_OK, NULL, "%s%s: mode %s", path,
                       file_exists(path) ? "" : " is absent", site_mode_name(settings.mode));
}

static void check_plugin(json_t **findings, const char *config)
{
    struct value stack = configured(config, "PlugStackConfig");
    struct plugstack_entry entry;
    struct error error;
    char mend[2 * PATH_MAX];
    if (!*stack.text) {
        file_parent(stack.text, configured(config, "SLURM_CONF").text);
        text_append(stack.text, sizeof stack.text, "/plugstack.conf");
    }
    text_format(mend, sizeof mend,
                "have exactly one line like 'optional " DLBENCH_PLUGINDIR
                "/spank_dlbench.so' in %s",
                stack.text);
    if (plugstack_find(stack.text, configured(config, "PluginDir").text, &entry, &error) < 0)
        checkup_report(findings, "plugstack", VERDICT_FAIL, mend, "%s", error.text);
    else if (entry.count != 1)
        checkup_report(findings, "plugstack", VERDICT_FAIL, mend, "%s lists the plugin %d times",
                       stack.text, entry.count);
    else
        checkup_report(findings, "plugstack", VERDICT_OK, NULL, "%s lists the plugin as %s",
                       entry.file, entry.required ? "required" : "optional");
    if (entry.count) {
        check_release(findings, entry.plugin, configured(config, "SLURM_VERSION").text);
        bool runs = access(entry.program, X_OK) == 0;
        checkup_report(findings, "program", runs ? VERDICT_OK : VERDICT_FAIL,
                       "install dlbench there, or add program=/PATH to the plugstack line",
                       "%s %s other programs' placement", entry.program,
                       runs ? "records" : "is missing; it records");
    }
    check_settings(findings, entry.settings);
}

static void check_slurm(json_t **findings, const char *config)
{
    struct value flags = configured(config, "AccountingStoreFlags"),
                 tasks = configured(config, "TaskPlugin");
    struct value storage = configured(config, "AccountingStorageType");
    checkup_report(findings, "slurm", VERDICT_OK, NULL, "cluster %s runs Slurm %s",
                   configured(config, "ClusterName").text,
                   configured(config, "SLURM_VERSION").text);
    check_plugin(findings, config);
    if (!strstr(storage.text, "slurmdbd"))
        checkup_report(findings, "accounting", VERDICT_FAIL,
                       "run slurmdbd, with AccountingStorageType=accounting_storage/slurmdbd and "
                       "AccountingStoreFlags=job_comment in slurm.conf",
                       "there is no accounting database, so comments end with their jobs");
    else
        checkup_report(
            findings, "accounting", strstr(flags.text, "job_comment") ? VERDICT_OK : VERDICT_FAIL,
            "add job_comment to AccountingStoreFlags in slurm.conf, and run scontrol reconfigure",
            "AccountingStoreFlags=%s", flags.text);
    checkup_report(findings, "tasks",
                   strstr(tasks.text, "affinity") || strstr(tasks.text, "cgroup") ? VERDICT_OK
                                                                                  : VERDICT_WARN,
                   "set TaskPlugin=task/affinity,task/cgroup in slurm.conf, or other jobs may run "
                   "on the measured cores",
                   "TaskPlugin=%s", tasks.text);
}

static void check_journal(json_t **findings)
{
    char root[PATH_MAX];
    struct error error;
    if (journal_root(root, &error) < 0 || file_make_folder(root, &error) < 0 ||
        publish_check_locks(root, &error) < 0)
        checkup_report(
            findings, "journal", VERDICT_FAIL,
            "set journal_dir or DLBENCH_JOURNAL_DIR to a writable folder that all nodes share "
            "and that has flock (mount Lustre with -o flock)",
            "%s", error.text);
    else
        checkup_report(findings, "journal", VERDICT_OK, NULL, "%s is writable and its locks work",
                       root);
}

json_t *checkup_run(const struct checkup_options *options, struct error *error)
{
    json_t *findings = json_array();
    char *config = command_run(WORDS("scontrol", "show", "config"), COMMAND_SECONDS, error);
    if (config)
        check_slurm(&findings, config);
    else
        checkup_report(&findings, "slurm", VERDICT_FAIL, "run this where sinfo works", "%s",
                       error->text);
    check_journal(&findings);
    if (config && options->submit)
        checkup_submit(&findings, options);
    free(config);
    if (!findings)
        fail_memory(error);
    return findings;
}
