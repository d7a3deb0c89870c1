// SPDX-License-Identifier: LGPL-2.1-only
#include <math.h>
#include <stdlib.h>

#include "plan/tally.h"

#define COLUMN(name) PT_COLUMN_BIT(PT_COL_##name)

/* What differs between the rows of one kind in one scope. */
#define RESULT_COLUMNS                                                                  \
	(COLUMN(NAME) | COLUMN(VALUE) | COLUMN(UNIT) | COLUMN(STATE) | COLUMN(REASON) | \
	 COLUMN(CGROUP))
#define COUNT_COLUMNS                                                                      \
	(RESULT_COLUMNS | COLUMN(RAW) | COLUMN(ENABLED) | COLUMN(RUNNING) | COLUMN(NOTE) | \
	 COLUMN(SPREAD))
#define METRIC_COLUMNS (RESULT_COLUMNS | COLUMN(COVERAGE))
#define RANGE_COLUMNS (COLUMN(MINIMUM) | COLUMN(MEAN) | COLUMN(MAXIMUM))

const struct pt_column pt_result_columns[PT_NR_RESULT_COLUMNS] = {
	[PT_COL_KIND] = { "kind" },
	[PT_COL_NAME] = { "name", "Name" },
	[PT_COL_SCOPE] = { "scope", "Scope" },
	[PT_COL_TIME] = { "time", "Time", 3 },
	[PT_COL_VALUE] = { "value", "Value", 2 },
	[PT_COL_UNIT] = { "unit", "Unit" },
	[PT_COL_STATE] = { "state", "State" },
	[PT_COL_REASON] = { "reason", "Reason" },
	[PT_COL_RAW] = { "raw" },
	[PT_COL_ENABLED] = { "enabled" },
	[PT_COL_RUNNING] = { "running" },
	[PT_COL_COVERAGE] = { "coverage" },
	[PT_COL_ELAPSED] = { "elapsed" },
	[PT_COL_NOTE] = { "note" },
	[PT_COL_CGROUP] = { "cgroup" },
	[PT_COL_RUN] = { "run" },
	[PT_COL_SPREAD] = { "spread" },
	[PT_COL_CORE] = { "core" },
	[PT_COL_DIE] = { "die" },
	[PT_COL_SOCKET] = { "socket" },
	[PT_COL_NODE] = { "node" },
	[PT_COL_REGION] = { "region" },
	[PT_COL_CALLS] = { "calls" },
	[PT_COL_THREAD] = { "thread" },
	[PT_COL_RANK] = { "rank" },
	[PT_COL_HOST] = { "host" },
	[PT_COL_PID] = { "pid" },
	[PT_COL_RANKS] = { "ranks" },
	[PT_COL_MINIMUM] = { "minimum" },
	[PT_COL_MEAN] = { "mean" },
	[PT_COL_MAXIMUM] = { "maximum" },
	[PT_COL_SLOWEST_RANK] = { "slowest_rank" },
};

int pt_tally_init(struct pt_tally *tally, const struct pt_plan *plan, const struct pt_scope *scopes,
		  int nr_scopes)
{
	*tally = (struct pt_tally){
		.plan = plan,
		.scopes = scopes,
		.nr_scopes = nr_scopes,
		.time = NAN,
		.counts = calloc(nr_scopes ?: 1, (plan->events.nr ?: 1) * sizeof(*tally->counts)),
		.values = calloc(nr_scopes ?: 1, (plan->nr_metrics ?: 1) * sizeof(*tally->values)),
	};
	if (tally->counts && tally->values)
		return 0;
	pt_tally_free(tally);
	return pt_nomem();
}

void pt_tally_clear(struct pt_tally *tally)
{
	memset(tally->counts, 0, pt_tally_nr_counts(tally) * sizeof(*tally->counts));
}

void pt_tally_free(struct pt_tally *tally)
{
	free(tally->counts);
	free(tally->values);
	*tally = (struct pt_tally){ 0 };
}

/* A preset is a count, so it takes the times, or the lack of a value, of its worst operand. */
static struct pt_count preset_count(const struct pt_metric *formula, const struct pt_inputs *inputs)
{
	struct pt_count count = { 0 };
	struct pt_value value;

