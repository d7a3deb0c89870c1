// SPDX-License-Identifier: GPL-2.0-only
/* Gives saved counts a plan and rows, as if their events had just been counted. */
#include <math.h>
#include <stdlib.h>

#include "base/sysroot.h"
#include "base/text.h"
#include "report.h"

static enum pmutab_aggregation kind_of(const struct pmutab_scope *scope)
{
	static const enum pmutab_aggregation finest_first[] = {
		PMUTAB_AGGR_CPU, PMUTAB_AGGR_CORE,   PMUTAB_AGGR_CLUSTER, PMUTAB_AGGR_LAST_CACHE,
		PMUTAB_AGGR_DIE, PMUTAB_AGGR_SOCKET, PMUTAB_AGGR_NODE,
	};

	for (size_t i = 0; i < ARRAY_SIZE(finest_first); i++)
		if (pt_is_located(&scope->at, finest_first[i]))
			return finest_first[i];
	return strcmp(scope->label, "all") ? PMUTAB_AGGR_THREAD : PMUTAB_AGGR_GLOBAL;
}

static bool has_event(const struct counts *counts, const char *part)
{
	for (int i = 0; i < counts->nr_events; i++)
		if (strcasestr(counts->events[i].name, part))
			return true;
	return false;
}

bool counts_whole_cpus(const struct report *report)
{
	const struct counts *counts = &report->counts;
	enum pmutab_aggregation kind = kind_of(&counts->scopes->scope);

	if (report->options.system_wide || report->frame.whole_cpus ||
	    (kind != PMUTAB_AGGR_GLOBAL && kind != PMUTAB_AGGR_THREAD))
		return true;
	return kind == PMUTAB_AGGR_GLOBAL && has_event(counts, "cpu-clock") &&
	       !has_event(counts, "task-clock");
}

int report_request(const struct report *report, struct pmutab_request **request)
{
	const struct report_options *options = &report->options;
	bool is_rows = report->results.style == RESULTS_ROWS;
	uint64_t flags = PMUTAB_REQUEST_RATIOS;
	int err = pmutab_request_new(request);

	for (int i = 0; i < options->nr_items && !err; i++)
		err = pmutab_request_add(*request, options->items[i].kind, options->items[i].text);
	if (!err && options->topdown)
		err = pmutab_request_add(*request, PMUTAB_TOPDOWN, options->topdown);
	if (err)
		return err;
	if (options->presets)
		flags |= PMUTAB_REQUEST_SAVED_PRESETS;
	return pmutab_request_set(*request, is_rows ? flags : flags | PMUTAB_REQUEST_TIME_RATES);
}

static int add_event(const struct report *report, const struct saved_event *event,
		     struct pmutab_request *request)
{
	struct pmutab_saved_event saved = { sizeof(saved), event->name,	 event->unit,
					    event->note,   event->scale, event->group };
	bool is_summed = event->sum >= 0 && report->counts.events[event->sum].nr_parts > 1;

	if (is_summed || (event->sum >= 0 && pt_starts_with_any_case(event->name, "cpu_")))
		saved.flags |= PMUTAB_SAVED_ONE_CORE;
	if (is_summed && !report->options.no_merge)
		saved.flags |= PMUTAB_SAVED_HIDDEN;
	if (event->is_share)
		saved.flags |= PMUTAB_SAVED_METRIC;
	return pmutab_request_add_saved(request, &saved);
}

/* In the order in which they were saved. */
static int add_events(struct report *report, struct pmutab_request *request)
{
	const struct counts *counts = &report->counts;
	int *column_of = report->evaluation.column_of, nr_columns = 0, err = 0;
	int *by_position = column_of + counts->nr_events;

	memset(column_of, -1, (2 * (size_t)counts->nr_events + 1) * sizeof(int));
	for (int i = 0; i < counts->nr_events; i++)
		by_position[counts->events[i].position] = i;
	for (int position = 1; position <= counts->nr_events && !err; position++) {
		int index = by_position[position];
		const struct saved_event *event = index < 0 ? NULL : &counts->events[index];

		if (!event || (event->is_sum && (event->nr_parts < 2 || report->options.no_merge)))
			continue;
		column_of[index] = nr_columns++;
		err = add_event(report, event, request);
	}
	return err;
}

static int build_plan(struct report *report, bool add_topdown)
{
	struct pmutab_request *request;
	int err = report_request(report, &request) ?: add_events(report, request);

	if (!err && add_topdown)
		err = pmutab_request_add(request, PMUTAB_TOPDOWN, "0");
	if (!err && counts_whole_cpus(report))
		err = pmutab_request_add(request, PMUTAB_CPUS, "all");
	if (!err && report->evaluation.time_is_rough)
		err = pmutab_request_set(request, PMUTAB_REQUEST_ROUGH_TIME);
	err = err ?: pmutab_plan_build(report->catalog, request, &report->evaluation.plan);
	pmutab_request_free(request);
	return err;
}

