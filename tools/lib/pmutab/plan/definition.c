// SPDX-License-Identifier: LGPL-2.1-only
/* Gathers the named metrics of a machine. */
#include <stdlib.h>
#include <string.h>

#include "base/strbuf.h"
#include "base/text.h"
#include "plan/definition.h"
#include "plan/topdown.h"

const struct pt_definition *pt_find_user_metric(const struct pmutab_plan *plan, const char *name)
{
	const struct pt_user_metric *user = plan->formulas ? plan->formulas->user_metrics : NULL;

	while (user && pt_casecmp(user->definition.metric.name, name))
		user = user->next;
	return user ? &user->definition : NULL;
}

/* A metric of a system-on-chip applies where any PMU's identifier matches. */
static bool is_compatible(struct pmutab_catalog *catalog, const char *compat)
{
	struct pt_pmu *pmus;
	int nr = pt_catalog_pmus(catalog, &pmus);

	for (int i = 0; i < nr; i++)
		if (pt_imported_compatible(catalog->root, pmus[i].name, compat))
			return true;
	return false;
}

/* Leaves in @metric->pmu only a kind of core. Gives false if the machine lacks that kind. */
static bool settle_core(struct pmutab_catalog *catalog, struct pt_imported_metric *metric)
{
	const struct pt_core *cores;
	int nr = pt_catalog_cores(catalog, &cores);
	const char *wanted = metric->pmu;

	metric->pmu = NULL;
	if (!pt_starts_with(wanted, "cpu_"))
		return true;
	for (int i = 0; i < nr; i++) {
		const char *table = cores[i].table ? pt_table_pmu(cores[i].table) : NULL;

		if (!strcmp(table ?: cores[i].name, wanted)) {
			metric->pmu = cores[i].name;
			return true;
		}
	}
	return false;
}

static int gather_imported(struct pmutab_catalog *catalog, struct pt_definitions *all)
{
	struct pt_definition next = { .origin = PT_IMPORTED };
	const struct pt_imported *imported;
	int err = pt_catalog_imported(catalog, &imported);
	const char *compat = "";
	bool compatible = true;

	if (err)
		return err == -ENOENT ? 0 : err;
	for (int i = 0; pt_imported_metric(imported, i, &next.metric); i++) {
		struct pt_definition *added;

		if (strcmp(compat, next.metric.compat) != 0) {
			compat = next.metric.compat;
			compatible = !*compat || is_compatible(catalog, compat);
		}
		if (!compatible || !settle_core(catalog, &next.metric))
			continue;
		added = pt_append(&all->items, &all->nr);
		if (!added)
			return -ENOMEM;
		*added = next;
	}
	return 0;
}

/* Such a metric is counted once, over all the kinds of core. */
static bool is_same_everywhere(struct pmutab_catalog *catalog, int index, const char *formula)
{
	const struct pt_core *cores;
	struct pt_builtin other;

	for (int i = pt_catalog_cores(catalog, &cores) - 1; i >= 0; i--)
		if (!pt_builtin_get(pt_builtins_of(catalog, &cores[i]), PT_METRIC, index, &other) ||
		    other.formula != formula)
			return false;
	return true;
}

static int gather_built_in(struct pmutab_plan *plan, const struct pt_core *cores, int which, int nr,
			   struct pt_definitions *all)
{
	const struct pt_builtins *own = pt_builtins_of(plan->catalog, &cores[which]);
	const struct pt_builtins *tree = pt_topdown_builtins(plan, &cores[which]);
	const char *usual_level = tree ? pt_builtin_setting(tree, "topdown_level") : NULL;
	struct pt_builtin one;

	for (int i = 0; pt_builtin_get(own, PT_METRIC, i, &one); i++) {
		struct pt_definition *added;
		bool shared;

		if (one.level && !(tree && pt_builtin_get(tree, PT_METRIC, i, &one)))
			continue;
		shared = nr == 1 || (one.formula && !one.level &&
				     is_same_everywhere(plan->catalog, i, one.formula));
		if (!one.formula || (shared && which))
			continue;
		added = pt_append(&all->items, &all->nr);
		if (!added)
			return -ENOMEM;
		*added = (struct pt_definition){
			.metric = { one.name, one.formula, one.threshold, one.description,
				    one.groups, one.scale_unit,
				    .pmu = shared ? NULL : cores[which].name },
			.origin = PT_BUILT_IN,
			.note = one.note,
			.sample = one.sample,
			.level = one.level,
			.usual_level = usual_level ? *usual_level - '0' : 1,
			.more_is_better = one.more_is_better,
		};
	}
	return 0;
}

static int keep(struct pmutab_plan *plan, const struct pt_definitions *all)
{
	struct pt_definitions *kept = pt_alloc(&plan->arena, 1, sizeof(*kept));
	struct pt_definition *items = pt_alloc(&plan->arena, all->nr, sizeof(*items));

	if (!kept || !items)
		return -ENOMEM;
	for (int i = 0; i < all->nr; i++)
		items[i] = all->items[i];
	*kept = (struct pt_definitions){ items, all->nr };
	plan->formulas->definitions = kept;
	return 0;
}

