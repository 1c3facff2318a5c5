#include "spank/plugin/announce.h"

#include "spank/placement/handover.h"
#include "spank/plugin/environment.h"
#include "spank/util/clock.h"
#include "spank/util/numbers.h"
#include "spank/util/text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_VARIABLES = 256, LIFELINE = 3 };

static const double longest_wait = 0.2;

/* "runner" is anybody's name for a program; ours is built beside dlbench. */
static bool is_beside_dlbench(const char *folder, int length)
{
    char path[PATH_MAX];
    return text_format(path, sizeof path, "%.*s/dlbench", length, folder) &&
           access(path, X_OK) == 0;
}

static bool finds_our_runner(spank_t spank)
{
    char folders[4 * PATH_MAX], path[PATH_MAX];
    environment_get(spank, "PATH", folders, sizeof folders);
    for (char *rest = folders; rest;) {
        const char *folder = strsep(&rest, ":");
        if (text_format(path, sizeof path, "%s/runner", folder) && access(path, X_OK) == 0)
            return is_beside_dlbench(folder, (int)strlen(folder));
    }
    return false;
}

bool announce_is_needless(spank_t spank)
{
    int count = 0;
    char **words = NULL;
    if (spank_get_item(spank, S_JOB_ARGV, &count, &words) != ESPANK_SUCCESS || count < 1)
        return false;
    const char *slash = strrchr(words[0], '/'), *name = slash ? slash + 1 : words[0];
    if (text_equal(name, "dlbench"))
        return count > 1 && (text_equal(words[1], "run") || text_equal(words[1], "wrap") ||
                             text_equal(words[1], "probe") || text_equal(words[1], "corun"));
    if (text_equal(name, "dlbench-runner"))
        return true;
    return text_equal(name, "runner") &&
           (slash ? is_beside_dlbench(words[0], (int)(slash - words[0])) : finds_our_runner(spank));
}

/* Only what describes the job and finds its journal; nothing that steers a loader or a library. */
static void pick_environment(spank_t spank, char **picked, size_t room)
{
    static const char *const wanted[] = {
        "HOME=",          "XDG_STATE_HOME=",     "OMP_NUM_THREADS=",     "DLBENCH_",
        "SLURM_CONF=",    "SLURM_CLUSTER_NAME=", "SLURM_JOB_",           "SLURM_STEP_",
        "SLURM_ARRAY_",   "SLURM_HET_SIZE=",     "SLURM_RESTART_COUNT=", "SLURM_CPUS_PER_TASK=",
        "SLURM_MEM_PER_", "SLURMD_NODENAME=",
    };
    char **all = NULL;
    size_t count = 0;
    if (spank_get_item(spank, S_JOB_ENV, &all) != ESPANK_SUCCESS)
        all = NULL;
    for (; all && *all && count + 1 < room; all++)
        for (size_t i = 0; i < COUNT_OF(wanted); i++)
            if (text_starts_with(*all, wanted[i]))
                picked[count++] = *all;
    picked[count] = NULL;
}

static void close_from(int first)
{
#ifdef SYS_close_range
    if (syscall(SYS_close_range, first, ~0U, 0) == 0)
        return;
#endif
    for (long descriptor = first, end = sysconf(_SC_OPEN_MAX); descriptor < end; descriptor++)
        close((int)descriptor);
}

/* Forks again, so that the user's program never finds a child that it did not start. */
static _Noreturn void detach_and_run(char **words, char **environment, int lifeline)
{
    sigset_t none;
    if (fork() != 0)
        _exit(0);
    int kept = fcntl(lifeline, F_DUPFD, LIFELINE + 1), null = open("/dev/null", O_RDWR);
    if (kept < 0 || null < 0 || dup2(null, 0) < 0 || dup2(null, 1) < 0 || dup2(null, 2) < 0 ||
        dup2(kept, LIFELINE) < 0 || setsid() < 0 || sigemptyset(&none) < 0 ||
        sigprocmask(SIG_SETMASK, &none, NULL) < 0)
        _exit(1);
    close_from(LIFELINE + 1);
    execve(words[0], words, environment);
    _exit(1);
}

/* The lifeline is a pipe that only the helper holds; it hangs up when the helper ends. */
static int run_briefly(char **words, char **environment, struct error *error)
{
    double deadline = clock_steady() + longest_wait;
    int lifeline[2];
    if (pipe2(lifeline, O_CLOEXEC) < 0)
        return fail(error, "cannot make a pipe: %s", strerror(errno));
    pid_t child = fork();
    if (child == 0)
        detach_and_run(words, environment, lifeline[1]);
    int status = child < 0 ? fail(error, "cannot start %s: %s", words[0], strerror(errno)) : 0;
    close(lifeline[1]);
    while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    struct pollfd watched = {.fd = lifeline[0], .events = POLLIN};
    for (double left; (left = deadline - clock_steady()) > 0;)
        if (poll(&watched, 1, (int)(left * 1e3)) >= 0 || errno != EINTR)
            break;
    close(lifeline[0]);
    return status;
}

int announce(spank_t spank, const struct site *site, uint32_t job_id, const char *cpus,
             const char *nodes, bool once, struct error *error)
{
    if (access(site->line.program, X_OK) < 0)
        return fail(error, "%s: %s", site->line.program, strerror(errno));
    char job[32], settings[PATH_MAX + 32];
    text_format(job, sizeof job, "%u", job_id);
    text_format(settings, sizeof settings, HANDOVER_SETTINGS "=%s", site->line.settings_path);
    char *environment[MOST_VARIABLES] = {settings, "PATH=/usr/local/bin:/usr/bin:/bin"};
    pick_environment(spank, environment + 2, MOST_VARIABLES - 2);
    char *words[] = {
        (char *)site->line.program,
        "announce",
        "--job",
        job,
        "--cpus",
        (char *)cpus,
        "--nodes",
        (char *)nodes,
        once ? "--once" : NULL,
        NULL,
    };
    return run_briefly(words, environment, error);
}
