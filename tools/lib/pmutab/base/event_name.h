/* SPDX-License-Identifier: LGPL-2.1-only */
/* The parts of a name that perf or pmutab printed for an event. */
#ifndef PT_EVENT_NAME_H
#define PT_EVENT_NAME_H

#include "base/arena.h"

/* PMU/BODY/LETTERS, PMU/BODY:LETTERS/, BODY:LETTERS or, where perf does not merge, that and [PMU] */
struct pt_event_name {
	const char *pmu, *body, *letters; /* "" for a part that it lacks */
	const char *without_pmu; /* the same event on every kind of core */
};

int pt_split_event_name(struct pt_arena *arena, const char *name, struct pt_event_name *parts);

/* Whether a PMU of this name may be one of several kinds of core. */
bool pt_is_hybrid_pmu(const char *pmu);

#endif /* PT_EVENT_NAME_H */
