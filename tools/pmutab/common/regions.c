// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <stdlib.h>

#include "base/text.h"
#include "common/regions.h"

/* 4,096 ranks with 1,024 regions of 4 events. */
#define MAX_COUNTS (1 << 24)
/* Of a time of day that is good to the microsecond, as in 1.234567890123456e+18. */
#define TIME_DIGITS 20

struct region_event {
	struct pmutab_saved_event saved;
	int twin; /* the event for a second count of that name in one share, or 0 */
};

/* A region in one process, or in one of its threads. */
struct region_share {
	struct pt_region_label label;
	struct pmutab_share share;
	int region, index;
	struct pmutab_count *counts; /* by event */
	int nr_counts;
};

struct first_event {
	uint64_t key; /* the number of its name among the texts */
	int event; /* plus one */
};

/* Each of these two keeps the first error in *@err. */
static const char *keep(struct region_set *set, const char *text, int *err)
{
	const char *copy = text && *text ? pt_pool_text(&set->texts, text) : NULL;

	if (text && *text && !copy)
		*err = *err ?: pt_nomem();
	return copy;
}

static int64_t number_in(const struct region_row *row, const char *column, int64_t otherwise,
			 int64_t limit, int *err)
{
	const char *text = row->field(row->reader, column);
	uint64_t whole;
	double real;

	if (!text || !*text)
		return otherwise;
	if (pt_parse_u64(text, &whole) && whole <= (uint64_t)limit)
		return (int64_t)whole;
	/* pandas writes 12.0. A spreadsheet may round a time to 1.79E+18, which leaves it unknown. */
	if (pt_parse_double(text, &real) && real >= 0 && real < (double)limit &&
	    (real < 0x1p53 || strlen(text) >= TIME_DIGITS))
		return (int64_t)real;
	if (strcmp(column, "rank") != 0)
		return otherwise;
	*err = *err ?: pt_fail(-EINVAL, "'%.64s' is not a valid %s", text, column);
	return otherwise;
}

static int describe(struct region_set *set, struct region_share *share,
		    const struct region_row *row)
{
	int err = 0;

	share->label = (struct pt_region_label){
		.region = pt_pool_at(&set->regions, share->region),
		.thread_name = strcmp(row->scope, "all") ? keep(set, row->scope, &err) : NULL,
		.run = row->run,
	};
	share->label.note = keep(set, row->field(row->reader, "region_note"), &err);
	share->label.host = keep(set, row->field(row->reader, "host"), &err);
	share->label.thread = (int)number_in(row, "thread", 0, INT_MAX, &err);
	share->label.pid = (int)number_in(row, "pid", 0, INT_MAX, &err);
	share->label.rank = (int)number_in(row, "rank", -1, INT_MAX, &err);
	share->share = (struct pmutab_share){
		.size = sizeof(share->share),
		.calls = row->calls,
		.elapsed = row->elapsed,
		.rank = share->label.rank,
		.run = row->run,
	};
	share->share.threads = (int)number_in(row, "threads", 1, 1 << 22, &err);
	share->share.start = number_in(row, "start", 0, INT64_MAX, &err);
	share->share.end = number_in(row, "end", 0, INT64_MAX, &err);
	if (share->counts)
		memset(share->counts, 0, share->nr_counts * sizeof(*share->counts));
	set->nr_runs = row->run > set->nr_runs ? row->run : set->nr_runs;
	return err;
}

/* Sets *@found to NULL for a row that a later flush of its process has replaced. */
static int find_share(struct region_set *set, const struct region_row *row,
		      struct region_share **found)
{
	static const char columns[][sizeof("rank")] = { "rank", "host", "pid" };
	int err = 0, flush = (int)number_in(row, "flush", 0, INT_MAX, &err), index;
	int region = pt_pool_add(&set->regions, row->region, strlen(row->region));
	struct region_share *share;
	bool is_new;

	set->key.len = 0;
	pt_buf_printf(&set->key, "%d %d %d %s", region, row->output, row->run, row->scope);
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
		pt_buf_putc(&set->key, '\n');
		pt_buf_puts(&set->key, row->field(row->reader, columns[i]) ?: "");
	}
	index = set->key.failed ? -ENOMEM : pt_pool_add(&set->keys, set->key.data, set->key.len);
	is_new = index == set->nr_shares;
	if (err || region < 0 || index < 0 || (is_new && !pt_append(&set->shares, &set->nr_shares)))
		return err ?: pt_nomem();
	share = &set->shares[index];
	share->region = region;
	share->index = index;
	*found = flush < share->label.flush ? NULL : share;
	if (is_new || flush > share->label.flush) {
		err = describe(set, share, row);
		share->label.flush = flush;
	}
	return err;
}

