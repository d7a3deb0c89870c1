// SPDX-License-Identifier: LGPL-2.1-only
/* From each thread's totals to rows, or to a table for people. */
#include <math.h>

#include "api/region_report.h"
#include "base/topology.h"
#include "session/reader.h"

enum {
	KIND,
	REGION,
	CALLS,
	THREADS,
	VALUE,
	UNIT,
	NAME,
	STATE,
	REASON,
	NR_TABLE_COLUMNS
};

struct report {
	const struct pt_region_output *output;
	struct pt_counters *layout;
	struct pt_rows rows;
	struct pmutab_rows *results;
	struct pmutab_table *tally;
	struct pmutab_scope scope;
};

/* A region in one thread, or in all. */
struct summary {
	const char *name;
	uint64_t calls, elapsed;
	unsigned int faults;
	int threads;
	char note[160]; /* or empty */
};

static unsigned int faults_of(const struct pt_region *region)
{
	return region->faults | (region->depth ? PT_REGION_LEFT_OPEN : 0);
}

/* Why a thread has no counts for a region, or NULL if it has. */
static const char *why_missing(const struct pt_region *region)
{
	if (region->table->failure)
		return region->table->failure;
	if (region->faults & PT_REGION_UNREAD)
		return "the kernel gave no counts";
	if (region->calls)
		return NULL;
	if (faults_of(region) & PT_REGION_LEFT_OPEN)
		return "the region was begun and never ended";
	return "the region was ended and never begun";
}

static void set_missing(struct pmutab_table *tally, const char *reason)
{
	const struct pmutab_plan_info *plan = tally->plan;

	for (int i = 0; i < plan->nr_events; i++) {
		const struct pmutab_plan_event *event = plan->events[i];
		const char *unsupported = event->unsupported;

		if (unsupported)
			tally->counts[i] = pt_count_missing(PMUTAB_UNSUPPORTED, unsupported);
		else if (event->nr_pmus && !event->measured)
			tally->counts[i] = pt_count_missing(PMUTAB_NOT_COUNTED, reason);
	}
}

static void doubt_counts(struct pmutab_table *tally, const char *reason)
{
	struct pmutab_count *count;

	pt_for_each(count, tally->counts, tally->plan->nr_events) {
		if (count->sources && pt_has_value(count->state)) {
			count->state = PMUTAB_SUSPECT;
			count->reason = reason;
		}
	}
}

/* Tallies the namesakes from @first up to @end. */
static struct summary tally_region(struct report *report, struct pt_region *first,
				   const struct pt_region *end)
{
	struct summary summary = { .name = first->name };
	const char *missing = NULL;
	int counted = 0;

	pmutab_rows_clear(report->results);
	for (struct pt_region *region = first; region != end; region = region->namesake) {
		const char *why = why_missing(region);

		summary.threads++;
		summary.calls += region->calls;
		summary.faults |= faults_of(region);
		if (why && (region->calls || !missing))
			missing = why;
		if (why) {
			summary.faults |= region->calls ? PT_REGION_UNREAD : 0;
			continue;
		}
		counted++;
		summary.elapsed += pt_region_nanoseconds(pt_region_totals(region)[PT_WORD_CLOCK]);
		pt_reader_unpack(report->layout, pt_region_totals(region));
		pt_counters_add_to(report->layout, NULL, false, report->tally);
	}
	if (!counted)
		set_missing(report->tally, missing);
	else if (summary.faults & PT_REGION_UNREAD)
		doubt_counts(report->tally,
			     "a thread's counters gave nothing, so its share is missing");
	else if (summary.faults & PT_REGION_LEFT_OPEN)
		doubt_counts(report->tally, "a begin has no end, so that call is missing");
	if (summary.faults & PT_REGION_STRAY_END)
		snprintf(summary.note, sizeof(summary.note),
			 "an end of '%.64s' was refused, because it was not the innermost region",
			 summary.name);
	report->tally->elapsed = summary.elapsed;
	pmutab_rows_evaluate(report->results);
	return summary;
}

/* @thread is NULL for the sum of all. */
static void add_rows(struct report *report, const struct summary *summary,
		     const struct pt_region_table *thread)
{
	const struct pt_region_output *output = report->output;
	struct pt_cell common[PT_NR_RESULT_COLUMNS] = {
		[PT_COL_REGION] = pt_text(summary->name),
		[PT_COL_CALLS] = pt_uint(summary->calls),
		[PT_COL_THREAD] = thread && thread->tid ? pt_int(thread->tid) : pt_null(),
		[PT_COL_RANK] = output->rank < 0 ? pt_null() : pt_int(output->rank),
		[PT_COL_HOST] = pt_text(output->host),
		[PT_COL_PID] = pt_int(output->pid),
	};
	char label[sizeof(thread->comm) + 16];

	if (*summary->note)
		common[PT_COL_NOTE] = pt_text(summary->note);
	if (thread && thread->tid)
		snprintf(label, sizeof(label), "%s-%d", thread->comm, thread->tid);
	else
		snprintf(label, sizeof(label), "%s", thread ? "other-threads" : "all");
	report->scope.label = label;
	pt_result_rows(report->tally, &report->rows, common);
	report->scope.label = NULL;
}

static void add_line(struct report *report, const char *name, struct pt_cell value,
		     const char *unit, enum pmutab_state state, const char *reason)
{
	struct pt_cell cells[NR_TABLE_COLUMNS] = {
		[VALUE] = pt_has_value(state) ? value : pt_null(),
		[UNIT] = pt_text(unit),
		[NAME] = pt_text(name),
		[STATE] = pt_text(pmutab_state_name(state)),
		[REASON] = pt_text(reason ?: ""),
	};

	pt_rows_add(&report->rows, cells);
}

