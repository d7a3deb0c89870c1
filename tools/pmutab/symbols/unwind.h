/* SPDX-License-Identifier: GPL-2.0-only */
/* A sample's call stack, from the kernel's chain of frame pointers and from DWARF. */
#ifndef PMUTAB_SYMBOLS_UNWIND_H
#define PMUTAB_SYMBOLS_UNWIND_H

#include "symbols/object.h"

#define MAX_STACK_DEPTH 1024

/* Innermost first. The first kernel and the first user address are exact; the rest are returns. */
struct stack {
	uint64_t addresses[MAX_STACK_DEPTH];
	size_t count;
	size_t nr_kernel;
};

struct unwinder {
	struct objects *objects;
	struct tasks *tasks;
	const struct unwind_arch *arch; /* NULL if DWARF cannot be used */
	struct pt_hash rules;
};

/* The registers to sample for unwinding on this machine, or 0 if it is not supported. */
uint64_t unwind_registers(void);

void unwinder_init(struct unwinder *u, struct objects *objects, struct tasks *tasks);
void unwinder_free(struct unwinder *u);
/* A sample with neither a chain nor a copy of the stack gives its own address alone. */
void unwind(struct unwinder *u, const struct sample *sample, bool in_kernel, struct stack *stack);

#endif
