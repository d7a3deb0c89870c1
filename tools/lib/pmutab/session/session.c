// SPDX-License-Identifier: LGPL-2.1-only
/* The life of a session: its passes, starts, stops and reads. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/syscall.h"
#include "session/exec_watch.h"
#include "session/session.h"

#define LAST_FLAG PMUTAB_SESSION_ONLY_UNCORE
/* A process's CPU time covers its start and end, which no counter sees, but never this much more. */
#define UNSEEN_FACTOR 2
#define UNSEEN_NSEC (100 * PT_NSEC_PER_MSEC)

__thread pid_t pt_known_tid;

static void forget_tid(void)
{
	pt_known_tid = 0;
}

static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, forget_tid);
}

pid_t pt_own_tid(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	if (!pt_known_tid) {
		pthread_once(&once, watch_forks);
		pt_known_tid = gettid();
	}
	return pt_known_tid;
}

int pmutab_session_new(const struct pmutab_plan *plan, const struct pmutab_session_opts *user_opts,
		       struct pmutab_session **made)
{
	struct pmutab_session_opts opts;
	struct pmutab_session *session;
	int err = pt_copy_opts(&opts, sizeof(opts), user_opts);

	*made = NULL;
	if (err)
		return err;
	if (opts.flags >= 2 * (uint64_t)LAST_FLAG)
		return pt_fail(-EINVAL, "a flag is set that is newer than this library");
	session = calloc(1, sizeof(*session));
	if (!session)
		return pt_nomem();
	session->plan = plan;
	session->owner = getpid();
	session->reserve = opts.reserve;
	session->passes = pt_alloc(&session->arena, plan->info.nr_passes, sizeof(*session->passes));
	err = session->passes ? pt_session_aim(session, &opts) : -ENOMEM;
	if (err)
		pmutab_session_free(session);
	else
		*made = session;
	return err;
}

void pmutab_session_close(struct pmutab_session *session)
{
	if (!session->counters)
		return;
	/* A forked child gets the descriptors, but not the pages that were mapped from them. */
	if (session->owner == getpid()) {
		pt_reader_unmap(&session->reader);
		pt_exec_watch_close(session->watch);
	}
	pt_counters_close(session->counters);
	session->watch = NULL;
	session->words = NULL;
	session->shortcut = NULL;
	session->reader = (struct pt_reader){};
	session->counters = NULL;
	session->on = false;
}

static void forget_passes(struct pmutab_session *session)
{
	pmutab_session_close(session);
	while (session->nr_opened)
		pt_counters_free(&session->passes[--session->nr_opened]);
	session->first_pass_time = 0;
}

void pmutab_session_free(struct pmutab_session *session)
{
	if (!session)
		return;
	forget_passes(session);
	pmutab_rows_free(session->rows);
	free(session->tids);
	pt_pool_free(&session->reasons);
	pt_arena_free(&session->arena);
	free(session);
}

/* A child shares the descriptors, so its ioctl would start or stop the parent's counters. */
int pt_session_check_owner(const struct pmutab_session *session)
{
	if (session->owner != getpid())
		return pt_fail(-ECHILD,
			       "the counters belong to the parent; a child must open its own");
	return 0;
}

static int prepare_user_reads(struct pmutab_session *session)
{
	struct pt_counters *counters = session->counters;
	const struct pt_target *target = &session->target;
	int err;

	if (target->cpus || target->nr_tids != 1 || *target->tids ||
	    target->flags & PMUTAB_SESSION_INHERIT)
		return 0;
	err = pt_reader_init(&session->reader, &counters->arena, counters);
	if (err)
		return err;
	if (session->plan->user_reads)
		pt_reader_map(&session->reader, &counters->arena, counters);
	session->reader_tid = pt_own_tid();
	session->words = pt_alloc(&counters->arena, session->reader.nr_words, sizeof(uint64_t));
	return session->words ? 0 : -ENOMEM;
}

static int open_counters(struct pmutab_session *session, int pass)
{
	struct pt_counters *counters = &session->passes[pass];
	int ret = pt_counters_init(counters, session->plan, &session->target, pass);

	if (ret < 0)
		return ret;
	session->counters = counters;
	counters->interrupts = session->interrupts;
	ret = session->reserve ? session->reserve(ret) : 0;
	ret = ret ?: pt_counters_open(counters) ?: prepare_user_reads(session);
	ret = ret ?: pt_session_request_signals(session);
	if (ret) {
		pmutab_session_close(session);
		pt_counters_free(counters);
		return ret;
	}
	session->watch = pt_exec_watch_open(counters);
	if (!pass && session->target.flags & PMUTAB_SESSION_INHERIT)
		pt_session_check_threads(session);
	session->nr_opened++;
	return 0;
}

