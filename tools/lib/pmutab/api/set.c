// SPDX-License-Identifier: LGPL-2.1-only
/* The public sets of events and metrics. */
#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#include "api/request.h"
#include "base/syscall.h"
#include "base/tasks.h"
#include "counters/reader.h"

#define KNOWN_FLAGS (PMUTAB_RATIOS | PMUTAB_INHERIT | PMUTAB_START_ON_EXEC | PMUTAB_NO_USER_READS)

struct pmutab_set {
	struct pmutab_catalog *own_catalog;
	struct pt_arena arena;
	struct pt_plan plan;
	struct pt_target target;
	struct pt_cpulist cpus;
	struct pt_counters counters;
	struct pt_tally tally;
	struct pmutab_value *values;
	int nr_values, id;

	pid_t owner; /* the process that opened it */
	uint64_t started; /* 0 while stopped */
	uint64_t elapsed; /* before that */

	/* Only for a set that its own thread can read in user space; else @snapshot is NULL. */
	struct pt_reader reader;
	uint64_t *snapshot, *baseline;
	bool in_user_space;
};

/* The id of this thread, without a system call for every read. */
static __thread pid_t known_tid;

static void forget_tid(void)
{
	known_tid = 0;
}

static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, forget_tid);
}

static pid_t own_tid(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	if (!known_tid) {
		pthread_once(&once, watch_forks);
		known_tid = gettid();
	}
	return known_tid;
}

static int target_process(struct pmutab_set *set, pid_t pid)
{
	pid_t *tids;
	int nr = pt_list_threads(&set->arena, pid, &tids);

	if (nr < 0)
		return nr;
	set->target.tids = tids;
	set->target.nr_tids = nr;
	set->target.inherit = true;
	return 0;
}

static int target_thread(struct pmutab_set *set, pid_t tid)
{
	if (tid && sched_getscheduler(tid) < 0 && errno == ESRCH)
		return pt_fail(-ESRCH, "there is no thread %d", tid);
	set->id = tid == own_tid() ? 0 : tid;
	set->target.tids = &set->id;
	set->target.nr_tids = 1;
	return 0;
}

static int target_cpu(struct pmutab_set *set, int cpu)
{
	struct pt_cpulist online;
	int err;

	if (set->target.inherit || set->target.on_exec)
		return pt_fail(-EINVAL, "a CPU has no children to follow and no exec to wait for");
	err = pt_cpulist_online(&set->arena, NULL, &online);
	if (err)
		return err;
	if (!pt_cpulist_has(&online, cpu))
		return pt_fail(-ENODEV, "CPU %d is not online", cpu);
	set->id = cpu;
	set->cpus = (struct pt_cpulist){ .cpus = &set->id, .nr = 1 };
	set->target.cpus = &set->cpus;
	return 0;
}

static int choose_target(struct pmutab_set *set, const struct pmutab_set_opts *opts)
{
	if (opts->id < 0)
		return pt_fail(-EINVAL, "%d is no thread, process or CPU", opts->id);
	set->target.inherit = opts->flags & PMUTAB_INHERIT;
	set->target.on_exec = opts->flags & PMUTAB_START_ON_EXEC;
	switch (opts->target) {
	case PMUTAB_THREAD:
		return target_thread(set, opts->id);
	case PMUTAB_PROCESS:
		return target_process(set, opts->id ?: set->owner);
	case PMUTAB_CPU:
		return target_cpu(set, opts->id);
	default:
		return pt_fail(-EINVAL, "%u is not a kind of target", opts->target);
	}
}

static int prepare_user_reads(struct pmutab_set *set)
{
	int err = pt_reader_init(&set->reader, &set->arena, &set->counters);

	if (err || !pt_reader_map(&set->reader, &set->arena, &set->counters))
		return err;
	set->id = own_tid();
	set->baseline = pt_alloc(&set->arena, set->reader.nr_words, sizeof(uint64_t));
	set->snapshot = pt_alloc(&set->arena, set->reader.nr_words, sizeof(uint64_t));
	return set->baseline && set->snapshot ? 0 : -ENOMEM;
}

