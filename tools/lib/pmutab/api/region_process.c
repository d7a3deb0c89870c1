// SPDX-License-Identifier: LGPL-2.1-only
/* The life of the regions: the first call, threads that start and end, fork and exit. */
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "api/region_plan.h"
#include "api/region_report.h"
#include "api/region_thread.h"
#include "base/escape.h"

/* Threads that end after this many share one table, so that memory stays bounded. */
#define MAX_ENDED_THREADS 4096
/* In a static link, this puts ours before the program's constructors and after its destructors. */
#define OUTERMOST 101
#define CLAIM_TIMEOUT (2 * PT_NSEC_PER_SEC)

static struct {
	pthread_mutex_t lock;
	pthread_key_t key;
	pid_t loaded_by;
	bool started, finished, in_child;
	int err; /* of the start, with its message */
	const char *message;

	struct pt_arena arena;
	struct pmutab_plan plan;
	struct pt_counters layout;
	struct pt_region_output output;
	struct pt_address_range constants;
	struct pt_thread *threads; /* those that are alive */
	struct pt_region_table *first_table, *last_table, *shared_table;
	int nr_ended;
} process;

__thread struct pt_thread *pt_current;

static const pid_t calling_thread;
static const struct pt_target own_thread = { .tids = &calling_thread, .nr_tids = 1 };

/* The child has the parent's descriptors but not its mapped pages, and must use neither. */
static void leave_to_parent(void)
{
	process.in_child = true;
	pt_current = NULL;
}

static void append_table(struct pt_region_table *table)
{
	*(process.last_table ? &process.last_table->next : &process.first_table) = table;
	process.last_table = table;
}

static void free_table(struct pt_region_table *table)
{
	if (table)
		pt_region_table_free(table);
	free(table);
}

static void keep_results(struct pt_region_table *table)
{
	if (++process.nr_ended < MAX_ENDED_THREADS || table->failure) {
		append_table(table);
	} else if (!process.shared_table) {
		table->tid = 0;
		process.shared_table = table;
		append_table(table);
	} else {
		if (pt_region_table_fold(process.shared_table, table))
			process.shared_table->failure = "memory ran out";
		free_table(table);
	}
}

static void free_thread(struct pt_thread *thread)
{
	pt_reader_unmap(&thread->reader);
	pt_counters_free(&thread->counters);
	pt_arena_free(&thread->arena);
	free(thread);
}

