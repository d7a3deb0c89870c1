/* SPDX-License-Identifier: LGPL-2.1-only */
/* What a thread keeps for its regions while it lives. */
#ifndef PT_REGION_THREAD_H
#define PT_REGION_THREAD_H

#include <pthread.h>

#include "api/region_counters.h"
#include "api/region_results.h"

#define PT_MAX_REGION_DEPTH 4096

struct pt_address_range {
	uintptr_t start, end;
};

struct pt_thread {
	/* Set while it is in a call or its table is copied, and for good at exit. */
	int busy;
	size_t depth; /* may pass the limit */
	struct pt_region **guess, *first_guess; /* at the next region to begin */
	uint64_t *snapshot;
	size_t snapshot_size; /* in bytes */
	struct pt_region_table *table;
	struct pt_region_counters counters;
	struct pt_address_range constants; /* where a string can never change */
	struct pt_region *open[PT_MAX_REGION_DEPTH];

	const struct pt_region_settings *settings;
	clockid_t cpu_clock;
	unsigned int pauses; /* odd while a flush wants the thread to stand still */
	bool is_stopped; /* by a flush or the exit, which so has set @busy */
	struct pt_thread *next;
	uint64_t words[]; /* of @snapshot */
};

/* region_process.c. NULL until a thread's first call. */
extern __thread struct pt_thread *pt_current;

/* Gives 0 if a call that could not claim its thread should try again. */
int pt_region_admit(const char *name);
/* Counts a call that failed with @err and left no mark on a region, so that the user is told. */
int pt_region_refuse(int err);
bool pt_region_was_open_at_fork(const char *name);

/* region_thread.c. The calling thread's, with its counters not yet open. free() frees it. */
struct pt_thread *pt_thread_new(const struct pt_region_settings *settings, int nr_words,
				bool outlives_process);
/* Opens the counters that a region's first call needs. Gives false if they do not open. */
bool pt_thread_prepare(struct pt_thread *thread, struct pt_region *region);
/* Keeps the reason why the region's snapshot failed, and gives the error. */
int pt_thread_blame(struct pt_thread *thread, const struct pt_region *region);
void pt_thread_note_cpu_time(struct pt_thread *thread);

/* These take a list of threads. A call waits for a thread that is paused, and fails if it is stopped. */
void pt_threads_stop(struct pt_thread *threads);
void pt_threads_pause(struct pt_thread *threads);
void pt_threads_resume(struct pt_thread *threads);
/* Gives false if the calling thread is busy for another reason. */
bool pt_thread_wait_for_flush(struct pt_thread *thread);

pt_inline bool pt_thread_claim(struct pt_thread *thread)
{
	return !__atomic_exchange_n(&thread->busy, true, __ATOMIC_ACQUIRE);
}

pt_inline void pt_thread_release(struct pt_thread *thread)
{
	__atomic_store_n(&thread->busy, false, __ATOMIC_RELEASE);
}

#endif /* PT_REGION_THREAD_H */
