// SPDX-License-Identifier: LGPL-2.1-only
#include <limits.h>

#include "plan/definition.h"
#include "plan/topdown.h"

#define ANY_LEVEL INT_MAX

/* Whether the kernel names the event that the method rests on, or the saved counts have it. */
static bool has_probe(struct pmutab_plan *plan, const struct pt_core *core,
		      const struct pt_builtins *builtins)
{
	const char *probe = pt_builtin_setting(builtins, "topdown_probe");
	const struct pt_core *cores;
	bool hybrid = pt_catalog_cores(plan->catalog, &cores) > 1;
	struct pt_binding binding = { .plan = plan, .core = hybrid ? core->name : NULL };

	return probe && pt_has_event(&binding, probe);
}

static bool has_slots(const struct pt_builtins *builtins)
{
	struct pt_builtin node;

	return pt_builtin_get(builtins, PT_METRIC, pt_builtin_find(PT_METRIC, "tma_retiring"),
			      &node) &&
	       node.formula;
}

/* The core's own slots come first, then any that the kernel names, then the core's stalls. */
const struct pt_builtins *pt_topdown_builtins(struct pmutab_plan *plan, const struct pt_core *core)
{
	const struct pt_builtins *own = pt_builtins_of(plan->catalog, core), *other;
	const char *model;

	if (plan->formulas->recorded && !has_probe(plan, core, own))
		own = NULL;
	if (own && has_slots(own))
		return own;
	for (int i = 0; (other = pt_builtins_at(i, &model)); i++)
		if (!model && has_probe(plan, core, other))
			return other;
	return own;
}

/* Gives whether the node was kept. */
static int add_node(struct pmutab_plan *plan, const struct pt_definition *node, bool optional)
{
	int nr_metrics = plan->nr_metrics, nr_notes = plan->nr_notes;
	int err = pt_plan_add_definition(plan, node, NULL, false);

	if (err || plan->nr_metrics == nr_metrics)
		return err ?: 1;
	if (optional && pt_metric_missing(plan->metrics[nr_metrics])) {
		plan->nr_metrics = nr_metrics;
		plan->nr_notes = nr_notes;
		return 0;
	}
	plan->metrics[nr_metrics]->level = node->level;
	plan->metrics[nr_metrics]->title = node->metric.description;
	return 1;
}

static int fail_no_topdown(struct pmutab_plan *plan)
{
	const struct pt_core *cores;

	if (plan->formulas->recorded)
		return pt_fail(-ENOENT, "the saved counts lack the events of topdown; %s",
			       "if they are from another CPU, name it with --model");
	if (pt_catalog_cores(plan->catalog, &cores) > 0 && cores->model)
		return pt_fail(-ENOENT, "%s has no events that topdown could be computed from",
			       pt_model_name(cores->model));
	return pt_fail(-ENOENT, "this CPU is in no table, and the kernel names no topdown events");
}

/*
 * With no @level, a live run goes as deep as it can without more counters, and saved counts go as
 * deep as their events allow.
 */
int pt_plan_add_topdown(struct pmutab_plan *plan, int level)
{
	const struct pt_definitions *all;
	const struct pt_definition *node;
	int ret = pt_plan_definitions(plan, &all);
	int deepest = 0, limit = ANY_LEVEL;

	if (ret)
		return ret;
	pt_for_each(node, all->items, all->nr) {
		deepest = node->level > deepest ? node->level : deepest;
	}
	if (!deepest)
		return fail_no_topdown(plan);
	if (level < 0 || level > deepest)
		return pt_fail(
			-ERANGE, "built-in topdown goes to level %d on this CPU; %s", deepest,
			"the vendor's deeper levels come from 'pmutab import' and -M TopdownLn");
	pt_for_each(node, all->items, all->nr) {
		bool as_saved = !level && plan->formulas->recorded;

		if (!node->level || node->level > limit ||
		    (!as_saved && node->level > (level ?: node->usual_level)))
			continue;
		ret = add_node(plan, node, as_saved && node->level > 1);
		if (ret < 0)
			return ret;
		/* A node that is left out takes its children with it. */
		limit = ret ? ANY_LEVEL : node->level;
	}
	return 0;
}

int pt_plan_add_default_topdown(struct pmutab_plan *plan)
{
	const struct pt_core *cores;
	int nr = pt_catalog_cores(plan->catalog, &cores);

	for (int i = 0; i < nr; i++) {
		const struct pt_builtins *builtins = pt_builtins_of(plan->catalog, &cores[i]);

		if (!cores[i].pmu)
			return 0;
		if (!pt_plan_formulas(plan))
			return -ENOMEM;
		/* A CPU in no table may have the kernel's events. */
		if (!cores[i].model)
			builtins = pt_topdown_builtins(plan, &cores[i]);
		if (!pt_builtin_setting(builtins, "topdown_by_default") ||
		    !has_probe(plan, &cores[i], builtins))
			return 0;
	}
	return nr < 0 ? nr : pt_plan_add_topdown(plan, 1);
}
