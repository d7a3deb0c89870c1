/* SPDX-License-Identifier: LGPL-2.1-only */
/* Whether events can count at the same time, found by running them as a group. */
#ifndef PT_TRIAL_H
#define PT_TRIAL_H

#include "plan/prober.h"

enum pt_fit {
	PT_FITS,
	PT_REFUSED, /* the PMU is too small */
	PT_NEVER_RUNS, /* it is large enough, but others have pinned some of it */
};

/*
 * A set of events that grows step by step, with a kernel group on each PMU that they use. Start
 * with the prober and zeros, and end with pt_trial_free().
 */
struct pt_trial {
	struct pt_prober *prober;
	bool tries_one; /* without this, one event on a PMU is taken to fit */
	struct pt_event companion; /* if it has encodings, every set has it too */

	/* Private. */
	struct pt_trial_group *groups;
	int nr_groups;
};

/* Names an event for the next pt_trial_judge(). Fails only for lack of memory. */
int pt_trial_propose(struct pt_trial *trial, const struct pt_event *event);

/* The proposed events stay in the set if they all fit, and otherwise none does. It never waits. */
enum pt_fit pt_trial_judge(struct pt_trial *trial);

/* Empties the set. */
void pt_trial_clear(struct pt_trial *trial);

/*
 * Empties the set, for the next of several that are being filled. Once that is as large on a PMU as
 * this one was, and has met @patience refusals there, it is taken to be full and the kernel is asked
 * no more. So filling many sets takes a few system calls for each event, not for each pair.
 */
void pt_trial_next(struct pt_trial *trial, int patience);

void pt_trial_free(struct pt_trial *trial);

#endif /* PT_TRIAL_H */
