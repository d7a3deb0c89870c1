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

#endif
