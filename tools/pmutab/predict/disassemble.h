/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAB_PREDICT_DISASSEMBLE_H
#define PMUTAB_PREDICT_DISASSEMBLE_H

#include "function.h"
#include "loop.h"

struct listing_line {
	uint64_t address;
	uint64_t target; /* of a branch or a jump */
	enum flow flow;
	char *text; /* as llvm-mca reads it; NULL for a word that capstone does not know */
};

struct listing {
	struct listing_line *lines;
	size_t count;
};

/* Release the listing even after a failure. */
int disassemble(const struct function *function, struct listing *listing);
void listing_release(struct listing *listing);

int listing_fail_undecoded(const struct function *function, uint64_t address);

#endif
