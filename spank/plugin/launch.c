#include "spank/plugin/launch.h"

#include "spank/plugin/announce.h"
#include "spank/util/numbers.h"

#include <slurm/slurm.h>

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 11, 0)

int launch_check(struct error *error)
{
    (void)error;
    return 0;
}

int launch_wrapped(spank_t spank, const char *program, bool *wrapped, struct error *error)
{
    const char *words[] = {program, "wrap", "--"};
    uint32_t step = 0;
    if (spank_get_item(spank, S_JOB_STEPID, &step) != ESPANK_SUCCESS)
        return fail(error, "Slurm did not say which step this is; run dlbench doctor");
    /* A script's own sruns inherit the option, and would be counted twice. */
    if (step == SLURM_BATCH_SCRIPT)
        slurm_spank_log("dlbench: --dlbench-measure measures each srun in this script");
    if (step == SLURM_BATCH_SCRIPT || step == SLURM_INTERACTIVE_STEP || announce_is_needless(spank))
        return 0;
    spank_err_t status = spank_prepend_task_argv(spank, COUNT_OF(words), words);
    *wrapped = status == ESPANK_SUCCESS;
    return *wrapped ? 0
                    : fail(error, "cannot launch under dlbench wrap: %s", spank_strerror(status));
}

#else

int launch_check(struct error *error)
{
    return refuse(error,
                  "it needs Slurm 23.11 or later, and this is %d.%02d; leave it out and run: srun "
                  "[OPTION...] dlbench wrap -- COMMAND",
                  SLURM_VERSION_MAJOR(SLURM_VERSION_NUMBER),
                  SLURM_VERSION_MINOR(SLURM_VERSION_NUMBER));
}

int launch_wrapped(spank_t spank, const char *program, bool *wrapped, struct error *error)
{
    (void)spank, (void)program, (void)wrapped;
    return launch_check(error);
}

#endif
