// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "base/base.h"
#include "loop.h"

enum {
	X16 = 16,
	X30 = 30,
	SP = 31
};

/* Classes of instruction, from the A64 encoding index of the Arm architecture manual. */
static const struct branch_class {
	uint32_t mask;
	uint32_t value;
	enum flow flow;
	uint32_t offset_mask; /* the field that holds the distance, in instructions */
	uint32_t opposite; /* the bit that inverts the condition */
} branch_classes[] = {
	{ 0xfc000000, 0x14000000, FLOW_JUMP, 0x03ffffff }, /* b */
	{ 0xff000000, 0x54000000, FLOW_BRANCH, 0x00ffffe0, 1 }, /* b.cond */
	{ 0x7e000000, 0x34000000, FLOW_BRANCH, 0x00ffffe0, 1 << 24 }, /* cbz, cbnz */
	{ 0x7e000000, 0x36000000, FLOW_BRANCH, 0x0007ffe0, 1 << 24 }, /* tbz, tbnz */
	{ 0xfc000000, 0x94000000, FLOW_CALL, 0 }, /* bl */
	{ 0xfee00000, 0xd6200000, FLOW_CALL, 0 }, /* blr */
	{ 0xfe000000, 0xd6000000, FLOW_AWAY, 0 }, /* br, ret */
};

#define ADRP_MASK 0x9f000000
#define ADRP 0x90000000
#define ADRP_PAGE 4096

static uint32_t word_of(const struct instruction *instruction)
{
	uint32_t word;

	memcpy(&word, instruction->bytes, sizeof(word));
	return le32toh(word);
}

static uint8_t *put_word(uint8_t *code, uint32_t word)
{
	word = htole32(word);
	return mempcpy(code, &word, sizeof(word));
}

static const struct branch_class *branch_class(uint32_t word)
{
	for (size_t i = 0; i < ARRAY_SIZE(branch_classes); i++)
		if ((word & branch_classes[i].mask) == branch_classes[i].value)
			return &branch_classes[i];
	return NULL;
}

static enum flow arm64_flow(const struct instruction *instruction)
{
	const struct branch_class *class = branch_class(word_of(instruction));

	return class ? class->flow : FLOW_ONWARD;
}

static void arm64_invert(struct instruction *branch)
{
	const struct branch_class *class = branch_class(word_of(branch));

	if (class)
		put_word(branch->bytes, word_of(branch) ^ class->opposite);
}

/* The number of the general register that @text starts with, or -1. */
static int register_number(const char *text)
{
	unsigned long number;

	if (!strncmp(text, "sp", 2))
		return SP;
	if ((text[0] != 'x' && text[0] != 'w') || !isdigit((unsigned char)text[1]))
		return -1;
	number = strtoul(text + 1, NULL, 10);
	return number <= X30 ? (int)number : -1;
}

/* "[base, index, extension]", or "[base], step" */
static bool arm64_address(const struct instruction *instruction, struct address *address)
{
	const char *operand = strstr(instruction->text, ", ["), *rest;

	if (!operand)
		return false;
	operand += strlen(", [");
	*address = (struct address){ register_number(operand), -1, false, true };
	rest = strstr(operand, ", ");
	if (rest) {
		address->index = register_number(rest + 2);
		address->scaled = rest[-1] == ']' || strchr(rest + 2, ',');
	}
	return true;
}

static void arm64_place(const struct instruction *instruction, uint8_t *code,
			const uint8_t *symbols)
{
	const char *name = strrchr(instruction->text, ' ');
	uint32_t word = word_of(instruction);
	const struct branch_class *class = branch_class(word);

	if (class) {
		/* A distance of one: the field's lowest bit. */
		word = (word & ~class->offset_mask) | (class->offset_mask & -class->offset_mask);
	} else if ((word & ADRP_MASK) == ADRP && name) {
		const uint8_t *symbol = symbols + loop_symbol_offset(name, strlen(name), ADRP_PAGE);
		uint32_t pages =
			(uint32_t)((uintptr_t)symbol / ADRP_PAGE - (uintptr_t)code / ADRP_PAGE);

		word = ADRP | (pages & 3) << 29 | (pages >> 2 & 0x7ffff) << 5 | (word & 0x1f);
	}
	put_word(code, word);
}

