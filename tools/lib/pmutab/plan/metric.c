// SPDX-License-Identifier: LGPL-2.1-only
/* Adds named metrics to a plan: -M, --topdown, -T and --smi-cost. */
#include <string.h>

#include "base/strbuf.h"
#include "base/sysroot.h"
#include "base/text.h"
#include "plan/definition.h"

#define HV_24X7_DIR "/sys/devices/hv_24x7/interface"
#define MAX_CHIPS 4096

/* Counters are not read at one instant, so a share may come out this far past its bounds. */
#define SLACK "0.02"

struct request {
	struct pt_binding binding;
	const struct pt_definition *definition;
	bool no_group;
	bool wants_core; /* a user's formula names a metric that each kind of core has its own of */
	int err;
};

static const struct pt_definition *find_definition(struct request *request, const char *name)
{
	enum pt_origin from = request->definition->origin;
	const char *core = request->binding.core;
	const struct pt_definitions *all;
	const struct pt_definition *item;

	request->err = request->err ?: pt_plan_definitions(request->binding.plan, &all);
	if (request->err)
		return NULL;
	pt_for_each(item, all->items, all->nr) {
		if ((from == PT_USER || item->origin == from) &&
		    !pt_casecmp(item->metric.name, name) &&
		    (!core || !item->metric.pmu || !strcmp(item->metric.pmu, core)))
			return item;
	}
	return NULL;
}

static const char *formula_of(struct pt_binding *binding, const char *name)
{
	struct request *request = (struct request *)binding;
	bool from_user = request->definition->origin == PT_USER;
	const struct pt_definition *found = NULL;

	if (from_user || *name == '#')
		found = pt_find_user_metric(binding->plan, name);
	if (!found && *name != '#' && !(from_user && pt_plan_knows_event(binding->plan, name)))
		found = find_definition(request, name);
	if (!found)
		return NULL;
	if (from_user && found->metric.pmu && !binding->core) {
		/* This does not parse, so binding stops before it has added any event. */
		request->wants_core = true;
		return "";
	}
	return found->metric.formula;
}

static bool breaks_constraint(struct pt_plan *plan, const char *constraint)
{
	int64_t watchdog;

	if (!constraint || !*constraint)
		return false;
	if (strstr(constraint, "SMT"))
		return pt_literal(plan, &plan->formulas->literals, "#smt_on") != 0;
	if (!strstr(constraint, "NMI"))
		return !strcmp(constraint, "NO_GROUP_EVENTS");
	return !pt_sys_read_int(plan->catalog->root, &watchdog, "/proc/sys/kernel/nmi_watchdog") &&
	       watchdog;
}

/* "100%" multiplies by 100 and gives the unit %. The decimals and the label are perf's. */
static int describe(struct pt_plan *plan, const struct pt_definition *definition,
		    struct pt_metric *metric, struct pt_program *program)
{
	const char *scale_unit = definition->metric.scale_unit;
	char *unit;

	program->above = definition->useful ? PT_GREEN : PT_RED;
	program->below = definition->level ? PT_PLAIN : PT_GREEN;
	program->doubt = "a share cannot lie outside 0 to 100%";
	metric->asked_for = true;
	if (!scale_unit || !*scale_unit)
		return 0;
	program->scale = pt_strtod(scale_unit, &unit);
	if (unit == scale_unit)
		program->scale = 1;
	metric->unit = unit + strspn(unit, " ");
	metric->decimals = 1;
	metric->label = pt_sprintf(&plan->arena, "%s  %s", metric->unit, metric->name);
	return metric->label ? 0 : -ENOMEM;
}

static bool is_share(const struct pt_definition *definition)
{
	const struct pt_imported_metric *metric = &definition->metric;

	return metric->scale_unit && !strcmp(metric->scale_unit, "100%") &&
	       (definition->origin >= PT_TOPDOWN || pt_is_listed(metric->groups, ';', "TopdownL1"));
}

