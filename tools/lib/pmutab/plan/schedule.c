// SPDX-License-Identifier: LGPL-2.1-only
/* Which events count together, so that a ratio's operands cover the same time. */
#include <stdlib.h>
#include <string.h>

#include "plan/probe.h"

#define SPLIT_REFUSED "its group does not fit the counters, so it was split ratio by ratio"
#define SPLIT_NEVER_RAN                                                                           \
	"its group never ran, because something else (such as the NMI watchdog) pins a counter, " \
	"so it was split ratio by ratio"

struct list {
	int *items;
	int nr;
};

struct scheduler {
	struct pmutab_plan *plan;
	const struct pt_target *target;
	uint64_t flags;
	int *cluster; /* union-find over the events that the plan had at the start */
	int *original; /* of each event: itself, or the one that it is a copy of */
	int nr_clustered;
	struct list trial;
};

static struct pt_evsel *evsel_at(const struct scheduler *scheduler, int index)
{
	return &scheduler->plan->evsels[index];
}

static int push(struct list *list, int item)
{
	int *added = pt_append(&list->items, &list->nr);

	if (!added)
		return -ENOMEM;
	*added = item;
	return 0;
}

static bool contains(const struct list *list, int item)
{
	for (int i = 0; i < list->nr; i++)
		if (list->items[i] == item)
			return true;
	return false;
}

static bool any_encoding(const struct pt_evsel *evsel, bool (*test)(const struct pt_encoding *))
{
	for (int i = 0; i < evsel->event.nr_encodings; i++)
		if (pt_can_open(&evsel->event.encodings[i]) && test(&evsel->event.encodings[i]))
			return true;
	return false;
}

static bool is_hardware(const struct pt_encoding *encoding)
{
	return !pt_is_software(encoding);
}

static bool needs_counter(const struct pt_evsel *evsel)
{
	return any_encoding(evsel, is_hardware);
}

static bool same_cgroup(const struct pt_evsel *a, const struct pt_evsel *b)
{
	return a->cgroup == b->cgroup || (a->cgroup && b->cgroup && !strcmp(a->cgroup, b->cgroup));
}

static enum pt_fit try_trial(const struct scheduler *scheduler)
{
	const struct list *trial = &scheduler->trial;

	for (int i = 1; i < trial->nr; i++) {
		int slots = trial->items[i];

		if (any_encoding(evsel_at(scheduler, slots), pt_is_slots)) {
			trial->items[i] = trial->items[0];
			trial->items[0] = slots;
		}
	}
	return pt_try_group(scheduler->plan, scheduler->target, trial->items, trial->nr);
}

static void note_split(const struct scheduler *scheduler, enum pt_fit fit)
{
	for (int i = 0; i < scheduler->trial.nr; i++)
		evsel_at(scheduler, scheduler->trial.items[i])->split =
			fit == PT_REFUSED ? SPLIT_REFUSED : SPLIT_NEVER_RAN;
}

static bool goes_with(const struct pt_evsel *a, const struct pt_evsel *b)
{
	return !((a->event.modifiers ^ b->event.modifiers) & PT_CONTEXT) && same_cgroup(a, b);
}

/* Gives the index of a "slots" event that can lead event @index, adding one if need be. */
static int slots_for(const struct scheduler *scheduler, int index)
{
	struct pmutab_plan *plan = scheduler->plan;
	struct pt_evsel *slots;
	int added, found = -1;

	/* One in its own group comes first: a group has room for each topdown event only once. */
	for (int i = 0; i < plan->nr_evsels; i++) {
		const struct pt_evsel *evsel = evsel_at(scheduler, index);

		slots = evsel_at(scheduler, i);
		if (any_encoding(slots, pt_is_slots) && goes_with(slots, evsel) &&
		    (found < 0 || (evsel->event.group && slots->event.group == evsel->event.group)))
			found = i;
	}
	if (found >= 0)
		return found;
	added = pt_plan_add_hidden(plan, "slots");
	if (added < 0)
		return added;
	slots = evsel_at(scheduler, added);
	slots->event.modifiers = evsel_at(scheduler, index)->event.modifiers;
	slots->cgroup = evsel_at(scheduler, index)->cgroup;
	return added;
}

