/* SPDX-License-Identifier: LGPL-2.1-only */
/* A plan's events, open in the kernel for some CPUs and threads. */
#ifndef PT_COUNTERS_H
#define PT_COUNTERS_H

#include <sys/types.h>

#include "plan/tally.h"

/*
 * Whole CPUs (@cpus alone), threads wherever they run (@tids alone; 0 is the caller), or threads
 * CPU by CPU (both). A place is one CPU, one thread or one such pair, numbered with the CPU
 * changing fastest.
 */
struct pt_target {
	const struct pt_cpulist *cpus;
	const pid_t *tids;
	int nr_tids;
	bool inherit; /* follow new threads and children */
	bool on_exec; /* start at the next exec, not at pt_counters_enable() */
	bool partial; /* other counters cover the CPUs in an uncore PMU's mask that @cpus lacks */
	bool no_scale; /* report raw counts under multiplexing */
};

static inline int pt_target_places(const struct pt_target *target)
{
	return (target->cpus ? target->cpus->nr : 1) * (target->nr_tids ?: 1);
}

enum pt_schedule_flags {
	PT_SCHEDULE_ONE_GROUP = 1 << 0, /* everything in one group, if that runs */
	PT_SCHEDULE_NO_RATIO_GROUPS = 1 << 1,
	PT_SCHEDULE_NO_SHARING = 1 << 2, /* each metric gets its own counters */
	PT_SCHEDULE_PASSES = 1 << 3, /* deal the groups into passes that need no multiplexing */
};

/* The pass of the hidden event that is counted in all of them, to show whether the runs differ. */
#define PT_EVERY_PASS (-1)

/*
 * Tries the plan's events on this machine, and settles them: which are unsupported and why, which
 * can only count user space, and which form groups. It may add hidden events, so it comes last,
 * and once. Gives the number of passes. Fails if the caller may count nothing at all.
 */
int pt_schedule(struct pt_plan *plan, const struct pt_target *target, unsigned int flags);

/* Whether one encoding opens for the caller. Gives NULL, or the reason. */
const char *pt_event_probe(const struct pt_event *event, const struct pt_encoding *encoding);

/* One member of a kernel group. */
struct pt_member {
	int event; /* or -1 for one that the counters added for their own use */
	const struct pt_encoding *encoding;
};

/* A kernel group at one place: one read() gives nr, enabled, running and a count a member. */
struct pt_group {
	const struct pt_member *members;
	int nr_members;
	int *fds; /* the leader's is first; -1 if the thread or CPU is gone */
	int place;
	pid_t tid; /* or -1 */
	int cpu; /* or -1 */
	struct pt_reading *now, *mark; /* a member each */

	/* Private. */
	struct pt_reading *carried;
	const struct pt_group *clocks;
	int nr_clocks;
	const char **refusals; /* a member each: why it did not open, or NULL */
	bool evicted; /* it is pinned, and lost its counters */
	bool stopped; /* its CPU went offline */
	bool gap, gap_since_mark; /* and ran again before it was reopened */
};

struct pt_counters {
	const struct pt_plan *plan;
	struct pt_target target;
	struct pt_group *groups;
	int nr_groups;
	bool cpu_went_offline;

	/* Private. */
	struct pt_arena arena;
	uint64_t *buffer;
	struct pt_reading *joined; /* an event each */
	int pass;
	bool enabled, awaiting_exec, paused;
};

/*
 * Lays out the groups of one pass (0 without passes), and gives the number of descriptors that
 * opening them takes. The plan and all that @target points to must outlive the counters.
 */
int pt_counters_init(struct pt_counters *counters, const struct pt_plan *plan,
		     const struct pt_target *target, int pass);
/* Opens them, disabled. A member that the kernel refuses counts as unsupported. */
int pt_counters_open(struct pt_counters *counters);
/* Only closes descriptors, so a forked child may call it without disturbing its parent. */
void pt_counters_close(struct pt_counters *counters);

/* With @on_exec, the first call starts only what cannot wait for the exec: uncore PMUs. */
int pt_counters_enable(struct pt_counters *counters, bool on);

/*
 * Leaves out of the snapshots what is counted while @paused. Stopping and starting inherited counters
 * would not do: a child that is being forked just then can miss it, and so can all that it starts.
 */
int pt_counters_pause(struct pt_counters *counters, bool paused);

/*
 * In newer kernels, a cgroup's times stand still for read() until its CPU has once switched cgroups.
 * Where the first moments matter, call this before reading.
 */
void pt_counters_update_cgroups(const struct pt_counters *counters);

/* Takes a snapshot into each group's @now. Reopens the groups of a CPU that came back online. */
int pt_counters_read(struct pt_counters *counters);
/* Copies @now to @mark: the start of the next interval. */
void pt_counters_mark(struct pt_counters *counters);

/*
 * Adds the snapshot to @tally's counts: all of it, or what came after the mark. @scope_of gives
 * each place's scope; NULL means scope 0. Tool events are left to the caller. Allocates nothing.
 */
void pt_counters_tally(const struct pt_counters *counters, const int *scope_of, bool since_mark,
		       struct pt_tally *tally);

#endif /* PT_COUNTERS_H */
