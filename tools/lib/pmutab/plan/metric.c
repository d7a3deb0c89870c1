// SPDX-License-Identifier: LGPL-2.1-only
/* Adds named metrics to a plan: one for each kind of core and each chip. */
#include <string.h>

#include "base/strbuf.h"
#include "base/sysroot.h"
#include "base/text.h"
#include "plan/definition.h"

#define HV_24X7_DIR "/sys/devices/hv_24x7/interface"
#define MAX_CHIPS 4096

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

static bool breaks_constraint(struct pmutab_plan *plan, const char *constraint)
{
	int64_t watchdog;

	if (!constraint || !*constraint)
		return false;
	if (strstr(constraint, "SMT"))
		return pt_machine_constant(plan, &plan->formulas->machine, "#smt_on") != 0;
	if (!strstr(constraint, "NMI"))
		return !strcmp(constraint, "NO_GROUP_EVENTS");
	return !pt_sys_read_int(plan->catalog->root, &watchdog, "/proc/sys/kernel/nmi_watchdog") &&
	       watchdog;
}

static bool is_hybrid(const struct pmutab_plan *plan)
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

static bool has_metric(const struct pmutab_plan *plan, const char *name)
{
	for (int i = 0; i < plan->nr_metrics; i++)
		if (!strcmp(plan->metrics[i]->name, name))
			return true;
	return false;
}

/*
 * perf's layout prints a metric on an event's line, so one that has no event gets the time.
 * That stays hidden if the metric can have no value.
 */
static int find_line(struct pmutab_plan *plan, struct pt_metric *metric)
{
	if (metric->beside < 0 && plan->formulas->recorded)
		metric->beside = 0;
	if (metric->beside < 0)
		metric->beside = pt_plan_operand(plan, "duration_time", pt_metric_missing(metric));
	return metric->beside < 0 ? metric->beside : 0;
}

static int add_one(struct request *request, bool indexed)
{
	const struct pt_definition *definition = request->definition;
	struct pmutab_plan *plan = request->binding.plan;
	const char *formulas[PT_NR_ROOTS] = { 0 };
	const char *name = full_name(request, indexed);
	struct pt_program *program;
	struct pt_metric *metric;
	int err;

	if (!name || has_metric(plan, name))
		return name ? 0 : -ENOMEM;
	err = pt_definition_formulas(plan, definition, formulas);
	err = err ?: pt_bind(&request->binding, name, formulas, &metric, &program);
	if (err || request->err)
		return request->err ?: err;
	metric->no_group =
		request->no_group || breaks_constraint(plan, definition->metric.constraint);
	pt_definition_describe(definition, metric, program);
	return find_line(plan, metric) ?: pt_plan_add_metric(plan, metric);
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

	if (core && only && strcmp(core, only) != 0)
		return 0;
	request->binding.core = core;
	return add_each_index(request);
}

int pt_plan_add_definition(struct pmutab_plan *plan, const struct pt_definition *definition,
			   const char *suffix, bool no_group)
{
	struct request request = {
		.binding = { .plan = plan,
			     .suffix = suffix,
			     .lenient = definition->origin != PT_USER,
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

int pt_plan_add_transactions(struct pmutab_plan *plan)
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

int pt_plan_add_smi_cost(struct pmutab_plan *plan)
{
	if (!pt_plan_knows_event(plan, "msr/aperf/") || !pt_plan_knows_event(plan, "msr/smi/"))
		return pt_fail(
			-ENOENT,
			"the cost of SMIs needs msr/aperf/ and msr/smi/, which this machine lacks");
	return pt_plan_add_events(plan, "{msr/aperf/,msr/smi/,cycles}");
}
