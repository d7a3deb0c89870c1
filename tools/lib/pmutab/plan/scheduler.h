/* SPDX-License-Identifier: LGPL-2.1-only */
/* What the steps of pt_schedule() share. */
#ifndef PT_SCHEDULER_H
#define PT_SCHEDULER_H

#include "plan/trial.h"

static inline bool pt_any_encoding(const struct pt_evsel *evsel,
				   bool (*test)(const struct pt_encoding *))
{
	for (int i = 0; i < evsel->event.nr_encodings; i++)
		if (pt_can_open(&evsel->event.encodings[i]) && test(&evsel->event.encodings[i]))
			return true;
	return false;
}

/* Whether it takes a hardware counter. */
bool pt_needs_counter(const struct pt_evsel *evsel);

/* What to tell the user of an event whose group was broken up. */
const char *pt_split_note(enum pt_fit fit);

/* settle.c. Marks what does not open as unsupported, or restricts it to user space. */
int pt_settle_events(struct pmutab_plan *plan, struct pt_prober *prober);

/* ratio_groups.c. Without @share, each formula gets counters of its own. */
int pt_group_ratios(struct pmutab_plan *plan, struct pt_trial *trial, bool share);

/*
 * passes.c. The first gives 1 if the events need more than one pass, and then makes the trial leave
 * room for the event that every pass has. The second gives the number of passes.
 */
int pt_prepare_passes(struct pmutab_plan *plan, struct pt_trial *trial);
int pt_deal_passes(struct pmutab_plan *plan, struct pt_trial *trial);

#endif /* PT_SCHEDULER_H */