#if defined(__aarch64__) && defined(__LP64__)
#define LDR_FROM_8_BYTES_ON 0x58000040
#define B_12_BYTES_ON 0x14000003
#define BR_X16 0xd61f0200
#define FPCR_FLUSH_DENORMALS (1 << 24)

/*
 * The region may use every register, the stack pointer too, so the loop's state is in memory:
 * the code, the registers, the passes left, the stack pointer, then the registers to restore.
 * "hint #36" is "bti j", for assemblers that do not know it.
 */
asm(".pushsection .text\n"
    ".local pass_state\n"
    ".comm pass_state, 256, 16\n"
    ".macro pass_saved op\n"
    "	.set .Lslot, 32\n"
    "	.irp reg, x18, x19, x20, x21, x22, x23, x24, x25, x26, x27, x28, x29, x30\n"
    "		\\op \\reg, [x16, .Lslot]\n"
    "		.set .Lslot, .Lslot + 8\n"
    "	.endr\n"
    "	.irp reg, d8, d9, d10, d11, d12, d13, d14, d15\n"
    "		\\op \\reg, [x16, .Lslot]\n"
    "		.set .Lslot, .Lslot + 8\n"
    "	.endr\n"
    ".endm\n"
    ".globl loop_passes, loop_pass_done\n"
    ".hidden loop_passes, loop_pass_done\n"
    ".balign 4\n"
    "loop_passes:\n"
    "	adrp x16, pass_state\n"
    "	add x16, x16, :lo12:pass_state\n"
    "	mov x3, sp\n"
    "	stp x0, x1, [x16]\n"
    "	stp x2, x3, [x16, 16]\n"
    "	pass_saved str\n"
    ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
    "	movi d\\n, 0\n"
    ".endr\n"
    "1:	ldp x30, x29, [x16]\n"
    "	ldr x0, [x29, 31 * 8]\n"
    "	mov sp, x0\n"
    ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29\n"
    "	ldr x\\n, [x29, \\n * 8]\n"
    ".endr\n"
    "	dsb nsh\n"
    "	isb\n"
    "	br x30\n"
    "loop_pass_done:\n"
    "	hint #36\n"
    "	dsb nsh\n"
    "	isb\n"
    "	adrp x16, pass_state\n"
    "	add x16, x16, :lo12:pass_state\n"
    "	ldp x2, x3, [x16, 16]\n"
    "	subs x2, x2, 1\n"
    "	str x2, [x16, 16]\n"
    "	b.ne 1b\n"
    "	mov sp, x3\n"
    "	pass_saved ldr\n"
    "	ret\n"
    ".popsection\n");

static size_t load_then(uint8_t *code, unsigned int reg, uint64_t value, uint32_t branch)
{
	memcpy(put_word(put_word(code, LDR_FROM_8_BYTES_ON | reg), branch), &value, sizeof(value));
	return 2 * sizeof(branch) + sizeof(value);
}

/* x30 held the way here. */
static size_t arm64_begin(uint8_t *code, const uint64_t *registers)
{
	return load_then(code, X30, registers[X30], B_12_BYTES_ON);
}

static size_t arm64_end(uint8_t *code)
{
	return load_then(code, X16, (uintptr_t)loop_pass_done, BR_X16);
}

static void arm64_run(const uint8_t *code, const uint64_t *registers, uint64_t passes)
{
	uint64_t fpcr;

	/* Scratch memory holds pointers, which as floating-point numbers are denormals. */
	asm volatile("mrs %0, fpcr" : "=r"(fpcr));
	asm volatile("msr fpcr, %0" : : "r"(fpcr | FPCR_FLUSH_DENORMALS));
	loop_passes(code, registers, passes);
	asm volatile("msr fpcr, %0" : : "r"(fpcr));
}
#else
#define arm64_begin NULL
#define arm64_end NULL
#define arm64_run NULL
#endif

const struct loop_arch loop_arm64 = {
	.name = "aarch64",
	.stack_pointer = SP,
	.addition = { .text = "add x0, x0, x1", .size = 4, .bytes = { 0x00, 0x00, 0x01, 0x8b } },
	.flow = arm64_flow,
	.address = arm64_address,
	.invert = arm64_invert,
	.place = arm64_place,
	.begin = arm64_begin,
	.end = arm64_end,
	.run = arm64_run,
};
