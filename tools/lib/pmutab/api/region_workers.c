// SPDX-License-Identifier: LGPL-2.1-only
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "api/region_workers.h"

/* Room for about 100,000 regions in all. A page costs nothing until it is used. */
#define SHARED_SIZE ((size_t)32 << 20)
/* Workers must not share a cache line, or the pair that some CPUs fetch together. */
#define ALIGNMENT ((size_t)128)

struct shared_header {
	size_t used;
	pid_t owner;
	int nr_outside; /* workers that found no room, and have not written their results */
	struct pt_results *workers;
};

static struct shared_header *shared;

void pt_workers_share(void)
{
	void *memory;

	if (shared)
		return;
	memory = mmap(NULL, SHARED_SIZE, PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (memory == MAP_FAILED)
		return;
	/* A core dump would fill in every page. */
	madvise(memory, SHARED_SIZE, MADV_DONTDUMP);
	shared = memory;
	shared->used = ALIGNMENT;
	shared->owner = getpid();
}

void pt_workers_unshare(void)
{
	if (shared)
		munmap(shared, SHARED_SIZE);
	shared = NULL;
}

void *pt_workers_alloc(size_t size)
{
	size_t start;

	size = (size + ALIGNMENT - 1) & -ALIGNMENT;
	if (!shared || __atomic_load_n(&shared->used, __ATOMIC_RELAXED) > SHARED_SIZE)
		return NULL;
	start = __atomic_fetch_add(&shared->used, size, __ATOMIC_RELAXED);
	return start + size <= SHARED_SIZE ? (char *)shared + start : NULL;
}

struct pt_results *pt_workers_join(pid_t parent)
{
	struct pt_results *results = pt_workers_alloc(sizeof(*results));

	if (!results) {
		if (shared)
			__atomic_add_fetch(&shared->nr_outside, 1, __ATOMIC_RELAXED);
		return NULL;
	}
	results->pid = getpid();
	results->parent = parent;
	results->next = __atomic_load_n(&shared->workers, __ATOMIC_RELAXED);
	while (!__atomic_compare_exchange_n(&shared->workers, &results->next, results, true,
					    __ATOMIC_RELEASE, __ATOMIC_RELAXED))
		;
	return results;
}

void pt_workers_leave(void)
{
	if (shared)
		__atomic_sub_fetch(&shared->nr_outside, 1, __ATOMIC_RELAXED);
}

/* WNOWAIT leaves the child for the program to wait for. */
static bool has_ended(pid_t pid)
{
	siginfo_t info = {};

	if (!waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT))
		return info.si_pid;
	return kill(pid, 0) && errno == ESRCH;
}

static bool is_shared(const void *start, size_t size)
{
	size_t offset = (uintptr_t)start - (uintptr_t)shared;

	return offset < SHARED_SIZE && size <= SHARED_SIZE - offset;
}

/* A worker goes on in its own heap when the room runs out, and a crashed one may leave anything. */
static bool is_readable(const struct pt_results *results)
{
	size_t steps = SHARED_SIZE / ALIGNMENT;

	for (const struct pt_region_table *table = results->tables; table; table = table->next) {
		if (!steps-- || !is_shared(table, sizeof(*table)))
			return false;
		for (const struct pt_region *region = table->first; region; region = region->next)
			if (!steps-- ||
			    !is_shared(region,
				       sizeof(*region) + sizeof(uint64_t) * 2 * table->nr_words) ||
			    region->table != table ||
			    !is_shared(region->name, region->name_len + 1) ||
			    region->name[region->name_len])
				return false;
	}
	return true;
}

void pt_workers_collect(int (*write)(struct pt_results *results), bool is_final)
{
	int nr_running = 0, nr_lost = 0;
	struct pt_results *worker;
	pid_t self = getpid();

	if (!shared)
		return;
	if (is_final && self == shared->owner)
		nr_lost = __atomic_load_n(&shared->nr_outside, __ATOMIC_RELAXED);
	for (worker = __atomic_load_n(&shared->workers, __ATOMIC_ACQUIRE);
	     is_shared(worker, sizeof(*worker)); worker = worker->next) {
		if ((self != worker->parent && self != shared->owner) ||
		    __atomic_load_n(&worker->is_final, __ATOMIC_ACQUIRE))
			continue;
		if (!has_ended(worker->pid))
			nr_running++;
		else if (!__atomic_exchange_n(&worker->is_final, true, __ATOMIC_ACQ_REL))
			nr_lost += !is_readable(worker) || write(worker);
	}
	if (nr_lost)
		pt_region_warn(
			"the last results of %d forked workers are missing; call pmutab_region_flush() before a worker ends",
			nr_lost);
	if (nr_running && is_final)
		pt_region_warn(
			"%d forked workers are still running; each writes its results only if it calls exit() or pmutab_region_flush()",
			nr_running);
}