static void thread_ended(void *data)
{
	struct pt_thread *thread = data, **link = &process.threads;

	if (process.in_child)
		return;
	pt_current = NULL;
	pthread_mutex_lock(&process.lock);
	while (*link != thread)
		link = &(*link)->next;
	*link = thread->next;
	if (!process.finished)
		keep_results(thread->table);
	pthread_mutex_unlock(&process.lock);
	free_thread(thread);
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

static int start(void)
{
	int err = pt_region_output_init(&process.output, &process.arena,
					getpid() != process.loaded_by);

	err = err ?: pt_region_plan(&process.plan);
	if (err)
		return err;
	pt_plan_allow_user_reads(&process.plan);
	err = pt_schedule(&process.plan, &own_thread, PMUTAB_REQUEST_ONE_GROUP);
	if (err >= 0)
		err = pt_plan_freeze(&process.plan);
	if (err >= 0)
		err = pt_counters_init(&process.layout, &process.plan, &own_thread, 0);
	if (err < 0)
		return err;
	err = pthread_key_create(&process.key, thread_ended);
	return err ? pt_fail(-err, "the program has used up all keys for thread-local data") : 0;
}

static void start_once(void)
{
	pthread_atfork(NULL, NULL, leave_to_parent);
	dl_iterate_phdr(find_constants, &process.constants);
	pthread_mutex_lock(&process.lock);
	process.err = start();
	if (process.err)
		process.message = pt_strdup(&process.arena, pmutab_error()) ?: "out of memory";
	process.started = true;
	pthread_mutex_unlock(&process.lock);
}

/* A refused event's place is taken by one that stays at zero, which must not pass for a count. */
static void share_refusals(const struct pt_counters *counters)
{
	for (int i = 0; i < counters->nr_groups; i++)
		for (int j = 0; j < counters->groups[i].nr_members; j++)
			if (counters->groups[i].refusals[j])
				process.layout.groups[i].refusals[j] =
					counters->groups[i].refusals[j];
}

/* A thread whose counters do not open still keeps its regions, so that the totals can say so. */
static int open_thread(struct pt_thread *thread)
{
	struct pt_region_table *table = thread->table;
	int err = pt_counters_init(&thread->counters, &process.plan, &own_thread, 0);

	if (err < 0)
		return err;
	if (pt_counters_open(&thread->counters) || pt_counters_enable(&thread->counters, true)) {
		table->failure = pt_strdup(&table->arena, pmutab_error()) ?: "out of memory";
		pt_counters_free(&thread->counters);
	}
	share_refusals(&thread->counters);
	err = pt_reader_init(&thread->reader, &thread->arena,
			     table->failure ? &process.layout : &thread->counters);
	if (err)
		return err;
	if (pt_reader_map(&thread->reader, &thread->arena, &thread->counters) &&
	    thread->counters.nr_groups == 1)
		thread->pages = thread->reader.groups->pages;
	table->nr_words = thread->reader.nr_words + thread->reader.nr_words % 2;
	table->tid = gettid();
	prctl(PR_GET_NAME, table->comm);
	thread->snapshot_size = table->nr_words * sizeof(uint64_t);
	thread->snapshot = pt_alloc(&thread->arena, 1, thread->snapshot_size);
	if (!thread->snapshot || pthread_setspecific(process.key, thread))
		return pt_nomem();
	return 0;
}

static int add_thread(void)
{
	struct pt_region_table *table = calloc(1, sizeof(*table));
	struct pt_thread *thread = calloc(1, sizeof(*thread));
	int err;

	if (!table || !thread) {
		free(table);
		free(thread);
		return pt_nomem();
	}
	thread->table = table;
	thread->guess = &thread->first_guess;
	thread->constants = process.constants;
	err = open_thread(thread);
	if (err) {
		free_table(table);
		free_thread(thread);
		return err;
	}
	thread->next = process.threads;
	process.threads = thread;
	pt_current = thread;
	return 0;
}

int pt_region_attach(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	int err, cancellation;

	if (process.in_child)
		return pt_fail(-ECHILD, "a forked child does not count its parent's regions");
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
	pthread_once(&once, start_once);
	pthread_mutex_lock(&process.lock);
	if (process.err)
		err = pt_fail(process.err, "%s", process.message);
	else if (process.finished)
		err = pt_fail(-EBUSY, "the regions' results have been written");
	else
		err = add_thread();
	pthread_mutex_unlock(&process.lock);
	pthread_setcancelstate(cancellation, NULL);
	return err;
}

/* A thread that a signal handler took out of a call never releases itself. */
static void stop_thread(struct pt_thread *thread, uint64_t deadline)
{
	while (!pt_thread_claim(thread) && thread != pt_current && pt_now() < deadline)
		nanosleep(&(struct timespec){ .tv_nsec = PT_NSEC_PER_MSEC / 10 }, NULL);
}

static void print_problem(const char *message)
{
	struct pt_strbuf line = {};

	pt_buf_puts(&line, "pmutab regions: ");
	pt_escape_terminal(&line, message);
	pt_buf_putc(&line, '\n');
	pt_buf_write(&line, stderr);
	pt_buf_free(&line);
}

static int write_file(const struct pt_region_output *output)
{
	FILE *stream = fopen(output->path, output->append ? "ae" : "we");
	int err;

	if (!stream)
		return pt_fail_errno("cannot write %s", output->path);
	err = pt_region_report(output, stream, &process.layout, process.first_table);
	if (fclose(stream) && !err)
		return pt_fail_errno("cannot write %s", output->path);
	return err ? pt_fail_within(err, "%s", output->path) : 0;
}

static void write_results(void)
{
	uint64_t deadline = pt_now() + CLAIM_TIMEOUT;
	struct pt_region_output *output = &process.output;

	for (struct pt_thread *thread = process.threads; thread; thread = thread->next) {
		stop_thread(thread, deadline);
		thread->table->next = process.first_table;
		process.first_table = thread->table;
	}
	if (output->path) {
		if (!write_file(output))
			return;
		/* A long job's results are not lost to a mistyped folder. */
		print_problem(pmutab_error());
	}
	if (pt_region_report(output, stderr, &process.layout, process.first_table))
		print_problem(pmutab_error());
}

static __attribute__((__constructor__(OUTERMOST))) void loaded(void)
{
	pthread_mutex_init(&process.lock, NULL);
	process.loaded_by = getpid();
}

/* Later than atexit() handlers and the destructors of C++, which may still end regions. */
static __attribute__((__destructor__(OUTERMOST))) void exiting(void)
{
	if (process.in_child)
		return;
	pthread_mutex_lock(&process.lock);
	process.finished = true;
	if (process.started && process.output.pid == getpid()) {
		if (process.err)
			print_problem(process.message);
		else
			write_results();
	}
	pthread_mutex_unlock(&process.lock);
}
