// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <sys/param.h>

#include "base/base.h"
#include "c2c/code/decode.h"
#include "util/containers.h"

/* After the stack pointer is aligned, places count from here, well apart from all others. */
#define ALIGNED_STACK (-(1 << 28))
#define MAX_FRAME_SIZE (1 << 30)
/* A sample may land this many instructions after the one that was slow. */
#define RETIRED_TOGETHER 8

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

void set_formula(struct instruction *insn, int result, int base, int index, int64_t scale,
		 int64_t displacement)
{
	if (result < 0 || base == UNSAMPLED_REGISTER || index == UNSAMPLED_REGISTER ||
	    scale != (int32_t)scale)
		return;
	insn->effect = EFFECT_COMPUTE;
	insn->data[0] = result;
	insn->formula = (struct operand){
		.base = base, .index = index, .scale = scale, .displacement = displacement
	};
}

void set_choice(struct instruction *insn, int result, int first, int second)
{
	if (result < 0 || first < 0 || second < 0)
		return;
	insn->effect = EFFECT_CHOOSE;
	insn->data[0] = result;
	insn->formula = (struct operand){ .base = first, .index = second };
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

struct instruction *instruction_at(const struct function *f, uint64_t address)
{
	if (!f->count)
		return NULL;
	return bsearch(&address, f->instructions, f->count, sizeof(*f->instructions),
		       compare_to_instruction);
}

static bool may_wait(const struct function *f, const struct instruction *insn)
{
	return insn->calls ||
	       (insn->accesses_memory && insn->memory.base != f->isa->stack_pointer &&
		insn->memory.base != f->isa->frame_pointer);
}

static bool enters_quickly(const struct function *f, const struct instruction *entry,
			   const struct instruction *test)
{
	for (ptrdiff_t i = 1; i <= MIN(entry - f->instructions, RETIRED_TOGETHER); i++)
		if (may_wait(f, entry - i))
			return false;
	return !may_wait(f, test);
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
			test->entered_quickly = enters_quickly(f, entry, test);
		}
	}
}

static void mark_targets(struct function *f)
{
	for (size_t i = 0; i < f->count; i++) {
		struct instruction *insn = &f->instructions[i];
		struct instruction *target = instruction_at(f, insn->jump_target);

		if (insn->jump_target && target) {
			insn->next_jumper = target->first_jumper;
			target->first_jumper = i + 1;
			target->is_loop_test |= insn->enters_loop;
			target->is_target |= !insn->enters_loop;
		}
		if (insn->jumps_by_table || insn->jumps_by_register) {
			insn->next_jumper = f->first_table_jump;
			f->first_table_jump = i + 1;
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

		if (target) {
			target->is_target = true;
			target->entered_from_outside = target != f->instructions;
		}
	}
}

static int32_t place_of(const struct isa *isa, const struct instruction *insn, int base,
			int64_t displacement)
{
	int64_t place = base == isa->stack_pointer ? insn->stack :
			base == isa->frame_pointer ? insn->frame :
						     NOT_IN_FRAME;

	if (place == NOT_IN_FRAME || displacement != (int32_t)displacement ||
	    llabs(place + displacement) > MAX_FRAME_SIZE)
		return NOT_IN_FRAME;
	return place + displacement;
}

/* The place that a register holds after the instruction. */
static int32_t place_after(const struct isa *isa, const struct instruction *insn, int number)
{
	const struct operand *formula = &insn->formula;

	if (insn->calls || !(insn->overwritten >> number & 1))
		return place_of(isa, insn, number,
				insn->memory.base == number ? insn->memory.base_change : 0);
	if (insn->effect == EFFECT_COMPUTE && insn->data[0] == number &&
	    formula->index == NO_REGISTER)
		return place_of(isa, insn, formula->base, formula->displacement);
	return number == isa->stack_pointer ? ALIGNED_STACK : NOT_IN_FRAME;
}

static void note_frame_use(struct function *f, struct instruction *insn)
{
	const struct isa *isa = f->isa;
	int32_t taken = place_of(isa, insn, insn->formula.base, insn->formula.displacement);

	insn->slot = NOT_IN_FRAME;
	if (insn->accesses_memory && insn->memory.index == NO_REGISTER)
		insn->slot = place_of(isa, insn, insn->memory.base, insn->memory.displacement);
	if (insn->effect == EFFECT_COMPUTE && taken != NOT_IN_FRAME &&
	    insn->data[0] != isa->stack_pointer && insn->data[0] != isa->frame_pointer)
		*APPEND(f->escapes, f->nr_escapes) = taken;
}

/* Code after a return has the frame of a jump to it or, with none yet, of the last call or jump. */
static void follow_frame(struct function *f)
{
	const struct instruction *from = NULL, *body = NULL;

	for (size_t i = 0; i < f->count; i++) {
		struct instruction *insn = &f->instructions[i];

		for (size_t j = insn->first_jumper; j; j = f->instructions[j - 1].next_jumper)
			if (j <= i)
				from = &f->instructions[j - 1];
		if (!from)
			from = body;
		insn->stack = from ? place_after(f->isa, from, f->isa->stack_pointer) : 0;
		insn->frame =
			from ? place_after(f->isa, from, f->isa->frame_pointer) : NOT_IN_FRAME;
		note_frame_use(f, insn);
		if (insn->calls || insn->jump_target || insn->jumps_by_register ||
		    insn->jumps_by_table)
			body = insn;
		from = insn->leaves && !insn->calls ? NULL : insn;
	}
}

struct function decode_function(struct decoder *d, const uint8_t *code, size_t size,
				uint64_t address)
{
	struct function f = { .isa = d->isa };

	for (size_t at = 0; at < size;) {
		struct instruction insn = {
			.address = address + at,
			.overwritten = UINT32_MAX,
			.data = { NO_REGISTER, NO_REGISTER },
		};

		if (!d->isa->decode(d->capstone, d->scratch, code + at, size - at, &insn)) {
			f.targets_unknown = true;
			break;
		}
		*APPEND(f.instructions, f.count) = insn;
		at += insn.size;
	}
	mark_loop_entries(&f);
	mark_targets(&f);
	follow_frame(&f);
	return f;
}

void function_free(struct function *f)
{
	free(f->instructions);
	free(f->escapes);
	pt_hash_free(&f->values);
}
