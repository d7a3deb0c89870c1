// SPDX-License-Identifier: GPL-2.0-only
/* Reads a file an interval at a time, and prints each before it reads the next. */
#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "hybrid.h"
#include "report.h"

#define FIRST_CAPACITY 64
/* The seconds by which perf's own start may lengthen its first interval. */
#define SLOW_START 0.1

int report_note(struct report *report, const char *note)
{
	int number = pt_pool_add(&report->notes, note, strlen(note));

	return number < 0 ? number : 0;
}

static void tell_notes(struct report *report)
{
	while (report->nr_notes_told < (int)report->notes.table.count)
		results_note(&report->results, pt_pool_at(&report->notes, report->nr_notes_told++));
}

static uint64_t to_nanoseconds(double nanoseconds)
{
	return nanoseconds > 0 && nanoseconds < 0x1p63 ? (uint64_t)(nanoseconds + 0.5) : 0;
}

/* The largest power of ten that is not above @limit, and at least 1. */
static double step_within(double limit)
{
	double step = 1;

	while (10 * step <= limit * 1.001 && step < 1e18)
		step *= 10;
	return step;
}

/* Whether other intervals of this @length would fit before a first one that ends at @time. */
static bool ends_late(const struct report *report, double time, double length)
{
	return report->last_time == 0 && time > 1.5 * length + SLOW_START;
}

/* perf's CSV and JSON have no elapsed time, unless it was asked for duration_time. */
static int find_elapsed(struct report *report, const struct saved_count *entries, int nr,
			struct elapsed *elapsed)
{
	const struct frame *frame = &report->frame;
	double time = frame->time, clocks = 0, utilized = 0, rounding = 0;
	const struct saved_count *entry;
	int decimals = 0;

	*elapsed = (struct elapsed){ frame->elapsed };
	if (frame->elapsed_decimals)
		elapsed->step = 2e9 * saved_rounding(&(struct saved_ratio){
					      .decimals = frame->elapsed_decimals });
	pt_for_each(entry, entries, frame->elapsed ? 0 : nr) {
		if (report->counts.events[entry->event].is_duration &&
		    entry->count.whole > elapsed->time)
			elapsed->time = entry->count.whole;
		if (entry->is_utilization) {
			clocks += entry->count.value * PT_NSEC_PER_MSEC;
			utilized += entry->ratio.value;
			rounding += saved_rounding(&entry->ratio);
			decimals = entry->ratio.decimals ?: 1;
		}
	}
	if (elapsed->time)
		return 0;
	if (frame->usual_length > 0) {
		*elapsed = (struct elapsed){ to_nanoseconds(frame->usual_length * PT_NSEC_PER_SEC),
					     .utilized_decimals = 2 };
		return report_note(
			report,
			"the file starts in the middle of a run, so its first interval is taken to be as long as its second");
	}
	if (utilized <= rounding ||
	    !ends_late(report, time, clocks / (utilized - rounding) / PT_NSEC_PER_SEC))
		elapsed->time = to_nanoseconds(
			(isnan(time) ? report->last_time : time - report->last_time) *
			PT_NSEC_PER_SEC);
	if (elapsed->time || utilized == 0 || time == report->last_time)
		return 0;
	*elapsed = (struct elapsed){ to_nanoseconds(clocks / utilized),
				     step_within(clocks / utilized * 2 * rounding / utilized),
				     decimals };
	return report_note(
		report,
		"the elapsed time is worked back from perf's rounded CPUs utilized; count duration_time to save it");
}

static int print_whole_run(struct report *report, const struct pt_cell *common, const char *what,
			   double step)
{
	const struct pmutab_table *table = report->evaluation.table;
	struct results_times times = { (double)table->elapsed / PT_NSEC_PER_SEC, .nr_runs = 1 };
	struct pt_strbuf title = { 0 };
	int err;

	for (uint64_t rest = to_nanoseconds(step); rest >= 10; rest /= 10)
		times.unknown_digits++;
	pt_buf_puts(&title, what);
	if (common[PT_COL_RUN].type)
		pt_buf_printf(&title, ", run %d", (int)common[PT_COL_RUN].i);
	results_header(&report->results, pt_buf_str(&title), 1);
	pt_buf_free(&title);
	err = results_print(&report->results, table, common);
	if (table->elapsed)
		results_footer(&report->results, &times);
	tell_notes(report);
	return err ?: results_flush(&report->results);
}