	pt_metric_evaluate(formula, inputs, &value);
	if (value.absent)
		return (struct pt_count){ 0 };
	for (int i = 0; i < formula->nr_operands; i++) {
		const struct pt_count *operand = &inputs->counts[formula->operands[i]];

		if (!operand->sources)
			continue;
		if (!pt_has_value(value.state) && !pt_has_value(operand->state))
			return *operand;
		if (!count.sum.enabled || pt_coverage(&operand->sum) < pt_coverage(&count.sum))
			count.sum = operand->sum;
		count.sources = 1;
	}
	if (!count.sources && formula->nr_operands)
		return count;
	count.sources = 1;
	count.state = value.state;
	count.reason = value.reason;
	if (!pt_has_value(value.state))
		return count;
	count.value = value.value;
	if (value.value < 0) {
		count.state = PMUTAB_SUSPECT;
		count.reason = "it is a difference of counts, and came out below zero";
	} else {
		count.whole = value.value < 0x1p64 ? (uint64_t)(value.value + 0.5) : UINT64_MAX;
		count.value = (double)count.whole;
	}
	if (formula->nr_operands != 1 || count.whole != inputs->counts[*formula->operands].whole)
		count.sum.raw = count.whole -
				(uint64_t)((double)count.whole * (1 - pt_coverage(&count.sum)));
	return count;
}

void pt_tally_evaluate(struct pt_tally *tally)
{
	const struct pt_plan *plan = tally->plan;

	for (int scope = 0; scope < tally->nr_scopes; scope++) {
		struct pt_count *counts = pt_tally_counts(tally, scope);
		struct pt_value *values = pt_tally_values(tally, scope);
		struct pt_inputs inputs = { .counts = counts, .elapsed = tally->elapsed };

		for (int i = 0; i < plan->events.nr; i++)
			if (plan->events.items[i].formula)
				counts[i] = preset_count(plan->events.items[i].formula, &inputs);
		for (int i = 0; i < plan->nr_metrics; i++)
			pt_metric_evaluate(plan->metrics[i], &inputs, &values[i]);
	}
}

/* Fields that are usually empty are left out of JSON, which keeps a tick's output small. */
static struct pt_cell optional_text(const char *text)
{
	return text ? pt_text(text) : (struct pt_cell){ 0 };
}

static struct pt_cell optional_id(int id)
{
	return id >= 0 ? pt_int(id) : (struct pt_cell){ 0 };
}

static struct pt_cell count_value(const struct pt_event *event, const struct pt_count *count)
{
	if (!pt_has_value(count->state))
		return pt_null();
	return event->scale == 1 && count->value == (double)count->whole ? pt_uint(count->whole) :
									   pt_real(count->value);
}

void pt_range_cells(const struct pt_range *range, struct pt_cell *cells)
{
	cells[0] = pt_real(range->nr ? range->minimum : NAN);
	cells[1] = pt_real(range->nr ? range->sum / range->nr : NAN);
	cells[2] = pt_real(range->nr ? range->maximum : NAN);
}

static void add_count_rows(const struct pt_tally *tally, int scope, struct pt_rows *rows,
			   struct pt_cell *row)
{
	const struct pt_count *counts = pt_tally_counts(tally, scope);
	const struct pt_location *at = &tally->scopes[scope].at;
	const struct pt_cell common_note = row[PT_COL_NOTE];
	uint64_t varying = PT_EVERY_COLUMN;

