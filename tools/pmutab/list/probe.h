/* SPDX-License-Identifier: GPL-2.0-only */
/* The library's prober, for a listing that may be of another machine. */
#ifndef PMUTAB_LIST_PROBE_H
#define PMUTAB_LIST_PROBE_H

#include "plan/prober.h"

struct prober {
	struct pmutab_catalog *catalog;
	struct pt_arena *arena;
	struct pt_prober here;
};

/* Gives NULL if the event opens, and otherwise why not. */
static inline const char *probe(struct prober *prober, const struct pt_encoding *encoding)
{
	return pt_probe(&prober->here, NULL, encoding);
}

/* The same for all its encodings. Under --sysroot, only what sysfs rules out is found. */
static inline const char *probe_event(struct prober *prober, const struct pt_event *event)
{
	const struct pt_encoding *encoding;
	const char *failure = NULL;

	pt_for_each(encoding, event->encodings, event->nr_encodings) {
		failure = failure ?: encoding->unsupported;
		if (!failure && !prober->catalog->root)
			failure = probe(prober, encoding);
	}
	return failure;
}

static inline void prober_close(struct prober *prober)
{
	pt_prober_close(&prober->here);
}

#endif /* PMUTAB_LIST_PROBE_H */
