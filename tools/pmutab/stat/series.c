// SPDX-License-Identifier: GPL-2.0-only
/* The runs of -r, and the passes of each. */
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "stat/job.h"

struct series {
	struct moments wall_time;
	double *table;
};

static int run_hook(const char *option, const char *command)
{
	char *const argv[] = { (char *)"/bin/sh", (char *)"-c", (char *)command, NULL };
	struct workload shell;
	int err;

	if (!command)
		return 0;
	err = workload_run(&shell, argv, NULL);
	if (!err && shell.status && !workload_interrupted())
		return pt_fail(-ECANCELED, "the %s command ended with status %d", option,
			       shell.status);
	return err;
}

static void keep_status(struct stat_job *job)
{
	const struct workload *workload = &job->workload;

	/* A command that --timeout ended has done as it was told. */
	if (job->timed_out && workload->signal)
		return;
	if (workload->status)
		job->status = workload->status;
	if (workload->signal && !workload_interrupted())
		stat_tell(job, "pmutab stat: the command was killed: %s\n",
			  strsignal(workload->signal));
}

static int run_passes(struct stat_job *job)
{
	int pass, wanted = pmutab_plan_info(job->plan)->nr_passes, err = 0;

	job->statuses_differ = false;
	for (pass = 0; !err && pass < wanted && !workload_interrupted(); pass++) {
		int earlier_status = job->workload.status;
		bool interrupted;

		if (job->options.sync)
			sync();
		err = run_hook("--pre", job->options.pre);
		job->interrupted_between = workload_interrupted();
		if (err || job->interrupted_between)
			break;
		err = stat_count_pass(job, pass);
		if (err)
			return err;
		keep_status(job);
		job->statuses_differ |= pass && job->workload.status != earlier_status;
		interrupted = workload_interrupted();
		/* The counts are worth printing even if the clean-up fails. */
		if (run_hook("--post", job->options.post))
			job->status = cli_fail(EXIT_OWN_FAILURE);
		job->interrupted_between = workload_interrupted() && !interrupted;
	}
	job->nr_passes = pass;
	return err;
}

static int print_run(struct stat_job *job)
{
	struct results_times times = {
		.elapsed = (double)job->wall_time / PT_NSEC_PER_SEC,
		.nr_runs = 1,
		.usage = job->target.is_workload ? &job->workload.usage : NULL,
	};

	return stat_print_totals(job, &times);
}

/* Rows show each run as well as the means. */
static int keep_run(struct stat_job *job, struct series *series)
{
	double seconds = (double)job->wall_time / PT_NSEC_PER_SEC;
	struct view *view;
	int err = 0;

	if (series->table)
		series->table[series->wall_time.nr] = seconds;
	moments_add(&series->wall_time, seconds);
	pt_for_each(view, job->views, job->nr_views) {
		err = err ?: view_add_run(view);
		if (!err && view->results.style == RESULTS_ROWS)
			err = stat_print(job, view) ?: results_flush(&view->results);
	}
	return err;
}

static int print_means(struct stat_job *job, const struct series *series)
{
	struct results_times times = {
		.elapsed = series->wall_time.mean,
		.error = moments_error(&series->wall_time),
		.nr_runs = series->wall_time.nr,
		.table = series->table,
	};
	int err = 0;

	job->run = 0;
	for (int i = 0; !err && i < job->nr_views; i++)
		err = view_take_mean(&job->views[i]);
	return err ?: stat_print_totals(job, &times);
}

static int run_once(struct stat_job *job, struct series *series)
{
	const struct stat_options *options = &job->options;
	struct view *view;
	int err;

	job->run++;
	if (options->verbose && options->runs != 1)
		stat_tell(job, "[ pmutab stat: executing run #%d ... ]\n", job->run);
	err = run_passes(job);
	/* An interrupted run would drag the means down. */
	if (err || !job->nr_passes || (workload_interrupted() && series->wall_time.nr))
		return err;
	pt_for_each(view, job->views, job->nr_views)
		stat_fill_view(job, view, 0);
	err = options->runs > 1 ? keep_run(job, series) : print_run(job);
	return err || !options->regions ? err : regions_gather(&job->regions, job->run);
}

int stat_run_series(struct stat_job *job)
{
	int runs = job->options.runs, err = 0;
	struct series series = { 0 };

	if (job->options.table) {
		series.table = calloc(runs, sizeof(*series.table));
		if (!series.table)
			return pt_nomem();
	}
	while (!err && !workload_interrupted() && (!runs || job->run < runs))
		err = run_once(job, &series);
	if (!err && series.wall_time.nr)
		err = print_means(job, &series);
	free(series.table);
	return err;
}
