/* SPDX-License-Identifier: GPL-2.0-only */
/* The loops in which a profile has the most samples. */
#ifndef PMUTAB_PREDICT_HOT_H
#define PMUTAB_PREDICT_HOT_H

#include "base/arena.h"
#include "base/strbuf.h"

struct hot_loop {
	const char *function, *object;
	const char *source; /* the line of its hottest instruction, or NULL */
	const char *region; /* its assembly, for llvm-mca */
	uint64_t samples;
	double share, low, high; /* of all samples, in percent */
	const char *hottest; /* the instruction that most of its samples are owed to, or NULL */
	double hottest_share; /* of the loop's samples, in percent */
};

struct hot_loops {
	const char *recording;
	const char *binary, *symbol, *debug_dir; /* each may be NULL */

	struct hot_loop *loops; /* hottest first */
	size_t count;
	const char *triple;
	struct pt_arena arena;
};

/* Finds the loops, and writes a region of assembly for each. */
int hot_loops_find(struct hot_loops *hot, struct pt_strbuf *source);
void hot_loops_free(struct hot_loops *hot);

#endif
