// SPDX-License-Identifier: LGPL-2.1-only
/*
 * The kernel checks a new group against an empty PMU, so it accepts groups that will never run
 * beside, say, the NMI watchdog. A pinned group gives the answer at once: it goes ahead of all that
 * can be multiplexed, and if there is still no room for it, it reads as end of file.
 */
#include <limits.h>
#include <pmutab/names.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/syscall.h"
#include "plan/trial.h"

struct member {
	union pt_attr attr;
	int fd;
};

struct pt_trial_group {
	const struct pt_encoding *encoding; /* any that is on its PMU */
	struct pt_spot spot;
	struct member *members;
	int nr, nr_kept, nr_open; /* those after @nr_kept are proposed */
	int usual, patience; /* see pt_trial_next() */
	int confirmed; /* a group this large has run on every CPU of the target */
};

static bool counts_whole_cpus(const struct pt_trial *trial)
{
	const struct pt_target *target = trial->prober->target;

	return target && !target->nr_tids;
}

static struct pt_spot choose_spot(const struct pt_trial *trial, const struct pt_encoding *encoding)
{
	struct pt_spot spot = pt_prober_spot(trial->prober, encoding);
	const struct pt_cpulist *cpus;

	if (pt_is_system_wide(encoding))
		return spot;
	/* This thread cannot run a group on another kind of core. */
	if (!spot.pid && !pt_counts_on(encoding, sched_getcpu()) && encoding->pmu->cpus->nr)
		return (struct pt_spot){ -1, encoding->pmu->cpus->cpus[0] };
	if (!counts_whole_cpus(trial))
		return spot;
	cpus = trial->prober->target->cpus;
	for (int i = 0; i < cpus->nr && !pt_cpulist_has(cpus, spot.cpu); i++)
		if (pt_counts_on(encoding, cpus->cpus[i]))
			spot.cpu = cpus->cpus[i];
	return spot;
}

static struct pt_trial_group *find_group(const struct pt_trial *trial, const struct pt_pmu *pmu)
{
	for (int i = 0; i < trial->nr_groups; i++)
		if (trial->groups[i].encoding->pmu == pmu)
			return &trial->groups[i];
	return NULL;
}

static int add_member(struct pt_trial *trial, struct pt_trial_group *group,
		      const struct pt_event *event, const struct pt_encoding *encoding)
{
	struct member *member;

	if (!group) {
		group = pt_append(&trial->groups, &trial->nr_groups);
		if (!group)
			return -ENOMEM;
		*group = (struct pt_trial_group){
			.encoding = encoding,
			.spot = choose_spot(trial, encoding),
			.usual = INT_MAX,
			.patience = 1,
		};
	}
	member = pt_append(&group->members, &group->nr);
	if (!member)
		return -ENOMEM;
	if (!group->nr_kept && pt_is_slots(encoding)) {
		*member = group->members[0];
		member = group->members;
	}
	pt_event_attr(event, encoding, &member->attr);
	return 0;
}

static int add_event(struct pt_trial *trial, const struct pt_event *event)
{
	const struct pt_encoding *encoding;
	bool placed = false;

	pt_for_each(encoding, event->encodings, event->nr_encodings) {
		struct pt_trial_group *group = find_group(trial, encoding->pmu);

		/* The instances of an uncore PMU are alike, so one stands for them all. */
		if (!pt_can_open(encoding) || (placed && !group && !encoding->core))
			continue;
		if (add_member(trial, group, event, encoding))
			return -ENOMEM;
		placed = true;
	}
	return 0;
}

int pt_trial_propose(struct pt_trial *trial, const struct pt_event *event)
{
	bool empty = true;

	for (int i = 0; i < trial->nr_groups; i++)
		empty &= !trial->groups[i].nr;
	if (empty && add_event(trial, &trial->companion))
		return -ENOMEM;
	return add_event(trial, event);
}

static void close_down_to(struct pt_trial_group *group, int nr)
{
	while (group->nr_open > nr)
		close(group->members[--group->nr_open].fd);
}

