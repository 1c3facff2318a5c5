#include "spank/plugin/site.h"

#include "spank/placement/policy.h"
#include "spank/plugin/environment.h"
#include "spank/util/text.h"

void site_load(struct site *site, spank_t spank, int count, char **arguments)
{
    site->line = PLUGSTACK_DEFAULTS;
    for (int i = 0; i < count; i++)
        if (settings_take_argument(&site->line, arguments[i], &site->fault) < 0)
            slurm_error("dlbench: plugstack.conf: %s", site->fault.text);
    environment_get(spank, "SLURM_JOB_PARTITION", site->partition, sizeof site->partition);
    if (settings_read(site->line.settings_path, site->partition, &site->settings, &site->fault) ==
        0) {
        site->fault.kind = ERROR_NONE;
        return;
    }
    error_append(&site->fault, "; using the built-in settings");
    slurm_error("dlbench: %s", site->fault.text);
}

enum treatment site_treatment(const struct site *site, const struct options *options)
{
    if (site->settings.enabled == TOGGLE_OFF)
        return TREAT_UNTOUCHED;
    if (options->any || site->settings.mode == MODE_DEFAULT)
        return TREAT_PLACED;
    return site->settings.mode == MODE_OBSERVE ? TREAT_OBSERVED : TREAT_UNTOUCHED;
}

int site_request(const struct site *site, const struct options *options, struct request *request,
                 struct error *error)
{
    const struct settings *settings = &site->settings;
    *request = options->request;
    /* Asking for none is how a user opts out, so it takes no defaults either. */
    if (request->policy != &policy_none)
        request_inherit(request, &settings->defaults);
    if (!request->policy && settings->mode == MODE_DEFAULT)
        request->policy = &policy_compact;
    request_complete(request);
    if (!settings->allowed || settings->allowed & policy_bit(request->policy))
        return 0;
    refuse(error, "partition %s does not allow placement %s; choose one of: ", site->partition,
           request->policy->name);
    policy_list(settings->allowed, error);
    return -1;
}
