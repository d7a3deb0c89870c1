/* SPDX-License-Identifier: GPL-2.0-only */
/* Who allocated the memory at an address. */
#ifndef C2C_SYMBOLS_ALLOCATIONS_H
#define C2C_SYMBOLS_ALLOCATIONS_H

#include "c2c/symbols/pointer.h"

/* Both ends belong to it. */
struct period {
	uint64_t from, until;
};

struct allocation {
	uint32_t space;
	uint64_t start, size;
	uint64_t freed;
	uint64_t reach; /* the furthest end of any allocation of its space that starts no later */
	struct call_path path; /* its time is the allocation's */
};

struct allocations {
	struct allocation *list; /* by space and start */
	size_t count;
	struct pt_hash go_sites;
};

static inline bool periods_meet(struct period a, struct period b)
{
	return a.from <= b.until && b.from <= a.until;
}

static inline struct period allocation_life(const struct allocation *a)
{
	return (struct period){ a->path.time, a->freed - 1 };
}

void allocations_read(struct allocations *a, const struct reader *reader, struct tasks *tasks);
void allocations_free(struct allocations *a);
/* The one that held the address for longest while it was sampled, or NULL if none was logged. */
const struct allocation *allocation_at(const struct allocations *a, uint32_t space, uint64_t addr,
				       struct period sampled);
/* The user's line that led to it, as "file.c:12", or else "function+0x1c". NULL if unknown. */
const char *allocation_site(struct namer *n, const struct allocation *allocation);
/* Go has an allocator of its own. This finds the line that allocates a type, if only one does. */
const char *go_allocation_site(struct allocations *a, struct typer *t, struct object *object,
			       Dwarf_Die *type);

#endif
