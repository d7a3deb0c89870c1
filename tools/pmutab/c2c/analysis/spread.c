// SPDX-License-Identifier: GPL-2.0-only
/*
 * The buckets of a hash table may cost half the run, while no one line has enough samples to
 * judge. Such lines are folded onto one element, and judged together.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "c2c/analysis/detail.h"
#include "c2c/analysis/findings.h"

#define FEWEST_LINES 8
/* Conflicts within one line are counted in pairs, among at most so many touches. */
#define MAX_PAIRED 64

struct group {
	struct {
		uint64_t pid, kind;
	} key;
	size_t *lines;
	size_t count;
};

/* Pairs of samples from two threads on one line, one of them a write. */
struct conflicts {
	uint64_t within, across; /* elements */
};

/* What lines of one kind have in common, or 0. */
static uint64_t kind_of(const struct line *line)
{
	const struct access *access = busiest_access(line);
	const struct data_name *name = access->name;
	const struct level *element = element_of(name);

	if (element && element->is_own)
		return (uintptr_t)element->type.addr;
	if (name->element_member)
		return (uintptr_t)name->element_member;
	if (!line->is_minor)
		return 0;
	return (uintptr_t)(name->site ?: name->variable) ?: access->first.ip;
}

/* Where no element is known, the line stands for one. */
static uint32_t folded_offset(const struct line *line, uint32_t offset)
{
	const struct level *element = element_of(name_at_offset(line, offset));

	return element && element->offset < 2 * MAX_LINE_SIZE ? element->offset : offset;
}

static uint64_t element_start(const struct line *line, uint32_t offset)
{
	const struct data_name *name = name_at_offset(line, offset);
	const struct level *element = element_of(name);

	if (element)
		return level_start(name, element);
	return name->allocation ? name->allocation->start : 0;
}

static void count_conflicts(const struct line *line, struct conflicts *sum)
{
	size_t count = MIN(line->nr_touches, MAX_PAIRED), step = line->nr_touches / count;
	uint64_t starts[MAX_PAIRED];

	for (size_t i = 0; i < count; i++) {
		const struct touch *a = &line->touches[i * step];

		starts[i] = element_start(line, a->key.offset);
		for (size_t j = 0; j < i; j++) {
			const struct touch *b = &line->touches[j * step];

			if (a->key.thread != b->key.thread &&
			    (a->writes || b->writes || a->transfers || b->transfers))
				*(starts[i] == starts[j] ? &sum->within : &sum->across) +=
					MIN(a->samples, b->samples);
		}
	}
}

static void fold_access(struct pt_hash *folded, const struct line *line,
			const struct access *access)
{
	struct access_key key = access->key;
	struct access *sum;

	key.line = 0;
	key.offset = folded_offset(line, key.offset);
	sum = table_get(folded, &key);
	if (!sum->name) {
		sum->first = access->first;
		sum->path = access->path;
		sum->path_length = access->path_length;
		sum->name = access->name;
	}
	sum->varies |= access->varies;
	counts_merge(&sum->counts, &access->counts);
	for (int i = 0; i < NR_LATENCIES; i++) {
		sum->latency[i].cycles += access->latency[i].cycles;
		sum->latency[i].loads += access->latency[i].loads;
	}
}

static void fold_touch(struct pt_hash *folded, const struct line *line, const struct touch *touch)
{
	struct touch_key key = { 0, touch->key.thread, folded_offset(line, touch->key.offset),
				 touch->key.size };
	struct touch *sum = table_get(folded, &key);

	if (!sum->samples) {
		*sum = *touch;
		sum->key = key;
		return;
	}
	sum->samples += touch->samples;
	sum->writes += touch->writes;
	sum->transfers += touch->transfers;
	sum->only_nil_checks &= touch->only_nil_checks;
	sum->first = MIN(sum->first, touch->first);
	sum->last = MAX(sum->last, touch->last);
}

/* The finding owns copies of these. */
static void *take_entries(struct pt_hash *table, size_t *count,
			  int (*compare)(const void *, const void *))
{
	void *copy = memcpy(zalloc(table->count, table->entry_size), table->entries,
			    table->count * table->entry_size);

	*count = table->count;
	sort(copy, *count, table->entry_size, compare);
	pt_hash_free(table);
	return copy;
}

static struct line fold_lines(struct analysis *a, const struct group *group,
			      struct conflicts *conflicts)
{
	struct pt_hash accesses = PT_HASH_OF(struct access), touches = PT_HASH_OF(struct touch);
	struct line sum = { .first = a->lines[group->lines[0]].first };
	uint64_t weight;

	for (size_t i = 0; i < group->count; i++) {
		struct line *line = &a->lines[group->lines[i]];

		line->is_summed = true;
		weight = line->is_minor ? a->minor_stride : 1;
		sum.nr_lines += weight;
		sum.rank += line->rank * weight;
		sum.cycles += line->cycles * weight;
		sum.shared_memory |= line->shared_memory;
		sum.placement.nr_cpus = MAX(sum.placement.nr_cpus, line->placement.nr_cpus);
		if (line->first.addr < sum.first.addr)
			sum.first = line->first;
		counts_merge(&sum.counts, &line->counts);
		overlap_merge(&sum.overlap, &line->overlap);
		count_conflicts(line, conflicts);
		for (size_t j = 0; j < line->nr_accesses; j++)
			fold_access(&accesses, line, &line->accesses[j]);
		for (size_t j = 0; j < line->nr_touches; j++)
			fold_touch(&touches, line, &line->touches[j]);
	}
	sum.accesses = take_entries(&accesses, &sum.nr_accesses, compare_accesses);
	sum.touches = take_entries(&touches, &sum.nr_touches, compare_touches);
	return sum;
}

static struct line sum_group(struct analysis *a, const struct group *group)
{
	struct conflicts conflicts = {};
	struct line sum = fold_lines(a, group, &conflicts);
	struct judging how = how_to_judge(a, &sum);
	struct verdict *v = &sum.verdict;
	uint64_t between_members = 0;

	/* The folded element shows whether threads keep to different members of it. */
	*v = judge(sum.touches, sum.nr_touches, &how);
	if (v->false_weight && v->sharing != SHARING_TRUE)
		between_members = (uint64_t)((double)conflicts.within * (double)v->false_weight /
					     (double)(v->false_weight + v->true_weight));
	if (v->sharing != SHARING_NONE) {
		v->false_weight = conflicts.across + between_members;
		v->true_weight = conflicts.within - between_members;
		v->sharing = sharing_by_weight(v->false_weight, v->true_weight);
		v->between_elements = conflicts.across > between_members;
	}
	check_timing(a, &sum);
	return sum;
}

void sum_spread_lines(struct analysis *a)
{
	struct pt_hash groups = PT_HASH_OF(struct group);

	for (size_t i = 0; i < a->nr_lines; i++) {
		const struct line *line = &a->lines[i];
		struct group wanted = { .key = { line->first.pid, kind_of(line) } }, *group;

		if (!wanted.key.kind)
			continue;
		group = table_get(&groups, &wanted.key);
		*APPEND(group->lines, group->count) = i;
	}
	for (size_t i = 0; i < groups.count; i++) {
		struct group *group = pt_hash_at(&groups, i);

		if (group->count >= FEWEST_LINES) {
			struct line sum = sum_group(a, group);

			*APPEND(a->lines, a->nr_lines) = sum;
		}
		free(group->lines);
	}
	pt_hash_free(&groups);
}
