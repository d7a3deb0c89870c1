// SPDX-License-Identifier: LGPL-2.1-only
#include <stdlib.h>

#include <pmutab/merge.h>

#include "base/arena.h"
#include "base/count.h"
#include "base/region_rows.h"
#include "base/text.h"
#include "plan/metric.h"
#include "rows/rows.h"

/* A wall time that the shares' calls could exceed by less than this part of it counts as known. */
#define WALL_TOLERANCE 0.02

struct sum {
	struct pmutab_count count;
	bool is_partial; /* a share did some work, and has no count of it */
};

struct pmutab_merger {
	struct pmutab_rows *rows;
	struct pmutab_merged merged;
	struct pmutab_share total;
	struct pmutab_share *shares;
	int nr_shares; /* 0 once they have been finished */
	struct sum *sums; /* by event */
	struct pmutab_range *ranges; /* by event, then by metric */
};

int pmutab_merger_new(const struct pmutab_plan *plan, struct pmutab_merger **result)
{
	const struct pmutab_plan_info *info = pmutab_plan_info(plan);
	struct pmutab_merger *merger = calloc(1, sizeof(*merger));

	*result = NULL;
	if (!merger)
		return pt_nomem();
	merger->sums = calloc(info->nr_events + 1, sizeof(*merger->sums));
	merger->ranges = calloc(info->nr_events + info->nr_metrics + 1, sizeof(*merger->ranges));
	if (!merger->sums || !merger->ranges || pmutab_rows_new(plan, NULL, 1, &merger->rows)) {
		pmutab_merger_free(merger);
		return pt_nomem();
	}
	merger->merged.table = pmutab_rows_table(merger->rows);
	merger->merged.total = &merger->total;
	*result = merger;
	return 0;
}

void pmutab_merger_free(struct pmutab_merger *merger)
{
	if (!merger)
		return;
	pmutab_rows_free(merger->rows);
	free(merger->shares);
	free(merger->sums);
	free(merger->ranges);
	free(merger);
}

static bool is_rate(const struct pmutab_plan_metric *metric)
{
	return !metric->asked_for && metric->beside >= 0 && !strcmp(metric->unit, "/sec");
}

static void follow_wall_time(const struct pmutab_share *share, enum pmutab_state *state,
			     const char **reason)
{
	if (share->overlap_assumed && *state == PMUTAB_EXACT) {
		*state = PMUTAB_SCALED;
		*reason = PT_OVERLAP_NOTE;
	}
}

