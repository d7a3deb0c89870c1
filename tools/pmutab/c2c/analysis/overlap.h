/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether threads used a line at the same time, or only one after another. */
#ifndef C2C_ANALYSIS_OVERLAP_H
#define C2C_ANALYSIS_OVERLAP_H

#include "perfdata/sample.h"
#include "util/containers.h"

#define NO_LINE UINT32_MAX
/* Of a long recording, one stretch of this many nanoseconds in every few is looked at. */
#define STRETCH_BITS 25

enum scale {
	SCALE_NEAR, /* within half a sampling period */
	SCALE_WIDE,
	NR_SCALES
};

struct overlap {
	uint64_t samples; /* taken while another CPU was at work */
	uint64_t handovers; /* pairs within a period, whether or not both CPUs stayed at work */
	struct {
		uint64_t together; /* just after another CPU's and thread's, on the same line */
		uint64_t same_bytes; /* of those */
		double expected; /* how many would be together if the threads were independent */
	} at[NR_SCALES];
};

enum timing {
	TIMING_UNKNOWN,
	TIMING_IN_TURN,
	TIMING_TOGETHER,
};

struct moment {
	uint64_t time;
	uint32_t line, thread, cpu;
	uint16_t offset;
	bool goes_on; /* its CPU is still at work a period later */
};

struct moments {
	struct moment *list;
	size_t count;
	uint64_t stride; /* of the stretches */
	uint64_t period; /* of the timer, or 0 */
};

void moments_init(struct moments *m, uint64_t samples, uint64_t limit);

static inline bool moments_want(const struct moments *m, uint64_t time)
{
	return time != UNKNOWN_TIME && !((time >> STRETCH_BITS) & (m->stride - 1));
}

void moments_add(struct moments *m, struct moment moment);
/* Fills in each line's overlap, frees the moments, and gives how many had company. */
uint64_t measure_overlap(struct moments *m, struct overlap *lines, size_t nr_lines);

void overlap_merge(struct overlap *sum, const struct overlap *more);
/* The scale at which there are enough samples to go by. */
enum scale overlap_scale(const struct overlap *o);
enum timing overlap_timing(const struct overlap *o, bool timer);

#endif
