/* SPDX-License-Identifier: GPL-2.0-only */
/* From the options to the plan: which events, metrics and cgroups. */
#ifndef PMUTAB_SELECT_H
#define PMUTAB_SELECT_H

#include "stat/options.h"

int stat_build_plan(const struct stat_options *options, struct pmutab_catalog *catalog,
		    struct pmutab_plan **plan);

/* The cgroups that the argument of --for-each-cgroup names or matches. Gives their number. */
int stat_match_cgroups(struct pt_arena *arena, const char *patterns, const char ***names);

/* The events of each -d, from level 0. NULL past the last. */
const char *stat_detailed_events(const struct stat_options *options, int level);

#endif /* PMUTAB_SELECT_H */
