/* SPDX-License-Identifier: GPL-2.0-only */
/* Whose fault a stack is: the program's own function on it, and what that asked of a library. */
#ifndef PMUTAB_EXPLAIN_BLAME_H
#define PMUTAB_EXPLAIN_BLAME_H

#include "explain/cause.h"
#include "hotspots/profile.h"

struct blame {
	uint32_t site; /* in the program's own code, if the stack reaches that */
	const char *callee; /* the symbol of the library function that it called, or NULL */
	bool in_kernel, in_library;
	enum cause_id running; /* what a sample here means */
	enum cause_id blocked; /* what a wait here means */
};

struct blamer {
	struct profile *profile;
	struct pt_hash symbols;
};

void blamer_init(struct blamer *b, struct profile *p);
void blamer_free(struct blamer *b);
struct blame blame_node(struct blamer *b, uint32_t index);

/* As function_name(), with the object's name before a function that has none. */
const char *function_label(struct profile *p, uint32_t index);

/* Adds up weights by site, to find the function that has most. Start it zeroed. */
struct culprits {
	struct pt_hash sites;
	double total;
};

struct culprit {
	const char *function, *source, *callee; /* each NULL if unknown */
	double part; /* of the weight, from 0 to 1 */
};

void culprits_add(struct culprits *c, const struct blame *blame, double weight);
/* Frees @c. The strings live as long as the profile. */
struct culprit culprits_finish(struct culprits *c, struct profile *p);

#endif
