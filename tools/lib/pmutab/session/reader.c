// SPDX-License-Identifier: LGPL-2.1-only
#include "session/reader.h"

int pt_reader_init(struct pt_reader *reader, struct pt_arena *arena, struct pt_counters *counters)
{
	int nr_words = 0;

	reader->counters = counters;
	reader->groups = pt_alloc(arena, counters->nr_groups, sizeof(*reader->groups));
	reader->end = reader->groups;
	if (!reader->groups)
		return -ENOMEM;
	for (int i = 0; i < counters->nr_groups; i++) {
		int words = PT_READ_COUNTS + counters->groups[i].nr_members;

		reader->end->fd = counters->groups[i].fds;
		reader->end->size = words * sizeof(uint64_t);
		reader->end++;
		nr_words += words;
	}
	reader->nr_words = nr_words ?: 1;
	return 0;
}

/*
 * A thread can move between reading a counter's number and reading the counter. Another kind of
 * core may lack that counter or forbid the access, and the program would die of the fault.
 */
static bool has_one_kind_of_core(const struct pmutab_plan *plan)
{
	const struct pt_core *cores;

	return pt_catalog_cores(plan->catalog, &cores) == 1;
}

static bool all_on_core_pmu(const struct pt_group *group)
{
	for (int i = 0; i < group->nr_members; i++)
		if (!group->members[i].encoding->core)
			return false;
	return true;
}

/* Any refusal, such as the limit on locked memory, just leaves a group to read(). */
bool pt_reader_map(struct pt_reader *reader, struct pt_arena *arena,
		   const struct pt_counters *counters)
{
	bool any = false;

	for (int i = 0; PT_HAS_USER_READS && i < counters->nr_groups; i++) {
		const struct pt_group *group = &counters->groups[i];

		if (all_on_core_pmu(group) && has_one_kind_of_core(counters->plan))
			reader->groups[i].pages =
				pt_pages_map(arena, group->fds, group->nr_members);
		any |= !!reader->groups[i].pages;
	}
	return any;
}

void pt_reader_unmap(struct pt_reader *reader)
{
	for (struct pt_reader_group *group = reader->groups; group != reader->end; group++) {
		if (group->pages)
			pt_pages_unmap(group->pages);
		group->pages = NULL;
	}
}

bool pt_reader_read_pages(struct pt_pages *pages, uint64_t *words)
{
	return pt_pages_read(pages, pt_read_ticks(), words) ||
	       (pt_pages_decode(pages) && pt_pages_read(pages, pt_read_ticks(), words));
}

void pt_reader_unpack(struct pt_counters *counters, const uint64_t *words)
{
	struct pt_group *group;

	pt_for_each(group, counters->groups, counters->nr_groups) {
		for (int i = 0; i < group->nr_members; i++)
			group->now[i] = (struct pmutab_reading){
				.raw = words[PT_READ_COUNTS + i],
				.enabled = pt_duration(words[PT_READ_ENABLED]),
				.running = pt_duration(words[PT_READ_RUNNING]),
			};
		words += PT_READ_COUNTS + group->nr_members;
	}
}
