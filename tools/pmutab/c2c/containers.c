// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "c2c/containers.h"

int out_of_memory_status = EXIT_FAILURE;

#define FIRST_CAPACITY 4
#define FIRST_SLOTS 64

void *must(void *allocation)
{
	if (allocation)
		return allocation;
	fputs("pmutab c2c: out of memory\n", stderr);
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

static inline uint32_t *find_slot(const struct table *table, const void *key)
{
	size_t mask = table->nr_slots - 1;
	size_t at = hash_words(key, table->key_size) & mask;

	while (table->slots[at] &&
	       !same_key(table_at(table, table->slots[at] - 1), key, table->key_size))
		at = (at + 1) & mask;
	return &table->slots[at];
}

void *table_find(const struct table *table, const void *key)
{
	uint32_t slot = table->count ? *find_slot(table, key) : 0;

	return slot ? table_at(table, slot - 1) : NULL;
}

static void rehash(struct table *table)
{
	if (table->count >= INT32_MAX)
		must(NULL);
	free(table->slots);
	table->nr_slots = table->nr_slots ? 2 * table->nr_slots : FIRST_SLOTS;
	table->slots = zalloc(table->nr_slots, sizeof(*table->slots));
	for (size_t i = 0; i < table->count; i++)
		*find_slot(table, table_at(table, i)) = i + 1;
}

void *table_get(struct table *table, const void *key)
{
	uint32_t *slot;

	if (table->count >= table->nr_slots / 2)
		rehash(table);
	slot = find_slot(table, key);
	if (!*slot) {
		table->entries = array_grow(table->entries, table->count, table->entry_size);
		memcpy(table_at(table, table->count), key, table->key_size);
		*slot = ++table->count;
	}
	return table_at(table, *slot - 1);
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
