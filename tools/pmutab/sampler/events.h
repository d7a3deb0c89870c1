/* SPDX-License-Identifier: GPL-2.0-only */
/* Sampling by the events of a plan, or by the timer. */
#ifndef PMUTAB_SAMPLER_EVENTS_H
#define PMUTAB_SAMPLER_EVENTS_H

#include <pmutab/plan.h>

#include "sampler/sampler.h"

/* Adds the plan's counters. @names, unless NULL, has a name for each event in place of its own. */
int sampling_add_plan(struct sampling *s, const struct record_options *o,
		      const struct pmutab_plan *plan, const char *const *names);
struct perf_event_attr *sampling_add_software(struct sampling *s, const struct record_options *o,
					      const char *name, uint64_t config);
/* Call it last. It makes a software event track the code, and adds one if there is none. */
struct perf_event_attr *sampling_finish(struct sampling *s, const struct record_options *o);

/*
 * Lets @choose fill in the recorder's sampling, and opens it. Without the privilege to sample
 * the kernel, it sets o->user_only and tries again.
 */
int recorder_open_allowed(struct recorder *r, struct record_options *o,
			  int (*choose)(struct sampling *s, const struct record_options *o,
					void *data),
			  void *data);

#endif
