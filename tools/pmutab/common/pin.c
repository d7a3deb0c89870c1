// SPDX-License-Identifier: GPL-2.0-only
/*
 * ptrace stops a new thread until it is pinned. Unlike a preloaded pthread_create(), that works for
 * static programs and for runtimes that call clone() themselves, such as Go's.
 */
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/cpulist.h"
#include "base/text.h"
#include "common/cli.h"
#include "common/pin.h"

/* The kernel's PID_MAX_LIMIT. */
#define MAX_TIDS (1 << 22)

struct place {
	int cpu, nr_threads;
};

static struct place *places;
static int nr_places;
/* By thread id, its place plus 1. Only the pages in use take memory. */
static uint16_t *place_of;

static int set_cpu(pid_t thread, int cpu)
{
	cpu_set_t mask[PT_MAX_CPUS / CPU_SETSIZE] = { 0 };

	CPU_SET_S(cpu, sizeof(mask), mask);
	if (!sched_setaffinity(thread, sizeof(mask), mask))
		return 0;
	if (errno == EINVAL)
		return pt_fail(-EINVAL, "--pin: CPU %d is offline, or outside this cpuset", cpu);
	return pt_fail_errno("--pin: cannot move thread %d to CPU %d", thread, cpu);
}

/* Each CPU is tried on this process, which then goes back to where it may run. */
static int add_places(const char *range)
{
	cpu_set_t own[PT_MAX_CPUS / CPU_SETSIZE];
	struct pt_arena arena = { 0 };
	struct pt_cpulist list = { 0 };
	int err = sched_getaffinity(0, sizeof(own), own) ? pt_fail_errno("--pin") : 0;

	if (!err && (pt_cpulist_parse(&arena, range, &list) || !list.nr ||
		     nr_places + list.nr > PT_MAX_CPUS))
		err = pt_fail(-EINVAL, "--pin takes a list of CPUs such as 0-3,8, not '%s'", range);
	for (int i = 0; !err && i < list.nr; i++) {
		struct place *place = pt_append(&places, &nr_places);

		if (place)
			place->cpu = list.cpus[i];
		err = place ? set_cpu(0, place->cpu) : -ENOMEM;
		sched_setaffinity(0, sizeof(own), own);
	}
	pt_arena_free(&arena);
	return err;
}

int pin_choose_cpus(const char *list)
{
	char *copy = strdup(list), *rest = copy, number[16];
	int err;

	place_of = calloc(MAX_TIDS, sizeof(*place_of));
	err = copy && place_of ? 0 : pt_nomem();
	while (!err && rest)
		err = add_places(strsep(&rest, ","));
	free(copy);
	/* OpenMP would see the main thread's one CPU, and start no others. */
	snprintf(number, sizeof(number), "%d", nr_places);
	return err ?: setenv("OMP_NUM_THREADS", number, false) ? pt_nomem() : 0;
}

bool pin_is_on(void)
{
	return nr_places > 0;
}

/* To the first of the CPUs with the fewest threads, so that one that ends makes room. */
static int pin_thread(pid_t thread)
{
	struct place *place, *best = places;

	pt_for_each(place, places, nr_places)
		best = place->nr_threads < best->nr_threads ? place : best;
	best->nr_threads++;
	place_of[thread] = (uint16_t)(best - places + 1);
	return set_cpu(thread, best->cpu);
}

int pin_follow(pid_t child)
{
	if (ptrace(PTRACE_SEIZE, child, NULL,
		   (long)(PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK)))
		return pt_fail_errno("--pin needs ptrace to see new threads");
	return pin_thread(child);
}

bool pin_take_status(pid_t thread, int status)
{
	int event = status >> 16, signal = WSTOPSIG(status), err;

	if (!pin_is_on() || thread >= MAX_TIDS)
		return false;
	if (!WIFSTOPPED(status)) {
		if (place_of[thread])
			places[place_of[thread] - 1].nr_threads--;
		place_of[thread] = 0;
		return false;
	}
	err = place_of[thread] ? 0 : pin_thread(thread);
	if (err && err != -ESRCH)
		cli_fail(err);
	/* A thread that job control has stopped must stay so. */
	if (event == PTRACE_EVENT_STOP && signal != SIGTRAP)
		ptrace(PTRACE_LISTEN, thread, NULL, 0L);
	else
		ptrace(PTRACE_CONT, thread, NULL, event ? 0L : (long)signal);
	return true;
}
