// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "base/base.h"
#include "perfdata/tasks.h"

#define MAX_CHANGES (1 << 23)
/* Forks with no exec between them. Past this, a child's inherited mappings are unknown. */
#define MAX_FORK_DEPTH 256
#define KERNEL_PID UINT32_MAX
#define GIB (1ULL << 30)

struct process {
	uint64_t key;
	struct image **images; /* in time order */
	size_t nr_images;
};

/* From this time on, the thread had this name, or had ended. */
struct thread_state {
	uint64_t time;
	const char *name;
	bool ended;
};

struct thread {
	uint64_t key;
	struct thread_state *states;
	size_t nr_states;
};

struct shared_file {
	struct {
		uint64_t device, inode, name;
	} key;
	uint32_t space;
};

/* A record that is not a sample. All of them use the mapping's time, and COMM its name. */
struct change {
	struct mapping map;
	uint32_t order;
	uint32_t pid, tid, parent_pid, parent_tid;
	uint16_t type, misc;
};

struct changes {
	struct change *list;
	size_t count;
	uint64_t lost_records, lost_samples;
};

static void read_file_identity(struct mapping *map, uint16_t misc, struct cursor c)
{
	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		const uint8_t *id = take(&c, 4 + BUILD_ID_MAX);

		if (id) {
			map->build_id.size = MIN(id[0], BUILD_ID_MAX);
			memcpy(map->build_id.bytes, id + 4, map->build_id.size);
		}
		return;
	}
	map->device = (uint64_t)take_u32(&c) << 32;
	map->device |= take_u32(&c);
	map->inode = take_u64(&c);
}

static void read_mapping(struct reader *r, struct record *record, struct mapping *map)
{
	struct cursor *c = &record->body;

	map->start = take_u64(c);
	if (__builtin_add_overflow(map->start, take_u64(c), &map->end))
		map->end = UINT64_MAX;
	map->offset = take_u64(c);
	map->executable = !(record->misc & PERF_RECORD_MISC_MMAP_DATA);
	if (record->type == PERF_RECORD_MMAP2) {
		read_file_identity(map, record->misc, take_cursor(c, 24));
		take_u32(c); /* protection */
		map->shared = take_u32(c) & MAP_SHARED;
	}
	map->name = machine_string(&r->machine, *c);
}

static int read_change(struct changes *changes, struct reader *r, struct record *record)
{
	struct cursor *c = &record->body;
	struct change *change;

	if (changes->count >= MAX_CHANGES)
		return pt_fail(-E2BIG, "more than 8,388,608 mappings and thread events");
	change = APPEND(changes->list, changes->count);
	change->order = changes->count;
	change->type = record->type;
	change->misc = record->misc;
	change->map.time = reader_record_time(r, record);
	change->pid = take_u32(c);
	if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT) {
		change->parent_pid = take_u32(c);
		change->tid = take_u32(c);
		change->parent_tid = take_u32(c);
	} else {
		change->tid = take_u32(c);
		if (record->type == PERF_RECORD_COMM)
			change->map.name = machine_string(&r->machine, *c);
		else
			read_mapping(r, record, &change->map);
	}
	if (c->overrun)
		return pt_fail(-EBADMSG, "corrupt: a mapping or thread record is too short");
	return 0;
}

static int read_record(struct changes *changes, struct reader *r, struct record *record)
{
	unsigned int mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;

	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
			return 0;
		return read_change(changes, r, record);
	case PERF_RECORD_LOST:
		take_u64(&record->body); /* id */
		changes->lost_records += take_u64(&record->body);
		return 0;
	case PERF_RECORD_LOST_SAMPLES:
		if (!(record->misc & MISC_LOST_IN_BPF))
			changes->lost_samples += take_u64(&record->body);
		return 0;
	default:
		return 0;
	}
}

static struct process *get_process(struct tasks *t, uint64_t pid)
{
	if (!t->recent || t->recent->key != pid)
		t->recent = table_get(&t->processes, &pid);
	return t->recent;
}

static struct image *new_image(struct tasks *t, uint32_t pid, uint64_t time, struct image *parent)
{
	struct process *process = get_process(t, pid);
	struct image *image = zalloc(1, sizeof(*image));

	*image =
		(struct image){ .space = ++t->nr_spaces, .born = time, .shared_start = UINT64_MAX };
	if (parent && parent->depth < MAX_FORK_DEPTH) {
		image->parent = parent;
		image->depth = parent->depth + 1;
		image->shared_start = parent->shared_start;
		image->shared_end = parent->shared_end;
	}
	*APPEND(process->images, process->nr_images) = image;
	return image;
}

static struct image *process_image(struct tasks *t, uint32_t pid, uint64_t time)
{
	const struct process *process = get_process(t, pid);
	size_t low = 1, high = process->nr_images;

