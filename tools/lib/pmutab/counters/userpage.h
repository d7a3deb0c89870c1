/* SPDX-License-Identifier: LGPL-2.1-only */
/* Reading the calling thread's own counters through their mapped pages, with no system call. */
#ifndef PT_USERPAGE_H
#define PT_USERPAGE_H

#include <linux/perf_event.h>

#include "counters/probe.h"

#define pt_inline static inline __attribute__((__always_inline__))
#define pt_unlikely(condition) __builtin_expect(!!(condition), 0)

/*
 * pt_read_pmc() takes a page's index, which is the counter's number plus one, and gives false if
 * there is nothing to read. pt_read_ticks() reads the clock behind the page's times.
 */
#if defined(__x86_64__) || defined(__i386__)

#define PT_HAS_USER_READS true

pt_inline bool pt_read_pmc(uint32_t index, uint64_t *value)
{
	/* This selects Intel's topdown register, which holds fractions and not a count. */
	const uint32_t metrics_register = 1U << 29;
	uint32_t low, high;

	if (pt_unlikely(!index || ((index - 1) & metrics_register)))
		return false;
	asm volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(index - 1));
	*value = (uint64_t)high << 32 | low;
	return true;
}

pt_inline uint64_t pt_read_ticks(void)
{
	uint32_t low, high;

	asm volatile("rdtsc" : "=a"(low), "=d"(high));
	return (uint64_t)high << 32 | low;
}

#elif defined(__aarch64__)

#define PT_HAS_USER_READS true

/* A register's name is part of the instruction, so each counter needs its own. */
#define PT_MRS(name, value)                                  \
	({                                                   \
		asm volatile("mrs %0, " name : "=r"(value)); \
		true;                                        \
	})

pt_inline bool pt_read_pmc(uint32_t index, uint64_t *value)
{
	switch (index) {
	case 1:
		return PT_MRS("pmevcntr0_el0", *value);
	case 2:
		return PT_MRS("pmevcntr1_el0", *value);
	case 3:
		return PT_MRS("pmevcntr2_el0", *value);
	case 4:
		return PT_MRS("pmevcntr3_el0", *value);
	case 5:
		return PT_MRS("pmevcntr4_el0", *value);
	case 6:
		return PT_MRS("pmevcntr5_el0", *value);
	case 7:
		return PT_MRS("pmevcntr6_el0", *value);
	case 8:
		return PT_MRS("pmevcntr7_el0", *value);
	case 9:
		return PT_MRS("pmevcntr8_el0", *value);
	case 10:
		return PT_MRS("pmevcntr9_el0", *value);
	case 11:
		return PT_MRS("pmevcntr10_el0", *value);
	case 12:
		return PT_MRS("pmevcntr11_el0", *value);
	case 13:
		return PT_MRS("pmevcntr12_el0", *value);
	case 14:
		return PT_MRS("pmevcntr13_el0", *value);
	case 15:
		return PT_MRS("pmevcntr14_el0", *value);
	case 16:
		return PT_MRS("pmevcntr15_el0", *value);
	case 17:
		return PT_MRS("pmevcntr16_el0", *value);
	case 18:
		return PT_MRS("pmevcntr17_el0", *value);
	case 19:
		return PT_MRS("pmevcntr18_el0", *value);
	case 20:
		return PT_MRS("pmevcntr19_el0", *value);
	case 21:
		return PT_MRS("pmevcntr20_el0", *value);
	case 22:
		return PT_MRS("pmevcntr21_el0", *value);
	case 23:
		return PT_MRS("pmevcntr22_el0", *value);
	case 24:
		return PT_MRS("pmevcntr23_el0", *value);
	case 25:
		return PT_MRS("pmevcntr24_el0", *value);
	case 26:
		return PT_MRS("pmevcntr25_el0", *value);
	case 27:
		return PT_MRS("pmevcntr26_el0", *value);
	case 28:
		return PT_MRS("pmevcntr27_el0", *value);
	case 29:
		return PT_MRS("pmevcntr28_el0", *value);
	case 30:
		return PT_MRS("pmevcntr29_el0", *value);
	case 31:
		return PT_MRS("pmevcntr30_el0", *value);
	case 32:
		return PT_MRS("pmccntr_el0", *value);
	case 33:
		/* PMICNTR_EL0, which older assemblers do not know by name. */
		return PT_MRS("s3_3_c9_c4_0", *value);
	default:
		return false;
	}
}

pt_inline uint64_t pt_read_ticks(void)
{
	uint64_t ticks;

	PT_MRS("cntvct_el0", ticks);
	return ticks;
}

#else

#define PT_HAS_USER_READS false

pt_inline bool pt_read_pmc(uint32_t index, uint64_t *value)
{
	return false;
}

pt_inline uint64_t pt_read_ticks(void)
{
	return 0;
}

#endif

/* A page changes only on the thread's own CPU, so only the compiler could reorder these reads. */
pt_inline uint32_t pt_page_sequence(const struct perf_event_mmap_page *page)
{
	uint32_t sequence;

	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	sequence = __atomic_load_n(&page->lock, __ATOMIC_RELAXED);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	return sequence;
}

/* The nanoseconds from the page's last update to @ticks. */
pt_inline uint64_t pt_page_age(const struct perf_event_mmap_page *page, uint64_t ticks)
{
	uint64_t high, low;

	if (page->cap_user_time_short)
		ticks = page->time_cycles + ((ticks - page->time_cycles) & page->time_mask);
	high = ticks >> page->time_shift;
	low = ticks - (high << page->time_shift);
	return page->time_offset + high * page->time_mult +
	       ((low * page->time_mult) >> page->time_shift);
}

/* The kernel's offset expects the register sign-extended from its width. */
pt_inline uint64_t pt_page_count(const struct perf_event_mmap_page *page, uint64_t pmc)
{
	unsigned int unused = -page->pmc_width & 63;

	return page->offset + (uint64_t)((int64_t)(pmc << unused) >> unused);
}

/*
 * Fills @words as a grouped read() would, but for PT_READ_NR. @pages ends with NULL.
 *
 * Gives false if the kernel stepped in meanwhile, or if the group is off the PMU: the pages of a
 * waiting group are not always kept up to date. The caller then uses read().
 */
pt_inline bool pt_pages_read(const struct perf_event_mmap_page *const *pages, uint64_t *words)
{
	const struct perf_event_mmap_page *leader = *pages, *page = leader;
	uint32_t leader_sequence = pt_page_sequence(leader);
	uint64_t *count = &words[PT_READ_COUNTS];
	uint64_t age;

	if (pt_unlikely(!leader->cap_user_time))
		return false;
	age = pt_page_age(leader, pt_read_ticks());
	words[PT_READ_ENABLED] = leader->time_enabled + age;
	words[PT_READ_RUNNING] = leader->time_running + age;
	do {
		/* An overflow updates one member's page alone. */
		uint32_t sequence = pt_page_sequence(page);
		uint64_t pmc;

		if (pt_unlikely(!pt_read_pmc(page->index, &pmc)))
			return false;
		*count++ = pt_page_count(page, pmc);
		if (pt_unlikely(pt_page_sequence(page) != sequence))
			return false;
		page = *++pages;
	} while (page);
	return pt_page_sequence(leader) == leader_sequence;
}

#endif /* PT_USERPAGE_H */