static void add_lines(struct report *report, const struct summary *summary)
{
	const struct pmutab_table *tally = report->tally;
	const struct pmutab_plan_info *plan = tally->plan;
	struct pt_cell heading[NR_TABLE_COLUMNS] = {
		[REGION] = pt_text(summary->name),
		[CALLS] = pt_uint(summary->calls),
		[THREADS] = pt_int(summary->threads),
		[VALUE] = pt_real(summary->elapsed ? (double)summary->elapsed / 1e6 : NAN),
		[UNIT] = pt_text("msec"),
		[NAME] = pt_text("elapsed"),
		[REASON] = pt_text(summary->note),
	};

	pt_rows_add(&report->rows, heading);
	for (int i = 0; i < plan->nr_events; i++) {
		const struct pmutab_plan_event *event = plan->events[i];
		const struct pmutab_count *count = &tally->counts[i];
		bool whole = event->scale == 1 && !event->preset;

		if (!event->hidden && count->sources && !event->unsupported)
			add_line(report, event->name,
				 whole ? pt_uint(count->whole) : pt_real(count->value), event->unit,
				 count->state, count->reason);
	}
	for (int i = 0; i < plan->nr_metrics; i++) {
		const struct pmutab_plan_metric *metric = plan->metrics[i];
		const struct pmutab_metric_value *value = &tally->values[i];

		if (!value->absent && (metric->asked_for || pt_has_value(value->state)))
			add_line(report, metric->name, pt_real(value->value), metric->unit,
				 value->state, value->reason);
	}
}

/* What holds for every region is said once. */
static void add_last_lines(struct report *report)
{
	const struct pmutab_plan_info *plan = report->tally->plan;
	const char *const *note;

	for (int i = 0; i < plan->nr_events; i++) {
		const struct pmutab_plan_event *event = plan->events[i];
		struct pt_cell cells[NR_TABLE_COLUMNS] = {
			[REGION] = pt_text("(all)"),
			[VALUE] = pt_null(),
			[NAME] = pt_text(event->name),
			[STATE] = pt_text(pmutab_state_name(PMUTAB_UNSUPPORTED)),
		};

		cells[REASON] = pt_text(event->unsupported);
		if (!cells[REASON].text) {
			cells[STATE] = pt_text("note");
			cells[REASON] = pt_text(event->note);
		}
		if (!event->hidden && cells[REASON].text)
			pt_rows_add(&report->rows, cells);
	}
	pt_for_each(note, plan->notes, plan->nr_notes) {
		struct pt_cell cells[NR_TABLE_COLUMNS] = {
			[REGION] = pt_text("(all)"),
			[NAME] = pt_text("note"),
			[REASON] = pt_text(*note),
		};

		pt_rows_add(&report->rows, cells);
	}
}

static void add_region(struct report *report, struct pt_region *first)
{
	struct summary summary = tally_region(report, first, NULL);

	if (report->rows.format == PT_FORMAT_TEXT) {
		add_lines(report, &summary);
		return;
	}
	add_rows(report, &summary, NULL);
	if (!first->namesake)
		return;
	for (struct pt_region *region = first; region; region = region->namesake) {
		summary = tally_region(report, region, region->namesake);
		add_rows(report, &summary, region->table);
	}
}

/* Gives @names a region for each name, which leads the chain of that name's regions. */
static int chain_namesakes(struct pt_region_table *names, const struct pt_region_table *threads)
{
	for (const struct pt_region_table *table = threads; table; table = table->next) {
		for (struct pt_region *region = table->first, *head; region;
		     region = region->next) {
			int err = pt_region_find(names, region->name, &head);

			if (err)
				return err;
			region->namesake = head->namesake;
			head->namesake = region;
		}
	}
	return 0;
}

int pt_region_report(const struct pt_region_output *output, FILE *stream,
		     struct pt_counters *layout, const struct pt_region_table *threads)
{
	char title[sizeof("REGION OF RANK -2147483648")] = "REGION";
	const struct pt_column table_columns[NR_TABLE_COLUMNS] = {
		[KIND] = { "kind" },
		[REGION] = { "region", title },
		[CALLS] = { "calls", "CALLS" },
		[THREADS] = { "threads", "THREADS" },
		[VALUE] = { "value", "VALUE", 3 },
		[UNIT] = { "unit", "UNIT" },
		[NAME] = { "name", "NAME" },
		[STATE] = { "state", "STATE" },
		[REASON] = { "reason", "REASON" },
	};
	struct report report = { .output = output, .layout = layout, .scope.at = PT_NOWHERE };
	bool text = output->format == PT_FORMAT_TEXT;
	struct pt_region_table names = {};
	int err;

	if (output->rank >= 0)
		snprintf(title, sizeof(title), "REGION OF RANK %d", output->rank);
	err = pmutab_rows_new(layout->plan, &report.scope, 1, &report.results);
	if (err)
		return err;
	report.tally = pmutab_rows_table(report.results);
	err = chain_namesakes(&names, threads);
	if (!err) {
		pt_rows_init(&report.rows, stream, output->format,
			     text ? table_columns : pt_result_columns,
			     text ? NR_TABLE_COLUMNS : PT_NR_RESULT_COLUMNS);
		for (struct pt_region *head = names.first; head; head = head->next)
			add_region(&report, head->namesake);
		if (text)
			add_last_lines(&report);
		err = pt_rows_finish(&report.rows);
	}
	pt_region_table_free(&names);
	pmutab_rows_free(report.results);
	return err;
}
