/* SPDX-License-Identifier: GPL-2.0-only */
/* Works out what memory a thread was using from its code, its registers and its stack. */
#ifndef C2C_RECORD_RECOVER_H
#define C2C_RECORD_RECOVER_H

#include "c2c/code/values.h"
#include "perfdata/format.h"

/*
 * Some addresses are in no register and not on the sampled stack: a pointer in a global variable,
 * or a leaf function's variable below the stack pointer. Other samples may show such a value,
 * and it is believed if they all show the same.
 */
struct constants {
	struct pt_hash wanted;
};

/* Where a thread was. The bias turns an address in the file into one in the process. */
struct stop {
	uint64_t address, bias;
	uint64_t registers[MAX_REGISTERS];
	const uint8_t *stack; /* from the stack pointer up */
	size_t stack_size;
	uint32_t space, tid;
	struct constants *constants; /* may be NULL */
};

struct recovered {
	uint64_t ip, addr;
	const struct operand *operand;
	bool writes;
};

/* A thread's latest samples, which all lay in one loop. */
struct stay {
	uint64_t first, test, last; /* addresses in the process */
	unsigned int at_test;
	bool in_body;
};

void constants_init(struct constants *c);
/* Notes what a sample shows of the values that recover_access() has missed so far. */
void constants_observe(struct function *f, const struct stop *stop);

enum drop recover_access(struct function *f, const struct stop *stop, struct recovered *access);
/*
 * For a thread at a loop's test, the access that ends the loop's body. The thread may
 * only be entering the loop, so the caller needs proof that it is not.
 */
bool recover_in_loop(struct function *f, const struct stop *stop, struct recovered *access);
/* Takes each of a thread's samples, and tells whether they show it going round one loop. */
bool stays_in_loop(struct stay *stay, const struct function *f, const struct stop *stop);

#endif
