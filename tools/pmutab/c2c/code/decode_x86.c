// SPDX-License-Identifier: GPL-2.0-only
/*
 * Capstone's read and write flags are wrong for some common instructions (it has
 * "test" write and "movups" never store), so direction comes from the mnemonic.
 */
#include <elf.h>

#include "base/base.h"
#include "c2c/code/decode.h"

/* These have a memory operand but load and store nothing there, or not only there. */
#define NOT_AN_ACCESS \
	"lea nop prefetch clflush clwb cldemote bnd push pop vgather vpgather vscatter vpscatter"
#define STRING_OPERATIONS \
	"movsb movsw movsq cmpsb cmpsw cmpsq stosb stosw stosd stosq lodsb lodsw lodsd lodsq scasb scasw scasd scasq"
/* These only read their first operand. */
#define READERS "cmp test bt call jmp push nop mul imul div idiv ldmxcsr vldmxcsr"
#define READER_FAMILIES "fxrstor xrstor"
#define STRING_REGISTERS (1U << AX | 1U << CX | 1U << SI | 1U << DI)
#define MASKED_MOVES "vmaskmov vpmaskmov"
#define X87_WRITERS "fst fist fnst fbstp fnsave fxsave"

/* In the order of a sample: AX to SP, then R8 to R15. */
static const x86_reg registers[][5] = {
	{ X86_REG_RAX, X86_REG_EAX, X86_REG_AX, X86_REG_AL, X86_REG_AH },
	{ X86_REG_RBX, X86_REG_EBX, X86_REG_BX, X86_REG_BL, X86_REG_BH },
	{ X86_REG_RCX, X86_REG_ECX, X86_REG_CX, X86_REG_CL, X86_REG_CH },
	{ X86_REG_RDX, X86_REG_EDX, X86_REG_DX, X86_REG_DL, X86_REG_DH },
	{ X86_REG_RSI, X86_REG_ESI, X86_REG_SI, X86_REG_SIL },
	{ X86_REG_RDI, X86_REG_EDI, X86_REG_DI, X86_REG_DIL },
	{ X86_REG_RBP, X86_REG_EBP, X86_REG_BP, X86_REG_BPL },
	{ X86_REG_RSP, X86_REG_ESP, X86_REG_SP, X86_REG_SPL },
	{ X86_REG_R8, X86_REG_R8D, X86_REG_R8W, X86_REG_R8B },
	{ X86_REG_R9, X86_REG_R9D, X86_REG_R9W, X86_REG_R9B },
	{ X86_REG_R10, X86_REG_R10D, X86_REG_R10W, X86_REG_R10B },
	{ X86_REG_R11, X86_REG_R11D, X86_REG_R11W, X86_REG_R11B },
	{ X86_REG_R12, X86_REG_R12D, X86_REG_R12W, X86_REG_R12B },
	{ X86_REG_R13, X86_REG_R13D, X86_REG_R13W, X86_REG_R13B },
	{ X86_REG_R14, X86_REG_R14D, X86_REG_R14W, X86_REG_R14B },
	{ X86_REG_R15, X86_REG_R15D, X86_REG_R15W, X86_REG_R15B },
};

enum {
	AX,
	BX,
	CX,
	DX,
	SI,
	DI,
	BP,
	SP,
	R8,
	R11 = 11,
	R12,
	R13,
	R14,
	R15,
};

static const int8_t from_dwarf[] = { AX, DX, CX, BX, SI, DI, BP, SP, 8, 9, 10, 11, 12, 13, 14, 15 };

static int16_t address_register(x86_reg reg)
{
	if (reg == X86_REG_INVALID)
		return NO_REGISTER;
	for (size_t i = 0; i < ARRAY_SIZE(registers); i++)
		if (registers[i][0] == reg)
			return (int16_t)i;
	return UNSAMPLED_REGISTER;
}

static uint32_t register_bit(unsigned int reg)
{
	for (size_t i = 0; i < ARRAY_SIZE(registers) && reg != X86_REG_INVALID; i++)
		for (size_t part = 0; part < ARRAY_SIZE(registers[i]); part++)
			if (registers[i][part] == reg)
				return 1U << i;
	return 0;
}

static bool writes_first_operand(const char *name)
{
	if (mnemonic_is(name, READERS) || mnemonic_starts(name, READER_FAMILIES))
		return false;
	return name[0] != 'f' || mnemonic_starts(name, X87_WRITERS);
}