static int choose_formulas(struct pt_plan *plan, const struct pt_definition *definition,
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

static bool is_hybrid(const struct pt_plan *plan)
{
	const struct pt_core *cores;

	return !plan->only_core && pt_catalog_cores(plan->catalog, &cores) > 1;
}

/* As with events: tma_retiring:u, cpu_atom/tma_retiring/. An index makes it name_0. */
static const char *full_name(const struct request *request, bool indexed)
{
	const struct pt_binding *binding = &request->binding;
	struct pt_arena *arena = &binding->plan->arena;
	const char *name = request->definition->metric.name;
	const char *suffix = binding->suffix ?: "";

	if (indexed)
		name = pt_sprintf(arena, "%s_%d", name, binding->index);
	if (name && binding->core && is_hybrid(binding->plan))
		return pt_sprintf(arena, "%s/%s/%s", binding->core, name, suffix);
	return name && *suffix ? pt_sprintf(arena, "%s:%s", name, suffix) : name;
}

static bool has_metric(const struct pt_plan *plan, const char *name)
{
	for (int i = plan->formulas ? plan->formulas->first_metric : 0; i < plan->nr_metrics; i++)
		if (!strcmp(plan->metrics[i]->name, name))
			return true;
	return false;
}

/* perf's layout prints a metric on an event's line, so one that has no event gets the time. */
static int find_line(struct pt_plan *plan, struct pt_metric *metric)
{
	if (metric->beside < 0 && plan->formulas->recorded)
		metric->beside = plan->formulas->first_event;
	if (metric->beside < 0)
		metric->beside = pt_plan_operand(plan, "duration_time", false);
	return metric->beside < 0 ? metric->beside : 0;
}

static int add_one(struct request *request, bool indexed)
{
	const struct pt_definition *definition = request->definition;
	struct pt_plan *plan = request->binding.plan;
	const char *formulas[PT_NR_ROOTS] = { 0 };
	const char *name = full_name(request, indexed);
	struct pt_program *program;
	struct pt_metric *metric;
	int err;

	if (!name || has_metric(plan, name))
		return name ? 0 : -ENOMEM;
	err = choose_formulas(plan, definition, formulas);
	err = err ?: pt_bind(&request->binding, name, formulas, &metric, &program);
	if (err || request->err)
		return request->err ?: err;
	metric->no_group =
		request->no_group || breaks_constraint(plan, definition->metric.constraint);
	err = describe(plan, definition, metric, program) ?: find_line(plan, metric);
	return err ?: pt_plan_add_metric(plan, metric);
}

/* POWER's hypervisor counts for each chip or each core of a chip, and ? is its number. */
static int add_each_index(struct request *request)
{
	const struct pt_imported_metric *metric = &request->definition->metric;
	bool per_core = metric->aggregation && !strcmp(metric->aggregation, "PerCore");
	bool indexed = strchr(metric->formula, '?') != NULL;
	int64_t nr = 1;
	int err = 0;

	if (indexed && (pt_sys_read_int(request->binding.plan->catalog->root, &nr,
					HV_24X7_DIR "/%s", per_core ? "coresperchip" : "sockets") ||
			nr < 1 || nr > MAX_CHIPS))
		nr = 1;
	for (int i = 0; i < nr && !err; i++) {
		request->binding.index = i;
		err = add_one(request, indexed);
	}
	return err;
}

static int add_on_core(struct request *request, const char *core)
{
	const char *only = request->binding.plan->only_core;

	if (core && only && strcmp(core, only) != 0 &&
	    !(pt_starts_with(core, "cpu_") && !strcmp(core + strlen("cpu_"), only)))
		return 0;
	request->binding.core = core;
	return add_each_index(request);
}

int pt_plan_add_definition(struct pt_plan *plan, const struct pt_definition *definition,
			   const char *suffix, bool no_group)
{
	struct request request = {
		.binding = { .plan = plan,
			     .suffix = suffix,
			     .lenient = definition->origin != PT_USER,
			     .keep_scale = definition->origin == PT_TOPDOWN,
			     .definition = formula_of },
		.definition = definition,
		.no_group = no_group,
	};
	const struct pt_core *cores;
	int err = add_on_core(&request, definition->metric.pmu);
	int nr;

	if (!request.wants_core)
		return err;
	nr = pt_catalog_cores(plan->catalog, &cores);
	err = nr < 0 ? nr : 0;
	for (int i = 0; i < nr && !err; i++)
		err = add_on_core(&request, cores[i].name);
	return err;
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

static int add_named(struct pt_plan *plan, const char *name, const char *suffix)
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

int pt_plan_add_metrics(struct pt_plan *plan, const char *names)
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

static int add_tree_node(struct pt_plan *plan, const struct pt_definition *node)
{
	int before = plan->nr_metrics;
	int err = pt_plan_add_definition(plan, node, NULL, false);

	for (int i = before; i < plan->nr_metrics; i++) {
		plan->metrics[i]->level = node->level;
		plan->metrics[i]->label = node->label;
		plan->metrics[i]->percent_sign = true;
	}
	return err;
}

static int fail_no_topdown(struct pt_plan *plan)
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

int pt_plan_add_topdown(struct pt_plan *plan, int level)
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

int pt_plan_add_transactions(struct pt_plan *plan)
{
	if (!pt_plan_knows_event(plan, "cpu/cycles-t/"))
		return pt_fail(-ENOENT,
			       "the kernel names no events for transactions (cpu/cycles-t/)");
	if (!pt_plan_knows_event(plan, "cpu/cycles-ct/") ||
	    !pt_plan_knows_event(plan, "cpu/el-start/"))
		return pt_plan_add_events(
			plan, "task-clock,{instructions,cycles,cpu/cycles-t/,cpu/tx-start/}");
	return pt_plan_add_events(plan, "task-clock,{instructions,cycles,cpu/cycles-t/,"
					"cpu/tx-start/,cpu/el-start/,cpu/cycles-ct/}");
}

int pt_plan_add_smi_cost(struct pt_plan *plan)
{
	if (!pt_plan_knows_event(plan, "msr/aperf/") || !pt_plan_knows_event(plan, "msr/smi/"))
		return pt_fail(
			-ENOENT,
			"the cost of SMIs needs msr/aperf/ and msr/smi/, which this machine lacks");
	return pt_plan_add_events(plan, "{msr/aperf/,msr/smi/,cycles}");
}
