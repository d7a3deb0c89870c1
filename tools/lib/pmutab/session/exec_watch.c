// SPDX-License-Identifier: LGPL-2.1-only
/*
 * When a thread executes a program that is set-id, has capabilities or may not be read, the kernel
 * ends the thread's events as if it had exited, and their times show nothing amiss. The only trace
 * is in the side-band records: an EXIT straight after the exec's COMM, with no MMAP of the program.
 *
 * The rings keep only their latest records, so nobody has to drain them.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <time.h>
#include <unistd.h>

#include "base/syscall.h"
#include "session/exec_watch.h"

/*
 * Watching children takes a ring for each CPU, and every fork copies all their events. With more
 * CPUs than this, one ring watches the first thread alone.
 */
#define MAX_RINGS 8
#define RING_PAGES 2

struct pt_exec_watch {
	struct perf_event_mmap_page *rings[MAX_RINGS];
	int nr_rings;
	size_t page_size;
	uint64_t heads; /* their sum at the last check */
};

/* The start of each kind of record that a ring gets. Its last word is its time. */
struct record {
	struct perf_event_header header;
	uint32_t pid;
	union {
		struct {
			uint32_t tid;
			char name[16];
		} comm; /* an MMAP has its tid here too */
		struct {
			uint32_t ppid, tid;
		} task;
	};
	uint64_t time;
};

struct history {
	struct record *records;
	int nr;
	uint64_t complete_since; /* older records may have been overwritten */
};

static void open_ring(struct pt_exec_watch *watch, pid_t tid, int cpu)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.inherit = cpu >= 0,
		.exclude_kernel = 1,
		.mmap = 1,
		.comm = 1,
		.sample_id_all = 1,
		.comm_exec = 1,
		.use_clockid = 1,
		.write_backward = 1,
		.clockid = CLOCK_MONOTONIC,
	};
	int fd = pt_perf_open(&attr, tid, cpu, -1, 0);
	void *ring;

	if (fd < 0)
		return;
	ring = mmap(NULL, RING_PAGES * watch->page_size, PROT_READ, MAP_SHARED, fd, 0);
	/* The mapping keeps the event, so the program is left no descriptor to stumble over. */
	close(fd);
	if (ring != MAP_FAILED)
		watch->rings[watch->nr_rings++] = ring;
}

struct pt_exec_watch *pt_exec_watch_open(struct pt_counters *counters)
{
	const struct pt_target *target = &counters->target;
	bool inherit = pt_counters_have(counters, PMUTAB_SESSION_INHERIT);
	struct pt_exec_watch *watch;
	int nr_cpus;

	/* The caller's own exec closes the descriptors, and leaves nobody to read them. */
	if (!target->nr_tids || !counters->nr_groups || (!*target->tids && !inherit))
		return NULL;
	watch = pt_alloc(&counters->arena, 1, sizeof(*watch));
	if (!watch)
		return NULL;
	watch->page_size = getpagesize();
	nr_cpus = inherit ? get_nprocs_conf() : 0;
	for (int cpu = 0; nr_cpus <= MAX_RINGS && cpu < nr_cpus; cpu++)
		open_ring(watch, *target->tids, cpu);
	/* Without one CPU's records, a program's MMAP could go unseen. */
	if (watch->nr_rings < nr_cpus)
		pt_exec_watch_close(watch);
	if (!watch->nr_rings && *target->tids)
		open_ring(watch, *target->tids, -1);
	return watch;
}

void pt_exec_watch_close(struct pt_exec_watch *watch)
{
	while (watch && watch->nr_rings)
		munmap(watch->rings[--watch->nr_rings], RING_PAGES * watch->page_size);
}

static uint32_t tid_of(const struct record *record)
{
	return record->header.type == PERF_RECORD_EXIT || record->header.type == PERF_RECORD_FORK ?
		       record->task.tid :
		       record->comm.tid;
}

/* A ring is written backwards, so its records get older from the head on. */
static void read_ring(const struct perf_event_mmap_page *ring, size_t page_size,
		      struct history *history)
{
	const uint64_t *words = (const uint64_t *)ring + page_size / sizeof(*words);
	const size_t nr_words = (RING_PAGES - 1) * page_size / sizeof(*words);
	uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
	uint64_t left = -head / sizeof(*words), at = head / sizeof(*words), oldest = 0;
	bool wrapped = left > nr_words;

	for (left = wrapped ? nr_words : left; left;) {
		uint64_t start[sizeof(struct record) / sizeof(*words)];
		struct record record, *kept;
		size_t size;

		for (size_t i = 0; i < ARRAY_SIZE(start); i++)
			start[i] = words[(at + i) % nr_words];
		memcpy(&record, start, sizeof(record));
		size = record.header.size / sizeof(*words);
		kept = size && size <= left ? pt_append(&history->records, &history->nr) : NULL;
		if (!kept)
			break;
		at += size;
		left -= size;
		record.time = words[(at - 1) % nr_words];
		oldest = record.time;
		*kept = record;
	}
	if (wrapped && oldest > history->complete_since)
		history->complete_since = oldest;
}

static int by_thread_and_time(const void *first, const void *second)
{
	const struct record *a = first, *b = second;

	if (tid_of(a) != tid_of(b))
		return tid_of(a) < tid_of(b) ? -1 : 1;
	return (a->time > b->time) - (a->time < b->time);
}

static const struct record *find_fatal_exec(struct history *history)
{
	const struct record *records = history->records;

	if (records)
		qsort(history->records, history->nr, sizeof(*records), by_thread_and_time);
	for (int i = 1; records && i < history->nr; i++) {
		const struct record *exec = &records[i - 1];

		if (records[i].header.type == PERF_RECORD_EXIT &&
		    exec->header.type == PERF_RECORD_COMM &&
		    exec->header.misc & PERF_RECORD_MISC_COMM_EXEC &&
		    tid_of(exec) == tid_of(&records[i]) && exec->time >= history->complete_since)
			return exec;
	}
	return NULL;
}

static uint64_t sum_of_heads(const struct pt_exec_watch *watch)
{
	uint64_t sum = 0;

	for (int i = 0; i < watch->nr_rings; i++)
		sum += __atomic_load_n(&watch->rings[i]->data_head, __ATOMIC_ACQUIRE);
	return sum;
}

static const char *blame(const struct record *exec, struct pt_pool *reasons)
{
	char text[160];
	int number;

	snprintf(
		text, sizeof(text),
		"the kernel stopped counting a process when it executed '%.15s', as it does for set-id programs; count whole CPUs instead",
		exec->comm.name);
	number = pt_pool_add(reasons, text, strlen(text));
	return number < 0 ? "the kernel stopped counting a set-id program" :
			    pt_pool_at(reasons, number);
}

const char *pt_exec_watch_check(struct pt_exec_watch *watch, struct pt_pool *reasons)
{
	uint64_t heads = sum_of_heads(watch);
	struct history history = {};
	const struct record *exec;
	const char *reason = NULL;

	if (heads == watch->heads)
		return NULL;
	for (int i = 0; i < watch->nr_rings; i++)
		read_ring(watch->rings[i], watch->page_size, &history);
	exec = find_fatal_exec(&history);
	/* Records that came in the meantime may be in one ring's copy and not in another's. */
	if (exec && sum_of_heads(watch) == heads)
		reason = blame(exec, reasons);
	watch->heads = heads;
	free(history.records);
	return reason;
}
