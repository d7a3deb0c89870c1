// SPDX-License-Identifier: GPL-2.0-only
/* Turns a sheet into a plan and a tally, as if its events had just been counted. */
#include <math.h>
#include <stdlib.h>

#include "base/sysroot.h"
#include "base/text.h"
#include "names.h"
#include "plan/bind.h"
#include "report.h"

/* A scale that is worked out from one row is no surer than this. */
#define SCALE_TOLERANCE 0.01

/* The scales that the kernel gives these units wherever it uses them. */
static const struct {
	char unit[8];
	double scale;
} usual_scales[] = {
	{ "msec", 1e-6 },
	{ "Joules", 0x1p-32 },
	{ "MiB", 0x1p-14 },
};

static bool has_series(const struct sheet *sheet, const char *start)
{
	for (int i = 0; i < sheet->nr_series; i++)
		if (pt_starts_with_any_case(sheet->series[i].name, start))
			return true;
	return false;
}

bool counts_whole_cpus(const struct report *report)
{
	const struct sheet *sheet = &report->sheet;
	enum pmutab_aggregation kind = scope_kind(&sheet->places->scope);

	if (report->options.system_wide ||
	    (kind != PMUTAB_AGGR_GLOBAL && kind != PMUTAB_AGGR_THREAD))
		return true;
	return kind == PMUTAB_AGGR_GLOBAL && has_series(sheet, "cpu-clock") &&
	       !has_series(sheet, "task-clock");
}

static double scale_of(const struct series *series, const struct pt_event *event)
{
	if (event->scale != 1)
		return event->scale;
	if (series->scale > 0 && fabs(series->scale - 1) > SCALE_TOLERANCE)
		return series->scale;
	for (size_t i = 0; i < ARRAY_SIZE(usual_scales); i++)
		if (!pt_casecmp(series->unit, usual_scales[i].unit))
			return usual_scales[i].scale;
	return 1;
}

static bool is_summed(const struct sheet *sheet, const struct series *series)
{
	return series->sum >= 0 && sheet->series[series->sum].nr_shares > 1;
}

static int add_event(struct report *report, int index)
{
	const struct series *series = &report->sheet.series[index];
	struct pmutab_plan *plan = &report->view.plan;
	bool one_kind = is_summed(&report->sheet, series) ||
			(series->sum >= 0 && pt_starts_with_any_case(series->name, "cpu_"));
	int err = add_saved_event(plan, series->name, one_kind);
	struct pt_evsel *evsel;

	if (err)
		return err;
	report->view.event_of[index] = plan->nr_evsels - 1;
	evsel = &plan->evsels[plan->nr_evsels - 1];
	evsel->event.scale = scale_of(series, &evsel->event);
	evsel->event.unit = series->unit;
	evsel->cgroup = series->cgroup;
	evsel->event.note = series->note;
	return 0;
}

static bool same_cgroup(const struct series *series, const char *cgroup)
{
	return !strcmp(series->cgroup ?: "", cgroup ?: "");
}

static int add_metrics(struct report *report)
{
	const struct report_options *options = &report->options;
	struct pmutab_plan *plan = &report->view.plan;
	int err = 0;

	/* The user's own come first, since they may set literals for the rest. */
	for (int named = 0; named <= 1; named++)
		for (int i = 0; i < options->nr_metrics && !err; i++)
			if ((options->metrics[i].add == pt_plan_add_metrics) == named)
				err = options->metrics[i].add(plan, options->metrics[i].argument);
	if (!err && options->topdown)
		err = pt_plan_add_topdown(plan, options->topdown_level);
	return err;
}

/* Each cgroup gets its own metrics, which see its events alone. */
static int add_cgroup(struct report *report, const char *cgroup)
{
	const struct sheet *sheet = &report->sheet;
	struct pmutab_plan *plan = &report->view.plan;
	int err = 0;

	plan->formulas->first_event = plan->nr_evsels;
	plan->formulas->first_metric = plan->nr_metrics;
	for (int i = 0; i < sheet->nr_series && !err; i++) {
		const struct series *series = &sheet->series[i];

		if (!same_cgroup(series, cgroup))
			continue;
		if (series->is_sum && (series->nr_shares < 2 || report->options.no_merge))
			continue;
		err = add_event(report, i);
	}
	return err ?: add_metrics(report);
}