static int add_event(struct region_set *set, const struct region_row *row)
{
	struct region_event *event = pt_append(&set->events, &set->nr_events);
	int err = 0;

	if (!event)
		return -ENOMEM;
	event->saved.size = sizeof(event->saved);
	event->saved.name = keep(set, row->name, &err) ?: "";
	event->saved.unit = keep(set, row->unit, &err) ?: "";
	return err ?: set->nr_events - 1;
}

/* An event that was counted twice takes a second place. */
static int find_event(struct region_set *set, const struct region_share *share,
		      const struct region_row *row)
{
	int index = pt_pool_add(&set->texts, row->name, strlen(row->name));
	struct first_event *first;
	uint64_t key = index;

	if (!set->nr_events)
		set->first_events = PT_HASH_OF(struct first_event);
	first = index < 0 ? NULL : pt_hash_get(&set->first_events, &key);
	if (!first)
		return pt_nomem();
	if (first->event <= 0)
		first->event = add_event(set, row) + 1;
	index = first->event - 1;
	while (index >= 0 && index < share->nr_counts && share->counts[index].sources) {
		int twin = set->events[index].twin ?: add_event(set, row);

		set->events[index].twin = twin;
		index = twin;
	}
	return index;
}

static int widen_share(struct region_set *set, struct region_share *share, int nr)
{
	struct pmutab_count *counts;

	if (nr <= share->nr_counts)
		return 0;
	set->nr_counts += nr - share->nr_counts;
	if (set->nr_counts > MAX_COUNTS)
		return pt_fail(-E2BIG, "the regions have more than %d counts", MAX_COUNTS);
	counts = reallocarray(share->counts, nr, sizeof(*counts));
	if (!counts)
		return pt_nomem();
	memset(counts + share->nr_counts, 0, (nr - share->nr_counts) * sizeof(*counts));
	share->counts = counts;
	share->nr_counts = nr;
	return 0;
}

int region_set_add(struct region_set *set, const struct region_row *row)
{
	struct region_share *share = NULL;
	int err = find_share(set, row, &share), event;
	struct pmutab_saved_event *saved;

	if (err || !share)
		return err;
	event = find_event(set, share, row);
	err = event < 0 ? event : widen_share(set, share, set->nr_events);
	if (err)
		return err;
	saved = &set->events[event].saved;
	if (!saved->note && !share->label.note)
		saved->note = keep(set, row->note, &err);
	share->counts[event] = row->count;
	share->counts[event].sources = 1;
	share->counts[event].reason = keep(set, row->count.reason, &err);
	return err;
}

struct printer {
	struct region_set *set;
	struct results *results;
	struct pmutab_merger *merger;
	struct pt_region_layout layout;
	struct pt_rows table;
	unsigned int flags;
	bool has_rank_twice;
};

static int print_merged(struct printer *printer, const struct pt_region_label *label,
			const struct pmutab_merged *merged)
{
	struct pt_cell common[PT_NR_RESULT_COLUMNS] = { 0 };
	struct results *results = printer->results;
	bool as_rows = results->style == RESULTS_TEXT || results->style == RESULTS_ROWS;

	if (as_rows)
		pt_region_rows(results->style == RESULTS_TEXT ? &printer->table : &results->rows,
			       &printer->layout, label, merged);
	if (as_rows && !results->page.rows)
		return 0;
	merged->table->scopes->label = label->thread_name ?: "all";
	common[PT_COL_REGION] = pt_text(label->region);
	return (as_rows ? results_add_to_page : results_print)(results, merged->table, common);
}

/* A row has the value in its unit. Formulas want the count behind it, which takes the plan's scale. */
static void undo_scales(const struct pmutab_plan_info *plan, struct region_share *share)
{
	for (int i = 0; i < share->nr_counts; i++) {
		double whole = share->counts[i].value / plan->events[i]->scale + 0.5;

		if (plan->events[i]->scale != 1 && whole >= 0 && whole < 0x1p64)
			share->counts[i].whole = (uint64_t)whole;
	}
}

