// SPDX-License-Identifier: LGPL-2.1-only
/* A session's CPUs and threads, and the scopes that their counts are summed into. */
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>

#include "base/sysroot.h"
#include "base/tasks.h"
#include "base/topology.h"
#include "rows/rows.h"
#include "session/session.h"

#define COMM_MAX 64

static int add_thread(struct pmutab_session *session, pid_t tid)
{
	pid_t *added = pt_append(&session->tids, &session->target.nr_tids);

	if (!added)
		return -ENOMEM;
	*added = tid;
	return 0;
}

static int compare_ids(const void *a, const void *b)
{
	return *(const pid_t *)a - *(const pid_t *)b;
}

static void drop_repeated_threads(struct pmutab_session *session)
{
	pid_t *tids = session->tids;
	int nr = 0;

	qsort(tids, session->target.nr_tids, sizeof(*tids), compare_ids);
	for (int i = 0; i < session->target.nr_tids; i++)
		if (!nr || tids[i] != tids[nr - 1])
			tids[nr++] = tids[i];
	session->target.nr_tids = nr;
}

/* Of several processes, one that has just ended adds nothing. */
static int choose_threads(struct pmutab_session *session, const struct pmutab_session_opts *opts)
{
	int err = 0;

	for (int i = 0; !err && i < opts->nr_threads; i++) {
		pid_t tid = opts->threads[i];

		if (tid && sched_getscheduler(tid) < 0 && errno != EPERM && errno != EACCES)
			return pt_fail(-ESRCH, "there is no thread %d", tid);
		err = add_thread(session,
				 tid && tid == pt_own_tid() && opts->nr_threads == 1 ? 0 : tid);
	}
	for (int i = 0; !err && i < opts->nr_processes; i++) {
		pid_t *tids;
		int nr = pt_list_threads(&session->arena, opts->processes[i] ?: session->owner,
					 &tids);

		if (nr == -ENOMEM || (nr < 0 && opts->nr_processes == 1))
			return nr;
		for (int j = 0; !err && j < nr; j++)
			err = add_thread(session, tids[j]);
	}
	if (err || !session->tids)
		return err ?: pt_fail(-ESRCH, "the threads to count have ended");
	drop_repeated_threads(session);
	return 0;
}

static int choose_cpus(struct pmutab_session *session, const struct pmutab_session_opts *opts)
{
	session->target.cpus = &session->cpus;
	if (!opts->nr_cpus)
		return pt_cpulist_choose(&session->arena, session->plan->catalog->root,
					 session->plan->info.cpus, &session->cpus);
	session->cpus.cpus = pt_alloc(&session->arena, opts->nr_cpus, sizeof(int));
	if (!session->cpus.cpus)
		return -ENOMEM;
	for (int i = 0; i < opts->nr_cpus; i++) {
		if (opts->cpus[i] < 0 || (i && opts->cpus[i] <= opts->cpus[i - 1]))
			return pt_fail(-EINVAL,
				       "a session's CPUs must be given in ascending order");
		session->cpus.cpus[session->cpus.nr++] = opts->cpus[i];
	}
	return 0;
}

int pt_session_aim(struct pmutab_session *session, const struct pmutab_session_opts *opts)
{
	bool named_threads = opts->nr_threads > 0 || opts->nr_processes > 0;
	bool on_cpus = !named_threads && (opts->nr_cpus > 0 || session->plan->info.cpus);
	int err = 0;

	if (on_cpus && opts->flags & PMUTAB_SESSION_ON_EXEC)
		return pt_fail(-EINVAL, "a CPU has no exec to wait for");
	if (opts->cgroup && !on_cpus)
		return pt_fail(-EINVAL, "a cgroup is counted on whole CPUs, not in threads");
	if (!on_cpus)
		err = named_threads ? choose_threads(session, opts) : add_thread(session, 0);
	if (!err && (on_cpus || opts->nr_cpus > 0))
		err = choose_cpus(session, opts);
	if (!err && opts->cgroup) {
		session->target.cgroup = pt_strdup(&session->arena, opts->cgroup);
		err = session->target.cgroup ? 0 : -ENOMEM;
	}
	session->target.tids = session->tids;
	session->target.flags = opts->flags;
	if (opts->nr_processes == 1 && !opts->nr_threads)
		session->process = *opts->processes ?: session->owner;
	session->lacks_cpus =
		on_cpus && session->plan->system_wide && !session->plan->catalog->root &&
		!(opts->flags & (PMUTAB_SESSION_NO_UNCORE | PMUTAB_SESSION_ONLY_UNCORE)) &&
		session->cpus.nr < get_nprocs_conf();
	return err;
}

