// SPDX-License-Identifier: LGPL-2.1-only
/* What the names after -M stand for. */
#include "base/text.h"
#include "plan/builtin.h"
#include "plan/definition.h"

static bool answers_to(const char *metric, const char *groups, const char *name)
{
	if (!pt_casecmp(name, "No_group"))
		return !groups || !*groups;
	return !strcmp(name, "all") || !pt_casecmp(metric, name) || pt_is_listed(groups, ';', name);
}

/* MEM in capitals is always the built-in group, though Intel has one named Mem. */
static bool is_built_in_group(const char *name)
{
	struct pt_builtin one;

	if (strpbrk(name, "abcdefghijklmnopqrstuvwxyz"))
		return false;
	for (int i = 0; pt_builtin_get(pt_builtins_of(NULL, NULL), PT_METRIC, i, &one); i++)
		if (one.groups && !strcmp(one.groups, name))
			return true;
	return false;
}

/* Says why @core lacks built-in metrics that answer to @name: in notes if @added, or as an error. */
static int explain_absence(struct pmutab_plan *plan, const struct pt_core *core, const char *name,
			   bool added)
{
	const struct pt_builtins *builtins = pt_builtins_of(plan->catalog, core);
	bool plain = core->model && !pt_table_pmu(pt_model_table(core->model, 0));
	const char *who = plain	      ? pt_model_name(core->model) :
			  core->model ? core->name :
					"this CPU";
	const char *why = NULL;
	int nr = 0, nr_absent = 0, err = 0;
	struct pt_builtin one;

	for (int i = 0; !err && pt_builtin_get(builtins, PT_METRIC, i, &one); i++) {
		if (!answers_to(one.name, one.groups, name) || (one.level && added))
			continue;
		nr++;
		nr_absent += !one.formula || one.level;
		if (one.formula || !one.note)
			continue;
		why = why ?: one.note;
		if (added)
			err = pt_plan_note(plan, "%s cannot be counted on %s: %s", one.name, who,
					   one.note);
	}
	if (err || !nr || nr_absent < nr || (added && why))
		return err;
	why = why ?: core->model ? "no event of it is known to serve" : "it is in no table";
	if (added)
		return pt_plan_note(plan, "%s cannot be counted on %s: %s", name, who, why);
	return pt_fail(-ENOENT, "%s cannot be counted on %s: %s", name, who, why);
}

static int fail_unknown_metric(const struct pt_definitions *all, const char *name)
{
	const struct pt_definition *item;

	pt_for_each(item, all->items, all->nr) {
		if (strcasestr(item->metric.name, name))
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
	bool built_in = is_built_in_group(name);
	const struct pt_definitions *all;
	const struct pt_core *cores;
	int err, nr;

	if (item && !item->part)
		return pt_plan_add_definition(plan, item, suffix, false);
	err = pt_plan_definitions(plan, &all);
	if (err)
		return err;
	pt_for_each(item, all->items, all->nr) {
		/* A vendor's group replaces the built-in one, unless it is for another kind of core. */
		if (!answers_to(item->metric.name, item->metric.groups, name) ||
		    (built_in && item->origin != PT_BUILT_IN) ||
		    (first && item->origin != first->origin && !item->metric.pmu))
			continue;
		first = first ?: item;
		err = pt_plan_add_definition(plan, item, suffix,
					     pt_is_listed(item->metric.no_group, ';', name));
		if (err)
			return err;
	}
	if (first && first->origin != PT_BUILT_IN)
		return 0;
	nr = pt_catalog_cores(plan->catalog, &cores);
	for (int i = 0; i < nr && !err; i++)
		err = explain_absence(plan, &cores[i], name, first);
	return err || first ? err : fail_unknown_metric(all, name);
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
