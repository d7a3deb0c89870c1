// SPDX-License-Identifier: GPL-2.0-only
#include "kernels.h"

/*
 * Each architecture gives the same pieces, of the same length:
 *
 *   ADD, LOAD, STORE   one instruction
 *   JUMP               one, to label 3
 *   STAY               two, of which the second is a branch to label 2 that is never taken
 *   REPEAT             two, of which the second is a branch to label 1 while turns remain
 */
#if defined(__x86_64__) || defined(__i386__)
#define ADD "add %[turns], %[word]\n"
#define LOAD(offset) "mov " #offset "(%[data]), %[word]\n"
#define STORE(offset) "mov %[word], " #offset "(%[data])\n"
#define JUMP "jmp 3f\n"
#define STAY "test %[turns], %[turns]\njz 2f\n"
#define REPEAT "dec %[turns]\njnz 1b\n"
#elif defined(__aarch64__)
#define ADD "add %[word], %[word], %[turns]\n"
#define LOAD(offset) "ldr %[word], [%[data], " #offset "]\n"
#define STORE(offset) "str %[word], [%[data], " #offset "]\n"
#define JUMP "b 3f\n"
#define STAY "cmp %[turns], 0\nb.eq 2f\n"
#define REPEAT "subs %[turns], %[turns], 1\nb.ne 1b\n"
#elif defined(__powerpc64__)
#define ADD "add %[word], %[word], %[turns]\n"
#define LOAD(offset) "ld %[word], " #offset "(%[data])\n"
#define STORE(offset) "std %[word], " #offset "(%[data])\n"
#define JUMP "b 3f\n"
#define STAY "cmpdi %[turns], 0\nbeq 2f\n"
#define REPEAT "addic. %[turns], %[turns], -1\nbne 1b\n"
/* As a base, r0 means zero. */
#define BASE "b"
#define CLOBBERS "cr0", "xer"
#elif defined(__riscv) && __riscv_xlen == 64
#define ADD "add %[word], %[word], %[turns]\n"
#define LOAD(offset) "ld %[word], " #offset "(%[data])\n"
#define STORE(offset) "sd %[word], " #offset "(%[data])\n"
#define JUMP "j 3f\n"
#define STAY "mv %[word], %[turns]\nbeqz %[word], 2f\n"
#define REPEAT "addi %[turns], %[turns], -1\nbnez %[turns], 1b\n"
#endif

#ifdef ADD

#ifndef BASE
#define BASE "r"
#define CLOBBERS "cc"
#endif

/* It jumps over something, as a core may drop a jump to the next instruction. */
#define HOP JUMP ADD ADD "3:\n"

#define LOOP(turns, body)                                               \
	do {                                                            \
		unsigned long word = 0;                                 \
		asm volatile("1:\n" body REPEAT "2:\n"                  \
			     : [turns] "+&r"(turns), [word] "+&r"(word) \
			     : [data] BASE(data)                        \
			     : CLOBBERS, "memory");                     \
	} while (0)

/* Accesses are a cache line apart, so that no core fuses two of them. */
static char data[768] __attribute__((__aligned__(128)));

static void run_adds(unsigned long turns)
{
	LOOP(turns, ADD ADD ADD ADD ADD ADD ADD ADD);
}

static void run_branches(unsigned long turns)
{
	LOOP(turns, STAY ADD HOP ADD STAY ADD HOP ADD STAY ADD);
}

static void run_loads(unsigned long turns)
{
	LOOP(turns, LOAD(0) LOAD(128) LOAD(256) LOAD(384) LOAD(512) LOAD(640));
}

static void run_stores(unsigned long turns)
{
	LOOP(turns, STORE(0) ADD STORE(128) ADD STORE(256) ADD STORE(384) ADD ADD);
}

bool kernel_at(int index, struct kernel *kernel)
{
	const struct kernel kernels[] = {
		{ "add", run_adds, { [OP_OTHER] = 9, [OP_TAKEN] = 1 } },
		{ "branch",
		  run_branches,
		  { [OP_OTHER] = 9, [OP_TAKEN] = 1, [OP_NOT_TAKEN] = 3, [OP_JUMP] = 2 } },
		{ "load", run_loads, { [OP_OTHER] = 1, [OP_TAKEN] = 1, [OP_LOAD] = 6 } },
		{ "store", run_stores, { [OP_OTHER] = 6, [OP_TAKEN] = 1, [OP_STORE] = 4 } },
	};

	if (index >= (int)(sizeof(kernels) / sizeof(*kernels)))
		return false;
	*kernel = kernels[index];
	return true;
}

#else

bool kernel_at(int index, struct kernel *kernel)
{
	return false;
}

#endif
