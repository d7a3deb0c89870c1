/* SPDX-License-Identifier: GPL-2.0-only */
/* Growing arrays and hash tables. All of them end the program when memory runs out. */
#ifndef PMUTAB_CONTAINERS_H
#define PMUTAB_CONTAINERS_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Multiplying by this spreads a number over the high bits. */
#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL

/* Orders two numbers as qsort() wants. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

extern int out_of_memory_status;

void *must(void *allocation) __attribute__((returns_nonnull));
void *zalloc(size_t count, size_t size);
char *format(const char *fmt, ...) __attribute__((format(printf, 1, 2)));
void sort(void *array, size_t count, size_t size, int (*compare)(const void *, const void *));

/* Makes room for one more element, zeroed. The capacity follows from the count. */
void *array_grow(void *array, size_t count, size_t size);

#define APPEND(array, count) \
	((array) = array_grow(array, count, sizeof(typeof(*(array)))), &(array)[(count)++])

/*
 * Entries lie side by side in order of insertion, and move when the table grows.
 * Each begins with its key: whole 64-bit words, with no padding.
 */
struct table {
	void *entries;
	size_t count;
	size_t key_size;
	size_t entry_size;
	uint32_t *slots; /* an entry's index plus one, under spare bits of its hash */
	size_t nr_slots;
};

#define TABLE_OF(type) \
	((struct table){ .key_size = sizeof(((type *)0)->key), .entry_size = sizeof(type) })

static inline void *table_at(const struct table *table, size_t index)
{
	return (char *)table->entries + index * table->entry_size;
}

static inline size_t table_index(const struct table *table, const void *entry)
{
	return ((const char *)entry - (const char *)table->entries) / table->entry_size;
}

uint64_t hash_bytes(const void *bytes, size_t size);
void *table_find(const struct table *table, const void *key);
/* Finds the key's entry, or adds one that is zero but for the key. */
void *table_get(struct table *table, const void *key);
/*
 * Starts to fetch the entries of up to PREFETCH_BATCH keys that lie @stride bytes apart.
 * In a large table, waiting for memory once a batch is several times as fast as twice a key.
 */
#define PREFETCH_BATCH 64
void table_prefetch(const struct table *table, const void *keys, size_t count, size_t stride);
void table_free(struct table *table);

/* Keeps one copy of each distinct run of bytes, so that equal runs have equal addresses. */
struct pool {
	struct table table;
};

void pool_init(struct pool *pool);
/* The copy is followed by a NUL. */
const void *pool_add(struct pool *pool, const void *bytes, size_t size);
void pool_free(struct pool *pool);

#endif
