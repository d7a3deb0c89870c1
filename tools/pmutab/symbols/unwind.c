// SPDX-License-Identifier: GPL-2.0-only
/*
 * Follows call frame information through a sample's copy of the stack. Only the stack pointer,
 * the frame pointer and the return address are tracked, which compiled code needs no more than.
 * Code with no such information is taken to keep a frame pointer, and where the copy ends, the
 * kernel's chain of frame pointers takes over.
 */
#include <dwarf.h>
#include <stdlib.h>
#include <sys/utsname.h>

#include "symbols/unwind.h"

/* Newer than the oldest kernel headers that this builds with. A cookie follows, and no frames. */
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

enum base {
	FP,
	SP,
	PC,
	LR,
	NR_REGISTERS,
	CFA = NR_REGISTERS, /* the caller's stack pointer */
	UNCHANGED,
	UNDEFINED,
};

struct unwind_arch {
	const char *name;
	int perf[NR_REGISTERS]; /* perf's numbers; -1 if there is no such register */
	int dwarf_fp, dwarf_sp;
	uint64_t address_mask; /* a return address may be signed */
};

static const struct unwind_arch arches[] = {
	{ "x86_64", { 6, 7, 8, -1 }, 6, 7, UINT64_MAX },
	{ "aarch64", { 29, 31, 32, 30 }, 29, 31, (1ULL << 48) - 1 },
};

/* A register's value plus an offset, or what is stored there. */
struct place {
	enum base base;
	bool stored;
	int64_t offset;
};

struct rule {
	struct {
		uint64_t object, address;
	} key;
	bool read, found, is_signal;
	struct place cfa, fp, pc;
};

static const struct rule frame_pointer_rule = {
	.cfa = { FP, false, 16 },
	.fp = { FP, true, 0 },
	.pc = { FP, true, 8 },
};

struct walk {
	const struct sample *sample;
	uint64_t values[CFA + 1];
	uint64_t first_sp, first_fp;
};

static const struct unwind_arch *find_arch(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(arches); i++)
		if (!strcmp(name, arches[i].name))
			return &arches[i];
	return NULL;
}

uint64_t unwind_registers(void)
{
	const struct unwind_arch *arch;
	struct utsname names;
	uint64_t mask = 0;

	arch = uname(&names) ? NULL : find_arch(names.machine);
	for (int i = 0; arch && i < NR_REGISTERS; i++)
		if (arch->perf[i] >= 0)
			mask |= 1ULL << arch->perf[i];
	return mask;
}

void unwinder_init(struct unwinder *u, struct objects *objects, struct tasks *tasks)
{
	*u = (struct unwinder){ objects, tasks, find_arch(objects->reader->machine.arch),
				PT_HASH_OF(struct rule) };
}

void unwinder_free(struct unwinder *u)
{
	pt_hash_free(&u->rules);
}

static enum base base_of(const struct unwind_arch *arch, uint64_t number)
{
	if (number == (uint64_t)arch->dwarf_fp)
		return FP;
	return number == (uint64_t)arch->dwarf_sp ? SP : UNDEFINED;
}

/* Knows the expressions that compilers and the C library's signal frames use. */
static struct place read_place(const struct unwind_arch *arch, const Dwarf_Op *ops, size_t count,
			       bool stored)
{
	struct place place = { UNDEFINED, stored };

	for (const Dwarf_Op *op = ops; op < ops + count; op++) {
		if (op->atom == DW_OP_call_frame_cfa)
			place.base = CFA;
		else if (op->atom == DW_OP_plus_uconst)
			place.offset = (int64_t)(place.offset + op->number);
		else if (op->atom == DW_OP_bregx)
			place = (struct place){ base_of(arch, op->number), stored,
						(int64_t)op->number2 };
		else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
			place = (struct place){ base_of(arch, op->atom - DW_OP_breg0), stored,
						(int64_t)op->number };
		else if (op->atom == DW_OP_deref && !place.stored)
			place.stored = true;
		else
			return (struct place){ UNDEFINED };
	}
	return place;
}

