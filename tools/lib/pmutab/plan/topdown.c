// SPDX-License-Identifier: LGPL-2.1-only
/*
 * arch/ARCH/metrics/topdown.h says how each core's pipeline slots divide:
 *
 *   METHOD("list ...", "event")   the rows below are for these event lists, by their file names
 *   DEFINE("name", "formula")     a node of the tree, as a fraction, or a part that nodes share
 *
 * The first definition of a name wins. A * among the lists offers the rows to any core that has
 * the event and no method of its own. Saved counts must have the event in any case.
 */
#include <string.h>

#include "base/strbuf.h"
#include "plan/topdown.h"

#define ANY_CORE "*"

struct row {
	bool is_method;
	char name[31];
	char text[224];
};

/* clang-format off */
#define METHOD(lists, event) { true, event, lists },
#define DEFINE(name, formula) { false, name, formula },
static const struct row rows[] = {
#include <arch/arm64/metrics/topdown.h>
#include <arch/x86/metrics/topdown.h>
};

/* The thresholds are Intel's, which perf 6.1 colours by. */
static const struct node {
	char name[24], label[20], threshold[64];
	uint8_t level;
	bool useful;
} tree[] = {
	{ "tma_retiring", "Retiring", "tma_retiring > 0.7", 1, true },
	{ "tma_heavy_operations", "Heavy Operations",
	  "tma_retiring > 0.7 & tma_heavy_operations > 0.1", 2, true },
	{ "tma_light_operations", "Light Operations",
	  "tma_retiring > 0.7 & tma_light_operations > 0.6", 2, true },
	{ "tma_bad_speculation", "Bad Speculation", "tma_bad_speculation > 0.1", 1 },
	{ "tma_branch_mispredicts", "Branch Mispredict",
	  "tma_bad_speculation > 0.1 & tma_branch_mispredicts > 0.05", 2 },
	{ "tma_machine_clears", "Machine Clears",
	  "tma_bad_speculation > 0.1 & tma_machine_clears > 0.05", 2 },
	{ "tma_frontend_bound", "Frontend Bound", "tma_frontend_bound > 0.2", 1 },
	{ "tma_fetch_latency", "Fetch Latency",
	  "tma_frontend_bound > 0.2 & tma_fetch_latency > 0.15", 2 },
	{ "tma_fetch_bandwidth", "Fetch Bandwidth",
	  "tma_frontend_bound > 0.2 & tma_fetch_bandwidth > 0.1", 2 },
	{ "tma_backend_bound", "Backend Bound", "tma_backend_bound > 0.2", 1 },
	{ "tma_memory_bound", "Memory Bound",
	  "tma_backend_bound > 0.2 & tma_memory_bound > 0.2", 2 },
	{ "tma_core_bound", "Core Bound", "tma_backend_bound > 0.2 & tma_core_bound > 0.1", 2 },
	{ "tma_smt_contention", "SMT Contention", "tma_smt_contention > 0.2", 1 },
};
/* clang-format on */

/* The rows that apply to one kind of core. */
struct method {
	const struct row *rows[ARRAY_SIZE(rows)];
	int nr_rows;
};

static const char *formula_of(const struct method *method, const char *name)
{
	for (int i = 0; i < method->nr_rows; i++)
		if (!strcmp(method->rows[i]->name, name))
			return method->rows[i]->text;
	return NULL;
}

/* Gives whether there is a method for @list. */
static bool choose_rows(struct pt_binding *binding, const char *list, struct method *method)
{
	bool must_have = binding->plan->formulas->recorded || !strcmp(list, ANY_CORE);
	const struct row *row;
	bool chosen = false;

	method->nr_rows = 0;
	pt_for_each(row, rows, ARRAY_SIZE(rows)) {
		if (row->is_method)
			chosen = pt_is_listed(row->text, ' ', list) &&
				 (!must_have || !*row->name || pt_has_event(binding, row->name));
		else if (chosen)
			method->rows[method->nr_rows++] = row;
	}
	return formula_of(method, tree->name) != NULL;
}

static bool choose_method(struct pt_binding *binding, const struct pt_core *core,
			  struct method *method)
{
	const char *pmu = core->table ? pt_table_pmu(core->table) : NULL;
	char list[128] = ANY_CORE;

	if (core->model)
		snprintf(list, sizeof(list), "%s%s%s", pt_model_name(core->model), pmu ? "." : "",
			 pmu ?: "");
	return choose_rows(binding, list, method) || choose_rows(binding, ANY_CORE, method);
}

static struct pt_definition *define(struct pt_definitions *definitions, const char *core,
				    const char *name, const char *formula)
{
	struct pt_definition *added = pt_append(&definitions->items, &definitions->nr);

	if (added)
		*added = (struct pt_definition){
			.metric = { .name = name, .formula = formula, .pmu = core },
			.origin = PT_TOPDOWN,
			.part = true,
		};
	return added;
}

static bool is_node(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(tree); i++)
		if (!strcmp(tree[i].name, name))
			return true;
	return false;
}

static int define_method(const struct method *method, const char *core,
			 struct pt_definitions *definitions)
{
	const struct node *node;

	pt_for_each(node, tree, ARRAY_SIZE(tree)) {
		const char *formula = formula_of(method, node->name);
		struct pt_definition *added;

		if (!formula)
			continue;
		added = define(definitions, core, node->name, formula);
		if (!added)
			return -ENOMEM;
		added->metric.threshold = node->threshold;
		added->metric.scale_unit = "100%";
		added->metric.groups = node->level == 1 ? "TopdownL1" : "TopdownL2";
		added->label = node->label;
		added->level = node->level;
		added->useful = node->useful;
		added->part = false;
	}
	for (int i = 0; i < method->nr_rows; i++)
		if (!is_node(method->rows[i]->name) &&
		    !define(definitions, core, method->rows[i]->name, method->rows[i]->text))
			return -ENOMEM;
	return 0;
}

int pt_topdown_definitions(struct pmutab_plan *plan, struct pt_definitions *definitions)
{
	const struct pt_core *cores;
	int nr = pt_catalog_cores(plan->catalog, &cores);
	int err = nr < 0 ? nr : 0;

	for (int i = 0; i < nr && !err; i++) {
		struct pt_binding binding = { .plan = plan, .core = nr > 1 ? cores[i].name : NULL };
		struct method method;

		if (choose_method(&binding, &cores[i], &method))
			err = define_method(&method, binding.core, definitions);
	}
	return err;
}

static int add_tree_node(struct pmutab_plan *plan, const struct pt_definition *node)
{
	int before = plan->nr_metrics;
	int err = pt_plan_add_definition(plan, node, NULL, false);

	for (int i = before; i < plan->nr_metrics; i++) {
		plan->metrics[i]->level = node->level;
		plan->metrics[i]->title = node->label;
	}
	return err;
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

int pt_plan_add_topdown(struct pmutab_plan *plan, int level)
{
	const struct pt_definitions *all;
	const struct pt_definition *item;
	int err = pt_plan_definitions(plan, &all);
	int deepest = 0;

	if (err)
		return err;
	pt_for_each(item, all->items, all->nr) {
		deepest = item->level > deepest ? item->level : deepest;
	}
	if (!deepest)
		return fail_no_topdown(plan);
	if (level < 0 || level > deepest)
		return pt_fail(
			-ERANGE, "built-in topdown goes to level %d on this CPU; %s", deepest,
			"the vendor's deeper levels come from 'pmutab import' and -M TopdownLn");
	pt_for_each(item, all->items, all->nr) {
		if (!err && item->level && item->level <= (level ?: deepest))
			err = add_tree_node(plan, item);
	}
	return err;
}
