// SPDX-License-Identifier: GPL-2.0-only
/* The runs of -r, and the passes of each. */
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "stat/job.h"

/* How far the passes' witness may differ before the user is warned. */
#define PASS_TOLERANCE 0.02

struct series {
	struct moments wall_time;
	double *table;
};

/* What shows whether the passes did the same work. */
struct evidence {
	const struct pt_event *witness;
	double least, most;
	bool statuses_differ;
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

static const struct pt_event *witness_of(const struct pt_plan *plan)
{
	const struct pt_event *event;

	pt_for_each(event, plan->events.items, plan->events.nr)
		if (event->pass == PT_EVERY_PASS)
			return event;
	return NULL;
}

static void hear_witness(const struct stat_job *job, struct evidence *evidence)
{
	const struct pt_tally *tally = &job->views->tally;
	double total = 0;

	for (int scope = 0; evidence->witness && scope < tally->nr_scopes; scope++) {
		struct pt_count *count =
			&pt_tally_counts(tally, scope)[evidence->witness - job->plan.events.items];

		total += count->value;
		*count = (struct pt_count){ 0 };
	}
	if (total < evidence->least)
		evidence->least = total;
	if (total > evidence->most)
		evidence->most = total;
}

/* It goes on every count, since those of different passes no longer belong together. */
static int warn_of_difference(struct pt_plan *plan, const struct evidence *evidence)
{
	double range = evidence->most - evidence->least;
	struct pt_event *event;
	const char *warning;

	if (evidence->statuses_differ)
		warning = "warning: the passes differed: the command's exit status changed";
	else if (evidence->witness && range > PASS_TOLERANCE * evidence->most)
		warning = pt_sprintf(&plan->arena, "warning: the passes differed by %.0f%% in %s",
				     100 * range / evidence->most, evidence->witness->symbol);
	else
		return 0;
	pt_for_each(event, plan->events.items, plan->events.nr)
		event->split = warning;
	return warning ? 0 : -ENOMEM;
}

static void mark_skipped_passes(struct stat_job *job, int first)
{
	struct pt_count skipped =
		pt_count_missing(PMUTAB_NOT_COUNTED, "an interrupt came before its pass");
	struct view *view;

	pt_for_each(view, job->views, job->nr_views)
		for (int i = 0; i < job->plan.events.nr; i++)
			if (job->plan.events.items[i].pass >= first)
				pt_tally_counts(&view->tally, 0)[i] = skipped;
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
	struct evidence evidence = { witness_of(&job->plan), INFINITY };
	int pass, err = 0;

	for (pass = 0; !err && pass < job->nr_passes && !workload_interrupted(); pass++) {
		int earlier_status = job->workload.status;

		if (job->options.sync)
			sync();
		err = run_hook("--pre", job->options.pre);
		if (err || workload_interrupted())
			break;
		err = stat_count_pass(job, pass);
		if (err)
			return err;
		keep_status(job);
		evidence.statuses_differ |= pass && job->workload.status != earlier_status;
		hear_witness(job, &evidence);
		/* The counts are worth printing even if the clean-up fails. */
		if (run_hook("--post", job->options.post))
			job->status = cli_fail(EXIT_OWN_FAILURE);
	}
	mark_skipped_passes(job, pass);
	if (err || pass < 2)
		return err;
	err = pt_plan_note(&job->plan, "counted in %d passes", pass);
	return err ?: warn_of_difference(&job->plan, &evidence);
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
	pt_for_each(view, job->views, job->nr_views)
		pt_tally_clear(&view->tally);
	err = run_passes(job);
	/* An interrupted run would drag the means down. */
	if (err || (workload_interrupted() && series->wall_time.nr))
		return err;
	pt_for_each(view, job->views, job->nr_views)
		view_complete(view, options->command ? &job->workload : NULL);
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
