// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "hybrid.h"
#include "report.h"

/* 4,096 ranks with 1,024 regions of 4 events. */
#define MAX_ENTRIES (1 << 24)

/* A region in one process, or in one of its threads. */
struct share {
	int region, source;
	int rank; /* or -1 */
	int run; /* or 0 */
	const char *scope;
	uint64_t calls, elapsed;
	int first_entry, nr_entries;
};

/* Some shares of one region. */
struct merged {
	const char *region;
	int nr_shares, nr_runs;
	uint64_t calls, elapsed;
	const struct share *slowest;
	struct pmutab_range time; /* in seconds */
	struct pmutab_range *ranges;
};

enum {
	KIND,
	REGION,
	SCOPE,
	CALLS,
	RANKS,
	SLOWEST,
	NAME,
	VALUE,
	MINIMUM,
	MEAN,
	MAXIMUM,
	UNIT,
	STATE,
	REASON,
	NR_COLUMNS
};

static const struct pt_column table_columns[NR_COLUMNS] = {
	[KIND] = { "kind" },
	[REGION] = { "region", "REGION" },
	[SCOPE] = { "scope", "THREAD" },
	[CALLS] = { "calls", "CALLS" },
	[RANKS] = { "ranks", "RANKS" },
	[SLOWEST] = { "slowest_rank", "SLOWEST" },
	[NAME] = { "name", "NAME" },
	[VALUE] = { "value", "TOTAL", 3 },
	[MINIMUM] = { "minimum", "MINIMUM", 3 },
	[MEAN] = { "mean", "MEAN", 3 },
	[MAXIMUM] = { "maximum", "MAXIMUM", 3 },
	[UNIT] = { "unit", "UNIT" },
	[STATE] = { "state", "STATE" },
	[REASON] = { "reason", "REASON" },
};

static bool per_thread(const struct report *report)
{
	return report->options.regroup && report->options.aggregation == PMUTAB_AGGR_THREAD;
}

/* Numbers the thread or process that a row is from. */
static int source_of(struct report *report, struct saved_file *file, const struct saved_row *row)
{
	static const char columns[][sizeof("rank")] = { "rank", "host", "pid" };
	struct pt_strbuf *key = &report->ranks.key;

	key->len = 0;
	pt_buf_puts(key, row->scope);
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
		pt_buf_putc(key, '\n');
		pt_buf_puts(key, saved_field(file, columns[i]) ?: "");
	}
	pt_buf_printf(key, "\n%d\n%d\n%d", report->nr_outputs, row->block, row->run);
	return key->failed ? pt_nomem() : pt_pool_add(&report->ranks.sources, key->data, key->len);
}

static int start_share(struct ranks *ranks, struct saved_file *file, const struct saved_row *row,
		       struct share fresh)
{
	const char *rank = saved_field(file, "rank");
	struct share *share;
	uint64_t number;

	fresh.rank = -1;
	if (rank && *rank) {
		if (!pt_parse_u64(rank, &number) || number > INT_MAX)
			return pt_fail(-EINVAL, "'%s' is not a rank", rank);
		fresh.rank = (int)number;
	}
	fresh.scope =
		strcmp(row->scope, "all") ? pt_strdup(&ranks->counts.arena, row->scope) : "all";
	fresh.run = row->run;
	if (row->run > ranks->nr_runs)
		ranks->nr_runs = row->run;
	fresh.calls = row->calls;
	fresh.elapsed = row->elapsed;
	fresh.first_entry = ranks->nr_entries;
	share = fresh.scope ? pt_append(&ranks->shares, &ranks->nr_shares) : NULL;
	if (!share)
		return -ENOMEM;
	*share = fresh;
	return 0;
}

static int take(struct report *report, struct saved_file *file, const struct saved_row *row)
{
	struct ranks *ranks = &report->ranks;
	const struct share *last = ranks->nr_shares ? &ranks->shares[ranks->nr_shares - 1] : NULL;
	struct share key = { pt_pool_add(&ranks->region_names, row->region, strlen(row->region)),
			     source_of(report, file, row) };
	struct saved_row placeless = *row;
	struct saved_count *entry;

	if (key.region < 0 || key.source < 0)
		return -ENOMEM;
	if (ranks->nr_entries == MAX_ENTRIES)
		return pt_fail(-E2BIG, "the regions have more than %d counts", MAX_ENTRIES);
	if (!last || last->region != key.region || last->source != key.source) {
		int err = start_share(ranks, file, row, key);

		if (err)
			return err;
	}
	entry = pt_append(&ranks->entries, &ranks->nr_entries);
	if (!entry)
		return -ENOMEM;
	ranks->shares[ranks->nr_shares - 1].nr_entries++;
	placeless.scope = "all";
	placeless.at = PT_NOWHERE;
	/* The plan would show it in every region, though it may be about this one. */
	placeless.note = NULL;
	return counts_enter(&ranks->counts, &placeless, entry);
}

