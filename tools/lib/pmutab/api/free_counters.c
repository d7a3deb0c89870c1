// SPDX-License-Identifier: LGPL-2.1-only
/* How many general counters a core has, found by growing a group until the kernel refuses it. */
#include <pmutab/names.h>
#include <stdlib.h>

#include "plan/trial.h"

/* Any general counter can take this event. On x86, instructions have a counter of their own. */
#if defined(__x86_64__) || defined(__i386__)
#define FILLER "branch-misses:u"
#else
#define FILLER "instructions:u"
#endif

static int grow(struct pt_trial *trial, const struct pt_event *filler, int *nr_free)
{
	for (int total = 0;; total++) {
		enum pt_fit fit;

		/* Afresh, since Arm's driver leaves a leader that could not run out of its check. */
		pt_trial_clear(trial);
		for (int i = 0; i <= total; i++)
			if (pt_trial_propose(trial, filler))
				return -ENOMEM;
		fit = pt_trial_judge(trial);
		if (fit == PT_REFUSED)
			return total;
		if (fit == PT_FITS)
			*nr_free = total + 1;
	}
}

static int count_counters(struct pt_event filler, struct pt_encoding *encoding, int *nr_free)
{
	const struct pt_target self = { .nr_tids = 1 };
	struct pt_prober prober = { &self };
	struct pt_trial trial = { &prober, .tries_one = true };
	int ret = encoding->unsupported ? -EOPNOTSUPP : pt_prober_open(&prober, &filler, encoding);

	filler.encodings = encoding;
	filler.nr_encodings = 1;
	if (ret)
		ret = pt_fail(ret, FILLER " does not open: %s",
			      encoding->unsupported ?: pt_prober_explain(&prober, encoding, ret));
	else
		ret = grow(&trial, &filler, nr_free);
	pt_trial_free(&trial);
	pt_prober_close(&prober);
	return ret;
}

int pmutab_core_counters(struct pmutab_catalog *catalog, int index, int *nr_free)
{
	struct pmutab_core known = { sizeof(known) };
	struct pt_events events = { 0 };
	struct pt_arena arena = { 0 };
	const struct pt_core *cores;
	int ret = pmutab_core_lookup(catalog, index, &known);

	*nr_free = 0;
	if (ret < 0)
		return ret;
	if (catalog->root)
		return pt_fail(-ENODEV, "the counters of a captured machine cannot be tried");
	pt_catalog_cores(catalog, &cores);
	ret = pt_events_parse(catalog, &arena, FILLER, &events);
	if (!ret) {
		struct pt_encoding *encoding = events.items->encodings;
		const struct pt_encoding *last = encoding + events.items->nr_encodings - 1;

		while (encoding < last && encoding->core != &cores[index])
			encoding++;
		ret = count_counters(*events.items, encoding, nr_free);
	}
	free(events.items);
	pt_arena_free(&arena);
	return ret;
}
