// SPDX-License-Identifier: GPL-2.0-only
/* loop TURNS: a loop of exactly three instructions. */
#include <stdlib.h>

int main(int argc, char **argv)
{
	unsigned long turns = argc > 1 ? strtoul(argv[1], NULL, 10) : 1;

#if defined(__aarch64__)
	asm volatile("1: nop; subs %0, %0, #1; b.ne 1b" : "+r"(turns) : : "cc");
#elif defined(__powerpc64__)
	asm volatile("1: addi %0, %0, -1; cmpdi %0, 0; bne 1b" : "+b"(turns) : : "cr0");
#elif defined(__riscv)
	asm volatile("1: nop; addi %0, %0, -1; bnez %0, 1b" : "+r"(turns));
#else
	asm volatile("1: nop; dec %0; jnz 1b" : "+r"(turns) : : "cc");
#endif
	return 0;
}
