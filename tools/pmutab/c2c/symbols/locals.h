/* SPDX-License-Identifier: GPL-2.0-only */
/* What a function's variables say about the types that its values point to. */
#ifndef C2C_SYMBOLS_LOCALS_H
#define C2C_SYMBOLS_LOCALS_H

#include "c2c/code/values.h"
#include "c2c/symbols/types.h"

/* What a pointer points to, and what the source calls the pointer. */
struct target {
	Dwarf_Die type;
	const char *owner, *name; /* "pool" and "slots"; a variable has no owner */
	bool may_be_array;
	bool is_variable; /* the name is of the thing itself */
};

/* The root plus the offset is the address of the target. */
struct binding {
	struct root root;
	int64_t offset;
	uint64_t low, high; /* the code in which that is so */
	struct target target;
};

struct bindings {
	struct binding *list;
	size_t count;
};

struct locals {
	struct pt_hash subprograms, functions;
};

void locals_init(struct locals *l);
void locals_free(struct locals *l);
/* The DWARF entry of the function that starts here. */
bool find_subprogram(struct locals *l, const struct location *start, Dwarf_Die *subprogram);
struct bindings bindings_of(struct locals *l, struct object *object, struct function *f);

/* The target of the pointer at an offset in a type. Names that @target has are kept or bettered. */
bool pointer_at(struct object *object, Dwarf_Die *type, uint64_t offset, struct target *target);

#endif
