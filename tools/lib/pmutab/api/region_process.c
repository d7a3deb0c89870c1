// SPDX-License-Identifier: LGPL-2.1-only
/* The life of the regions: the first call, threads that start and end, fork, flush and exit. */
#include <link.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/region_thread.h"
#include "api/region_workers.h"
#include "base/syscall.h"

/* Threads that end after this many share one table, so that memory stays bounded. */
#define MAX_ENDED_THREADS 4096
/* In a static link, this puts ours before the program's constructors and after its destructors. */
#define OUTERMOST 101

/* What a forked child inherits. */
static struct {
	pthread_mutex_t lock; /* it checks errors, so a signal handler cannot wait for itself */
	pthread_key_t key;
	pid_t pid, parent;
	bool started, finished;
	int err; /* of the start, with its message */
	const char *message;
	struct pt_region_settings settings;
	int nr_words;
	struct pt_address_range constants;
	struct pt_thread *parents_threads; /* until their descriptors have been closed */
	struct pt_thread *forker; /* the parent's thread that forked, or NULL */
} process;

/* What it starts afresh. */
static struct own_state {
	struct pt_results *results, private_results;
	struct pt_thread *threads; /* those that are alive */
	struct pt_region_table *shared_table;
	int nr_ended;
} own;

__thread struct pt_thread *pt_current;

/* Opening a file is a cancellation point, and a cancelled thread would keep the lock. */
static int lock(int *cancellation)
{
	if (pthread_mutex_lock(&process.lock))
		return pt_fail(-EBUSY, "a signal handler interrupted another region call");
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, cancellation);
	return 0;
}

static void unlock(int cancellation)
{
	pthread_mutex_unlock(&process.lock);
	pthread_setcancelstate(cancellation, NULL);
}

static void init_lock(void)
{
	pthread_mutexattr_t checked;

	pthread_mutexattr_init(&checked);
	pthread_mutexattr_settype(&checked, PTHREAD_MUTEX_ERRORCHECK);
	pthread_mutex_init(&process.lock, &checked);
	process.pid = getpid();
}

int pt_region_refuse(int err)
{
	struct pt_results *results = __atomic_load_n(&own.results, __ATOMIC_ACQUIRE);
	enum pt_refusal kind = err == -EINVAL	 ? PT_BAD_NAME :
			       err == -EOVERFLOW ? PT_TOO_DEEP :
			       err == -ENOSPC	 ? PT_TOO_MANY :
			       err == -EBUSY	 ? PT_INTERRUPTED :
						   PT_NO_MEMORY;

	/* The exit itself refuses the threads that are still running. */
	if (results && !__atomic_load_n(&process.finished, __ATOMIC_ACQUIRE))
		__atomic_add_fetch(&results->refused[kind], 1, __ATOMIC_RELAXED);
	return err;
}

static void keep_results(struct pt_region_table *table)
{
	struct pt_region_table **link = &own.results->tables;

	if (++own.nr_ended < MAX_ENDED_THREADS)
		return;
	if (!own.shared_table) {
		table->tid = 0;
		own.shared_table = table;
		return;
	}
	if (pt_region_table_fold(own.shared_table, table))
		pt_region_refuse(-ENOMEM);
	while (*link != table)
		link = &(*link)->next;
	*link = table->next;
	table->next = NULL;
	pt_region_tables_free(table);
}

static void thread_ended(void *data)
{
	struct pt_thread *thread = data, **link = &own.threads;
	int cancellation;

	pt_current = NULL;
	if (lock(&cancellation))
		return;
	while (*link != thread)
		link = &(*link)->next;
	*link = thread->next;
	if (!process.finished) {
		pt_thread_note_cpu_time(thread);
		keep_results(thread->table);
	}
	pt_region_counters_close(&thread->counters);
	unlock(cancellation);
	free(thread);
}

static __thread int fork_cancellation, fork_lock_error;

static void before_fork(void)
{
	fork_lock_error = lock(&fork_cancellation);
	if (!process.finished)
		pt_workers_share();
}

static void in_parent(void)
{
	if (!fork_lock_error)
		unlock(fork_cancellation);
}

