// SPDX-License-Identifier: GPL-2.0-only
#include <elf.h>
#include <stdlib.h>

#include "base/base.h"
#include "c2c/code/decode.h"

#define INSTRUCTION_SIZE 4
#define SP 31
#define FRAME_POINTER 29
#define LINK_REGISTER 30

#define LOADS "ldr ldur ldp ldnp ldar ldax ldx ldap ld1 ld2 ld3 ld4"
#define STORES "str stur stp stnp stlr stlur stlx stx st1 st2 st3 st4"
/* Pointer authentication and memory tags, which start as the others do. */
#define NOT_AN_ACCESS "ldraa ldrab st2g"
#define EXCLUSIVE_STORES "stx stlx"
/* These write no general register. Other instructions write at most their first operand. */
#define NO_RESULT "cmp cmn tst ccmp ccmn b br ret cbz cbnz tbz tbnz prfm prfum msr"
/* The callee keeps x19 to x29. */
#define KEPT_BY_CALLS 0x3ff80000
#define GO_SCRATCH 27
#define GOROUTINE 28

#define FIELD(word, shift, width) ((word) >> (shift) & ((1U << (width)) - 1))

static int16_t register_number(csh capstone, unsigned int reg)
{
	const char *name = reg == ARM64_REG_INVALID ? "xzr" : cs_reg_name(capstone, reg);

	if (mnemonic_is(name, "xzr wzr"))
		return NO_REGISTER;
	if (mnemonic_is(name, "sp wsp"))
		return SP;
	if (!strcmp(name, "fp"))
		return FRAME_POINTER;
	if (!strcmp(name, "lr"))
		return LINK_REGISTER;
	if (name[0] != 'x' && name[0] != 'w')
		return UNSAMPLED_REGISTER;
	return (int16_t)strtol(name + 1, NULL, 10);
}

/* As a result, register 31 is the zero register and not the stack pointer. */
static uint32_t result_bit(unsigned int number)
{
	return number < SP ? 1U << number : 0;
}

/* Capstone 4 predates the atomic instructions of Armv8.1, which have only three forms. */
static bool decode_atomic(uint32_t word, struct instruction *insn)
{
	unsigned int source = FIELD(word, 16, 5), operation = FIELD(word, 12, 4);
	struct operand m = {
		.base = FIELD(word, 5, 5),
		.index = NO_REGISTER,
		.size = 1U << FIELD(word, 30, 2),
		.writes = true,
		.locked = true,
		.exchanges = true,
	};

	if ((word & 0x3f200c00) == 0x38200000 && (operation <= 8 || operation == 12)) {
		/* LDADD and its kin, SWP, and LDAPR, which is a plain load. */
		insn->overwritten = result_bit(FIELD(word, 0, 5));
		m.writes = operation != 12;
		m.locked = m.writes;
		m.exchanges = operation == 8;
	} else if ((word & 0x3fa07c00) == 0x08a07c00) { /* CAS */
		insn->overwritten = result_bit(source);
	} else if ((word & 0xbfa07c00) == 0x08207c00) { /* CASP */
		insn->overwritten = result_bit(source) | result_bit(source + 1);
		m.size *= 8;
	} else {
		return false;
	}
	insn->accesses_memory = true;
	insn->memory = m;
	return true;
}

static uint16_t register_size(const char *name)
{
	static const char classes[] = "bhsdq";
	const char *class = strchr(classes, name[0]);

	if (name[0] == 'x' || mnemonic_is(name, "fp lr"))
		return 8;
	if (name[0] == 'w')
		return 4;
	return class ? 1U << (class - classes) : 0;
}

static uint16_t element_size(const char *mnemonic, const char *reg)
{
	switch (mnemonic[strlen(mnemonic) - 1]) {
	case 'b':
		return 1;
	case 'h':
		return 2;
	case 'w':
		return 4;
	default:
		return register_size(reg);
	}
}

static enum extension extension_of(const cs_arm64_op *op)
{
	if (op->ext == ARM64_EXT_UXTW)
		return EXTEND_UNSIGNED;
	return op->ext == ARM64_EXT_SXTW ? EXTEND_SIGNED : EXTEND_NONE;
}

