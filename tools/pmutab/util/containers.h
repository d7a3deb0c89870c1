/* SPDX-License-Identifier: GPL-2.0-only */
/* Growing arrays, and the library's hash tables, for programs that end when memory runs out. */
#ifndef PMUTAB_CONTAINERS_H
#define PMUTAB_CONTAINERS_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/hash.h"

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

/* Finds the key's entry, or adds one that is zero but for the key. */
static inline void *table_get(struct pt_hash *table, const void *key)
{
	return must(pt_hash_get(table, key));
}

/* Gives the pool's one copy of the bytes, which a NUL follows. */
const void *pool_add(struct pt_pool *pool, const void *bytes, size_t size);

/* The names that c2c still uses. */
#define table pt_hash
#define TABLE_OF PT_HASH_OF
#define table_at pt_hash_at
#define table_index pt_hash_index
#define table_find pt_hash_find
#define table_prefetch pt_hash_prefetch
#define table_free pt_hash_free
#define hash_bytes pt_hash_bytes
#define GOLDEN_RATIO PT_GOLDEN_RATIO
#define PREFETCH_BATCH PT_PREFETCH_BATCH
#define pool pt_pool
#define pool_init(p) (*(p) = (struct pt_pool){})
#define pool_free pt_pool_free

#endif