static int keep_note(struct report *report, const struct saved_row *row)
{
	struct pt_strbuf *note = &report->ranks.key;

	note->len = 0;
	pt_buf_printf(note, "%s: %s", row->name, row->note);
	return note->failed ? pt_nomem() : report_note(report, pt_buf_str(note));
}

int ranks_take(struct report *report, struct saved_file *file, const struct saved_row *row)
{
	int err;

	if (!row->region)
		return 0;
	/* A thread's counts are in its process's too. */
	if (strcmp(row->scope, "all") != 0 && !per_thread(report))
		return 1;
	err = take(report, file, row);
	if (!err && row->note)
		err = keep_note(report, row);
	return err ?: 1;
}

static void widen(struct pmutab_range *range, double value)
{
	if (!range->nr || value < range->minimum)
		range->minimum = value;
	if (!range->nr || value > range->maximum)
		range->maximum = value;
	range->sum += value;
	range->nr++;
}

static int evaluate_share(struct report *report, const struct share *share)
{
	int err = counts_fill(&report->counts, report->ranks.entries + share->first_entry,
			      share->nr_entries);

	if (err)
		return err;
	sum_hybrid_parts(&report->counts, false);
	return report_evaluate(report, share->elapsed, false);
}

static void add_share(struct merged *merged, const struct pmutab_table *tally,
		      const struct share *share)
{
	const struct pmutab_plan_info *plan = tally->plan;

	merged->nr_shares++;
	merged->calls += share->calls;
	merged->elapsed += share->elapsed;
	if (share->elapsed)
		widen(&merged->time, (double)share->elapsed / PT_NSEC_PER_SEC);
	if (share->elapsed > (merged->slowest ? merged->slowest->elapsed : 0))
		merged->slowest = share;
	for (int i = 0; i < plan->nr_events; i++)
		if (tally->counts[i].sources && pt_has_value(tally->counts[i].state))
			widen(&merged->ranges[i], tally->counts[i].value);
	for (int i = 0; i < plan->nr_metrics; i++)
		if (!tally->values[i].absent && pt_has_value(tally->values[i].state))
			widen(&merged->ranges[plan->nr_events + i], tally->values[i].value);
}

/* A sum that lacks some processes is no total, and a ratio of two such sums may be nonsense. */
static void doubt_partial_sums(struct pmutab_table *tally, const struct merged *merged)
{
	for (int i = 0; i < tally->plan->nr_events; i++) {
		if (!merged->ranges[i].nr || merged->ranges[i].nr == merged->nr_shares)
			continue;
		tally->counts[i].state = PMUTAB_SUSPECT;
		tally->counts[i].reason = "some of the processes have no count of it";
	}
}

static void divide_by_runs(struct pmutab_table *tally, struct merged *merged)
{
	int runs = merged->nr_runs;

	for (int i = 0; i < tally->plan->nr_events; i++)
		pt_count_divide(&tally->counts[i], runs);
	tally->elapsed /= runs;
	merged->calls = (merged->calls + runs / 2) / runs;
}

/* Leaves the sums in the table, or their means if there were several runs. */
static int merge(struct report *report, const struct share *shares, int nr, struct merged *merged)
{
	int err;

	for (int i = 0; i < nr; i++) {
		err = evaluate_share(report, &shares[i]);
		if (err)
			return err;
		add_share(merged, report->evaluation.table, &shares[i]);
		counts_accumulate(&report->counts, false);
	}
	counts_take_totals(&report->counts);
	err = report_evaluate(report, merged->elapsed, false);
	if (err)
		return err;
	doubt_partial_sums(report->evaluation.table, merged);
	divide_by_runs(report->evaluation.table, merged);
	pmutab_rows_evaluate(report->evaluation.rows);
	return 0;
}

static struct pt_cell ranks_cell(const struct merged *merged)
{
	return pt_int((merged->nr_shares + merged->nr_runs - 1) / merged->nr_runs);
}

