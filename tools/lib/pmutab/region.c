// SPDX-License-Identifier: LGPL-2.1-only
/*
 * Regions. Each thread has counters that never stop, and a region adds up the differences between
 * the snapshots at its begins and ends. Threads share nothing until the report at exit.
 */
#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>

#include <pmutab/region.h>

#include "escape.h"
#include "reader.h"
#include "region_report.h"
#include "request.h"

#define DEFAULT_EVENTS "task-clock,page-faults,cycles,instructions,branches,branch-misses"
#define MAX_DEPTH 4096
#define RECENT_SLOTS 256
/* Threads that end after this many share one table, so that memory stays bounded. */
#define MAX_ENDED_THREADS 4096
#define CLAIM_TIMEOUT (2 * PT_NSEC_PER_SEC)

#define slow_path __attribute__((__noinline__, __cold__))

struct thread {
	/* Set while it is in a call, and for good once the report has taken its results. */
	bool busy;
	unsigned int depth; /* may pass MAX_DEPTH */
	struct pt_reader reader;
	uint64_t *snapshot;
	struct pt_region_table *table;
	struct pt_region *recent[RECENT_SLOTS]; /* by the address that a name last had */
	struct pt_region *open[MAX_DEPTH];

	struct pt_counters counters;
	struct pt_arena arena;
	struct thread *next;
};

static struct {
	pthread_mutex_t lock;
	pthread_key_t key;
	pid_t loaded_by;
	bool started, finished, in_child;
	int err; /* of the start, with its message */
	const char *message;

	struct pt_arena arena;
	struct pt_plan plan;
	struct pt_counters layout;
	struct pt_region_output output;
	struct thread *threads; /* those that are alive */
	struct pt_region_table *first_table, *last_table, *shared_table;
	int nr_ended;
} process = { .lock = PTHREAD_MUTEX_INITIALIZER };

static __thread struct thread *current;

static const pid_t calling_thread;
static const struct pt_target own_thread = { .tids = &calling_thread, .nr_tids = 1 };

