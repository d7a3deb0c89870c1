/* SPDX-License-Identifier: LGPL-2.1-only */
/* Counts with their states: scaling and summing. */
#ifndef PT_COUNT_H
#define PT_COUNT_H

#include "base/base.h"

/* What the kernel reports: a count, and the nanoseconds it was enabled and really counting. */
struct pt_reading {
	uint64_t raw, enabled, running;
};

/* A zeroed count is an empty sum: the event does not exist in that scope, and is not printed. */
struct pt_count {
	double value; /* scaled for multiplexing, and by the event's scale */
	uint64_t whole; /* the same before the event's scale, with no bit lost */
	struct pt_reading sum;
	enum pmutab_state state;
	int sources; /* how many counters were summed */
	const char *reason; /* NULL if exact; never freed before the plan */
};

static inline bool pt_has_value(enum pmutab_state state)
{
	return state <= PMUTAB_SUSPECT;
}

/* The part of the time that was counted, from 0 to 1. */
static inline double pt_coverage(const struct pt_reading *reading)
{
	if (reading->running >= reading->enabled)
		return 1;
	return (double)reading->running / (double)reading->enabled;
}

/* One counter's count, with a scale of 1. */
struct pt_count pt_count_of(const struct pt_reading *reading);
struct pt_count pt_count_exact(uint64_t value, uint64_t nanoseconds);
struct pt_count pt_count_missing(enum pmutab_state state, const char *reason);

/* Sums counts from different CPUs, threads, PMU instances or times. */
void pt_count_add(struct pt_count *total, const struct pt_count *part);

/* Turns a sum over runs into their mean. */
void pt_count_divide(struct pt_count *count, int runs);

/*
 * Joins one task's readings from different kinds of core. Each was enabled for the task's whole
 * time, so time on another kind of core is not taken for multiplexing.
 */
void pt_reading_join(struct pt_reading *task, const struct pt_reading *part);

#endif /* PT_COUNT_H */
