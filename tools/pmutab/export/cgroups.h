/* SPDX-License-Identifier: GPL-2.0-only */
/* The cgroups that match some patterns at this moment. */
#ifndef PMUTAB_EXPORT_CGROUPS_H
#define PMUTAB_EXPORT_CGROUPS_H

#include <limits.h>
#include <sys/types.h>

#include "base/arena.h"

struct cgroup {
	const char *name; /* from the root of the hierarchy, with a leading slash */
	ino_t inode; /* tells it from an earlier one of the same name */
};

struct cgroup_finder {
	const char **patterns; /* malloc()ed */
	int nr_patterns;
	char mount[PATH_MAX];
};

/* Adds a comma-separated list, which it cuts up in place. */
int cgroup_finder_add(struct cgroup_finder *finder, char *patterns);

/* Gives their number, sorted by name. The array is malloc()ed, and the names are in @arena. */
int cgroup_finder_scan(const struct cgroup_finder *finder, struct pt_arena *arena,
		       struct cgroup **cgroups);

#endif /* PMUTAB_EXPORT_CGROUPS_H */
