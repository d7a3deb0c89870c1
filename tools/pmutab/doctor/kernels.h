/* SPDX-License-Identifier: GPL-2.0-only */
/* Loops in assembly, whose counts are known exactly. */
#ifndef PMUTAB_KERNELS_H
#define PMUTAB_KERNELS_H

#include <stdbool.h>

enum operation {
	OP_OTHER,
	OP_TAKEN, /* a conditional branch */
	OP_NOT_TAKEN,
	OP_JUMP,
	OP_LOAD,
	OP_STORE,
	NR_OPERATIONS,
};

struct kernel {
	const char *name;
	void (*run)(unsigned long turns); /* at least 1 */
	int per_turn[NR_OPERATIONS];
};

/* False past the last, and on an architecture that has none. */
bool kernel_at(int index, struct kernel *kernel);

#endif /* PMUTAB_KERNELS_H */
