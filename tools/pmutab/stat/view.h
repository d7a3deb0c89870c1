/* SPDX-License-Identifier: GPL-2.0-only */
/* One destination of the results, with its own scopes, its tally and the means of runs. */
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
	struct pt_tally tally;
	int *scope_of;

	/* Private. */
	struct pt_tally sum; /* of the runs so far */
	struct moments *moments; /* beside each count */
	int nr_runs;
};

/* The caller has set the public fields of @view->results. */
int view_init(struct view *view, const struct pt_plan *plan, struct stat_target *target);
int view_finish(struct view *view);

/* Adds the tool's own events and evaluates the tally. @ended is NULL without a finished workload. */
void view_complete(struct view *view, const struct workload *ended);

/* Remembers the tally as one of several runs. */
int view_add_run(struct view *view);
/* Replaces the tally by the mean of those. */
int view_take_mean(struct view *view);

#endif /* PMUTAB_VIEW_H */