static double total_seconds(const struct merged *merged)
{
	return merged->time.nr ? merged->time.sum / merged->nr_runs : NAN;
}

static struct pt_cell rank_cell(const struct share *share)
{
	return share && share->rank >= 0 ? pt_int(share->rank) : pt_null();
}

static int print_rows(struct report *report, const struct merged *merged, const struct share *only)
{
	struct pt_cell row[PT_NR_RESULT_COLUMNS] = {
		[PT_COL_REGION] = pt_text(merged->region),
		[PT_COL_CALLS] = pt_uint(merged->calls),
		[PT_COL_RANK] = rank_cell(merged->nr_shares == 1 ? only : NULL),
		[PT_COL_RANKS] = ranks_cell(merged),
		[PT_COL_SLOWEST_RANK] = rank_cell(merged->slowest),
	};
	struct pmutab_scope scope = { only->scope, PT_NOWHERE };
	struct pmutab_table tally = *report->evaluation.table;
	int err;

	tally.scopes = &scope;
	tally.ranges = merged->ranges;
	if (only->run && report->ranks.keeps_threads)
		row[PT_COL_RUN] = pt_int(only->run);
	err = results_print(&report->results, &tally, row);
	if (report->results.style != RESULTS_ROWS)
		return err;
	row[PT_COL_KIND] = pt_text("region");
	row[PT_COL_NAME] = pt_text("elapsed");
	row[PT_COL_SCOPE] = pt_text(scope.label);
	row[PT_COL_VALUE] = pt_real(total_seconds(merged));
	row[PT_COL_UNIT] = pt_text("s");
	pt_range_cells(&merged->time, &row[PT_COL_MINIMUM]);
	pt_rows_add(&report->results.rows, row);
	return err;
}

/* One process has no spread, so the three columns stay empty and are left out. */
static void add_line(struct pt_rows *table, const struct merged *merged, struct pt_cell *cells,
		     const struct pmutab_range *range)
{
	if (merged->nr_shares > 1)
		pt_range_cells(range, &cells[MINIMUM]);
	if (merged->nr_shares > 1 && range->nr && cells[VALUE].type == PT_CELL_UINT)
		for (int i = MINIMUM; i <= MAXIMUM; i++)
			cells[i] = pt_uint(cells[i].real >= 0 && cells[i].real < 0x1p63 ?
						   (uint64_t)(cells[i].real + 0.5) :
						   cells[VALUE].u);
	pt_rows_add(table, cells);
}

static void add_result(struct pt_cell *cells, const char *name, const char *unit,
		       enum pmutab_state state, const char *reason)
{
	cells[NAME] = pt_text(name);
	cells[UNIT] = pt_text(unit);
	cells[STATE] = pt_text(pmutab_state_name(state));
	cells[REASON] = pt_text(reason ?: "");
	if (!pt_has_value(state))
		cells[VALUE] = pt_null();
}

static void add_lines(const struct report *report, struct pt_rows *table,
		      const struct merged *merged, const struct share *only)
{
	const struct pmutab_table *tally = report->evaluation.table;
	const struct pmutab_plan_info *plan = tally->plan;
	struct pt_cell heading[NR_COLUMNS] = {
		[REGION] = pt_text(merged->region),
		[SCOPE] = pt_text(strcmp(only->scope, "all") ? only->scope : ""),
		[CALLS] = pt_uint(merged->calls),
		[RANKS] = ranks_cell(merged),
		[SLOWEST] = rank_cell(merged->slowest),
		[NAME] = pt_text("elapsed"),
		[VALUE] = pt_real(total_seconds(merged) * 1e3),
		[UNIT] = pt_text("msec"),
	};
	const struct pmutab_range *time = &merged->time;

	add_line(table, merged, heading,
		 &(struct pmutab_range){ time->minimum * 1e3, time->maximum * 1e3, time->sum * 1e3,
					 time->nr });
	for (int i = 0; i < plan->nr_events && !report->results.metric_only; i++) {
		const struct pmutab_plan_event *event = plan->events[i];
		const struct pmutab_count *count = &tally->counts[i];
		struct pt_cell cells[NR_COLUMNS] = {
			[VALUE] = event->scale == 1 ? pt_uint(count->whole) : pt_real(count->value),
		};

		add_result(cells, event->name, event->unit, count->state, count->reason);
		if (!event->hidden && count->sources)
			add_line(table, merged, cells, &merged->ranges[i]);
	}
	for (int i = 0; i < plan->nr_metrics; i++) {
		const struct pmutab_plan_metric *metric = plan->metrics[i];
		const struct pmutab_metric_value *value = &tally->values[i];
		struct pt_cell cells[NR_COLUMNS] = { [VALUE] = pt_real(value->value) };

		add_result(cells, metric->name, metric->unit, value->state, value->reason);
		if (!value->absent && (metric->asked_for || pt_has_value(value->state)))
			add_line(table, merged, cells, &merged->ranges[plan->nr_events + i]);
	}
}