static bool open_members(struct pt_trial_group *group, struct pt_spot spot)
{
	for (; group->nr_open < group->nr; group->nr_open++) {
		struct member *member = &group->members[group->nr_open];
		struct perf_event_attr *attr = &member->attr.attr;
		bool leads = !group->nr_open;

		attr->pinned = leads;
		attr->disabled = leads;
		attr->exclusive &= leads;
		/* Without this, Arm's driver leaves a disabled leader out when it checks a group. */
		attr->enable_on_exec = leads;
		member->fd =
			pt_perf_open(attr, spot.pid, spot.cpu, leads ? -1 : group->members->fd, 0);
		if (member->fd < 0)
			return false;
	}
	return true;
}

static bool gets_to_run(int leader)
{
	uint64_t count;
	bool ran;

	pt_perf_ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
	ran = read(leader, &count, sizeof(count)) > 0;
	pt_perf_ioctl(leader, PERF_EVENT_IOC_DISABLE, 0);
	return ran;
}

/* A leader that does not open shows a fault of the spot, and says nothing about the group. */
static enum pt_fit run_at(struct pt_trial_group *group, struct pt_spot spot)
{
	if (!open_members(group, spot))
		return group->nr_open ? PT_REFUSED : PT_FITS;
	return gets_to_run(group->members->fd) ? PT_FITS : PT_NEVER_RUNS;
}

/* Some CPUs may have more counters pinned. One that does becomes the spot for later trials. */
static enum pt_fit run_on_other_cpus(const struct pt_cpulist *cpus, struct pt_trial_group *group)
{
	enum pt_fit fit = PT_FITS;

	for (int i = 0; fit == PT_FITS && i < cpus->nr; i++) {
		struct pt_spot spot = { -1, cpus->cpus[i] };

		if (spot.cpu == group->spot.cpu || !pt_counts_on(group->encoding, spot.cpu))
			continue;
		close_down_to(group, 0);
		fit = run_at(group, spot);
		close_down_to(group, 0);
		if (fit != PT_FITS)
			group->spot = spot;
	}
	if (fit == PT_FITS)
		group->confirmed = group->nr;
	return fit;
}

static enum pt_fit judge_group(const struct pt_trial *trial, struct pt_trial_group *group)
{
	enum pt_fit fit;

	if (group->nr > PMUTAB_MANY_COUNTERS || !group->patience)
		return PT_REFUSED;
	if (group->nr == 1 && !trial->tries_one)
		return PT_FITS;
	fit = run_at(group, group->spot);
	if (pt_is_system_wide(group->encoding))
		return fit;
	if (!group->nr_open && group->spot.pid && !counts_whole_cpus(trial)) {
		/* Not everyone may count a whole CPU. On a task, the kernel still checks the size. */
		group->spot = (struct pt_spot){ 0, -1 };
		fit = run_at(group, group->spot);
	}
	if (fit == PT_FITS && counts_whole_cpus(trial) && group->nr > group->confirmed)
		fit = run_on_other_cpus(trial->prober->target->cpus, group);
	return fit;
}

enum pt_fit pt_trial_judge(struct pt_trial *trial)
{
	struct pt_trial_group *group;
	enum pt_fit fit = PT_FITS;

	pt_for_each(group, trial->groups, trial->nr_groups) {
		if (fit != PT_FITS || group->nr == group->nr_kept)
			continue;
		fit = judge_group(trial, group);
		if (fit != PT_FITS && group->patience && group->nr_kept >= group->usual)
			group->patience--;
	}
	pt_for_each(group, trial->groups, trial->nr_groups) {
		if (fit == PT_FITS)
			group->nr_kept = group->nr;
		group->nr = group->nr_kept;
		close_down_to(group, group->nr);
	}
	return fit;
}

void pt_trial_next(struct pt_trial *trial, int patience)
{
	struct pt_trial_group *group;

	pt_for_each(group, trial->groups, trial->nr_groups) {
		close_down_to(group, 0);
		group->usual = group->nr_kept ?: group->usual;
		group->patience = patience;
		group->nr = 0;
		group->nr_kept = 0;
	}
}

void pt_trial_clear(struct pt_trial *trial)
{
	pt_trial_next(trial, 1);
	for (int i = 0; i < trial->nr_groups; i++)
		trial->groups[i].usual = INT_MAX;
}

void pt_trial_free(struct pt_trial *trial)
{
	pt_trial_clear(trial);
	for (int i = 0; i < trial->nr_groups; i++)
		free(trial->groups[i].members);
	free(trial->groups);
}