static int open_counters(struct pmutab_set *set, const struct pmutab_set_opts *opts)
{
	bool user_reads = opts->target == PMUTAB_THREAD && !set->id &&
			  !(opts->flags & (PMUTAB_INHERIT | PMUTAB_NO_USER_READS));
	int err;

	if (user_reads)
		pt_plan_allow_user_reads(&set->plan);
	err = pt_schedule(&set->plan, &set->target, PT_SCHEDULE_ONE_GROUP);
	if (err >= 0)
		err = pt_counters_init(&set->counters, &set->plan, &set->target, 0);
	if (err >= 0)
		err = pt_counters_open(&set->counters);
	if (!err && user_reads)
		err = prepare_user_reads(set);
	return err;
}

static void count_value(struct pmutab_value *value, const struct pt_event *event,
			const struct pt_count *count)
{
	*value = (struct pmutab_value){
		.name = event->name,
		.unit = event->unit,
		.reason = count->reason,
		.note = event->note,
		.value = pt_has_value(count->state) ? count->value : NAN,
		.coverage = pt_has_value(count->state) ? pt_coverage(&count->sum) : 0,
		.raw = count->sum.raw,
		.enabled = count->sum.enabled,
		.running = count->sum.running,
		.state = count->state,
	};
}

static void metric_value(struct pmutab_value *value, const struct pt_metric *metric,
			 const struct pt_value *result)
{
	*value = (struct pmutab_value){
		.name = metric->name,
		.unit = metric->unit,
		.reason = result->reason,
		.value = pt_has_value(result->state) ? result->value : NAN,
		.coverage = pt_has_value(result->state) ? result->coverage : 0,
		.state = result->state,
		.is_metric = 1,
	};
}

/* What another kind of core or another CPU would count keeps its index, so it needs a state. */
static void mark_absent(struct pmutab_value *value)
{
	value->state = value->is_metric ? PMUTAB_UNDEFINED : PMUTAB_UNSUPPORTED;
	value->reason = "its PMU does not count on this target";
	value->value = NAN;
	value->coverage = 0;
}

static void update_values(struct pmutab_set *set)
{
	const struct pt_plan *plan = &set->plan;
	struct pmutab_value *value = set->values;
	struct pt_tally *tally = &set->tally;

	pt_tally_clear(tally);
	pt_counters_tally(&set->counters, NULL, !set->snapshot, tally);
	pt_tally_complete(tally, set->elapsed + (set->started ? pt_now() - set->started : 0));
	for (int i = 0; i < plan->events.nr; i++) {
		if (plan->events.items[i].hidden)
			continue;
		count_value(value, &plan->events.items[i], &tally->counts[i]);
		if (!tally->counts[i].sources)
			mark_absent(value);
		value++;
	}
	for (int i = 0; i < plan->nr_metrics; i++, value++) {
		metric_value(value, plan->metrics[i], &tally->values[i]);
		if (tally->values[i].absent)
			mark_absent(value);
	}
	set->nr_values = (int)(value - set->values);
}

static int build(struct pmutab_set *set, const struct pmutab_set_opts *opts)
{
	int err = choose_target(set, opts);

	if (!err && !opts->catalog)
		err = pmutab_catalog_open(NULL, &set->own_catalog);
	if (err)
		return err;
	pt_plan_init(&set->plan, opts->catalog ?: set->own_catalog);
	set->plan.system_wide = opts->target == PMUTAB_CPU;
	err = pt_plan_request(&set->plan, opts->events, opts->metrics, opts->flags & PMUTAB_RATIOS);
	if (!err)
		err = open_counters(set, opts);
	if (!err)
		err = pt_tally_init(&set->tally, &set->plan, &pt_whole_scope, 1);
	if (err)
		return err;
	set->values = pt_alloc(&set->arena, set->plan.events.nr + set->plan.nr_metrics,
			       sizeof(*set->values));
	if (!set->values)
		return -ENOMEM;
	update_values(set);
	if (!set->target.on_exec)
		return 0;
	/* This starts only what cannot wait for an exec. */
	set->started = pt_now();
	return pt_counters_enable(&set->counters, true);
}