static int make_plan(struct report *report)
{
	struct evaluation *evaluation = &report->evaluation;
	const struct pmutab_plan_info *info;
	/* Only the tree has room for level 2 in text. */
	bool wants_tree = !report->options.topdown && report->results.style == RESULTS_TEXT &&
			  has_event(&report->counts, "topdown-heavy-ops");
	int err;

	pmutab_plan_free(evaluation->plan);
	evaluation->plan = NULL;
	free(evaluation->column_of);
	evaluation->column_of = calloc(2 * (size_t)report->counts.nr_events + 1, sizeof(int));
	if (!evaluation->column_of)
		return pt_nomem();
	err = build_plan(report, wants_tree);
	if (err && wants_tree)
		err = build_plan(report, false);
	if (err)
		return err;
	info = pmutab_plan_info(evaluation->plan);
	for (int i = 0; i < info->nr_notes && !err; i++)
		err = report_note(report, info->notes[i]);
	return err;
}

/* perf does not save where a CPU sits. */
static int locate(struct report *report, struct pmutab_scope *scope)
{
	const char *root = report->options.shared.catalog.sysroot;
	int cpu = scope->at.cpu, err;

	if (pt_is_located(&scope->at, report->options.aggregation))
		return 0;
	if (cpu < 0 || report->options.aggregation == PMUTAB_AGGR_THREAD)
		return pt_fail(-EINVAL,
			       "the counts were saved for '%s', and cannot be split that way",
			       scope->label);
	if (!pt_sys_exists(root, "/sys/devices/system/cpu/cpu%d", cpu))
		return pt_fail(
			-ENOENT,
			"the file does not say where CPU %d sits, and %s has no such CPU; %s", cpu,
			root ?: "this machine",
			"give a copy of that machine's /sys with --sysroot");
	err = pt_locate_cpu_for(root, cpu, report->options.aggregation, &scope->at);
	if (err || root)
		return err;
	return report_note(
		report,
		"the file does not say where the CPUs sit, so this machine's topology is used");
}

static int by_cgroup(const void *first, const void *second, void *context)
{
	const struct pmutab_scope *scopes = context;
	int a = *(const int *)first, b = *(const int *)second;

	return strcmp(scopes[a].cgroup ?: "", scopes[b].cgroup ?: "") ?: a - b;
}

/* Sums the @nr scopes of @saved that @order lists, which are of one cgroup. Gives their number. */
static int regroup_cgroup(struct evaluation *evaluation, const struct pmutab_scope *saved,
			  const int *order, int nr, int nr_before)
{
	struct pmutab_location *places = pt_alloc(&evaluation->arena, nr, sizeof(*places));
	int *sum_of = pt_alloc(&evaluation->arena, nr, sizeof(*sum_of)), ret;
	struct pmutab_scope *sums;

	if (!places || !sum_of)
		return -ENOMEM;
	for (int i = 0; i < nr; i++)
		places[i] = saved[order[i]].at;
	ret = pt_scopes_build(&evaluation->arena, evaluation->aggregation, places, nr, &sums,
			      sum_of);
	for (int i = 0; i < nr && ret > 0; i++) {
		sums[sum_of[i]].nr_cpus += saved[order[i]].nr_cpus - 1;
		sums[sum_of[i]].cgroup = saved[order[i]].cgroup;
		evaluation->scopes[nr_before + sum_of[i]] = sums[sum_of[i]];
		evaluation->scope_of[order[i]] = nr_before + sum_of[i];
	}
	return ret;
}

static int regroup(struct report *report)
{
	struct evaluation *evaluation = &report->evaluation;
	int nr = report->counts.nr_present, nr_sums = 0, ret = 0;
	struct pmutab_scope *saved = evaluation->scopes;
	int *order = pt_alloc(&evaluation->arena, nr, sizeof(*order));

	evaluation->scopes = pt_alloc(&evaluation->arena, nr, sizeof(*saved));
	if (!order || !evaluation->scopes)
		return -ENOMEM;
	for (int i = 0; i < nr && !ret; i++) {
		order[i] = i;
		ret = locate(report, &saved[i]);
	}
	qsort_r(order, nr, sizeof(*order), by_cgroup, saved);
	for (int first = 0, end = 0; first < nr && ret >= 0; first = end, nr_sums += ret) {
		while (end < nr &&
		       !strcmp(saved[order[end]].cgroup ?: "", saved[order[first]].cgroup ?: ""))
			end++;
		ret = regroup_cgroup(evaluation, saved, order + first, end - first, nr_sums);
	}
	return ret < 0 ? ret : nr_sums;
}

/* The totals of stat --regions are for no thread, and it is the regions after them that are meant. */
static bool stays_as_saved(const struct report *report, enum pmutab_aggregation saved)
{
	if (!report->options.regroup)
		return true;
	return report->options.aggregation == PMUTAB_AGGR_THREAD &&
	       (saved == PMUTAB_AGGR_THREAD ||
		(saved == PMUTAB_AGGR_GLOBAL && report->counts.events->has_raw));
}