static int print(struct report *report, double time, struct elapsed elapsed,
		 const struct pt_cell *common, bool as_perf_printed)
{
	char title[1024] = "all the files";
	int err = report_evaluate(report, elapsed.time, elapsed.utilized_decimals);
	struct pmutab_table *table = report->evaluation.table;

	if (!err && as_perf_printed && !report->options.regroup)
		err = check_printed_ratios(report);
	if (err)
		return pt_fail_within(err, "%s", report->path);
	table->time = time;
	table->no_times = report->no_times;
	if (elapsed.step > 1)
		table->elapsed = to_nanoseconds(
			(double)to_nanoseconds((double)elapsed.time / elapsed.step) * elapsed.step);
	report->results.aggregation = report->evaluation.aggregation;
	report->results.utilized_decimals = elapsed.utilized_decimals;
	report->results.summary_prefix =
		isnan(time) && report->last_time > 0 && !report->options.sum;
	if (!isnan(time))
		return results_print(&report->results, table, common);
	if (!report->options.sum || !report->several_files)
		snprintf(title, sizeof(title), "'%s'",
			 strcmp(report->path, "-") ? report->path : "pipe");
	return print_whole_run(report, common, title, elapsed.step);
}

/* Outputs that share a report are told apart as its runs. */
static int print_frame(struct report *report, struct elapsed elapsed, bool one_of_many)
{
	const struct frame *frame = &report->frame;
	struct pt_cell common[PT_NR_RESULT_COLUMNS] = { 0 };

	if (frame->run)
		common[PT_COL_RUN] = pt_int(frame->run);
	else if (!report->had_runs && (one_of_many || report->several_files || report->nr_outputs))
		common[PT_COL_RUN] = pt_int(report->nr_outputs + 1);
	return print(report, frame->time, elapsed, common, frame->has_ratios);
}

static int print_totals(struct report *report)
{
	struct pt_cell common[PT_NR_RESULT_COLUMNS] = { 0 };
	struct elapsed elapsed =
		report->elapsed_unknown ? (struct elapsed){ 0 } : report->total_elapsed;

	if (!report->has_totals)
		return 0;
	report->has_totals = false;
	report->elapsed_unknown = false;
	report->total_elapsed = (struct elapsed){ 0 };
	counts_take_totals(&report->counts);
	return print(report, NAN, elapsed, common, false);
}

static void add_elapsed(struct elapsed *total, const struct elapsed *part)
{
	total->time += part->time;
	total->step = part->step > total->step ? part->step : total->step;
	total->utilized_decimals = total->utilized_decimals ?: part->utilized_decimals;
}

static int take_entries(struct report *report, const struct saved_count *entries, int nr,
			bool one_of_many)
{
	const struct report_options *options = &report->options;
	const struct frame *frame = &report->frame;
	bool interval = !isnan(frame->time);
	/* A summary of the intervals, or the mean of the runs, is nothing new to add up. */
	bool recap = !interval && (report->last_time > 0 || (report->had_runs && !frame->run));
	struct elapsed elapsed;
	int err;

	if (recap && (options->sum || (options->summary && report->has_totals)))
		return 0;
	err = find_elapsed(report, entries, nr, &elapsed);
	err = err ?: counts_fill(&report->counts, entries, nr);
	if (err)
		return pt_fail_within(err, "%s", report->path);
	if (sum_hybrid_parts(&report->counts, counts_whole_cpus(report)))
		err = report_note(
			report,
			"time that the task spent on another kind of core is not scaled up, as it was in the file");
	if (options->sum || (options->summary && interval)) {
		counts_accumulate(&report->counts, report->last_time == 0);
		add_elapsed(&report->total_elapsed, &elapsed);
		report->elapsed_unknown |= !elapsed.time;
		report->has_totals = true;
	}
	report->had_runs |= frame->run > 0;
	if (!err && !options->sum)
		err = print_frame(report, elapsed, one_of_many);
	if (interval) {
		report->last_time = frame->time;
		report->intervals_elapsed += elapsed.time;
	}
	return err;
}

