#include "runner/measure/wrap/child.h"

#include "runner/measure/wrap/relay.h"
#include "spank/util/clock.h"
#include "spank/util/file.h"
#include "spank/util/numbers.h"
#include "spank/util/text.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RELAYS = 2 };

struct supervisor {
    struct child *child;
    pid_t process;
    int signals;
    sigset_t old_mask;
    struct sigaction old_reaping;
    struct relay relays[RELAYS];
    size_t relay_count;
    bool ended;
};

/* Output and messages that go to one place share a relay, which keeps their order. */
static int open_relays(struct supervisor *supervisor, struct error *error)
{
    struct stat output, messages;
    const struct child *child = supervisor->child;
    if (!child->read_line || fstat(STDOUT_FILENO, &output) < 0 ||
        fstat(STDERR_FILENO, &messages) < 0)
        return 0;
    for (size_t i = 0;
         i < (output.st_dev == messages.st_dev && output.st_ino == messages.st_ino ? 1U : RELAYS);
         i++) {
        supervisor->relays[i] = (struct relay){
            .to = STDOUT_FILENO + (int)i, .read_line = child->read_line, .context = child->context};
        if (relay_open(&supervisor->relays[i], error) < 0)
            return -1;
        supervisor->relay_count++;
    }
    return 0;
}

static _Noreturn void become_program(const struct supervisor *supervisor, pid_t parent, int report)
{
    bool ready = prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent &&
                 sigaction(SIGCHLD, &supervisor->old_reaping, NULL) == 0 &&
                 sigprocmask(SIG_SETMASK, &supervisor->old_mask, NULL) == 0;
    for (size_t i = 0; ready && supervisor->relay_count && i < RELAYS; i++)
        ready = dup2(supervisor->relays[i % supervisor->relay_count].inlet,
                     STDOUT_FILENO + (int)i) >= 0;
    if (ready)
        execvp(supervisor->child->words[0], supervisor->child->words);
    int cause = errno;
    (void)file_write_all(report, &cause, sizeof cause);
    _exit(cause == ENOENT ? 127 : 126);
}

static int start(struct supervisor *supervisor, struct error *error)
{
    int report[2];
    pid_t parent = getpid();
    if (pipe2(report, O_CLOEXEC) < 0)
        return fail(error, "cannot make a pipe: %s", strerror(errno));
    if ((supervisor->process = fork()) == 0)
        become_program(supervisor, parent, report[1]);
    int status =
        supervisor->process < 0 ? fail(error, "cannot start a process: %s", strerror(errno)) : 0;
    close(report[1]);
    if (read(report[0], &supervisor->child->absent, sizeof(int)) != sizeof(int))
        supervisor->child->absent = 0;
    close(report[0]);
    for (size_t i = 0; i < supervisor->relay_count; i++)
        close(supervisor->relays[i].inlet);
    return status;
}

/* Orphans are ours too, as this process is their reaper. */
static void reap(struct supervisor *supervisor)
{
    struct child *child = supervisor->child;
    for (siginfo_t paused = {0};
         waitid(P_ALL, 0, &paused, WSTOPPED | WCONTINUED | WNOHANG) == 0 && paused.si_pid;
         paused.si_pid = 0)
        child->stopped = true;
    for (siginfo_t dead = {0};
         waitid(P_ALL, 0, &dead, WEXITED | WNOHANG | WNOWAIT) == 0 && dead.si_pid;
         dead.si_pid = 0) {
        bool own = dead.si_pid == supervisor->process;
        if (own)
            child->watch(child->context);
        if (wait4(dead.si_pid, own ? &child->state : NULL, 0, own ? &child->usage : NULL) < 0)
            return;
        supervisor->ended |= own;
    }
}

/* A terminal signals the whole process group, and Slurm the whole step, so the child has those. */
static bool reached_child(const struct supervisor *supervisor, const struct signalfd_siginfo *sent)
{
    char path[64], name[32];
    if (sent->ssi_code == SI_KERNEL)
        return sent->ssi_signo != SIGALRM && (sent->ssi_signo != SIGHUP || getsid(0) != getpid());
    text_format(path, sizeof path, "/proc/%u/comm", sent->ssi_pid);
    return (pid_t)sent->ssi_pid == supervisor->process || (pid_t)sent->ssi_pid == getpid() ||
           (supervisor->child->in_step && file_read_line(path, name, sizeof name) &&
            text_equal(name, "slurmstepd"));
}

