/* SPDX-License-Identifier: GPL-2.0-only */
/* Where stat counts: on which CPUs, and in which threads. */
#ifndef PMUTAB_TARGET_H
#define PMUTAB_TARGET_H

#include <pmutab/session.h>

#include "stat/options.h"

struct stat_target {
	struct pmutab_session *session;
	const char *title; /* of the text output */
	bool is_workload; /* the command itself is counted */
	bool all_threads, has_cpus;
	int nr_awaited; /* the processes of -p and threads of -t that may still run */
	struct pt_arena arena;

	/* Private. */
	pid_t *awaited;
};

int stat_target_init(struct stat_target *target, const struct stat_options *options,
		     const struct pmutab_plan *plan);
void stat_target_free(struct stat_target *target);

/* One of the processes of -p or threads of -t that has not ended; 0 if all have. */
pid_t stat_target_survivor(struct stat_target *target);

#endif /* PMUTAB_TARGET_H */
