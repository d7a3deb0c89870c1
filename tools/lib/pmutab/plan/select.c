// SPDX-License-Identifier: LGPL-2.1-only
/* From the items of a request to a plan's events and metrics. */
#include <limits.h>
#include <stdlib.h>

#include "base/text.h"
#include "plan/metric.h"
#include "plan/request.h"
#include "plan/topdown.h"

#define KIND(name) (1U << PMUTAB_##name)

struct selector {
	struct pmutab_plan *plan;
	const struct pmutab_request *request;
	int last_list; /* the first event of the last list */
	int nr_with_cgroup; /* how many events PMUTAB_CGROUPS has dealt with */
	const char **each_cgroup; /* malloc()ed */
	int nr_each_cgroup;
};

static int set_filter(const struct selector *selector, const char *filter)
{
	struct pmutab_plan *plan = selector->plan;

	if (!plan->nr_evsels)
		return pt_fail(-EINVAL, "--filter must follow an -e with a tracepoint");
	for (int i = selector->last_list; i < plan->nr_evsels; i++) {
		struct pt_evsel *evsel = &plan->evsels[i];

		if (!evsel->event.nr_encodings ||
		    evsel->event.encodings->type != PERF_TYPE_TRACEPOINT)
			return pt_fail(-EINVAL, "--filter is for tracepoints, and %s is not one",
				       evsel->event.name);
		evsel->filter = evsel->filter ? pt_sprintf(&plan->arena, "(%s) && (%s)",
							   evsel->filter, filter) :
						filter;
		if (!evsel->filter)
			return -ENOMEM;
	}
	return 0;
}

/* The names go to the events in order, an empty one to none. A single name is for all so far. */
static int set_cgroups(struct selector *selector, char *list)
{
	struct pmutab_plan *plan = selector->plan;
	int *next = &selector->nr_with_cgroup;

	if (!plan->nr_evsels)
		return pt_fail(-EINVAL, "-G must follow the -e that it is for");
	while (list) {
		const char *name = strsep(&list, ",");

		while (*next < plan->nr_evsels && plan->evsels[*next].hidden)
			++*next;
		if (*next == plan->nr_evsels)
			return pt_fail(-EINVAL, "-G names more cgroups than there are events");
		plan->evsels[(*next)++].cgroup = *name ? name : NULL;
	}
	for (int i = 1; *next == 1 && i < plan->nr_evsels; i++)
		plan->evsels[i].cgroup = plan->evsels->cgroup;
	return 0;
}

/* A preset's cgroup belongs to its operands, which another preset may share. */
static int pass_cgroups_to_operands(struct pmutab_plan *plan)
{
	for (int i = 0; i < plan->nr_evsels; i++) {
		const struct pt_metric *formula = plan->evsels[i].formula;
		const char *cgroup = plan->evsels[i].cgroup;

		for (int j = 0; formula && j < formula->nr_operands; j++) {
			int *operand = &formula->operands[j];

			if (plan->evsels[*operand].cgroup == cgroup)
				continue;
			*operand = pt_plan_copy_event(plan, *operand);
			if (*operand < 0)
				return *operand;
			plan->evsels[*operand].cgroup = cgroup;
		}
	}
	return 0;
}

/* The length of a list's first event or group. */
static size_t first_of_list(const char *list)
{
	bool in_terms = false, in_group = false;
	size_t len = 0;

	for (; list[len] && (list[len] != ',' || in_terms || in_group); len++) {
		in_terms ^= list[len] == '/';
		in_group = list[len] == '{' || (in_group && list[len] != '}');
	}
	return len;
}

/* Gives 1 if the request tolerates the mistake in @text, and nothing of it was added. */
static int try_events(const struct selector *selector, const char *text)
{
	int nr = selector->plan->nr_evsels, err = pt_plan_add_events(selector->plan, text);

	if (selector->request->flags & PMUTAB_REQUEST_KEEP_UNKNOWN &&
	    (err == -ENOENT || err == -EINVAL || err == -ERANGE) && nr == selector->plan->nr_evsels)
		return 1;
	return err;
}

static int add_events(const struct selector *selector, char *list)
{
	int ret = try_events(selector, list);

	if (ret <= 0)
		return ret;
	for (ret = 0; !ret && *list;) {
		char *end = list + first_of_list(list), *name = list;

		list = end + !!*end;
		*end = '\0';
		name = pt_trim(name);
		ret = *name ? try_events(selector, name) : 0;
		if (ret > 0)
			ret = pt_plan_add_unknown(selector->plan, name, pmutab_error());
	}
	return ret;
}

static int add_if_named(struct pmutab_plan *plan, const char *name)
{
	struct pt_pmu *cpu = pt_catalog_pmu(plan->catalog, "cpu");
	struct pt_alias alias;

	return cpu && !pt_pmu_alias(cpu, name, &alias) ? pt_plan_add_events(plan, name) : 0;
}

static int add_perfs_events(struct pmutab_plan *plan)
{
	int err = pt_plan_add_events(plan, plan->info.cpus ? "cpu-clock" : "task-clock");

	err = err ?: pt_plan_add_events(plan, "context-switches,cpu-migrations,page-faults,cycles");
	err = err ?: add_if_named(plan, "stalled-cycles-frontend");
	err = err ?: add_if_named(plan, "stalled-cycles-backend");
	err = err ?: pt_plan_add_events(plan, "instructions,branches,branch-misses");
	return err ?: pt_plan_add_default_topdown(plan);
}

static int add_topdown(struct pmutab_plan *plan, const char *text)
{
	uint64_t level;

	if (!pt_parse_u64(text, &level) || level > INT_MAX)
		return pt_fail(-EINVAL, "'%s' is not a level of topdown", text);
	return pt_plan_add_topdown(plan, (int)level);
}

