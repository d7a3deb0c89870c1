/* SPDX-License-Identifier: LGPL-2.1-only */
/* One set of results: every event and metric of a plan, in every scope. */
#ifndef PT_TALLY_H
#define PT_TALLY_H

#include "base/rows.h"
#include "base/topology.h"
#include "plan/metric.h"

/* How a value varies over the processes whose counts were summed. */
struct pt_range {
	double minimum, maximum, sum;
	int nr;
};

/* Fills three cells: the minimum, the mean and the maximum. */
void pt_range_cells(const struct pt_range *range, struct pt_cell *cells);

struct pt_tally {
	const struct pt_plan *plan;
	const struct pt_scope *scopes;
	int nr_scopes;
	uint64_t elapsed; /* the nanoseconds that the counts cover; 0 if unknown */
	double time; /* seconds from the start to the end of an interval; NaN for a whole run */
	struct pt_count *counts;
	struct pt_value *values;
	double *spreads; /* beside each count that is a mean: its standard error in %; or NULL */
	/* With one scope: a range for each event, then one for each metric. Or NULL. */
	const struct pt_range *ranges;
};

/* The plan must be complete, so with live counters this comes after pt_schedule(). */
int pt_tally_init(struct pt_tally *tally, const struct pt_plan *plan, const struct pt_scope *scopes,
		  int nr_scopes);
void pt_tally_clear(struct pt_tally *tally);
void pt_tally_free(struct pt_tally *tally);

/* By event index. */
static inline struct pt_count *pt_tally_counts(const struct pt_tally *tally, int scope)
{
	return &tally->counts[(size_t)scope * tally->plan->events.nr];
}

static inline size_t pt_tally_nr_counts(const struct pt_tally *tally)
{
	return (size_t)tally->nr_scopes * tally->plan->events.nr;
}

/* By metric index. */
static inline struct pt_value *pt_tally_values(const struct pt_tally *tally, int scope)
{
	return &tally->values[(size_t)scope * tally->plan->nr_metrics];
}

/* Computes the presets, then the metrics, from the counts. Allocates nothing. */
void pt_tally_evaluate(struct pt_tally *tally);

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
	PT_NR_RESULT_COLUMNS
};

extern const struct pt_column pt_result_columns[PT_NR_RESULT_COLUMNS];

/* Adds the count and metric rows. @common, if not NULL, is a row of cells to add to each. */
void pt_tally_rows(const struct pt_tally *tally, struct pt_rows *rows,
		   const struct pt_cell *common);
void pt_tally_metric_rows(const struct pt_tally *tally, struct pt_rows *rows,
			  const struct pt_cell *common);

#endif /* PT_TALLY_H */