/* Most children only call exec, so the real work waits for the child's first region. */
static void in_child(void)
{
	process.parent = process.pid;
	init_lock();
	if (!fork_lock_error)
		pthread_setcancelstate(fork_cancellation, NULL);
	if (own.threads)
		process.parents_threads = own.threads;
	if (pt_current) {
		process.forker = pt_current;
		pthread_setspecific(process.key, NULL);
	}
	pt_current = NULL;
	own = (struct own_state){};
	pt_team_forked();
}

bool pt_region_was_open_at_fork(const char *name)
{
	const struct pt_thread *forker = process.forker;

	for (size_t i = 0; forker && i < forker->depth && i < PT_MAX_REGION_DEPTH; i++)
		if (!strcmp(forker->open[i]->name, name))
			return true;
	return false;
}

/*
 * The run of read-only segments at the start of the program, which comes first in the list. Those
 * of a library will not do, since another may be loaded in its place.
 */
static int find_constants(struct dl_phdr_info *program, size_t size, void *data)
{
	struct pt_address_range *range = data;

	for (int i = 0; i < program->dlpi_phnum; i++) {
		uintptr_t start = program->dlpi_addr + program->dlpi_phdr[i].p_vaddr;

		if (program->dlpi_phdr[i].p_type != PT_LOAD)
			continue;
		if (program->dlpi_phdr[i].p_flags & PF_W ||
		    (range->end && start - range->end > (uintptr_t)getpagesize()))
			break;
		if (!range->end)
			range->start = start;
		range->end = start + program->dlpi_phdr[i].p_memsz;
	}
	return 1;
}

static int start_once(void)
{
	int err;

	if (process.started)
		return process.err ? pt_fail(process.err, "%s", process.message) : 0;
	process.started = true;
	err = pt_region_settings_read(&process.settings);
	if (!err) {
		process.nr_words = pt_region_nr_words(process.settings.plan);
		err = process.nr_words < 0 ? process.nr_words : 0;
	}
	if (!err && pthread_key_create(&process.key, thread_ended))
		err = pt_fail(-EAGAIN, "the program has used up all keys for thread-local data");
	if (err) {
		process.message = pt_strdup(&process.settings.arena, pmutab_error()) ?: "";
		pt_region_warn("nothing is counted: %s", process.message);
	}
	process.err = err;
	return err;
}

static void start_results(void)
{
	struct pt_results *results = process.parent ? pt_workers_join(process.parent) : NULL;

	for (struct pt_thread *thread = process.parents_threads; thread; thread = thread->next)
		pt_region_counters_close(&thread->counters);
	process.parents_threads = NULL;
	own.private_results = (struct pt_results){ .pid = process.pid, .parent = process.parent };
	results = results ?: &own.private_results;
	results->plan_id = process.settings.plan_id;
	__atomic_store_n(&own.results, results, __ATOMIC_RELEASE);
}

static int add_thread(void)
{
	struct pt_thread *thread;

	if (!own.results)
		start_results();
	thread = pt_thread_new(&process.settings, process.nr_words,
			       own.results != &own.private_results);
	if (!thread || pthread_setspecific(process.key, thread)) {
		pt_region_tables_free(thread ? thread->table : NULL);
		free(thread);
		return pt_region_refuse(pt_nomem());
	}
	thread->constants = process.constants;
	thread->table->next = own.results->tables;
	own.results->tables = thread->table;
	thread->next = own.threads;
	own.threads = thread;
	pt_current = thread;
	return 0;
}

static int attach(void)
{
	int cancellation, err = lock(&cancellation);

	if (err)
		return pt_region_refuse(err);
	if (process.finished)
		err = pt_fail(-EBUSY, "the program is exiting, and its results have been written");
	err = err ?: start_once() ?: add_thread();
	unlock(cancellation);
	return err;
}

int pt_region_admit(const char *name)
{
	int err = pt_current ? 0 : attach();

	if (!err && !name)
		return pt_region_refuse(pt_fail(-EINVAL, "a region needs a name"));
	if (!err && !pt_thread_wait_for_flush(pt_current))
		return pt_region_refuse(pt_fail(
			-EBUSY, "the program is exiting, or a signal interrupted a region call"));
	return err;
}

