// SPDX-License-Identifier: GPL-2.0-only
#include <sched.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/base.h"
#include "c2c/analysis/slices.h"

#define SMALLEST_SLICE (4 << 20)
#define FIRST_FIELDS (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
#define BEFORE_CPU (FIRST_FIELDS | PERF_SAMPLE_ID)
#define NEEDED_FIELDS (FIRST_FIELDS | PERF_SAMPLE_CPU | PERF_SAMPLE_DATA_SRC)
#define OPTIONAL_FIELDS                                                           \
	((uint64_t)PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID | PERF_SAMPLE_PERIOD | \
	 PERF_SAMPLE_PHYS_ADDR)

struct job {
	struct slice slice;
	int (*work)(struct slice *slice, void *data);
	void *data;
	pthread_t thread;
	bool has_thread;
	int err;
	char *message;
};

/* Only by walking the records can one tell where they start. Compressed ones cannot be cut. */
static void *find_bounds(void *data)
{
	struct slices *s = data;
	const struct part *part = s->reader->parts;
	uint64_t step = (part->end - part->start) / s->count;
	struct stream stream = {};
	struct record record;
	size_t found = 1;

	stream_start(&stream, part->fd, part->start, part->end, s->reader->swap);
	while (stream_next(&stream, &record) > 0 && !stream.zstd) {
		stream_skip_samples(&stream);
		if (found < s->count && stream_position(&stream) - part->start >= found * step)
			s->bounds[found++] = stream_position(&stream);
	}
	s->count = stream.zstd ? 1 : found;
	s->bounds[s->count] = part->end;
	stream_free(&stream);
	return NULL;
}

int slices_open(struct slices *s, struct reader *reader, struct tasks *tasks)
{
	uint64_t worthwhile = (reader->parts->end - reader->parts->start) / SMALLEST_SLICE;
	cpu_set_t cpus;
	pthread_t finder;
	bool cut;
	int err;

	*s = (struct slices){ reader, tasks, { reader->parts->start }, 1 };
	pthread_mutex_init(&s->lock, NULL);
	if (reader->nr_parts == 1 && !sched_getaffinity(0, sizeof(cpus), &cpus))
		s->count = MIN(MIN(worthwhile, MAX_SLICES), (size_t)CPU_COUNT(&cpus));
	cut = s->count > 1 && !pthread_create(&finder, NULL, find_bounds, s);
	err = tasks_read(tasks, reader);
	if (cut)
		pthread_join(finder, NULL);
	/* Goroutines are numbered as they are met. */
	if (!cut || reader->timer)
		s->count = 1;
	return err;
}

static void *run_job(void *data)
{
	struct job *job = data;

	reader_rewind(&job->slice.reader);
	job->err = job->work(&job->slice, job->data);
	if (job->err)
		job->message = format("%s", pmutab_error());
	stream_free(&job->slice.reader.stream);
	return NULL;
}

static size_t bytes_for(uint64_t fields)
{
	return sizeof(uint64_t) * __builtin_popcountll(fields);
}

static struct fixed_layout fix_layout(const struct reader *r)
{
	uint64_t type = r->nr_layouts ? r->layouts->sample_type : 0;
	struct fixed_layout fixed;

	if (r->swap || r->layouts_differ ||
	    (type & ~(OPTIONAL_FIELDS | PERF_SAMPLE_WEIGHT_TYPE)) != NEEDED_FIELDS ||
	    bytes_for(type & PERF_SAMPLE_WEIGHT_TYPE) != sizeof(uint64_t))
		return (struct fixed_layout){};
	fixed.size = sizeof(struct perf_event_header) + bytes_for(type);
	fixed.ip = sizeof(struct perf_event_header) + bytes_for(type & PERF_SAMPLE_IDENTIFIER);
	fixed.cpu = fixed.ip + bytes_for(type & BEFORE_CPU);
	fixed.weight = fixed.cpu + bytes_for(type & (PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD));
	fixed.phys_addr = type & PERF_SAMPLE_PHYS_ADDR ? fixed.size - sizeof(uint64_t) : 0;
	fixed.weight_mask = type & PERF_SAMPLE_WEIGHT ? UINT64_MAX : UINT32_MAX;
	return fixed;
}

/* After its first pass a reader changes nothing but its stream, so copies can share the rest. */
static void prepare_slice(struct slices *s, size_t index, struct slice *slice)
{
	*slice = (struct slice){ s, index, *s->reader };
	slice->fixed = fix_layout(s->reader);
	slice->reader.stream = (struct stream){};
	if (s->count > 1) {
		slice->part = (struct part){ s->reader->parts->fd, s->bounds[index],
					     s->bounds[index + 1] };
		slice->reader.parts = &slice->part;
	}
}

int slices_run(struct slices *s, int (*work)(struct slice *slice, void *data), void *data)
{
	struct job *jobs = zalloc(s->count, sizeof(*jobs));
	int err = 0;

	for (size_t i = 0; i < s->count; i++) {
		jobs[i].work = work;
		jobs[i].data = data;
		prepare_slice(s, i, &jobs[i].slice);
		jobs[i].has_thread = i && !pthread_create(&jobs[i].thread, NULL, run_job, &jobs[i]);
	}
	for (size_t i = 0; i < s->count; i++) {
		if (jobs[i].has_thread)
			pthread_join(jobs[i].thread, NULL);
		else
			run_job(&jobs[i]);
		if (!err && jobs[i].err)
			err = pt_fail(jobs[i].err, "%s", jobs[i].message);
		free(jobs[i].message);
	}
	free(jobs);
	return err;
}

struct line_key find_line_key(struct slice *slice, const struct sample *s, uint64_t mask)
{
	struct tasks *tasks = slice->all->tasks;
	const struct mapping *map = NULL;
	struct image *image;

	if (s->addr >= tasks->kernel_start)
		return (struct line_key){ s->addr & mask, tasks->kernel.space };
	pthread_mutex_lock(&slice->all->lock);
	image = tasks_image(tasks, s->pid, s->addr, s->time);
	if (s->addr >= image->shared_start && s->addr < image->shared_end) {
		map = image_mapping(image, s->addr, s->time);
	} else if (image == tasks_image(tasks, s->pid, s->addr, UNKNOWN_TIME)) {
		slice->cache[s->pid % CACHED_IMAGES].pid = s->pid;
		slice->cache[s->pid % CACHED_IMAGES].image = image;
	}
	pthread_mutex_unlock(&slice->all->lock);
	if (map && map->shared)
		return (struct line_key){ (s->addr - map->start + map->offset) & mask,
					  map->space | SHARED_MEMORY };
	return (struct line_key){ s->addr & mask, image->space };
}
