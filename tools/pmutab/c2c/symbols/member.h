/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef C2C_SYMBOLS_MEMBER_H
#define C2C_SYMBOLS_MEMBER_H

#include "c2c/symbols/types.h"

#define MAX_LEVELS 8

/* One of the user's structs, or an element of an array, that holds the offset. */
struct level {
	Dwarf_Die type;
	uint64_t offset, size;
	size_t text_before; /* the length of the path that leads to it */
	bool is_element, is_own;
};

struct member_path {
	char *text; /* ".per_thread[3].hits"; the caller frees it */
	uint64_t size; /* from the offset to the member's end, or 0 */
	struct level levels[MAX_LEVELS]; /* outermost first */
	size_t nr_levels;
};

/* With @indexed, some unknown index is left out of the offset, and subscripts are spelt "[]". */
void follow_members(struct object *object, Dwarf_Die *type, uint64_t offset, bool indexed,
		    struct member_path *path);
const char *member_name(Dwarf_Die *member);

#endif