static bool repeats_every(const struct frame *frame, int period)
{
	const struct saved_count *entries = frame->entries;

	for (int i = period; i < frame->nr_entries; i++)
		if (entries[i].event != entries[i - period].event ||
		    entries[i].scope != entries[i - period].scope)
			return false;
	return true;
}

/* Runs that were appended to one file with 2>> have nothing between them, but they repeat. */
static int run_length(const struct frame *frame)
{
	/* With one saved elapsed time, it is one run that counted its events twice. */
	if (frame->elapsed)
		return frame->nr_entries;
	for (int period = 1; isnan(frame->time) && period <= frame->nr_entries / 2; period++)
		if (frame->nr_entries % period == 0 && repeats_every(frame, period))
			return period;
	return frame->nr_entries;
}

static void swap_frames(struct report *report)
{
	struct frame frame = report->frame;

	report->frame = report->first;
	report->first = frame;
}

static int take_held_frame(struct report *report)
{
	int err;

	if (!report->first.nr_entries)
		return 0;
	swap_frames(report);
	err = take_entries(report, report->frame.entries, report->frame.nr_entries, false);
	report->frame.nr_entries = 0;
	swap_frames(report);
	return err;
}

static int end_frame(struct report *report, bool more_outputs)
{
	struct frame *frame = &report->frame;
	int length = run_length(frame);
	int err = take_held_frame(report);

	for (int first = 0; first < frame->nr_entries && !err; first += length) {
		report->nr_outputs += first > 0;
		err = take_entries(report, frame->entries + first, length,
				   more_outputs || length < frame->nr_entries);
	}
	frame->nr_entries = 0;
	if (!report->has_totals)
		counts_prune(&report->counts);
	return err;
}

/* The next output may have other events and scopes. */
static int end_output(struct report *report, bool more_outputs)
{
	int err = end_frame(report, more_outputs);

	if (!report->options.sum) {
		err = err ?: print_totals(report);
		evaluation_free(&report->evaluation);
		counts_free(&report->counts);
		report->no_times = false;
	}
	report->nr_outputs++;
	report->last_time = 0;
	report->intervals_elapsed = 0;
	report->had_runs = false;
	return err;
}

/* A summary lasts as long as its intervals together, or else until the end of the last. */
static bool can_be_summary(const struct report *report, const struct saved_row *row)
{
	const struct frame *frame = &report->frame;

	return row->elapsed == report->intervals_elapsed + frame->elapsed ||
	       row->elapsed == to_nanoseconds(frame->time * PT_NSEC_PER_SEC);
}

/* Our JSON has nothing between appended outputs, but each has its own elapsed time. */
static bool is_of_next_output(const struct report *report, const struct saved_row *row)
{
	const struct frame *frame = &report->frame;
	uint64_t elapsed = frame->nr_entries ? frame->elapsed : 0;

	if (!isnan(row->time) || frame->run != row->run || !elapsed || !row->elapsed)
		return false;
	return isnan(frame->time) ? elapsed != row->elapsed : !can_be_summary(report, row);
}

static bool is_in_frame(const struct report *report, const struct saved_row *row)
{
	const struct frame *frame = &report->frame;

	return (frame->time == row->time || (isnan(frame->time) && isnan(row->time))) &&
	       frame->run == row->run && frame->block == row->block &&
	       !is_of_next_output(report, row);
}

/*
 * A first interval that is much longer than the second is held back. If a third follows, the second
 * was not the short last one, and the file is an excerpt that lacks the start of its run.
 */
static int end_interval(struct report *report, double next_time)
{
	const struct frame *frame = &report->frame;

	if (report->first.nr_entries) {
		if (!isnan(next_time))
			report->first.usual_length = frame->time - report->first.time;
	} else if (!frame->elapsed && ends_late(report, frame->time, next_time - frame->time)) {
		swap_frames(report);
		return 0;
	}
	return end_frame(report, false);
}

