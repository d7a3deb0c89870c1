// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdlib.h>

#include "stat/view.h"

void moments_add(struct moments *moments, double value)
{
	double before = value - moments->mean;

	moments->mean += before / ++moments->nr;
	moments->squares += before * (value - moments->mean);
}

double moments_error(const struct moments *moments)
{
	return moments->nr > 1 ? sqrt(moments->squares / (moments->nr - 1) / moments->nr) : 0;
}

int view_init(struct view *view, const struct pt_plan *plan, struct stat_target *target)
{
	struct pt_scope *scopes;
	int nr = stat_target_scopes(target, view->results.aggregation, &scopes, &view->scope_of);

	results_start(&view->results);
	return nr < 0 ? nr : pt_tally_init(&view->tally, plan, scopes, nr);
}

int view_finish(struct view *view)
{
	free(view->moments);
	free(view->tally.spreads);
	pt_tally_free(&view->sum);
	pt_tally_free(&view->tally);
	return results_finish(&view->results);
}

static uint64_t nanoseconds(const struct timeval *time)
{
	return time->tv_sec * PT_NSEC_PER_SEC + time->tv_usec * UINT64_C(1000);
}

static struct pt_count tool_count(uint64_t which, uint64_t elapsed, const struct workload *ended)
{
	uint64_t time;

	if (which == PT_TOOL_DURATION_TIME)
		return pt_count_exact(elapsed, elapsed);
	if (!ended)
		return pt_count_missing(PMUTAB_NOT_COUNTED,
					"it is known only when a command has ended");
	if (which == PT_TOOL_PEAK_MEMORY)
		return pt_count_exact(ended->usage.ru_maxrss * UINT64_C(1024), elapsed);
	time = nanoseconds(which == PT_TOOL_USER_TIME ? &ended->usage.ru_utime :
							&ended->usage.ru_stime);
	return pt_count_exact(time, time);
}

static bool same_core(const struct pt_location *a, const struct pt_location *b)
{
	return a->core == b->core && a->die == b->die && a->socket == b->socket;
}

static struct pt_count *count_of_first_sibling(const struct pt_tally *tally, int cpu, int event)
{
	int first = 0;

	while (!same_core(&tally->scopes[first].at, &tally->scopes[cpu].at))
		first++;
	return &pt_tally_counts(tally, first)[event];
}

/* A percore event shows its core's sum: once, or on each of the core's CPUs. */
static void sum_over_cores(const struct view *view, int event)
{
	const struct pt_tally *tally = &view->tally;

	for (int cpu = 0; cpu < tally->nr_scopes; cpu++) {
		struct pt_count *core = count_of_first_sibling(tally, cpu, event);
		struct pt_count *own = &pt_tally_counts(tally, cpu)[event];

		if (core != own) {
			pt_count_add(core, own);
			*own = (struct pt_count){ 0 };
		}
	}
	for (int cpu = 0; view->results.per_core_by_thread && cpu < tally->nr_scopes; cpu++)
		pt_tally_counts(tally, cpu)[event] = *count_of_first_sibling(tally, cpu, event);
}

void view_complete(struct view *view, const struct workload *ended)
{
	struct pt_tally *tally = &view->tally;

	for (int i = 0; i < tally->plan->events.nr; i++) {
		const struct pt_event *event = &tally->plan->events.items[i];

		if (event->nr_encodings && event->encodings->type == PT_TYPE_TOOL)
			pt_tally_counts(tally, 0)[i] =
				tool_count(event->encodings->config[0], tally->elapsed, ended);
		else if (event->modifiers & PT_PER_CORE && view->results.aggregation == PT_AGGR_CPU)
			sum_over_cores(view, i);
	}
	pt_tally_evaluate(tally);
}

int view_add_run(struct view *view)
{
	const struct pt_tally *tally = &view->tally;

	if (!view->moments) {
		view->moments = calloc(pt_tally_nr_counts(tally) ?: 1, sizeof(*view->moments));
		if (!view->moments ||
		    pt_tally_init(&view->sum, tally->plan, tally->scopes, tally->nr_scopes))
			return pt_nomem();
	}
	for (size_t i = 0; i < pt_tally_nr_counts(tally); i++) {
		const struct pt_count *count = &tally->counts[i];

		pt_count_add(&view->sum.counts[i], count);
		/* A run in which nothing was there to count is a run with a count of 0. */
		if (pt_has_value(count->state) || !count->sum.enabled)
			moments_add(&view->moments[i], count->value);
	}
	view->sum.elapsed += tally->elapsed;
	view->nr_runs++;
	return 0;
}

int view_take_mean(struct view *view)
{
	struct pt_tally *tally = &view->tally;
	int runs = view->nr_runs;

	tally->spreads = calloc(pt_tally_nr_counts(tally) ?: 1, sizeof(*tally->spreads));
	if (!tally->spreads)
		return pt_nomem();
	for (size_t i = 0; i < pt_tally_nr_counts(tally); i++) {
		const struct moments *moments = &view->moments[i];
		struct pt_count *count = &tally->counts[i];

		*count = view->sum.counts[i];
		pt_count_divide(count, runs);
		/* Runs in which it got no counter are left out of these. */
		count->value = moments->mean;
		count->whole = view->sum.counts[i].whole / (moments->nr ?: 1);
		if (!pt_has_value(count->state))
			tally->spreads[i] = NAN;
		else if (moments->mean)
			tally->spreads[i] = 100 * moments_error(moments) / fabs(moments->mean);
	}
	tally->elapsed = view->sum.elapsed / runs;
	pt_tally_evaluate(tally);
	return 0;
}