static int group_under_slots(const struct scheduler *scheduler)
{
	struct pmutab_plan *plan = scheduler->plan;

	for (int i = 0; i < plan->nr_evsels; i++) {
		int slots;

		if (!any_encoding(&plan->evsels[i], pt_needs_slots))
			continue;
		slots = slots_for(scheduler, i);
		if (slots < 0)
			return slots;
		if (!plan->evsels[slots].event.group)
			plan->evsels[slots].event.group = ++plan->nr_groups;
		plan->evsels[i].event.group = plan->evsels[slots].event.group;
	}
	return 0;
}

static int add_group_to_trial(struct scheduler *scheduler, int group)
{
	int err = 0;

	for (int i = 0; !err && i < scheduler->plan->nr_evsels; i++)
		if (evsel_at(scheduler, i)->event.group == group &&
		    needs_counter(evsel_at(scheduler, i)))
			err = push(&scheduler->trial, i);
	return err;
}

static int check_written_groups(struct scheduler *scheduler)
{
	for (int group = 1; group <= scheduler->plan->nr_groups; group++) {
		enum pt_fit fit;

		scheduler->trial.nr = 0;
		if (add_group_to_trial(scheduler, group))
			return -ENOMEM;
		fit = try_trial(scheduler);
		if (fit == PT_FITS)
			continue;
		note_split(scheduler, fit);
		for (int i = 0; i < scheduler->trial.nr; i++)
			evsel_at(scheduler, scheduler->trial.items[i])->event.group = 0;
	}
	return group_under_slots(scheduler);
}

static bool is_free(const struct pt_evsel *evsel)
{
	return !evsel->event.group && !(evsel->event.modifiers & (PT_PINNED | PT_EXCLUSIVE)) &&
	       needs_counter(evsel);
}

/* Presets' formulas, then the metrics. Gives NULL for those that want no group. */
static struct pt_metric *formula_at(const struct scheduler *scheduler, int index)
{
	struct pt_metric *metric =
		index < scheduler->nr_clustered ?
			evsel_at(scheduler, index)->formula :
			scheduler->plan->metrics[index - scheduler->nr_clustered];

	return metric && !metric->no_group ? metric : NULL;
}

static int nr_formulas(const struct scheduler *scheduler)
{
	return scheduler->nr_clustered + scheduler->plan->nr_metrics;
}

static int cluster_of(const struct scheduler *scheduler, int index)
{
	int *cluster = scheduler->cluster;

	while (cluster[index] != index) {
		cluster[index] = cluster[cluster[index]];
		index = cluster[index];
	}
	return index;
}

/* Joins a formula's operands, and links it to @first. A preset stands for its own operands. */
static void join_operands(const struct scheduler *scheduler, const struct pt_metric *metric,
			  int first)
{
	for (int i = 0; i < metric->nr_operands; i++) {
		int index = metric->operands[i];

		if (!is_free(evsel_at(scheduler, index)) && !evsel_at(scheduler, index)->formula)
			continue;
		if (first < 0)
			first = index;
		scheduler->cluster[cluster_of(scheduler, index)] = cluster_of(scheduler, first);
	}
}

/* Groups the ratios that share operands, where they all fit at once. */
static int group_clusters(struct scheduler *scheduler)
{
	struct pmutab_plan *plan = scheduler->plan;
	struct list *trial = &scheduler->trial;

	for (int i = 0; i < nr_formulas(scheduler); i++)
		if (formula_at(scheduler, i))
			join_operands(scheduler, formula_at(scheduler, i),
				      i < scheduler->nr_clustered ? i : -1);
	for (int root = 0; root < scheduler->nr_clustered; root++) {
		enum pt_fit fit;

		if (cluster_of(scheduler, root) != root)
			continue;
		trial->nr = 0;
		for (int i = 0; i < scheduler->nr_clustered; i++)
			if (cluster_of(scheduler, i) == root && is_free(&plan->evsels[i]) &&
			    push(trial, i))
				return -ENOMEM;
		if (trial->nr < 2)
			continue;
		fit = try_trial(scheduler);
		if (fit != PT_FITS) {
			note_split(scheduler, fit);
			continue;
		}
		plan->nr_groups++;
		for (int i = 0; i < trial->nr; i++)
			plan->evsels[trial->items[i]].event.group = plan->nr_groups;
	}
	return 0;
}

