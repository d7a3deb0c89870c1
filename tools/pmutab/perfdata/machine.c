// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/base.h"
#include "perfdata/machine.h"

#define MAX_NODE_RANGES (1 << 20)
#define MAX_NODES 65536

struct recorded_file {
	uint64_t key; /* the address of its pooled path */
	struct build_id id;
};

void machine_init(struct machine *m)
{
	*m = (struct machine){ .arch = "", .build_ids = PT_HASH_OF(struct recorded_file) };
}

void machine_free(struct machine *m)
{
	pt_pool_free(&m->strings);
	pt_hash_free(&m->build_ids);
	free(m->event_names);
	free(m->cpu_nodes.ranges);
	free(m->block_nodes.ranges);
}

const char *machine_string(struct machine *m, struct cursor text)
{
	return text.left ? pool_add(&m->strings, text.at, text_length(&text)) : "";
}

static const char *take_string(struct machine *m, struct cursor *c)
{
	return machine_string(m, take_cursor(c, take_u32(c)));
}

void machine_add_build_id(struct machine *m, uint16_t misc, struct cursor body)
{
	unsigned int mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct recorded_file *file;
	const uint8_t *id;
	uint64_t key;

	take_u32(&body); /* pid */
	id = take(&body, BUILD_ID_MAX + 4);
	if (!id || mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
		return;
	key = (uintptr_t)machine_string(m, body);
	file = table_get(&m->build_ids, &key);
	file->id.size = BUILD_ID_MAX;
	if (misc & MISC_BUILD_ID_SIZE)
		file->id.size = MIN(id[BUILD_ID_MAX], BUILD_ID_MAX);
	memcpy(file->id.bytes, id, file->id.size);
}

const struct build_id *machine_build_id(const struct machine *m, const char *path)
{
	uint64_t key = (uintptr_t)path;
	struct recorded_file *file = pt_hash_find(&m->build_ids, &key);

	return file ? &file->id : NULL;
}

static void read_build_ids(struct machine *m, struct cursor *c)
{
	while (c->left) {
		uint16_t misc;
		uint64_t size;

		take_u32(c);
		misc = take_u16(c);
		size = take_u16(c);
		machine_add_build_id(m, misc,
				     take_cursor(c, size - sizeof(struct perf_event_header)));
	}
}

static void read_arch(struct machine *m, struct cursor *c)
{
	m->arch = take_string(m, c);
}

static void read_release(struct machine *m, struct cursor *c)
{
	m->release = take_string(m, c);
}

static void read_cpuid(struct machine *m, struct cursor *c)
{
	m->cpuid = take_string(m, c);
}

static void read_event_names(struct machine *m, struct cursor *c)
{
	uint32_t count = take_u32(c), attr_size = take_u32(c);

	for (m->nr_event_names = 0; count && !c->overrun; count--) {
		uint32_t nr_ids;

		take(c, attr_size);
		nr_ids = take_u32(c);
		*APPEND(m->event_names, m->nr_event_names) = take_string(m, c);
		take_array(c, nr_ids, 8);
	}
}

static void add_range(struct node_map *map, uint64_t first, uint64_t last, uint64_t node,
		      struct cursor *c)
{
	struct node_range *previous = map->count ? &map->ranges[map->count - 1] : NULL;

	if (map->count >= MAX_NODE_RANGES || node >= MAX_NODES)
		take(c, UINT64_MAX);
	else if (previous && previous->node == (int)node && previous->last + 1 == first)
		previous->last = last;
	else
		*APPEND(map->ranges, map->count) = (struct node_range){ first, last, (int)node };
}

static int compare_ranges(const void *a, const void *b)
{
	return COMPARE(((const struct node_range *)a)->first,
		       ((const struct node_range *)b)->first);
}

static void read_cpu_nodes(struct machine *m, struct cursor *c)
{
	struct node_map *map = &m->cpu_nodes;

	map->count = 0;
	for (uint32_t count = take_u32(c); count && !c->overrun; count--) {
		uint32_t node = take_u32(c);
		const char *list;
		char *end;

		take(c, 16); /* total and free memory */
		for (list = take_string(m, c); *list; list = end + (*end != '\0')) {
			uint64_t first = strtoull(list, &end, 10);
			uint64_t last = *end == '-' ? strtoull(end + 1, &end, 10) : first;

			if (end != list)
				add_range(map, first, last, node, c);
		}
	}
	sort(map->ranges, map->count, sizeof(*map->ranges), compare_ranges);
}

static void read_memory_nodes(struct machine *m, struct cursor *c)
{
	struct node_map *map = &m->block_nodes;

	if (take_u64(c) != 1) /* version */
		return;
	map->count = 0;
	m->block_size = take_u64(c);
	for (uint64_t count = take_u64(c); count && !c->overrun; count--) {
		uint64_t node = take_u64(c), nr_blocks;

		take_u64(c);
		nr_blocks = take_u64(c);
		for (uint64_t base = 0; base < nr_blocks && !c->overrun; base += 64) {
			for (uint64_t bits = take_u64(c); bits; bits &= bits - 1) {
				uint64_t block = base + __builtin_ctzll(bits);

				add_range(map, block, block, node, c);
			}
		}
	}
	sort(map->ranges, map->count, sizeof(*map->ranges), compare_ranges);
}

static void set_line_size(struct machine *m, uint32_t size)
{
	if (size >= MIN_LINE_SIZE && size <= MAX_LINE_SIZE && powerof2(size))
		m->line_size = size;
}

static void read_caches(struct machine *m, struct cursor *c)
{
	if (take_u32(c) != 1) /* version */
		return;
	for (uint32_t count = take_u32(c); count && !c->overrun; count--) {
		uint32_t level = take_u32(c), line_size = take_u32(c);

		take(c, 8); /* sets and ways */
		if (strcmp(take_string(m, c), "Instruction") != 0 && level == 1)
			set_line_size(m, line_size);
		take(c, take_u32(c)); /* size */
		take(c, take_u32(c)); /* CPUs */
	}
}

static void read_line_size(struct machine *m, struct cursor *c)
{
	set_line_size(m, take_u32(c));
}

static void keep_allocations(struct machine *m, struct cursor *c)
{
	m->allocations = *c;
	m->allocations.at = pool_add(&m->strings, c->at, c->left);
}

static const struct {
	const char *name;
	void (*read)(struct machine *m, struct cursor *c);
} readers[] = {
	[FEATURE_BUILD_ID] = { "build ids", read_build_ids },
	[FEATURE_OSRELEASE] = { "kernel release", read_release },
	[FEATURE_ARCH] = { "architecture", read_arch },
	[FEATURE_CPUID] = { "CPU identity", read_cpuid },
	[FEATURE_EVENT_DESC] = { "event names", read_event_names },
	[FEATURE_NUMA_TOPOLOGY] = { "NUMA topology", read_cpu_nodes },
	[FEATURE_CACHE] = { "caches", read_caches },
	[FEATURE_MEM_TOPOLOGY] = { "memory topology", read_memory_nodes },
	[FEATURE_LINE_SIZE] = { "line size", read_line_size },
	[FEATURE_ALLOCATIONS] = { "allocations", keep_allocations },
};

bool machine_wants_feature(uint64_t feature)
{
	return feature < ARRAY_SIZE(readers) && readers[feature].read;
}

int machine_add_feature(struct machine *m, uint64_t feature, struct cursor section)
{
	if (!machine_wants_feature(feature) || !section.left)
		return 0;
	readers[feature].read(m, &section);
	if (section.overrun)
		return pt_fail(-EBADMSG, "corrupt header: a size or count in its %s is too large",
			       readers[feature].name);
	return 0;
}

uint32_t machine_line_size(const struct machine *m)
{
	if (m->line_size)
		return m->line_size;
	if (!strncmp(m->arch, "ppc64", 5))
		return 128;
	return strncmp(m->arch, "s390", 4) ? 64 : 256;
}

static int compare_to_range(const void *key, const void *element)
{
	const struct node_range *range = element;
	uint64_t value = *(const uint64_t *)key;

	return (value > range->last) - (value < range->first);
}

static int find_node(const struct node_map *map, uint64_t value)
{
	const struct node_range *range;

	if (!map->count)
		return NO_NODE;
	range = bsearch(&value, map->ranges, map->count, sizeof(*range), compare_to_range);
	return range ? range->node : NO_NODE;
}

int machine_cpu_node(const struct machine *m, uint64_t cpu)
{
	return find_node(&m->cpu_nodes, cpu);
}

int machine_memory_node(const struct machine *m, uint64_t phys_addr)
{
	return m->block_size ? find_node(&m->block_nodes, phys_addr / m->block_size) : NO_NODE;
}
