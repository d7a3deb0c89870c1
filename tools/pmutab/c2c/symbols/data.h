/* SPDX-License-Identifier: GPL-2.0-only */
/* Names for data. Strings live as long as the reader, and are NULL if unknown. */
#ifndef C2C_SYMBOLS_DATA_H
#define C2C_SYMBOLS_DATA_H

#include "c2c/symbols/allocations.h"
#include "c2c/symbols/member.h"

struct data_name {
	const char *variable; /* "stats", if it has a symbol */
	const char *whole; /* what the member's path starts with: a variable, type or pointer */
	const char *member; /* "stats.per_thread[3].hits", or without DWARF "stats+0x18" */
	const char *type; /* of the whole */
	const char *site; /* of its allocation */
	const struct allocation *allocation;
	uint64_t addr;
	uint64_t start; /* of the whole, or 0 if that is not known */
	uint64_t size; /* from the address to the member's end, or 0 */
	struct object *object;
	enum language language;
	/* The structs and elements around the address, as far as their places are known. */
	struct level *levels;
	size_t nr_levels;
	const char *element_member; /* "bucket.count": the same in every element */
	bool is_stray; /* a few samples from before or after the line's busy time */
};

/* An access to be named. The path starts with its instruction. */
struct clue {
	uint64_t addr;
	struct call_path path;
	uint64_t samples;
	struct period sampled;
	struct data_name **name; /* set to the result, which is shared by all clues at an address */
};

struct data_namer {
	struct typer typer;
	struct allocations allocations;
	struct pt_hash pointees;
	struct pt_arena arena;
};

void data_namer_init(struct data_namer *d, struct namer *namer);
void data_namer_free(struct data_namer *d);
/* Names the accesses of one line, and reorders them. One may show the struct around another. */
void name_data(struct data_namer *d, struct clue *clues, size_t count);

/* The element of an array, or else the whole, that the address lies in. NULL if unknown. */
const struct level *element_of(const struct data_name *name);

static inline uint64_t level_start(const struct data_name *name, const struct level *level)
{
	return name->addr - level->offset;
}

#endif