static int member_for(const struct scheduler *scheduler, int group, int original)
{
	for (int i = 0; i < scheduler->plan->nr_evsels; i++)
		if (evsel_at(scheduler, i)->event.group == group &&
		    scheduler->original[i] == original)
			return i;
	return -1;
}

/* A group from @first on that has all the events on trial, or 0. */
static int covering_group(const struct scheduler *scheduler, int first)
{
	for (int group = first; group <= scheduler->plan->nr_groups; group++) {
		int found = 0;

		for (int i = 0; i < scheduler->plan->nr_evsels; i++)
			found += evsel_at(scheduler, i)->event.group == group &&
				 contains(&scheduler->trial, scheduler->original[i]);
		if (found == scheduler->trial.nr)
			return group;
	}
	return 0;
}

/* An event that is in a group already joins the new one as a hidden copy. */
static int make_group(const struct scheduler *scheduler)
{
	int group = ++scheduler->plan->nr_groups;

	for (int i = 0; i < scheduler->trial.nr; i++) {
		int original = scheduler->trial.items[i], index = original;

		if (evsel_at(scheduler, index)->event.group)
			index = pt_plan_copy_event(scheduler->plan, original);
		if (index < 0)
			return index;
		scheduler->original[index] = original;
		evsel_at(scheduler, index)->event.group = group;
	}
	return group;
}

static int group_one_ratio(struct scheduler *scheduler, struct pt_metric *metric, int first_group)
{
	struct list *trial = &scheduler->trial;
	int group = 0;

	trial->nr = 0;
	for (int i = 0; i < metric->nr_operands; i++) {
		const struct pt_evsel *evsel = evsel_at(scheduler, metric->operands[i]);

		if ((is_free(evsel) || evsel->event.group >= first_group) &&
		    !contains(trial, metric->operands[i]) && push(trial, metric->operands[i]))
			return -ENOMEM;
	}
	if (trial->nr < 2)
		return 0;
	if (!(scheduler->flags & PMUTAB_REQUEST_NO_SHARING))
		group = covering_group(scheduler, first_group);
	if (!group && try_trial(scheduler) == PT_FITS)
		group = make_group(scheduler);
	for (int i = 0; group > 0 && i < metric->nr_operands; i++)
		if (contains(trial, metric->operands[i]))
			metric->operands[i] = member_for(scheduler, group, metric->operands[i]);
	return group < 0 ? group : 0;
}

static int group_ratios(struct scheduler *scheduler)
{
	int first_group, err = 0;

	scheduler->nr_clustered = scheduler->plan->nr_evsels;
	scheduler->cluster = calloc(scheduler->nr_clustered, sizeof(int));
	scheduler->original = calloc(PT_MAX_EVENTS, sizeof(int));
	if (!scheduler->cluster || !scheduler->original)
		return pt_nomem();
	for (int i = 0; i < scheduler->nr_clustered; i++) {
		scheduler->cluster[i] = i;
		scheduler->original[i] = i;
	}
	if (!(scheduler->flags & PMUTAB_REQUEST_NO_SHARING))
		err = group_clusters(scheduler);
	first_group = scheduler->plan->nr_groups + 1;
	for (int i = 0; !err && i < nr_formulas(scheduler); i++)
		if (formula_at(scheduler, i))
			err = group_one_ratio(scheduler, formula_at(scheduler, i), first_group);
	return err;
}

