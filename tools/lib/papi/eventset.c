// SPDX-License-Identifier: LGPL-2.1-only
/* Making event sets, and choosing their events. */
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "events.h"
#include "eventset.h"

/* It never moves, so that PAPI_read() and signal handlers need no lock. */
struct eventset *eventsets[MAX_EVENTSETS];
static int first_free, nr_used;

int PAPI_create_eventset(int *handle)
{
	struct eventset *set;
	int err = !handle || *handle != PAPI_NULL ? PAPI_EINVAL : register_thread();

	if (err)
		return report(err);
	lock();
	while (first_free < MAX_EVENTSETS && eventsets[first_free])
		first_free++;
	set = first_free < MAX_EVENTSETS ? calloc(1, sizeof(*set)) : NULL;
	if (!set)
		return report(unlock(PAPI_ENOMEM));
	set->target = OWN_THREAD;
	set->creator = gettid();
	set->handle = first_free;
	*handle = first_free;
	eventsets[first_free] = set;
	if (first_free == nr_used)
		nr_used++;
	return unlock(PAPI_OK);
}

static void empty(struct eventset *set)
{
	counters_clear(&set->counters);
	while (set->nr_members)
		free(set->members[--set->nr_members].overflow.ranges);
}

static void destroy(struct eventset *set)
{
	eventsets[set->handle] = NULL;
	if (set->handle < first_free)
		first_free = set->handle;
	disarm_overflows(set);
	empty(set);
	counters_free(&set->counters);
	free(set->members);
	free(set);
}

void forget_eventsets(void)
{
	for (int i = 0; i < nr_used; i++)
		if (eventsets[i])
			destroy(eventsets[i]);
}

void destroy_own_eventsets(void)
{
	pid_t tid = gettid();

	for (int i = 0; i < nr_used; i++)
		if (eventsets[i] && eventsets[i]->creator == tid)
			destroy(eventsets[i]);
}

/* The child may start them again for itself. Timers are not inherited. */
void eventsets_after_fork(void)
{
	for (int i = 0; i < nr_used; i++) {
		if (!eventsets[i])
			continue;
		eventsets[i]->inherited = true;
		eventsets[i]->running = false;
		eventsets[i]->has_timer = false;
	}
}

int find_stopped(int handle, struct eventset **set)
{
	*set = find_eventset(handle);
	if (!*set)
		return PAPI_ENOEVST;
	return (*set)->running ? PAPI_EISRUN : PAPI_OK;
}

int PAPI_cleanup_eventset(int handle)
{
	struct eventset *set;
	int err = find_stopped(handle, &set);

	if (err)
		return report(err);
	empty(set);
	set->stop_error = PAPI_OK;
	set->has_component = false;
	set->cpu_attached = false;
	set->target = (struct target){ .cpu = -1, .multiplex = set->target.multiplex };
	return PAPI_OK;
}

int PAPI_destroy_eventset(int *handle)
{
	struct eventset *set;
	int err = handle ? find_stopped(*handle, &set) : PAPI_EINVAL;

	if (!err && set->nr_members)
		err = explain(PAPI_EINVAL, "the event set still has events");
	if (err)
		return report(err);
	lock();
	destroy(set);
	*handle = PAPI_NULL;
	return unlock(PAPI_OK);
}

void assign_component(struct eventset *set)
{
	if (set->has_component)
		return;
	set->has_component = true;
	set->target.domain = library.domain;
	set->granularity = library.granularity;
}

int PAPI_assign_eventset_component(int handle, int component)
{
	struct eventset *set = find_eventset(handle);

	if (!set)
		return report(PAPI_ENOEVST);
	if (component)
		return report(PAPI_ENOCMP);
	if (set->has_component)
		return report(explain(PAPI_EINVAL, "the event set has a component already"));
	assign_component(set);
	return PAPI_OK;
}

int PAPI_get_eventset_component(int handle)
{
	const struct eventset *set = find_eventset(handle);

	if (!set)
		return report(PAPI_ENOEVST);
	return set->has_component ? 0 : report(PAPI_ENOCMP);
}

/* Plans the members from @first on. */
static int plan_members(struct eventset *set, int first)
{
	char *names = NULL;
	size_t size;
	FILE *list = open_memstream(&names, &size);
	int err = PAPI_OK;

	if (!list)
		return PAPI_ENOMEM;
	lock();
	for (int i = first; !err && i < set->nr_members; i++) {
		const char *name;

		err = find_name(set->members[i].code, &name);
		if (!err)
			fprintf(list, "%s%s", i > first ? "," : "", name);
	}
	unlock(0);
	if (fclose(list))
		err = PAPI_ENOMEM;
	if (!set->cpu_attached)
		set->target.cpu = set->granularity == PAPI_GRN_SYS ? sched_getcpu() : -1;
	err = err ?: counters_plan(&set->counters, names, &set->target);
	free(names);
	return err;
}