static void evaluate(struct pmutab_merger *merger, const struct pmutab_share *share)
{
	struct pmutab_table *table = merger->merged.table;
	const struct pmutab_plan_info *plan = table->plan;

	table->elapsed = share->elapsed;
	for (int i = 0; share->elapsed && i < plan->nr_events; i++) {
		struct pmutab_count *count = &table->counts[i];

		if (!pt_starts_with_any_case(plan->events[i]->name, "duration_time"))
			continue;
		*count = pt_count_exact(share->elapsed, share->elapsed);
		follow_wall_time(share, &count->state, &count->reason);
	}
	pmutab_rows_evaluate(merger->rows);
	if (share->threads == 1 || !share->elapsed)
		return;
	for (int i = 0; i < plan->nr_metrics; i++) {
		struct pmutab_metric_value *value = &table->values[i];

		/* perf divides by the task clock, which gives the average thread's rate. */
		if (is_rate(plan->metrics[i]) && pt_has_value(value->state))
			value->value = table->counts[plan->metrics[i]->beside].value *
				       PT_NSEC_PER_SEC / (double)share->elapsed;
		if (is_rate(plan->metrics[i]) ||
		    pt_metric_uses_elapsed(merger->rows->plan->metrics[i]))
			follow_wall_time(share, &value->state, &value->reason);
	}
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

static void add_values(struct pmutab_merger *merger, const struct pmutab_share *share)
{
	const struct pmutab_table *table = merger->merged.table;
	const struct pmutab_plan_info *plan = table->plan;

	for (int i = 0; i < plan->nr_events; i++) {
		const struct pmutab_count *count = &table->counts[i];
		struct sum *sum = &merger->sums[i];

		if (count->sources && pt_has_value(count->state)) {
			if (!merger->ranges[i].nr)
				sum->count = (struct pmutab_count){ 0 };
			pt_count_add(&sum->count, count);
			widen(&merger->ranges[i], count->value);
			continue;
		}
		if (!sum->count.sources)
			sum->count = *count;
		sum->is_partial |= share->calls || count->sum.enabled;
	}
	for (int i = 0; i < plan->nr_metrics; i++)
		if (!table->values[i].absent && pt_has_value(table->values[i].state))
			widen(&merger->ranges[plan->nr_events + i], table->values[i].value);
}

int pmutab_merger_add(struct pmutab_merger *merger, const struct pmutab_share *theirs,
		      const struct pmutab_count *counts)
{
	struct pmutab_table *table = merger->merged.table;
	const struct pmutab_plan_info *plan = table->plan;
	struct pmutab_share share, *kept;
	int err = pt_copy_opts(&share, sizeof(share), theirs);

	if (err)
		return err;
	if (!merger->nr_shares) {
		memset(merger->sums, 0, plan->nr_events * sizeof(*merger->sums));
		memset(merger->ranges, 0,
		       (plan->nr_events + plan->nr_metrics) * sizeof(*merger->ranges));
	}
	kept = pt_append(&merger->shares, &merger->nr_shares);
	if (!kept)
		return -ENOMEM;
	*kept = share;
	memcpy(table->counts, counts, plan->nr_events * sizeof(*counts));
	evaluate(merger, &share);
	add_values(merger, &share);
	return 0;
}

static int by_start(const void *a, const void *b)
{
	const struct pmutab_share *left = a, *right = b;

	if (left->run != right->run)
		return left->run < right->run ? -1 : 1;
	return (left->start > right->start) - (left->start < right->start);
}

/*
 * The time in which at least one share of a run was at work. Keeping every call's times would take
 * unbounded memory, and a common tally would make threads fight over its cache line. So a share's
 * calls are taken to be spread evenly from its start to its end, and to run together with those of
 * the shares that it overlaps. That is exact for single calls, and for shares that follow each other.
 */
static uint64_t wall_time(const struct pmutab_share *shares, int nr, bool *overlap_assumed)
{
	uint64_t reached = 0, spans = 0, sum = 0, longest = 0, wall = 0;
	const struct pmutab_share *share;

	pt_for_each(share, shares, nr) {
		uint64_t span = share->end - share->start, fresh;

		sum += share->elapsed;
		longest = share->elapsed > longest ? share->elapsed : longest;
		if (!share->start || share->end <= share->start) {
			spans += share->elapsed;
			continue;
		}
		if (share->end <= reached)
			continue;
		fresh = share->start < reached ? share->end - reached : span;
		reached = share->end;
		spans += fresh;
		wall += share->elapsed >= span ?
				fresh :
				(uint64_t)((double)fresh * (double)share->elapsed / (double)span);
	}
	wall = wall > longest ? wall : longest;
	*overlap_assumed |=
		(double)(sum < spans ? sum : spans) > (double)wall * (1 + WALL_TOLERANCE);
	return wall;
}

static void add_shares(struct pmutab_merger *merger)
{
	struct pmutab_share *shares = merger->shares, *total = &merger->total;
	struct pmutab_merged *merged = &merger->merged;
	bool whole_process = false;

	*total = (struct pmutab_share){ .size = sizeof(*total), .rank = -1 };
	merged->seconds = (struct pmutab_range){ 0 };
	if (merger->nr_shares > 1)
		qsort(shares, merger->nr_shares, sizeof(*shares), by_start);
	for (int i = 0, first = 0; i < merger->nr_shares; i++) {
		double seconds = (double)shares[i].elapsed / PT_NSEC_PER_SEC;

		total->calls += shares[i].calls;
		total->threads += shares[i].threads;
		total->overlap_assumed |= shares[i].overlap_assumed;
		whole_process |= !shares[i].threads;
		if (shares[i].start && (!total->start || shares[i].start < total->start))
			total->start = shares[i].start;
		if (shares[i].end > total->end)
			total->end = shares[i].end;
		if (seconds > merged->seconds.maximum)
			total->rank = shares[i].rank;
		if (shares[i].elapsed)
			widen(&merged->seconds, seconds);
		if (i + 1 < merger->nr_shares && shares[i + 1].run == shares[i].run)
			continue;
		total->elapsed += wall_time(shares + first, i + 1 - first, &total->overlap_assumed);
		first = i + 1;
	}
	if (whole_process)
		total->threads = 0;
	merged->overlap_assumed = total->overlap_assumed;
}

const struct pmutab_merged *pmutab_merger_finish(struct pmutab_merger *merger, int nr_runs)
{
	struct pmutab_merged *merged = &merger->merged;
	struct pmutab_share *total = &merger->total;
	struct pmutab_table *table = merged->table;
	bool overlapped;

	add_shares(merger);
	overlapped = total->start && merged->seconds.sum * PT_NSEC_PER_SEC >
					     (double)total->elapsed * (1 + WALL_TOLERANCE);
	merged->nr_shares = merger->nr_shares;
	merged->nr_runs = nr_runs = nr_runs > 1 ? nr_runs : 1;
	merger->nr_shares = 0;
	table->ranges = merger->ranges;
	if (merged->nr_shares == 1 && nr_runs == 1)
		return merged;
	total->calls = (total->calls + nr_runs / 2) / nr_runs;
	total->threads = (total->threads + nr_runs - 1) / nr_runs;
	total->elapsed /= nr_runs;
	for (int i = 0; i < table->plan->nr_events; i++) {
		struct pmutab_count *count = &table->counts[i];

		*count = merged->nr_shares ? merger->sums[i].count : (struct pmutab_count){ 0 };
		pt_count_divide(count, nr_runs);
		/* A sum that lacks a share is no total, and a ratio of two such may be nonsense. */
		if (merger->sums[i].is_partial && merger->ranges[i].nr) {
			count->state = PMUTAB_SUSPECT;
			count->reason = "some threads or processes have no count, so it is too low";
		} else if (table->plan->events[i]->uncore && merger->ranges[i].nr && overlapped) {
			count->state = PMUTAB_SUSPECT;
			count->reason =
				"it covers the whole machine, and several threads counted it";
		}
	}
	evaluate(merger, total);
	return merged;
}