	if (!high)
		return new_image(t, pid, 0, NULL);
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (process->images[middle]->born <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return process->images[low - 1];
}

struct image *tasks_image(struct tasks *t, uint32_t pid, uint64_t addr, uint64_t time)
{
	return addr >= t->kernel_start ? &t->kernel : process_image(t, pid, time);
}

static uint32_t shared_space(struct tasks *t, const struct mapping *map)
{
	struct shared_file wanted = { .key = { map->device, map->inode, 0 } }, *file;

	/* A System V segment's inode is its id, which another shared mapping may have too. */
	if (!map->inode || !strncmp(map->name, "/SYSV", 5))
		wanted.key.name = (uintptr_t)map->name;
	if (!map->inode && !mapping_is_file(map))
		return ++t->nr_spaces;
	file = table_get(&t->shared_files, &wanted.key);
	if (!file->space)
		file->space = ++t->nr_spaces;
	return file->space;
}

static void apply_mapping(struct tasks *t, const struct change *change)
{
	struct image *image = &t->kernel;
	struct mapping map = change->map;

	if (change->pid != KERNEL_PID)
		image = process_image(t, change->pid, map.time);
	else if (map.start >= GIB && map.start < 4 * GIB)
		/* A 32-bit kernel owns the top of the address space, from its own gigabyte. */
		t->kernel_start = MIN(t->kernel_start, map.start & ~(GIB - 1));
	/* The kernel maps whole pages. */
	map.shared &= !((map.start | map.offset) % SMALLEST_PAGE);
	if (map.shared) {
		map.space = shared_space(t, &map);
		image->shared_start = MIN(image->shared_start, map.start);
		image->shared_end = MAX(image->shared_end, map.end);
	}
	*APPEND(image->maps, image->nr_maps) = map;
}

static void add_state(struct tasks *t, const struct change *change, const char *name)
{
	uint64_t key = change->tid;
	struct thread *thread = table_get(&t->threads, &key);

	*APPEND(thread->states, thread->nr_states) =
		(struct thread_state){ change->map.time, name, change->type == PERF_RECORD_EXIT };
}

static void apply_fork(struct tasks *t, const struct change *change)
{
	uint64_t time = change->map.time;

	add_state(t, change, tasks_thread_name(t, change->parent_tid, time));
	if (change->pid == change->parent_pid || change->pid != change->tid)
		return;
	/* perf describes a process that is already running as a fork that inherits nothing. */
	if (change->misc & PERF_RECORD_MISC_FORK_EXEC)
		return;
	new_image(t, change->pid, time, process_image(t, change->parent_pid, time));
}

static void apply(struct tasks *t, const struct change *change)
{
	switch (change->type) {
	case PERF_RECORD_COMM:
		if (change->misc & PERF_RECORD_MISC_COMM_EXEC)
			new_image(t, change->pid, change->map.time, NULL);
		add_state(t, change, change->map.name);
		break;
	case PERF_RECORD_FORK:
		apply_fork(t, change);
		break;
	case PERF_RECORD_EXIT:
		add_state(t, change, tasks_thread_name(t, change->tid, change->map.time));
		break;
	default:
		apply_mapping(t, change);
	}
}

static int compare_changes(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	return COMPARE(a->map.time, b->map.time) ?: COMPARE(a->order, b->order);
}

int tasks_read(struct tasks *t, struct reader *r)
{
	struct changes changes = {};
	struct record record;
	int err;

	*t = (struct tasks){
		.processes = PT_HASH_OF(struct process),
		.threads = PT_HASH_OF(struct thread),
		.shared_files = PT_HASH_OF(struct shared_file),
		.kernel_start = 1ULL << 63,
	};
	reader_rewind(r);
	while ((err = reader_next(r, &record)) > 0) {
		err = read_record(&changes, r, &record);
		if (err)
			break;
		stream_skip_samples(&r->stream);
	}
	sort(changes.list, changes.count, sizeof(*changes.list), compare_changes);
	for (size_t i = 0; i < changes.count && !err; i++)
		apply(t, &changes.list[i]);
	/* Newer versions of perf repeat the first count as the second. */
	t->lost = MAX(changes.lost_records, changes.lost_samples);
	free(changes.list);
	return err;
}

void tasks_free(struct tasks *t)
{
	for (size_t i = 0; i < t->processes.count; i++) {
		struct process *process = pt_hash_at(&t->processes, i);

		for (size_t j = 0; j < process->nr_images; j++) {
			image_free(process->images[j]);
			free(process->images[j]);
		}
		free(process->images);
	}
	for (size_t i = 0; i < t->threads.count; i++)
		free(((struct thread *)pt_hash_at(&t->threads, i))->states);
	image_free(&t->kernel);
	pt_hash_free(&t->processes);
	pt_hash_free(&t->threads);
	pt_hash_free(&t->shared_files);
}

/* The last state that began by this time, or else the first. */
static size_t state_at(const struct thread *thread, uint64_t time)
{
	size_t low = 1, high = thread->nr_states;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (thread->states[middle].time <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low - 1;
}

const char *tasks_thread_name(const struct tasks *t, uint32_t tid, uint64_t time)
{
	uint64_t key = tid;
	const struct thread *thread = pt_hash_find(&t->threads, &key);

	return thread ? thread->states[state_at(thread, time)].name : NULL;
}

uint64_t tasks_thread_end(const struct tasks *t, uint32_t tid, uint64_t time)
{
	uint64_t key = tid;
	const struct thread *thread = pt_hash_find(&t->threads, &key);

	if (!thread)
		return UNKNOWN_TIME;
	for (size_t i = state_at(thread, time); i < thread->nr_states; i++)
		if (thread->states[i].ended)
			return MAX(thread->states[i].time, time);
	return UNKNOWN_TIME;
}
