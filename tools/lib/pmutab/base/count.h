/* SPDX-License-Identifier: LGPL-2.1-only */
/* Counts with their states: scaling and summing. */
#ifndef PT_COUNT_H
#define PT_COUNT_H

#include <pmutab/rows.h>

#include "base/base.h"

#define PT_RATE_UNIT "/sec"

static inline bool pt_has_value(enum pmutab_state state)
{
	return state <= PMUTAB_SUSPECT;
}

/* The part of the time that was counted, from 0 to 1. */
static inline double pt_coverage(const struct pmutab_reading *reading)
{
	if (reading->running >= reading->enabled)
		return 1;
	return (double)reading->running / (double)reading->enabled;
}

/* One counter's count, with a scale of 1. */
struct pmutab_count pt_count_of(const struct pmutab_reading *reading);
struct pmutab_count pt_count_exact(uint64_t value, uint64_t nanoseconds);
struct pmutab_count pt_count_missing(enum pmutab_state state, const char *reason);

/* Sums counts from different CPUs, threads, PMU instances or times. */
void pt_count_add(struct pmutab_count *total, const struct pmutab_count *part);

/* Turns a sum over runs into their mean. */
void pt_count_divide(struct pmutab_count *count, int runs);

/*
 * Joins one task's readings from different kinds of core. Each was enabled for the task's whole
 * time, so time on another kind of core is not taken for multiplexing.
 */
void pt_reading_join(struct pmutab_reading *task, const struct pmutab_reading *part);

#endif /* PT_COUNT_H */
