/* SPDX-License-Identifier: GPL-2.0-only */
/* The saved counts of one interval or run, by scope and event. */
#ifndef PMUTAB_REPORT_COUNTS_H
#define PMUTAB_REPORT_COUNTS_H

#include "base/hash.h"
#include "base/strbuf.h"
#include "saved/saved.h"

struct saved_event {
	const char *name, *unit, *note;
	double scale; /* as its rows show it; 0 if they do not */
	bool has_raw;
	bool is_share; /* of topdown, which perf computed */
	bool is_duration;
	bool is_peak; /* its total is the largest, not the sum */
	bool is_copy;
	int copy; /* the event for its next row in the same scope, or -1 */
	int position, group; /* from 1, as perf printed it and seems to have grouped it */
	const char *label; /* of the last ratio that perf printed beside it */
	int nr_runs, last_run; /* how many of the summed runs have it, and the last that does */

	/* A hybrid CPU's event is saved as one part for each PMU. Their sum is an event too. */
	bool is_sum;
	int sum; /* of a part, or -1 */
	int nr_parts, next_part; /* a sum's next part is its first; -1 ends the list */
};

/* A row that has been read. */
struct saved_count {
	int event, scope;
	struct pmutab_count count;
	struct saved_ratio ratio;
	double spread;
	bool is_utilization; /* the ratio is the CPUs utilized beside a clock */
};

struct cell {
	struct saved_count now;
	struct pmutab_count total;
};

/* A CPU, a thread or whatever else the counts were saved for, in one cgroup. */
struct saved_scope {
	struct pmutab_scope scope;
	struct cell *cells; /* by event */
	int nr_cells;
	bool is_present;
};

/* Zeroed, it is empty. */
struct counts {
	struct saved_event *events;
	struct saved_scope *scopes;
	int nr_events, nr_scopes;
	/* The scopes that have counts now. Threads and cgroups come and go, so these may be few. */
	int *present, nr_present;
	unsigned int turnover; /* goes up when they change */

	/* Private. */
	int nr_runs; /* in the totals */
	int last_event, last_scope;
	int nr_positions, nr_groups, group_size;
	int repeated; /* the last event, if it is a copy of one in its group; else 0 */
	struct pmutab_reading group_times;
	struct pt_pool event_keys, scope_keys, texts;
	struct pt_arena arena;
	struct pt_strbuf key;
};

/* Fills @saved, adding the row's event and scope if they are new. */
int counts_enter(struct counts *counts, const struct saved_row *row, struct saved_count *saved);

/* Replaces the cells' counts. */
int counts_fill(struct counts *counts, const struct saved_count *saved, int nr);

/* Like pt_count_add(), but for what does not add up. */
void counts_add(const struct saved_event *event, struct pmutab_count *total,
		const struct pmutab_count *part);
/* Adds each count to its total. A run's later intervals are not a @new_run. */
void counts_accumulate(struct counts *counts, bool new_run);
/* Moves the totals into the counts. */
void counts_take_totals(struct counts *counts);

/* Drops all scopes if most have no counts. Their totals go with them. */
void counts_prune(struct counts *counts);
void counts_free(struct counts *counts);

static inline struct saved_scope *present_scope(const struct counts *counts, int index)
{
	return &counts->scopes[counts->present[index]];
}

/* The most events times scopes: 1,024 CPUs with 4,096 events. */
#define MAX_CELLS (1 << 22)

#endif /* PMUTAB_REPORT_COUNTS_H */