static void read_address(csh capstone, const cs_arm64_op *op, struct operand *m)
{
	m->base = register_number(capstone, op->mem.base);
	m->index = register_number(capstone, op->mem.index);
	m->displacement = op->mem.disp;
	m->scale = 1U << op->shift.value;
	m->extension = extension_of(op);
}

/* "[x0, #8]!" moves its base before the access, and "[x0], #8" after it. */
static void read_writeback(const cs_insn *cs, struct instruction *insn)
{
	const char *after = strrchr(cs->op_str, ']') + 1;
	struct operand *m = &insn->memory;

	if (*after == '!') {
		m->base_change = (int32_t)m->displacement;
	} else if (*after == ',') {
		m->displacement = 0;
		m->index = NO_REGISTER;
		if (after[2] == '#')
			m->base_change = (int32_t)strtoull(after + 3, NULL, 0);
		else if (m->base >= 0)
			insn->overwritten |= 1U << m->base;
	}
}

static void read_transfer(csh capstone, const cs_insn *cs, struct instruction *insn)
{
	const cs_arm64_op *op = cs->detail->arm64.operands;
	bool pair = mnemonic_is(cs->mnemonic, "ldp stp");

	if (!mnemonic_is(cs->mnemonic, "ldr ldur ldrsw ldursw ldar ldp str stur stp") ||
	    (pair && insn->memory.size != 16))
		return;
	insn->effect = insn->memory.writes ? EFFECT_STORE : EFFECT_LOAD;
	for (int i = 0; i <= pair; i++)
		insn->data[i] = register_number(capstone, op[i].reg);
	if (insn->memory.size == 4)
		insn->result_extension =
			strchr(cs->mnemonic, 'w') ? EXTEND_SIGNED : EXTEND_UNSIGNED;
}

static void read_access(csh capstone, const cs_insn *cs, struct instruction *insn)
{
	const cs_arm64_op *op = cs->detail->arm64.operands, *end = op + cs->detail->arm64.op_count;
	bool has_status = mnemonic_starts(cs->mnemonic, EXCLUSIVE_STORES);
	struct operand *m = &insn->memory;
	uint32_t results = 0;

	m->writes = mnemonic_starts(cs->mnemonic, STORES);
	m->locked = has_status;
	m->exchanges = has_status;
	for (; op < end && op->type == ARM64_OP_REG; op++, has_status = false) {
		const char *name = cs_reg_name(capstone, op->reg);
		int number = register_number(capstone, op->reg);

		/* SVE scales its offsets by a vector length that is not in the sample. */
		if (name[0] == 'z' || name[0] == 'p')
			return;
		if (number >= 0 && (has_status || !m->writes))
			results |= result_bit(number);
		if (!has_status && cs->op_str[0] != '{')
			m->size += element_size(cs->mnemonic, name);
	}
	if (op == end || op->type != ARM64_OP_MEM || !strchr(cs->op_str, ']'))
		return;
	insn->accesses_memory = true;
	insn->overwritten = results;
	m->like_nil_check = cs->id == ARM64_INS_LDRSB && results == result_bit(GO_SCRATCH);
	read_address(capstone, op, m);
	read_writeback(cs, insn);
	read_transfer(capstone, cs, insn);
}

static void read_flow(const cs_insn *cs, struct instruction *insn)
{
	const cs_arm64 *arm64 = &cs->detail->arm64;

	insn->leaves = mnemonic_is(cs->mnemonic, "b bl br blr ret");
	insn->calls = mnemonic_is(cs->mnemonic, "bl blr");
	if (!strcmp(cs->mnemonic, "bl"))
		insn->call_target = arm64->operands->imm;
	insn->jumps_by_register = !strcmp(cs->mnemonic, "br");
	if (arm64->op_count && (mnemonic_is(cs->mnemonic, "b cbz cbnz tbz tbnz") ||
				mnemonic_starts(cs->mnemonic, "b.")))
		insn->jump_target = arm64->operands[arm64->op_count - 1].imm;
}

