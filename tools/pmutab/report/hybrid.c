// SPDX-License-Identifier: GPL-2.0-only
/*
 * A task's counter on each kind of core is enabled for the task's whole time, and perf takes the
 * time on the other kind for multiplexing. Counters on whole CPUs have times of their own, and just
 * add up. Nothing in perf's output says which it is, but the times do.
 */
#include <math.h>

#include "hybrid.h"

#define MAX_PARTS 8
/* perf prints the part of the time as a percentage with two decimals; 6.1 rounds it down first. */
#define FINE_ROUNDING 0.00005
#define COARSE_ROUNDING 0.01

struct parts {
	struct pmutab_count *counts[MAX_PARTS];
	int nr;
	bool has_raw;
};

static bool is_whole_percent(double part)
{
	double percent = 100 * part;

	return fabs(percent - (double)(int)(percent + 0.5)) < 0.006;
}

/* The one enabled time that agrees with every part's figures, or 0 if there is none. */
static double common_time(const struct parts *parts)
{
	double least = 0, most = INFINITY, stated = INFINITY, running = 0;

	for (int i = 0; i < parts->nr; i++) {
		const struct pmutab_reading *times = &parts->counts[i]->sum;
		double part = pt_coverage(times), ran = (double)times->running;
		double slack =
			!parts->has_raw && is_whole_percent(part) ? COARSE_ROUNDING : FINE_ROUNDING;

		if (!times->running)
			continue;
		running += ran;
		least = ran / (part + slack) > least ? ran / (part + slack) : least;
		stated = ran / part < stated ? ran / part : stated;
		if (part > FINE_ROUNDING && ran / (part - FINE_ROUNDING) < most)
			most = ran / (part - FINE_ROUNDING);
	}
	if (running == 0 || running > most || least > most)
		return 0;
	return running >= least ? running : stated;
}

/* Gives whether that changed any part. */
static bool rescale(struct parts *parts, double enabled)
{
	struct pmutab_reading task = { .enabled = (uint64_t)(enabled + 0.5) };
	bool changed = false;

	for (int i = 0; i < parts->nr; i++)
		task.running += parts->counts[i]->sum.running;
	for (int i = 0; i < parts->nr; i++) {
		struct pmutab_count *count = parts->counts[i];
		struct pmutab_reading own = count->sum;
		double raw = count->value * (double)own.running / enabled + 0.5;

		if (!own.running && count->state == PMUTAB_NOT_COUNTED)
			count->sum.enabled = 0;
		if (!own.running || count->state != PMUTAB_SCALED || raw < 0 || raw >= 0x1p64)
			continue;
		if (!parts->has_raw)
			own.raw = (uint64_t)raw;
		/* Real multiplexing is taken to have hit each kind of core alike. */
		own.enabled = (uint64_t)((double)own.running / pt_coverage(&task) + 0.5);
		*count = pt_count_of(&own);
		changed = true;
	}
	return changed;
}

static bool sum_scope(const struct counts *counts, struct saved_scope *scope, int sum, bool of_task)
{
	struct parts parts = { .has_raw = counts->events[sum].has_raw };
	struct saved_count *total = &scope->cells[sum].now;
	bool changed = false;
	double enabled;

	for (int i = counts->events[sum].next_part; i >= 0 && parts.nr < MAX_PARTS;
	     i = counts->events[i].next_part)
		parts.counts[parts.nr++] = &scope->cells[i].now.count;
	enabled = of_task ? common_time(&parts) : 0;
	if (enabled > 0 && enabled < 0x1p63)
		changed = rescale(&parts, enabled);
	for (int i = counts->events[sum].next_part; i >= 0; i = counts->events[i].next_part)
		pt_count_add(&total->count, &scope->cells[i].now.count);
	total->spread = NAN;
	return changed;
}

bool sum_hybrid_parts(struct counts *counts, bool whole_cpus)
{
	bool changed = false;

	for (int i = 0; i < counts->nr_events; i++) {
		const struct saved_event *event = &counts->events[i];

		for (int j = 0; event->nr_parts > 1 && j < counts->nr_present; j++)
			changed |=
				sum_scope(counts, present_scope(counts, j), i,
					  !whole_cpus && !present_scope(counts, j)->scope.cgroup &&
						  !*event->unit);
	}
	return changed;
}
