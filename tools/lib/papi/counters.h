/* SPDX-License-Identifier: LGPL-2.1-only */
/* The plan and session behind an event set, a rate call or a thread's regions. */
#ifndef PAPI_COUNTERS_H
#define PAPI_COUNTERS_H

#include <pmutab/direct.h>

#include "library.h"

struct target {
	int domain;
	pid_t tid; /* 0 for the calling thread */
	int cpu; /* to be counted whole; or -1 */
	bool inherit, multiplex;
};

#define OWN_THREAD ((struct target){ .domain = PAPI_DOM_USER, .cpu = -1 })

struct counters {
	struct pmutab_catalog *catalog; /* of its own, since other threads may use theirs */
	struct pmutab_plan *plan;
	struct pmutab_session *session;
	bool multiplex;
};

/* @names are separated by commas. On failure the counters are as they were. Opens nothing. */
int counters_plan(struct counters *counters, const char *names, const struct target *target);
/* Whether counters_plan() would work. */
int counters_try(struct pmutab_catalog *catalog, const char *names, const struct target *target);
/* Drops the plan and the session, and keeps the catalog. */
void counters_clear(struct counters *counters);
void counters_free(struct counters *counters);
void forget_spare_catalog(void);

/* Counts from zero. */
int counters_start(struct counters *counters);

int counters_trouble(const struct counters *counters, int result);

static inline int counters_read(const struct counters *counters, long long *values,
				unsigned int flags)
{
	int result = pmutab_session_read_counts(counters->session, values, flags);

	return unlikely(result != PMUTAB_EXACT) ? counters_trouble(counters, result) : PAPI_OK;
}

/* For counts that the program never sees, such as those at which an interval begins. */
static inline int counters_read_unseen(const struct counters *counters, long long *values,
				       unsigned int flags)
{
	int result = pmutab_session_read_counts(counters->session, values, flags);

	return unlikely(result < 0) ? from_errno(result) : PAPI_OK;
}

#endif /* PAPI_COUNTERS_H */
