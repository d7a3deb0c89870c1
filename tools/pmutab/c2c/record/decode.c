// SPDX-License-Identifier: GPL-2.0-only
/*
 * A timer interrupt waits for the slow instruction in flight, so a contended access
 * is usually the one before the sampled address. It is taken only if the thread must
 * have come from it, and its address registers must still hold what it used. Failing
 * that, the instruction about to run is taken, whose registers are always right.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "base/base.h"
#include "c2c/record/decode.h"
#include "util/containers.h"

/* Near the stack pointer lie the thread's own locals, which are seldom what it waited for. */
#define RED_ZONE 128
#define FRAME_SIZE 4096
/* The most instructions from an update's load to its store. */
#define UPDATE_LENGTH 8
/* A thread that kept entering a loop would be seen outside it among so many samples of its test. */
#define SAMPLES_OF_A_STAY 32

const struct isa *native_isa(void)
{
#if defined(__x86_64__)
	return &isa_x86_64;
#elif defined(__aarch64__)
	return &isa_arm64;
#else
	return NULL;
#endif
}

static bool mnemonic_matches(const char *mnemonic, const char *words, bool whole)
{
	while (*words) {
		size_t length = strcspn(words, " ");

		if (!strncmp(mnemonic, words, length) && !(whole && mnemonic[length]))
			return true;
		words += length + (words[length] == ' ');
	}
	return false;
}

bool mnemonic_is(const char *mnemonic, const char *words)
{
	return mnemonic_matches(mnemonic, words, true);
}

bool mnemonic_starts(const char *mnemonic, const char *words)
{
	return mnemonic_matches(mnemonic, words, false);
}

int decoder_open(struct decoder *d, const struct isa *isa)
{
	cs_err err = cs_open(isa->arch, isa->mode, &d->capstone);

	if (err)
		return pt_fail(-ENOTSUP, "cannot start capstone: %s", cs_strerror(err));
	cs_option(d->capstone, CS_OPT_DETAIL, CS_OPT_ON);
	d->isa = isa;
	d->scratch = must(cs_malloc(d->capstone));
	return 0;
}

void decoder_close(struct decoder *d)
{
	cs_free(d->scratch, 1);
	cs_close(&d->capstone);
}

static int compare_to_instruction(const void *address, const void *insn)
{
	return COMPARE(*(const uint64_t *)address, ((const struct instruction *)insn)->address);
}

static struct instruction *instruction_at(const struct function *f, uint64_t address)
{
	if (!f->count)
		return NULL;
	return bsearch(&address, f->instructions, f->count, sizeof(*f->instructions),
		       compare_to_instruction);
}

static void mark_loop_entries(struct function *f)
{
	for (size_t i = 0; i < f->count; i++) {
		const struct instruction *back = &f->instructions[i];
		struct instruction *body = instruction_at(f, back->jump_target), *entry, *test;

		if (!back->jump_target || !body || body == f->instructions)
			continue;
		/* The body may have been aligned. */
		for (entry = body - 1; entry->is_nop && entry > f->instructions; entry--)
			;
		if (!entry->leaves || entry->jump_target <= body->address ||
		    entry->jump_target > back->address)
			continue;
		entry->enters_loop = true;
		test = instruction_at(f, entry->jump_target);
		/* Of loops that share a test, only the innermost holds no entry. */
		if (test && body->address >= test->loop_first) {
			test->loop_first = body->address;
			test->loop_last = back->address;
		}
	}
}

static void mark_targets(struct function *f)
{
	for (size_t i = 0; i < f->count; i++) {
		const struct instruction *insn = &f->instructions[i];
		struct instruction *target = instruction_at(f, insn->jump_target);

		if (insn->jump_target && target) {
			target->is_loop_test |= insn->enters_loop;
			target->is_target |= !insn->enters_loop;
		}
		f->targets_unknown |= insn->jumps_by_table;
		f->jumps_by_register |= insn->jumps_by_register;
	}
}

void mark_jumps_from(struct function *f, const struct function *other)
{
	for (size_t i = 0; i < other->count; i++) {
		uint64_t address = other->instructions[i].jump_target;
		struct instruction *target = address ? instruction_at(f, address) : NULL;

		if (target)
			target->is_target = true;
	}
}

static bool same_place(const struct operand *a, const struct operand *b)
{
	return a->displacement == b->displacement && a->in_object == b->in_object &&
	       a->base == b->base && a->index == b->index && a->scale == b->scale &&
	       a->extension == b->extension;
}

