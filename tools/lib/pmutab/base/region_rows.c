// SPDX-License-Identifier: LGPL-2.1-only
#include <math.h>
#include <stdlib.h>

#include "base/region_rows.h"

enum {
	KIND,
	REGION,
	SCOPE,
	CALLS,
	THREADS,
	RANKS,
	SLOWEST,
	NAME,
	VALUE,
	MINIMUM,
	MEAN,
	MAXIMUM,
	UNIT,
	STATE,
	REASON,
};

/* A single value comes before its name, as in stat. A name comes before a range. */
static int place_of(int column, const struct pt_region_layout *layout)
{
	if (layout->ranges || column < NAME || column > UNIT)
		return column;
	return column == NAME ? UNIT : column - 1;
}

void pt_region_rows_init(struct pt_rows *rows, FILE *stream, enum pt_format format,
			 struct pt_region_layout *layout)
{
	const char *const headings[PT_NR_REGION_COLUMNS] = {
		NULL,
		layout->title ?: "REGION",
		"THREAD",
		"CALLS",
		"THREADS",
		"RANKS",
		"SLOWEST",
		"NAME",
		layout->ranges ? "TOTAL" : "VALUE",
		"MINIMUM",
		"MEAN",
		"MAXIMUM",
		"UNIT",
		"STATE",
		"REASON",
	};

	if (format != PT_FORMAT_TEXT) {
		pt_rows_init(rows, stream, format, pt_result_columns, PT_NR_RESULT_COLUMNS);
		return;
	}
	for (int i = 0; i < PT_NR_REGION_COLUMNS; i++)
		layout->columns[place_of(i, layout)] = (struct pt_column){ "", headings[i], 3 };
	if (!layout->ranges)
		layout->unsupported = calloc(layout->plan->nr_events + 1, sizeof(void *));
	pt_rows_init(rows, stream, format, layout->columns, PT_NR_REGION_COLUMNS);
}

static struct pt_cell rank_cell(int rank)
{
	return rank < 0 ? pt_null() : pt_int(rank);
}

static struct pt_cell ranks_cell(const struct pmutab_merged *merged)
{
	return pt_int((merged->nr_shares + merged->nr_runs - 1) / merged->nr_runs);
}

static const char *note_of(const struct pt_region_label *label, const struct pmutab_merged *merged)
{
	return label->note ?: merged->overlap_assumed ? PT_OVERLAP_NOTE : NULL;
}

static double total_seconds(const struct pmutab_merged *merged)
{
	return merged->seconds.nr ? merged->seconds.sum / merged->nr_runs : NAN;
}

static void describe(struct pt_cell *common, const struct pt_region_layout *layout,
		     const struct pt_region_label *label, const struct pmutab_merged *merged)
{
	const struct pmutab_share *total = merged->total;

	common[PT_COL_REGION] = pt_text(label->region);
	common[PT_COL_CALLS] = pt_uint(total->calls);
	common[PT_COL_THREADS] = pt_int(total->threads);
	common[PT_COL_RANK] = rank_cell(label->rank);
	if (label->run)
		common[PT_COL_RUN] = pt_int(label->run);
	if (label->flush)
		common[PT_COL_FLUSH] = pt_int(label->flush);
	if (label->host) {
		common[PT_COL_THREAD] = label->thread ? pt_int(label->thread) : pt_null();
		common[PT_COL_HOST] = pt_text(label->host);
		common[PT_COL_PID] = pt_int(label->pid);
	}
	if (total->end && merged->nr_runs == 1) {
		common[PT_COL_START] = pt_uint(total->start);
		common[PT_COL_END] = pt_uint(total->end);
	}
	if (layout->ranges) {
		common[PT_COL_RANKS] = ranks_cell(merged);
		common[PT_COL_SLOWEST_RANK] = rank_cell(total->rank);
	}
	if (note_of(label, merged)) {
		common[PT_COL_NOTE] = pt_text(note_of(label, merged));
		common[PT_COL_REGION_NOTE] = common[PT_COL_NOTE];
	}
}

static void add_rows(struct pt_rows *rows, const struct pt_region_layout *layout,
		     const struct pt_region_label *label, const struct pmutab_merged *merged)
{
	struct pmutab_scope scope = *merged->table->scopes;
	struct pt_cell row[PT_NR_RESULT_COLUMNS] = { 0 };
	struct pmutab_table table = *merged->table;

	scope.label = label->thread_name ?: "all";
	table.scopes = &scope;
	table.ranges = layout->ranges ? table.ranges : NULL;
	describe(row, layout, label, merged);
	(layout->metric_only ? pt_metric_rows : pt_result_rows)(&table, rows, row);
	if (!layout->ranges)
		return;
	row[PT_COL_KIND] = pt_text("region");
	row[PT_COL_NAME] = pt_text("elapsed");
	row[PT_COL_SCOPE] = pt_text(scope.label);
	row[PT_COL_VALUE] = pt_real(total_seconds(merged));
	row[PT_COL_UNIT] = pt_text("s");
	row[PT_COL_ELAPSED] = table.elapsed ? pt_uint(table.elapsed) : pt_null();
	pt_range_cells(&merged->seconds, &row[PT_COL_MINIMUM]);
	pt_rows_add(rows, row);
}

/* Columns that stay empty, such as those of a range that is NULL throughout, are left out. */
static void add_line(struct pt_rows *rows, const struct pt_region_layout *layout,
		     struct pt_cell *cells, const struct pmutab_range *range)
{
	struct pt_cell placed[PT_NR_REGION_COLUMNS];

