/* SPDX-License-Identifier: GPL-2.0-only */
/* What each architecture supplies to turn a region's instructions into code that can be timed. */
#ifndef PMUTAB_PREDICT_LOOP_H
#define PMUTAB_PREDICT_LOOP_H

#include "report.h"

#define LOOP_REGISTERS 32
/* Symbols are spread over this much memory, which is aligned to a 4 KiB page. */
#define LOOP_SYMBOL_BYTES 0x10000

enum flow {
	FLOW_ONWARD,
	FLOW_BRANCH, /* conditional, to a label */
	FLOW_JUMP, /* unconditional, to a label */
	FLOW_CALL,
	FLOW_AWAY, /* a return, or a jump through a register */
};

/* The registers that an instruction forms an address from; -1 where it has none. */
struct address {
	int base;
	int index;
	bool scaled; /* so the index cannot be the pointer */
	bool accessed; /* not just computed */
};

struct loop_arch {
	const char *name; /* as a target triple begins */
	int stack_pointer;
	/* Additions that each wait a cycle for the last, and leave nothing to fold at renaming. */
	struct instruction addition;
	enum flow (*flow)(const struct instruction *instruction);
	bool (*address)(const struct instruction *instruction, struct address *address);
	/* The register that must start at zero for the instruction not to trap, or -1. Optional. */
	int (*needs_zero)(const struct instruction *instruction);
	/* Gives a conditional branch the opposite condition, where there is one. */
	void (*invert)(struct instruction *branch);
	/* Copies it to @code: a branch goes to the next instruction, a symbol into @symbols. */
	void (*place)(const struct instruction *instruction, uint8_t *code, const uint8_t *symbols);
	/* These write what comes before and after them, and return its size. begin may be NULL. */
	size_t (*begin)(uint8_t *code, const uint64_t *registers);
	size_t (*end)(uint8_t *code);
	/*
	 * Runs @code @passes times, each from @registers and with the pipeline drained around
	 * it. NULL unless the program is built for this architecture.
	 */
	void (*run)(const uint8_t *code, const uint64_t *registers, uint64_t passes);
};

extern const struct loop_arch loop_x86_64;
extern const struct loop_arch loop_arm64;

/* The native architecture defines these in assembly: the heart of run(), and where end() leads. */
void loop_passes(const uint8_t *code, const uint64_t *registers, uint64_t passes);
void loop_pass_done(void);

/* Where in the symbols' memory the one called @name lies; one name always has one place. */
static inline size_t loop_symbol_offset(const char *name, size_t length, size_t alignment)
{
	size_t hash = 0;

	while (length--)
		hash = hash * 31 + (unsigned char)*name++;
	return hash % (LOOP_SYMBOL_BYTES / alignment) * alignment;
}

#endif