static uint32_t overwritten_registers(const cs_insn *cs, const char *name)
{
	const cs_x86 *x86 = &cs->detail->x86;
	/* mulx has two results, and the exchanges write their register wherever it stands. */
	int nr_results = mnemonic_is(name, "xchg xadd mulx") ? 2 : writes_first_operand(name);
	uint32_t bits = 0;

	if (!strcmp(name, "imul") && x86->op_count > 1)
		nr_results = 1;
	for (int i = 0; i < nr_results && i < x86->op_count; i++)
		if (x86->operands[i].type == X86_OP_REG)
			bits |= register_bit(x86->operands[i].reg);
	for (int i = 0; i < cs->detail->regs_write_count; i++)
		bits |= register_bit(cs->detail->regs_write[i]);
	if (mnemonic_starts(name, "cmpxchg"))
		bits |= 1U << AX | (strcmp(name, "cmpxchg") ? 1U << DX : 0);
	if (!strcmp(name, "syscall"))
		bits |= 1U << AX | 1U << CX | 1U << R11;
	if (!strcmp(name, "leave"))
		bits |= 1U << BP | 1U << SP;
	if (mnemonic_is(name, STRING_OPERATIONS) || x86->prefix[0] == X86_PREFIX_REP)
		bits |= STRING_REGISTERS;
	return bits;
}

static void read_operand(const cs_insn *cs, const char *name, int position, struct operand *m)
{
	const cs_x86 *x86 = &cs->detail->x86;
	const x86_op_mem *mem = &x86->operands[position].mem;
	bool exchanges = !strcmp(name, "xchg");

	*m = (struct operand){
		.displacement = mem->disp,
		.base = address_register(mem->base),
		.index = address_register(mem->index),
		.scale = mem->scale,
		.size = x86->operands[position].size,
		.writes = exchanges || (!position && writes_first_operand(name)),
		.locked = exchanges || x86->prefix[0] == X86_PREFIX_LOCK,
		.exchanges = exchanges || mnemonic_starts(name, "cmpxchg"),
		.like_nil_check = !strcmp(name, "test") && x86->operands[1].type == X86_OP_REG &&
				  x86->operands[1].reg == X86_REG_AL,
	};
	if (mem->base == X86_REG_RIP) {
		m->base = NO_REGISTER;
		m->displacement += (int64_t)(cs->address + cs->size);
		m->in_object = true;
	}
	/* A sample has no segment bases or masks, and a register's bit number moves the address. */
	if (mem->segment == X86_REG_FS || mem->segment == X86_REG_GS || strstr(cs->op_str, "{k") ||
	    mnemonic_starts(name, MASKED_MOVES) ||
	    (mnemonic_is(name, "bt bts btr btc") && x86->operands[1].type == X86_OP_REG))
		m->base = UNSAMPLED_REGISTER;
}

static void read_flow(csh capstone, const cs_insn *cs, const char *name, struct instruction *insn)
{
	const cs_x86_op *target = cs->detail->x86.operands;
	bool jumps =
		cs_insn_group(capstone, cs, CS_GRP_JUMP) || mnemonic_starts(name, "loop xbegin");

	insn->leaves = mnemonic_is(name, "jmp call ret ud2 int3 hlt");
	insn->calls = !strcmp(name, "call");
	if (insn->calls && target->type == X86_OP_IMM)
		insn->call_target = target->imm;
	if (!jumps || !cs->detail->x86.op_count)
		return;
	if (target->type == X86_OP_IMM)
		insn->jump_target = target->imm;
	insn->jumps_by_register = target->type == X86_OP_REG;
	/* Through a fixed place, it is a call to another library. Any other may be a goto. */
	insn->jumps_by_table = target->type == X86_OP_MEM && target->mem.base != X86_REG_RIP;
}

/* A general register of 32 or 64 bits. */
static int whole_register(const cs_x86_op *op)
{
	uint32_t bit = op->type == X86_OP_REG && op->size >= 4 ? register_bit(op->reg) : 0;

	return bit ? __builtin_ctz(bit) : UNSAMPLED_REGISTER;
}

