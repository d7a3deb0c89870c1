// SPDX-License-Identifier: LGPL-2.1-only
/* From the groups' readings to counts with their states. */
#include <string.h>

#include "session/counters.h"

/* Groups are read one after another, so times from two of them never agree to the nanosecond. */
#define SKEW_NSEC 100000
#define SKEW_PARTS 1000

struct view {
	const struct pt_counters *counters;
	const int *scope_of;
	bool since_mark;
	struct pmutab_table *table;
};

static struct pmutab_reading reading_of(const struct view *view, const struct pt_group *group,
					int member)
{
	struct pmutab_reading reading = group->now[member];

	if (view->since_mark) {
		reading.raw -= group->mark[member].raw;
		reading.enabled = pt_duration(reading.enabled - group->mark[member].enabled);
		reading.running = pt_duration(reading.running - group->mark[member].running);
	}
	return reading;
}

static void forgive_skew(struct pmutab_reading *reading)
{
	uint64_t missed = reading->enabled - reading->running;

	if (reading->running > reading->enabled ||
	    (reading->running && (missed <= SKEW_NSEC || missed <= reading->enabled / SKEW_PARTS)))
		reading->enabled = reading->running;
}

static void add_count(const struct view *view, int place, int index, struct pmutab_count count)
{
	const struct pt_event *event = &view->counters->plan->evsels[index].event;
	int scope = view->scope_of ? view->scope_of[place] : 0;

	if (pt_counters_have(view->counters, PMUTAB_SESSION_NO_SCALE) &&
	    count.state == PMUTAB_SCALED && count.whole != count.sum.raw) {
		count.whole = count.sum.raw;
		count.reason =
			"it shared a counter and was not scaled up, so it covers part of the time";
	}
	if (event->doubt && pt_has_value(count.state)) {
		count.state = PMUTAB_SUSPECT;
		count.reason = event->doubt;
	}
	if (view->counters->detached && count.state != PMUTAB_UNSUPPORTED &&
	    !pt_event_is_uncore(event)) {
		count.state = pt_has_value(count.state) ? PMUTAB_SUSPECT : count.state;
		count.reason = view->counters->detached;
	}
	count.value = (double)count.whole * event->scale;
	pt_count_add(&pmutab_table_counts(view->table, scope)[index], &count);
}

/* The time that the group's thread spent on the CPUs where the group can count. */
static uint64_t time_in_reach(const struct view *view, const struct pt_group *group,
			      const struct pmutab_reading *reading)
{
	uint64_t time = 0;

	if (!group->clocks)
		return reading->running;
	for (int i = 0; i < group->nr_clocks; i++)
		time += reading_of(view, &group->clocks[i], 0).running;
	return time;
}

static struct pmutab_count count_of_member(const struct view *view, const struct pt_group *group,
					   int member, struct pmutab_reading reading)
{
	const char *gap = view->since_mark ? group->gap_since_mark : group->gap;
	struct pmutab_count count;

	if (group->refusals[member])
		return pt_count_missing(PMUTAB_UNSUPPORTED, group->refusals[member]);
	if (group->failure || group->evicted) {
		count = pt_count_missing(PMUTAB_NOT_COUNTED,
					 group->failure ?: "it is pinned, and no counter was free");
		count.sum.enabled = view->table->elapsed ?: 1;
		return count;
	}
	if (reading.enabled && (group->clocks || (group->tid >= 0 && group->cpu >= 0))) {
		reading.enabled = time_in_reach(view, group, &reading);
		forgive_skew(&reading);
		/* The thread ran, but never here, so nothing was missed. */
		if (!reading.enabled)
			return pt_count_exact(reading.raw, 0);
	}
	count = pt_count_of(&reading);
	if (group->stopped && !reading.enabled) {
		count.reason = "the CPU was offline";
	} else if (gap) {
		count.reason = gap;
		if (count.state == PMUTAB_EXACT)
			count.state = PMUTAB_SCALED;
		count.sum.enabled += !count.sum.enabled;
	}
	return count;
}

/* Whether a hybrid CPU has the event on some kinds of core only, though no kind was named. */
static bool lacks_a_kind_of_core(const struct pmutab_plan *plan, const struct pt_event *event)
{
	if (!event->nr_encodings || !event->encodings->core || pt_is_on_all_cores(plan, event))
		return false;
	return event->nr_encodings > 1 ||
	       (!plan->only_core && event->symbol &&
		!strncasecmp(event->name, event->symbol, strlen(event->symbol)));
}

