/* Slurm's entry points. An error from any remote hook but task_init would drain the node, so
 * those hooks keep their faults for task_init and always succeed. */
#include "spank/plugin/options.h"
#include "spank/plugin/site.h"
#include "spank/plugin/step.h"
#include "spank/plugin/task.h"

#include <unistd.h>

SPANK_PLUGIN(dlbench, 1)

static struct site site;
static enum treatment treatment;
static struct topology *topology;
static struct error topology_fault;

int slurm_spank_init(spank_t spank, int count, char **arguments)
{
    (void)count, (void)arguments;
    options_register(spank);
    return ESPANK_SUCCESS;
}

/* The settings are read here because messages still go to slurmd's log and not to the job. */
int slurm_spank_init_post_opt(spank_t spank, int count, char **arguments)
{
    if (spank_context() != S_CTX_REMOTE)
        return ESPANK_SUCCESS;
    site_load(&site, spank, count, arguments);
    treatment = site_treatment(&site, &job_options);
    if (treatment == TREAT_OBSERVED && !step_opens_job(spank))
        treatment = TREAT_UNTOUCHED;
    return ESPANK_SUCCESS;
}

/* Runs once for all of the node's tasks, which inherit the topology. */
int slurm_spank_user_init(spank_t spank, int count, char **arguments)
{
    (void)spank, (void)count, (void)arguments;
    if (job_options.any && site.fault.kind != ERROR_NONE)
        slurm_spank_log("dlbench: warning: %s", site.fault.text);
    if (job_options.any && treatment == TREAT_UNTOUCHED)
        slurm_spank_log("dlbench: warning: switched off in %s; --dlbench options are ignored",
                        site.line.settings_path);
    if (treatment != TREAT_UNTOUCHED)
        topology = topology_create(NULL, *job_options.request.near, &topology_fault);
    return ESPANK_SUCCESS;
}

int slurm_spank_task_init(spank_t spank, int count, char **arguments)
{
    (void)count, (void)arguments;
    if (treatment == TREAT_OBSERVED && topology)
        task_observe(spank, &site, topology);
    if (treatment != TREAT_PLACED)
        return ESPANK_SUCCESS;
    struct error error = topology_fault;
    if (options_check(&error) == 0 && topology && task_place(spank, &site, topology, &error) == 0)
        return ESPANK_SUCCESS;
    if (!job_options.any)
        return ESPANK_SUCCESS;
    /* Returning an error would let the task run unplaced where the plugin is listed as optional. */
    slurm_spank_log("dlbench: %s", error.text);
    _exit(1);
}

int slurm_spank_exit(spank_t spank, int count, char **arguments)
{
    (void)spank, (void)count, (void)arguments;
    topology_destroy(topology);
    topology = NULL;
    return ESPANK_SUCCESS;
}
