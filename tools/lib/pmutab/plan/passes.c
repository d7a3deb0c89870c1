// SPDX-License-Identifier: LGPL-2.1-only
/* Deals the events into passes, each of which fits the counters with no multiplexing. */
#include <stdlib.h>

#include "plan/scheduler.h"

#define NONE (-1)

/* A lot is a group or a lone event: what has to be in one pass. It is known by one of its events. */
struct dealer {
	struct pmutab_plan *plan;
	struct pt_trial *trial;
	int *lots; /* those that have no pass yet */
	int nr_lots;
	int *next; /* of each event: the next in its lot, or NONE */
};

static bool has_slots(const struct dealer *dealer, int lot)
{
	for (int i = lot; i != NONE; i = dealer->next[i])
		if (pt_any_encoding(&dealer->plan->evsels[i], pt_is_slots))
			return true;
	return false;
}

/* @last has room for every group's number. */
static void find_lots(struct dealer *dealer, int *last)
{
	const struct pmutab_plan *plan = dealer->plan;
	int nr_first = 0;

	for (int group = 0; group <= plan->nr_groups; group++)
		last[group] = NONE;
	for (int i = 0; i < plan->nr_evsels; i++) {
		int group = plan->evsels[i].event.group;

		dealer->next[i] = NONE;
		if (!pt_needs_counter(&plan->evsels[i]) || plan->evsels[i].pass == PT_EVERY_PASS)
			continue;
		if (group && last[group] != NONE)
			dealer->next[last[group]] = i;
		else
			dealer->lots[dealer->nr_lots++] = i;
		last[group] = i;
	}
	/* A pass is tried as one group, which "slots" can only lead. */
	for (int i = 0; i < dealer->nr_lots; i++) {
		int lot = dealer->lots[i];

		if (!has_slots(dealer, lot))
			continue;
		memmove(dealer->lots + nr_first + 1, dealer->lots + nr_first,
			(i - nr_first) * sizeof(lot));
		dealer->lots[nr_first++] = lot;
	}
}

static int propose(const struct dealer *dealer, int lot)
{
	int err = 0;

	for (int i = lot; !err && i != NONE; i = dealer->next[i])
		err = pt_trial_propose(dealer->trial, &dealer->plan->evsels[i].event);
	return err;
}

/* The first lot goes in whether it fits or not, and then each of the others that does. */
static int fill_pass(struct dealer *dealer, int pass)
{
	int nr_left = 0;
	bool open = true;

	for (int i = 0; i < dealer->nr_lots; i++) {
		int lot = dealer->lots[i];
		bool fits;

		if (open && propose(dealer, lot))
			return -ENOMEM;
		fits = open && pt_trial_judge(dealer->trial) == PT_FITS;
		if (!i) {
			open = fits;
		} else if (!fits) {
			dealer->lots[nr_left++] = lot;
			continue;
		}
		for (int j = lot; j != NONE; j = dealer->next[j])
			dealer->plan->evsels[j].pass = pass;
	}
	dealer->nr_lots = nr_left;
	pt_trial_next(dealer->trial, 1);
	return 0;
}

/*
 * Every pass counts one event that shows whether the runs differ. User-space instructions vary
 * least between runs. A CPU that cannot count them uses time.
 */
static int add_witness(struct pmutab_plan *plan, struct pt_prober *prober)
{
	int index = pt_plan_add_hidden(plan, "instructions:u");

	if (index >= 0) {
		struct pt_event *event = &plan->evsels[index].event;

		if (!pt_can_open(event->encodings) ||
		    pt_prober_open(prober, event, event->encodings)) {
			plan->nr_evsels = index;
			index = pt_plan_add_hidden(plan, "task-clock:u");
		}
	}
	if (index >= 0)
		plan->evsels[index].pass = PT_EVERY_PASS;
	return index;
}

int pt_prepare_passes(struct pmutab_plan *plan, struct pt_trial *trial)
{
	const struct pt_evsel *evsel;
	int witness;

	pt_trial_clear(trial);
	pt_for_each(evsel, plan->evsels, plan->nr_evsels)
		if (pt_needs_counter(evsel) && pt_trial_propose(trial, &evsel->event))
			return -ENOMEM;
	if (pt_trial_judge(trial) == PT_FITS)
		return 0;
	witness = add_witness(plan, trial->prober);
	if (witness < 0)
		return witness;
	if (pt_needs_counter(&plan->evsels[witness]))
		trial->companion = plan->evsels[witness].event;
	return 1;
}

int pt_deal_passes(struct pmutab_plan *plan, struct pt_trial *trial)
{
	size_t nr = plan->nr_evsels;
	int *room = calloc(2 * nr + plan->nr_groups + 1, sizeof(*room));
	struct dealer dealer = { plan, trial, room };
	int err = 0, nr_passes = 0;

	if (!room)
		return pt_nomem();
	dealer.next = room + nr;
	find_lots(&dealer, room + 2 * nr);
	pt_trial_clear(trial);
	while (!err && dealer.nr_lots)
		err = fill_pass(&dealer, nr_passes++);
	free(room);
	return err ?: nr_passes;
}
