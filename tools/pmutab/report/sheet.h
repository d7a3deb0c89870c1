/* SPDX-License-Identifier: GPL-2.0-only */
/* The saved counts of one interval or run, by place and series. */
#ifndef PMUTAB_REPORT_SHEET_H
#define PMUTAB_REPORT_SHEET_H

#include "base/strbuf.h"
#include "index.h"
#include "saved/saved.h"

/* Places times series: 1,024 CPUs with 4,096 events. */
#define MAX_CELLS (1 << 22)

/* An event, in one cgroup. */
struct series {
	const char *name, *unit, *cgroup, *note;
	double scale; /* as its rows show it; 0 if they do not */
	bool has_raw;
	bool is_peak; /* its total is the largest, not the sum */
	int twin; /* the series for its next occurrence in the same place, or -1 */
	int nr_runs, last_run; /* how many of the summed runs have it, and the last that does */

	/* A hybrid CPU's event is saved as one share for each PMU. Their sum is a series too. */
	bool is_sum;
	int sum; /* of a share, or -1 */
	int nr_shares, next_share; /* a sum's next share is its first; -1 ends the list */
};

struct cell {
	struct pmutab_count count, total;
	double spread;
};

/* A CPU, a thread or whatever else the counts were saved for. */
struct place {
	struct pmutab_scope scope;
	struct cell *cells; /* by series */
	int nr_cells;
	bool is_present;
};

/* A row, on its way to a cell. */
struct entry {
	int series, place;
	struct pmutab_count count;
	double spread, utilized;
	uint64_t elapsed;
};

/* Zeroed, it is empty. */
struct sheet {
	struct series *series;
	struct place *places;
	int nr_series, nr_places;
	/* The places that have counts now. Threads come and go, so these may be few of them. */
	int *present, nr_present;
	unsigned int turnover; /* goes up when they change */

	/* Private. */
	int nr_runs; /* in the totals */
	struct index series_keys, place_labels, reasons;
	struct pt_arena arena;
	struct pt_strbuf key;
};

/* Fills @entry, adding the row's series and place if they are new. */
int sheet_enter(struct sheet *sheet, const struct saved_row *row, struct entry *entry);

/* Replaces the cells' counts. */
int sheet_fill(struct sheet *sheet, const struct entry *entries, int nr);

/* Adds each count to its total. A run's later intervals are not a @new_run. */
void sheet_accumulate(struct sheet *sheet, bool new_run);
/* Moves the totals into the counts. */
void sheet_take_totals(struct sheet *sheet);

/* Drops all places if most have no counts. Their totals, and any entries, go with them. */
void sheet_prune(struct sheet *sheet);
void sheet_free(struct sheet *sheet);

static inline struct place *present_place(const struct sheet *sheet, int index)
{
	return &sheet->places[sheet->present[index]];
}

/* What kind of place @scope is. */
enum pmutab_aggregation scope_kind(const struct pmutab_scope *scope);

#endif /* PMUTAB_REPORT_SHEET_H */
