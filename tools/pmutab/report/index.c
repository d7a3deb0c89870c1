// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "index.h"
#include "plan/program.h"

static int *bucket_of(const struct index *index, const char *key)
{
	for (uint32_t hash = pt_hash_text(PT_HASH_START, key);; hash++) {
		int *bucket = &index->buckets[hash & index->mask];

		if (!*bucket || !strcmp(index->keys[*bucket - 1], key))
			return bucket;
	}
}

static int grow(struct index *index)
{
	uint32_t mask = index->mask ? 2 * index->mask + 1 : 63;
	int *buckets = calloc((size_t)mask + 1, sizeof(*buckets));

	if (!buckets)
		return pt_nomem();
	free(index->buckets);
	index->buckets = buckets;
	index->mask = mask;
	for (int i = 0; i < index->nr; i++)
		*bucket_of(index, index->keys[i]) = i + 1;
	return 0;
}

int index_add(struct index *index, const char *key)
{
	const char **added;
	int *bucket;

	if ((uint32_t)index->nr >= index->mask / 2 && grow(index))
		return -ENOMEM;
	bucket = bucket_of(index, key);
	if (*bucket)
		return *bucket - 1;
	key = pt_strdup(&index->arena, key);
	added = key ? pt_append(&index->keys, &index->nr) : NULL;
	if (!added)
		return -ENOMEM;
	*added = key;
	*bucket = index->nr;
	return index->nr - 1;
}

void index_free(struct index *index)
{
	free(index->keys);
	free(index->buckets);
	pt_arena_free(&index->arena);
	*index = (struct index){ 0 };
}
