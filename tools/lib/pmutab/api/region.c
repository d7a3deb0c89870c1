// SPDX-License-Identifier: LGPL-2.1-only
/*
 * Beginning and ending regions. Each thread has counters that never stop, and a region adds up the
 * differences between the snapshots at its begins and ends. Threads share nothing until exit.
 *
 * A call claims its thread, and goes from step to step by tail calls until one releases it. The
 * usual case calls nothing else, so it has no registers to save.
 */
#include <pmutab/region.h>

#include "api/region_report.h"
#include "api/region_thread.h"

#define CACHE_LINE ((size_t)64)

#define step __attribute__((__noinline__))
#define rare_step __attribute__((__noinline__, __cold__))

typedef uint64_t word_pair __attribute__((__vector_size__(16), __aligned__(8), __may_alias__));

pt_inline bool enter(struct pt_thread *thread, const char *name)
{
	return thread && name && pt_thread_claim(thread);
}

pt_inline int release(struct pt_thread *thread, int result)
{
	__atomic_store_n(&thread->busy, false, __ATOMIC_RELEASE);
	return result;
}

/* Takes over a call that did not get as far as claiming its thread. */
static rare_step int enter_slowly(const char *name, int (*call)(const char *))
{
	if (!name)
		return pt_fail(-EINVAL, "a region needs a name");
	if (pt_current)
		return pt_fail(-EBUSY,
			       "the program is exiting, or a signal interrupted a region call");
	return pt_region_attach() ?: call(name);
}

static rare_step int fail_unread(struct pt_thread *thread, struct pt_region *region)
{
	region->faults |= PT_REGION_UNREAD;
	return release(thread,
		       pt_fail(-EIO, "%s", thread->table->failure ?: "the kernel gave no counts"));
}

static rare_step int fail_too_deep(struct pt_thread *thread)
{
	return release(thread, pt_fail(-EOVERFLOW, "regions are nested more than %d deep",
				       PT_MAX_REGION_DEPTH));
}

/* A snapshot, if the thread has one mapped group and the kernel has left it alone. */
pt_inline bool read_pages(const struct pt_thread *thread, uint64_t *words)
{
	uint64_t ticks;

	if (!thread->pages)
		return false;
	ticks = pt_read_ticks();
	if (!pt_pages_read(thread->pages, ticks, words))
		return false;
	words[PT_WORD_CLOCK] = pt_region_clock_at(ticks);
	return true;
}

pt_inline bool read_groups(const struct pt_thread *thread, uint64_t *words)
{
	if (pt_reader_read(&thread->reader, words, true, 0) < 0)
		return false;
	words[PT_WORD_CLOCK] = pt_region_clock();
	return true;
}

static step int begin_by_reader(struct pt_thread *thread, struct pt_region *region)
{
	if (!read_groups(thread, region->words))
		return fail_unread(thread, region);
	return release(thread, 0);
}

/* With many regions, the next is in no cache. It can arrive while this one runs. */
pt_inline void prefetch(const struct pt_region *region)
{
	const char *bytes = (const char *)region;

	__builtin_prefetch(bytes);
	__builtin_prefetch(bytes + CACHE_LINE);
	__builtin_prefetch(bytes + 2 * CACHE_LINE);
	__builtin_prefetch(bytes + 3 * CACHE_LINE);
}

pt_inline int begin_region(struct pt_thread *thread, struct pt_region *region)
{
	size_t depth = thread->depth++;

	if (pt_unlikely(depth >= PT_MAX_REGION_DEPTH))
		return fail_too_deep(thread);
	thread->open[depth] = region;
	thread->guess = &region->successor;
	if (region->successor != region)
		prefetch(region->successor);
	if (pt_unlikely(region->depth++))
		return release(thread, 0);
	if (!read_pages(thread, region->words))
		return begin_by_reader(thread, region);
	return release(thread, 0);
}

static step int begin_by_search(struct pt_thread *thread, const char *name)
{
	int err = pt_region_find(thread->table, name, thread->guess);

	if (err)
		return release(thread, err);
	if ((uintptr_t)name >= thread->constants.start && (uintptr_t)name < thread->constants.end)
		(*thread->guess)->literal = name;
	return begin_region(thread, *thread->guess);
}

pt_inline bool is_named(const struct pt_region *region, const char *name)
{
	return region->literal == name || pt_region_is_named(region, name);
}

int pmutab_region_begin(const char *name)
{
	struct pt_thread *thread = pt_current;
	struct pt_region *guess;

	if (pt_unlikely(!enter(thread, name)))
		return enter_slowly(name, pmutab_region_begin);
	/* Programs repeat themselves, so what came next last time usually saves the search. */
	guess = *thread->guess;
	if (pt_unlikely(!guess || !is_named(guess, name)))
		return begin_by_search(thread, name);
	return begin_region(thread, guess);
}

pt_inline int add_snapshot(struct pt_thread *thread, struct pt_region *region)
{
	char *now = (char *)thread->snapshot, *then = (char *)region->words;
	size_t at = thread->snapshot_size;
	char *total = then + at;

	do {
		at -= sizeof(word_pair);
		*(word_pair *)(total + at) += *(word_pair *)(now + at) - *(word_pair *)(then + at);
	} while (at);
	return release(thread, 0);
}

static step int end_by_reader(struct pt_thread *thread, struct pt_region *region)
{
	if (!read_groups(thread, thread->snapshot))
		return fail_unread(thread, region);
	return add_snapshot(thread, region);
}

pt_inline int end_region(struct pt_thread *thread, struct pt_region *region)
{
	thread->depth--;
	region->ends++;
	if (pt_unlikely(--region->depth))
		return release(thread, 0);
	region->calls = region->ends;
	if (!read_pages(thread, thread->snapshot))
		return end_by_reader(thread, region);
	return add_snapshot(thread, region);
}

static rare_step int fail_to_end(struct pt_thread *thread, const char *name)
{
	struct pt_region *region;

	if (thread->depth > PT_MAX_REGION_DEPTH) {
		thread->depth--;
		return fail_too_deep(thread);
	}
	if (!pt_region_find(thread->table, name, &region))
		region->faults |= PT_REGION_STRAY_END;
	if (thread->depth)
		pt_set_error("cannot end region '%s': the innermost is '%s'", name,
			     thread->open[thread->depth - 1]->name);
	else
		pt_set_error("cannot end region '%s': this thread has none open", name);
	return release(thread, -EINVAL);
}

int pmutab_region_end(const char *name)
{
	struct pt_thread *thread = pt_current;
	struct pt_region *innermost;

	if (pt_unlikely(!enter(thread, name)))
		return enter_slowly(name, pmutab_region_end);
	if (pt_unlikely(thread->depth - 1 >= PT_MAX_REGION_DEPTH))
		return fail_to_end(thread, name);
	innermost = thread->open[thread->depth - 1];
	if (pt_unlikely(!is_named(innermost, name)))
		return fail_to_end(thread, name);
	return end_region(thread, innermost);
}
