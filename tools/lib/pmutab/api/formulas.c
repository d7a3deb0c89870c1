// SPDX-License-Identifier: LGPL-2.1-only
/* The public lists of presets, metrics and settings. */
#include <pmutab/formulas.h>

#include "plan/builtin.h"
#include "plan/definition.h"
#include "plan/preset.h"
#include "plan/prober.h"

struct walk {
	struct pmutab_formula found; /* first, since pmutab_formula_opens() is given only this */
	const struct pt_definition *definition; /* NULL for a preset */
	struct pmutab_plan known; /* lends its definitions and machine constants to each trial */
	struct pt_prober prober;
};

/* Under a sysroot, only what sysfs rules out is found. */
static const char *probe_event(struct walk *walk, const struct pt_event *event)
{
	const struct pt_encoding *encoding;
	const char *failure = NULL;

	pt_for_each(encoding, event->encodings, event->nr_encodings) {
		failure = failure ?: encoding->unsupported;
		if (!failure && !walk->known.catalog->root)
			failure = pt_probe(&walk->prober, NULL, encoding);
	}
	return failure;
}

/* A name that stands for nothing is a deeper fault than an event that will not open. */
static const char *find_fault(struct walk *walk, const struct pmutab_plan *plan)
{
	const struct pt_metric *metric = walk->definition ? *plan->metrics : plan->evsels->formula;
	const struct pt_step *step;
	const char *fault;

	if (!metric)
		return probe_event(walk, &plan->evsels->event);
	fault = pt_metric_missing(metric);
	pt_for_each(step, metric->program->steps, metric->program->nr_steps) {
		if (!fault && step->in_value && step->op == PT_OP_NAME)
			fault = probe_event(walk,
					    &plan->evsels[metric->operands[*step->args]].event);
	}
	return fault;
}

int pmutab_formula_opens(const struct pmutab_formula *formula, const char **reason)
{
	struct walk *walk = (struct walk *)formula;
	struct pmutab_plan plan;
	const char *fault;
	int err;

	pt_plan_init(&plan, walk->known.catalog);
	plan.formulas = walk->known.formulas;
	err = walk->definition ? pt_plan_add_definition(&plan, walk->definition, NULL, false) :
				 pt_plan_add_events(&plan, formula->name);
	fault = err ? pmutab_error() : find_fault(walk, &plan);
	*reason = fault ? pt_strdup(&walk->known.arena, fault) : NULL;
	pt_plan_free(&plan);
	if (err == -ENOMEM || (fault && !*reason))
		return -ENOMEM;
	return !fault && walk->known.catalog->root ? -ENODATA : !fault;
}

static int end_walk(struct walk *walk, int ret)
{
	pt_prober_close(&walk->prober);
	pt_plan_free(&walk->known);
	return ret;
}

int pmutab_list_presets(struct pmutab_catalog *catalog, pmutab_formula_fn fn, void *data)
{
	struct walk walk = { 0 };
	struct pt_preset preset;
	int ret = 0;

	pt_plan_init(&walk.known, catalog);
	for (int i = 0; !ret && pt_preset_name(i); i++) {
		ret = pt_preset_find(catalog, &walk.known.arena, pt_preset_name(i), &preset);
		if (ret)
			break;
		walk.found = (struct pmutab_formula){
			.size = sizeof(walk.found),
			.name = preset.name,
			.formula = preset.formula,
			.source = preset.generic ? "generic" : "table",
			.description = preset.description,
			.note = preset.note,
			.unlike_papi = preset.differs,
		};
		ret = fn(&walk.found, data);
	}
	return end_walk(&walk, ret);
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

int pmutab_list_metrics(struct pmutab_catalog *catalog, pmutab_formula_fn fn, void *data)
{
	const struct pt_definitions *all;
	struct walk walk = { 0 };
	int ret;

	pt_plan_init(&walk.known, catalog);
	ret = pt_plan_definitions(&walk.known, &all);
	for (int i = 0; !ret && i < all->nr; i++) {
		const struct pt_definition *item = &all->items[i];

		walk.definition = item;
		walk.found = (struct pmutab_formula){
			.size = sizeof(walk.found),
			.name = item->metric.name,
			.formula = item->metric.formula,
			.source = item->origin == PT_IMPORTED ? "imported" : "built-in",
			.pmu = item->metric.pmu,
			.groups = item->metric.groups,
			.description = item->metric.description,
			.note = item->note,
		};
		ret = is_overridden(all, item) ? 0 : fn(&walk.found, data);
	}
	return end_walk(&walk, ret);
}

int pmutab_list_settings(const char *setting, pmutab_name_fn fn, void *data)
{
	const struct pt_builtins *builtins;
	const char *model, *value;
	int ret = 0;

	for (int i = 0; !ret && (builtins = pt_builtins_at(i, &model)); i++) {
		value = model ? pt_builtin_setting(builtins, setting) : NULL;
		ret = value ? fn(model, value, data) : 0;
	}
	return ret;
}
