/* SPDX-License-Identifier: GPL-2.0-only */
/* Choosing the events that sample memory accesses, and decoding the timer's samples. */
#ifndef C2C_RECORD_RECORD_H
#define C2C_RECORD_RECORD_H

#include "catalog/catalog.h"
#include "sampler/sampler.h"

/* Gives -ENOENT if the machine has no precise memory sampling. */
int choose_precise(struct pmutab_catalog *catalog, const struct record_options *o,
		   struct sampling *s);
int choose_timer(const struct record_options *o, struct sampling *s);

struct resolution {
	uint64_t samples, dropped;
};

/* Rewrites a recording of timer samples with registers as one of memory accesses. */
int resolve_timer_samples(int from, int to, const struct sampling *s,
			  const struct pt_strbuf *allocations, struct resolution *result);

#endif
