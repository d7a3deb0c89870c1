// SPDX-License-Identifier: LGPL-2.1-only
#include <sys/mman.h>
#include <unistd.h>

#include "session/userpage.h"

/* A sequence number is odd only in the middle of an update, which its thread never sees. */
#define NEVER_CURRENT 1

void pt_pages_unmap(const struct pt_pages *pages)
{
	for (const struct pt_page *page = pages->members; page != pages->end; page++)
		munmap((void *)page->mapped, getpagesize());
}

static bool map_next(struct pt_pages *pages, int fd)
{
	const struct perf_event_mmap_page *mapped =
		mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fd, 0);

	if (mapped == MAP_FAILED)
		return false;
	*pages->end++ = (struct pt_page){ .mapped = mapped, .sequence = NEVER_CURRENT };
	return mapped->cap_user_rdpmc && mapped->cap_user_time;
}

struct pt_pages *pt_pages_map(struct pt_arena *arena, const int *fds, int nr)
{
	struct pt_pages *pages = pt_alloc(arena, 1, sizeof(*pages) + nr * sizeof(*pages->members));

	if (!pages)
		return NULL;
	pages->end = pages->members;
	for (int i = 0; i < nr; i++) {
		if (!map_next(pages, fds[i])) {
			pt_pages_unmap(pages);
			return NULL;
		}
	}
	return pages;
}

uint64_t pt_page_age(const struct perf_event_mmap_page *page, uint64_t ticks)
{
	uint64_t high, low;

	if (page->cap_user_time_short)
		ticks = page->time_cycles + ((ticks - page->time_cycles) & page->time_mask);
	high = ticks >> page->time_shift;
	low = ticks - (high << page->time_shift);
	return page->time_offset + high * page->time_mult +
	       ((low * page->time_mult) >> page->time_shift);
}

static bool decode_counter(struct pt_page *page)
{
	const struct perf_event_mmap_page *mapped = page->mapped;
	uint32_t index;

	page->sequence = pt_page_sequence(mapped);
	index = __atomic_load_n(&mapped->index, __ATOMIC_RELAXED);
	page->number = index - 1;
	page->offset = mapped->offset;
	page->unused_bits = -mapped->pmc_width & 63;
	return index && pt_pmc_is_readable(page->number);
}

static bool decode_times(struct pt_pages *pages)
{
	const struct perf_event_mmap_page *leader = pages->members->mapped;
	uint64_t age;

	pages->ticks = pt_read_ticks();
	age = pt_page_age(leader, pages->ticks);
	pages->enabled = leader->time_enabled + age;
	pages->running = leader->time_running + age;
	pages->time_mult = leader->time_mult;
	pages->time_shift = leader->time_shift;
	return leader->cap_user_time;
}

/* Each sequence number is taken first, so pt_pages_read() notices an update in the middle. */
bool pt_pages_decode(struct pt_pages *pages)
{
	bool usable = true;

	for (struct pt_page *page = pages->members; usable && page != pages->end; page++)
		usable = decode_counter(page);
	if (usable && decode_times(pages))
		return true;
	pages->members->sequence = NEVER_CURRENT;
	return false;
}
