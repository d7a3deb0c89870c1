// SPDX-License-Identifier: GPL-2.0-only
/* Where the results go. */
#include <stdarg.h>
#include <time.h>
#include <unistd.h>

#include "stat/job.h"

static int open_stream(const struct stat_options *options, FILE **stream)
{
	const char *path = options->record ? NULL : options->shared.output;

	/* Only a page is wanted. */
	if (options->quiet)
		return cli_open_output("/dev/null", true, NULL, stream);
	if (options->log_fd) {
		*stream = options->log_fd == STDERR_FILENO ? stderr : fdopen(options->log_fd, "w");
		return *stream ? 0 : pt_fail_errno("--log-fd %d", options->log_fd);
	}
	/* To perf, "-" is standard error. */
	if (path && stat_style(options) != RESULTS_ROWS && !strcmp(path, "-"))
		path = NULL;
	return cli_open_output(path, options->append, stderr, stream);
}

static int add_view(struct stat_job *job, const struct results *results)
{
	struct view *view = &job->views[job->nr_views++];
	int err;

	view->results = *results;
	setvbuf(results->stream, NULL, _IONBF, 0);
	err = view_init(view, job->target.session);
	/* A file that is added to has its CSV header already. */
	view->results.rows.no_header = job->options.append && results->stream != stderr &&
				       !fseeko(results->stream, 0, SEEK_END) &&
				       ftello(results->stream) > 0;
	return err;
}

static bool shows_only_metrics(const struct stat_options *options)
{
	enum results_style style = stat_style(options);

	if (options->metric_only != TOGGLE_UNSET)
		return options->metric_only == TOGGLE_ON;
	return style != RESULTS_ROWS &&
	       (options->smi_cost || (options->topdown && style != RESULTS_TEXT));
}

static int add_printed_view(struct stat_job *job)
{
	const struct stat_options *options = &job->options;
	struct results results = {
		.style = stat_style(options),
		.format = options->shared.format,
		.separator = options->separator,
		.aggregation = options->aggregation,
		.metric_only = shows_only_metrics(options),
		.no_grouping = options->big_numbers == TOGGLE_OFF,
		.clear_screen = options->interval_clear,
		.summary_prefix = options->summary && !options->no_csv_summary,
		.skip_zeros = job->target.all_threads,
		.hide_zeros = options->hide_zeros,
		.per_core_by_thread = options->per_core_by_thread,
	};
	int err = html_open(&results.page, options->shared.html);
	time_t now;

	err = err ?: open_stream(options, &results.stream);
	err = err ?: add_view(job, &results);
	if (err || results.style == RESULTS_ROWS || results.stream == stderr || options->log_fd)
		return err;
	now = time(NULL);
	pt_buf_printf(&job->views->results.buf, "# started on %s\n", ctime(&now));
	return 0;
}

/* A recording keeps each CPU apart, so that a report can aggregate in any way. */
static int add_recorded_view(struct stat_job *job)
{
	const char *path = job->options.shared.output ?: DEFAULT_RECORDING;
	struct results results = {
		.style = RESULTS_ROWS,
		.format = PT_FORMAT_JSON,
		.aggregation = job->target.has_cpus ? PMUTAB_AGGR_CPU : job->options.aggregation,
	};
	int err = cli_open_output(path, job->options.append, NULL, &results.stream);

	return err ?: add_view(job, &results);
}

int stat_open_views(struct stat_job *job)
{
	int err = job->options.quiet && !job->options.shared.html ? 0 : add_printed_view(job);

	return err || !job->options.record ? err : add_recorded_view(job);
}

int stat_close_views(struct stat_job *job, int err)
{
	struct view *view;

	pt_for_each(view, job->views, job->nr_views) {
		FILE *stream = view->results.stream;
		int lost;

		/* After a failure, a header alone would look like a result, and replace one. */
		if (err || (job->interrupted_between && !job->nr_passes)) {
			view->results.rows.no_header = true;
			view->results.buf.len = 0;
		}
		lost = view_finish(view) ?: cli_close_output(stream);
		if (lost && !err)
			err = cli_fail(lost);
	}
	return err;
}

void stat_tell(const struct stat_job *job, const char *fmt, ...)
{
	const struct results *results = &job->views->results;
	va_list args;

	if (job->options.quiet || (results->stream == stderr && results->style == RESULTS_ROWS))
		return;
	va_start(args, fmt);
	vfprintf(stderr, fmt, args);
	va_end(args);
}

int stat_print(const struct stat_job *job, struct view *view)
{
	struct pt_cell common[PT_NR_RESULT_COLUMNS] = { 0 };

	if (job->options.runs != 1)
		common[PT_COL_RUN] = job->run ? pt_int(job->run) : pt_null();
	return results_print(&view->results, view->table, common);
}

static bool is_recording(const struct stat_job *job, const struct view *view)
{
	return view != job->views || (job->options.quiet && !job->options.shared.html);
}

static void print_notes(const struct stat_job *job, struct results *results)
{
	const struct pmutab_plan_info *plan = pmutab_plan_info(job->plan);
	char passes[sizeof("counted in 2147483647 passes")];

	for (int i = 0; i < plan->nr_notes; i++)
		results_note(results, plan->notes[i]);
	if (job->note)
		results_note(results, job->note);
	if (job->nr_passes > 1) {
		snprintf(passes, sizeof(passes), "counted in %d passes", job->nr_passes);
		results_note(results, passes);
	}
}

int stat_print_totals(struct stat_job *job, const struct results_times *times)
{
	bool only_intervals = job->options.interval && !job->options.summary;
	struct view *view;
	int err = 0;

	pt_for_each(view, job->views, job->nr_views) {
		if (!only_intervals) {
			results_header(&view->results, job->target.title, times->nr_runs);
			err = err ?: stat_print(job, view);
			results_footer(&view->results, times);
		}
		if (!is_recording(job, view))
			print_notes(job, &view->results);
		err = err ?: results_flush(&view->results);
	}
	return err;
}

int stat_print_regions(struct stat_job *job, struct pmutab_catalog *catalog)
{
	int err = 0;

	/* The recording comes first, since it cannot be had again. */
	for (int i = job->nr_views - 1; !err && i >= 0; i--)
		err = regions_print(&job->regions, catalog, &job->views[i].results,
				    is_recording(job, &job->views[i]));
	return err;
}
