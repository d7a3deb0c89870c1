/* SPDX-License-Identifier: GPL-2.0-only */
/* One invocation of stat: a series of runs, each of one or more passes. */
#ifndef PMUTAB_JOB_H
#define PMUTAB_JOB_H

#include "stat/control.h"
#include "stat/regions.h"
#include "stat/view.h"

struct stat_job {
	struct stat_options options;
	struct pmutab_plan *plan;
	struct stat_target target;
	struct control control;
	struct regions regions;
	struct view views[2]; /* what is printed, and what is recorded */
	int nr_views;
	int nr_passes; /* that the last run got through */
	bool statuses_differ; /* between those */
	const char *note; /* about any run so far, or NULL */
	int run; /* from 1; 0 for the means */
	bool interrupted_between; /* while no command was being counted */
	int status; /* of the last workload that failed */

	/* Of the last pass. */
	struct workload workload;
	uint64_t wall_time;
	bool timed_out;
};

/* output.c */
int stat_open_views(struct stat_job *job);
/* Gives @err, or else its own failure, which it has reported. */
int stat_close_views(struct stat_job *job, int err);
/* Prints a view's rows, with the number of the run if there are several. */
int stat_print(const struct stat_job *job, struct view *view);
int stat_print_totals(struct stat_job *job, const struct results_times *times);
int stat_print_regions(struct stat_job *job, struct pmutab_catalog *catalog);
/* A line for the person watching, unless it would land among rows. */
__printf(2, 3) void stat_tell(const struct stat_job *job, const char *fmt, ...);

/* pass.c: runs the command, or waits. Prints any intervals. */
int stat_count_pass(struct stat_job *job, int number);

/* Puts the session's last read into a view. @flags are as for pmutab_session_fill(). */
void stat_fill_view(const struct stat_job *job, struct view *view, unsigned int flags);

/* series.c */
int stat_run_series(struct stat_job *job);

#endif /* PMUTAB_JOB_H */
