/* SPDX-License-Identifier: GPL-2.0-only */
/* One event's stacks by name, with inlined calls as frames of their own. */
#ifndef PMUTAB_HOTSPOTS_FLAME_H
#define PMUTAB_HOTSPOTS_FLAME_H

#include <stdio.h>

#include "hotspots/profile.h"

struct flame {
	struct {
		uint64_t parent; /* an earlier entry, or NO_NODE_INDEX */
		uint64_t name, path;
	} key;
	const char *name;
	const char *path; /* of the object; NULL for a thread's name */
	bool inlined;
	struct weight self, total;
};

/* A table of struct flame, which the caller frees. */
struct pt_hash flames_of(struct profile *p, uint32_t event);
/* "thread;main;solve 12", as flame graph tools read it. */
int print_folded(struct profile *p, uint32_t event, FILE *stream);

#endif