static struct place read_register(const struct unwind_arch *arch, Dwarf_Frame *frame, int number)
{
	Dwarf_Op memory[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, number, memory, &ops, &count))
		return (struct place){ UNDEFINED };
	return count || ops ? read_place(arch, ops, count, true) : (struct place){ UNCHANGED };
}

static Dwarf_Frame *find_frame(const struct location *at)
{
	struct object *object = at->object;
	Dwarf_Frame *frame;

	if (!object->eh_frame_tried && object->binary)
		object->eh_frame = dwarf_getcfi_elf(object->binary);
	object->eh_frame_tried = true;
	if (!dwarf_cfi_addrframe(object->eh_frame, at->address, &frame))
		return frame;
	if (!dwarf_cfi_addrframe(dwarf_getcfi(object_dwarf(object)), at->address, &frame))
		return frame;
	return NULL;
}

static void read_rule(const struct unwind_arch *arch, const struct location *at, struct rule *rule)
{
	Dwarf_Frame *frame = find_frame(at);
	Dwarf_Op *ops;
	size_t count;

	if (frame && !dwarf_frame_cfa(frame, &ops, &count)) {
		rule->found = true;
		rule->cfa = read_place(arch, ops, count, false);
		rule->fp = read_register(arch, frame, arch->dwarf_fp);
		rule->pc = read_register(arch, frame,
					 dwarf_frame_info(frame, NULL, NULL, &rule->is_signal));
		/* An x86-64 stub's rule is a longer expression, for the first call's sake. */
		if (rule->cfa.base == UNDEFINED && count > 2 &&
		    ops->atom == DW_OP_breg0 + arch->dwarf_sp)
			rule->cfa = read_place(arch, ops, 1, false);
	}
	free(frame);
}

static const struct mapping *code_at(struct unwinder *u, const struct sample *s, uint64_t address)
{
	const struct mapping *map =
		image_mapping(tasks_image(u->tasks, s->pid, 0, s->time), address, s->time);

	return map && map->executable ? map : NULL;
}

static const struct rule *find_rule(struct unwinder *u, const struct mapping *map, uint64_t address)
{
	struct rule wanted, *rule;
	struct location at;

	if (!objects_locate(u->objects, map, address, &at))
		return &frame_pointer_rule;
	wanted = (struct rule){ .key = { (uintptr_t)at.object, at.address } };
	rule = table_get(&u->rules, &wanted.key);
	if (!rule->read)
		read_rule(u->arch, &at, rule);
	rule->read = true;
	return rule->found ? rule : &frame_pointer_rule;
}

static bool read_word(const struct walk *w, uint64_t address, uint64_t *value)
{
	struct cursor copy = w->sample->stack;

	take(&copy, address - w->first_sp);
	*value = take_u64(&copy);
	return !copy.overrun;
}

static bool evaluate(const struct walk *w, const struct place *place, uint64_t unchanged,
		     uint64_t *value)
{
	*value = unchanged;
	if (place->base > CFA)
		return place->base == UNCHANGED;
	*value = w->values[place->base] + place->offset;
	return !place->stored || read_word(w, *value, value);
}

static bool step(struct walk *w, const struct rule *rule, uint64_t address_mask)
{
	uint64_t *values = w->values, fp, pc;

	if (!evaluate(w, &rule->cfa, 0, &values[CFA]) || !evaluate(w, &rule->pc, values[LR], &pc))
		return false;
	/* An epilogue has popped it from below the stack pointer, so the register has it again. */
	if (!evaluate(w, &rule->fp, values[FP], &fp))
		fp = values[FP];
	if (values[CFA] < values[SP] + !values[LR] && !rule->is_signal)
		return false;
	values[FP] = fp;
	values[SP] = values[CFA];
	values[PC] = pc & address_mask;
	values[LR] = 0;
	return true;
}