static bool is_stored_back(const struct instruction *load, const struct instruction *end)
{
	const struct operand *m = &load->memory;
	uint32_t needed = (m->base >= 0 ? 1U << m->base : 0) | (m->index >= 0 ? 1U << m->index : 0);

	for (const struct instruction *insn = load; insn < end; insn++) {
		if (insn->accesses_memory && insn->memory.writes && same_place(&insn->memory, m))
			return true;
		if (insn->leaves || insn->jump_target || insn->overwritten & needed ||
		    insn->memory.base_change)
			break;
	}
	return false;
}

/* Stores are buffered and hardly ever sampled, so the load of "x++" must stand for both. */
static void mark_updates(struct function *f)
{
	for (size_t i = 0; i < f->count; i++) {
		struct instruction *insn = &f->instructions[i];

		if (insn->accesses_memory)
			insn->memory.writes =
				is_stored_back(insn, insn + MIN(f->count - i, UPDATE_LENGTH));
	}
}

struct function decode_function(struct decoder *d, const uint8_t *code, size_t size,
				uint64_t address)
{
	struct function f = {};

	for (size_t at = 0; at < size;) {
		struct instruction insn = { .address = address + at, .overwritten = UINT32_MAX };

		if (!d->isa->decode(d->capstone, d->scratch, code + at, size - at, &insn)) {
			f.targets_unknown = true;
			break;
		}
		*APPEND(f.instructions, f.count) = insn;
		at += insn.size;
	}
	mark_loop_entries(&f);
	mark_targets(&f);
	mark_updates(&f);
	return f;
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

static bool read_register(const struct stop *stop, int number, uint32_t overwritten,
			  uint64_t *value)
{
	*value = number >= 0 ? stop->registers[number] : 0;
	return number == NO_REGISTER || (number >= 0 && !(overwritten >> number & 1));
}

static bool evaluate(const struct isa *isa, const struct instruction *insn, const struct stop *stop,
		     bool has_run, struct recovered *access)
{
	const struct operand *m = &insn->memory;
	uint32_t overwritten = has_run ? insn->overwritten : 0;
	uint64_t base, index;

	if (!insn->accesses_memory || !read_register(stop, m->base, overwritten, &base) ||
	    !read_register(stop, m->index, overwritten, &index))
		return false;
	if (m->extension != EXTEND_NONE)
		index = m->extension == EXTEND_SIGNED ? (uint64_t)(int32_t)index : (uint32_t)index;
	if (has_run)
		base -= m->base_change;
	if (m->in_object)
		base += stop->bias;
	access->addr = (base + index * m->scale + m->displacement) & isa->address_mask;
	access->ip = insn->address + stop->bias;
	access->operand = m;
	return true;
}

static bool is_local(const struct isa *isa, const struct stop *stop, uint64_t addr)
{
	return addr - (stop->registers[isa->stack_pointer] - RED_ZONE) < FRAME_SIZE;
}

enum drop recover_access(const struct isa *isa, const struct function *f, const struct stop *stop,
			 struct recovered *access)
{
	const struct instruction *next = instruction_at(f, stop->address), *previous;
	struct recovered coming;
	bool has_previous;

	if (!next)
		return DROP_NO_CODE;
	previous = next > f->instructions && !next[-1].leaves ? next - 1 : NULL;
	has_previous = previous && !next->is_loop_test && !may_have_jumped(f, next, stop) &&
		       evaluate(isa, previous, stop, true, access);
	if (has_previous && !is_local(isa, stop, access->addr))
		return DROP_NONE;
	if (evaluate(isa, next, stop, false, &coming) &&
	    !(has_previous && is_local(isa, stop, coming.addr))) {
		*access = coming;
		return DROP_NONE;
	}
	if (has_previous)
		return DROP_NONE;
	if (next->accesses_memory || (previous && previous->accesses_memory))
		return DROP_NO_ADDRESS;
	return DROP_NO_ACCESS;
}

bool recover_in_loop(const struct isa *isa, const struct function *f, const struct stop *stop,
		     struct recovered *access)
{
	const struct instruction *test = instruction_at(f, stop->address);

	return test && test->is_loop_test && !test[-1].leaves && !may_have_jumped(f, test, stop) &&
	       evaluate(isa, test - 1, stop, true, access) && !is_local(isa, stop, access->addr);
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
	return stay->in_body && stay->at_test >= SAMPLES_OF_A_STAY;
}
