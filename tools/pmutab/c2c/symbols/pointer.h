/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the type of what an instruction uses, from the type of the pointer that it goes through. */
#ifndef C2C_SYMBOLS_POINTER_H
#define C2C_SYMBOLS_POINTER_H

#include "c2c/code/functions.h"
#include "c2c/symbols/locals.h"

/* An address, as an offset into a value of some type. */
struct pointee {
	struct object *object; /* NULL if nothing is known */
	struct target target;
	uint64_t offset, size;
	int64_t element; /* which one, if the pointer is to the first of several */
	bool indexed; /* an unknown multiple of some element's size has been added */
	bool ambiguous; /* paths lead to different members, so only an allocation can give the offset */
	bool has_own_type; /* one of the user's structs holds the address */
};

struct typer {
	struct namer *namer;
	struct functions functions;
	struct locals locals;
};

/* Code in a process: an instruction, and then return addresses. */
struct call_path {
	uint32_t pid;
	uint64_t time;
	const uint64_t *addresses;
	size_t count;
};

void typer_init(struct typer *t, struct namer *namer);
void typer_free(struct typer *t);

/* Each of these replaces @best with what it finds, if that says more. */
void type_access(struct typer *t, const struct call_path *path, struct pointee *best);
/* For an offset into the result of an allocation, whose path has only return addresses. */
void type_result(struct typer *t, const struct call_path *path, uint64_t size, uint64_t offset,
		 struct pointee *best);
void keep_better(struct pointee *best, const struct pointee *other);
void consider_pointee(struct object *object, const struct target *target, int64_t offset,
		      bool indexed, struct pointee *best);

#endif
