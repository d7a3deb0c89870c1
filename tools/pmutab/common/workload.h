/* SPDX-License-Identifier: GPL-2.0-only */
/* Running the user's command: held before its exec, watched, and never left behind. */
#ifndef PMUTAB_WORKLOAD_H
#define PMUTAB_WORKLOAD_H

#include <poll.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "base/base.h"

struct workload {
	pid_t pid; /* 0 if there is none, or once it has ended */
	int status; /* as a shell gives it */
	int signal; /* that killed it, or 0 */
	bool exec_failed;
	struct rusage usage;

	/* Private. */
	const char *name;
	int channel; /* brings the errno of a failed exec */
	int gate[2]; /* the read end stays open, so that a dead child causes no SIGPIPE */
};

/*
 * Turns SIGCHLD and the signals that ask the tool to stop into results of workload_wait(). Call it
 * once, before the first workload. Workloads get the original signals back.
 */
int workload_watch_signals(void);

/* The first signal that asked the tool to stop, or 0. */
int workload_interrupted(void);

/* Raises the soft limit so that @more descriptors can be opened. Workloads see the original. */
int workload_reserve_descriptors(int more);

/* Forks a child that waits. @setup, unless NULL, runs in it first, to redirect its streams. */
int workload_prepare(struct workload *workload, char *const *argv, void (*setup)(void));

/* Lets it exec. If that fails, the workload has ended with status 126 or 127. */
int workload_start(struct workload *workload);

enum workload_event {
	WORKLOAD_ENDED,
	WORKLOAD_INTERRUPTED, /* the workload, if any, has had the signal too */
	WORKLOAD_DEADLINE,
	WORKLOAD_READABLE,
};

#define WORKLOAD_NO_DEADLINE UINT64_MAX

/*
 * Waits for the first of those events, or fails. @deadline is on pt_now()'s clock. The caller's
 * descriptors start at @fds[1], since @fds[0] is for the signals; with none, @fds may be NULL.
 */
int workload_wait(struct workload *workload, uint64_t deadline, struct pollfd *fds, int nr_fds);

/*
 * Ends the workload and all that it started. It gets @signal, unless that is 0, and is killed if
 * it outlasts a few seconds or another interrupt.
 */
void workload_stop(struct workload *workload, int signal);

/* All of the above, for a command that is not counted or pinned. An interrupt stops it. */
int workload_run(struct workload *workload, char *const *argv, void (*setup)(void));

#endif /* PMUTAB_WORKLOAD_H */