static int print_sum(struct printer *printer, struct region_share *shares, int nr)
{
	bool apart = printer->flags & REGIONS_APART, one_clock = true;
	struct pt_region_label label = shares->label;
	int err = 0;

	for (int i = 1; i < nr; i++) {
		one_clock &= shares[i].label.host == label.host;
		label.note = label.note ?: shares[i].label.note;
		printer->has_rank_twice |= shares[i].label.rank >= 0 &&
					   shares[i].label.rank == shares[i - 1].label.rank &&
					   shares[i].label.run == shares[i - 1].label.run;
	}
	for (struct region_share *one = shares; !err && one < shares + nr; one++) {
		if (!one_clock || !one->share.start || !one->share.end)
			one->share.start = one->share.end = 0;
		undo_scales(printer->layout.plan, one);
		one->share.overlap_assumed =
			one->label.note && !strcmp(one->label.note, PT_OVERLAP_NOTE);
		err = widen_share(printer->set, one, printer->set->nr_events) ?:
			      pmutab_merger_add(printer->merger, &one->share, one->counts);
	}
	label.flush = 0;
	label.run = apart ? label.run : 0;
	if (nr > 1)
		label = (struct pt_region_label){ label.region, label.note, .rank = -1 };
	if (err)
		return err;
	return print_merged(
		printer, &label,
		pmutab_merger_finish(printer->merger, apart ? 1 : printer->set->nr_runs));
}

/* Threads come last where they are left out. */
static int by_region(const void *a, const void *b, void *with_threads)
{
	const struct region_share *left = a, *right = b;

	if (!with_threads && !left->label.thread_name != !right->label.thread_name)
		return left->label.thread_name ? 1 : -1;
	if (left->region != right->region)
		return left->region - right->region;
	if (left->label.rank != right->label.rank)
		return left->label.rank < right->label.rank ? -1 : 1;
	if (left->label.run != right->label.run)
		return left->label.run - right->label.run;
	return left->index - right->index;
}

static int print_shares(struct printer *printer)
{
	struct region_share *shares = printer->set->shares;
	bool with_threads = printer->flags & REGIONS_THREADS;
	int nr = printer->set->nr_shares, err = 0;

	qsort_r(shares, nr, sizeof(*shares), by_region, with_threads ? printer : NULL);
	/* A thread's counts are in its process's too. */
	while (!with_threads && nr && shares[nr - 1].label.thread_name)
		nr--;
	for (int i = 1; !(printer->flags & REGIONS_APART) && i < nr; i++)
		printer->layout.ranges |= shares[i].region == shares[i - 1].region;
	if (printer->results->style == RESULTS_TEXT)
		pt_region_rows_init(&printer->table, printer->results->stream, PT_FORMAT_TEXT,
				    &printer->layout);
	for (int first = 0, end = 1; !err && first < nr; first = end++) {
		while (!(printer->flags & REGIONS_APART) && end < nr &&
		       shares[end].region == shares[first].region)
			end++;
		err = print_sum(printer, shares + first, end - first);
	}
	if (printer->results->style != RESULTS_TEXT)
		return err;
	return pt_region_rows_finish(&printer->table, &printer->layout) ?: err;
}

int region_set_print(struct region_set *set, struct pmutab_catalog *catalog,
		     struct pmutab_request *request, struct results *results, unsigned int flags)
{
	struct printer printer = {
		set,
		results,
		.flags = flags,
		.layout = { .ranges = flags & REGIONS_RANGES, .metric_only = results->metric_only },
	};
	struct pmutab_plan *plan = NULL;
	int err = 0;

	for (int i = 0; !err && i < set->nr_events; i++)
		err = pmutab_request_add_saved(request, &set->events[i].saved);
	err = err ?: pmutab_plan_build(catalog, request, &plan);
	err = err ?: pmutab_merger_new(plan, &printer.merger);
	err = err ?: results_flush(results);
	if (!err) {
		results->aggregation =
			flags & REGIONS_THREADS ? PMUTAB_AGGR_THREAD : PMUTAB_AGGR_GLOBAL;
		results->summary_prefix = false;
		printer.layout.plan = pmutab_plan_info(plan);
		err = print_shares(&printer);
	}
	if (!err && set->nr_runs > 1 && !(flags & REGIONS_APART))
		results_note(results, "the regions' totals and calls are the means of the runs");
	if (!err && printer.has_rank_twice)
		results_note(results, "a rank occurs twice; are these the files of one run?");
	err = err ?: results_flush(results);
	pmutab_merger_free(printer.merger);
	pmutab_plan_free(plan);
	return err;
}

void region_set_free(struct region_set *set)
{
	for (int i = 0; i < set->nr_shares; i++)
		free(set->shares[i].counts);
	free(set->shares);
	free(set->events);
	pt_pool_free(&set->keys);
	pt_pool_free(&set->regions);
	pt_pool_free(&set->texts);
	pt_hash_free(&set->first_events);
	pt_buf_free(&set->key);
}
