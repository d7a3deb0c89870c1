/* SPDX-License-Identifier: LGPL-2.1-only */
/* What sets and regions share: a plan from two lists of names, and its results over some time. */
#ifndef PT_REQUEST_H
#define PT_REQUEST_H

#include "plan/tally.h"

/* Neither a preset nor a value that the tool measures. */
static inline bool pt_event_is_counter(const struct pt_event *event)
{
	return event->nr_encodings && event->encodings->type != PT_TYPE_TOOL;
}

/* After scheduling: why no PMU here counts the event, or an operand of the preset; else NULL. */
const char *pt_event_why_unsupported(const struct pt_plan *plan, const struct pt_event *event);

/* The one scope of a tally that covers everything. */
extern const struct pt_scope pt_whole_scope;

/* @events or @metrics may be NULL. */
int pt_plan_request(struct pt_plan *plan, const char *events, const char *metrics, bool ratios);

/* Fills in the tool events of a tally with one scope, and evaluates it. */
void pt_tally_complete(struct pt_tally *tally, uint64_t elapsed);

#endif /* PT_REQUEST_H */
