// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/syscall.h"
#include "base/sysroot.h"
#include "base/tasks.h"
#include "common/cli.h"
#include "common/pin.h"
#include "common/workload.h"

#define EXEC_POLL_MSEC 10
#define GRACE_PERIOD (3 * PT_NSEC_PER_SEC)
/* For the output, the sysfs file being read and the like. */
#define SPARE_DESCRIPTORS 8
/* Any process may count on this many without asking. */
#define ASSURED_DESCRIPTORS 8

static int signal_fd = -1;
static int first_interrupt;
static sigset_t original_mask;
static sighandler_t original_sigchld;
static struct rlimit original_limit;

struct children {
	pid_t *pids; /* malloc()ed */
	int nr;
};

/* Those that came with the process, such as the reader that a shell starts for 2> >(tee log). */
static struct children inherited;

static pid_t parent_of(pid_t pid)
{
	char stat[256];
	const char *name_end;

	if (pt_sys_read(NULL, stat, sizeof(stat), "/proc/%d/stat", pid) < 0)
		return 0;
	/* "PID (COMM) STATE PPID ...", where COMM may hold anything. */
	name_end = strrchr(stat, ')');
	return name_end && strlen(name_end) > 4 ? (pid_t)strtol(name_end + 4, NULL, 10) : 0;
}

static struct children find_children(void)
{
	struct children children = { 0 };
	struct pt_arena arena = { 0 };
	pid_t self, *pids, *slot;
	siginfo_t info;
	int nr;

	/* Usually there are none, and then /proc need not be read. */
	if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT))
		return children;
	self = getpid();
	nr = pt_list_processes(&arena, &pids);
	for (int i = 0; i < nr; i++) {
		if (parent_of(pids[i]) != self)
			continue;
		slot = pt_append(&children.pids, &children.nr);
		if (slot)
			*slot = pids[i];
	}
	pt_arena_free(&arena);
	return children;
}

int workload_watch_signals(void)
{
	static const int stop_signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };
	struct sigaction action;
	sigset_t watched;

	sigemptyset(&watched);
	sigaddset(&watched, SIGCHLD);
	for (size_t i = 0; i < ARRAY_SIZE(stop_signals); i++)
		sigaddset(&watched, stop_signals[i]);
	/* A blocked signal is delivered even if ignored, which would undo nohup. */
	if (!sigaction(SIGHUP, NULL, &action) && action.sa_handler == SIG_IGN)
		sigdelset(&watched, SIGHUP);
	/* While SIGCHLD is ignored, children leave no status. */
	original_sigchld = signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &watched, &original_mask);
	signal_fd = signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK);
	if (signal_fd < 0)
		return pt_fail_errno("cannot watch for signals");
	inherited = find_children();
	/* Orphans come to us, so that workload_stop() can find them. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	return 0;
}

int workload_interrupted(void)
{
	return first_interrupt;
}

static int descriptors_in_use(void)
{
	struct pt_arena arena = { 0 };
	const char **names;
	int nr = pt_sys_list(NULL, &arena, &names, "/proc/self/fd");

	pt_arena_free(&arena);
	return nr > 0 ? nr : SPARE_DESCRIPTORS;
}

int workload_reserve_descriptors(int more)
{
	struct rlimit limit;
	rlim_t needed;

	if (more <= ASSURED_DESCRIPTORS)
		return 0;
	if (getrlimit(RLIMIT_NOFILE, &limit))
		return pt_fail_errno("cannot read the descriptor limit");
	needed = (rlim_t)more + descriptors_in_use() + SPARE_DESCRIPTORS;
	if (needed <= limit.rlim_cur)
		return 0;
	if (needed > limit.rlim_max)
		return pt_fail(
			-EMFILE,
			"this needs %llu file descriptors, but the hard limit is %llu; raise it with 'ulimit -Hn', or count fewer events or CPUs",
			(unsigned long long)needed, (unsigned long long)limit.rlim_max);
	if (!original_limit.rlim_max)
		original_limit = limit;
	limit.rlim_cur = needed;
	if (setrlimit(RLIMIT_NOFILE, &limit))
		return pt_fail_errno("cannot raise the descriptor limit");
	return 0;
}

static _Noreturn void become_workload(int gate, int channel, char *const *argv, void (*setup)(void))
{
	int failure;
	char go;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	cli_restore_signals();
	if (original_sigchld == SIG_IGN)
		signal(SIGCHLD, SIG_IGN);
	if (setup)
		setup();
	if (original_limit.rlim_max)
		setrlimit(RLIMIT_NOFILE, &original_limit);
	if (read(gate, &go, 1) != 1)
		_exit(EXIT_OWN_FAILURE);
	sigprocmask(SIG_SETMASK, &original_mask, NULL);
	execvp(argv[0], argv);
	failure = errno;
	if (write(channel, &failure, sizeof(failure)) < 0)
		_exit(EXIT_OWN_FAILURE);
	_exit(failure == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

static void close_pipe(const int ends[2])
{
	close(ends[0]);
	close(ends[1]);
}

static int fork_workload(struct workload *workload, char *const *argv, void (*setup)(void))
{
	int ends[2], err = 0;
	pid_t pid;

	*workload = (struct workload){ .name = argv[0], .channel = -1 };
	/* Pipes, since a kernel may be built without sockets. */
	if (pipe2(ends, O_CLOEXEC))
		return pt_fail_errno("cannot start %s", argv[0]);
	if (pipe2(workload->gate, O_CLOEXEC)) {
		err = pt_fail_errno("cannot start %s", argv[0]);
		close_pipe(ends);
		return err;
	}
	pid = fork();
	if (!pid) {
		close(ends[0]);
		close(workload->gate[1]);
		become_workload(workload->gate[0], ends[1], argv, setup);
	}
	if (pid < 0) {
		err = pt_fail_errno("cannot start %s", argv[0]);
		close(ends[0]);
		close_pipe(workload->gate);
	} else {
		workload->pid = pid;
		workload->channel = ends[0];
	}
	close(ends[1]);
	return err;
}

