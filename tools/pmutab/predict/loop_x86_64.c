// SPDX-License-Identifier: GPL-2.0-only
/* Instructions arrive as llvm-mca prints them, in AT&T syntax. */
#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "base/base.h"
#include "base/text.h"
#include "loop.h"

enum {
	RDX = 2,
	RSP = 4,
	REGISTERS = 16
};

/* The bits of a ModRM or SIB byte that tell where the base is, and their value if there is none. */
#define MODRM_BASE_BITS 0xc7
#define SIB_BASE_BITS 0x07
#define NO_BASE 0x05
#define HAS_SIB 0x04
#define MODRM_MODE_BITS 0xc0
#define LONG_DISPLACEMENT 0x80

/*
 * Arrays' addresses are folded into this much memory: whole pages, but no power of two, which their
 * sizes often are. Like names are spread out, lest a loop read what it has just written to another.
 */
#define ARRAYS_BYTES 0x9e000
#define ARRAY_SPREAD 133

static const char *mnemonic(const struct instruction *instruction)
{
	static const char *const prefixes[] = { "lock ",  "rep ", "repz ",
						"repne ", "bnd ", "notrack " };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (pt_starts_with(instruction->text, prefixes[i]))
			return instruction->text + strlen(prefixes[i]);
	return instruction->text;
}

static enum flow x86_flow(const struct instruction *instruction)
{
	const char *text = mnemonic(instruction);

	if (pt_starts_with(text, "call"))
		return FLOW_CALL;
	if (pt_starts_with(text, "ret"))
		return FLOW_AWAY;
	if (pt_starts_with(text, "jmp"))
		return strchr(text, '*') ? FLOW_AWAY : FLOW_JUMP;
	return text[0] == 'j' || pt_starts_with(text, "loop") ? FLOW_BRANCH : FLOW_ONWARD;
}

/* The number of the 64-bit register that @text starts with, or -1. */
static int register_number(const char *text)
{
	static const char *const names[REGISTERS] = {
		"%rax", "%rcx", "%rdx", "%rbx", "%rsp", "%rbp", "%rsi", "%rdi",
		"%r8",	"%r9",	"%r10", "%r11", "%r12", "%r13", "%r14", "%r15",
	};

	for (int i = 0; i < REGISTERS; i++)
		if (pt_starts_with(text, names[i]))
			return i;
	return -1;
}

/* "disp(%base,%index,scale)" */
static bool x86_address(const struct instruction *instruction, struct address *address)
{
	const char *operand = strrchr(instruction->text, '('), *text = mnemonic(instruction);

	if (!operand || pt_starts_with(text, "nop"))
		return false;
	operand++;
	*address = (struct address){ register_number(operand), -1, false,
				     !pt_starts_with(text, "lea") };
	operand += strcspn(operand, ",)");
	if (*operand++ == ',') {
		address->index = register_number(operand);
		address->scaled = operand[strcspn(operand, ",)")] == ',';
	}
	return true;
}

/* A quotient that overflows traps. */
static int x86_needs_zero(const struct instruction *instruction)
{
	const char *text = instruction->text + (instruction->text[0] == 'i');

	return pt_starts_with(text, "div") && strcspn(text, " ") == strlen("divq") ? RDX : -1;
}

/* llvm-mca encodes the long form: 0f, 80 plus the condition, and four bytes of distance. */
static void x86_invert(struct instruction *branch)
{
	if (branch->size >= 6 && branch->bytes[branch->size - 6] == 0x0f)
		branch->bytes[branch->size - 5] ^= 1;
}

static void put_le32(uint8_t *code, uint32_t value)
{
	value = htole32(value);
	memcpy(code, &value, sizeof(value));
}

/* The displacement follows the ModRM or SIB byte, and an immediate may follow it. */
static bool precedes_displacement(const uint8_t *byte, const char *registers)
{
	if (pt_starts_with(registers, "(%rip)"))
		return (*byte & MODRM_BASE_BITS) == NO_BASE;
	if (registers[1] == ',')
		return (*byte & SIB_BASE_BITS) == NO_BASE;
	return (byte[-1] & MODRM_BASE_BITS) == (LONG_DISPLACEMENT | HAS_SIB) ||
	       ((*byte & MODRM_MODE_BITS) == LONG_DISPLACEMENT &&
		(*byte & SIB_BASE_BITS) != HAS_SIB);
}

/* The value of a sum such as "table+32", with an address made up for the name. */
static uint32_t array_address(const char *term, const char *end)
{
	uint32_t address = 0;

	while (term < end) {
		size_t length = 1 + strcspn(term + 1, "+-(");
		char *number_end;
		long long number = strtoll(term, &number_end, 0);

		if (number_end == term) {
			size_t sign = *term == '+';
			size_t hash = loop_symbol_offset(term + sign, length - sign, 64);

			number = (long long)(ARRAYS_BYTES + hash * ARRAY_SPREAD);
		}
		address += (uint32_t)number;
		term += length;
	}
	return address;
}

