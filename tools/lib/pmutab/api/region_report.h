/* SPDX-License-Identifier: LGPL-2.1-only */
/* The regions' results: where they go, and what they say. */
#ifndef PT_REGION_REPORT_H
#define PT_REGION_REPORT_H

#include "api/region_table.h"
#include "base/syscall.h"
#include "session/counters.h"
#include "session/userpage.h"

/*
 * The wall clock of the regions, in units of its own. arm64's timer has a fixed rate, and takes
 * one instruction to read.
 */
#ifdef __aarch64__
pt_inline uint64_t pt_region_clock(void)
{
	return pt_read_ticks();
}

/* For a caller that has just read the ticks. */
pt_inline uint64_t pt_region_clock_at(uint64_t ticks)
{
	return ticks;
}

static inline uint64_t pt_region_nanoseconds(uint64_t ticks)
{
	uint64_t hertz = PT_MRS("cntfrq_el0");

	return ticks / hertz * PT_NSEC_PER_SEC + ticks % hertz * PT_NSEC_PER_SEC / hertz;
}
#else
pt_inline uint64_t pt_region_clock(void)
{
	return pt_now();
}

pt_inline uint64_t pt_region_clock_at(uint64_t ticks)
{
	return pt_now();
}

static inline uint64_t pt_region_nanoseconds(uint64_t ticks)
{
	return ticks;
}
#endif

struct pt_region_output {
	const char *path; /* absolute; NULL for standard error */
	bool append; /* the path is a stream that others write to as well */
	enum pt_format format;
	int rank; /* -1 outside MPI */
	pid_t pid;
	char host[65];
};

/* Reads the environment. @forked says that a parent may have the same settings. */
int pt_region_output_init(struct pt_region_output *output, struct pt_arena *arena, bool forked);

/* Writes the results of a list of threads. @layout is unopened counters like each thread's. */
int pt_region_report(const struct pt_region_output *output, FILE *stream,
		     struct pt_counters *layout, const struct pt_region_table *threads);

#endif /* PT_REGION_REPORT_H */
