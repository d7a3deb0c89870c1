/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Traces what a register or a stack slot holds back to where it was made, through copies, spills
 * and added constants. Two homes with the same root hold the same number, but for their offsets.
 */
#ifndef C2C_CODE_VALUES_H
#define C2C_CODE_VALUES_H

#include "c2c/code/decode.h"

/* A register, or some bytes of the frame. */
struct home {
	int32_t number;
	uint32_t slot_size; /* 0 for a register */
};

enum root_kind {
	ROOT_ENTRY, /* the caller left it there */
	ROOT_MADE, /* the instruction made it */
	ROOT_MERGED, /* it depends on the path by which the instruction was reached */
};

struct root {
	struct home home;
	uint32_t kind, at;
};

struct value {
	struct root root;
	int64_t offset;
	struct home reloaded; /* the last slot that it came through, if that has a size */
};

#define MAX_SOURCES 4

struct sources {
	struct value list[MAX_SOURCES];
	size_t count;
	bool steps; /* a loop adds to it */
	bool incomplete;
};

static inline struct home in_register(int number)
{
	return (struct home){ number, 0 };
}

static inline bool same_root(const struct root *a, const struct root *b)
{
	return !memcmp(a, b, sizeof(*a));
}

/* What a home holds just before the instruction with this index runs. */
struct value value_before(struct function *f, size_t index, struct home home);
/* The values that a merged one may be. */
struct sources value_sources(const struct function *f, const struct root *merged);
/* The instruction that made a value by this effect, or NULL. */
const struct instruction *made_by(const struct function *f, const struct root *root,
				  enum effect effect);
/* Whether the instruction writes its operand, or loads it to store it back soon after. */
bool updates_memory(struct function *f, size_t index);

#endif
