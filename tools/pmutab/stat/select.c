// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "plan/metric.h"
#include "stat/select.h"

struct selector {
	struct pt_plan *plan;
	int last_list; /* the first event of the last -e */
	int nr_cgroups; /* how many events -G has dealt with */
};

static int set_filter(const struct selector *selector, const char *filter)
{
	struct pt_events *events = &selector->plan->events;

	if (!events->nr)
		return pt_fail(-EINVAL, "--filter must follow an -e with a tracepoint");
	for (int i = selector->last_list; i < events->nr; i++) {
		struct pt_event *event = &events->items[i];

		if (!event->nr_encodings || event->encodings->type != PERF_TYPE_TRACEPOINT)
			return pt_fail(-EINVAL, "--filter is for tracepoints, and %s is not one",
				       event->name);
		if (event->filter)
			event->filter = pt_sprintf(&selector->plan->arena, "(%s) && (%s)",
						   event->filter, filter);
		else
			event->filter = filter;
		if (!event->filter)
			return -ENOMEM;
	}
	return 0;
}

/* The names go to the events in order, an empty one to none. A single name is for all so far. */
static int set_cgroups(struct selector *selector, const char *list)
{
	struct pt_events *events = &selector->plan->events;
	char *rest = pt_strdup(&selector->plan->arena, list);

	if (!rest)
		return -ENOMEM;
	if (!events->nr)
		return pt_fail(-EINVAL, "-G must follow the -e that it is for");
	while (rest) {
		const char *name = strsep(&rest, ",");

		while (selector->nr_cgroups < events->nr &&
		       events->items[selector->nr_cgroups].hidden)
			selector->nr_cgroups++;
		if (selector->nr_cgroups == events->nr)
			return pt_fail(-EINVAL, "-G names more cgroups than there are events");
		events->items[selector->nr_cgroups++].cgroup = *name ? name : NULL;
	}
	for (int i = 1; selector->nr_cgroups == 1 && i < events->nr; i++)
		events->items[i].cgroup = events->items->cgroup;
	return 0;
}

/* A preset's cgroup belongs to its operands, which another preset may share. */
static int pass_cgroups_to_operands(struct pt_plan *plan)
{
	for (int i = 0; i < plan->events.nr; i++) {
		const struct pt_metric *formula = plan->events.items[i].formula;
		const char *cgroup = plan->events.items[i].cgroup;

		for (int j = 0; formula && j < formula->nr_operands; j++) {
			int *operand = &formula->operands[j];

			if (plan->events.items[*operand].cgroup == cgroup)
				continue;
			*operand = pt_plan_copy_event(plan, *operand);
			if (*operand < 0)
				return *operand;
			plan->events.items[*operand].cgroup = cgroup;
		}
	}
	return 0;
}

static int add_events(struct selector *selector, const struct selection *selection)
{
	switch (selection->kind) {
	case SELECT_EVENTS:
		selector->last_list = selector->plan->events.nr;
		return pt_plan_add_events(selector->plan, selection->text);
	case SELECT_FILTER:
		return set_filter(selector, selection->text);
	case SELECT_CGROUPS:
		return set_cgroups(selector, selection->text);
	default:
		return 0;
	}
}

static int add_metrics(struct pt_plan *plan, const struct stat_options *options)
{
	const struct selection *selection;
	int err = 0;

	/* Definitions come first, so that -M can name them from anywhere on the line. */
	pt_for_each(selection, options->selections, options->nr_selections) {
		if (!err && selection->kind == SELECT_METRICS_FILE)
			err = pt_plan_add_metrics_file(plan, selection->text);
		if (!err && selection->kind == SELECT_DEFINITION)
			err = pt_plan_define_metric(plan, selection->text);
	}
	pt_for_each(selection, options->selections, options->nr_selections)
		if (!err && selection->kind == SELECT_METRICS)
			err = pt_plan_add_metrics(plan, selection->text);
	if (!err && options->transactions)
		err = pt_plan_add_transactions(plan);
	if (!err && options->smi_cost)
		err = pt_plan_add_smi_cost(plan);
	if (!err && options->topdown)
		err = pt_plan_add_topdown(plan, options->topdown_level);
	return err;
}