int workload_prepare(struct workload *workload, char *const *argv, void (*setup)(void))
{
	int err = fork_workload(workload, argv, setup);

	if (err || !pin_is_on())
		return err;
	err = pin_follow(workload->pid);
	if (err)
		workload_stop(workload, SIGKILL);
	return err;
}

/* Reaps adopted orphans too. Gives whether the workload has ended now. */
static bool reap(struct workload *workload, int flags)
{
	struct rusage usage;
	int status;
	pid_t pid;

	do {
		pid = wait4(-1, &status, flags, &usage);
		if (pid <= 0)
			return false;
	} while (pin_take_status(pid, status) || pid != workload->pid);
	workload->pid = 0;
	workload->usage = usage;
	workload->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	workload->status =
		workload->signal ? EXIT_SIGNAL_BASE + workload->signal : WEXITSTATUS(status);
	return true;
}

static void close_channel(struct workload *workload)
{
	if (workload->channel >= 0) {
		close(workload->channel);
		close_pipe(workload->gate);
	}
	workload->channel = -1;
}

/* A signal that comes before the exec stops a pinned child until we pass it on. */
static int exec_failure(const struct workload *workload)
{
	struct pollfd channel = { .fd = workload->channel, .events = POLLIN };
	int failure;

	while (pin_is_on() && !poll(&channel, 1, EXEC_POLL_MSEC)) {
		siginfo_t stop = { 0 };

		if (!waitid(P_PID, workload->pid, &stop, WSTOPPED | WNOHANG) && stop.si_pid)
			pin_take_status(stop.si_pid, W_STOPCODE(stop.si_status));
	}
	return read(channel.fd, &failure, sizeof(failure)) == sizeof(failure) ? failure : 0;
}

int workload_start(struct workload *workload)
{
	int failure = 0;

	/* A successful exec closes the other end. */
	if (write(workload->gate[1], "", 1) == 1)
		failure = exec_failure(workload);
	close_channel(workload);
	if (!failure)
		return 0;
	reap(workload, 0);
	workload->exec_failed = true;
	errno = failure;
	return pt_fail_errno("cannot run %s", workload->name);
}

/* Gives an event, or -EAGAIN if the signal concerns nobody. */
static int take_signal(struct workload *workload)
{
	struct signalfd_siginfo info;

	if (read(signal_fd, &info, sizeof(info)) != sizeof(info))
		return -EAGAIN;
	if (info.ssi_signo == SIGCHLD)
		return reap(workload, WNOHANG) ? WORKLOAD_ENDED : -EAGAIN;
	if (!first_interrupt)
		first_interrupt = (int)info.ssi_signo;
	/* The terminal signals the whole process group itself. */
	if (workload->pid && info.ssi_code != SI_KERNEL)
		kill(workload->pid, (int)info.ssi_signo);
	return WORKLOAD_INTERRUPTED;
}

int workload_wait(struct workload *workload, uint64_t deadline, struct pollfd *fds, int nr_fds)
{
	struct pollfd only_signals;
	int ret;

	if (!fds) {
		fds = &only_signals;
		nr_fds = 1;
	}
	fds[0] = (struct pollfd){ .fd = signal_fd, .events = POLLIN };
	do {
		uint64_t now = pt_now(), left = deadline > now ? deadline - now : 0;
		struct timespec timeout = { (time_t)(left / PT_NSEC_PER_SEC),
					    (long)(left % PT_NSEC_PER_SEC) };

		ret = ppoll(fds, nr_fds, deadline == WORKLOAD_NO_DEADLINE ? NULL : &timeout, NULL);
		if (ret < 0)
			ret = errno == EINTR ? -EAGAIN : pt_fail_errno("cannot wait");
		else if (fds[0].revents)
			ret = take_signal(workload);
		else
			ret = ret ? WORKLOAD_READABLE : WORKLOAD_DEADLINE;
	} while (ret == -EAGAIN);
	return ret;
}

static bool is_inherited(pid_t pid)
{
	for (int i = 0; i < inherited.nr; i++)
		if (inherited.pids[i] == pid)
			return true;
	return false;
}

/* Gives how many there were. */
static int kill_children(void)
{
	struct children children = find_children();
	int killed = 0;

	for (int i = 0; i < children.nr; i++) {
		struct workload child = { .pid = children.pids[i] };

		/* A pinned process ends only once we have reaped each of its threads. */
		if (!is_inherited(child.pid) && !kill(child.pid, SIGKILL) && reap(&child, 0))
			killed++;
	}
	free(children.pids);
	return killed;
}

void workload_stop(struct workload *workload, int signal)
{
	if (workload->pid) {
		close_channel(workload);
		if (signal)
			kill(workload->pid, signal);
		workload_wait(workload, pt_now() + GRACE_PERIOD, NULL, 0);
	}
	if (workload->pid && !kill(workload->pid, SIGKILL))
		reap(workload, 0);
	/* Each round orphans the next generation. */
	while (kill_children())
		;
}

int workload_run(struct workload *workload, char *const *argv, void (*setup)(void))
{
	int ret = fork_workload(workload, argv, setup) ?: workload_start(workload);

	if (ret)
		return ret;
	ret = workload_wait(workload, WORKLOAD_NO_DEADLINE, NULL, 0);
	if (ret != WORKLOAD_ENDED)
		workload_stop(workload, ret < 0 ? SIGTERM : 0);
	return ret < 0 ? ret : 0;
}
