// SPDX-License-Identifier: LGPL-2.1-only
/*
 * Groups each formula's operands, so that they cover the same time. Formulas that share operands
 * are a cluster. A cluster that fits the counters is one group. A larger one is packed into as few
 * groups as can be found, since each gets a share of the time, and an event that several need is
 * counted in each.
 */
#include <stdlib.h>

#include "plan/scheduler.h"

#define NONE (-1)
/* Formulas differ in what they would add to a group, so one refusal does not show it to be full. */
#define PATIENCE 16

/* What is known of each event that the plan had at the start. */
struct event_state {
	int cluster; /* its parent in a union-find */
	bool loose; /* it takes a counter, and was in no group */
	bool taken; /* a formula that fits needs it */
	int group, member; /* the last group that it joined, and its index or its copy's there */
	int stamp; /* the last list of operands that it was put in */
};

/* What has to be in one group: a formula's operands, or one of a formula that fits in none. */
struct lot {
	struct pt_metric *formula; /* or NULL */
	int event; /* one of them */
	int size, order;
	bool placed;
};

struct packer {
	struct pmutab_plan *plan;
	struct pt_trial *trial;
	struct event_state *events;
	int nr_events;
	int *list; /* room for an index of each */
	int nr_listed, stamp;
	struct lot *lots;
	int nr_lots;
};

/* Presets' formulas, then the metrics. Gives NULL for those that want no group. */
static struct pt_metric *formula_at(const struct packer *packer, int index)
{
	struct pt_metric *metric = index < packer->nr_events ?
					   packer->plan->evsels[index].formula :
					   packer->plan->metrics[index - packer->nr_events];

	return metric && !metric->no_group ? metric : NULL;
}

static int nr_formulas(const struct packer *packer)
{
	return packer->nr_events + packer->plan->nr_metrics;
}

static int cluster_of(const struct packer *packer, int index)
{
	struct event_state *events = packer->events;

	while (events[index].cluster != index) {
		events[index].cluster = events[events[index].cluster].cluster;
		index = events[index].cluster;
	}
	return index;
}

/* An operand may have become a copy, which is in a group. */
static bool is_loose(const struct packer *packer, int index)
{
	return index < packer->nr_events && packer->events[index].loose;
}

/* Joins a formula's operands, and links them to @first. A preset stands for its own operands. */
static void join_operands(const struct packer *packer, const struct pt_metric *metric, int first)
{
	for (int i = 0; i < metric->nr_operands; i++) {
		int index = metric->operands[i];

		if (!packer->events[index].loose && !packer->plan->evsels[index].formula)
			continue;
		if (first == NONE)
			first = index;
		packer->events[cluster_of(packer, index)].cluster = cluster_of(packer, first);
	}
}

/* Lists the loose ones among @operands, once each, but for those that @group has already. */
static void list_missing(struct packer *packer, const int *operands, int nr, int group)
{
	packer->stamp++;
	packer->nr_listed = 0;
	for (int i = 0; i < nr; i++) {
		struct event_state *event =
			is_loose(packer, operands[i]) ? &packer->events[operands[i]] : NULL;

		if (!event || event->stamp == packer->stamp || event->group == group)
			continue;
		event->stamp = packer->stamp;
		packer->list[packer->nr_listed++] = operands[i];
	}
}

/* Gives an enum pt_fit, or an error. */
static int try_list(const struct packer *packer)
{
	for (int i = 0; i < packer->nr_listed; i++)
		if (pt_trial_propose(packer->trial, &packer->plan->evsels[packer->list[i]].event))
			return -ENOMEM;
	return pt_trial_judge(packer->trial);
}

/* An event that is in a group already joins this one as a hidden copy. */
static int add_list_to_group(const struct packer *packer, int group)
{
	for (int i = 0; i < packer->nr_listed; i++) {
		int original = packer->list[i], index = original;

		if (packer->plan->evsels[index].event.group)
			index = pt_plan_copy_event(packer->plan, original);
		if (index < 0)
			return index;
		packer->plan->evsels[index].event.group = group;
		packer->events[original].group = group;
		packer->events[original].member = index;
	}
	return 0;
}

static int group_whole_cluster(struct packer *packer, int root)
{
	int fit;

	packer->nr_listed = 0;
	for (int i = 0; i < packer->nr_events; i++)
		if (packer->events[i].loose && cluster_of(packer, i) == root)
			packer->list[packer->nr_listed++] = i;
	if (packer->nr_listed < 2)
		return 0;
	pt_trial_clear(packer->trial);
	fit = try_list(packer);
	if (fit < 0)
		return fit;
	for (int i = 0; i < packer->nr_listed; i++) {
		if (fit == PT_FITS)
			packer->events[packer->list[i]].loose = false;
		else
			packer->plan->evsels[packer->list[i]].split = pt_split_note(fit);
	}
	return fit == PT_FITS ? add_list_to_group(packer, ++packer->plan->nr_groups) : 0;
}