static int add_if_named(struct pt_plan *plan, const char *name)
{
	struct pt_pmu *cpu = pt_catalog_pmu(plan->catalog, "cpu");
	struct pt_alias alias;

	return cpu && !pt_pmu_alias(cpu, name, &alias) ? pt_plan_add_events(plan, name) : 0;
}

static int add_default_events(struct pt_plan *plan)
{
	const char *clock = plan->system_wide || plan->cpu_list ? "cpu-clock" : "task-clock";
	int err = pt_plan_add_events(plan, clock);

	err = err ?: pt_plan_add_events(plan, "context-switches,cpu-migrations,page-faults,cycles");
	err = err ?: add_if_named(plan, "stalled-cycles-frontend");
	err = err ?: add_if_named(plan, "stalled-cycles-backend");
	return err ?: pt_plan_add_events(plan, "instructions,branches,branch-misses");
}

const char *stat_detailed_events(const struct stat_options *options, int level)
{
	static const char levels[][96] = {
		"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
		"L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-misses",
		"L1-dcache-prefetches,L1-dcache-prefetch-misses",
	};

	return level < options->detail && level < (int)ARRAY_SIZE(levels) ? levels[level] : NULL;
}

static int set_choices(struct pt_plan *plan, const struct stat_options *options)
{
	enum results_style style = stat_style(options);
	bool follows_task = options->pids || options->tids;

	if (options->all_user)
		plan->default_exclude = PT_EXCLUDE_KERNEL;
	if (options->all_kernel)
		plan->default_exclude = PT_EXCLUDE_USER;
	plan->split_uncore = options->no_merge;
	/* Scripts written for perf expect a line for each kind of core. */
	plan->split_cores = options->no_merge || (!options->hybrid_merge && style != RESULTS_TEXT &&
						  style != RESULTS_ROWS);
	plan->cpu_list = follows_task ? NULL : options->cpus;
	plan->system_wide =
		!follows_task && !options->cpus && (options->all_cpus || !options->command);
	return options->cpu_type ? pt_plan_choose_core(plan, options->cpu_type) : 0;
}

static int expand_cgroups(struct pt_plan *plan, const char *patterns)
{
	const char **names;
	int nr = stat_match_cgroups(&plan->arena, patterns, &names);

	return nr < 0 ? nr : pt_plan_repeat_by_cgroup(plan, names, nr);
}

/* "compare --files" wants these from each run. */
static int add_run_measures(struct pt_plan *plan)
{
	int ret = pt_plan_operand(plan, "duration_time", false);

	if (ret >= 0)
		ret = pt_plan_operand(plan, "peak_memory", false);
	return ret < 0 ? ret : 0;
}

int stat_select(struct pt_plan *plan, const struct stat_options *options)
{
	struct selector selector = { plan };
	int err = set_choices(plan, options);

	for (int i = 0; !err && i < options->nr_selections; i++)
		err = add_events(&selector, &options->selections[i]);
	if (!err && selector.nr_cgroups && options->each_cgroup)
		return pt_fail(-EINVAL, "-G and --for-each-cgroup cannot be used together");
	if (!err && selector.nr_cgroups)
		err = pass_cgroups_to_operands(plan);
	err = err ?: add_metrics(plan, options);
	if (!err && !plan->events.nr && !plan->nr_metrics && !options->null_run)
		err = add_default_events(plan);
	for (int i = 0; !err && !options->null_run && stat_detailed_events(options, i); i++)
		err = pt_plan_add_events(plan, stat_detailed_events(options, i));
	plan->perf_layout = stat_style(options) != RESULTS_ROWS;
	err = err ?: pt_plan_add_ratios(plan);
	if (!err && options->each_cgroup)
		err = expand_cgroups(plan, options->each_cgroup);
	if (!err && options->runs > 1 && options->command &&
	    (options->record || stat_style(options) == RESULTS_ROWS))
		err = add_run_measures(plan);
	return err;
}
