/* SPDX-License-Identifier: LGPL-2.1-only */
/* Reading the calling thread's own counters through their mapped pages, with no system call. */
#ifndef PT_USERPAGE_H
#define PT_USERPAGE_H

#include <linux/perf_event.h>

#include "plan/probe.h"

#define pt_inline static inline __attribute__((__always_inline__))

/* pt_read_ticks() reads the clock behind a page's times. */
#if defined(__x86_64__) || defined(__i386__)

#define PT_HAS_USER_READS true

/* This bit selects Intel's topdown register, which holds fractions and not a count. */
pt_inline bool pt_pmc_is_readable(uint32_t number)
{
	return !(number & 1U << 29);
}

pt_inline uint64_t pt_read_pmc(uint32_t number)
{
	uint32_t low, high;

	asm volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(number));
	return (uint64_t)high << 32 | low;
}

pt_inline uint64_t pt_read_ticks(void)
{
	uint32_t low, high;

	asm volatile("rdtsc" : "=a"(low), "=d"(high));
	return (uint64_t)high << 32 | low;
}

#elif defined(__aarch64__)

#define PT_HAS_USER_READS true

#define PT_CYCLE_COUNTER 31

#define PT_MRS(name)                                         \
	({                                                   \
		uint64_t value;                              \
		asm volatile("mrs %0, " name : "=r"(value)); \
		value;                                       \
	})

pt_inline bool pt_pmc_is_readable(uint32_t number)
{
	return number <= PT_CYCLE_COUNTER;
}

/* A register's name is part of the instruction, so each counter needs its own. */
pt_inline uint64_t pt_read_pmc(uint32_t number)
{
	switch (number) {
	case 0:
		return PT_MRS("pmevcntr0_el0");
	case 1:
		return PT_MRS("pmevcntr1_el0");
	case 2:
		return PT_MRS("pmevcntr2_el0");
	case 3:
		return PT_MRS("pmevcntr3_el0");
	case 4:
		return PT_MRS("pmevcntr4_el0");
	case 5:
		return PT_MRS("pmevcntr5_el0");
	case 6:
		return PT_MRS("pmevcntr6_el0");
	case 7:
		return PT_MRS("pmevcntr7_el0");
	case 8:
		return PT_MRS("pmevcntr8_el0");
	case 9:
		return PT_MRS("pmevcntr9_el0");
	case 10:
		return PT_MRS("pmevcntr10_el0");
	case 11:
		return PT_MRS("pmevcntr11_el0");
	case 12:
		return PT_MRS("pmevcntr12_el0");
	case 13:
		return PT_MRS("pmevcntr13_el0");
	case 14:
		return PT_MRS("pmevcntr14_el0");
	case 15:
		return PT_MRS("pmevcntr15_el0");
	case 16:
		return PT_MRS("pmevcntr16_el0");
	case 17:
		return PT_MRS("pmevcntr17_el0");
	case 18:
		return PT_MRS("pmevcntr18_el0");
	case 19:
		return PT_MRS("pmevcntr19_el0");
	case 20:
		return PT_MRS("pmevcntr20_el0");
	case 21:
		return PT_MRS("pmevcntr21_el0");
	case 22:
		return PT_MRS("pmevcntr22_el0");
	case 23:
		return PT_MRS("pmevcntr23_el0");
	case 24:
		return PT_MRS("pmevcntr24_el0");
	case 25:
		return PT_MRS("pmevcntr25_el0");
	case 26:
		return PT_MRS("pmevcntr26_el0");
	case 27:
		return PT_MRS("pmevcntr27_el0");
	case 28:
		return PT_MRS("pmevcntr28_el0");
	case 29:
		return PT_MRS("pmevcntr29_el0");
	case 30:
		return PT_MRS("pmevcntr30_el0");
	default:
		return PT_MRS("pmccntr_el0");
	}
}

pt_inline uint64_t pt_read_ticks(void)
{
	return PT_MRS("cntvct_el0");
}

#else

#define PT_HAS_USER_READS false

pt_inline bool pt_pmc_is_readable(uint32_t number)
{
	return false;
}

pt_inline uint64_t pt_read_pmc(uint32_t number)
{
	return 0;
}

pt_inline uint64_t pt_read_ticks(void)
{
	return 0;
}

#endif

/* What a counter's page says, for as long as its sequence number stays the same. */
struct pt_page {
	const struct perf_event_mmap_page *mapped;
	uint64_t offset;
	uint32_t sequence, number;
	uint64_t unused_bits; /* above the register's width */
};

/* A group's pages. The kernel rewrites them only when it moves the group, or on an overflow. */
struct pt_pages {
	uint64_t enabled, running, ticks; /* at one moment */
	struct pt_page *end;
	uint64_t time_mult, time_shift;
	struct pt_page members[];
};

/* A page changes only on the thread's own CPU, so only the compiler could reorder these reads. */
pt_inline uint32_t pt_page_sequence(const struct perf_event_mmap_page *page)
{
	uint32_t sequence;

	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	sequence = *(const volatile uint32_t *)&page->lock;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	return sequence;
}

pt_inline bool pt_page_is_current(const struct pt_page *page)
{
	return pt_page_sequence(page->mapped) == page->sequence;
}

/* The kernel's offset expects the register sign-extended from its width. */
pt_inline uint64_t pt_page_count(const struct pt_page *page, uint64_t pmc)
{
	return page->offset + (uint64_t)((int64_t)(pmc << page->unused_bits) >> page->unused_bits);
}

/*
 * Fills @words as a grouped read() would at @ticks, but for PT_READ_NR. Gives false if a page has
 * changed since pt_pages_decode(), or if that is so long ago that the time could overflow.
 */
pt_inline bool pt_pages_read(const struct pt_pages *pages, uint64_t ticks, uint64_t *words)
{
	const struct pt_page *next = pages->members, *end = pages->end;
	uint64_t age = ticks - pages->ticks, enabled = pages->enabled, running = pages->running;
	uint64_t *count = &words[PT_READ_COUNTS];

	if (pt_unlikely(age >> 32))
		return false;
	/* A counter that is no longer the thread's may be forbidden to it. */
	if (pt_unlikely(!pt_page_is_current(next)))
		return false;
	age = age * pages->time_mult >> pages->time_shift;
	words[PT_READ_ENABLED] = enabled + age;
	words[PT_READ_RUNNING] = running + age;
	do {
		const struct pt_page page = *next++;

		*count++ = pt_page_count(&page, pt_read_pmc(page.number));
		if (pt_unlikely(!pt_page_is_current(&page)))
			return false;
	} while (next != end);
	return true;
}

/* Gives NULL if the kernel does not let this thread read the group. */
struct pt_pages *pt_pages_map(struct pt_arena *arena, const int *fds, int nr);
void pt_pages_unmap(const struct pt_pages *pages);

/*
 * Takes in what the pages say now. Gives false, as pt_pages_read() then does, if the group is off
 * the PMU: the pages of a waiting group are not always kept up to date, so only read() will do.
 */
bool pt_pages_decode(struct pt_pages *pages);

/* The nanoseconds from the page's last update to @ticks. */
uint64_t pt_page_age(const struct perf_event_mmap_page *page, uint64_t ticks);

#endif /* PT_USERPAGE_H */
