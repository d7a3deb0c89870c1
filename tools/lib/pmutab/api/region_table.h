/* SPDX-License-Identifier: LGPL-2.1-only */
/* One thread's regions, by name. */
#ifndef PT_REGION_TABLE_H
#define PT_REGION_TABLE_H

#include <string.h>
#include <sys/types.h>

#include "base/arena.h"

#define PT_MAX_REGIONS 1000000
#define PT_MAX_REGION_NAME 4096

#define PT_NAME_BLOCK ((ptrdiff_t)16)

/* A snapshot's first word, in which read() leaves nothing of use, holds the wall clock. */
#define PT_WORD_CLOCK 0

enum pt_region_fault {
	PT_REGION_STRAY_END = 1 << 0, /* ended while it was not the innermost */
	PT_REGION_LEFT_OPEN = 1 << 1,
	PT_REGION_UNREAD = 1 << 2, /* a snapshot failed, so its totals mean nothing */
};

struct pt_region {
	struct pt_region *successor; /* what was begun after its last begin; at first, itself */
	const char *name; /* with a block of zeros on each side */
	const char *name_end;
	size_t name_len;
	const char *literal; /* a constant of the program with that text, or NULL */
	uint64_t calls; /* those that the totals cover */
	uint64_t ends; /* with those inside a recursion that is still open */
	int depth; /* how many times it is open */
	unsigned int faults;
	uint32_t hash;
	struct pt_region *next; /* in order of first use */
	struct pt_region *namesake; /* at exit: the same region in the next thread */
	const struct pt_region_table *table;
	uint64_t words[]; /* the snapshot at its begin, then the totals */
};

struct pt_region_table {
	struct pt_region *first, *last;
	int nr_words; /* of a snapshot, rounded up to pairs */
	pid_t tid;
	char comm[16];
	const char *failure; /* why the thread's counters did not open, or NULL */
	struct pt_region_table *next;

	/* Private. */
	struct pt_arena arena;
	struct pt_region **slots;
	unsigned int nr_slots, nr_regions;
};

static inline uint64_t *pt_region_totals(struct pt_region *region)
{
	return region->words + region->table->nr_words;
}

#if defined(__SSE2__) || defined(__ARM_NEON)
#define PT_BLOCK_OF(type) type __attribute__((__vector_size__(PT_NAME_BLOCK), __may_alias__))

/*
 * Inline, because a call of strcmp() would be a sixth of a region's cost. Like libc, it reads
 * @name in aligned blocks, and none after the one with its end, so it stays inside the page and
 * the memory tag. The bytes around the name meet zeros in the region's copy, and are ignored.
 */
static inline __attribute__((__no_sanitize__("address", "thread"))) bool pt_region_is_named(
	const struct pt_region *region, const char *name)
{
	const char *end = name + region->name_len;
	ptrdiff_t at = name - (uintptr_t)name % PT_NAME_BLOCK - end;

	do {
		PT_BLOCK_OF(char) found = *(const PT_BLOCK_OF(char) *)(end + at);
		PT_BLOCK_OF(char) expected;
		PT_BLOCK_OF(uint64_t) missing;

		memcpy(&expected, region->name_end + at, sizeof(expected));
		missing = (PT_BLOCK_OF(uint64_t))(expected & ~(expected == found));
		if (pt_unlikely(missing[0] | missing[1]))
			return false;
		at += PT_NAME_BLOCK;
	} while (at < 0);
	return !*end;
}
#else
static inline bool pt_region_is_named(const struct pt_region *region, const char *name)
{
	return !strcmp(region->name, name);
}
#endif

/* Adds the region if it is new. */
int pt_region_find(struct pt_region_table *table, const char *name, struct pt_region **region);
/* Adds every region of @part to @total. */
int pt_region_table_fold(struct pt_region_table *total, const struct pt_region_table *part);
void pt_region_table_free(struct pt_region_table *table);

#endif /* PT_REGION_TABLE_H */