/* Such an event's count is whole only if the thread kept to the cores that have the event. */
static void check_reach(const struct view *view, const struct pt_group *group,
			const struct pmutab_reading *reading, struct pmutab_count *count)
{
	struct pmutab_reading reach = { 0, reading->enabled, time_in_reach(view, group, reading) };

	if (!reading->enabled || !pt_has_value(count->state))
		return;
	forgive_skew(&reach);
	if (!reach.running) {
		*count = pt_count_missing(
			PMUTAB_UNSUPPORTED,
			"the task ran only on a kind of core that does not have this event");
	} else if (reach.running < reach.enabled) {
		count->state = PMUTAB_SUSPECT;
		count->reason =
			"the task also ran on a kind of core that does not have this event, and that part is missing";
	}
}

/* A thread that may run anywhere has such an event on every kind of core at once. */
static bool is_joined(const struct view *view, const struct pt_group *group,
		      const struct pt_event *event)
{
	return event->nr_encodings > 1 && group->cpu < 0 && event->encodings->core &&
	       pt_is_on_all_cores(view->counters->plan, event);
}

static bool is_task_clock(const struct pt_group *group)
{
	return group->tid >= 0 && group->cpu < 0 && group->members->encoding == &pt_dummy_encoding;
}

/* @task_time is all the time that the group's thread and its children ran, or 0 if unknown. */
static bool add_group(const struct view *view, const struct pt_group *group, uint64_t task_time)
{
	const struct pt_evsel *evsels = view->counters->plan->evsels;
	bool joined = false;

	for (int i = 0; i < group->nr_members; i++) {
		int index = group->members[i].event;
		struct pmutab_reading reading = reading_of(view, group, i);

		if (index < 0)
			continue;
		if (group->members[i].encoding->core && reading.enabled < task_time &&
		    (group->clocks || is_joined(view, group, &evsels[index].event)))
			reading.enabled = task_time;
		if (evsels[index].event.snapshot)
			reading.raw = group->now[i].raw;
		if (is_joined(view, group, &evsels[index].event) && !group->refusals[i] &&
		    !group->failure) {
			pt_reading_join(&view->counters->joined[index], &reading);
			joined = true;
		} else {
			struct pmutab_count count = count_of_member(view, group, i, reading);

			if (group->cpu < 0 && group->clocks &&
			    lacks_a_kind_of_core(view->counters->plan, &evsels[index].event))
				check_reach(view, group, &reading, &count);
			add_count(view, group->place, index, count);
		}
	}
	return joined;
}

static void add_joined(const struct view *view, const struct pt_group *group)
{
	const struct pt_counters *counters = view->counters;

	for (int i = 0; i < counters->plan->nr_evsels; i++) {
		const struct pt_evsel *evsel = &counters->plan->evsels[i];

		if (!pt_counters_cover(counters, evsel) || !is_joined(view, group, &evsel->event))
			continue;
		forgive_skew(&counters->joined[i]);
		add_count(view, group->place, i, pt_count_of(&counters->joined[i]));
		counters->joined[i] = (struct pmutab_reading){ 0 };
	}
}

static bool opens_somewhere(const struct pt_event *event)
{
	for (int i = 0; i < event->nr_encodings; i++)
		if (pt_can_open(&event->encodings[i]))
			return true;
	return false;
}

static void add_unsupported(const struct view *view, int index, const struct pt_encoding *encoding)
{
	const struct pt_target *target = &view->counters->target;
	const struct pt_cpulist *cpus = target->cpus;

	/* check_reach() knows whether the thread went there. */
	if (!cpus && encoding->core && opens_somewhere(&view->counters->plan->evsels[index].event))
		return;
	for (int place = 0; place < pt_target_places(target); place++)
		if (!cpus || pt_is_system_wide(encoding) ||
		    pt_counts_on(encoding, cpus->cpus[place % cpus->nr]))
			add_count(view, place, index,
				  pt_count_missing(PMUTAB_UNSUPPORTED, encoding->unsupported));
}

void pt_counters_add_to(const struct pt_counters *counters, const int *scope_of, bool since_mark,
			struct pmutab_table *table)
{
	const struct view view = { counters, scope_of, since_mark, table };
	const struct pt_group *group, *joining = NULL, *clock = NULL;

	pt_for_each(group, counters->groups, counters->nr_groups) {
		if (joining && joining->place != group->place) {
			add_joined(&view, joining);
			joining = NULL;
		}
		if (is_task_clock(group))
			clock = group;
		else if (clock && clock->place != group->place)
			clock = NULL;
		if (add_group(&view, group, clock ? reading_of(&view, clock, 0).running : 0))
			joining = group;
	}
	if (joining)
		add_joined(&view, joining);
	for (int i = 0; i < counters->plan->nr_evsels; i++) {
		const struct pt_evsel *evsel = &counters->plan->evsels[i];

		for (int j = 0; pt_counters_cover(counters, evsel) && j < evsel->event.nr_encodings;
		     j++)
			if (evsel->event.encodings[j].unsupported)
				add_unsupported(&view, i, &evsel->event.encodings[j]);
	}
}
