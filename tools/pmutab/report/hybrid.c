// SPDX-License-Identifier: GPL-2.0-only
/*
 * A task's counter on each kind of core is enabled for the task's whole time, and perf takes the
 * time on the other kind for multiplexing. Counters on whole CPUs have times of their own, and just
 * add up. Nothing in perf's output says which it is, but the times do.
 */
#include <math.h>

#include "hybrid.h"

#define MAX_SHARES 8
/* perf prints the part of the time as a percentage with two decimals; 6.1 rounds it down first. */
#define FINE_ROUNDING 0.00005
#define COARSE_ROUNDING 0.01

struct shares {
	struct pmutab_count *counts[MAX_SHARES];
	int nr;
	bool has_raw;
};

static bool is_whole_percent(double part)
{
	double percent = 100 * part;

	return fabs(percent - (double)(int)(percent + 0.5)) < 0.006;
}

/* The one enabled time that agrees with every share's figures, or 0 if there is none. */
static double common_time(const struct shares *shares)
{
	double least = 0, most = INFINITY, stated = INFINITY, running = 0;

	for (int i = 0; i < shares->nr; i++) {
		const struct pmutab_reading *times = &shares->counts[i]->sum;
		double part = pt_coverage(times), ran = (double)times->running;
		double slack = !shares->has_raw && is_whole_percent(part) ? COARSE_ROUNDING :
									    FINE_ROUNDING;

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

/* Gives whether that changed any share. */
static bool rescale(struct shares *shares, double enabled)
{
	struct pmutab_reading task = { .enabled = (uint64_t)(enabled + 0.5) };
	bool changed = false;

	for (int i = 0; i < shares->nr; i++)
		task.running += shares->counts[i]->sum.running;
	for (int i = 0; i < shares->nr; i++) {
		struct pmutab_count *count = shares->counts[i];
		struct pmutab_reading own = count->sum;
		double raw = count->value * (double)own.running / enabled + 0.5;

		if (!own.running && count->state == PMUTAB_NOT_COUNTED)
			count->sum.enabled = 0;
		if (!own.running || count->state != PMUTAB_SCALED || raw < 0 || raw >= 0x1p64)
			continue;
		if (!shares->has_raw)
			own.raw = (uint64_t)raw;
		/* Real multiplexing is taken to have hit each kind of core alike. */
		own.enabled = (uint64_t)((double)own.running / pt_coverage(&task) + 0.5);
		*count = pt_count_of(&own);
		changed = true;
	}
	return changed;
}

static bool sum_place(const struct sheet *sheet, struct place *place, int sum, bool of_task)
{
	struct shares shares = { .has_raw = sheet->series[sum].has_raw };
	struct cell *total = &place->cells[sum];
	bool changed = false;
	double enabled;

	for (int i = sheet->series[sum].next_share; i >= 0 && shares.nr < MAX_SHARES;
	     i = sheet->series[i].next_share)
		shares.counts[shares.nr++] = &place->cells[i].count;
	enabled = of_task ? common_time(&shares) : 0;
	if (enabled > 0 && enabled < 0x1p63)
		changed = rescale(&shares, enabled);
	for (int i = sheet->series[sum].next_share; i >= 0; i = sheet->series[i].next_share)
		pt_count_add(&total->count, &place->cells[i].count);
	total->spread = NAN;
	return changed;
}

bool sum_shares(struct sheet *sheet, bool whole_cpus)
{
	bool changed = false;

	for (int i = 0; i < sheet->nr_series; i++) {
		const struct series *series = &sheet->series[i];

		for (int j = 0; series->nr_shares > 1 && j < sheet->nr_present; j++)
			changed |= sum_place(sheet, present_place(sheet, j), i,
					     !whole_cpus && !series->cgroup && !*series->unit);
	}
	return changed;
}
