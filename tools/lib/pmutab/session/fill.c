// SPDX-License-Identifier: LGPL-2.1-only
/* From the passes of a session to rows. */
#include <math.h>
#include <stdio.h>

#include "rows/rows.h"
#include "session/session.h"

/* How far the event that all passes count may differ between them before the user is warned. */
#define PASS_TOLERANCE 0.02

static struct pmutab_count usage_count(const struct pmutab_session *session, uint64_t which,
				       uint64_t elapsed, bool interval)
{
	const struct rusage *usage = &session->usage;
	uint64_t time =
		pt_nanoseconds(which == PT_TOOL_USER_TIME ? &usage->ru_utime : &usage->ru_stime);

	if (!session->has_usage || interval)
		return pt_count_missing(PMUTAB_NOT_COUNTED,
					"it is known only when a command has ended");
	if (which == PT_TOOL_PEAK_MEMORY)
		return pt_count_exact(usage->ru_maxrss * UINT64_C(1024), elapsed);
	return pt_count_exact(time, time);
}

static bool same_core(const struct pmutab_location *a, const struct pmutab_location *b)
{
	return a->core == b->core && a->die == b->die && a->socket == b->socket;
}

static struct pmutab_count *count_of_first_sibling(const struct pmutab_table *table, int cpu,
						   int event)
{
	int first = 0;

	while (!same_core(&table->scopes[first].at, &table->scopes[cpu].at))
		first++;
	return &pmutab_table_counts(table, first)[event];
}

/* A percore event shows its core's sum: once, or on each of the core's CPUs. */
static void sum_over_cores(const struct pmutab_table *table, int event, bool repeat)
{
	for (int cpu = 0; cpu < table->nr_scopes; cpu++) {
		struct pmutab_count *core = count_of_first_sibling(table, cpu, event);
		struct pmutab_count *own = &pmutab_table_counts(table, cpu)[event];

		if (core != own) {
			pt_count_add(core, own);
			*own = (struct pmutab_count){ 0 };
		}
	}
	for (int cpu = 0; repeat && cpu < table->nr_scopes; cpu++)
		pmutab_table_counts(table, cpu)[event] = *count_of_first_sibling(table, cpu, event);
}

static double total_in_pass(const struct pt_counters *counters, int event)
{
	const struct pt_group *group;
	double total = 0;

	pt_for_each(group, counters->groups, counters->nr_groups)
		for (int i = 0; i < group->nr_members; i++)
			if (group->members[i].event == event)
				total += (double)group->now[i].raw;
	return total;
}

/* It goes on every count, since those of different passes no longer belong together. */
static const char *compare_passes(struct pmutab_session *session, int event)
{
	double least = INFINITY, most = 0;

	for (int pass = 0; pass < session->nr_opened; pass++) {
		double total = total_in_pass(&session->passes[pass], event);

		least = total < least ? total : least;
		most = total > most ? total : most;
	}
	if (most - least <= PASS_TOLERANCE * most)
		return NULL;
	snprintf(session->warning, sizeof(session->warning),
		 "warning: the passes differed by %.0f%% in %s", 100 * (most - least) / most,
		 session->plan->evsels[event].event.symbol);
	return session->warning;
}

static void complete_event(struct pmutab_session *session, struct pmutab_rows *rows, int index,
			   unsigned int flags)
{
	const struct pmutab_plan_event *event = session->plan->info.events[index];
	const struct pt_encoding *encoding = session->plan->evsels[index].event.encodings;
	struct pmutab_table *table = &rows->table;

	if (event->measured) {
		if (encoding->config[0] != PT_TOOL_DURATION_TIME &&
		    session->target.flags & PMUTAB_SESSION_USAGE)
			table->counts[index] =
				usage_count(session, encoding->config[0], table->elapsed,
					    flags & PMUTAB_FILL_INTERVAL);
	} else if (event->pass >= session->nr_opened) {
		table->counts[index] =
			pt_count_missing(PMUTAB_NOT_COUNTED, "an interrupt came before its pass");
	} else if (event->pass == PT_EVERY_PASS) {
		table->warning = compare_passes(session, index);
	} else if (event->per_core && rows->aggregation == PMUTAB_AGGR_CPU) {
		sum_over_cores(table, index, flags & PMUTAB_FILL_REPEAT_PER_CORE);
	}
}

static void doubt_sums(const struct pmutab_table *table, const char *reason)
{
	for (size_t i = 0; i < pt_table_nr_counts(table); i++) {
		struct pmutab_count *count = &table->counts[i];

		if (count->sources && count->state == PMUTAB_EXACT &&
		    !table->plan->events[i % table->plan->nr_events]->uncore) {
			count->state = PMUTAB_SCALED;
			count->reason = reason;
		}
	}
}

void pmutab_session_fill(struct pmutab_session *session, struct pmutab_rows *rows,
			 unsigned int flags)
{
	struct pmutab_table *table = &rows->table;
	bool interval = flags & PMUTAB_FILL_INTERVAL;
	int first = interval && session->nr_opened ? session->nr_opened - 1 : 0;

	pmutab_rows_clear(rows);
	table->warning = NULL;
	table->elapsed = interval ? session->time_on_at_read - session->time_on_at_mark :
				    session->first_pass_time;
	table->time =
		interval ? (double)(session->clock - session->first_start) / PT_NSEC_PER_SEC : NAN;
	for (int pass = first; pass < session->nr_opened; pass++)
		pt_counters_add_to(&session->passes[pass], rows->scope_of, interval, table);
	if (session->incomplete &&
	    rows->aggregation != (session->process ? PMUTAB_AGGR_THREAD : PMUTAB_AGGR_CPU))
		doubt_sums(table, session->incomplete);
	if (rows->has_measured || rows->aggregation == PMUTAB_AGGR_CPU || !session->nr_opened ||
	    table->plan->nr_passes > 1)
		for (int i = 0; i < table->plan->nr_events; i++)
			complete_event(session, rows, i, flags);
	if (!(flags & PMUTAB_FILL_COUNTS_ONLY))
		pmutab_rows_evaluate(rows);
}

const char *pmutab_session_note(const struct pmutab_session *session)
{
	for (int pass = 0; pass < session->nr_opened; pass++)
		if (session->passes[pass].cpu_went_offline)
			return "a CPU went offline during the run";
	return session->incomplete;
}