int pt_plan_definitions(struct pmutab_plan *plan, const struct pt_definitions **definitions)
{
	struct pt_definitions all = { 0 };
	const struct pt_core *cores;
	int nr = pt_catalog_cores(plan->catalog, &cores);
	int err = 0;

	if (nr < 0 || !pt_plan_formulas(plan))
		return nr < 0 ? nr : -ENOMEM;
	if (!plan->formulas->definitions) {
		err = gather_imported(plan->catalog, &all);
		for (int i = 0; i < nr && !err; i++)
			err = gather_built_in(plan, cores, i, nr, &all);
		err = err ?: keep(plan, &all);
		free(all.items);
	}
	*definitions = plan->formulas->definitions;
	return err;
}

/* Counters are not read at one instant, so a share may come out this far past its bounds. */
#define SLACK "0.02"
#define SUM_SLACK "0.05"

/* These divide all the slots between them. Only AMD has the last. */
static const char level_1_shares[][sizeof("bad_speculation")] = {
	"retiring", "bad_speculation", "frontend_bound", "backend_bound", "smt_contention",
};

static bool is_share(const struct pt_definition *definition)
{
	const struct pt_imported_metric *metric = &definition->metric;

	return pt_starts_with(metric->scale_unit ?: "", "100%") &&
	       (definition->origin == PT_BUILT_IN ||
		pt_is_listed(metric->groups, ';', "TopdownL1") ||
		pt_is_listed(metric->groups, ';', "PipelineL1"));
}

static bool is_share_named(const struct pt_definition *definition, const char *share)
{
	const char *name = definition->metric.name;

	return !strcmp(name + (pt_starts_with(name, "tma_") ? strlen("tma_") : 0), share) &&
	       is_share(definition);
}

static bool is_level_1_share(const struct pt_definition *definition)
{
	for (size_t i = 0; i < ARRAY_SIZE(level_1_shares); i++)
		if (is_share_named(definition, level_1_shares[i]))
			return definition->origin != PT_USER;
	return false;
}

/* The sum of the level 1 shares that go with @share, or "1" if some are not defined. */
static const char *sum_of_level_1(struct pmutab_plan *plan, const struct pt_definition *share)
{
	const struct pt_definitions *all = plan->formulas->definitions;
	const struct pt_definition *item;
	const char *sum = "0";
	int nr = 0;

	for (size_t i = 0; sum && i < ARRAY_SIZE(level_1_shares); i++) {
		pt_for_each(item, all->items, all->nr) {
			if (item->origin != share->origin ||
			    item->metric.pmu != share->metric.pmu ||
			    !is_share_named(item, level_1_shares[i]))
				continue;
			sum = pt_sprintf(&plan->arena, "%s + max(%s, 0)", sum, item->metric.name);
			nr++;
			break;
		}
	}
	return nr < 4 && sum ? "1" : sum;
}

static const char *doubt_of_share(struct pmutab_plan *plan, const struct pt_definition *share)
{
	const char *name = share->metric.name, *sum;

	if (share->origin == PT_BUILT_IN && !share->level)
		return pt_sprintf(&plan->arena, "%s < 0 | %s > 1", name, name);
	sum = is_level_1_share(share) ? sum_of_level_1(plan, share) : "1";
	if (!sum)
		return NULL;
	return pt_sprintf(&plan->arena,
			  "%s < -" SLACK " | %s > 1 + " SLACK
			  " | max(%s - 1, 1 - (%s)) > " SUM_SLACK,
			  name, name, sum, sum);
}

int pt_definition_formulas(struct pmutab_plan *plan, const struct pt_definition *definition,
			   const char **formulas)
{
	const char *name = definition->metric.name;

	formulas[PT_ROOT_VALUE] = definition->metric.formula;
	if (!plan->no_thresholds || definition->origin != PT_IMPORTED)
		formulas[PT_ROOT_THRESHOLD] = definition->metric.threshold;
	if (definition->level)
		formulas[PT_ROOT_VALUE] = pt_sprintf(
			&plan->arena, "%s if %s < -" SLACK " else max(%s, 0)", name, name, name);
	if (is_share(definition))
		formulas[PT_ROOT_DOUBT] = doubt_of_share(plan, definition);
	if (!formulas[PT_ROOT_VALUE] || (is_share(definition) && !formulas[PT_ROOT_DOUBT]))
		return -ENOMEM;
	return definition->note ? pt_plan_note(plan, "%s is %s", name, definition->note) : 0;
}

/* The scale "100%" multiplies by 100 and gives the unit %. */
void pt_definition_describe(const struct pt_definition *definition, struct pt_metric *metric,
			    struct pt_program *program)
{
	const char *scale_unit = definition->metric.scale_unit ?: "";
	char *unit;

	metric->sample = definition->sample;
	metric->asked_for = true;
	metric->more_is_better = definition->more_is_better;
	program->doubt = is_level_1_share(definition) ? "the level 1 shares do not add up to 100%" :
							"a share cannot lie outside 0 to 100%";
	program->scale = pt_strtod(scale_unit, &unit);
	if (unit == scale_unit)
		program->scale = 1;
	metric->unit = unit + strspn(unit, " ");
}
