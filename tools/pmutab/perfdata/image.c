// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds what was mapped at an address at a time. A program may map the same
 * addresses a million times over, so this is a segment tree: each node lists, in
 * time order, the mappings that cover all of its addresses.
 */
#include <stdlib.h>

#include "perfdata/tasks.h"

/* Code that is mapped later lies just below some data only where a library was unloaded. */
#define MAX_LATER_CODE 64

struct map_index {
	uint64_t *edges; /* leaf i covers the addresses from edges[i] to edges[i + 1] */
	size_t nr_edges;
	uint32_t *list_end; /* node n's list is lists[list_end[n - 1]] up to lists[list_end[n]] */
	uint32_t *lists;
	const struct mapping **code; /* the mappings of files' code, by address and then time */
	size_t nr_code;
};

static int compare_edges(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static size_t edges_up_to(const struct map_index *index, uint64_t addr)
{
	size_t low = 0, high = index->nr_edges;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (index->edges[middle] <= addr)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static size_t leaf_of(const struct map_index *index, uint64_t addr)
{
	return index->nr_edges + edges_up_to(index, addr) - 1;
}

static void add_to_node(struct map_index *index, size_t node, size_t map)
{
	if (index->lists)
		index->lists[index->list_end[node]] = map;
	index->list_end[node]++;
}

static void add_to_nodes(struct map_index *index, const struct image *image)
{
	for (size_t i = 0; i < image->nr_maps; i++) {
		size_t low = leaf_of(index, image->maps[i].start);
		size_t high = leaf_of(index, image->maps[i].end);

		for (; low < high; low /= 2, high /= 2) {
			if (low & 1)
				add_to_node(index, low++, i);
			if (high & 1)
				add_to_node(index, --high, i);
		}
	}
}

static int compare_code(const void *left, const void *right)
{
	const struct mapping *a = *(const struct mapping *const *)left;
	const struct mapping *b = *(const struct mapping *const *)right;

	return COMPARE(a->start, b->start) ?: COMPARE(a, b);
}

static void list_code(struct map_index *index, const struct image *image)
{
	for (size_t i = 0; i < image->nr_maps; i++)
		if (image->maps[i].executable && mapping_is_file(&image->maps[i]))
			*APPEND(index->code, index->nr_code) = &image->maps[i];
	sort(index->code, index->nr_code, sizeof(void *), compare_code);
}

static struct map_index *build_index(const struct image *image)
{
	struct map_index *index = zalloc(1, sizeof(*index));
	uint64_t *edges = zalloc(2 * image->nr_maps, sizeof(*edges));
	uint32_t total = 0;

	for (size_t i = 0; i < image->nr_maps; i++) {
		edges[2 * i] = image->maps[i].start;
		edges[2 * i + 1] = image->maps[i].end;
	}
	sort(edges, 2 * image->nr_maps, sizeof(*edges), compare_edges);
	for (size_t i = 0; i < 2 * image->nr_maps; i++)
		if (!i || edges[i] != edges[i - 1])
			edges[index->nr_edges++] = edges[i];
	index->edges = edges;

	/* Once to measure the lists, and once to fill them. */
	index->list_end = zalloc(2 * index->nr_edges, sizeof(*index->list_end));
	add_to_nodes(index, image);
	for (size_t node = 0; node < 2 * index->nr_edges; node++) {
		uint32_t length = index->list_end[node];

		index->list_end[node] = total;
		total += length;
	}
	index->lists = zalloc(total, sizeof(*index->lists));
	add_to_nodes(index, image);
	list_code(index, image);
	return index;
}

static const struct mapping *latest_in_node(const struct image *image, size_t node, uint64_t time)
{
	const struct map_index *index = image->index;
	size_t first = index->list_end[node - 1], low = first, high = index->list_end[node];

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (image->maps[index->lists[middle]].time <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low > first ? &image->maps[index->lists[low - 1]] : NULL;
}

static const struct mapping *own_mapping(struct image *image, uint64_t addr, uint64_t time)
{
	const struct mapping *latest = NULL;

	if (!image->nr_maps)
		return NULL;
	if (!image->index)
		image->index = build_index(image);
	if (addr < image->index->edges[0])
		return NULL;
	for (size_t node = leaf_of(image->index, addr); node; node /= 2) {
		const struct mapping *map = latest_in_node(image, node, time);

		if (map && (!latest || map > latest))
			latest = map;
	}
	return latest;
}

const struct mapping *image_mapping(struct image *image, uint64_t addr, uint64_t time)
{
	for (; image; time = image->born, image = image->parent) {
		const struct mapping *map = own_mapping(image, addr, time);

		if (map)
			return map;
	}
	return NULL;
}

static size_t code_up_to(const struct map_index *index, uint64_t start, uint64_t time)
{
	size_t low = 0, high = index->nr_code;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct mapping *map = index->code[middle];

		if (map->start < start || (map->start == start && map->time <= time))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static const struct mapping *own_code_below(struct image *image, uint64_t addr, uint64_t time)
{
	if (image->nr_maps && !image->index)
		image->index = build_index(image);
	for (int i = 0; image->nr_maps && i < MAX_LATER_CODE; i++) {
		size_t count = code_up_to(image->index, addr, time);

		if (!count)
			break;
		if (image->index->code[count - 1]->time <= time)
			return image->index->code[count - 1];
		addr = image->index->code[count - 1]->start;
	}
	return NULL;
}

const struct mapping *image_code_below(struct image *image, uint64_t addr, uint64_t time)
{
	const struct mapping *nearest = NULL;

	for (; image; time = image->born, image = image->parent) {
		const struct mapping *map = own_code_below(image, addr, time);

		if (map && (!nearest || map->start > nearest->start))
			nearest = map;
	}
	return nearest;
}

void image_free(struct image *image)
{
	if (image->index) {
		free(image->index->edges);
		free(image->index->list_end);
		free(image->index->lists);
		free(image->index->code);
		free(image->index);
	}
	free(image->maps);
}