static void read_arithmetic(csh capstone, const cs_insn *cs, struct instruction *insn)
{
	const cs_arm64 *arm64 = &cs->detail->arm64;
	const cs_arm64_op *op = arm64->operands, *last = op + arm64->op_count - 1;
	int to = register_number(capstone, op->reg), sign = strcmp(cs->mnemonic, "sub") ? 1 : -1;
	int from = op[1].type == ARM64_OP_REG ? register_number(capstone, op[1].reg) : NO_REGISTER;
	bool adds = mnemonic_is(cs->mnemonic, "add sub"), constant = last->type == ARM64_OP_IMM;
	int64_t scale = sign * (1LL << (last->shift.value & 31));

	if (last->shift.value > 31 ||
	    (last->shift.type != ARM64_SFT_INVALID && last->shift.type != ARM64_SFT_LSL))
		return;
	if (mnemonic_is(cs->mnemonic, "adr adrp")) {
		set_formula(insn, to, NO_REGISTER, NO_REGISTER, 0, last->imm);
		insn->formula.in_object = true;
	} else if (mnemonic_is(cs->mnemonic, "mov sxtw") && !constant) {
		set_formula(insn, to, from, NO_REGISTER, 0, 0);
	} else if (!strcmp(cs->mnemonic, "csel")) {
		set_choice(insn, to, from, register_number(capstone, last->reg));
	} else if (!strcmp(cs->mnemonic, "lsl") && constant) {
		set_formula(insn, to, NO_REGISTER, from, (int64_t)(1ULL << (last->imm & 63)), 0);
	} else if (adds && constant) {
		set_formula(insn, to, from, NO_REGISTER, 0, last->imm * scale);
	} else if (adds &&
		   (!last->ext || last->ext == ARM64_EXT_SXTW || last->ext == ARM64_EXT_UXTW)) {
		set_formula(insn, to, from, register_number(capstone, last->reg), scale, 0);
		insn->formula.extension = extension_of(last);
	}
	if (!strcmp(cs->mnemonic, "sxtw"))
		insn->result_extension = EXTEND_SIGNED;
	else if (cs->op_str[0] == 'w')
		insn->result_extension = EXTEND_UNSIGNED;
}

/* Every instruction has one length, so an unknown one need not end the function. */
static bool decode(csh capstone, cs_insn *cs, const uint8_t *code, size_t size,
		   struct instruction *insn)
{
	const cs_arm64_op *first = cs->detail->arm64.operands;
	uint64_t address = insn->address;

	if (size < INSTRUCTION_SIZE)
		return false;
	insn->size = INSTRUCTION_SIZE;
	if (decode_atomic(code[0] | code[1] << 8 | code[2] << 16 | (uint32_t)code[3] << 24, insn) ||
	    !cs_disasm_iter(capstone, &code, &size, &address, cs))
		return true;
	insn->is_nop = !strcmp(cs->mnemonic, "nop");
	read_flow(cs, insn);
	if (mnemonic_starts(cs->mnemonic, LOADS " " STORES)) {
		if (!mnemonic_is(cs->mnemonic, NOT_AN_ACCESS))
			read_access(capstone, cs, insn);
	} else if (!strcmp(cs->mnemonic, "svc")) {
		insn->overwritten = 1;
	} else if (mnemonic_is(cs->mnemonic, NO_RESULT) || !cs->detail->arm64.op_count ||
		   first->type != ARM64_OP_REG) {
		insn->overwritten = 0;
	} else {
		int number = register_number(capstone, first->reg);

		insn->overwritten = number >= 0 ? 1U << number : 0;
		read_arithmetic(capstone, cs, insn);
	}
	return true;
}

const struct isa isa_arm64 = {
	.arch = CS_ARCH_ARM64,
	.mode = CS_MODE_LITTLE_ENDIAN,
	.sampled_registers = 0xffffffff,
	.elf_machine = EM_AARCH64,
	.nr_registers = MAX_REGISTERS,
	.stack_pointer = SP,
	.frame_pointer = FRAME_POINTER,
	.goroutine = GOROUTINE,
	.kept_by_calls = KEPT_BY_CALLS,
	.address_mask = UINT64_MAX >> 8, /* the top byte may be a tag */
	.decode = decode,
};
