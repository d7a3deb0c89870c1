/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The history of a recording's threads and mappings. Samples are not in time
 * order, so instead of sorting them, every question here comes with a time.
 */
#ifndef PMUTAB_PERFDATA_TASKS_H
#define PMUTAB_PERFDATA_TASKS_H

#include "perfdata/reader.h"

#define SMALLEST_PAGE 4096ULL

struct mapping {
	uint64_t start, end, offset;
	uint64_t time;
	const char *name;
	uint64_t device, inode;
	struct build_id build_id;
	bool executable;
	bool shared;
	uint32_t space; /* if shared, the same for all mappings of the same memory */
};

struct map_index;

/* One process's address space, from a fork or exec to the next. */
struct image {
	uint32_t space;
	uint64_t born;
	struct image *parent; /* whose mappings it began with */
	unsigned int depth;
	struct mapping *maps; /* in time order */
	size_t nr_maps;
	uint64_t shared_start, shared_end; /* bounds of all shared mappings, inherited or not */
	struct map_index *index;
};

struct tasks {
	struct pt_hash processes, threads, shared_files;
	uint32_t nr_spaces;
	struct image kernel;
	uint64_t kernel_start;
	uint64_t lost;
	struct process *recent;
};

/* Makes one pass over the recording. Call tasks_free() whatever the result. */
int tasks_read(struct tasks *t, struct reader *r);
void tasks_free(struct tasks *t);

/* The kernel's image for a kernel address, and otherwise the process's. */
struct image *tasks_image(struct tasks *t, uint32_t pid, uint64_t addr, uint64_t time);
const char *tasks_thread_name(const struct tasks *t, uint32_t tid, uint64_t time);
/* When the thread that had this id at this time ended, or UNKNOWN_TIME. */
uint64_t tasks_thread_end(const struct tasks *t, uint32_t tid, uint64_t time);

const struct mapping *image_mapping(struct image *image, uint64_t addr, uint64_t time);
/* The nearest mapping of a file's code at or below an address: static data follows code. */
const struct mapping *image_code_below(struct image *image, uint64_t addr, uint64_t time);
void image_free(struct image *image);

static inline bool mapping_is_file(const struct mapping *map)
{
	return map->name[0] == '/' && map->name[1] != '/';
}

#endif
