// SPDX-License-Identifier: LGPL-2.1-only
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "api/region_thread.h"
#include "base/syscall.h"

/* A thread that a signal handler took out of a call never releases itself. */
#define CLAIM_TIMEOUT (2 * PT_NSEC_PER_SEC)

struct pt_thread *pt_thread_new(const struct pt_region_settings *settings, int nr_words,
				bool outlives_process)
{
	struct pt_thread *thread = calloc(1, sizeof(*thread) + nr_words * sizeof(*thread->words));
	struct pt_region_table *table =
		thread ? pt_region_table_new(nr_words, outlives_process) : NULL;

	if (!table) {
		free(thread);
		return NULL;
	}
	table->tid = gettid();
	table->nr_threads = 1;
	prctl(PR_GET_NAME, table->comm);
	thread->table = table;
	thread->settings = settings;
	thread->guess = &thread->first_guess;
	thread->snapshot = thread->words;
	thread->snapshot_size = nr_words * sizeof(*thread->words);
	pthread_getcpuclockid(pthread_self(), &thread->cpu_clock);
	return thread;
}

/* A thread that has only team regions opens nothing for itself, and so leaves the PMU to them. */
bool pt_thread_prepare(struct pt_thread *thread, struct pt_region *region)
{
	int cancellation;
	bool opened;

	region->is_team |= pt_region_is_team(thread->settings, region->name);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
	opened = region->is_team ?
			 pt_team_open(thread->settings->plan) :
			 pt_region_counters_open(&thread->counters, thread->settings->plan);
	pthread_setcancelstate(cancellation, NULL);
	if (!region->is_team)
		region->pages = thread->counters.pages;
	return opened;
}

int pt_thread_blame(struct pt_thread *thread, const struct pt_region *region)
{
	const char *reason =
		region->is_team ? pt_team_failure() : pt_region_counters_failure(&thread->counters);
	struct pt_region_table *table = thread->table;

	if (!*table->failure)
		snprintf(table->failure, sizeof(table->failure), "%s", reason);
	return pt_fail(-EIO, "%s", reason);
}

void pt_thread_note_cpu_time(struct pt_thread *thread)
{
	struct timespec time;

	if (!clock_gettime(thread->cpu_clock, &time))
		thread->table->cpu_time = time.tv_sec * PT_NSEC_PER_SEC + time.tv_nsec;
}

static void nap(void)
{
	nanosleep(&(struct timespec){ .tv_nsec = PT_NSEC_PER_MSEC / 10 }, NULL);
}

void pt_threads_stop(struct pt_thread *threads)
{
	uint64_t deadline = pt_now() + CLAIM_TIMEOUT;

	for (struct pt_thread *thread = threads; thread; thread = thread->next) {
		thread->is_stopped = pt_thread_claim(thread);
		while (!thread->is_stopped && thread != pt_current && pt_now() < deadline) {
			nap();
			thread->is_stopped = pt_thread_claim(thread);
		}
		pt_thread_note_cpu_time(thread);
	}
}

/* A signal handler in the flushing thread must not wait for the flush. */
static void count_pause(struct pt_thread *threads)
{
	for (struct pt_thread *thread = threads; thread; thread = thread->next)
		if (thread != pt_current)
			__atomic_add_fetch(&thread->pauses, 1, __ATOMIC_SEQ_CST);
}

void pt_threads_pause(struct pt_thread *threads)
{
	count_pause(threads);
	pt_threads_stop(threads);
}

void pt_threads_resume(struct pt_thread *threads)
{
	for (struct pt_thread *thread = threads; thread; thread = thread->next)
		if (thread->is_stopped)
			pt_thread_release(thread);
	count_pause(threads);
}

bool pt_thread_wait_for_flush(struct pt_thread *thread)
{
	for (;;) {
		unsigned int pauses = __atomic_load_n(&thread->pauses, __ATOMIC_SEQ_CST);
		int cancellation;

		if (!__atomic_load_n(&thread->busy, __ATOMIC_SEQ_CST))
			return true;
		if (pauses % 2 == 0 && pauses == __atomic_load_n(&thread->pauses, __ATOMIC_SEQ_CST))
			return false;
		pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
		nap();
		pthread_setcancelstate(cancellation, NULL);
	}
}