static void read_arithmetic(const cs_insn *cs, const char *name, struct instruction *insn)
{
	const cs_x86 *x86 = &cs->detail->x86;
	const cs_x86_op *last = &x86->operands[x86->op_count - 1];
	int to = whole_register(x86->operands), from = whole_register(&x86->operands[1]);
	bool constant = last->type == X86_OP_IMM;
	int other = constant ? NO_REGISTER : from;
	int64_t number = constant ? last->imm : 0;

	if (mnemonic_is(name, "mov movabs movsxd"))
		set_formula(insn, to, other, NO_REGISTER, 0, number);
	else if (mnemonic_starts(name, "cmov"))
		set_choice(insn, to, to, from);
	else if (!strcmp(name, "add"))
		set_formula(insn, to, to, other, 1, number);
	else if (!strcmp(name, "sub"))
		set_formula(insn, to, to, other, -1, (int64_t)(0 - (uint64_t)number));
	else if (mnemonic_is(name, "shl sal") && constant)
		set_formula(insn, to, NO_REGISTER, to, 1LL << (number & 31), 0);
	else if (!strcmp(name, "imul") && constant && x86->op_count == 3)
		set_formula(insn, to, NO_REGISTER, from, number, 0);
	if (mnemonic_is(name, "shl sal") && number > 31)
		insn->effect = EFFECT_NONE;
}

static void read_effect(const cs_insn *cs, const char *name, struct instruction *insn)
{
	const cs_x86 *x86 = &cs->detail->x86;
	const cs_x86_op *first = x86->operands, *second = first + 1;
	bool moves = mnemonic_is(name, "mov movsxd");
	struct operand address;

	if (mnemonic_is(name, "push pop")) {
		set_formula(insn, SP, SP, NO_REGISTER, 0, name[1] == 'u' ? -8 : 8);
		return;
	}
	if (!strcmp(name, "cdqe"))
		set_formula(insn, AX, AX, NO_REGISTER, 0, 0);
	if (mnemonic_is(name, "cdqe movsxd"))
		insn->result_extension = EXTEND_SIGNED;
	else if (x86->op_count && first->size == 4)
		insn->result_extension = EXTEND_UNSIGNED;
	if (x86->op_count < 2)
		return;
	if (!strcmp(name, "lea")) {
		read_operand(cs, name, 1, &address);
		set_formula(insn, whole_register(first), address.base, address.index, address.scale,
			    address.displacement);
		insn->formula.in_object = address.in_object;
	} else if (second->type == X86_OP_MEM && (moves || !strcmp(name, "add"))) {
		insn->effect = moves ? EFFECT_LOAD : EFFECT_ADD_MEMORY;
		insn->data[0] = whole_register(first);
	} else if (first->type == X86_OP_MEM && moves) {
		insn->effect = EFFECT_STORE;
		insn->data[0] = whole_register(second);
	} else {
		read_arithmetic(cs, name, insn);
	}
}

static bool decode(csh capstone, cs_insn *cs, const uint8_t *code, size_t size,
		   struct instruction *insn)
{
	uint64_t address = insn->address;
	int nr_in_memory = 0, position = 0;
	const char *name;

	if (!cs_disasm_iter(capstone, &code, &size, &address, cs))
		return false;
	name = cs_insn_name(capstone, cs->id) ?: "nop";
	insn->size = cs->size;
	insn->is_nop = cs->id == X86_INS_NOP;
	read_flow(capstone, cs, name, insn);
	insn->overwritten = insn->jumps_by_register ? 0 : overwritten_registers(cs, name);
	read_effect(cs, name, insn);

	for (int i = 0; i < cs->detail->x86.op_count; i++) {
		if (cs->detail->x86.operands[i].type == X86_OP_MEM) {
			nr_in_memory++;
			position = i;
		}
	}
	if (nr_in_memory != 1 || mnemonic_is(name, STRING_OPERATIONS) ||
	    (mnemonic_starts(name, NOT_AN_ACCESS) && strcmp(name, "popcnt") != 0))
		return true;
	insn->accesses_memory = true;
	read_operand(cs, name, position, &insn->memory);
	return true;
}

const struct isa isa_x86_64 = {
	.arch = CS_ARCH_X86,
	.mode = CS_MODE_64,
	.sampled_registers = 0xff00ff,
	.elf_machine = EM_X86_64,
	.nr_registers = ARRAY_SIZE(registers),
	.stack_pointer = SP,
	.frame_pointer = BP,
	.first_argument = DI,
	.result = AX,
	.goroutine = R14,
	.kept_by_calls = 1U << BX | 1U << BP | 1U << R12 | 1U << R13 | 1U << R14 | 1U << R15,
	.call_pushes = 8,
	.from_dwarf = from_dwarf,
	.address_mask = UINT64_MAX,
	.decode = decode,
};
