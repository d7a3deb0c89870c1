/* SPDX-License-Identifier: GPL-2.0-only */
/* The pass that counts every sample, and sums up every line in a few words. */
#ifndef C2C_ANALYSIS_TALLY_H
#define C2C_ANALYSIS_TALLY_H

#include "c2c/analysis/analysis.h"
#include "c2c/analysis/slices.h"

struct tally {
	struct line_key key;
	uint32_t thread;
	uint32_t samples, local_hitm, remote_hitm, peer;
	bool written, several_threads;
};

/* Fills in the analysis's totals. The caller frees the table, whatever the result. */
int tally_lines(struct analysis *a, struct slices *slices, struct pt_hash *tallies);

#endif