/* Nothing tells whether a thread that came meanwhile has inherited the counters. */
void pt_session_check_threads(struct pmutab_session *session)
{
	struct pt_arena arena = { 0 };
	pid_t *tids;
	int nr = session->process ? pt_list_threads(&arena, session->process, &tids) : 0;

	for (int i = 0; i < nr; i++)
		if (!bsearch(&tids[i], session->tids, session->target.nr_tids, sizeof(pid_t),
			     compare_ids))
			session->incomplete =
				"a thread started while the counters were being opened, and may be missing";
	pt_arena_free(&arena);
}

void pt_session_check_cpus(struct pmutab_session *session)
{
	struct pt_arena arena = { 0 };
	struct pt_cpulist online;

	if (session->incomplete || pt_cpulist_online(&arena, NULL, &online))
		online.nr = 0;
	for (int i = 0; i < online.nr; i++)
		if (!pt_cpulist_has(&session->cpus, online.cpus[i]))
			session->incomplete =
				"a CPU came online after counting began, and is not counted";
	pt_arena_free(&arena);
}

static int thread_scopes(struct pmutab_session *session, struct pmutab_scope **scopes,
			 int *scope_of)
{
	const struct pt_target *target = &session->target;

	if (!target->nr_tids)
		return pt_fail(-EINVAL, "counts of whole CPUs cannot be shown by thread");
	*scopes = pt_alloc(&session->arena, target->nr_tids, sizeof(**scopes));
	for (int i = 0; *scopes && i < target->nr_tids; i++) {
		pid_t tid = target->tids[i] ?: pt_own_tid();
		char comm[COMM_MAX];

		if (pt_sys_read(NULL, comm, sizeof(comm), "/proc/%d/comm", tid) < 0)
			comm[0] = '\0';
		(*scopes)[i].at = PT_NOWHERE;
		(*scopes)[i].label = pt_sprintf(&session->arena, "%s-%d", comm, tid);
		if (!(*scopes)[i].label)
			return -ENOMEM;
	}
	for (int i = 0; i < pt_target_places(target); i++)
		scope_of[i] = i / (session->cpus.nr ?: 1);
	return *scopes ? target->nr_tids : -ENOMEM;
}

static int cpu_scopes(struct pmutab_session *session, enum pmutab_aggregation mode,
		      struct pmutab_scope **scopes, int *scope_of)
{
	int nr_cpus = session->cpus.nr ?: 1, nr_scopes;
	struct pmutab_location *places = pt_alloc(&session->arena, nr_cpus, sizeof(*places));

	if (!places)
		return -ENOMEM;
	if (mode != PMUTAB_AGGR_GLOBAL && !session->cpus.nr)
		return pt_fail(-EINVAL, "counts can be shown by CPU only if the session has CPUs");
	for (int i = 0; mode != PMUTAB_AGGR_GLOBAL && i < nr_cpus; i++)
		if (pt_locate_cpu_for(session->plan->catalog->root, session->cpus.cpus[i], mode,
				      &places[i]))
			return -ENOENT;
	nr_scopes = pt_scopes_build(&session->arena, mode, places, nr_cpus, scopes, scope_of);
	for (int i = nr_cpus; i < pt_target_places(&session->target); i++)
		scope_of[i] = scope_of[i % nr_cpus];
	return nr_scopes;
}

int pmutab_session_new_rows(struct pmutab_session *session, enum pmutab_aggregation aggregation,
			    struct pmutab_rows **rows)
{
	int *scope_of = pt_alloc(&session->arena, pt_target_places(&session->target), sizeof(int));
	struct pmutab_scope *scopes;
	int ret;

	*rows = NULL;
	if (!scope_of)
		return -ENOMEM;
	if ((unsigned int)aggregation > PMUTAB_AGGR_THREAD)
		return pt_fail(-EINVAL, "this library knows no aggregation number %d", aggregation);
	ret = aggregation == PMUTAB_AGGR_THREAD ?
		      thread_scopes(session, &scopes, scope_of) :
		      cpu_scopes(session, aggregation, &scopes, scope_of);
	if (ret >= 0)
		ret = pmutab_rows_new(session->plan, scopes, ret, rows);
	if (ret)
		return ret;
	(*rows)->scope_of = (*rows)->table.nr_scopes > 1 ? scope_of : NULL;
	(*rows)->aggregation = aggregation;
	return 0;
}
