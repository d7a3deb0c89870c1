/* SPDX-License-Identifier: LGPL-2.1-only */
/* Results as the rows of CSV and JSON. */
#ifndef PT_RESULT_ROWS_H
#define PT_RESULT_ROWS_H

#include "base/count.h"
#include "base/rows.h"

static inline size_t pt_table_nr_counts(const struct pmutab_table *table)
{
	return (size_t)table->nr_scopes * table->plan->nr_events;
}

static inline const char *pt_metric_cgroup(const struct pmutab_plan_info *plan,
					   const struct pmutab_plan_metric *metric)
{
	return metric->beside >= 0 ? plan->events[metric->beside]->cgroup : NULL;
}

/* Fills three cells: the minimum, the mean and the maximum. */
void pt_range_cells(const struct pmutab_range *range, struct pt_cell *cells);

/* The columns of stat, report and the regions. They are a stored format: only append. */
enum pt_result_column {
	PT_COL_KIND,
	PT_COL_NAME,
	PT_COL_SCOPE,
	PT_COL_TIME,
	PT_COL_VALUE,
	PT_COL_UNIT,
	PT_COL_STATE,
	PT_COL_REASON,
	PT_COL_RAW,
	PT_COL_ENABLED,
	PT_COL_RUNNING,
	PT_COL_COVERAGE,
	PT_COL_ELAPSED,
	PT_COL_NOTE,
	PT_COL_CGROUP,
	PT_COL_RUN,
	PT_COL_SPREAD,
	PT_COL_CORE,
	PT_COL_DIE,
	PT_COL_SOCKET,
	PT_COL_NODE,
	PT_COL_REGION,
	PT_COL_CALLS,
	PT_COL_THREAD,
	PT_COL_RANK,
	PT_COL_HOST,
	PT_COL_PID,
	PT_COL_RANKS,
	PT_COL_MINIMUM,
	PT_COL_MEAN,
	PT_COL_MAXIMUM,
	PT_COL_SLOWEST_RANK,
	PT_COL_THREADS,
	PT_COL_START,
	PT_COL_END,
	PT_COL_REGION_NOTE,
	PT_COL_FLUSH,
	PT_NR_RESULT_COLUMNS
};

extern const struct pt_column pt_result_columns[PT_NR_RESULT_COLUMNS];

/* Adds the count and metric rows. @common, if not NULL, is a row of cells to add to each. */
void pt_result_rows(const struct pmutab_table *table, struct pt_rows *rows,
		    const struct pt_cell *common);
void pt_metric_rows(const struct pmutab_table *table, struct pt_rows *rows,
		    const struct pt_cell *common);

#endif /* PT_RESULT_ROWS_H */