static int start_frame(struct report *report, const struct saved_row *row)
{
	struct frame *frame = &report->frame;
	bool restarts = (!isnan(row->time) && !(row->time >= frame->time)) ||
			is_of_next_output(report, row);
	int err = 0;

	if (frame->nr_entries && (frame->block != row->block || restarts))
		err = end_output(report, true);
	else if (frame->nr_entries)
		err = end_interval(report, row->time);
	if (err)
		return err;
	*frame = (struct frame){ frame->entries,
				 0,
				 frame->capacity,
				 row->time,
				 row->run,
				 row->block,
				 .elapsed_decimals = row->elapsed_decimals,
				 .whole_cpus = row->whole_cpus };
	return 0;
}

static int add_entry(struct report *report, const struct saved_row *row)
{
	struct frame *frame = &report->frame;

	if (frame->nr_entries == frame->capacity) {
		int capacity = frame->capacity ? 2 * frame->capacity : FIRST_CAPACITY;
		struct saved_count *entries;

		if (capacity > MAX_CELLS)
			return pt_fail(-E2BIG, "more than %d counts have the same time", MAX_CELLS);
		entries = reallocarray(frame->entries, capacity, sizeof(*entries));
		if (!entries)
			return pt_nomem();
		frame->entries = entries;
		frame->capacity = capacity;
	}
	frame->elapsed = row->elapsed > frame->elapsed ? row->elapsed : frame->elapsed;
	frame->has_ratios |= row->ratio.label != NULL;
	report->no_times |= row->no_times;
	return counts_enter(&report->counts, row, &frame->entries[frame->nr_entries++]);
}

static int read_rows(struct report *report, struct saved_file *file)
{
	struct saved_row row;
	int ret;

	while ((ret = saved_next(file, &row)) > 0) {
		ret = row.region ? ranks_take(report, file, &row) : 0;
		if (ret < 0)
			return pt_fail_within(ret, "%s:%ld", report->path, saved_line(file));
		if (ret)
			continue;
		if (!report->frame.nr_entries || !is_in_frame(report, &row)) {
			ret = start_frame(report, &row);
			if (ret)
				return ret;
		}
		ret = add_entry(report, &row);
		if (ret)
			return pt_fail_within(ret, "%s:%ld", report->path, saved_line(file));
	}
	return ret;
}

/* A recording of perf's names its CPU. */
static int use_saved_cpu(struct report *report, const char *cpuid)
{
	struct pmutab_catalog_opts opts = report->options.shared.catalog;
	struct pmutab_catalog *catalog;

	if (!cpuid || opts.cpuid || opts.model || opts.event_list || opts.sysroot ||
	    report->evaluation.plan)
		return 0;
	opts.cpuid = pt_strdup(&report->arena, cpuid);
	if (!opts.cpuid || pmutab_catalog_open(&opts, &catalog))
		return report_note(report, "the recording's CPU is not known; --model names it");
	pmutab_catalog_close(report->catalog);
	report->catalog = catalog;
	return 0;
}

int report_file(struct report *report, const char *path)
{
	struct saved_file *file;
	int err = saved_open(path, false, &file);

	if (err)
		return err;
	report->path = path;
	if (report->options.regroup)
		saved_keep_scopes(file);
	err = use_saved_cpu(report, saved_cpuid(file)) ?: read_rows(report, file);
	err = err ?: end_output(report, false);
	if (!err && saved_warning(file))
		cli_message("%s", saved_warning(file));
	saved_close(file);
	return err;
}

int report_finish(struct report *report, bool failed)
{
	int err = failed ? 0 : print_totals(report) ?: ranks_print(report);

	if (!failed)
		tell_notes(report);
	evaluation_free(&report->evaluation);
	counts_free(&report->counts);
	region_set_free(&report->regions);
	pt_pool_free(&report->notes);
	pt_pool_free(&report->differences);
	pt_arena_free(&report->arena);
	free(report->frame.entries);
	free(report->first.entries);
	return err;
}