/* The shares of a sum have no rows or rates. Their ratios remain, but not in perf's layouts. */
static void hide_shares(struct report *report)
{
	const struct sheet *sheet = &report->sheet;
	struct pmutab_plan *plan = &report->view.plan;
	int nr = 0;

	for (int i = 0; i < sheet->nr_series; i++)
		if (is_summed(sheet, &sheet->series[i]))
			plan->evsels[report->view.event_of[i]].hidden = true;
	for (int i = 0; i < plan->nr_metrics; i++) {
		struct pt_metric *metric = plan->metrics[i];
		bool of_share = plan->evsels[metric->beside].hidden && !metric->asked_for;

		metric->minor |= of_share;
		if (!of_share || !pt_metric_is_rate(metric))
			plan->metrics[nr++] = metric;
	}
	plan->nr_metrics = nr;
}

static int add_cgroups(struct report *report)
{
	const struct sheet *sheet = &report->sheet;
	struct index seen = { 0 };
	int err = 0;

	for (int i = 0; i < sheet->nr_series && !err; i++) {
		int before = seen.nr;
		int number = index_add(&seen, sheet->series[i].cgroup ?: "");

		if (number == before)
			err = add_cgroup(report, sheet->series[i].cgroup);
		else if (number < 0)
			err = number;
	}
	index_free(&seen);
	return err;
}

static int make_plan(struct report *report)
{
	struct view *view = &report->view;
	struct pmutab_plan *plan = &view->plan;
	int err;

	pt_plan_free(plan);
	pt_plan_init(plan, report->catalog);
	plan->time_rates = report->results.style != RESULTS_ROWS;
	plan->system_wide = counts_whole_cpus(report);
	view->event_of = pt_alloc(&plan->arena, report->sheet.nr_series, sizeof(int));
	if (!view->event_of || !pt_plan_formulas(plan))
		return -ENOMEM;
	memset(view->event_of, -1, report->sheet.nr_series * sizeof(int));
	plan->formulas->recorded = true;
	err = add_cgroups(report) ?: pt_plan_add_ratios(plan);
	if (!err && !report->options.no_merge)
		hide_shares(report);
	for (int i = 0; i < plan->nr_notes && !err; i++)
		err = report_note(report, plan->notes[i]);
	return err ?: pt_plan_freeze(plan);
}

static bool is_within(const struct pmutab_location *at, enum pmutab_aggregation mode)
{
	switch (mode) {
	case PMUTAB_AGGR_CPU:
		return at->cpu >= 0;
	case PMUTAB_AGGR_CORE:
		return at->core >= 0;
	case PMUTAB_AGGR_DIE:
		return at->die >= 0;
	case PMUTAB_AGGR_SOCKET:
		return at->socket >= 0;
	case PMUTAB_AGGR_NODE:
		return at->node >= 0;
	default:
		return mode == PMUTAB_AGGR_GLOBAL;
	}
}

/* perf does not save where a CPU sits. */
static int locate(struct report *report, const struct pmutab_scope *scope,
		  struct pmutab_location *at)
{
	const char *root = report->catalog->root;

	*at = scope->at;
	if (is_within(at, report->options.aggregation))
		return 0;
	if (at->cpu < 0 || report->options.aggregation == PMUTAB_AGGR_THREAD)
		return pt_fail(-EINVAL,
			       "the counts were saved for '%s', and cannot be split that way",
			       scope->label);
	if (!pt_sys_exists(root, "/sys/devices/system/cpu/cpu%d", at->cpu))
		return pt_fail(-ENOENT,
			       "where CPU %d sits was not saved, and %s has no such CPU; %s",
			       at->cpu, root ?: "this machine",
			       "give a copy of that machine's /sys with --sysroot");
	pt_locate_cpu(root, at->cpu, at);
	return root ? 0 :
		      report_note(
			      report,
			      "where the CPUs sit was not saved, so this machine's topology is used");
}

static int regroup(struct report *report, struct pmutab_scope **scopes)
{
	const struct sheet *sheet = &report->sheet;
	struct view *view = &report->view;
	struct pmutab_location *places =
		pt_alloc(&view->scopes_arena, sheet->nr_present, sizeof(*places));
	int ret = places ? 0 : -ENOMEM;

	for (int i = 0; i < sheet->nr_present && !ret; i++)
		ret = locate(report, &present_place(sheet, i)->scope, &places[i]);
	if (ret)
		return ret;
	ret = pt_scopes_build(&view->scopes_arena, view->aggregation, places, sheet->nr_present,
			      scopes, view->scope_of);
	for (int i = 0; i < sheet->nr_present && ret > 0; i++)
		(*scopes)[view->scope_of[i]].nr_cpus += present_place(sheet, i)->scope.nr_cpus - 1;
	return ret;
}

/* The totals of stat --regions are for no thread, and it is the regions after them that are meant. */
static bool stays_as_saved(const struct report *report, enum pmutab_aggregation saved)
{
	if (!report->options.regroup)
		return true;
	return report->options.aggregation == PMUTAB_AGGR_THREAD &&
	       (saved == PMUTAB_AGGR_THREAD ||
		(saved == PMUTAB_AGGR_GLOBAL && report->sheet.series->has_raw));
}

