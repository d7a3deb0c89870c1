/* SPDX-License-Identifier: LGPL-2.1-only */
/* One thread's regions, by name. */
#ifndef PT_REGION_TABLE_H
#define PT_REGION_TABLE_H

#ifdef __aarch64__
#include <arm_neon.h>
#endif
#include <string.h>
#include <sys/types.h>

#include "base/hash.h"

#define PT_MAX_REGIONS 1000000
#define PT_MAX_REGION_NAME 4096

#define PT_NAME_BLOCK ((ptrdiff_t)16)
#define PT_SMALLEST_PAGE 4096

/* A snapshot's first word, in which read() leaves nothing of use, holds the wall clock. */
#define PT_WORD_CLOCK 0

enum pt_region_fault {
	PT_REGION_STRAY_END = 1 << 0, /* ended while it was not the innermost */
	PT_REGION_OPEN = 1 << 1,
	PT_REGION_UNREAD = 1 << 2, /* a snapshot failed, so its totals mean nothing */
	PT_REGION_OF_PARENT = 1 << 3, /* ended in a forked child, and begun before the fork */
};

struct pt_region {
	struct pt_region *successor; /* what was begun after its last begin; at first, itself */
	const char *name; /* with a block of zeros on each side */
	const char *name_end;
	size_t name_len;
	const char *literal; /* a constant of the program with that text, or NULL */
	const char *buffer; /* where the program once had that text, inside one page; or NULL */
	const char *name_tail; /* the block that ends with the name's NUL */
	ptrdiff_t from_tail; /* back to the name's start */
	const struct pt_pages *pages; /* from its first begin, if one mapped group is all to read */
	uint64_t calls; /* those that the totals cover */
	uint64_t ends; /* with those inside a recursion that is still open */
	uint64_t first_begin, last_end; /* by pt_region_clock(); 0 until then */
	int depth; /* how many times it is open */
	uint16_t faults;
	bool is_team; /* it counts every thread of the process */
	struct pt_region *next; /* in order of first use */
	struct pt_region *namesake; /* in a report: the same region in the next thread */
	const struct pt_region_table *table;
	uint64_t words[]; /* the snapshot at its begin, then the totals */
};

struct pt_region_table {
	struct pt_region *first, *last;
	int nr_words; /* of a snapshot, rounded up to pairs */
	pid_t tid; /* or 0 for the table that many ended threads share */
	int nr_threads;
	uint64_t cpu_time; /* of the thread, when it ended or was last reported */
	bool outlives_process; /* it is in memory that a forked worker shares with its parent */
	char comm[16];
	char failure[200]; /* why the first snapshot that failed did so */
	struct pt_region_table *next;
	struct pt_hash index;
	struct pt_arena arena;
};

static inline unsigned int pt_region_faults(const struct pt_region *region)
{
	return region->faults | (region->depth ? PT_REGION_OPEN : 0);
}

static inline uint64_t *pt_region_totals(struct pt_region *region)
{
	return region->words + region->table->nr_words;
}

#if defined(__SSE2__) || defined(__ARM_NEON)
#define PT_BLOCK_OF(type) type __attribute__((__vector_size__(PT_NAME_BLOCK), __may_alias__))
#define pt_unchecked __attribute__((__no_sanitize__("address", "thread")))

struct pt_unaligned {
	PT_BLOCK_OF(char) block;
} __attribute__((__packed__, __may_alias__));

static inline bool pt_block_is_zero(PT_BLOCK_OF(char) block)
{
#ifdef __aarch64__
	return !vgetq_lane_u64((uint64x2_t)vpmaxq_u32((uint32x4_t)block, (uint32x4_t)block), 0);
#else
	return !(((PT_BLOCK_OF(uint64_t))block)[0] | ((PT_BLOCK_OF(uint64_t))block)[1]);
#endif
}

static inline pt_unchecked PT_BLOCK_OF(char) pt_block_at(const char *bytes)
{
	return ((const struct pt_unaligned *)bytes)->block;
}

/* All the bytes of the region's buffer can be read, so one test at the end will do. */
static inline pt_unchecked bool pt_region_is_in_buffer(const struct pt_region *region)
{
	const char *name = region->name_tail, *buffer = region->buffer - region->from_tail;
	ptrdiff_t at = region->from_tail;
	__auto_type differences = pt_block_at(buffer) ^ pt_block_at(name);

	do {
		differences |= pt_block_at(buffer + at) ^ pt_block_at(name + at);
		at += PT_NAME_BLOCK;
	} while (at < 0);
	return pt_block_is_zero(differences);
}

/*
 * Inline, because a call of strcmp() would be a sixth of a region's cost. Like libc, it reads
 * @name in aligned blocks, and none after the one with its end, so it stays inside the page and
 * the memory tag. The bytes around the name meet zeros in the region's copy, and are ignored.
 */
static inline pt_unchecked bool pt_region_is_named(const struct pt_region *region, const char *name)
{
	const char *end = name + region->name_len;
	ptrdiff_t at = name - (uintptr_t)name % PT_NAME_BLOCK - end;

	do {
		PT_BLOCK_OF(char) expected = pt_block_at(region->name_end + at);

		if (pt_unlikely(!pt_block_is_zero(expected & ~(expected == pt_block_at(end + at)))))
			return false;
		at += PT_NAME_BLOCK;
	} while (at < 0);
	return !*end;
}
#else
static inline bool pt_region_is_in_buffer(const struct pt_region *region)
{
	return !strcmp(region->name, region->buffer);
}

static inline bool pt_region_is_named(const struct pt_region *region, const char *name)
{
	return !strcmp(region->name, name);
}
#endif

/* Remembers that the region's name is at @name, to compare it faster the next time. */
static inline void pt_region_note_buffer(struct pt_region *region, const char *name)
{
	if (region->name_len >= PT_NAME_BLOCK - 1 &&
	    (uintptr_t)name % PT_SMALLEST_PAGE + region->name_len < PT_SMALLEST_PAGE)
		region->buffer = name;
}

struct pt_region_table *pt_region_table_new(int nr_words, bool outlives_process);
/* Adds the region if it is new. */
int pt_region_find(struct pt_region_table *table, const char *name, struct pt_region **region);
/* Adds every region of @part to @total. */
int pt_region_table_fold(struct pt_region_table *total, const struct pt_region_table *part);
/* Frees the table and those after it. */
void pt_region_tables_free(struct pt_region_table *table);

#endif /* PT_REGION_TABLE_H */
