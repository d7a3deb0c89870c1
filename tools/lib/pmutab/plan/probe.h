/* SPDX-License-Identifier: LGPL-2.1-only */
/* Where events are counted, and what the kernel asks of each kind. */
#ifndef PT_PROBE_H
#define PT_PROBE_H

#include <sys/types.h>

#include "plan/metric.h"

/*
 * Whole CPUs (@cpus alone), threads wherever they run (@tids alone; 0 is the caller), or threads
 * CPU by CPU (both). A place is one CPU, one thread or one such pair, numbered with the CPU
 * changing fastest.
 */
struct pt_target {
	const struct pt_cpulist *cpus;
	const pid_t *tids;
	int nr_tids;
	const char *cgroup; /* for every event, or NULL */
	uint64_t flags; /* enum pmutab_session_flags */
};

static inline int pt_target_places(const struct pt_target *target)
{
	return (target->cpus ? target->cpus->nr : 1) * (target->nr_tids ?: 1);
}

/*
 * Tries the plan's events on this machine, and settles them: which are unsupported and why, which
 * can only count user space, and which form groups. It may add hidden events, so it comes last,
 * and once. Gives the number of passes. Fails if the caller may count nothing at all.
 */
int pt_schedule(struct pmutab_plan *plan, const struct pt_target *target, uint64_t flags);

/* Why the kernel refused an event with @err. */
const char *pt_refusal_reason(int err, const struct pt_encoding *encoding, pid_t pid);

/* The kernel counts these without hardware, so they are never multiplexed. */
static inline bool pt_is_software(const struct pt_encoding *encoding)
{
	if (encoding->pmu && (encoding->pmu->core || encoding->pmu->cpus))
		return false;
	return encoding->type == PERF_TYPE_SOFTWARE || encoding->type == PERF_TYPE_TRACEPOINT ||
	       encoding->type == PERF_TYPE_BREAKPOINT;
}

static inline bool pt_can_open(const struct pt_encoding *encoding)
{
	return !encoding->unsupported && encoding->type != PT_TYPE_TOOL;
}

static inline bool pt_is_system_wide(const struct pt_encoding *encoding)
{
	return encoding->pmu && encoding->pmu->system_wide;
}

static inline bool pt_counts_on(const struct pt_encoding *encoding, int cpu)
{
	return !encoding->pmu || !encoding->pmu->cpus || pt_cpulist_has(encoding->pmu->cpus, cpu);
}

/* Whether a core event opens on every kind of core that the machine has. */
bool pt_is_on_all_cores(const struct pmutab_plan *plan, const struct pt_event *event);

/* Intel's "slots", which must lead the group of the topdown events that it is divided into. */
#define PT_INTEL_SLOTS 0x0400
bool pt_is_slots(const struct pt_encoding *encoding);
bool pt_needs_slots(const struct pt_encoding *encoding);

/* Intel's any=1, for which the kernel wants the right to count whole CPUs. */
bool pt_counts_both_threads(const struct pt_encoding *encoding);

#define PT_READ_FORMAT \
	(PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/* The words that read() gives in that format. */
enum {
	PT_READ_NR,
	PT_READ_ENABLED,
	PT_READ_RUNNING,
	PT_READ_COUNTS,
};

/* Counts nothing, and opens for anyone who may count at all. */
extern const struct pt_event pt_dummy_event;
extern const struct pt_encoding pt_dummy_encoding;

/* The attr of a group's disabled leader, or of a member that follows it. */
void pt_member_attr(const struct pt_event *event, const struct pt_encoding *encoding, bool leader,
		    union pt_attr *attr);

#endif /* PT_PROBE_H */
