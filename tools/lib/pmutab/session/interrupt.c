// SPDX-License-Identifier: LGPL-2.1-only
/* A signal for each overflow. The kernel sends one even for an event that has no ring. */
#include <fcntl.h>
#include <signal.h>

#include <pmutab/direct.h>

#include "plan/program.h"
#include "session/session.h"

/* The evsel whose counter stands for the @number'th event that is not hidden. */
static int find_counter(const struct pmutab_plan *plan, int number)
{
	for (int i = 0; i < plan->nr_evsels; i++) {
		const struct pt_evsel *evsel = &plan->evsels[i];
		int index = evsel->formula ? pt_metric_sole_event(evsel->formula) : i;

		if (evsel->hidden || number--)
			continue;
		if (index < 0 || plan->info.events[index]->measured)
			return pt_fail(-EINVAL, "%s is computed, so it has no counter to overflow",
				       evsel->event.name);
		return index;
	}
	return pt_fail(-ERANGE, "the plan has no event of that number");
}

int pmutab_session_interrupt(struct pmutab_session *session, int event, uint64_t period, int signal)
{
	int index = find_counter(session->plan, event), nr = session->plan->nr_evsels;

	if (index < 0)
		return index;
	if (period > INT64_MAX || signal <= 0 || signal > SIGRTMAX)
		return pt_fail(-EINVAL, "the period or the signal is out of range");
	if (!session->interrupts)
		session->interrupts = pt_alloc(&session->arena, nr, sizeof(*session->interrupts));
	if (!session->interrupts)
		return -ENOMEM;
	if (session->interrupts[index].period && session->interrupts[index].event != event)
		return pt_fail(-EINVAL, "two events that share a counter cannot both overflow");
	session->interrupts[index] = (struct pt_interrupt){ period, event };
	session->signal = signal;
	session->signal_tid = pt_own_tid();
	return pmutab_session_open(session, 0, 0);
}

static const struct pt_interrupt *interrupt_of(const struct pmutab_session *session,
					       const struct pt_group *group, int member)
{
	int event = group->members[member].event;

	if (event < 0 || group->fds[member] < 0 || !session->interrupts[event].period)
		return NULL;
	return &session->interrupts[event];
}

int pt_session_request_signals(const struct pmutab_session *session)
{
	struct f_owner_ex owner = { F_OWNER_TID, session->signal_tid };
	const struct pt_group *group;

	if (!session->interrupts)
		return 0;
	pt_for_each(group, session->counters->groups, session->counters->nr_groups)
		for (int i = 0; i < group->nr_members; i++)
			if (interrupt_of(session, group, i) &&
			    (fcntl(group->fds[i], F_SETOWN_EX, &owner) ||
			     fcntl(group->fds[i], F_SETSIG, session->signal) ||
			     fcntl(group->fds[i], F_SETFL, O_ASYNC)))
				return pt_fail_errno("cannot ask for a signal at each overflow");
	return 0;
}

int pmutab_session_interrupter(const struct pmutab_session *session, int fd)
{
	const struct pt_group *group;

	if (!session->interrupts || !session->counters)
		return -ENOENT;
	pt_for_each(group, session->counters->groups, session->counters->nr_groups)
		for (int i = 0; i < group->nr_members; i++)
			if (group->fds[i] == fd && interrupt_of(session, group, i))
				return interrupt_of(session, group, i)->event;
	return -ENOENT;
}
