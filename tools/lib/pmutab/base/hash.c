// SPDX-License-Identifier: LGPL-2.1-only
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"

#define FIRST_SLOTS 32

static inline uint64_t word_at(const void *bytes, size_t offset)
{
	uint64_t word;

	memcpy(&word, (const char *)bytes + offset, sizeof(word));
	return word;
}

static inline uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * PT_GOLDEN_RATIO;
	return hash ^ hash >> 32;
}

static inline uint64_t hash_words(const void *bytes, size_t size)
{
	uint64_t hash = size;

	for (size_t at = 0; at + 8 <= size; at += 8)
		hash = mix(hash, word_at(bytes, at));
	return mix(hash, 0);
}

uint64_t pt_hash_bytes(const void *bytes, size_t size)
{
	uint64_t tail = 0;

	for (size_t at = size / 8 * 8; at < size; at++)
		tail = tail << 8 | ((const uint8_t *)bytes)[at];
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
struct search {
	uint32_t at, mask, tag;
};

static inline struct search start_search(const struct pt_hash *table, const void *key)
{
	uint32_t hash = hash_words(key, table->key_size), mask = table->nr_slots - 1;

	return (struct search){ hash & mask, mask, hash & ~mask };
}

/* Stops at an empty slot, or gives the entry of the next slot that has the search's tag. */
static inline void *next_match(const struct pt_hash *table, struct search *s)
{
	for (; table->slots[s->at]; s->at = (s->at + 1) & s->mask) {
		uint32_t slot = table->slots[s->at];

		if ((slot & ~s->mask) == s->tag) {
			s->at = (s->at + 1) & s->mask;
			return pt_hash_at(table, (slot & s->mask) - 1);
		}
	}
	return NULL;
}

static inline void *find_entry(const struct pt_hash *table, const void *key, struct search *s)
{
	void *entry;

	*s = start_search(table, key);
	do {
		entry = next_match(table, s);
	} while (entry && !same_key(entry, key, table->key_size));
	return entry;
}

void *pt_hash_find(const struct pt_hash *table, const void *key)
{
	struct search s;

	return table->count ? find_entry(table, key, &s) : NULL;
}

void pt_hash_prefetch(const struct pt_hash *table, const void *keys, size_t count, size_t stride)
{
	struct search searches[PT_PREFETCH_BATCH];

	if (!table->count)
		return;
	for (size_t i = 0; i < count; i++) {
		searches[i] = start_search(table, (const char *)keys + i * stride);
		__builtin_prefetch(&table->slots[searches[i].at]);
	}
	for (size_t i = 0; i < count; i++) {
		const char *entry = next_match(table, &searches[i]);

		if (entry) {
			__builtin_prefetch(entry);
			__builtin_prefetch(entry + table->entry_size - 1);
		}
	}
}

/* There is room for half as many entries as there are slots. */
static bool grow(struct pt_hash *table)
{
	size_t nr_slots = table->nr_slots ? 2 * table->nr_slots : FIRST_SLOTS;
	void *entries = nr_slots <= INT32_MAX ?
				reallocarray(table->entries, nr_slots / 2, table->entry_size) :
				NULL;
	uint32_t *slots = entries ? calloc(nr_slots, sizeof(*slots)) : NULL;

	table->entries = entries ?: table->entries;
	if (!slots)
		return false;
	free(table->slots);
	table->slots = slots;
	table->nr_slots = nr_slots;
	for (size_t i = 0; i < table->count; i++) {
		struct search s = start_search(table, pt_hash_at(table, i));

		while (slots[s.at])
			s.at = (s.at + 1) & s.mask;
		slots[s.at] = s.tag | (i + 1);
	}
	return true;
}

void *pt_hash_get(struct pt_hash *table, const void *key)
{
	struct search s;
	void *entry;

	if (table->count >= table->nr_slots / 2 && !grow(table)) {
		pt_set_error("out of memory");
		return NULL;
	}
	entry = find_entry(table, key, &s);
	if (entry)
		return entry;
	entry = memset(pt_hash_at(table, table->count), 0, table->entry_size);
	table->slots[s.at] = s.tag | ++table->count;
	return memcpy(entry, key, table->key_size);
}

void pt_hash_free(struct pt_hash *table)
{
	free(table->entries);
	free(table->slots);
	*table = (struct pt_hash){ .key_size = table->key_size, .entry_size = table->entry_size };
}

struct pooled {
	uint64_t key;
	size_t size;
	const char *bytes;
};

int pt_pool_add(struct pt_pool *pool, const void *bytes, size_t size)
{
	if (!pool->table.key_size)
		pool->table = PT_HASH_OF(struct pooled);
	/* A run whose hash is taken by another moves on to the next key. */
	for (uint64_t key = pt_hash_bytes(bytes, size);; key++) {
		struct pooled *entry = pt_hash_find(&pool->table, &key);

		if (!entry) {
			const char *copy = pt_strndup(&pool->arena, bytes, size);

			entry = copy ? pt_hash_get(&pool->table, &key) : NULL;
			if (!entry)
				return -ENOMEM;
			*entry = (struct pooled){ key, size, copy };
		}
		if (entry->size == size && !memcmp(entry->bytes, bytes, size))
			return (int)(entry - (struct pooled *)pool->table.entries);
	}
}

const char *pt_pool_at(const struct pt_pool *pool, int number)
{
	return ((const struct pooled *)pool->table.entries)[number].bytes;
}

const char *pt_pool_text(struct pt_pool *pool, const char *text)
{
	int number = pt_pool_add(pool, text, strlen(text));

	return number < 0 ? NULL : pt_pool_at(pool, number);
}

void pt_pool_free(struct pt_pool *pool)
{
	pt_hash_free(&pool->table);
	pt_arena_free(&pool->arena);
}