int pmutab_session_open(struct pmutab_session *session, int pass, pid_t thread)
{
	int err = pt_session_check_owner(session);

	if (err)
		return err;
	if (pass && (pass != session->nr_opened || pass >= session->plan->info.nr_passes))
		return pt_fail(-EINVAL, "pass %d is not the next of the plan's %d passes", pass,
			       session->plan->info.nr_passes);
	if (thread && session->target.nr_tids != 1)
		return pt_fail(-EINVAL, "only a session with one thread can be given another");
	pmutab_session_close(session);
	if (!pass)
		forget_passes(session);
	if (thread)
		*session->tids = thread;
	session->time_on = 0;
	session->time_on_at_read = 0;
	session->time_on_at_mark = 0;
	session->first_start = 0;
	session->has_usage = false;
	return open_counters(session, pass);
}

static void advance_clock(struct pmutab_session *session)
{
	uint64_t now = pt_now();

	if (session->on)
		session->time_on += now - session->clock;
	session->clock = now;
}

static int switch_counters(struct pmutab_session *session, bool on)
{
	int err = session->counters ? pt_session_check_owner(session) :
				      pmutab_session_open(session, 0, 0);
	struct pt_counters *counters = session->counters;

	if (err)
		return err;
	if (on)
		advance_clock(session);
	if (!session->target.nr_tids || !pt_counters_have(counters, PMUTAB_SESSION_KEEP_RUNNING)) {
		err = pt_counters_enable(counters, on);
	} else {
		err = pt_counters_pause(counters, !on);
		if (!err && !counters->enabled)
			err = pt_counters_enable(counters, true);
	}
	if (!on)
		advance_clock(session);
	session->on = on;
	counters->was_stopped |= !on;
	session->first_start = session->first_start ?: session->clock;
	return err;
}

int pmutab_session_start(struct pmutab_session *session)
{
	return switch_counters(session, true);
}

int pmutab_session_stop(struct pmutab_session *session)
{
	return switch_counters(session, false);
}

void pmutab_session_set_usage(struct pmutab_session *session, const struct rusage *usage)
{
	session->usage = *usage;
	session->has_usage = true;
}

/* The exec watch remembers only the last few programs. This notices a long one before them. */
static bool missed_most_time(const struct pmutab_session *session)
{
	const uint64_t needed = PMUTAB_SESSION_INHERIT | PMUTAB_SESSION_ON_EXEC;
	const struct pt_counters *counters = session->counters;
	const struct pt_group *group;
	uint64_t counted = 0;

	if (!session->has_usage || (session->target.flags & needed) != needed ||
	    counters->was_stopped)
		return false;
	pt_for_each(group, counters->groups, counters->nr_groups)
		if (group->tid >= 0 && group->now->enabled > counted)
			counted = group->now->enabled;
	return counted &&
	       pt_nanoseconds(&session->usage.ru_utime) + pt_nanoseconds(&session->usage.ru_stime) >
		       UNSEEN_FACTOR * counted + UNSEEN_NSEC;
}

static void look_for_detached_threads(struct pmutab_session *session)
{
	struct pt_counters *counters = session->counters;

	if (session->watch && !counters->detached && session->owner == getpid())
		counters->detached = pt_exec_watch_check(session->watch, &session->reasons);
	if (!counters->detached && missed_most_time(session))
		counters->detached =
			"the counters saw less than half of the command's CPU time; the kernel stops them in set-id programs";
}

int pmutab_session_read(struct pmutab_session *session)
{
	struct pt_counters *counters = session->counters;
	int calls = -1, err;

	if (!counters)
		return pt_fail(-EBADF, "the session has no open counters to read");
	advance_clock(session);
	session->time_on_at_read = session->time_on;
	if (session->nr_opened == 1)
		session->first_pass_time = session->time_on;
	if (session->words && !pt_counters_have(counters, PMUTAB_SESSION_KEEP_RUNNING))
		calls = pt_reader_read(&session->reader, session->words,
				       pt_own_tid() == session->reader_tid, session->clock);
	session->in_user_space = !calls && counters->nr_groups;
	if (calls >= 0) {
		pt_reader_unpack(counters, session->words);
		return 0;
	}
	err = pt_counters_read(counters);
	look_for_detached_threads(session);
	if (session->lacks_cpus)
		pt_session_check_cpus(session);
	return err;
}

void pmutab_session_mark(struct pmutab_session *session)
{
	if (session->nr_opened)
		pt_counters_mark(&session->passes[session->nr_opened - 1]);
	session->time_on_at_mark = session->time_on_at_read;
}

uint64_t pmutab_session_clock(const struct pmutab_session *session)
{
	return session->clock;
}