	if (range)
		pt_range_cells(range, &cells[MINIMUM]);
	for (int i = MINIMUM; range && range->nr && i <= MAXIMUM; i++)
		if (cells[VALUE].type == PT_CELL_UINT && cells[i].real >= 0 &&
		    cells[i].real < 0x1p63)
			cells[i] = pt_uint((uint64_t)(cells[i].real + 0.5));
	for (int i = 0; i < PT_NR_REGION_COLUMNS; i++)
		placed[place_of(i, layout)] = cells[i];
	pt_rows_add(rows, placed);
}

static void set_result(struct pt_cell *cells, const char *name, const char *unit,
		       enum pmutab_state state, const char *reason)
{
	cells[NAME] = pt_text(name);
	cells[UNIT] = pt_text(unit);
	cells[STATE] = pt_text(pmutab_state_name(state));
	cells[REASON] = pt_text(reason ?: "");
	if (!pt_has_value(state))
		cells[VALUE] = pt_null();
}

/* With a range, the elapsed time is the sum of the processes', and the wall time follows. */
static void add_heading(struct pt_rows *rows, const struct pt_region_layout *layout,
			const struct pt_region_label *label, const struct pmutab_merged *merged,
			bool varies)
{
	const struct pmutab_range *seconds = &merged->seconds;
	const struct pmutab_range range = { seconds->minimum * 1e3, seconds->maximum * 1e3,
					    seconds->sum * 1e3, seconds->nr };
	const struct pmutab_share *total = merged->total;
	struct pt_cell wall[PT_NR_REGION_COLUMNS] = {
		[NAME] = pt_text("wall time"),
		[VALUE] = pt_real(total->elapsed ? (double)total->elapsed / 1e6 : NAN),
		[UNIT] = pt_text("msec"),
	};
	struct pt_cell cells[PT_NR_REGION_COLUMNS] = {
		[REGION] = pt_text(label->region),
		[SCOPE] = pt_text(label->thread_name ?: ""),
		[CALLS] = pt_uint(total->calls),
		[NAME] = pt_text("elapsed"),
		[VALUE] = varies ? pt_real(total_seconds(merged) * 1e3) : wall[VALUE],
		[UNIT] = wall[UNIT],
		[REASON] = pt_text(note_of(label, merged) ?: ""),
	};

	if (layout->ranges) {
		cells[RANKS] = ranks_cell(merged);
		cells[SLOWEST] = rank_cell(total->rank);
	} else {
		cells[THREADS] = total->threads ? pt_int(total->threads) : pt_text("all");
	}
	add_line(rows, layout, cells, varies ? &range : NULL);
	if (varies && merged->nr_shares > merged->nr_runs)
		add_line(rows, layout, wall, NULL);
}

static void add_lines(struct pt_rows *rows, const struct pt_region_layout *layout,
		      const struct pt_region_label *label, const struct pmutab_merged *merged)
{
	const struct pmutab_table *table = merged->table;
	const struct pmutab_plan_info *plan = table->plan;
	bool varies = layout->ranges && merged->nr_shares > 1;

	add_heading(rows, layout, label, merged, varies);
	for (int i = 0; i < plan->nr_events && !layout->metric_only; i++) {
		const struct pmutab_plan_event *event = plan->events[i];
		const struct pmutab_count *count = &table->counts[i];
		struct pt_cell cells[PT_NR_REGION_COLUMNS] = {
			[VALUE] = event->scale == 1 ? pt_uint(count->whole) : pt_real(count->value),
		};

		set_result(cells, event->name, event->unit, count->state, count->reason);
		if (event->hidden || !count->sources)
			continue;
		if (layout->unsupported && count->state == PMUTAB_UNSUPPORTED)
			layout->unsupported[i] = count->reason;
		else
			add_line(rows, layout, cells, varies ? &table->ranges[i] : NULL);
	}
	for (int i = 0; i < plan->nr_metrics; i++) {
		const struct pmutab_plan_metric *metric = plan->metrics[i];
		const struct pmutab_metric_value *value = &table->values[i];
		struct pt_cell cells[PT_NR_REGION_COLUMNS] = { [VALUE] = pt_real(value->value) };

		set_result(cells, metric->name, metric->unit, value->state, value->reason);
		if (!value->absent && (metric->asked_for || pt_has_value(value->state)))
			add_line(rows, layout, cells,
				 varies ? &table->ranges[plan->nr_events + i] : NULL);
	}
}

void pt_region_rows(struct pt_rows *rows, const struct pt_region_layout *layout,
		    const struct pt_region_label *label, const struct pmutab_merged *merged)
{
	(rows->format == PT_FORMAT_TEXT ? add_lines : add_rows)(rows, layout, label, merged);
}

static void add_footnote(struct pt_rows *rows, const struct pt_region_layout *layout,
			 const char *name, const char *state, const char *text)
{
	struct pt_cell cells[PT_NR_REGION_COLUMNS] = {
		[REGION] = pt_text("(all)"),
		[NAME] = pt_text(name),
		[STATE] = pt_text(state),
		[REASON] = pt_text(text),
	};

	add_line(rows, layout, cells, NULL);
}

int pt_region_rows_finish(struct pt_rows *rows, struct pt_region_layout *layout)
{
	const struct pmutab_plan_info *plan = layout->plan;

	for (int i = 0; rows->format == PT_FORMAT_TEXT && i < plan->nr_events; i++) {
		const struct pmutab_plan_event *event = plan->events[i];

		if (layout->unsupported && layout->unsupported[i])
			add_footnote(rows, layout, event->name, "unsupported",
				     layout->unsupported[i]);
		else if (!event->hidden && event->note)
			add_footnote(rows, layout, event->name, "note", event->note);
	}
	for (int i = 0; rows->format == PT_FORMAT_TEXT && i < plan->nr_notes; i++)
		add_footnote(rows, layout, "", "note", plan->notes[i]);
	free(layout->unsupported);
	return pt_rows_finish(rows);
}
