/* SPDX-License-Identifier: LGPL-2.1-only */
/* A plan's events, open in the kernel for some CPUs and threads. */
#ifndef PT_COUNTERS_H
#define PT_COUNTERS_H

#include <pmutab/session.h>

#include "base/result_rows.h"
#include "plan/probe.h"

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
	struct pmutab_reading *now, *mark; /* a member each */

	/* Private. */
	struct pmutab_reading *carried;
	const struct pt_group *clocks;
	int nr_clocks;
	const char **refusals; /* a member each: why it did not open, or NULL */
	uint64_t *ids; /* the kernel's, a member each; only if the descriptors are guarded */
	ino_t cgroup_inode;
	const char *failure; /* why its counts mean nothing, or NULL */
	bool evicted; /* it is pinned, and lost its counters */
	bool stopped; /* its CPU went offline */
	const char *gap, *gap_since_mark; /* why some of its time is missing, or NULL */
};

/* An overflow every @period counts, on behalf of the caller's event number @event. */
struct pt_interrupt {
	uint64_t period;
	int event;
};

struct pt_counters {
	const struct pmutab_plan *plan;
	struct pt_target target;
	struct pt_group *groups;
	int nr_groups;
	const struct pt_interrupt *interrupts; /* one for each event, or NULL; set before opening */
	bool cpu_went_offline;
	const char *detached; /* why the kernel stopped counting some thread, or NULL */

	/* Private. */
	struct pt_arena arena;
	uint64_t *buffer;
	struct pmutab_reading *joined; /* an event each */
	int pass;
	bool enabled, awaiting_exec, paused, was_stopped;
	const char *mount; /* of the cgroups, once one was opened */
	uint64_t enabled_since, time_enabled; /* only with uncore groups */
	uint64_t trusted_until; /* see guard.c */
	int lowest_fd;
};

/* The mapped page's clock and the kernel's differ by rounding, so a short time can be negative. */
static inline uint64_t pt_duration(uint64_t difference)
{
	return (int64_t)difference < 0 ? 0 : difference;
}

static inline bool pt_counters_have(const struct pt_counters *counters, uint64_t flag)
{
	return counters->target.flags & flag;
}

/* Whether an event is theirs to count. */
static inline bool pt_counters_cover(const struct pt_counters *counters,
				     const struct pt_evsel *evsel)
{
	return (evsel->pass == counters->pass || evsel->pass == PT_EVERY_PASS) &&
	       !pt_counters_have(counters, pt_event_is_uncore(&evsel->event) ?
						   PMUTAB_SESSION_NO_UNCORE :
						   PMUTAB_SESSION_ONLY_UNCORE);
}

/* Whether the caller has other counters for other CPUs and cgroups, and follows those itself. */
static inline bool pt_counters_are_partial(const struct pt_counters *counters)
{
	return pt_counters_have(counters, PMUTAB_SESSION_NO_UNCORE | PMUTAB_SESSION_ONLY_UNCORE);
}

/*
 * Lays out the groups of one pass (0 without passes), and gives the number of descriptors that
 * opening them takes. The plan and all that @target points to must outlive the counters.
 */
int pt_counters_init(struct pt_counters *counters, const struct pmutab_plan *plan,
		     const struct pt_target *target, int pass);
/* Opens them, disabled. A member that the kernel refuses counts as unsupported. */
int pt_counters_open(struct pt_counters *counters);
/* Keeps the last snapshot. A forked child may call it without disturbing its parent. */
void pt_counters_close(struct pt_counters *counters);
/* Closes them too. */
void pt_counters_free(struct pt_counters *counters);

/* With PMUTAB_SESSION_ON_EXEC, the first call starts only what cannot wait for the exec: uncore PMUs. */
int pt_counters_enable(struct pt_counters *counters, bool on);

/*
 * Leaves out of the snapshots what is counted while @paused. Stopping and starting inherited counters
 * would not do: a child that is being forked just then can miss it, and so can all that it starts.
 */
int pt_counters_pause(struct pt_counters *counters, bool paused);

/* Takes a snapshot into each group's @now. Reopens the groups of a CPU or cgroup that came back. */
int pt_counters_read(struct pt_counters *counters);
/* Copies @now to @mark: the start of the next interval. */
void pt_counters_mark(struct pt_counters *counters);

/*
 * Adds the snapshot to @table's counts: all of it, or what came after the mark. @scope_of gives
 * each place's scope; NULL means scope 0. Tool events are left to the caller. Allocates nothing.
 */
void pt_counters_add_to(const struct pt_counters *counters, const int *scope_of, bool since_mark,
			struct pmutab_table *table);

#endif /* PT_COUNTERS_H */
