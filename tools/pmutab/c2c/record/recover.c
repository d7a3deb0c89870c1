// SPDX-License-Identifier: GPL-2.0-only
/*
 * A timer interrupt waits for the slow instruction in flight, so a contended access is usually
 * the one before the sampled address. It is taken only if the thread must have come from it. If
 * it overwrote its own address register, the address is worked out from how it was made. Failing
 * that, the instruction about to run is taken, whose registers are always right.
 */
#include "c2c/record/recover.h"

/* Near the stack pointer lie the thread's own locals, which are seldom what it waited for. */
#define RED_ZONE 128
#define FRAME_SIZE 4096
/* A thread that kept entering a loop would be seen outside it among so many samples of its test. */
#define SAMPLES_OF_A_STAY 32
#define SAMPLES_OF_A_CONSTANT 3
#define MAX_DEPTH 8

/* A thread's value in a function, or with no thread and root, a variable of the process. */
struct constant {
	struct {
		uint64_t place;
		uint32_t space, tid;
		struct root root;
	} key;
	uint64_t number, samples;
	bool varies;
};

struct machine_state {
	struct function *f;
	const struct stop *stop;
	size_t next; /* the index of the instruction that is about to run */
};

void constants_init(struct constants *c)
{
	c->wanted = PT_HASH_OF(struct constant);
}

static struct constant constant_for(const struct machine_state *m, const struct root *root)
{
	const struct instruction *load = made_by(m->f, root, EFFECT_LOAD);
	const struct stop *stop = m->stop;

	if (load && load->memory.in_object && load->memory.size == 8)
		return (struct constant){ .key = { stop->bias + load->memory.displacement,
						   stop->space } };
	return (struct constant){ .key = { stop->bias + m->f->instructions->address, stop->space,
					   stop->tid, *root } };
}

static bool recall(const struct machine_state *m, const struct root *root, uint64_t *number)
{
	struct constant wanted = constant_for(m, root), *known;

	if (!m->stop->constants)
		return false;
	known = table_get(&m->stop->constants->wanted, &wanted.key);
	*number = known->number;
	return known->samples >= SAMPLES_OF_A_CONSTANT && !known->varies;
}

void constants_observe(struct function *f, const struct stop *stop)
{
	const struct instruction *next = instruction_at(f, stop->address);
	struct machine_state m = { f, stop, next ? next - f->instructions : 0 };

	for (int i = 0; next && i < f->isa->nr_registers; i++) {
		struct value held = value_before(f, m.next, in_register(i));
		struct constant wanted = constant_for(&m, &held.root);
		struct constant *known = pt_hash_find(&stop->constants->wanted, &wanted.key);
		uint64_t number = stop->registers[i] - held.offset;

		if (known) {
			known->varies |= known->samples++ && known->number != number;
			known->number = number;
		}
	}
}

static uint64_t extend(uint64_t number, enum extension extension)
{
	if (extension == EXTEND_NONE)
		return number;
	return extension == EXTEND_SIGNED ? (uint64_t)(int32_t)number : (uint32_t)number;
}

/* Reads a home if it still holds this root. */
static bool read_home(const struct machine_state *m, struct home home, const struct root *root,
		      uint64_t *number)
{
	struct value held = value_before(m->f, m->next, home);
	uint64_t at = (int64_t)home.number - m->f->instructions[m->next].stack;

	if (!same_root(&held.root, root))
		return false;
	if (!home.slot_size) {
		*number = m->stop->registers[home.number];
	} else {
		if (at >= m->stop->stack_size || m->stop->stack_size - at < home.slot_size)
			return false;
		*number = 0;
		memcpy(number, m->stop->stack + at, home.slot_size); /* both are little-endian */
	}
	*number -= held.offset;
	return true;
}

/* A narrow load from the frame, if nothing has been stored there since. */
static bool repeat_load(const struct machine_state *m, const struct root *root, uint64_t *number)
{
	const struct instruction *load = made_by(m->f, root, EFFECT_LOAD);
	struct value loaded;
	struct home slot;

	if (!load || load->slot == NOT_IN_FRAME || load->memory.size != 4)
		return false;
	slot = (struct home){ load->slot, 4 };
	loaded = value_before(m->f, root->at, slot);
	if (!read_home(m, slot, &loaded.root, number))
		return false;
	*number = extend(*number, load->result_extension);
	return true;
}

static bool evaluate_operand(const struct machine_state *m, size_t index, const struct operand *op,
			     int depth, uint64_t *number);

static bool evaluate_root(const struct machine_state *m, const struct value *value, int depth,
			  uint64_t *number)
{
	const struct root *root = &value->root;
	const struct instruction *maker = made_by(m->f, root, EFFECT_COMPUTE);

	for (int i = 0; i < m->f->isa->nr_registers; i++)
		if (read_home(m, in_register(i), root, number))
			return true;
	if (value->reloaded.slot_size && read_home(m, value->reloaded, root, number))
		return true;
	if (maker && depth < MAX_DEPTH &&
	    evaluate_operand(m, root->at, &maker->formula, depth + 1, number)) {
		*number = extend(*number, maker->result_extension);
		return true;
	}
	return repeat_load(m, root, number) || recall(m, root, number);
}

