/* SPDX-License-Identifier: GPL-2.0-only */
/* What c2c record adds to a perf.data file, beyond the word that perfdata/format.h describes. */
#ifndef C2C_RECORDING_H
#define C2C_RECORDING_H

#include "perfdata/reader.h"

/* Flags in the raw word of a timer sample that has an address. */
#define TIMER_EXCHANGES (1U << 24)
/* 64-bit words follow: the goroutine or 0, and then return addresses, innermost first. */
#define TIMER_HAS_CALLERS (1U << 25)
#define TIMER_NIL_CHECK (1U << 26)
#define MAX_CALLERS 6

/*
 * The feature of allocations starts with "ALLOCS01". Each allocation then has its address, size
 * and first and last times in 64 bits, its process and number of frames in 32, and the frames.
 */
#define ALLOCATIONS_MAGIC 0x313053434f4c4c41ULL

/* What a timer sample knows beyond a hardware one. It is all zero for those. */
struct timer_extras {
	uint32_t size;
	bool exchanges, nil_check;
	uint64_t goroutine;
	struct cursor callers;
};

static inline struct timer_extras timer_extras(const struct reader *r, const struct sample *s)
{
	struct timer_extras extras = {};
	uint32_t word;

	if (!r->timer || !s->raw.left)
		return extras;
	extras.callers = s->raw;
	word = take_u32(&extras.callers);
	extras.size = word & TIMER_SIZE_MASK;
	extras.exchanges = word & TIMER_EXCHANGES;
	extras.nil_check = word & TIMER_NIL_CHECK;
	if (!(word & TIMER_HAS_CALLERS))
		extras.callers.left = 0;
	extras.goroutine = take_u64(&extras.callers);
	return extras;
}

#endif