	row[PT_COL_KIND] = pt_text("count");
	row[PT_COL_ELAPSED] = tally->elapsed ? pt_uint(tally->elapsed) : pt_null();
	row[PT_COL_CORE] = optional_id(at->core);
	row[PT_COL_DIE] = optional_id(at->die);
	row[PT_COL_SOCKET] = optional_id(at->socket);
	row[PT_COL_NODE] = optional_id(at->node);
	for (int i = 0; i < tally->plan->events.nr; i++) {
		const struct pt_event *event = &tally->plan->events.items[i];
		const struct pt_count *count = &counts[i];
		bool opened = count->state != PMUTAB_UNSUPPORTED;

		if (event->hidden || !count->sources)
			continue;
		row[PT_COL_NAME] = pt_text(event->name);
		row[PT_COL_VALUE] = count_value(event, count);
		row[PT_COL_UNIT] = pt_text(event->unit);
		row[PT_COL_STATE] = pt_text(pmutab_state_name(count->state));
		row[PT_COL_REASON] = pt_text(count->reason);
		row[PT_COL_RAW] = opened ? pt_uint(count->sum.raw) : pt_null();
		row[PT_COL_ENABLED] = opened ? pt_uint(count->sum.enabled) : pt_null();
		row[PT_COL_RUNNING] = opened ? pt_uint(count->sum.running) : pt_null();
		row[PT_COL_NOTE] =
			common_note.type ? common_note : optional_text(event->split ?: event->note);
		row[PT_COL_CGROUP] = optional_text(event->cgroup);
		if (tally->ranges)
			pt_range_cells(&tally->ranges[i], &row[PT_COL_MINIMUM]);
		if (tally->spreads)
			row[PT_COL_SPREAD] = pt_real(tally->spreads[count - tally->counts]);
		pt_rows_add_varied(rows, row, varying);
		varying = COUNT_COLUMNS | (tally->ranges ? RANGE_COLUMNS : 0);
	}
}

static const char *cgroup_of(const struct pt_plan *plan, const struct pt_metric *metric)
{
	return metric->beside >= 0 && metric->beside < plan->events.nr ?
		       plan->events.items[metric->beside].cgroup :
		       NULL;
}

static void add_metric_rows(const struct pt_tally *tally, int scope, struct pt_rows *rows,
			    struct pt_cell *row)
{
	const struct pt_value *values = pt_tally_values(tally, scope);
	uint64_t varying = PT_EVERY_COLUMN;

	row[PT_COL_KIND] = pt_text("metric");
	for (int i = 0; i < tally->plan->nr_metrics; i++) {
		const struct pt_metric *metric = tally->plan->metrics[i];
		const struct pt_value *value = &values[i];
		bool known = pt_has_value(value->state);

		if (value->absent)
			continue;
		row[PT_COL_NAME] = pt_text(metric->name);
		row[PT_COL_VALUE] = known ? pt_real(value->value) : pt_null();
		row[PT_COL_UNIT] = pt_text(metric->unit);
		row[PT_COL_STATE] = pt_text(pmutab_state_name(value->state));
		row[PT_COL_REASON] = pt_text(value->reason);
		row[PT_COL_COVERAGE] = known ? pt_real(value->coverage) : pt_null();
		row[PT_COL_CGROUP] = optional_text(cgroup_of(tally->plan, metric));
		if (tally->ranges)
			pt_range_cells(&tally->ranges[tally->plan->events.nr + i],
				       &row[PT_COL_MINIMUM]);
		pt_rows_add_varied(rows, row, varying);
		varying = METRIC_COLUMNS | (tally->ranges ? RANGE_COLUMNS : 0);
	}
}

static void start_row(const struct pt_tally *tally, int scope, const struct pt_cell *common,
		      struct pt_cell *row)
{
	if (common)
		memcpy(row, common, PT_NR_RESULT_COLUMNS * sizeof(*row));
	else
		memset(row, 0, PT_NR_RESULT_COLUMNS * sizeof(*row));
	row[PT_COL_SCOPE] = pt_text(tally->scopes[scope].label);
	row[PT_COL_TIME] = pt_real(tally->time);
}

void pt_tally_rows(const struct pt_tally *tally, struct pt_rows *rows, const struct pt_cell *common)
{
	struct pt_cell row[PT_NR_RESULT_COLUMNS];

	for (int scope = 0; scope < tally->nr_scopes; scope++) {
		start_row(tally, scope, common, row);
		add_count_rows(tally, scope, rows, row);
		start_row(tally, scope, common, row);
		add_metric_rows(tally, scope, rows, row);
	}
}

void pt_tally_metric_rows(const struct pt_tally *tally, struct pt_rows *rows,
			  const struct pt_cell *common)
{
	struct pt_cell row[PT_NR_RESULT_COLUMNS];

	for (int scope = 0; scope < tally->nr_scopes; scope++) {
		start_row(tally, scope, common, row);
		add_metric_rows(tally, scope, rows, row);
	}
}