/* What a register held before the instruction at @index, which is not after the stop. */
static bool evaluate_register(const struct machine_state *m, size_t index, int reg, int depth,
			      uint64_t *number)
{
	struct value value;

	*number = reg >= 0 ? m->stop->registers[reg] : 0;
	if (reg < 0 || (index == m->next && !depth))
		return reg != UNSAMPLED_REGISTER;
	if (!depth && !(m->f->instructions[index].overwritten >> reg & 1)) {
		if (reg == m->f->instructions[index].memory.base)
			*number -= m->f->instructions[index].memory.base_change;
		return true;
	}
	value = value_before(m->f, index, in_register(reg));
	if (!evaluate_root(m, &value, depth, number))
		return false;
	*number += value.offset;
	return true;
}

static bool evaluate_operand(const struct machine_state *m, size_t index, const struct operand *op,
			     int depth, uint64_t *number)
{
	uint64_t base, scaled;
	/* Both are tried, so that both are looked for in other samples. */
	bool has_base = evaluate_register(m, index, op->base, depth, &base);
	bool has_index = evaluate_register(m, index, op->index, depth, &scaled);

	if (!has_base || !has_index)
		return false;
	*number = base + extend(scaled, op->extension) * op->scale + op->displacement +
		  (op->in_object ? m->stop->bias : 0);
	return true;
}

static bool evaluate(struct function *f, const struct instruction *insn,
		     const struct instruction *next, const struct stop *stop,
		     struct recovered *access)
{
	struct machine_state m = { f, stop, next - f->instructions };
	size_t index = insn - f->instructions;

	if (!insn->accesses_memory || !evaluate_operand(&m, index, &insn->memory, 0, &access->addr))
		return false;
	access->addr &= f->isa->address_mask;
	access->ip = insn->address + stop->bias;
	access->operand = &insn->memory;
	/* Stores are buffered and hardly ever sampled, so the load of "x++" must stand for both. */
	access->writes = updates_memory(f, index);
	return true;
}

static bool may_have_jumped(const struct function *f, const struct instruction *insn,
			    const struct stop *stop)
{
	if (insn->is_target || f->targets_unknown)
		return true;
	/* After a jump through a register, that register holds this address. */
	for (int i = 0; i < MAX_REGISTERS && f->jumps_by_register; i++)
		if (stop->registers[i] == stop->address + stop->bias)
			return true;
	return false;
}

static bool is_local(const struct function *f, const struct stop *stop, uint64_t addr)
{
	return addr - (stop->registers[f->isa->stack_pointer] - RED_ZONE) < FRAME_SIZE;
}

enum drop recover_access(struct function *f, const struct stop *stop, struct recovered *access)
{
	const struct instruction *next = instruction_at(f, stop->address), *previous;
	struct recovered coming;
	bool has_previous;

	if (!next)
		return DROP_NO_CODE;
	previous = next > f->instructions && !next[-1].leaves ? next - 1 : NULL;
	has_previous = previous && !next->is_loop_test && !may_have_jumped(f, next, stop) &&
		       evaluate(f, previous, next, stop, access);
	if (has_previous && !is_local(f, stop, access->addr))
		return DROP_NONE;
	if (evaluate(f, next, next, stop, &coming) &&
	    !(has_previous && is_local(f, stop, coming.addr))) {
		*access = coming;
		return DROP_NONE;
	}
	if (has_previous)
		return DROP_NONE;
	if (next->accesses_memory || (previous && previous->accesses_memory))
		return DROP_NO_ADDRESS;
	return DROP_NO_ACCESS;
}

bool recover_in_loop(struct function *f, const struct stop *stop, struct recovered *access)
{
	const struct instruction *test = instruction_at(f, stop->address);

	return test && test->is_loop_test && !test[-1].leaves && !may_have_jumped(f, test, stop) &&
	       evaluate(f, test - 1, test, stop, access) && !is_local(f, stop, access->addr);
}

bool stays_in_loop(struct stay *stay, const struct function *f, const struct stop *stop)
{
	const struct instruction *insn = instruction_at(f, stop->address);
	uint64_t ip = stop->address + stop->bias;

	if (insn && insn->is_loop_test && ip != stay->test)
		*stay = (struct stay){ insn->loop_first + stop->bias, ip,
				       insn->loop_last + stop->bias };
	else if (ip < stay->first || ip > stay->last)
		*stay = (struct stay){};
	stay->in_body |= ip < stay->test;
	stay->at_test += ip == stay->test;
	/* With no sample in the body, only the body can explain so many at the test. */
	return (stay->in_body || (insn && insn->entered_quickly)) &&
	       stay->at_test >= SAMPLES_OF_A_STAY;
}