static void push(struct stack *stack, uint64_t address)
{
	if (stack->count < MAX_STACK_DEPTH)
		stack->addresses[stack->count++] = address;
}

/* Adds the part of the kernel's chain that lies beyond the frame which the walk has reached. */
static void finish_by_chain(const struct walk *w, struct cursor chain, struct stack *stack)
{
	uint64_t fp = w->first_fp;

	take_u64(&chain);
	while (chain.left && fp != w->values[FP]) {
		if (!read_word(w, fp, &fp))
			return;
		take_u64(&chain);
	}
	while (chain.left)
		push(stack, take_u64(&chain));
}

static bool start_walk(struct unwinder *u, const struct sample *s, struct walk *w)
{
	const struct reader *reader = u->objects->reader;
	uint64_t sampled = reader->events[reader_event_index(reader, s->id)].user_regs;

	*w = (struct walk){ .sample = s };
	for (int i = 0; i < NR_REGISTERS && u->arch->perf[i] >= 0; i++) {
		uint64_t bit = 1ULL << u->arch->perf[i];
		struct cursor regs = s->regs;

		if (!(sampled & bit))
			return false;
		take_array(&regs, __builtin_popcountll(sampled & (bit - 1)), sizeof(uint64_t));
		w->values[i] = take_u64(&regs);
	}
	w->first_sp = w->values[SP];
	w->first_fp = w->values[FP];
	return true;
}

static void walk_stack(struct unwinder *u, struct walk *w, struct cursor chain, struct stack *stack)
{
	const struct rule *rule = NULL;
	const struct mapping *map;
	bool sp_is_lost = false;

	while (stack->count < MAX_STACK_DEPTH) {
		/* A call may be its function's last instruction. */
		uint64_t address = w->values[PC] - (rule && !rule->is_signal);

		map = code_at(u, w->sample, address);
		if (!map && rule)
			return;
		push(stack, w->values[PC]);
		rule = sp_is_lost ? &frame_pointer_rule : find_rule(u, map, address);
		/* On arm64 the frame pointer does not say where its frame ends. */
		sp_is_lost = rule == &frame_pointer_rule && u->arch->perf[LR] >= 0;
		if (rule->pc.base == UNDEFINED)
			return;
		if (!step(w, rule, u->arch->address_mask))
			break;
	}
	if (rule && rule->fp.stored && (rule->cfa.base == FP || u->arch->perf[LR] >= 0))
		finish_by_chain(w, chain, stack);
}

/* Takes the kernel's frames, and leaves the cursor at the user's. */
static void take_kernel_frames(struct cursor *chain, struct stack *stack)
{
	while (chain->left) {
		uint64_t address = take_u64(chain);

		if (address == (uint64_t)PERF_CONTEXT_USER)
			break;
		if (address == CONTEXT_USER_DEFERRED)
			chain->left = 0;
		else if (address < (uint64_t)PERF_CONTEXT_MAX)
			push(stack, address);
	}
}

void unwind(struct unwinder *u, const struct sample *s, bool in_kernel, struct stack *stack)
{
	struct cursor chain = s->chain;
	struct walk w;

	stack->count = 0;
	take_kernel_frames(&chain, stack);
	/* Skid may carry the interrupt of a precise sample into the kernel. */
	if (!in_kernel)
		stack->count = 0;
	else if (!stack->count)
		push(stack, s->ip);
	stack->nr_kernel = stack->count;
	if (u->arch && s->stack.left && s->regs_abi == PERF_SAMPLE_REGS_ABI_64 &&
	    start_walk(u, s, &w)) {
		walk_stack(u, &w, chain, stack);
	} else {
		for (uint64_t address;
		     (address = take_u64(&chain)) && address < (uint64_t)PERF_CONTEXT_MAX;)
			push(stack, address);
	}
	stack->count += !stack->count;
	stack->addresses[0] = s->ip;
}