/* Gives their number. */
static int make_scopes(struct report *report)
{
	const struct counts *counts = &report->counts;
	struct evaluation *evaluation = &report->evaluation;
	enum pmutab_aggregation saved = kind_of(&counts->scopes->scope);
	bool stays = stays_as_saved(report, saved);

	evaluation->aggregation = stays ? saved : report->options.aggregation;
	evaluation->scope_of = pt_alloc(&evaluation->arena, counts->nr_present, sizeof(int));
	evaluation->scopes =
		pt_alloc(&evaluation->arena, counts->nr_present, sizeof(*evaluation->scopes));
	if (!evaluation->scope_of || !evaluation->scopes)
		return -ENOMEM;
	for (int i = 0; i < counts->nr_present; i++) {
		evaluation->scopes[i] = present_scope(counts, i)->scope;
		evaluation->scope_of[i] = i;
		if (stays && report->options.sum &&
		    (kind_of(&evaluation->scopes[i]) == PMUTAB_AGGR_GLOBAL) !=
			    (saved == PMUTAB_AGGR_GLOBAL))
			return pt_fail(
				-EINVAL,
				"only some of the counts were saved by scope; add --global to sum them all");
	}
	return stays ? counts->nr_present : regroup(report);
}

static int update(struct report *report, bool time_is_rough)
{
	const struct counts *counts = &report->counts;
	struct evaluation *evaluation = &report->evaluation;
	bool same_plan = evaluation->nr_events == counts->nr_events &&
			 evaluation->time_is_rough == time_is_rough;
	int ret;

	if (same_plan && evaluation->turnover == counts->turnover)
		return 0;
	pmutab_rows_free(evaluation->rows);
	evaluation->rows = NULL;
	pt_arena_free(&evaluation->arena);
	evaluation->time_is_rough = time_is_rough;
	ret = (same_plan ? 0 : make_plan(report)) ?: make_scopes(report);
	ret = ret < 0 ?
		      ret :
		      pmutab_rows_new(evaluation->plan, evaluation->scopes, ret, &evaluation->rows);
	if (ret)
		return ret;
	evaluation->table = pmutab_rows_table(evaluation->rows);
	evaluation->spreads = pt_alloc(&evaluation->arena, pt_table_nr_counts(evaluation->table),
				       sizeof(*evaluation->spreads));
	evaluation->nr_events = counts->nr_events;
	evaluation->turnover = counts->turnover;
	return evaluation->spreads ? 0 : -ENOMEM;
}

static void add_count(struct evaluation *evaluation, const struct saved_event *saved, int scope,
		      int column, const struct saved_count *now)
{
	struct pmutab_table *table = evaluation->table;
	const struct pmutab_plan_event *event = table->plan->events[column];
	struct pmutab_count *total = &pmutab_table_counts(table, scope)[column];
	struct pmutab_count count = now->count;

	if (event->scale != 1) {
		double whole = count.value / event->scale + 0.5;

		count.whole = whole >= 0 && whole < 0x1p64 ? (uint64_t)whole : 0;
		if (count.state == PMUTAB_EXACT)
			count.sum.raw = count.whole;
	}
	/* The spread of a sum cannot be had from its parts'. */
	evaluation->spreads[total - table->counts] = total->sources ? NAN : now->spread;
	/* The elapsed time is one figure, however many scopes it was printed in. */
	if (!total->sources || (event->measured && !pt_has_value(total->state)))
		*total = count;
	else if (!event->measured)
		counts_add(saved, total, &count);
}

int report_evaluate(struct report *report, uint64_t elapsed, bool time_is_rough)
{
	const struct counts *counts = &report->counts;
	struct evaluation *evaluation = &report->evaluation;
	int err = update(report, time_is_rough);
	struct pmutab_table *table = evaluation->table;

	if (err)
		return err;
	pmutab_rows_clear(evaluation->rows);
	table->elapsed = elapsed;
	for (int i = 0; i < counts->nr_present; i++) {
		const struct saved_scope *scope = present_scope(counts, i);

		for (int j = 0; j < scope->nr_cells; j++)
			if (scope->cells[j].now.count.sources && evaluation->column_of[j] >= 0)
				add_count(evaluation, &counts->events[j], evaluation->scope_of[i],
					  evaluation->column_of[j], &scope->cells[j].now);
	}
	/* With no spread left, perf's layouts must lose the field, or it would read as 0%. */
	table->spreads = NULL;
	for (size_t i = 0; i < pt_table_nr_counts(table) && !table->spreads; i++)
		if (table->counts[i].sources && !isnan(evaluation->spreads[i]))
			table->spreads = evaluation->spreads;
	pmutab_rows_evaluate(evaluation->rows);
	return 0;
}

void evaluation_free(struct evaluation *evaluation)
{
	pmutab_rows_free(evaluation->rows);
	pmutab_plan_free(evaluation->plan);
	pt_arena_free(&evaluation->arena);
	free(evaluation->column_of);
	*evaluation = (struct evaluation){ 0 };
}
