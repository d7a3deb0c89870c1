// SPDX-License-Identifier: LGPL-2.1-only
/* Which events count together: the steps in order, and the groups that the user wrote. */
#include <string.h>

#include "plan/scheduler.h"

static bool is_hardware(const struct pt_encoding *encoding)
{
	return !pt_is_software(encoding);
}

bool pt_needs_counter(const struct pt_evsel *evsel)
{
	return pt_any_encoding(evsel, is_hardware);
}

const char *pt_split_note(enum pt_fit fit)
{
	if (fit == PT_REFUSED)
		return "its group does not fit the counters, so it was split into parts that take turns";
	return "its group never ran, because something else (such as the NMI watchdog) holds a counter, so it was split into parts that take turns";
}

static bool same_cgroup(const struct pt_evsel *a, const struct pt_evsel *b)
{
	return a->cgroup == b->cgroup || (a->cgroup && b->cgroup && !strcmp(a->cgroup, b->cgroup));
}

static bool goes_with(const struct pt_evsel *a, const struct pt_evsel *b)
{
	return !((a->event.modifiers ^ b->event.modifiers) & PT_CONTEXT) && same_cgroup(a, b);
}

/* Gives the index of a "slots" event that can lead event @index, adding one if need be. */
static int slots_for(struct pmutab_plan *plan, int index)
{
	struct pt_evsel *slots;
	int added, found = -1;

	/* One in its own group comes first: a group has room for each topdown event only once. */
	for (int i = 0; i < plan->nr_evsels; i++) {
		const struct pt_evsel *evsel = &plan->evsels[index];

		slots = &plan->evsels[i];
		if (pt_any_encoding(slots, pt_is_slots) && goes_with(slots, evsel) &&
		    (found < 0 || (evsel->event.group && slots->event.group == evsel->event.group)))
			found = i;
	}
	if (found >= 0)
		return found;
	added = pt_plan_add_hidden(plan, "slots");
	if (added < 0)
		return added;
	slots = &plan->evsels[added];
	slots->event.modifiers = plan->evsels[index].event.modifiers;
	slots->cgroup = plan->evsels[index].cgroup;
	return added;
}

static int group_under_slots(struct pmutab_plan *plan)
{
	for (int i = 0; i < plan->nr_evsels; i++) {
		int slots;

		if (!pt_any_encoding(&plan->evsels[i], pt_needs_slots))
			continue;
		slots = slots_for(plan, i);
		if (slots < 0)
			return slots;
		if (!plan->evsels[slots].event.group)
			plan->evsels[slots].event.group = ++plan->nr_groups;
		plan->evsels[i].event.group = plan->evsels[slots].event.group;
	}
	return 0;
}

static bool is_counted_in(const struct pt_evsel *evsel, int group)
{
	return evsel->event.group == group && pt_needs_counter(evsel);
}

static int split_unless_it_fits(struct pmutab_plan *plan, struct pt_trial *trial, int group)
{
	struct pt_evsel *evsel;
	enum pt_fit fit;

	pt_trial_clear(trial);
	pt_for_each(evsel, plan->evsels, plan->nr_evsels)
		if (is_counted_in(evsel, group) && pt_trial_propose(trial, &evsel->event))
			return -ENOMEM;
	fit = pt_trial_judge(trial);
	pt_for_each(evsel, plan->evsels, plan->nr_evsels) {
		if (fit != PT_FITS && is_counted_in(evsel, group)) {
			evsel->split = pt_split_note(fit);
			evsel->event.group = 0;
		}
	}
	return 0;
}

static int check_written_groups(struct pmutab_plan *plan, struct pt_trial *trial)
{
	int err = 0;

	for (int group = 1; !err && group <= plan->nr_groups; group++)
		err = split_unless_it_fits(plan, trial, group);
	return err ?: group_under_slots(plan);
}

static int form_groups(struct pmutab_plan *plan, struct pt_trial *trial, uint64_t flags)
{
	struct pt_evsel *evsel;
	int err, nr_hardware = 0, needs_passes = 0;

	if (flags & PMUTAB_REQUEST_ONE_GROUP)
		plan->nr_groups++;
	pt_for_each(evsel, plan->evsels, plan->nr_evsels) {
		nr_hardware += pt_needs_counter(evsel);
		if (flags & PMUTAB_REQUEST_ONE_GROUP && !evsel->event.group)
			evsel->event.group = plan->nr_groups;
	}
	if (!nr_hardware)
		return 1;
	err = group_under_slots(plan);
	if (!err && flags & PMUTAB_REQUEST_PASSES)
		needs_passes = pt_prepare_passes(plan, trial);
	if (err || needs_passes < 0)
		return err ?: needs_passes;
	err = check_written_groups(plan, trial);
	if (!err && !(flags & PMUTAB_REQUEST_NO_RATIO_GROUPS))
		err = pt_group_ratios(plan, trial, !(flags & PMUTAB_REQUEST_NO_SHARING));
	if (err)
		return err;
	return needs_passes ? pt_deal_passes(plan, trial) : 1;
}

int pt_schedule(struct pmutab_plan *plan, const struct pt_target *target, uint64_t flags)
{
	struct pt_prober prober = { target };
	struct pt_trial trial = { &prober };
	int ret;

	pt_plan_share_operands(plan);
	ret = pt_settle_events(plan, &prober) ?: form_groups(plan, &trial, flags);
	pt_trial_free(&trial);
	pt_prober_close(&prober);
	return ret;
}