static int add_each_cgroup(struct selector *selector, const char *name)
{
	const char **added = pt_append(&selector->each_cgroup, &selector->nr_each_cgroup);

	if (!added)
		return -ENOMEM;
	*added = name;
	return 0;
}

/* @text is the plan's own copy. */
static int take_item(struct selector *selector, enum pmutab_item kind, char *text)
{
	struct pmutab_plan *plan = selector->plan;
	int ret = 0;

	switch (kind) {
	case PMUTAB_EVENTS:
	case PMUTAB_DETAIL_EVENTS:
		selector->last_list = plan->nr_evsels;
		return add_events(selector, text);
	case PMUTAB_FILTER:
		return set_filter(selector, text);
	case PMUTAB_CGROUPS:
		return set_cgroups(selector, text);
	case PMUTAB_METRICS:
		return pt_plan_add_metrics(plan, text);
	case PMUTAB_FORMULA:
		return pt_plan_define_metric(plan, text);
	case PMUTAB_METRICS_FILE:
		return pt_plan_add_metrics_file(plan, text);
	case PMUTAB_TOPDOWN:
		return add_topdown(plan, text);
	case PMUTAB_CPUS:
		plan->info.cpus = text;
		plan->system_wide = !strcmp(text, "all");
		plan->cpu_list = plan->system_wide ? NULL : text;
		break;
	case PMUTAB_CORE_TYPE:
		return pt_plan_choose_core(plan, text);
	case PMUTAB_PMU_FILTER:
		plan->pmu_filter = text;
		break;
	case PMUTAB_EACH_CGROUP:
		return add_each_cgroup(selector, text);
	case PMUTAB_DEFAULT_EVENTS:
		if (!plan->nr_evsels && !plan->nr_metrics)
			ret = *text ? add_events(selector, text) : add_perfs_events(plan);
		break;
	case PMUTAB_EVENT_ONCE:
		ret = pt_plan_operand(plan, text, false);
		break;
	}
	return ret < 0 ? ret : 0;
}

/* Takes the items of some @kinds, in the order in which they were given. */
static int take(struct selector *selector, unsigned int kinds)
{
	const struct pt_item *item;

	pt_for_each(item, selector->request->items, selector->request->nr_items) {
		char *text;
		int err;

		if (!(kinds & 1U << item->kind))
			continue;
		text = pt_strdup(&selector->plan->arena, item->text);
		err = text ? take_item(selector, item->kind, text) : -ENOMEM;
		if (err)
			return err;
	}
	return 0;
}

static int take_metrics(struct selector *selector, uint64_t flags)
{
	/* Definitions come first, so that a list of metrics can name them wherever it stands. */
	int err =
		take(selector, KIND(FORMULA) | KIND(METRICS_FILE)) ?: take(selector, KIND(METRICS));

	if (!err && flags & PMUTAB_REQUEST_TRANSACTIONS)
		err = pt_plan_add_transactions(selector->plan);
	if (!err && flags & PMUTAB_REQUEST_SMI_COST)
		err = pt_plan_add_smi_cost(selector->plan);
	if (err)
		return err;
	err = take(selector, KIND(TOPDOWN));
	/* Shares that were saved need no formulas. */
	return err != -ENOMEM && pt_has_saved_metrics(selector->request) ? 0 : err;
}

int pt_plan_select(struct pmutab_plan *plan, const struct pmutab_request *request)
{
	struct selector selector = { plan, request };
	uint64_t flags = request->flags;
	int err;

	if (flags & PMUTAB_REQUEST_USER && flags & PMUTAB_REQUEST_KERNEL)
		return pt_fail(-EINVAL, "a request cannot be for user space and the kernel alone");
	if (flags & (PMUTAB_REQUEST_USER | PMUTAB_REQUEST_KERNEL))
		plan->default_exclude =
			flags & PMUTAB_REQUEST_USER ? PT_EXCLUDE_KERNEL : PT_EXCLUDE_USER;
	plan->split_cores = flags & PMUTAB_REQUEST_SPLIT_CORES;
	plan->split_uncore = flags & PMUTAB_REQUEST_SPLIT_UNCORE;
	plan->no_thresholds = flags & PMUTAB_REQUEST_NO_THRESHOLDS;
	plan->time_rates = flags & PMUTAB_REQUEST_TIME_RATES;
	err = take(&selector, KIND(CPUS) | KIND(CORE_TYPE) | KIND(PMU_FILTER) | KIND(EACH_CGROUP));
	if (!err && request->nr_saved)
		err = pt_plan_add_saved(plan, request);
	err = err ?: take(&selector, KIND(EVENTS) | KIND(FILTER) | KIND(CGROUPS));
	if (!err && selector.nr_with_cgroup)
		err = selector.nr_each_cgroup ?
			      pt_fail(-EINVAL, "-G and --for-each-cgroup cannot be used together") :
			      pass_cgroups_to_operands(plan);
	err = err ?: take_metrics(&selector, flags);
	err = err ?: take(&selector, KIND(DEFAULT_EVENTS)) ?: take(&selector, KIND(DETAIL_EVENTS));
	if (!err && flags & PMUTAB_REQUEST_RATIOS)
		err = pt_plan_add_ratios(plan);
	if (!err && request->nr_saved)
		err = pt_plan_finish_saved(plan, request);
	err = err ?: pt_plan_repeat_by_cgroup(plan, selector.each_cgroup, selector.nr_each_cgroup);
	free(selector.each_cgroup);
	return err ?: take(&selector, KIND(EVENT_ONCE));
}
