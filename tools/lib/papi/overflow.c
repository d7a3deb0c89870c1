// SPDX-License-Identifier: LGPL-2.1-only
/* Calling the program each time that an event has counted so many more. */
#include <stdlib.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#include "eventset.h"

/* The bits of an overflow vector are places in the set. */
#define VECTOR_BITS 64

/* Signals go to the thread that started the set. */
static per_thread int signalling = PAPI_NULL;

static void *interrupted_address(const ucontext_t *context)
{
#if defined(__x86_64__)
	return (void *)context->uc_mcontext.gregs[REG_RIP];
#elif defined(__i386__)
	return (void *)context->uc_mcontext.gregs[REG_EIP];
#elif defined(__aarch64__)
	return (void *)context->uc_mcontext.pc;
#elif defined(__powerpc__)
	return (void *)context->uc_mcontext.regs->nip;
#elif defined(__riscv)
	return (void *)context->uc_mcontext.__gregs[REG_PC];
#else
	return NULL;
#endif
}

static void deliver(const struct eventset *set, int place, long long overflows, void *context)
{
	const struct overflow *overflow = &set->members[place].overflow;
	void *address = interrupted_address(context);

	if (overflow->ranges)
		record_address(overflow, address, overflows);
	else if (overflow->handler)
		overflow->handler(set->handle, address, (long long)(1ULL << place), context);
}

static void check_thresholds(struct eventset *set, void *context)
{
	long long counts[MAX_EVENTS];

	if (pmutab_session_read_counts(set->counters.session, counts, 0) < 0)
		return;
	/* A handler may stop the set. */
	for (int i = 0; set->running && i < set->nr_members; i++) {
		struct overflow *overflow = &set->members[i].overflow;
		long long overflows;

		if (!overflow->threshold || counts[i] < overflow->due)
			continue;
		overflows = (counts[i] - overflow->due) / overflow->threshold + 1;
		overflow->due += overflows * overflow->threshold;
		deliver(set, i, overflows, context);
	}
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
	struct eventset *set = find_eventset(signalling);
	int place, saved_errno = errno;

	if (!set || !set->running)
		return;
	if (info->si_code == SI_TIMER) {
		if (set->has_timer)
			check_thresholds(set, context);
	} else {
		place = pmutab_session_interrupter(set->counters.session, info->si_fd);
		if (place >= 0)
			deliver(set, place, 1, context);
	}
	errno = saved_errno;
}

/* A timer of the thread's own leaves SIGPROF and SIGALRM to the program. */
static int start_timer(struct eventset *set)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = OVERFLOW_SIGNAL };
	struct timespec interval = { library.timer.ns / 1000000000, library.timer.ns % 1000000000 };
	bool by_wall =
		library.timer.itimer_num == ITIMER_REAL || set->target.tid || set->target.cpu >= 0;

	event._sigev_un._tid = gettid();
	if (timer_create(by_wall ? CLOCK_MONOTONIC : CLOCK_THREAD_CPUTIME_ID, &event, &set->timer))
		return explain(PAPI_ESYS, "cannot create a timer");
	set->has_timer = true;
	timer_settime(set->timer, 0, &(struct itimerspec){ interval, interval }, NULL);
	return PAPI_OK;
}

int arm_overflows(struct eventset *set)
{
	struct sigaction action = { .sa_sigaction = on_signal,
				    .sa_flags = SA_SIGINFO | SA_RESTART };
	const struct eventset *other = find_eventset(signalling);
	bool any = false, in_software = false;

	for (int i = 0; i < set->nr_members; i++) {
		struct overflow *overflow = &set->members[i].overflow;
		int err = 0;

		if (!overflow->threshold)
			continue;
		/* A session that has run before has its interrupts already. */
		if (!overflow->in_software && !set->starter)
			err = pmutab_session_interrupt(set->counters.session, i,
						       overflow->threshold, OVERFLOW_SIGNAL);
		if (err)
			return from_errno(err);
		overflow->due = overflow->threshold;
		in_software |= overflow->in_software;
		any = true;
	}
	if (!any)
		return PAPI_OK;
	if (other && other->running)
		return explain(PAPI_EISRUN, "the thread takes the overflows of another event set");
	/* The handler stays for good, since a signal that came late would end the program. */
	if (sigaction(OVERFLOW_SIGNAL, &action, NULL))
		return PAPI_ESYS;
	signalling = set->handle;
	return in_software ? start_timer(set) : PAPI_OK;
}

void disarm_overflows(struct eventset *set)
{
	if (signalling == set->handle)
		signalling = PAPI_NULL;
	if (set->has_timer)
		timer_delete(set->timer);
	set->has_timer = false;
}

/* Opens the set once with the interrupt, so that a PMU that has none refuses now. */
static int try_interrupt(struct eventset *set, int place, int threshold)
{
	int err = plan_eventset(set);

	if (err)
		return err;
	err = pmutab_session_interrupt(set->counters.session, place, threshold, OVERFLOW_SIGNAL);
	if (!err)
		err = pmutab_session_read_counts(set->counters.session, NULL, 0);
	if (err == PMUTAB_UNSUPPORTED)
		return explain(PAPI_ENOSUPP, "its counter cannot interrupt; try the FORCE_SW flag");
	return err < 0 ? from_errno(err) : PAPI_OK;
}

static int check_overflow(struct eventset *set, int place, const struct overflow *overflow)
{
	if (overflow->threshold < 0 || place >= VECTOR_BITS)
		return PAPI_EINVAL;
	if (!overflow->threshold)
		return set->members[place].overflow.threshold ? PAPI_OK : PAPI_EINVAL;
	if (!overflow->handler && !overflow->ranges)
		return PAPI_EINVAL;
	for (int i = 0; i < set->nr_members; i++)
		if (i != place && set->members[i].overflow.threshold &&
		    set->members[i].overflow.in_software != overflow->in_software)
			return explain(PAPI_ECNFLCT,
				       "overflows are all in hardware or all in software");
	return overflow->in_software ? PAPI_OK : try_interrupt(set, place, overflow->threshold);
}

int set_overflow(int handle, int code, struct overflow overflow)
{
	struct eventset *set;
	int place, err = find_stopped(handle, &set);

	if (err)
		return err;
	place = find_member(set, code);
	if (place < 0)
		return explain(PAPI_ENOEVNT, "the event is not in the set");
	err = check_overflow(set, place, &overflow);
	counters_clear(&set->counters);
	if (err)
		return err;
	free(set->members[place].overflow.ranges);
	set->members[place].overflow = overflow;
	return PAPI_OK;
}

int PAPI_overflow(int handle, int code, int threshold, int flags, PAPI_overflow_handler_t handler)
{
	struct overflow overflow = { threshold, flags & PAPI_OVERFLOW_FORCE_SW,
				     .handler = handler };

	return report(set_overflow(handle, code, overflow));
}

int PAPI_get_overflow_event_index(int handle, long long vector, int *indexes, int *nr)
{
	const struct eventset *set = find_eventset(handle);
	int found = 0;

	if (!vector || !indexes || !nr || *nr < 1 || (set && !set->nr_members))
		return report(PAPI_EINVAL);
	if (!set)
		return report(PAPI_ENOEVST);
	for (int i = 0; i < set->nr_members && i < VECTOR_BITS && found < *nr; i++)
		if ((unsigned long long)vector >> i & 1)
			indexes[found++] = i;
	*nr = found;
	return PAPI_OK;
}