static int group_clusters(struct packer *packer)
{
	int err = 0;

	for (int i = 0; i < nr_formulas(packer); i++)
		if (formula_at(packer, i))
			join_operands(packer, formula_at(packer, i),
				      i < packer->nr_events ? i : NONE);
	/* Only a cluster of several is worth looking through all the events for. */
	for (int i = 0; i < packer->nr_events; i++)
		if (cluster_of(packer, i) != i)
			packer->events[cluster_of(packer, i)].stamp = NONE;
	for (int root = 0; !err && root < packer->nr_events; root++)
		if (packer->events[root].stamp == NONE)
			err = group_whole_cluster(packer, root);
	return err;
}

static int add_lot(struct packer *packer, struct pt_metric *formula, int event, int size)
{
	struct lot *lot = pt_append(&packer->lots, &packer->nr_lots);

	if (!lot)
		return -ENOMEM;
	*lot = (struct lot){ formula, event, size, packer->nr_lots };
	return 0;
}

static int add_lot_if_it_fits(struct packer *packer, struct pt_metric *formula)
{
	int fit;

	list_missing(packer, formula->operands, formula->nr_operands, NONE);
	if (packer->nr_listed < 2)
		return 0;
	pt_trial_clear(packer->trial);
	fit = try_list(packer);
	if (fit != PT_FITS)
		return fit < 0 ? fit : 0;
	for (int i = 0; i < packer->nr_listed; i++)
		packer->events[packer->list[i]].taken = true;
	return add_lot(packer, formula, packer->list[0], packer->nr_listed);
}

static int find_lots(struct packer *packer)
{
	int err = 0;

	for (int i = 0; !err && i < nr_formulas(packer); i++)
		if (formula_at(packer, i))
			err = add_lot_if_it_fits(packer, formula_at(packer, i));
	for (int i = 0; !err && i < packer->nr_events; i++)
		if (packer->events[i].loose && !packer->events[i].taken &&
		    packer->plan->evsels[i].split)
			err = add_lot(packer, NULL, i, 1);
	return err;
}

static int compare_lots(const void *first, const void *second)
{
	const struct lot *a = first, *b = second;

	return b->size - a->size ?: a->order - b->order;
}

/* Puts @lot in @group, which is on trial, if there is room. */
static int offer(struct packer *packer, struct lot *lot, int group)
{
	int *operands = lot->formula ? lot->formula->operands : &lot->event;
	int nr = lot->formula ? lot->formula->nr_operands : 1;
	int ret;

	list_missing(packer, operands, nr, group);
	ret = try_list(packer);
	if (ret != PT_FITS)
		return ret < 0 ? ret : 0;
	lot->placed = true;
	ret = add_list_to_group(packer, group);
	for (int i = 0; !ret && lot->formula && i < nr; i++)
		if (is_loose(packer, operands[i]))
			operands[i] = packer->events[operands[i]].member;
	return ret;
}

/* The largest lot that is left starts a group, and the rest of its cluster fill that up. */
static int pack_lots(struct packer *packer, bool share)
{
	struct lot *end = packer->lots + packer->nr_lots;
	int err = 0;

	qsort(packer->lots, packer->nr_lots, sizeof(*packer->lots), compare_lots);
	pt_trial_clear(packer->trial);
	for (struct lot *first = packer->lots; !err && first < end; first++) {
		int cluster = cluster_of(packer, first->event), group;

		if (first->placed)
			continue;
		group = ++packer->plan->nr_groups;
		for (struct lot *lot = first; !err && lot < (share ? end : first + 1); lot++)
			if (!lot->placed && cluster_of(packer, lot->event) == cluster)
				err = offer(packer, lot, group);
		pt_trial_next(packer->trial, PATIENCE);
	}
	return err;
}

static int pack(struct packer *packer, bool share)
{
	int err;

	for (int i = 0; i < packer->nr_events; i++) {
		const struct pt_evsel *evsel = &packer->plan->evsels[i];

		packer->events[i].cluster = i;
		packer->events[i].loose = !evsel->event.group && pt_needs_counter(evsel) &&
					  !(evsel->event.modifiers & (PT_PINNED | PT_EXCLUSIVE));
	}
	err = share ? group_clusters(packer) : 0;
	err = err ?: find_lots(packer);
	return err || !packer->nr_lots ? err : pack_lots(packer, share);
}

int pt_group_ratios(struct pmutab_plan *plan, struct pt_trial *trial, bool share)
{
	struct packer packer = {
		.plan = plan,
		.trial = trial,
		.events = calloc(plan->nr_evsels, sizeof(*packer.events)),
		.nr_events = plan->nr_evsels,
		.list = calloc(plan->nr_evsels, sizeof(*packer.list)),
	};
	int err = packer.events && packer.list ? pack(&packer, share) : pt_nomem();

	free(packer.events);
	free(packer.list);
	free(packer.lots);
	return err;
}