int plan_eventset(struct eventset *set)
{
	int err = set->nr_members ? plan_members(set, 0) : PAPI_OK;

	if (!err) {
		set->inherited = false;
		set->starter = 0;
	}
	return err;
}

int find_member(const struct eventset *set, int code)
{
	for (int i = 0; i < set->nr_members; i++)
		if (set->members[i].code == code)
			return i;
	return -1;
}

static int add_member(struct eventset *set, int code)
{
	struct member *members;
	int err;

	if (!IS_PRESET(code) && !IS_NATIVE(code))
		return PAPI_EINVAL;
	if (find_member(set, code) >= 0)
		return explain(PAPI_ECNFLCT, "the event is in the set already");
	if (set->nr_members == MAX_EVENTS)
		return PAPI_ECOUNT;
	members = reallocarray(set->members, set->nr_members + 1, sizeof(*members));
	if (!members)
		return PAPI_ENOMEM;
	set->members = members;
	members[set->nr_members++] = (struct member){ .code = code };
	assign_component(set);
	/* Events that take turns cannot conflict, so the others need not be tried again. */
	err = plan_members(set, set->target.multiplex ? set->nr_members - 1 : 0);
	if (err) {
		set->nr_members--;
		return err;
	}
	set->starter = 0;
	if (set->target.multiplex)
		counters_clear(&set->counters);
	return PAPI_OK;
}

int PAPI_add_event(int handle, int code)
{
	struct eventset *set;

	return report(find_stopped(handle, &set) ?: add_member(set, code));
}

int PAPI_remove_event(int handle, int code)
{
	struct eventset *set;
	int place, err = find_stopped(handle, &set);

	if (err)
		return report(err);
	place = find_member(set, code);
	if (place < 0)
		return report(explain(PAPI_EINVAL, "the event is not in the set"));
	free(set->members[place].overflow.ranges);
	set->nr_members--;
	memmove(&set->members[place], &set->members[place + 1],
		(set->nr_members - place) * sizeof(*set->members));
	counters_clear(&set->counters);
	return PAPI_OK;
}

int PAPI_add_named_event(int handle, const char *name)
{
	int code;

	return PAPI_event_name_to_code(name, &code) ?: PAPI_add_event(handle, code);
}

int PAPI_remove_named_event(int handle, const char *name)
{
	int code;

	return PAPI_event_name_to_code(name, &code) ?: PAPI_remove_event(handle, code);
}

/* After a failure, gives the number that succeeded, or the error if there were none. */
static int apply_to_all(int (*change)(int handle, int code), int handle, const int *codes, int nr)
{
	if (!codes || nr <= 0)
		return report(PAPI_EINVAL);
	for (int i = 0; i < nr; i++) {
		int err = change(handle, codes[i]);

		if (err)
			return i ?: err;
	}
	return PAPI_OK;
}

int PAPI_add_events(int handle, int *codes, int nr)
{
	return apply_to_all(PAPI_add_event, handle, codes, nr);
}

int PAPI_remove_events(int handle, int *codes, int nr)
{
	return apply_to_all(PAPI_remove_event, handle, codes, nr);
}

int PAPI_list_events(int handle, int *codes, int *nr)
{
	const struct eventset *set = find_eventset(handle);

	if (!nr || *nr < 0 || (!codes && *nr))
		return report(PAPI_EINVAL);
	if (!set)
		return report(PAPI_ENOEVST);
	for (int i = 0; i < *nr && i < set->nr_members; i++)
		codes[i] = set->members[i].code;
	if (!*nr || *nr > set->nr_members)
		*nr = set->nr_members;
	return PAPI_OK;
}

int PAPI_num_events(int handle)
{
	const struct eventset *set = find_eventset(handle);

	return set ? set->nr_members : report(PAPI_ENOEVST);
}

int PAPI_state(int handle, int *state)
{
	const struct eventset *set = find_eventset(handle);

	if (!state || !set)
		return report(state ? PAPI_ENOEVST : PAPI_EINVAL);
	*state = (set->running ? PAPI_RUNNING : PAPI_STOPPED) |
		 (set->target.multiplex ? PAPI_MULTIPLEXING : 0) |
		 (set->target.tid ? PAPI_ATTACHED : 0) |
		 (set->cpu_attached ? PAPI_CPU_ATTACHED : 0);
	for (int i = 0; i < set->nr_members; i++)
		if (set->members[i].overflow.threshold)
			*state |= PAPI_OVERFLOWING |
				  (set->members[i].overflow.ranges ? PAPI_PROFILING : 0);
	return PAPI_OK;
}
