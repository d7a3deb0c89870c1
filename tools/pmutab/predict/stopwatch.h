/* SPDX-License-Identifier: GPL-2.0-only */
/* Timing a region in the calling process, which the region is free to wreck. */
#ifndef PMUTAB_PREDICT_STOPWATCH_H
#define PMUTAB_PREDICT_STOPWATCH_H

#include "base/base.h"
#include "loop.h"

struct timing {
	double cycles; /* of an iteration */
	double low, high; /* the least and the most that a fifth of the rounds gave */
	bool counted; /* by a cycle counter, and not against additions */
};

/* SIGALRM comes if one sample, which is meant to take microseconds, takes @timeout_seconds. */
int stopwatch_time(const struct loop_arch *arch, const struct region *region, unsigned int guess,
		   int timeout_seconds, struct timing *timing);

#endif
