// SPDX-License-Identifier: LGPL-2.1-only
#include <stdlib.h>
#include <string.h>

#include "api/region_workers.h"

struct entry {
	uint64_t key; /* the name's hash, or the next number that was free */
	struct pt_region *region;
};

static int add(struct pt_region_table *table, const char *name, size_t len, uint64_t key,
	       struct pt_region **added)
{
	size_t size = sizeof(struct pt_region) + sizeof(uint64_t) * 2 * table->nr_words;
	size_t room = size + len + 2 * PT_NAME_BLOCK;
	struct pt_region *region;
	struct entry *entry;

	if (!len || len > PT_MAX_REGION_NAME)
		return pt_fail(-EINVAL, "a region's name must have 1 to %d bytes, not %zu",
			       PT_MAX_REGION_NAME, len);
	if (table->index.count == PT_MAX_REGIONS)
		return pt_fail(-ENOSPC, "there are more than %d regions", PT_MAX_REGIONS);
	region = table->outlives_process ? pt_workers_alloc(room) : NULL;
	region = region ?: pt_alloc(&table->arena, 1, room);
	entry = region ? pt_hash_get(&table->index, &key) : NULL;
	if (!entry)
		return pt_nomem();
	region->name = memcpy((char *)region + size + PT_NAME_BLOCK, name, len);
	region->name_end = region->name + len;
	region->name_len = len;
	region->name_tail = region->name_end + 1 - PT_NAME_BLOCK;
	region->from_tail = region->name - region->name_tail;
	region->successor = region;
	region->table = table;
	*(table->last ? &table->last->next : &table->first) = region;
	table->last = region;
	entry->region = region;
	*added = region;
	return 0;
}

int pt_region_find(struct pt_region_table *table, const char *name, struct pt_region **region)
{
	size_t len = strlen(name);
	uint64_t key = pt_hash_bytes(name, len);
	const struct entry *entry;

	while ((entry = pt_hash_find(&table->index, &key)) &&
	       strcmp(entry->region->name, name) != 0)
		key++;
	*region = entry ? entry->region : NULL;
	return entry ? 0 : add(table, name, len, key, region);
}

struct pt_region_table *pt_region_table_new(int nr_words, bool outlives_process)
{
	struct pt_region_table *table = outlives_process ? pt_workers_alloc(sizeof(*table)) : NULL;

	if (table)
		table->outlives_process = true;
	else
		table = calloc(1, sizeof(*table));
	if (table) {
		table->nr_words = nr_words;
		table->index = PT_HASH_OF(struct entry);
	}
	return table;
}

int pt_region_table_fold(struct pt_region_table *total, const struct pt_region_table *part)
{
	total->nr_threads += part->nr_threads;
	total->cpu_time += part->cpu_time;
	if (!*total->failure)
		memcpy(total->failure, part->failure, sizeof(total->failure) - 1);
	for (struct pt_region *from = part->first, *to; from; from = from->next) {
		int err = pt_region_find(total, from->name, &to);

		if (err)
			return err;
		to->calls += from->calls;
		to->faults |= pt_region_faults(from);
		to->is_team |= from->is_team;
		if (from->first_begin && (!to->first_begin || from->first_begin < to->first_begin))
			to->first_begin = from->first_begin;
		if (from->last_end > to->last_end)
			to->last_end = from->last_end;
		for (int i = 0; i < total->nr_words; i++)
			pt_region_totals(to)[i] += pt_region_totals(from)[i];
	}
	return 0;
}

void pt_region_tables_free(struct pt_region_table *table)
{
	for (struct pt_region_table *next; table; table = next) {
		next = table->next;
		pt_hash_free(&table->index);
		pt_arena_free(&table->arena);
		if (!table->outlives_process)
			free(table);
	}
}
