/* SPDX-License-Identifier: GPL-2.0-only */
/* What a region finds in registers and memory when it starts. */
#ifndef PMUTAB_PREDICT_SCRATCH_H
#define PMUTAB_PREDICT_SCRATCH_H

#include "loop.h"

#define SCRATCH_BYTES (6 << 20)

/*
 * The operands tell which registers are pointers and which are indices. They do not tell what
 * the other registers, or the words in memory, are for: each guess is tried until one runs.
 */
enum {
	GUESS_NUMBERS_IN_MEMORY = 1, /* zeros, and not words that point at themselves */
	GUESS_NUMBERS_IN_REGISTERS = 2, /* a small stride, and not pointers */
	GUESSES = 4,
};

void scratch_fill(uint8_t *scratch, unsigned int guess);
void scratch_registers(const struct loop_arch *arch, const struct region *region,
		       const uint8_t *scratch, unsigned int guess, uint64_t *registers);

#endif
