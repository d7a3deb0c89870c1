/* SPDX-License-Identifier: LGPL-2.1-only */
/* The one hash table, and numbered names built on it. */
#ifndef PT_HASH_H
#define PT_HASH_H

#include "base/arena.h"

/* Multiplying by this spreads a number over the high bits. */
#define PT_GOLDEN_RATIO 0x9e3779b97f4a7c15ULL

/*
 * Entries lie side by side in order of insertion, and move when the table grows.
 * Each begins with its key: whole 64-bit words, with no padding.
 */
struct pt_hash {
	void *entries;
	size_t count, key_size, entry_size;
	uint32_t *slots; /* an entry's index plus one, under spare bits of its hash */
	size_t nr_slots;
};

/* An empty table of a struct whose first member is named key. */
#define PT_HASH_OF(type) \
	((struct pt_hash){ .key_size = sizeof(((type *)0)->key), .entry_size = sizeof(type) })

static inline void *pt_hash_at(const struct pt_hash *table, size_t index)
{
	return (char *)table->entries + index * table->entry_size;
}

static inline size_t pt_hash_index(const struct pt_hash *table, const void *entry)
{
	return ((const char *)entry - (const char *)table->entries) / table->entry_size;
}

uint64_t pt_hash_bytes(const void *bytes, size_t size);
void *pt_hash_find(const struct pt_hash *table, const void *key);
/* Finds the key's entry, or adds one that is zero but for the key. NULL if memory runs out. */
void *pt_hash_get(struct pt_hash *table, const void *key);
/*
 * Starts to fetch the entries of up to PT_PREFETCH_BATCH keys that lie @stride bytes apart.
 * In a large table, waiting for memory once a batch is several times as fast as twice a key.
 */
#define PT_PREFETCH_BATCH 64
void pt_hash_prefetch(const struct pt_hash *table, const void *keys, size_t count, size_t stride);
void pt_hash_free(struct pt_hash *table);

/* Keeps one copy of each distinct run of bytes, numbered from 0. Zeroed, it is empty. */
struct pt_pool {
	struct pt_hash table;
	struct pt_arena arena;
};

/* Gives the run's number. */
int pt_pool_add(struct pt_pool *pool, const void *bytes, size_t size);
/* The copy, which a NUL follows and which never moves. */
const char *pt_pool_at(const struct pt_pool *pool, int number);
/* Both at once, for a string. NULL if memory runs out. */
const char *pt_pool_text(struct pt_pool *pool, const char *text);
void pt_pool_free(struct pt_pool *pool);

#endif /* PT_HASH_H */
