// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/cli.h"
#include "measure.h"
#include "scratch.h"
#include "stopwatch.h"

__printf(3, 4) static void explain(struct measurement *measurement, enum pmutab_state state,
				   const char *fmt, ...)
{
	va_list args;

	measurement->state = state;
	va_start(args, fmt);
	vsnprintf(measurement->reason, sizeof(measurement->reason), fmt, args);
	va_end(args);
}

static const struct loop_arch *native_arch(const char *triple)
{
	static const struct loop_arch *const arches[] = { &loop_x86_64, &loop_arm64 };

	for (size_t i = 0; i < ARRAY_SIZE(arches); i++) {
		size_t length = strcspn(triple, "-");

		if (arches[i]->run && length == strlen(arches[i]->name) &&
		    !strncmp(triple, arches[i]->name, length))
			return arches[i];
	}
	return NULL;
}

static bool can_loop(const struct loop_arch *arch, const struct region *region,
		     struct measurement *measurement)
{
	const struct instruction *last = &region->instructions[region->nr_instructions - 1];
	bool has_exit = false;

	if (region->nr_instructions > MEASURE_MAX_INSTRUCTIONS) {
		explain(measurement, PMUTAB_UNSUPPORTED, "it is over the limit of %d instructions",
			MEASURE_MAX_INSTRUCTIONS);
		return false;
	}
	for (const struct instruction *at = region->instructions; at <= last; at++) {
		enum flow flow = arch->flow(at);

		if (flow == FLOW_CALL || flow == FLOW_AWAY) {
			explain(measurement, PMUTAB_UNSUPPORTED, "'%s' leaves the region",
				at->text);
			return false;
		}
		has_exit |= flow == FLOW_BRANCH;
	}
	if (arch->flow(last) == FLOW_JUMP && !has_exit) {
		explain(measurement, PMUTAB_NOT_COUNTED,
			"it hangs: it ends in a jump, and no branch leaves the loop");
		return false;
	}
	return true;
}

static void take_timing(const struct timing *timing, struct measurement *measurement)
{
	measurement->cycles = timing->cycles;
	measurement->low = timing->low;
	measurement->high = timing->high;
	if (!(timing->cycles > 0) || isinf(timing->cycles))
		explain(measurement, PMUTAB_SUSPECT, "more copies of the region took no more time");
	else if (!timing->counted)
		explain(measurement, PMUTAB_SCALED,
			"no cycle counter: timed against a chain of additions");
	else
		explain(measurement, PMUTAB_EXACT, "%s", "");
}

static _Noreturn void be_child(const struct loop_arch *arch, const struct region *region,
			       unsigned int guess, int timeout_seconds, struct measurement *shared)
{
	struct timing timing;
	sigset_t none;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	/* A fault is an answer here, and no reason for a core file. */
	prctl(PR_SET_DUMPABLE, 0);
	cli_silence(STDIN_FILENO);
	cli_silence(STDOUT_FILENO);
	signal(SIGALRM, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	if (stopwatch_time(arch, region, guess, timeout_seconds, &timing))
		explain(shared, PMUTAB_UNSUPPORTED, "%s", pmutab_error());
	else
		take_timing(&timing, shared);
	_exit(0);
}

/* Gives the signal that killed the child, or 0. */
static int try_guess(const struct loop_arch *arch, const struct region *region, unsigned int guess,
		     int timeout_seconds, struct measurement *shared)
{
	pid_t pid;
	int status;

	shared->cycles = NAN;
	explain(shared, PMUTAB_NOT_COUNTED, "it exited");
	pid = fork();
	if (!pid)
		be_child(arch, region, guess, timeout_seconds, shared);
	if (pid < 0 || waitpid(pid, &status, 0) < 0)
		return pt_fail_errno("cannot run the region");
	return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

static int try_guesses(const struct loop_arch *arch, const struct region *region,
		       int timeout_seconds, struct measurement *shared)
{
	int signal = 0;

	for (unsigned int guess = 0; guess < GUESSES; guess++) {
		signal = try_guess(arch, region, guess, timeout_seconds, shared);
		if (signal != SIGSEGV && signal != SIGBUS && signal != SIGFPE)
			break;
	}
	if (signal == SIGALRM)
		explain(shared, PMUTAB_NOT_COUNTED, "it hangs: stopped after %d s",
			timeout_seconds);
	else if (signal > 0)
		explain(shared, PMUTAB_NOT_COUNTED, "it faults with SIG%s (%s)",
			sigabbrev_np(signal) ?: "", strsignal(signal));
	return signal < 0 ? signal : 0;
}

int measure_region(const struct region *region, const char *triple, int timeout_seconds,
		   struct measurement *measurement)
{
	const struct loop_arch *arch = native_arch(triple);
	struct measurement *shared;
	int err;

	measurement->cycles = NAN;
	if (!arch) {
		explain(measurement, PMUTAB_UNSUPPORTED,
			"%s code cannot be measured here: only x86-64 and arm64 can, each on itself",
			triple);
		return 0;
	}
	if (!can_loop(arch, region, measurement))
		return 0;
	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	if (shared == MAP_FAILED)
		return pt_nomem();
	err = try_guesses(arch, region, timeout_seconds, shared);
	*measurement = *shared;
	munmap(shared, sizeof(*shared));
	return err;
}
