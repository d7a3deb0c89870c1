// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "stat/select.h"

const char *stat_detailed_events(const struct stat_options *options, int level)
{
	static const char levels[][96] = {
		"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
		"L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-misses",
		"L1-dcache-prefetches,L1-dcache-prefetch-misses",
	};

	return level < options->detail && level < (int)ARRAY_SIZE(levels) ? levels[level] : NULL;
}

static uint64_t flags_of(const struct stat_options *options)
{
	enum results_style style = stat_style(options);
	bool for_scripts = style != RESULTS_TEXT && style != RESULTS_ROWS;
	uint64_t flags = options->schedule | PMUTAB_REQUEST_RATIOS;

	flags |= options->all_user ? PMUTAB_REQUEST_USER : 0;
	flags |= options->all_kernel ? PMUTAB_REQUEST_KERNEL : 0;
	flags |= options->transactions ? PMUTAB_REQUEST_TRANSACTIONS : 0;
	flags |= options->no_thresholds ? PMUTAB_REQUEST_NO_THRESHOLDS : 0;
	flags |= options->smi_cost ? PMUTAB_REQUEST_SMI_COST : 0;
	flags |= style != RESULTS_ROWS ? PMUTAB_REQUEST_TIME_RATES : 0;
	flags |= options->no_merge ? PMUTAB_REQUEST_SPLIT_UNCORE | PMUTAB_REQUEST_SPLIT_CORES : 0;
	/* Scripts written for perf expect a line for each kind of core. */
	flags |= for_scripts && !options->hybrid_merge ? PMUTAB_REQUEST_SPLIT_CORES : 0;
	flags |= !options->pids && !options->tids ? PMUTAB_REQUEST_WIDEN : 0;
	return flags | (options->aggregation == PMUTAB_AGGR_THREAD ? PMUTAB_REQUEST_BY_THREAD : 0);
}

static int add_cgroups(struct pmutab_request *request, const char *patterns)
{
	struct pt_arena arena = { 0 };
	const char **names;
	int nr = stat_match_cgroups(&arena, patterns, &names), err = nr < 0 ? nr : 0;

	for (int i = 0; !err && i < nr; i++)
		err = pmutab_request_add(request, PMUTAB_EACH_CGROUP, names[i]);
	pt_arena_free(&arena);
	return err;
}

static int add_events(struct pmutab_request *request, const struct stat_options *options)
{
	const struct selection *selection;
	char level[sizeof("-2147483648")];
	int err = 0;

	pt_for_each(selection, options->selections, options->nr_selections)
		err = err ?: pmutab_request_add(request, selection->kind, selection->text);
	if (!err && options->topdown) {
		snprintf(level, sizeof(level), "%d", options->topdown_level);
		err = pmutab_request_add(request, PMUTAB_TOPDOWN, level);
	}
	if (!err && !options->null_run)
		err = pmutab_request_add(request, PMUTAB_DEFAULT_EVENTS, "");
	for (int i = 0; !err && !options->null_run && stat_detailed_events(options, i); i++)
		err = pmutab_request_add(request, PMUTAB_DETAIL_EVENTS,
					 stat_detailed_events(options, i));
	/* "compare --files" wants these from each run. */
	if (!err && options->runs > 1 && options->command &&
	    (options->record || stat_style(options) == RESULTS_ROWS))
		err = pmutab_request_add(request, PMUTAB_EVENT_ONCE, "duration_time") ?:
			      pmutab_request_add(request, PMUTAB_EVENT_ONCE, "peak_memory");
	return err;
}

int stat_build_plan(const struct stat_options *options, struct pmutab_catalog *catalog,
		    struct pmutab_plan **plan)
{
	struct pmutab_request *request;
	int err = pmutab_request_new(&request);

	err = err ?: pmutab_request_set(request, flags_of(options)) ?: add_events(request, options);
	if (!err && !options->pids && !options->tids &&
	    (options->cpus || options->all_cpus || !options->command))
		err = pmutab_request_add(request, PMUTAB_CPUS, options->cpus ?: "all");
	if (!err && options->cpu_type)
		err = pmutab_request_add(request, PMUTAB_CORE_TYPE, options->cpu_type);
	if (!err && options->pmu_filter)
		err = pmutab_request_add(request, PMUTAB_PMU_FILTER, options->pmu_filter);
	if (!err && options->each_cgroup)
		err = add_cgroups(request, options->each_cgroup);
	err = err ?: pmutab_plan_build(catalog, request, plan);
	pmutab_request_free(request);
	return err;
}
