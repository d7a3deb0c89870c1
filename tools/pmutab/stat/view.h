/* SPDX-License-Identifier: GPL-2.0-only */
/* One destination of the results, with its own scopes, its rows and the means of runs. */
#ifndef PMUTAB_VIEW_H
#define PMUTAB_VIEW_H

#include "common/workload.h"
#include "stat/target.h"

/* A running mean and variance. */
struct moments {
	double mean, squares;
	int nr;
};

void moments_add(struct moments *moments, double value);
/* The standard error of the mean. */
double moments_error(const struct moments *moments);

struct view {
	struct results results;
	struct pmutab_rows *rows;
	struct pmutab_table *table; /* of @rows */

	/* Private. */
	struct pmutab_count *sums; /* of the runs so far */
	uint64_t elapsed; /* likewise */
	struct moments *moments; /* beside each count */
	int nr_runs;
};

/* The caller has set the public fields of @view->results. */
int view_init(struct view *view, struct pmutab_session *session);
int view_finish(struct view *view);

/* Remembers the rows as one of several runs. */
int view_add_run(struct view *view);
/* Replaces them by the mean of those. */
int view_take_mean(struct view *view);

#endif /* PMUTAB_VIEW_H */
