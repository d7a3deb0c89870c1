// SPDX-License-Identifier: LGPL-2.1-only
#include <math.h>

#include "base/result_rows.h"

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
	[PT_COL_THREADS] = { "threads" },
	[PT_COL_START] = { "start" },
	[PT_COL_END] = { "end" },
	[PT_COL_REGION_NOTE] = { "region_note" },
	[PT_COL_FLUSH] = { "flush" },
};

/* Fields that are usually empty are left out of JSON, which keeps a tick's output small. */
static struct pt_cell optional_text(const char *text)
{
	return text ? pt_text(text) : (struct pt_cell){ 0 };
}

static struct pt_cell optional_id(int id)
{
	return id >= 0 ? pt_int(id) : (struct pt_cell){ 0 };
}

static struct pt_cell count_value(const struct pmutab_plan_event *event,
				  const struct pmutab_count *count)
{
	if (!pt_has_value(count->state))
		return pt_null();
	return event->scale == 1 && count->value == (double)count->whole ? pt_uint(count->whole) :
									   pt_real(count->value);
}

void pt_range_cells(const struct pmutab_range *range, struct pt_cell *cells)
{
	cells[0] = pt_real(range->nr ? range->minimum : NAN);
	cells[1] = pt_real(range->nr ? range->sum / range->nr : NAN);
	cells[2] = pt_real(range->nr ? range->maximum : NAN);
}

static void add_count_rows(const struct pmutab_table *table, int scope, struct pt_rows *rows,
			   struct pt_cell *row)
{
	const struct pmutab_count *counts = pmutab_table_counts(table, scope);
	const struct pmutab_location *at = &table->scopes[scope].at;
	const struct pt_cell common_note = row[PT_COL_NOTE];
	uint64_t varying = PT_EVERY_COLUMN;

	row[PT_COL_KIND] = pt_text("count");
	row[PT_COL_ELAPSED] = table->elapsed ? pt_uint(table->elapsed) : pt_null();
	row[PT_COL_CORE] = optional_id(at->core);
	row[PT_COL_DIE] = optional_id(at->die);
	row[PT_COL_SOCKET] = optional_id(at->socket);
	row[PT_COL_NODE] = optional_id(at->node);
	for (int i = 0; i < table->plan->nr_events; i++) {
		const struct pmutab_plan_event *event = table->plan->events[i];
		const struct pmutab_count *count = &counts[i];
		bool opened = count->state != PMUTAB_UNSUPPORTED,
		     timed = opened && !table->no_times;

		if (event->hidden || !count->sources)
			continue;
		row[PT_COL_NAME] = pt_text(event->name);
		row[PT_COL_VALUE] = count_value(event, count);
		row[PT_COL_UNIT] = pt_text(event->unit);
		row[PT_COL_STATE] = pt_text(pmutab_state_name(count->state));
		row[PT_COL_REASON] = pt_text(count->reason);
		row[PT_COL_RAW] = opened ? pt_uint(count->sum.raw) : pt_null();
		row[PT_COL_ENABLED] = timed ? pt_uint(count->sum.enabled) : pt_null();
		row[PT_COL_RUNNING] = timed ? pt_uint(count->sum.running) : pt_null();
		if (table->no_times)
			row[PT_COL_COVERAGE] = pt_real(
				pt_has_value(count->state) ? pt_coverage(&count->sum) : NAN);
		row[PT_COL_NOTE] = common_note;
		if (!common_note.type)
			row[PT_COL_NOTE] =
				optional_text(table->warning ?: (event->split ?: event->note));
		row[PT_COL_CGROUP] = optional_text(table->scopes[scope].cgroup ?: event->cgroup);
		if (table->ranges)
			pt_range_cells(&table->ranges[i], &row[PT_COL_MINIMUM]);
		if (table->spreads)
			row[PT_COL_SPREAD] = pt_real(table->spreads[count - table->counts]);
		pt_rows_add_varied(rows, row, varying);
		varying = COUNT_COLUMNS | (table->no_times ? COLUMN(COVERAGE) : 0) |
			  (table->ranges ? RANGE_COLUMNS : 0);
	}
}

static void add_metric_rows(const struct pmutab_table *table, int scope, struct pt_rows *rows,
			    struct pt_cell *row)
{
	const struct pmutab_metric_value *values = pmutab_table_values(table, scope);
	const char *cgroup = table->scopes[scope].cgroup;
	uint64_t varying = PT_EVERY_COLUMN;

	row[PT_COL_KIND] = pt_text("metric");
	for (int i = 0; i < table->plan->nr_metrics; i++) {
		const struct pmutab_plan_metric *metric = table->plan->metrics[i];
		const struct pmutab_metric_value *value = &values[i];
		bool known = pt_has_value(value->state);

		if (value->absent)
			continue;
		row[PT_COL_NAME] = pt_text(metric->name);
		row[PT_COL_VALUE] = known ? pt_real(value->value) : pt_null();
		row[PT_COL_UNIT] = pt_text(metric->unit);
		row[PT_COL_STATE] = pt_text(pmutab_state_name(value->state));
		row[PT_COL_REASON] = pt_text(value->reason);
		row[PT_COL_COVERAGE] = known ? pt_real(value->coverage) : pt_null();
		row[PT_COL_CGROUP] = optional_text(cgroup ?: pt_metric_cgroup(table->plan, metric));
		if (table->ranges)
			pt_range_cells(&table->ranges[table->plan->nr_events + i],
				       &row[PT_COL_MINIMUM]);
		pt_rows_add_varied(rows, row, varying);
		varying = METRIC_COLUMNS | (table->ranges ? RANGE_COLUMNS : 0);
	}
}

static void start_row(const struct pmutab_table *table, int scope, const struct pt_cell *common,
		      struct pt_cell *row)
{
	if (common)
		memcpy(row, common, PT_NR_RESULT_COLUMNS * sizeof(*row));
	else
		memset(row, 0, PT_NR_RESULT_COLUMNS * sizeof(*row));
	row[PT_COL_SCOPE] = pt_text(table->scopes[scope].label);
	row[PT_COL_TIME] = pt_real(table->time);
}

void pt_result_rows(const struct pmutab_table *table, struct pt_rows *rows,
		    const struct pt_cell *common)
{
	struct pt_cell row[PT_NR_RESULT_COLUMNS];

	for (int scope = 0; scope < table->nr_scopes; scope++) {
		start_row(table, scope, common, row);
		add_count_rows(table, scope, rows, row);
		start_row(table, scope, common, row);
		add_metric_rows(table, scope, rows, row);
	}
}

void pt_metric_rows(const struct pmutab_table *table, struct pt_rows *rows,
		    const struct pt_cell *common)
{
	struct pt_cell row[PT_NR_RESULT_COLUMNS];

	for (int scope = 0; scope < table->nr_scopes; scope++) {
		start_row(table, scope, common, row);
		add_metric_rows(table, scope, rows, row);
	}
}