/* A program may catch such a signal, stop early, and still exit with 0. */
static bool is_interruption(const struct supervisor *supervisor,
                            const struct signalfd_siginfo *sent)
{
    static const int endings[] = {SIGINT,  SIGTERM, SIGHUP,  SIGQUIT,
                                  SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if ((int)sent->ssi_signo == endings[i])
            return (pid_t)sent->ssi_pid != supervisor->process;
    return false;
}

static int supervise(struct supervisor *supervisor, struct error *error)
{
    const double batching = 0.05; /* between reads of a chatty child's output */
    struct child *child = supervisor->child;
    double look = 0, read_from = 0;
    while (!supervisor->ended) {
        struct pollfd watched[1 + RELAYS] = {{supervisor->signals, POLLIN, 0}};
        struct signalfd_siginfo sent;
        double now = clock_steady();
        if (now >= look)
            look = now + child->watch(child->context);
        for (size_t i = 0; i < supervisor->relay_count; i++)
            watched[1 + i] =
                (struct pollfd){now < read_from ? -1 : supervisor->relays[i].from, POLLIN, 0};
        if (poll(watched, 1 + supervisor->relay_count,
                 (int)ceil(1e3 *
                           fmin(60, (now < read_from ? fmin(read_from, look) : look) - now))) < 0 &&
            errno != EINTR)
            return fail(error, "cannot wait for the program: %s", strerror(errno));
        for (size_t i = 0; i < supervisor->relay_count; i++)
            if (watched[1 + i].revents && relay_move(&supervisor->relays[i]) &&
                !relay_move(&supervisor->relays[i]))
                read_from = clock_steady() + batching;
        while (watched[0].revents && read(supervisor->signals, &sent, sizeof sent) == sizeof sent) {
            if (!child->interrupted_by && is_interruption(supervisor, &sent))
                child->interrupted_by = (int)sent.ssi_signo;
            if (sent.ssi_signo == SIGCHLD)
                reap(supervisor);
            else if (!supervisor->ended && !reached_child(supervisor, &sent))
                kill(supervisor->process, (int)sent.ssi_signo);
        }
    }
    return 0;
}

int child_run(struct child *child, struct error *error)
{
    static const int own[] = {SIGTSTP, SIGTTIN, SIGTTOU, SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    struct supervisor supervisor = {.child = child};
    sigset_t caught;
    sigfillset(&caught);
    for (size_t i = 0; i < COUNT_OF(own); i++)
        sigdelset(&caught, own[i]);
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0 ||
        sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &supervisor.old_reaping) <
            0 ||
        sigprocmask(SIG_BLOCK, &caught, &supervisor.old_mask) < 0 ||
        (supervisor.signals = signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK)) < 0)
        return fail(error, "cannot take over the signals: %s", strerror(errno));
    int status = open_relays(&supervisor, error) < 0 || start(&supervisor, error) < 0
                     ? -1
                     : supervise(&supervisor, error);
    close(supervisor.signals);
    /* The record must still be made if the reader has gone. */
    if (signal(SIGPIPE, SIG_IGN) == SIG_ERR ||
        sigprocmask(SIG_SETMASK, &supervisor.old_mask, NULL) < 0)
        status = fail(error, "cannot restore the signals: %s", strerror(errno));
    for (size_t i = 0; i < supervisor.relay_count; i++)
        relay_close(&supervisor.relays[i]);
    return status;
}

_Noreturn void child_imitate(const struct child *child)
{
    (void)fflush(NULL);
    if (WIFSIGNALED(child->state)) {
        /* A core of this process would overwrite the program's. If the signal fails, the status
         * tells it. */
        (void)prctl(PR_SET_DUMPABLE, 0);
        (void)signal(WTERMSIG(child->state), SIG_DFL);
        (void)raise(WTERMSIG(child->state));
    }
    exit(WIFSIGNALED(child->state) ? 128 + WTERMSIG(child->state) : WEXITSTATUS(child->state));
}
