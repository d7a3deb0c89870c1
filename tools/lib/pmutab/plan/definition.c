// SPDX-License-Identifier: LGPL-2.1-only
/* Gathers the named metrics of a machine. */
#include <stdlib.h>
#include <string.h>

#include "base/strbuf.h"
#include "base/text.h"
#include "plan/topdown.h"

/* clang-format off */
#define CLOCK "(cpu\\-clock if #target_cpu & has_event(cpu\\-clock) else task\\-clock)"

/* The shadow ratios that perf lets -M name, under its names and groups. */
static const struct generic_metric {
	char name[24], group[12], scale_unit[8], formula[112];
} generic_metrics[] = {
	{ "CPUs_utilized", "Default", "", CLOCK " / (duration_time * 1e9)" },
	{ "cs_per_second", "Default", "1/sec", "context\\-switches * 1e9 / " CLOCK },
	{ "migrations_per_second", "Default", "1/sec", "cpu\\-migrations * 1e9 / " CLOCK },
	{ "page_faults_per_second", "Default", "1/sec", "page\\-faults * 1e9 / " CLOCK },
	{ "cycles_frequency", "Default", "1GHz", "cycles / " CLOCK },
	{ "branch_frequency", "Default", "1/sec", "branches * 1e9 / " CLOCK },
	{ "insn_per_cycle", "Default", "", "instructions / cycles" },
	{ "frontend_cycles_idle", "Default", "100%", "stalled\\-cycles\\-frontend / cycles" },
	{ "backend_cycles_idle", "Default", "100%", "stalled\\-cycles\\-backend / cycles" },
	{ "branch_miss_rate", "Default", "100%", "branch\\-misses / branches" },
	{ "cache_miss_rate", "", "100%", "cache\\-misses / cache\\-references" },
	{ "l1d_miss_rate", "Default2", "100%", "L1\\-dcache\\-load\\-misses / L1\\-dcache\\-loads" },
	{ "llc_miss_rate", "Default2", "100%", "LLC\\-load\\-misses / LLC\\-loads" },
	{ "l1i_miss_rate", "Default3", "100%", "L1\\-icache\\-load\\-misses / L1\\-icache\\-loads" },
	{ "dtlb_miss_rate", "Default3", "100%", "dTLB\\-load\\-misses / dTLB\\-loads" },
	{ "itlb_miss_rate", "Default3", "100%", "iTLB\\-load\\-misses / iTLB\\-loads" },
	{ "l1_prefetch_miss_rate", "Default4", "100%",
	  "L1\\-dcache\\-prefetch\\-misses / L1\\-dcache\\-prefetches" },
};
/* clang-format on */

bool pt_is_listed(const char *list, char separator, const char *item)
{
	size_t len = strlen(item);

	for (const char *at = list; len && at; at = strchr(at, separator)) {
		at += *at == separator;
		if (!pt_ncasecmp(at, item, len) && (!at[len] || at[len] == separator))
			return true;
	}
	return false;
}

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

