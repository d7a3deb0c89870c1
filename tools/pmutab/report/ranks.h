/* SPDX-License-Identifier: GPL-2.0-only */
/* Regions, merged over the processes that measured them. */
#ifndef PMUTAB_REPORT_RANKS_H
#define PMUTAB_REPORT_RANKS_H

#include "counts.h"

struct report;

/* Zeroed, it is empty. */
struct ranks {
	struct counts counts;
	struct pt_pool region_names, sources;
	struct share *shares;
	struct saved_count *entries;
	int nr_shares, nr_entries;
	int nr_runs; /* of stat -r; else 0 */
	bool keeps_threads; /* and processes and runs, apart */
	struct pt_strbuf key;
};

/* Keeps a region's row for ranks_print(). Gives 1 if it did, and 0 for any other row. */
int ranks_take(struct report *report, struct saved_file *file, const struct saved_row *row);

/* After the last file. It replaces the report's counts and evaluation. */
int ranks_print(struct report *report);
void ranks_free(struct ranks *ranks);

#endif /* PMUTAB_REPORT_RANKS_H */
