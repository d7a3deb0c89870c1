/* SPDX-License-Identifier: LGPL-2.1-only */
/* A region's results as rows, or as a table for people. */
#ifndef PT_REGION_ROWS_H
#define PT_REGION_ROWS_H

#include <pmutab/merge.h>

#include "base/result_rows.h"

#define PT_OVERLAP_NOTE "the wall time assumes that the threads' calls ran at the same time"

#define PT_REGION_EVENTS "task-clock,page-faults,cycles,instructions,branches,branch-misses"
#define PT_NR_REGION_COLUMNS 15

/* What the results are of. What does not apply is NULL or 0, but for the rank. */
struct pt_region_label {
	const char *region, *note;
	const char *thread_name; /* COMM-TID; NULL for the total */
	const char *host;
	int thread, pid, run;
	int rank; /* or -1 */
	int flush; /* how many earlier results of the process these replace */
};

/* With @ranges, results show how they vary over the processes and runs that were merged. */
struct pt_region_layout {
	const struct pmutab_plan_info *plan;
	bool ranges, metric_only;
	const char *title; /* of the table's first column; or NULL */

	/* Private. */
	struct pt_column columns[PT_NR_REGION_COLUMNS];
	const char **unsupported; /* by event: the reason, which a table gives only once */
};

/* Starts rows that the functions below add to. The layout must outlive them. */
void pt_region_rows_init(struct pt_rows *rows, FILE *stream, enum pt_format format,
			 struct pt_region_layout *layout);

void pt_region_rows(struct pt_rows *rows, const struct pt_region_layout *layout,
		    const struct pt_region_label *label, const struct pmutab_merged *merged);

/* Ends a table with what holds for every region, flushes and frees. */
int pt_region_rows_finish(struct pt_rows *rows, struct pt_region_layout *layout);

#endif /* PT_REGION_ROWS_H */