/* Gives their number. */
static int make_scopes(struct report *report, struct pmutab_scope **scopes)
{
	const struct report_options *options = &report->options;
	const struct sheet *sheet = &report->sheet;
	struct view *view = &report->view;
	enum pmutab_aggregation saved = scope_kind(&sheet->places->scope);

	view->aggregation = stays_as_saved(report, saved) ? saved : options->aggregation;
	view->scope_of = pt_alloc(&view->scopes_arena, sheet->nr_present, sizeof(int));
	if (!view->scope_of)
		return -ENOMEM;
	if (!stays_as_saved(report, saved))
		return regroup(report, scopes);
	*scopes = pt_alloc(&view->scopes_arena, sheet->nr_present, sizeof(**scopes));
	if (!*scopes)
		return -ENOMEM;
	for (int i = 0; i < sheet->nr_present; i++) {
		(*scopes)[i] = present_place(sheet, i)->scope;
		if (options->sum && (scope_kind(&(*scopes)[i]) == PMUTAB_AGGR_GLOBAL) !=
					    (saved == PMUTAB_AGGR_GLOBAL))
			return pt_fail(
				-EINVAL,
				"only some of the counts were saved by scope; add --global to sum them all");
		view->scope_of[i] = i;
	}
	return sheet->nr_present;
}

static int update(struct report *report)
{
	const struct sheet *sheet = &report->sheet;
	struct view *view = &report->view;
	struct pmutab_scope *scopes = NULL;
	int ret;

	if (view->nr_series == sheet->nr_series && view->turnover == sheet->turnover)
		return 0;
	pmutab_rows_free(view->rows);
	view->rows = NULL;
	pt_arena_free(&view->scopes_arena);
	ret = view->nr_series == sheet->nr_series ? 0 : make_plan(report);
	ret = ret ?: make_scopes(report, &scopes);
	if (ret < 0)
		return ret;
	view->spreads = pt_alloc(&view->scopes_arena, (size_t)ret * view->plan.nr_evsels,
				 sizeof(*view->spreads));
	view->nr_series = sheet->nr_series;
	view->turnover = sheet->turnover;
	ret = view->spreads ? pmutab_rows_new(&view->plan, scopes, ret, &view->rows) : -ENOMEM;
	view->tally = ret ? NULL : pmutab_rows_table(view->rows);
	return ret;
}

static void add_cell(struct view *view, int scope, int index, const struct cell *cell)
{
	const struct pt_evsel *evsel = &view->plan.evsels[index];
	struct pmutab_count *total = &pmutab_table_counts(view->tally, scope)[index];
	struct pmutab_count count = cell->count;
	double whole = count.value / evsel->event.scale + 0.5;

	if (evsel->event.scale != 1) {
		count.whole = whole >= 0 && whole < 0x1p64 ? (uint64_t)whole : 0;
		if (count.state == PMUTAB_EXACT)
			count.sum.raw = count.whole;
	}
	/* The spread of a sum cannot be had from its parts'. */
	view->spreads[total - view->tally->counts] = total->sources ? NAN : cell->spread;
	/* The elapsed time is one figure, however many scopes it was printed in. */
	if (evsel->event.encodings->type != PT_TYPE_TOOL)
		pt_count_add(total, &count);
	else if (!total->sources || !pt_has_value(total->state))
		*total = count;
}

/* With none left, perf's layouts must lose the field, or it would read as 0%. */
static bool has_spreads(const struct view *view)
{
	for (size_t i = 0; i < pt_table_nr_counts(view->tally); i++)
		if (view->tally->counts[i].sources && !isnan(view->spreads[i]))
			return true;
	return false;
}

int view_evaluate(struct report *report, uint64_t elapsed)
{
	const struct sheet *sheet = &report->sheet;
	struct view *view = &report->view;
	int err = update(report);

	if (err)
		return err;
	pmutab_rows_clear(view->rows);
	view->tally->elapsed = elapsed;
	for (int i = 0; i < sheet->nr_present; i++) {
		const struct place *place = present_place(sheet, i);

		for (int j = 0; j < place->nr_cells; j++)
			if (place->cells[j].count.sources && view->event_of[j] >= 0)
				add_cell(view, view->scope_of[i], view->event_of[j],
					 &place->cells[j]);
	}
	view->tally->spreads = has_spreads(view) ? view->spreads : NULL;
	pmutab_rows_evaluate(view->rows);
	return 0;
}

void view_free(struct view *view)
{
	pmutab_rows_free(view->rows);
	view->rows = NULL;
	pt_plan_free(&view->plan);
	pt_arena_free(&view->scopes_arena);
	*view = (struct view){ 0 };
}
