/* SPDX-License-Identifier: LGPL-2.1-only */
#ifndef PT_SESSION_H
#define PT_SESSION_H

#include <sys/resource.h>

#include "base/hash.h"
#include "session/reader.h"

enum pt_reading {
	PT_NOT_READING,
	PT_READING,
	PT_MARKING,
};

struct pmutab_session {
	const struct pmutab_plan *plan;
	struct pt_target target;
	struct pt_cpulist cpus;
	pid_t *tids; /* malloc()ed */
	pid_t process; /* if its threads are all of the target; else 0 */
	bool lacks_cpus; /* it is for all CPUs, and some were offline */
	const char *incomplete; /* why sums over the target may lack a CPU or a thread, or NULL */
	int (*reserve)(int descriptors);
	struct pt_arena arena;
	pid_t owner; /* the process that made it */

	struct pt_counters *passes; /* one for each of the plan's */
	struct pt_counters *counters; /* the open pass's, or NULL */
	int nr_opened; /* passes, since the last pass 0 */
	struct pt_exec_watch *watch;
	struct pt_pool reasons; /* the watch's, which rows may hold long after their pass */

	/* Nanoseconds. Rates are taken over the time that the counters were on. */
	uint64_t clock, first_start;
	bool on;
	uint64_t time_on, time_on_at_read, time_on_at_mark, first_pass_time;

	struct rusage usage;
	bool has_usage;
	char warning[80];

	/* Only for the calling thread, with a plan for user-space reads; else @words is NULL. */
	struct pt_reader reader;
	uint64_t *words;
	pid_t reader_tid;
	bool in_user_space; /* the last read took no system call */

	/* For pmutab_session_read_counts(), from its first call. */
	struct pt_shortcut *shortcut; /* of the open pass */
	struct pmutab_rows *rows;
	enum pt_reading reading;

	struct pt_interrupt *interrupts; /* one for each event, or NULL */
	int signal;
	pid_t signal_tid;
};

/* target.c: finds the CPUs and threads that @opts names. */
int pt_session_aim(struct pmutab_session *session, const struct pmutab_session_opts *opts);

static inline uint64_t pt_nanoseconds(const struct timeval *time)
{
	return time->tv_sec * PT_NSEC_PER_SEC + time->tv_usec * UINT64_C(1000);
}

/* Sets @incomplete if the target has gained a thread, or else a CPU, that is not counted. */
void pt_session_check_threads(struct pmutab_session *session);
void pt_session_check_cpus(struct pmutab_session *session);

/* interrupt.c: for counters that have just been opened. */
int pt_session_request_signals(const struct pmutab_session *session);

/* Fails in a forked child. */
int pt_session_check_owner(const struct pmutab_session *session);

/* The id of this thread, with no system call but the first. */
pid_t pt_own_tid(void);
/* The same, but 0 until that first call. */
extern __thread pid_t pt_known_tid;

#endif /* PT_SESSION_H */
