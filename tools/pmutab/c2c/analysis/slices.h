/* SPDX-License-Identifier: GPL-2.0-only */
/* Parts of a large recording, each of which a thread of its own reads. */
#ifndef C2C_ANALYSIS_SLICES_H
#define C2C_ANALYSIS_SLICES_H

#include <pthread.h>

#include "perfdata/tasks.h"

#define MAX_SLICES 4
#define CACHED_IMAGES 64
#define SHARED_MEMORY (1ULL << 63)

/* A line of one address space, or of one piece of shared memory. */
struct line_key {
	uint64_t position;
	uint64_t space;
};

/* Where a sample's fields lie, if all samples have one size and all that c2c needs. */
struct fixed_layout {
	size_t size; /* or 0 */
	size_t ip, cpu, weight, phys_addr;
	uint64_t weight_mask;
};

struct slices {
	struct reader *reader;
	struct tasks *tasks;
	uint64_t bounds[MAX_SLICES + 1]; /* in the file */
	size_t count;
	pthread_mutex_t lock; /* for all that the threads have in common */
};

struct slice {
	struct slices *all;
	size_t index;
	struct reader reader;
	struct part part;
	struct fixed_layout fixed;
	struct {
		uint32_t pid;
		struct image *image; /* its last */
	} cache[CACHED_IMAGES];
};

/* Reads the tasks, and meanwhile finds where the recording can be cut. */
int slices_open(struct slices *s, struct reader *reader, struct tasks *tasks);
/* Calls @work for each slice, at once. It gives 0 or a negative errno. */
int slices_run(struct slices *s, int (*work)(struct slice *slice, void *data), void *data);

static inline uint64_t word_at(const uint8_t *bytes, size_t offset)
{
	uint64_t word;

	memcpy(&word, bytes + offset, sizeof(word));
	return word;
}

/* As reader_next_sample(), but several times as fast for the usual kind. Its period is 0. */
static inline int slice_next_sample(struct slice *slice, struct sample *s)
{
	const struct fixed_layout *fixed = &slice->fixed;
	struct window *window = &slice->reader.stream.plain;
	const uint8_t *at = window->bytes + window->start;
	struct perf_event_header header;

	if (!fixed->size || window->end - window->start < fixed->size || slice->reader.stream.zstd)
		return reader_next_sample(&slice->reader, s);
	memcpy(&header, at, sizeof(header));
	if (header.type != PERF_RECORD_SAMPLE || header.size != fixed->size)
		return reader_next_sample(&slice->reader, s);
	window->start += fixed->size;
	s->ip = word_at(at, fixed->ip);
	memcpy(&s->pid, at + fixed->ip + 8, sizeof(s->pid));
	memcpy(&s->tid, at + fixed->ip + 12, sizeof(s->tid));
	s->time = word_at(at, fixed->ip + 16);
	s->addr = word_at(at, fixed->ip + 24);
	memcpy(&s->cpu, at + fixed->cpu, sizeof(s->cpu));
	s->weight = word_at(at, fixed->weight) & fixed->weight_mask;
	s->data_src = word_at(at, fixed->weight + 8);
	s->phys_addr = fixed->phys_addr ? word_at(at, fixed->phys_addr) : 0;
	s->period = 0;
	s->chain.left = 0;
	s->raw.left = 0;
	return 1;
}

struct line_key find_line_key(struct slice *slice, const struct sample *s, uint64_t mask);

/* @mask clears an address's offset in its line. */
static inline struct line_key line_key_of(struct slice *slice, const struct sample *s,
					  uint64_t mask)
{
	const struct image *image = slice->cache[s->pid % CACHED_IMAGES].image;

	if (image && slice->cache[s->pid % CACHED_IMAGES].pid == s->pid && s->time >= image->born &&
	    s->addr < slice->all->tasks->kernel_start &&
	    (s->addr < image->shared_start || s->addr >= image->shared_end))
		return (struct line_key){ s->addr & mask, image->space };
	return find_line_key(slice, s, mask);
}

#endif
