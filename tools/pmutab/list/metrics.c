// SPDX-License-Identifier: GPL-2.0-only
/* pmutab list --metrics */
#include "list.h"
#include "plan/definition.h"
#include "probe.h"

/* A pattern may name a metric or one of its groups. */
static bool is_wanted(const struct list *list, const struct pt_imported_metric *metric)
{
	char group[128];

	for (const char *rest = metric->groups ?: ""; *rest; rest += *rest == ';') {
		size_t len = strcspn(rest, ";");

		snprintf(group, sizeof(group), "%.*s", (int)len, rest);
		if (list_matches(list, group))
			return true;
		rest += len;
	}
	return list_matches(list, metric->name);
}

/* A name that stands for nothing is a deeper fault than an event that will not open. */
static const char *find_fault(struct prober *prober, const struct pmutab_plan *plan,
			      const struct pt_metric *metric)
{
	const struct pt_program *program = metric->program;
	const struct pt_step *step;
	const char *fault = pt_metric_missing(metric);

	pt_for_each(step, program->steps, program->nr_steps) {
		if (!fault && step->in_value && step->op == PT_OP_NAME)
			fault = probe_event(prober,
					    &plan->evsels[metric->operands[*step->args]].event);
	}
	return fault;
}

/* @known lends its definitions and machine constants, so that they are gathered only once. */
static int find_availability(struct prober *prober, const struct pmutab_plan *known,
			     const struct pt_definition *definition, struct pt_cell *cells)
{
	const char *fault = NULL;
	struct pmutab_plan plan;
	int err;

	pt_plan_init(&plan, prober->catalog);
	plan.formulas = known->formulas;
	err = pt_plan_add_definition(&plan, definition, NULL, false);
	if (err)
		fault = pmutab_error();
	else if (plan.nr_metrics)
		fault = find_fault(prober, &plan, plan.metrics[0]);
	if (fault && err != -ENOMEM) {
		fault = pt_strdup(prober->arena, fault);
		err = fault ? 0 : -ENOMEM;
	}
	cells[LIST_AVAILABLE] = fault || !prober->catalog->root ? pt_bool(!fault) : pt_null();
	cells[LIST_REASON] = pt_text(fault);
	pt_plan_free(&plan);
	return err;
}

static int add_metric(struct list *list, struct prober *prober, const struct pmutab_plan *plan,
		      const struct pt_definition *definition)
{
	const struct pt_imported_metric *metric = &definition->metric;
	struct pt_cell cells[LIST_NR_COLUMNS] = {
		[LIST_KIND] = pt_text("metric"),
		[LIST_NAME] = pt_text(metric->name),
		[LIST_PMU] = pt_text(metric->pmu),
		[LIST_GROUPS] = pt_list(metric->groups),
		[LIST_FORMULA] = pt_text(metric->formula),
		[LIST_DESCRIPTION] = pt_text(metric->description),
		[LIST_DETAILS] = pt_text(definition->note),
	};
	int err = 0;

	/* A vendor's names leave no room for it on a line of text. */
	if (list->options.format != PT_FORMAT_TEXT)
		cells[LIST_SOURCE] =
			pt_text(definition->origin == PT_IMPORTED ? "imported" : "built-in");
	if (!list->names_only && list_finds(list, cells))
		err = find_availability(prober, plan, definition, cells);
	if (!err)
		list_add(list, cells);
	return err;
}

/* -M takes the first definition of a name. */
static bool is_overridden(const struct pt_definitions *all, const struct pt_definition *item)
{
	for (const struct pt_definition *other = all->items; other->origin < item->origin; other++)
		if (!strcmp(other->metric.name, item->metric.name) &&
		    !strcmp(other->metric.pmu ?: "", item->metric.pmu ?: ""))
			return true;
	return false;
}

int list_metrics(struct list *list)
{
	struct prober prober = { .catalog = list->catalog, .arena = &list->arena };
	const struct pt_definitions *all;
	struct pmutab_plan plan;
	int err;

	pt_plan_init(&plan, list->catalog);
	err = pt_plan_definitions(&plan, &all);
	for (int i = 0; !err && i < all->nr; i++) {
		const struct pt_definition *item = &all->items[i];

		if (!item->part && is_wanted(list, &item->metric) && !is_overridden(all, item))
			err = add_metric(list, &prober, &plan, item);
	}
	if (!err && all->items->origin != PT_IMPORTED && !list->names_only && !list->within_names)
		list_note(list,
			  "only built-in metrics are listed; 'pmutab import' adds the vendor's");
	prober_close(&prober);
	pt_plan_free(&plan);
	return err;
}
