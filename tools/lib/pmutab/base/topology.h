/* SPDX-License-Identifier: LGPL-2.1-only */
/* Where each CPU sits, and the scopes that counts are summed over. */
#ifndef PT_TOPOLOGY_H
#define PT_TOPOLOGY_H

#include <pmutab/rows.h>

#include "base/cpulist.h"

#define PT_NOWHERE ((struct pmutab_location){ -1, -1, -1, -1, -1, -1, -1, -1 })

/* Levels that sysfs does not describe are 0, as they are in perf. */
void pt_locate_cpu(const char *root, int cpu, struct pmutab_location *at);
/* The same, and the cluster or cache too if @mode needs it. Fails if the CPU has no such cache. */
int pt_locate_cpu_for(const char *root, int cpu, enum pmutab_aggregation mode,
		      struct pmutab_location *at);
/* Whether @at says which scope of @mode it is in. */
bool pt_is_located(const struct pmutab_location *at, enum pmutab_aggregation mode);

/*
 * Sorts @nr places into the scopes of @mode, which is not PMUTAB_AGGR_THREAD. Fills @scope_of with
 * each place's scope, and gives the number of scopes.
 */
int pt_scopes_build(struct pt_arena *arena, enum pmutab_aggregation mode,
		    const struct pmutab_location *places, int nr, struct pmutab_scope **scopes,
		    int *scope_of);

#endif /* PT_TOPOLOGY_H */