/* Puts a pass on trial as it stands before event @index, and tells whether that event may join. */
static int fits_in_pass(struct scheduler *scheduler, int pass, int index, int witness)
{
	const struct pt_evsel *newcomer = evsel_at(scheduler, index);
	int err = 0;

	scheduler->trial.nr = 0;
	for (int i = 0; !err && i < scheduler->plan->nr_evsels; i++) {
		const struct pt_evsel *evsel = evsel_at(scheduler, i);

		if (needs_counter(evsel) &&
		    (evsel->pass == pass || i == index || i == witness ||
		     (evsel->event.group && evsel->event.group == newcomer->event.group)))
			err = push(&scheduler->trial, i);
	}
	return err ?: try_trial(scheduler) == PT_FITS;
}

/* Each group goes into the first pass that has room. Gives the number of passes. */
static int deal(struct scheduler *scheduler, int witness)
{
	const int undealt = PT_EVERY_PASS - 1;
	struct pmutab_plan *plan = scheduler->plan;
	int nr_passes = 0;

	for (int i = 0; i < plan->nr_evsels; i++)
		if (i != witness)
			plan->evsels[i].pass = needs_counter(&plan->evsels[i]) ? undealt : 0;
	for (int i = 0; i < plan->nr_evsels; i++) {
		int group = plan->evsels[i].event.group, pass = 0, fits = 0;

		if (plan->evsels[i].pass != undealt)
			continue;
		while (pass < nr_passes && !(fits = fits_in_pass(scheduler, pass, i, witness)))
			pass++;
		if (fits < 0)
			return fits;
		nr_passes += pass == nr_passes;
		for (int j = i; j < plan->nr_evsels; j++)
			if (plan->evsels[j].pass == undealt &&
			    (j == i || (group && plan->evsels[j].event.group == group)))
				plan->evsels[j].pass = pass;
	}
	return nr_passes ?: 1;
}

/* User-space instructions vary least between runs. A CPU that cannot count them uses time. */
static int add_witness(const struct scheduler *scheduler)
{
	struct pmutab_plan *plan = scheduler->plan;
	int index = pt_plan_add_hidden(plan, "instructions:u");

	if (index >= 0 &&
	    pt_event_probe(&plan->evsels[index].event, plan->evsels[index].event.encodings)) {
		plan->nr_evsels = index;
		index = pt_plan_add_hidden(plan, "task-clock:u");
	}
	if (index < 0)
		return index;
	evsel_at(scheduler, index)->pass = PT_EVERY_PASS;
	return index;
}

static int deal_passes(struct scheduler *scheduler)
{
	int ret = deal(scheduler, -1);

	if (ret <= 1)
		return ret;
	ret = add_witness(scheduler);
	return ret < 0 ? ret : deal(scheduler, ret);
}

int pt_schedule(struct pmutab_plan *plan, const struct pt_target *target, uint64_t flags)
{
	struct scheduler scheduler = { plan, target, flags };
	struct pt_evsel *evsel;
	int ret, nr_hardware = 0;

	pt_plan_share_operands(plan);
	ret = pt_settle_events(plan, target);
	if (ret)
		return ret;
	if (flags & PMUTAB_REQUEST_ONE_GROUP)
		plan->nr_groups++;
	pt_for_each(evsel, plan->evsels, plan->nr_evsels) {
		nr_hardware += needs_counter(evsel);
		if (flags & PMUTAB_REQUEST_ONE_GROUP && !evsel->event.group)
			evsel->event.group = plan->nr_groups;
	}
	if (!nr_hardware)
		return 1;
	ret = group_under_slots(&scheduler) ?: check_written_groups(&scheduler);
	if (!ret && !(flags & PMUTAB_REQUEST_NO_RATIO_GROUPS))
		ret = group_ratios(&scheduler);
	if (!ret)
		ret = flags & PMUTAB_REQUEST_PASSES ? deal_passes(&scheduler) : 1;
	free(scheduler.cluster);
	free(scheduler.original);
	free(scheduler.trial.items);
	return ret;
}
