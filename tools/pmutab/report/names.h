/* SPDX-License-Identifier: GPL-2.0-only */
/* From the name that a count was saved under, back to the event. */
#ifndef PMUTAB_REPORT_NAMES_H
#define PMUTAB_REPORT_NAMES_H

#include "plan/plan.h"

/* PMU/BODY/LETTERS, PMU/BODY:LETTERS/, BODY:LETTERS or, where perf does not merge, that and [PMU] */
struct event_name {
	const char *pmu, *body, *letters; /* "" for a part that it lacks */
	const char *without_pmu; /* the same event on every kind of core */
};

int split_name(struct pt_arena *arena, const char *name, struct event_name *parts);

/* Whether a PMU of this name may be one of several kinds of core. */
bool is_hybrid_pmu(const char *pmu);

/*
 * Appends the event to the plan. One that the catalog does not know, since it was counted on
 * another machine, gets its name and modifiers and no code. @one_kind_of_core keeps it from
 * pairing with events of other PMUs.
 */
int add_saved_event(struct pmutab_plan *plan, const char *name, bool one_kind_of_core);

#endif /* PMUTAB_REPORT_NAMES_H */