static int gather_generic(struct pt_definitions *all)
{
	const struct generic_metric *generic;

	pt_for_each(generic, generic_metrics, ARRAY_SIZE(generic_metrics)) {
		struct pt_definition *added = pt_append(&all->items, &all->nr);

		if (!added)
			return -ENOMEM;
		added->origin = PT_GENERIC;
		added->metric = (struct pt_imported_metric){ .name = generic->name,
							     .formula = generic->formula,
							     .groups = generic->group,
							     .scale_unit = generic->scale_unit };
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
	int err = 0;

	if (!pt_plan_formulas(plan))
		return -ENOMEM;
	if (!plan->formulas->definitions) {
		err = gather_imported(plan->catalog, &all);
		err = err ?: pt_topdown_definitions(plan, &all);
		err = err ?: gather_generic(&all);
		err = err ?: keep(plan, &all);
		free(all.items);
	}
	*definitions = plan->formulas->definitions;
	return err;
}

/* Counters are not read at one instant, so a share may come out this far past its bounds. */
#define SLACK "0.02"

/* The scale "100%" multiplies by 100 and gives the unit %. */
void pt_definition_describe(const struct pt_definition *definition, struct pt_metric *metric,
			    struct pt_program *program)
{
	const char *scale_unit = definition->metric.scale_unit ?: "";
	char *unit;

	metric->definition = definition;
	metric->asked_for = true;
	metric->more_is_better = definition->useful;
	program->doubt = "a share cannot lie outside 0 to 100%";
	program->scale = pt_strtod(scale_unit, &unit);
	if (unit == scale_unit)
		program->scale = 1;
	metric->unit = unit + strspn(unit, " ");
}

static bool is_share(const struct pt_definition *definition)
{
	const struct pt_imported_metric *metric = &definition->metric;

	return metric->scale_unit && !strcmp(metric->scale_unit, "100%") &&
	       (definition->origin >= PT_TOPDOWN || pt_is_listed(metric->groups, ';', "TopdownL1"));
}

int pt_definition_formulas(struct pmutab_plan *plan, const struct pt_definition *definition,
			   const char **formulas)
{
	const char *name = definition->metric.name;

	formulas[PT_ROOT_VALUE] = definition->metric.formula;
	formulas[PT_ROOT_THRESHOLD] = definition->metric.threshold;
	if (definition->level)
		formulas[PT_ROOT_VALUE] = pt_sprintf(
			&plan->arena, "%s if %s < -" SLACK " else max(%s, 0)", name, name, name);
	if (is_share(definition) && definition->origin == PT_GENERIC)
		formulas[PT_ROOT_DOUBT] = pt_sprintf(&plan->arena, "%s > 1", name);
	else if (is_share(definition))
		formulas[PT_ROOT_DOUBT] =
			pt_sprintf(&plan->arena, "%s < -" SLACK " | %s > 1 + " SLACK, name, name);
	if (!formulas[PT_ROOT_VALUE] || (is_share(definition) && !formulas[PT_ROOT_DOUBT]))
		return -ENOMEM;
	return 0;
}

static bool answers_to(const struct pt_definition *definition, const char *name)
{
	const struct pt_imported_metric *metric = &definition->metric;

	if (definition->part)
		return false;
	if (!pt_casecmp(name, "No_group"))
		return !metric->groups || !*metric->groups;
	return !strcmp(name, "all") || !pt_casecmp(metric->name, name) ||
	       pt_is_listed(metric->groups, ';', name);
}

static int fail_unknown_metric(const struct pt_definitions *all, const char *name)
{
	const struct pt_definition *item;

	pt_for_each(item, all->items, all->nr) {
		if (!item->part && strcasestr(item->metric.name, name))
			return pt_fail(-ENOENT,
				       "no metric or group is named '%s'; did you mean %s?", name,
				       item->metric.name);
	}
	return pt_fail(-ENOENT, "no metric or group is named '%s'; %s", name,
		       all->items->origin == PT_IMPORTED ?
			       "see 'pmutab list --metrics'" :
			       "a vendor's metrics for this CPU come from 'pmutab import'");
}

static int add_named(struct pmutab_plan *plan, const char *name, const char *suffix)
{
	const struct pt_definition *item = pt_find_user_metric(plan, name);
	const struct pt_definition *first = NULL;
	const struct pt_definitions *all;
	int err;

	if (item && !item->part)
		return pt_plan_add_definition(plan, item, suffix, false);
	err = pt_plan_definitions(plan, &all);
	if (err)
		return err;
	pt_for_each(item, all->items, all->nr) {
		/* A vendor's group replaces the built-in one, unless it is for another kind of core. */
		if (!answers_to(item, name) ||
		    (first && item->origin != first->origin && !item->metric.pmu))
			continue;
		first = first ?: item;
		err = pt_plan_add_definition(plan, item, suffix,
					     pt_is_listed(item->metric.no_group, ';', name));
		if (err)
			return err;
	}
	return first ? 0 : fail_unknown_metric(all, name);
}

int pt_plan_add_metrics(struct pmutab_plan *plan, const char *names)
{
	char *rest = pt_strdup(&plan->arena, names);
	int err = rest ? 0 : -ENOMEM;

	while (rest && !err) {
		char *suffix = pt_trim(strsep(&rest, ","));
		const char *name = strsep(&suffix, ":");

		if (!*name)
			return pt_fail(-EINVAL, "a metric's name is missing in '%s'", names);
		if (suffix && suffix[strspn(suffix, "ukhGHIDe")])
			return pt_fail(-EINVAL, "%s: '%s' are not modifiers", name, suffix);
		err = add_named(plan, name, suffix);
	}
	return err;
}
