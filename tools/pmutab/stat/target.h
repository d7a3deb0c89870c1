/* SPDX-License-Identifier: GPL-2.0-only */
/* Where stat counts: on which CPUs, and in which threads. */
#ifndef PMUTAB_TARGET_H
#define PMUTAB_TARGET_H

#include "counters/counters.h"
#include "stat/options.h"

struct stat_target {
	struct pt_target counted;
	const char *title; /* of the text output */
	bool is_workload; /* the command itself is counted */
	bool all_threads;
	int nr_awaited; /* the processes of -p and threads of -t that may still run */

	/* Private. */
	struct pt_arena arena;
	const char *root;
	struct pt_cpulist cpus;
	pid_t *tids, *awaited, workload_pid;
	struct pt_scope *thread_scopes;
};

int stat_target_init(struct stat_target *target, const struct stat_options *options,
		     const struct pt_plan *plan);
void stat_target_free(struct stat_target *target);

/* Each run has a workload of its own. */
void stat_target_set_workload(struct stat_target *target, pid_t pid, const char *name);

/* Fills in each place's scope, and gives the number of scopes. They last as long as @target. */
int stat_target_scopes(struct stat_target *target, enum pt_aggregation mode,
		       struct pt_scope **scopes, int **scope_of);

/* One of the processes of -p or threads of -t that has not ended; 0 if all have. */
pid_t stat_target_survivor(struct stat_target *target);

#endif /* PMUTAB_TARGET_H */
