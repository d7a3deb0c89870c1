// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/containers.h"

int out_of_memory_status = EXIT_FAILURE;

#define FIRST_CAPACITY 4
#define FIRST_SLOTS 256

void *must(void *allocation)
{
	if (allocation)
		return allocation;
	fputs("pmutab: out of memory\n", stderr);
	exit(out_of_memory_status);
}

void *zalloc(size_t count, size_t size)
{
	return must(calloc(count ? count : 1, size));
}

char *format(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	if (vasprintf(&text, fmt, args) < 0)
		text = NULL;
	va_end(args);
	return must(text);
}

/* qsort() may not be given the NULL of an empty array. */
void sort(void *array, size_t count, size_t size, int (*compare)(const void *, const void *))
{
	if (count)
		qsort(array, count, size, compare);
}

void *array_grow(void *array, size_t count, size_t size)
{
	if (!count)
		array = must(reallocarray(array, FIRST_CAPACITY, size));
	else if (count >= FIRST_CAPACITY && !(count & (count - 1)))
		array = must(reallocarray(array, count, 2 * size));
	memset((char *)array + count * size, 0, size);
	return array;
}

static inline uint64_t word_at(const void *bytes, size_t offset)
{
	uint64_t word;

	memcpy(&word, (const char *)bytes + offset, sizeof(word));
	return word;
}

static inline uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * GOLDEN_RATIO;
	return hash ^ hash >> 32;
}

static inline uint64_t hash_words(const void *bytes, size_t size)
{
	uint64_t hash = size;

	for (size_t at = 0; at + 8 <= size; at += 8)
		hash = mix(hash, word_at(bytes, at));
	return mix(hash, 0);
}

uint64_t hash_bytes(const void *bytes, size_t size)
{
	uint64_t tail = 0;

	memcpy(&tail, (const char *)bytes + size / 8 * 8, size % 8);
	return mix(hash_words(bytes, size), tail);
}

static inline bool same_key(const void *a, const void *b, size_t size)
{
	for (size_t at = 0; at < size; at += 8)
		if (word_at(a, at) != word_at(b, at))
			return false;
	return true;
}

/* A search for a key. It passes over slots with another tag, and leaves their entries alone. */
struct probe {
	uint32_t at, mask, tag;
};

static inline struct probe start_probe(const struct table *table, const void *key)
{
	uint32_t hash = hash_words(key, table->key_size), mask = table->nr_slots - 1;

	return (struct probe){ hash & mask, mask, hash & ~mask };
}

/* Stops at an empty slot, or gives the entry of the next slot that has the probe's tag. */
static inline void *next_match(const struct table *table, struct probe *p)
{
	for (; table->slots[p->at]; p->at = (p->at + 1) & p->mask) {
		uint32_t slot = table->slots[p->at];

		if ((slot & ~p->mask) == p->tag) {
			p->at = (p->at + 1) & p->mask;
			return table_at(table, (slot & p->mask) - 1);
		}
	}
	return NULL;
}

static inline void *find_entry(const struct table *table, const void *key, struct probe *p)
{
	void *entry;

	*p = start_probe(table, key);
	do {
		entry = next_match(table, p);
	} while (entry && !same_key(entry, key, table->key_size));
	return entry;
}

void *table_find(const struct table *table, const void *key)
{
	struct probe p;

	return table->count ? find_entry(table, key, &p) : NULL;
}

void table_prefetch(const struct table *table, const void *keys, size_t count, size_t stride)
{
	struct probe probes[PREFETCH_BATCH];

	if (!table->count)
		return;
	for (size_t i = 0; i < count; i++) {
		probes[i] = start_probe(table, (const char *)keys + i * stride);
		__builtin_prefetch(&table->slots[probes[i].at]);
	}
	for (size_t i = 0; i < count; i++) {
		const char *entry = next_match(table, &probes[i]);

		if (entry) {
			__builtin_prefetch(entry);
			__builtin_prefetch(entry + table->entry_size - 1);
		}
	}
}

static void rehash(struct table *table)
{
	if (table->nr_slots > INT32_MAX)
		must(NULL);
	free(table->slots);
	table->nr_slots = table->nr_slots ? 2 * table->nr_slots : FIRST_SLOTS;
	table->slots = zalloc(table->nr_slots, sizeof(*table->slots));
	for (size_t i = 0; i < table->count; i++) {
		struct probe p = start_probe(table, table_at(table, i));

		while (table->slots[p.at])
			p.at = (p.at + 1) & p.mask;
		table->slots[p.at] = p.tag | (i + 1);
	}
}

void *table_get(struct table *table, const void *key)
{
	struct probe p;
	void *entry;

	if (table->count >= table->nr_slots / 2)
		rehash(table);
	entry = find_entry(table, key, &p);
	if (entry)
		return entry;
	table->entries = array_grow(table->entries, table->count, table->entry_size);
	entry = memcpy(table_at(table, table->count), key, table->key_size);
	table->slots[p.at] = p.tag | ++table->count;
	return entry;
}

void table_free(struct table *table)
{
	free(table->entries);
	free(table->slots);
	*table = (struct table){ .key_size = table->key_size, .entry_size = table->entry_size };
}

struct pooled {
	uint64_t key;
	size_t size;
	char *bytes;
};

void pool_init(struct pool *pool)
{
	pool->table = TABLE_OF(struct pooled);
}

const void *pool_add(struct pool *pool, const void *bytes, size_t size)
{
	/* A run whose hash is taken by another moves on to the next key. */
	for (uint64_t key = hash_bytes(bytes, size);; key++) {
		struct pooled *entry = table_get(&pool->table, &key);

		if (!entry->bytes) {
			entry->bytes = memcpy(zalloc(size + 1, 1), bytes, size);
			entry->size = size;
		}
		if (entry->size == size && !memcmp(entry->bytes, bytes, size))
			return entry->bytes;
	}
}

void pool_free(struct pool *pool)
{
	for (size_t i = 0; i < pool->table.count; i++)
		free(((struct pooled *)table_at(&pool->table, i))->bytes);
	table_free(&pool->table);
}
