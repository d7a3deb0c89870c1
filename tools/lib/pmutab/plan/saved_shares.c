// SPDX-License-Identifier: LGPL-2.1-only
/* Topdown shares that were saved as values. Each is held by a hidden event, and shown by a metric. */
#include <stdlib.h>

#include "base/event_name.h"
#include "plan/bind.h"
#include "plan/builtin.h"
#include "plan/request.h"

struct share {
	struct pt_event_name name;
	int node, event;
};

struct share_binding {
	struct pt_binding binding;
	const struct share *all, *own;
	int nr;
};

bool pt_has_saved_metrics(const struct pmutab_request *request)
{
	for (int i = 0; i < request->nr_saved; i++)
		if (request->saved[i].flags & PMUTAB_SAVED_METRIC)
			return true;
	return false;
}

/* A threshold names nodes, as fractions. */
static const char *define_node(struct pt_binding *binding, const char *name)
{
	const struct share_binding *shares = (struct share_binding *)binding;
	const struct share *share;

	pt_for_each(share, shares->all, shares->nr)
		if (!strcmp(share->name.body, name) &&
		    !strcmp(share->name.pmu, shares->own->name.pmu))
			return pt_sprintf(&binding->plan->arena, "%s / 100",
					  binding->plan->evsels[share->event].event.name);
	return NULL;
}

static int add_share(struct share_binding *shares, const char *name, int nr_computed, bool in_tree)
{
	struct pmutab_plan *plan = shares->binding.plan;
	const struct pt_event *event = &plan->evsels[shares->own->event].event;
	const char *formulas[PT_NR_ROOTS] = { event->name };
	struct pt_metric *metric, *computed = NULL;
	struct pt_builtin node = { 0 };
	struct pt_program *program;
	int err;

	for (int i = 0; i < nr_computed; i++)
		if (!strcmp(plan->metrics[i]->name, name))
			computed = plan->metrics[i];
	if (computed && !pt_metric_missing(computed))
		return 0;
	if (in_tree &&
	    pt_builtin_get(pt_builtins_of(NULL, NULL), PT_METRIC, shares->own->node, &node))
		formulas[PT_ROOT_THRESHOLD] = node.threshold;
	err = pt_bind(&shares->binding, name, formulas, &metric, &program);
	if (err)
		return err;
	/* Reasons quote this name. */
	program->steps[program->roots[PT_ROOT_VALUE]].text = metric->name;
	metric->unit = event->unit;
	metric->asked_for = true;
	metric->level = node.level;
	metric->title = node.description;
	metric->more_is_better = node.more_is_better;
	if (!computed)
		return pt_plan_add_metric(plan, metric);
	*computed = *metric;
	return 0;
}

static int by_node(const void *first, const void *second)
{
	const struct share *a = first, *b = second;
	int by_pmu = !*a->name.pmu - !*b->name.pmu ?: strcmp(a->name.pmu, b->name.pmu);

	return by_pmu ?: a->node - b->node;
}

static int by_event(const void *first, const void *second)
{
	return ((const struct share *)first)->event - ((const struct share *)second)->event;
}

/* Two kinds of core that perf did not name make no tree, and stay in its order. */
static bool sort_into_tree(struct share *all, int nr)
{
	qsort(all, nr, sizeof(*all), by_node);
	for (int i = 1; i < nr; i++) {
		if (!by_node(&all[i - 1], &all[i])) {
			qsort(all, nr, sizeof(*all), by_event);
			return false;
		}
	}
	return true;
}

int pt_plan_add_printed(struct pmutab_plan *plan, const struct pmutab_request *request)
{
	struct share *all = pt_alloc(&plan->arena, request->nr_saved, sizeof(*all));
	struct share_binding shares = { { plan, .lenient = true, .definition = define_node }, all };
	int nr_computed = plan->nr_metrics, err = 0;
	bool in_tree = false;

	if (!all)
		return -ENOMEM;
	for (int i = 0; i < request->nr_saved; i++) {
		struct share *share = &all[shares.nr];

		if (!(request->saved[i].flags & PMUTAB_SAVED_METRIC))
			continue;
		if (pt_split_event_name(&plan->arena, request->saved[i].name, &share->name))
			return -ENOMEM;
		share->node = pt_builtin_find(PT_METRIC, share->name.body);
		share->event = i;
		shares.nr++;
	}
	for (int i = 0; i < request->nr_items; i++)
		in_tree |= request->items[i].kind == PMUTAB_TOPDOWN;
	in_tree = in_tree && sort_into_tree(all, shares.nr);
	for (shares.own = all; shares.own < all + shares.nr && !err; shares.own++)
		err = add_share(&shares, request->saved[shares.own->event].name, nr_computed,
				in_tree);
	return err;
}