int pmutab_set_open(const struct pmutab_set_opts *user_opts, struct pmutab_set **set)
{
	struct pmutab_set_opts opts;
	struct pmutab_set *fresh;
	int err = pt_copy_opts(&opts, sizeof(opts), user_opts);

	*set = NULL;
	if (err)
		return err;
	if (!opts.events && !opts.metrics)
		return pt_fail(-EINVAL, "a set needs events or metrics");
	if (opts.flags & ~(uint64_t)KNOWN_FLAGS)
		return pt_fail(-EINVAL, "a flag is set that is newer than this library");
	fresh = calloc(1, sizeof(*fresh));
	if (!fresh)
		return pt_nomem();
	fresh->owner = getpid();
	err = build(fresh, &opts);
	if (err)
		pmutab_set_close(fresh);
	else
		*set = fresh;
	return err;
}

void pmutab_set_close(struct pmutab_set *set)
{
	if (!set)
		return;
	if (set->owner == getpid())
		pt_reader_unmap(&set->reader);
	pt_counters_close(&set->counters);
	pt_tally_free(&set->tally);
	pt_plan_free(&set->plan);
	pt_arena_free(&set->arena);
	pmutab_catalog_close(set->own_catalog);
	free(set);
}

/* A child shares the descriptors, so its ioctl would start or stop the parent's counters. */
static int check_owner(const struct pmutab_set *set)
{
	if (set->owner != getpid())
		return pt_fail(-ECHILD, "the set belongs to the parent; a child must open its own");
	return 0;
}

int pmutab_set_start(struct pmutab_set *set)
{
	int err = check_owner(set);

	if (err)
		return err;
	if (!set->started)
		set->started = pt_now();
	return pt_counters_enable(&set->counters, true);
}

int pmutab_set_stop(struct pmutab_set *set)
{
	int err = check_owner(set) ?: pt_counters_enable(&set->counters, false);

	if (!err && set->started) {
		set->elapsed += pt_now() - set->started;
		set->started = 0;
	}
	return err;
}

static int take_snapshot(struct pmutab_set *set)
{
	int calls;

	if (!set->snapshot)
		return pt_counters_read(&set->counters);
	calls = pt_reader_read(&set->reader, set->snapshot, own_tid() == set->id);
	set->in_user_space = !calls;
	return calls < 0 ? pt_fail(-EIO, "the kernel gave no counts") : 0;
}

/* The kernel's own reset leaves the times running on, and they are needed for scaling. */
int pmutab_set_reset(struct pmutab_set *set)
{
	int err = check_owner(set) ?: take_snapshot(set);

	if (err)
		return err;
	if (set->snapshot)
		memcpy(set->baseline, set->snapshot, set->reader.nr_words * sizeof(uint64_t));
	else
		pt_counters_mark(&set->counters);
	set->elapsed = 0;
	if (set->started)
		set->started = pt_now();
	return 0;
}

int pmutab_set_read(struct pmutab_set *set)
{
	int err = take_snapshot(set);

	if (err)
		return err;
	if (set->snapshot) {
		for (int i = 0; i < set->reader.nr_words; i++)
			set->snapshot[i] -= set->baseline[i];
		pt_reader_unpack(&set->counters, set->snapshot);
	}
	update_values(set);
	return set->nr_values;
}

const struct pmutab_value *pmutab_set_value(const struct pmutab_set *set, int index)
{
	return index >= 0 && index < set->nr_values ? &set->values[index] : NULL;
}

int pmutab_set_was_read_in_user_space(const struct pmutab_set *set)
{
	return set->in_user_space;
}
