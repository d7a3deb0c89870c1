// SPDX-License-Identifier: LGPL-2.1-only
/*
 * Beginning and ending regions. Each thread has counters that never stop, and a region adds up the
 * differences between the snapshots at its begins and ends. Threads share nothing until the
 * results are written.
 *
 * A call claims its thread, and goes from step to step by tail calls until one releases it. The
 * usual case calls nothing else, so it has no registers to save.
 */
#include <pmutab/region.h>

#include "api/region_clock.h"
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
	pt_thread_release(thread);
	return result;
}

/* Takes over a call that did not get as far as claiming its thread. */
static rare_step int enter_slowly(const char *name, int (*call)(const char *))
{
	return pt_region_admit(name) ?: call(name);
}

static rare_step int fail_unread(struct pt_thread *thread, struct pt_region *region)
{
	region->faults |= PT_REGION_UNREAD;
	return release(thread, pt_thread_blame(thread, region));
}

static rare_step int fail_too_deep(struct pt_thread *thread)
{
	return release(thread,
		       pt_region_refuse(pt_fail(-EOVERFLOW, "regions are nested more than %d deep",
						PT_MAX_REGION_DEPTH)));
}

/* A snapshot, if there is one mapped group and the kernel has left it alone. */
pt_inline bool read_pages(const struct pt_region *region, uint64_t *words)
{
	uint64_t ticks;

	if (!region->pages)
		return false;
	ticks = pt_read_ticks();
	if (!pt_pages_read(region->pages, ticks, words))
		return false;
	words[PT_WORD_CLOCK] = pt_region_clock_at(ticks);
	return true;
}

pt_inline bool read_groups(struct pt_thread *thread, const struct pt_region *region,
			   uint64_t *words)
{
	uint64_t now = pt_region_clock();

	if (pt_unlikely(region->is_team)) {
		if (!pt_team_read(words))
			return false;
	} else if (!thread->counters.session ||
		   pt_reader_read(&thread->counters.reader, words, true, pt_region_now(now)) < 0) {
		return false;
	}
	words[PT_WORD_CLOCK] = now;
	return true;
}

static rare_step int begin_first_call(struct pt_thread *thread, struct pt_region *region)
{
	bool read = pt_thread_prepare(thread, region) && read_groups(thread, region, region->words);

	region->first_begin = read ? region->words[PT_WORD_CLOCK] : pt_region_clock();
	return read ? release(thread, 0) : fail_unread(thread, region);
}

static step int begin_by_reader(struct pt_thread *thread, struct pt_region *region)
{
	if (pt_unlikely(!region->first_begin))
		return begin_first_call(thread, region);
	if (!read_groups(thread, region, region->words))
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
	if (!read_pages(region, region->words))
		return begin_by_reader(thread, region);
	return release(thread, 0);
}

static step int begin_by_search(struct pt_thread *thread, const char *name)
{
	int err = pt_region_find(thread->table, name, thread->guess);

	if (err)
		return release(thread, pt_region_refuse(err));
	if ((uintptr_t)name >= thread->constants.start && (uintptr_t)name < thread->constants.end)
		(*thread->guess)->literal = name;
	else
		pt_region_note_buffer(*thread->guess, name);
	return begin_region(thread, *thread->guess);
}

pt_inline bool is_named(const struct pt_region *region, const char *name)
{
	if (region->literal == name)
		return true;
	if (__builtin_expect(region->buffer == name, true))
		return pt_region_is_in_buffer(region);
	return pt_region_is_named(region, name);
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

int pmutab_region_begin_team(const char *name)
{
	struct pt_thread *thread = pt_current;
	struct pt_region *region;
	int err;

	if (!enter(thread, name))
		return enter_slowly(name, pmutab_region_begin_team);
	err = pt_region_find(thread->table, name, &region);
	if (err)
		return release(thread, pt_region_refuse(err));
	region->is_team |= !region->first_begin;
	return begin_region(thread, region);
}

pt_inline int add_snapshot(struct pt_thread *thread, struct pt_region *region)
{
	char *now = (char *)thread->snapshot, *then = (char *)region->words;
	size_t at = thread->snapshot_size;
	char *total = then + at;

	region->last_end = thread->snapshot[PT_WORD_CLOCK];
	do {
		at -= sizeof(word_pair);
		*(word_pair *)(total + at) += *(word_pair *)(now + at) - *(word_pair *)(then + at);
	} while (at);
	return release(thread, 0);
}

static step int end_by_reader(struct pt_thread *thread, struct pt_region *region)
{
	if (!read_groups(thread, region, thread->snapshot))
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
	if (!read_pages(region, thread->snapshot))
		return end_by_reader(thread, region);
	return add_snapshot(thread, region);
}

static rare_step int fail_to_end(struct pt_thread *thread, const char *name)
{
	struct pt_region *region;
	int err;

	if (thread->depth > PT_MAX_REGION_DEPTH) {
		thread->depth--;
		return fail_too_deep(thread);
	}
	err = pt_region_find(thread->table, name, &region);
	if (err)
		return release(thread, pt_region_refuse(err));
	if (!region->depth && pt_region_was_open_at_fork(name)) {
		region->faults |= PT_REGION_OF_PARENT;
		pt_set_error("region '%s' was begun before the fork, so the parent counts it",
			     name);
		return release(thread, -ECHILD);
	}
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

int pmutab_region_end_any(const char *name)
{
	struct pt_thread *thread = pt_current;

	if (pt_unlikely(!enter(thread, name)))
		return enter_slowly(name, pmutab_region_end_any);
	for (size_t at = thread->depth - 1; at < PT_MAX_REGION_DEPTH; at--) {
		struct pt_region *region = thread->open[at];

		if (!is_named(region, name))
			continue;
		for (; at + 1 < thread->depth; at++)
			thread->open[at] = thread->open[at + 1];
		return end_region(thread, region);
	}
	return fail_to_end(thread, name);
}

/* Claims the calling thread, unless it fails. */
static int enter_region(const char *name, struct pt_region **region)
{
	int err = 0;

	while (!err && !enter(pt_current, name))
		err = pt_region_admit(name);
	if (err)
		return err;
	err = pt_region_find(pt_current->table, name, region);
	return err ? release(pt_current, err) : 0;
}

int pmutab_region_read(const char *name, struct pmutab_region_totals *totals)
{
	struct pt_region *region;
	int err;

	if (totals->size < sizeof(*totals))
		return pt_fail(-EINVAL, "the totals' size field is not set");
	err = enter_region(name, &region);
	if (err)
		return err;
	return release(pt_current,
		       pt_region_get_totals(pt_current->settings->plan, region, totals));
}

int pmutab_region_reset(const char *name)
{
	struct pt_region *region;
	int err = enter_region(name, &region);

	if (err)
		return err;
	memset(pt_region_totals(region), 0, pt_current->snapshot_size);
	region->ends -= region->calls;
	region->calls = 0;
	region->last_end = 0;
	/* A call that is under way still counts from its begin. */
	if (region->depth) {
		region->first_begin = region->words[PT_WORD_CLOCK];
	} else {
		region->first_begin = 0;
		region->pages = NULL;
		region->faults = 0;
	}
	return release(pt_current, 0);
}
