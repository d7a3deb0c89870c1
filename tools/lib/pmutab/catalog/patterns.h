/* SPDX-License-Identifier: LGPL-2.1-only */
/* Which events the patterns of a search select: by glob, by another spelling, or by code. */
#ifndef PT_PATTERNS_H
#define PT_PATTERNS_H

#include <pmutab/names.h>

#include "catalog/event.h"

struct pt_patterns {
	const struct pmutab_search *search;
	struct pt_events spelt; /* the patterns that are events, in any spelling */
};

/* End with free(@patterns->spelt.items). */
void pt_patterns_init(struct pt_patterns *patterns, const struct pmutab_search *search,
		      struct pmutab_catalog *catalog, struct pt_arena *arena);

bool pt_patterns_want_pmu(const struct pt_patterns *patterns, const char *pmu);
bool pt_patterns_want_name(const struct pt_patterns *patterns, const char *name);
bool pt_patterns_want_generic(const struct pt_patterns *patterns, const char *name);
/* @config is NULL to ask whether any pattern stands for a code on this core. */
bool pt_patterns_want_code(const struct pt_patterns *patterns, const struct pt_core *core,
			   const uint64_t *config);
bool pt_patterns_want_tracepoints(const struct pt_patterns *patterns);

#endif /* PT_PATTERNS_H */
