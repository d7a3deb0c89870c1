/* SPDX-License-Identifier: LGPL-2.1-only */
/*
 * A session counts a plan on some CPUs or threads. It owns the descriptors, follows CPUs and
 * cgroups that leave and come back, and gives each count its state. It is for one thread at a time.
 */
#ifndef PMUTAB_SESSION_H
#define PMUTAB_SESSION_H

#include <sys/types.h>

#include <pmutab/rows.h>

#ifdef __cplusplus
extern "C" {
#endif

struct pmutab_session;
struct rusage;

enum pmutab_session_flags {
	PMUTAB_SESSION_INHERIT = 1 << 0, /* follow new threads and children too */
	PMUTAB_SESSION_ON_EXEC = 1 << 1, /* the first start waits for the thread's next exec */
	PMUTAB_SESSION_NO_SCALE = 1 << 2, /* do not scale multiplexed counts up */
	/* Stop by discarding counts. A child that is being forked can miss a real stop or start. */
	PMUTAB_SESSION_KEEP_RUNNING = 1 << 3,
	PMUTAB_SESSION_USAGE = 1 << 4, /* pmutab_session_set_usage() may follow */
	/* The program closes only its own descriptors, so the session need not guard against it. */
	PMUTAB_SESSION_UNGUARDED = 1 << 5,
	/* For a caller that follows CPUs and cgroups itself, with a session for each. */
	PMUTAB_SESSION_NO_UNCORE = 1 << 6,
	PMUTAB_SESSION_ONLY_UNCORE = 1 << 7,
};

/* With no CPU, thread or process, it counts the plan's CPUs, or else the calling thread. */
struct pmutab_session_opts {
	size_t size; /* sizeof(struct pmutab_session_opts) */
	const int *cpus; /* ascending; with threads, these are counted CPU by CPU */
	const pid_t *threads; /* 0 is the calling thread */
	const pid_t *processes; /* every thread that they have now */
	int nr_cpus, nr_threads, nr_processes;
	const char *cgroup; /* on whole CPUs, count every event in this cgroup alone */
	int (*reserve)(int descriptors); /* is told what a pass will open, and may refuse */
	uint64_t flags; /* enum pmutab_session_flags */
};

/* Opens nothing yet. The plan must outlive the session. @opts may be NULL. */
PMUTAB_API int pmutab_session_new(const struct pmutab_plan *plan,
				  const struct pmutab_session_opts *opts,
				  struct pmutab_session **session);
PMUTAB_API void pmutab_session_free(struct pmutab_session *session);

/*
 * Opens the counters of a pass, stopped. Passes come in order, and pass 0 forgets all counts.
 * @thread, unless it is 0, takes the place of the session's one thread.
 */
PMUTAB_API int pmutab_session_open(struct pmutab_session *session, int pass, pid_t thread);
/* Closes the descriptors, and keeps what the last read gave. */
PMUTAB_API void pmutab_session_close(struct pmutab_session *session);

/* These open pass 0 if none is open. Counts add up over starts. A forked child gets -ECHILD. */
PMUTAB_API int pmutab_session_start(struct pmutab_session *session);
PMUTAB_API int pmutab_session_stop(struct pmutab_session *session);

/* Reads the counters, running or stopped. */
PMUTAB_API int pmutab_session_read(struct pmutab_session *session);
/* Makes the last read the start of the next interval. */
PMUTAB_API void pmutab_session_mark(struct pmutab_session *session);
/* The time of the last start, stop or read, in nanoseconds of CLOCK_MONOTONIC. */
PMUTAB_API uint64_t pmutab_session_clock(const struct pmutab_session *session);
/*
 * Takes what wait4() gave for the counted command, before the pass's last read. It gives user_time,
 * system_time and peak_memory, and shows whether the counters saw all of the command.
 */
PMUTAB_API void pmutab_session_set_usage(struct pmutab_session *session,
					 const struct rusage *usage);

/* Makes empty rows for the session's CPUs or threads. The session must outlive them. */
PMUTAB_API int pmutab_session_new_rows(struct pmutab_session *session,
				       enum pmutab_aggregation aggregation,
				       struct pmutab_rows **rows);

enum pmutab_fill_flags {
	PMUTAB_FILL_INTERVAL = 1 << 0, /* only what came after the mark */
	PMUTAB_FILL_COUNTS_ONLY = 1 << 1, /* do not evaluate */
	PMUTAB_FILL_REPEAT_PER_CORE = 1 << 2, /* show a percore event on each CPU of its core */
};

/* Puts the last read into rows of this session, or into any of its plan that have one scope. */
PMUTAB_API void pmutab_session_fill(struct pmutab_session *session, struct pmutab_rows *rows,
				    unsigned int flags);

/* Something that happened during the count and that the user should be told; or NULL. */
PMUTAB_API const char *pmutab_session_note(const struct pmutab_session *session);

#ifdef __cplusplus
}
#endif

#endif /* PMUTAB_SESSION_H */