/* The child has the parent's descriptors but not its mapped pages, and must use neither. */
static void leave_to_parent(void)
{
	process.in_child = true;
	current = NULL;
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

static void free_thread(struct thread *thread)
{
	pt_reader_unmap(&thread->reader);
	pt_counters_close(&thread->counters);
	pt_arena_free(&thread->arena);
	free(thread);
}

static void thread_ended(void *data)
{
	struct thread *thread = data, **link = &process.threads;

	if (process.in_child)
		return;
	current = NULL;
	pthread_mutex_lock(&process.lock);
	while (*link != thread)
		link = &(*link)->next;
	*link = thread->next;
	if (!process.finished)
		keep_results(thread->table);
	pthread_mutex_unlock(&process.lock);
	free_thread(thread);
}

static const char *setting(const char *name)
{
	const char *value = secure_getenv(name);

	return value && *value ? value : NULL;
}

static int start(void)
{
	const char *events = setting("PMUTAB_EVENTS"), *metrics = setting("PMUTAB_METRICS");
	struct pmutab_catalog *catalog;
	int err;

	err = pt_region_output_init(&process.output, &process.arena, getpid() != process.loaded_by);
	if (!err)
		err = pmutab_catalog_open(NULL, &catalog);
	if (err)
		return err;
	pt_plan_init(&process.plan, catalog);
	err = pt_plan_request(&process.plan, events || metrics ? events : DEFAULT_EVENTS, metrics,
			      true);
	if (err)
		return err;
	pt_plan_allow_user_reads(&process.plan);
	err = pt_schedule(&process.plan, &own_thread, PT_SCHEDULE_ONE_GROUP);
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
static int open_thread(struct thread *thread)
{
	struct pt_region_table *table = thread->table;
	int err = pt_counters_init(&thread->counters, &process.plan, &own_thread, 0);

	if (err < 0)
		return err;
	if (pt_counters_open(&thread->counters) || pt_counters_enable(&thread->counters, true)) {
		table->failure = pt_strdup(&table->arena, pmutab_error()) ?: "out of memory";
		pt_counters_close(&thread->counters);
	}
	share_refusals(&thread->counters);
	err = pt_reader_init(&thread->reader, &thread->arena,
			     table->failure ? &process.layout : &thread->counters);
	if (err)
		return err;
	pt_reader_map(&thread->reader, &thread->arena, &thread->counters);
	table->nr_words = thread->reader.nr_words;
	table->tid = gettid();
	prctl(PR_GET_NAME, table->comm);
	thread->snapshot = pt_alloc(&thread->arena, table->nr_words, sizeof(uint64_t));
	if (!thread->snapshot || pthread_setspecific(process.key, thread))
		return pt_nomem();
	return 0;
}

static int add_thread(void)
{
	struct pt_region_table *table = calloc(1, sizeof(*table));
	struct thread *thread = calloc(1, sizeof(*thread));
	int err;

	if (!table || !thread) {
		free(table);
		free(thread);
		return pt_nomem();
	}
	thread->table = table;
	err = open_thread(thread);
	if (err) {
		free_table(table);
		free_thread(thread);
		return err;
	}
	thread->next = process.threads;
	process.threads = thread;
	current = thread;
	return 0;
}

static slow_path int attach(void)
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

pt_inline bool claim(struct thread *thread)
{
	return !__atomic_exchange_n(&thread->busy, true, __ATOMIC_ACQUIRE);
}

pt_inline int release(struct thread *thread, int result)
{
	__atomic_store_n(&thread->busy, false, __ATOMIC_RELEASE);
	return result;
}

/* Takes over a call that did not get as far as claiming its thread. */
static slow_path int enter_slowly(int (*call)(const char *), const char *name)
{
	if (!name)
		return pt_fail(-EINVAL, "a region needs a name");
	if (current)
		return pt_fail(-EBUSY,
			       "the program is exiting, or a signal interrupted a region call");
	return attach() ?: call(name);
}

static slow_path int fail_unread(const struct thread *thread, struct pt_region *region)
{
	region->faults |= PT_REGION_UNREAD;
	return pt_fail(-EIO, "%s", thread->table->failure ?: "the kernel gave no counts");
}

static slow_path int fail_too_deep(void)
{
	return pt_fail(-EOVERFLOW, "regions are nested more than %d deep", MAX_DEPTH);
}

pt_inline struct pt_region **recent_slot(struct thread *thread, const char *name)
{
	uintptr_t address = (uintptr_t)name;

	return &thread->recent[(address ^ address / RECENT_SLOTS) % RECENT_SLOTS];
}

pt_inline int begin(struct thread *thread, const char *name)
{
	struct pt_region **recent = recent_slot(thread, name), *region = *recent;

	/* The caller may have put another name at the same address. */
	if (pt_unlikely(!region || strcmp(region->name, name) != 0)) {
		int err = pt_region_find(thread->table, name, recent);

		if (err)
			return err;
		region = *recent;
	}
	if (pt_unlikely(thread->depth++ >= MAX_DEPTH))
		return fail_too_deep();
	thread->open[thread->depth - 1] = region;
	if (pt_unlikely(region->depth++))
		return 0;
	if (pt_unlikely(pt_reader_read(&thread->reader, region->words, true) < 0))
		return fail_unread(thread, region);
	region->words[PT_WORD_CLOCK] = pt_region_clock();
	return 0;
}

int pmutab_region_begin(const char *name)
{
	struct thread *thread = current;

	if (pt_unlikely(!thread || !name || !claim(thread)))
		return enter_slowly(pmutab_region_begin, name);
	return release(thread, begin(thread, name));
}

static slow_path int fail_to_end(struct thread *thread, const char *name)
{
	struct pt_region *region;

	if (thread->depth > MAX_DEPTH) {
		thread->depth--;
		return fail_too_deep();
	}
	if (!pt_region_find(thread->table, name, &region))
		region->faults |= PT_REGION_STRAY_END;
	if (!thread->depth)
		return pt_fail(-EINVAL, "cannot end region '%s': this thread has none open", name);
	return pt_fail(-EINVAL, "cannot end region '%s': the innermost is '%s'", name,
		       thread->open[thread->depth - 1]->name);
}

pt_inline int end(struct thread *thread, const char *name)
{
	unsigned int top = thread->depth - 1;
	uint64_t *now = thread->snapshot, *then, *total;
	struct pt_region *region;
	int nr_words;

	if (pt_unlikely(top >= MAX_DEPTH))
		return fail_to_end(thread, name);
	region = thread->open[top];
	if (pt_unlikely(strcmp(region->name, name) != 0))
		return fail_to_end(thread, name);
	thread->depth = top;
	if (pt_unlikely(--region->depth)) {
		region->ends++;
		return 0;
	}
	region->calls = ++region->ends;
	if (pt_unlikely(pt_reader_read(&thread->reader, now, true) < 0))
		return fail_unread(thread, region);
	now[PT_WORD_CLOCK] = pt_region_clock();
	nr_words = thread->reader.nr_words;
	then = region->words;
	total = then + nr_words;
	for (int i = 0; i < nr_words; i++)
		total[i] += now[i] - then[i];
	return 0;
}

int pmutab_region_end(const char *name)
{
	struct thread *thread = current;

	if (pt_unlikely(!thread || !name || !claim(thread)))
		return enter_slowly(pmutab_region_end, name);
	return release(thread, end(thread, name));
}

/* A thread that a signal handler took out of a call never releases itself. */
static void stop_thread(struct thread *thread, uint64_t deadline)
{
	while (!claim(thread) && thread != current && pt_now() < deadline)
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

	for (struct thread *thread = process.threads; thread; thread = thread->next) {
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

static __attribute__((__constructor__)) void loaded(void)
{
	process.loaded_by = getpid();
}

/* Later than atexit() handlers and the destructors of C++, which may still end regions. */
static __attribute__((__destructor__)) void exiting(void)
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
