/* SPDX-License-Identifier: GPL-2.0-only */
/* One event's functions, source lines and callers, heaviest first. The caller frees each list. */
#ifndef PMUTAB_HOTSPOTS_RANK_H
#define PMUTAB_HOTSPOTS_RANK_H

#include "hotspots/share.h"

struct ranked {
	uint32_t function;
	uint32_t site; /* of a line, its heaviest instruction; of a caller, its heaviest call */
	struct weight self;
	double total; /* of a function: the weight of the stacks that hold it */
};

struct ranking {
	struct ranked *list;
	size_t count;
};

/* The weight of each site. */
struct weight *site_weights(const struct profile *p, uint32_t event);
/* Every function on a stack of the event. */
struct ranking rank_functions(struct profile *p, uint32_t event);
/* The lines of the first @count of those functions. Code with no source has none. */
struct ranking rank_lines(struct profile *p, uint32_t event, const struct ranked *functions,
			  size_t count);
/* The lines that had called them when they were sampled, in the functions' order. */
struct ranking rank_callers(struct profile *p, uint32_t event, const struct ranked *functions,
			    size_t count);

#endif