static int copy_table(struct pt_region_table ***end, const struct pt_region_table *table)
{
	struct pt_region_table *copy = pt_region_table_new(table->nr_words, false);

	if (!copy)
		return pt_nomem();
	copy->tid = table->tid;
	memcpy(copy->comm, table->comm, sizeof(copy->comm) - 1);
	**end = copy;
	*end = &copy->next;
	return pt_region_table_fold(copy, table);
}

/* The threads stand still only while their tables are copied, and not while they are written. */
static int write_so_far(struct pt_region_report *report)
{
	struct pt_region_table *copies = NULL, **end = &copies;
	int err = 0;

	pt_threads_pause(own.threads);
	for (struct pt_region_table *table = own.results->tables; table; table = table->next)
		err = err ?: copy_table(&end, table);
	pt_threads_resume(own.threads);
	report->tables = copies;
	err = err ?: pt_region_output(report);
	pt_region_tables_free(copies);
	return err;
}

static int write_own(bool is_final)
{
	struct pt_region_report report = { &process.settings, own.results, .is_final = is_final };
	struct timespec cpu;
	int err;

	if (!own.results)
		return 0;
	if (!clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu))
		report.cpu_time = cpu.tv_sec * PT_NSEC_PER_SEC + cpu.tv_nsec;
	if (!is_final)
		return write_so_far(&report);
	pt_threads_stop(own.threads);
	report.tables = own.results->tables;
	err = pt_region_output(&report);
	__atomic_store_n(&own.results->is_final, true, __ATOMIC_RELEASE);
	if (process.parent && own.results == &own.private_results)
		pt_workers_leave();
	return err;
}

static int write_workers(struct pt_results *results)
{
	struct pt_region_report report = { &process.settings, results, results->tables,
					   .is_final = true };

	if (start_once() || results->plan_id != process.settings.plan_id)
		return -EINVAL;
	for (const struct pt_region_table *table = results->tables; table; table = table->next)
		if (table->nr_words != process.nr_words)
			return -EINVAL;
	/* If that fails, it has said why. */
	pt_region_output(&report);
	return 0;
}

int pmutab_region_flush(void)
{
	int cancellation, err = lock(&cancellation);

	if (err)
		return err;
	if (!process.finished) {
		pt_workers_collect(write_workers, false);
		err = process.err ? start_once() : write_own(false);
	}
	unlock(cancellation);
	return err;
}

static __attribute__((__constructor__(OUTERMOST))) void loaded(void)
{
	init_lock();
	clock_gettime(CLOCK_REALTIME_COARSE, &process.settings.load_time);
	dl_iterate_phdr(find_constants, &process.constants);
	pthread_atfork(before_fork, in_parent, in_child);
}

/*
 * This may be the dlclose() of a plugin that holds the static library, after which the program goes
 * on. Or it is the exit, and other threads may yet look at their struct pt_thread, which so stays.
 */
static void release_everything(void)
{
	bool all_stopped = true;

	if (process.started && !process.err)
		pthread_key_delete(process.key);
	for (struct pt_thread *thread = own.threads; thread; thread = thread->next)
		all_stopped &= thread->is_stopped;
	if (!all_stopped)
		return;
	for (struct pt_thread *thread = own.threads; thread; thread = thread->next)
		pt_region_counters_close(&thread->counters);
	pt_team_close();
	if (own.results)
		pt_region_tables_free(own.results->tables);
	__atomic_store_n(&own.results, NULL, __ATOMIC_RELEASE);
	pt_region_settings_free(&process.settings);
	if (!own.threads || !process.parent)
		pt_workers_unshare();
}

/* Later than atexit() handlers and the destructors of C++, which may still end regions. */
static __attribute__((__destructor__(OUTERMOST))) void unloaded(void)
{
	int cancellation;

	/* After _Fork() or clone(), the results are still the parent's. */
	if (process.pid != getpid() || lock(&cancellation))
		return;
	__atomic_store_n(&process.finished, true, __ATOMIC_SEQ_CST);
	write_own(true);
	pt_workers_collect(write_workers, true);
	release_everything();
	unlock(cancellation);
}