static int print_region(struct report *report, struct pt_rows *table, const struct share *shares,
			int nr)
{
	const struct pmutab_plan_info *plan = pmutab_plan_info(report->evaluation.plan);
	struct merged merged = {
		.region = pt_pool_at(&report->ranks.region_names, shares->region),
		.nr_runs = report->ranks.keeps_threads ? 1 :
			   report->ranks.nr_runs       ?:
							 1,
		.ranges = calloc(plan->nr_events + plan->nr_metrics, sizeof(*merged.ranges)),
	};
	int err = merged.ranges ? merge(report, shares, nr, &merged) : pt_nomem();

	for (int i = 1; !err && i < nr; i++)
		if (shares[i].rank >= 0 && shares[i].rank == shares[i - 1].rank &&
		    shares[i].run == shares[i - 1].run)
			err = report_note(report,
					  "a rank occurs twice; are these the files of one run?");
	if (!err && report->results.style != RESULTS_TEXT)
		err = print_rows(report, &merged, shares);
	else if (!err)
		add_lines(report, table, &merged, shares);
	free(merged.ranges);
	return err;
}

static int by_region(const void *a, const void *b)
{
	const struct share *left = a, *right = b;

	if (left->region != right->region)
		return left->region - right->region;
	if (left->rank != right->rank)
		return left->rank < right->rank ? -1 : 1;
	if (left->run != right->run)
		return left->run - right->run;
	return left->first_entry - right->first_entry;
}

static int print_regions(struct report *report, struct pt_rows *table)
{
	const struct ranks *ranks = &report->ranks;
	int err = 0;

	/* An event that was counted twice gets its copy here, before the plan is made. */
	for (int i = 0; !err && i < ranks->nr_shares; i++)
		err = counts_fill(&report->counts, ranks->entries + ranks->shares[i].first_entry,
				  ranks->shares[i].nr_entries);
	err = err ?: evaluate_share(report, ranks->shares);
	for (int first = 0, end = 0; !err && first < ranks->nr_shares; first = end) {
		end++;
		while (!ranks->keeps_threads && end < ranks->nr_shares &&
		       ranks->shares[end].region == ranks->shares[first].region)
			end++;
		err = print_region(report, table, ranks->shares + first, end - first);
	}
	return err;
}

int ranks_print(struct report *report)
{
	struct ranks *ranks = &report->ranks;
	struct pt_rows table;
	int err, lost;

	if (!ranks->nr_shares)
		return 0;
	evaluation_free(&report->evaluation);
	counts_free(&report->counts);
	report->counts = ranks->counts;
	ranks->counts = (struct counts){};
	qsort(ranks->shares, ranks->nr_shares, sizeof(*ranks->shares), by_region);
	ranks->keeps_threads = per_thread(report);
	report->results.aggregation =
		ranks->keeps_threads ? PMUTAB_AGGR_THREAD : PMUTAB_AGGR_GLOBAL;
	report->results.summary_prefix = false;
	/* The threads are kept apart here, not by the evaluation. */
	if (ranks->keeps_threads)
		report->options.aggregation = PMUTAB_AGGR_GLOBAL;
	else if (ranks->nr_runs > 1 &&
		 report_note(report, "the regions' totals and calls are the means of the runs"))
		return -ENOMEM;
	pt_rows_init(&table, report->results.stream, PT_FORMAT_TEXT, table_columns, NR_COLUMNS);
	err = results_flush(&report->results) ?: print_regions(report, &table);
	lost = pt_rows_finish(&table);
	return err ?: lost;
}

void ranks_free(struct ranks *ranks)
{
	counts_free(&ranks->counts);
	pt_pool_free(&ranks->region_names);
	pt_pool_free(&ranks->sources);
	pt_buf_free(&ranks->key);
	free(ranks->shares);
	free(ranks->entries);
}
