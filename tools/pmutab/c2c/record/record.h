/* SPDX-License-Identifier: GPL-2.0-only */
/* Choosing the events that sample memory accesses, and decoding the timer's samples. */
#ifndef C2C_RECORD_RECORD_H
#define C2C_RECORD_RECORD_H

#include "sampler/sampler.h"

/* The machine that events are chosen for. */
struct pmus {
	struct pmutab_catalog *catalog;
	const char *root; /* of a captured machine, or NULL */
	struct pt_arena arena; /* holds the events' names and CPUs */
};

/* Gives -ENOENT if the machine has no precise memory sampling. */
int choose_precise(struct pmus *pmus, const struct record_options *o, struct sampling *s);
/* Says more about why the kernel refused the precise events, if the cause is a known one. */
void explain_refusal(const struct pmus *pmus, const struct record_options *o, int err);
bool is_spe(const struct written_event *event);
int choose_timer(const struct record_options *o, struct sampling *s);

struct resolution {
	uint64_t samples, dropped;
};

/* Rewrites a recording of timer samples with registers as one of memory accesses. */
int resolve_timer_samples(int from, int to, const struct sampling *s,
			  const struct pt_strbuf *allocations, struct resolution *result);

#endif