/*
 * A branch is encoded with a displacement of zero, so it already goes to the next instruction.
 * A symbol is in "name(%rip)" or, if the code is not position-independent, in "name(,%rax,4)" or
 * "name-32(%rax)". In that last form the register has been given a pointer.
 */
static void x86_place(const struct instruction *instruction, uint8_t *code, const uint8_t *symbols)
{
	const char *end = strrchr(instruction->text, '('), *name = end;
	bool relative = end && pt_starts_with(end, "(%rip)");
	uint8_t displacement[4];
	uintptr_t address;
	char *number_end;
	long long number;

	memcpy(code, instruction->bytes, instruction->size);
	/* "lea (,%rax,4)" is a multiplication. */
	if (!end || (!relative && pt_starts_with(instruction->text, "lea")))
		return;
	while (name > instruction->text && name[-1] != ' ')
		name--;
	number = strtoll(name, &number_end, 0);
	put_le32(displacement, number_end == end ? (uint32_t)number : 0);
	if (relative)
		address = (uintptr_t)symbols + loop_symbol_offset(name, (size_t)(end - name), 64) -
			  ((uintptr_t)code + instruction->size);
	else if (end[1] == ',')
		address = (uintptr_t)symbols + array_address(name, end) % ARRAYS_BYTES;
	else if (end[1] == '%' && *name != '%' && (number_end != end || number > ARRAYS_BYTES))
		address = array_address(name, end) % ARRAYS_BYTES;
	else
		return;

	for (size_t at = 2; at + sizeof(displacement) <= instruction->size; at++) {
		if (precedes_displacement(code + at - 1, end) &&
		    !memcmp(code + at, displacement, sizeof(displacement))) {
			put_le32(code + at, (uint32_t)address);
			return;
		}
	}
}

#if defined(__x86_64__) && defined(__LP64__)
#define MXCSR_FLUSH_DENORMALS 0x8040

/* The region may use every register, the stack pointer too, so the loop's state is in memory. */
asm(".pushsection .text\n"
    ".local pass_code, pass_registers, passes_left, pass_stack\n"
    ".irp name, pass_code, pass_registers, passes_left, pass_stack\n"
    "	.comm \\name, 8, 8\n"
    ".endr\n"
    ".globl loop_passes, loop_pass_done\n"
    ".hidden loop_passes, loop_pass_done\n"
    "loop_passes:\n"
    ".irp reg, rbx, rbp, r12, r13, r14, r15\n"
    "	push %\\reg\n"
    ".endr\n"
    "	mov %rdi, pass_code(%rip)\n"
    "	mov %rsi, pass_registers(%rip)\n"
    "	mov %rdx, passes_left(%rip)\n"
    "	mov %rsp, pass_stack(%rip)\n"
    ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
    "	xorps %xmm\\n, %xmm\\n\n"
    ".endr\n"
    "1:	mov pass_registers(%rip), %r15\n"
    ".set .Lslot, 0\n"
    ".irp reg, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15\n"
    "	mov .Lslot(%r15), %\\reg\n"
    "	.set .Lslot, .Lslot + 8\n"
    ".endr\n"
    "	lfence\n"
    "	jmp *pass_code(%rip)\n"
    "loop_pass_done:\n"
    "	lfence\n"
    "	decq passes_left(%rip)\n"
    "	jnz 1b\n"
    "	mov pass_stack(%rip), %rsp\n"
    ".irp reg, r15, r14, r13, r12, rbp, rbx\n"
    "	pop %\\reg\n"
    ".endr\n"
    "	cld\n"
    "	emms\n"
    "	ret\n"
    ".popsection\n");

static size_t x86_end(uint8_t *code)
{
	static const uint8_t jump_through_next_word[] = { 0xff, 0x25, 0, 0, 0, 0 };
	void (*target)(void) = loop_pass_done;

	memcpy(mempcpy(code, jump_through_next_word, sizeof(jump_through_next_word)), &target,
	       sizeof(target));
	return sizeof(jump_through_next_word) + sizeof(target);
}

static void set_mxcsr(uint32_t value)
{
	asm volatile("ldmxcsr %0" : : "m"(value));
}

static void x86_run(const uint8_t *code, const uint64_t *registers, uint64_t passes)
{
	uint32_t mxcsr;

	/* Scratch memory holds pointers, which as floating-point numbers are slow denormals. */
	asm volatile("stmxcsr %0" : "=m"(mxcsr));
	set_mxcsr(mxcsr | MXCSR_FLUSH_DENORMALS);
	loop_passes(code, registers, passes);
	set_mxcsr(mxcsr);
}
#else
#define x86_end NULL
#define x86_run NULL
#endif

const struct loop_arch loop_x86_64 = {
	.name = "x86_64",
	.stack_pointer = RSP,
	.addition = { .text = "addq %rcx, %rax", .size = 3, .bytes = { 0x48, 0x01, 0xc8 } },
	.flow = x86_flow,
	.address = x86_address,
	.needs_zero = x86_needs_zero,
	.invert = x86_invert,
	.place = x86_place,
	.end = x86_end,
	.run = x86_run,
};
