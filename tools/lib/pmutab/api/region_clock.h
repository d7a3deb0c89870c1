/* SPDX-License-Identifier: LGPL-2.1-only */
/*
 * The wall clock of the regions, in units of its own. arm64's timer has a fixed rate, and takes
 * one instruction to read.
 */
#ifndef PT_REGION_CLOCK_H
#define PT_REGION_CLOCK_H

#include "base/syscall.h"
#include "session/userpage.h"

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

/* What pt_now() would give, or 0 if that is not known. */
pt_inline uint64_t pt_region_now(uint64_t ticks)
{
	return 0;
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

pt_inline uint64_t pt_region_now(uint64_t ticks)
{
	return ticks;
}

static inline uint64_t pt_region_nanoseconds(uint64_t ticks)
{
	return ticks;
}
#endif

#endif /* PT_REGION_CLOCK_H */
