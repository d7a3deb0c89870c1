// SPDX-License-Identifier: GPL-2.0-only
#include "scratch.h"

/* Pointers have room to advance, and differ in their low bits, by which loads pass stores. */
#define FIRST_POINTER (2 << 20)
#define POINTER_SPACING (0x10000 + 0x100)
/* Keeps any vector aligned. */
#define STRIDE 64

enum role {
	UNKNOWN,
	POINTER,
	ZERO
};

void scratch_fill(uint8_t *scratch, unsigned int guess)
{
	uint64_t *words = (uint64_t *)scratch;

	for (size_t i = 0; i < SCRATCH_BYTES / sizeof(*words); i++)
		words[i] = guess & GUESS_NUMBERS_IN_MEMORY ? 0 : (uintptr_t)&words[i];
}

static void assign(enum role *roles, int reg, enum role role)
{
	if (reg >= 0 && roles[reg] == UNKNOWN)
		roles[reg] = role;
}

/* In a plain sum of two registers either may be the pointer, so other operands speak first. */
static bool is_plain_sum(const struct address *address)
{
	return address->base >= 0 && address->index >= 0 && !address->scaled;
}

static void assign_address(enum role *roles, const struct address *address)
{
	bool swap = is_plain_sum(address) &&
		    (roles[address->index] == POINTER || roles[address->base] == ZERO);

	assign(roles, swap ? address->index : address->base, POINTER);
	assign(roles, swap ? address->base : address->index, ZERO);
}

static void find_roles(const struct loop_arch *arch, const struct region *region, enum role *roles)
{
	struct address address;

	roles[arch->stack_pointer] = POINTER;
	for (int turn = 0; turn < 3; turn++) {
		for (int i = 0; i < region->nr_instructions; i++) {
			const struct instruction *instruction = &region->instructions[i];

			if (turn == 1 && arch->needs_zero)
				assign(roles, arch->needs_zero(instruction), ZERO);
			if (arch->address(instruction, &address) &&
			    turn == (address.accessed ? is_plain_sum(&address) : 2))
				assign_address(roles, &address);
		}
	}
}

void scratch_registers(const struct loop_arch *arch, const struct region *region,
		       const uint8_t *scratch, unsigned int guess, uint64_t *registers)
{
	enum role roles[LOOP_REGISTERS] = {};

	find_roles(arch, region, roles);
	for (size_t i = 0; i < LOOP_REGISTERS; i++) {
		if (roles[i] == ZERO)
			registers[i] = 0;
		else if (roles[i] == UNKNOWN && guess & GUESS_NUMBERS_IN_REGISTERS)
			registers[i] = STRIDE;
		else
			registers[i] = (uintptr_t)(scratch + FIRST_POINTER + i * POINTER_SPACING);
	}
}
