// SPDX-License-Identifier: LGPL-2.1-only
/* Starting, reading and stopping an event set. */
#include <string.h>
#include <unistd.h>

#include "eventset.h"
#include "own.h"

static __thread int last_started = PAPI_NULL;

static bool counts_its_starter(const struct eventset *set)
{
	return !set->target.tid && !set->cpu_attached;
}

bool thread_runs_eventset(void)
{
	const struct eventset *set;

	lock();
	set = find_eventset(last_started);
	return unlock(set && set->running && set->starter == gettid() && counts_its_starter(set));
}

static int start(struct eventset *set)
{
	pid_t tid = gettid();
	int err = PAPI_OK;

	if (!set->nr_members)
		return set->has_component ? PAPI_EINVAL : PAPI_ENOCMP;
	/* Two sets that each fit could still be multiplexed against each other. */
	if (counts_its_starter(set) && (own.user || thread_runs_eventset()))
		return explain(PAPI_EISRUN, "the thread is counting with another event set");
	if (!set->counters.session || set->inherited || (set->starter && set->starter != tid))
		err = plan_eventset(set);
	err = err ?: arm_overflows(set);
	if (err)
		return err;
	if (counts_its_starter(set))
		last_started = set->handle;
	set->starter = tid;
	err = counters_start(&set->counters);
	/* Not before, or the timer's signal could read counters that are half open. */
	set->running = !err;
	if (err) {
		disarm_overflows(set);
		counters_clear(&set->counters);
	}
	return err;
}

int PAPI_start(int handle)
{
	struct eventset *set;

	return report(find_stopped(handle, &set) ?: start(set));
}

static int read_stopped(struct eventset *set, long long *values, unsigned int flags)
{
	int err = set->stop_error;

	if (!set->has_component)
		return PAPI_ENOCMP;
	if (set->inherited)
		return explain(PAPI_ENOTRUN, "a forked child must start the event set for itself");
	for (int i = 0; i < set->nr_members; i++) {
		values[i] = set->members[i].count;
		if (flags)
			set->members[i].count = 0;
	}
	if (flags)
		set->stop_error = PAPI_OK;
	return err;
}

static inline int read_set(struct eventset *set, long long *values, unsigned int flags)
{
	if (unlikely(!set))
		return PAPI_ENOEVST;
	if (unlikely(!values))
		return PAPI_EINVAL;
	if (unlikely(!set->running))
		return read_stopped(set, values, flags);
	return counters_read(&set->counters, values, flags);
}

int PAPI_read(int handle, long long *values)
{
	return report(read_set(find_eventset(handle), values, 0));
}

int PAPI_read_ts(int handle, long long *values, long long *cycles)
{
	int err = PAPI_read(handle, values);

	if (!err && cycles)
		*cycles = PAPI_get_real_cyc();
	return err;
}

/* Overflows in software are due at counts that a reset makes smaller. */
static void move_overflows(struct eventset *set, const long long *counts)
{
	for (int i = 0; set->has_timer && i < set->nr_members; i++)
		set->members[i].overflow.due -= counts[i];
}

int PAPI_reset(int handle)
{
	struct eventset *set = find_eventset(handle);
	long long counts[MAX_EVENTS];
	int err;

	if (set && set->running)
		err = counters_read_unseen(&set->counters, counts, PMUTAB_COUNTS_MARK);
	else
		err = read_set(set, counts, PMUTAB_COUNTS_MARK);
	if (!err)
		move_overflows(set, counts);
	return err == PAPI_ECLOST ? PAPI_OK : report(err);
}

int PAPI_accum(int handle, long long *values)
{
	struct eventset *set = find_eventset(handle);
	long long counts[MAX_EVENTS];
	int err = values ? read_set(set, counts, PMUTAB_COUNTS_MARK) : PAPI_EINVAL;

	/* The other events' counts are good, and the counters no longer hold them. */
	if (!err || err == PAPI_ECLOST) {
		for (int i = 0; i < set->nr_members; i++)
			values[i] += counts[i];
		move_overflows(set, counts);
	}
	return report(err);
}

int PAPI_stop(int handle, long long *values)
{
	struct eventset *set = find_eventset(handle);
	long long counts[MAX_EVENTS];
	int err;

	if (!set)
		return report(PAPI_ENOEVST);
	if (!set->running)
		return report(set->has_component ? PAPI_ENOTRUN : PAPI_ENOCMP);
	err = pmutab_session_stop(set->counters.session);
	disarm_overflows(set);
	set->running = false;
	memset(counts, 0, set->nr_members * sizeof(*counts));
	set->stop_error = err ? from_errno(err) : counters_read(&set->counters, counts, 0);
	for (int i = 0; i < set->nr_members; i++)
		set->members[i].count = counts[i];
	return report(read_stopped(set, values ?: counts, 0));
}

int PAPI_write(int handle, long long *values)
{
	if (!find_eventset(handle))
		return report(PAPI_ENOEVST);
	return report(explain(PAPI_ENOSUPP, "the kernel cannot set a counter"));
}
