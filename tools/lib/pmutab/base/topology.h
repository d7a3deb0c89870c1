/* SPDX-License-Identifier: LGPL-2.1-only */
/* Where each CPU sits, and the scopes that counts are summed over. */
#ifndef PT_TOPOLOGY_H
#define PT_TOPOLOGY_H

#include "base/cpulist.h"

enum pt_aggregation {
	PT_AGGR_GLOBAL,
	PT_AGGR_CPU,
	PT_AGGR_CORE,
	PT_AGGR_DIE,
	PT_AGGR_SOCKET,
	PT_AGGR_NODE,
	PT_AGGR_THREAD,
};

/* -1 where a level is unknown or does not apply. */
struct pt_location {
	int cpu, core, die, socket, node;
};

#define PT_NOWHERE ((struct pt_location){ -1, -1, -1, -1, -1 })

/* One line of results: everything, a CPU, a group of CPUs or a thread. */
struct pt_scope {
	const char *label; /* all, cpu3, S0-D0-C1, S0-D0, S0, N0 or COMM-TID */
	struct pt_location at;
	int nr_cpus;
};

/* Levels that sysfs does not describe are 0, as they are in perf. */
void pt_locate_cpu(const char *root, int cpu, struct pt_location *at);

/*
 * Sorts @nr places into the scopes of @mode, which is not PT_AGGR_THREAD. Fills @scope_of with
 * each place's scope, and gives the number of scopes.
 */
int pt_scopes_build(struct pt_arena *arena, enum pt_aggregation mode,
		    const struct pt_location *places, int nr, struct pt_scope **scopes,
		    int *scope_of);

#endif /* PT_TOPOLOGY_H */
