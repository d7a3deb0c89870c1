// SPDX-License-Identifier: LGPL-2.1-only
#include <stdlib.h>
#include <string.h>

#include "api/region_table.h"

#define FIRST_SLOTS 16

/* A word at a time, since the names of functions are long. */
static uint32_t hash_name(const char *name, size_t len)
{
	const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
	uint64_t hash = len, word;

	for (; len >= sizeof(word); len -= sizeof(word), name += sizeof(word)) {
		memcpy(&word, name, sizeof(word));
		hash = (hash ^ word) * golden_ratio;
		hash ^= hash >> 32;
	}
	for (word = 0; len; len--)
		word = word << 8 | (unsigned char)*name++;
	hash = (hash ^ word) * golden_ratio;
	return ((hash ^ hash >> 32) * golden_ratio) >> 32;
}

/* The region's slot, or the empty one where it belongs. */
static struct pt_region **slot_of(const struct pt_region_table *table, const char *name,
				  uint32_t hash)
{
	for (uint32_t i = hash;; i++) {
		struct pt_region **slot = &table->slots[i & (table->nr_slots - 1)];

		if (!*slot || ((*slot)->hash == hash && !strcmp((*slot)->name, name)))
			return slot;
	}
}

static int grow(struct pt_region_table *table)
{
	unsigned int nr_slots = 2 * table->nr_slots ?: FIRST_SLOTS;
	struct pt_region **slots = calloc(nr_slots, sizeof(void *));

	if (!slots)
		return pt_nomem();
	free(table->slots);
	table->slots = slots;
	table->nr_slots = nr_slots;
	for (struct pt_region *region = table->first; region; region = region->next)
		*slot_of(table, region->name, region->hash) = region;
	return 0;
}

static int add(struct pt_region_table *table, const char *name, uint32_t hash,
	       struct pt_region **added)
{
	size_t size = sizeof(struct pt_region) + sizeof(uint64_t) * 2 * table->nr_words;
	size_t len = strlen(name);
	struct pt_region *region;

	if (!len || len > PT_MAX_REGION_NAME)
		return pt_fail(-EINVAL, "a region's name must have 1 to %d bytes, not %zu",
			       PT_MAX_REGION_NAME, len);
	if (table->nr_regions == PT_MAX_REGIONS)
		return pt_fail(-ENOSPC, "there are more than %d regions", PT_MAX_REGIONS);
	if (table->nr_regions >= table->nr_slots / 2 && grow(table))
		return -ENOMEM;
	region = pt_alloc(&table->arena, 1, size + len + 2 * PT_NAME_BLOCK);
	if (!region)
		return -ENOMEM;
	region->name = memcpy((char *)region + size + PT_NAME_BLOCK, name, len);
	region->name_end = region->name + len;
	region->name_len = len;
	region->hash = hash;
	region->successor = region;
	region->table = table;
	*(table->last ? &table->last->next : &table->first) = region;
	table->last = region;
	table->nr_regions++;
	*slot_of(table, name, hash) = region;
	*added = region;
	return 0;
}

int pt_region_find(struct pt_region_table *table, const char *name, struct pt_region **region)
{
	uint32_t hash = hash_name(name, strlen(name));

	*region = table->slots ? *slot_of(table, name, hash) : NULL;
	return *region ? 0 : add(table, name, hash, region);
}

int pt_region_table_fold(struct pt_region_table *total, const struct pt_region_table *part)
{
	for (struct pt_region *from = part->first, *to; from; from = from->next) {
		int err = pt_region_find(total, from->name, &to);

		if (err)
			return err;
		to->calls += from->calls;
		to->faults |= from->faults | (from->depth ? PT_REGION_LEFT_OPEN : 0);
		for (int i = 0; i < total->nr_words; i++)
			pt_region_totals(to)[i] += pt_region_totals(from)[i];
	}
	return 0;
}

void pt_region_table_free(struct pt_region_table *table)
{
	free(table->slots);
	pt_arena_free(&table->arena);
}
