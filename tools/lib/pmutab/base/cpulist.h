/* SPDX-License-Identifier: LGPL-2.1-only */
/* Sets of CPUs, as sysfs and -C spell them: 0-11,16-27. */
#ifndef PT_CPULIST_H
#define PT_CPULIST_H

#include "base/arena.h"

/* Twice the largest NR_CPUS that Linux can be built with. */
#define PT_MAX_CPUS 16384

struct pt_cpulist {
	int *cpus; /* ascending, each once */
	int nr;
};

int pt_cpulist_parse(struct pt_arena *arena, const char *text, struct pt_cpulist *list);
int pt_cpulist_read(struct pt_arena *arena, const char *root, const char *path,
		    struct pt_cpulist *list);
int pt_cpulist_online(struct pt_arena *arena, const char *root, struct pt_cpulist *list);
/* The CPUs of a user's list, or of "all" or NULL. Fails unless all of them are online. */
int pt_cpulist_choose(struct pt_arena *arena, const char *root, const char *text,
		      struct pt_cpulist *list);
bool pt_cpulist_has(const struct pt_cpulist *list, int cpu);

#endif /* PT_CPULIST_H */
