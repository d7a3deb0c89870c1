// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <sys/param.h>

#include "c2c/code/values.h"

/* A search that would visit more instructions gives a merged value. */
#define MAX_STEPS 4096
/* How far past a taken address other code is assumed to write. */
#define ESCAPE_REACH 32
/* The most instructions from an update's load to its store, in unoptimised code. */
#define UPDATE_LENGTH 20
#define MAX_DEPTH 6

struct position {
	struct home home;
	uint64_t at;
};

/* A position, and what must be added to its contents to give the value that is traced. */
struct trace {
	struct position key;
	int64_t offset;
	struct home reloaded;
};

struct known_value {
	struct position key;
	struct value value;
};

struct search {
	const struct function *f;
	struct pt_hash seen; /* of traces that reached a jump's target */
	size_t steps;
	struct sources found;
};

static bool has_escaped(const struct function *f, struct home slot)
{
	for (size_t i = 0; i < f->nr_escapes; i++)
		if ((uint64_t)((int64_t)slot.number - f->escapes[i]) < ESCAPE_REACH)
			return true;
	return false;
}

static bool slot_passes(const struct function *f, const struct instruction *insn, struct home *home)
{
	int64_t into = (int64_t)home->number - insn->slot;

	if (insn->calls || (insn->memory.writes && insn->slot == NOT_IN_FRAME))
		return !has_escaped(f, *home);
	if (!insn->memory.writes || into <= -(int64_t)home->slot_size ||
	    into >= (insn->memory.size ?: INT16_MAX))
		return true;
	if (insn->effect != EFFECT_STORE || home->slot_size != 8 || (into != 0 && into != 8) ||
	    into + 8 > insn->memory.size || insn->data[into / 8] < 0)
		return false;
	*home = in_register(insn->data[into / 8]);
	return true;
}

static bool is_copy(const struct instruction *insn)
{
	const struct operand *formula = &insn->formula;

	return insn->effect == EFFECT_COMPUTE && formula->base >= 0 &&
	       formula->index == NO_REGISTER && !insn->result_extension;
}

static bool register_passes(const struct function *f, const struct instruction *insn,
			    struct trace *t)
{
	int number = t->key.home.number, half = number == insn->data[1];

	if (insn->calls)
		return number == f->isa->stack_pointer ||
		       (!f->is_go && f->isa->kept_by_calls >> number & 1);
	if (!(insn->overwritten >> number & 1)) {
		if (insn->accesses_memory && insn->memory.base == number)
			t->offset += insn->memory.base_change;
		return true;
	}
	if (number != insn->data[half])
		return false;
	if (is_copy(insn)) {
		t->key.home = in_register(insn->formula.base);
		t->offset = (int64_t)((uint64_t)t->offset + insn->formula.displacement);
		return true;
	}
	if (insn->effect != EFFECT_LOAD || insn->slot == NOT_IN_FRAME || insn->result_extension)
		return false;
	t->key.home = (struct home){ insn->slot + 8 * half, 8 };
	if (!t->reloaded.slot_size)
		t->reloaded = t->key.home;
	return true;
}

/* Moves a trace from after an instruction to before it, unless the instruction made the value. */
static bool passes(const struct function *f, size_t index, struct trace *t)
{
	const struct instruction *insn = &f->instructions[index];

	t->key.at = index;
	if (t->key.home.slot_size)
		return slot_passes(f, insn, &t->key.home);
	return register_passes(f, insn, t);
}

static struct value value_of(const struct trace *t, enum root_kind kind)
{
	return (struct value){ { t->key.home, kind, t->key.at }, t->offset, t->reloaded };
}

static bool follows_previous(const struct function *f, size_t index)
{
	return index && (!f->instructions[index - 1].leaves || f->instructions[index - 1].calls);
}

/* Goes back as far as there is only one way to have come. */
static struct value trace_block(const struct function *f, struct trace t, size_t *steps)
{
	for (;; ++*steps) {
		const struct instruction *insn = &f->instructions[t.key.at];

		if (insn->first_jumper || insn->entered_from_outside || *steps > MAX_STEPS)
			return value_of(&t, ROOT_MERGED);
		if (!follows_previous(f, t.key.at))
			return value_of(&t, t.key.at ? ROOT_MERGED : ROOT_ENTRY);
		if (!passes(f, t.key.at - 1, &t))
			return value_of(&t, ROOT_MADE);
	}
}

static void add_source(struct sources *found, struct value value)
{
	for (size_t i = 0; i < found->count; i++)
		if (same_root(&found->list[i].root, &value.root) &&
		    found->list[i].offset == value.offset)
			return;
	if (found->count == MAX_SOURCES)
		found->incomplete = true;
	else
		found->list[found->count++] = value;
}

static void note_merge(struct search *s, struct value merged)
{
	struct position key = { merged.root.home, merged.root.at };
	size_t before = s->seen.count;
	struct trace *seen = table_get(&s->seen, &key);

	if (s->seen.count > before)
		*seen = (struct trace){ key, merged.offset, merged.reloaded };
	s->found.steps |= seen->offset != merged.offset;
}

static void search_from(struct search *s, size_t index, struct trace t)
{
	struct value value =
		passes(s->f, index, &t) ? trace_block(s->f, t, &s->steps) : value_of(&t, ROOT_MADE);

	if (value.root.kind == ROOT_MERGED)
		note_merge(s, value);
	else
		add_source(&s->found, value);
}

static void search_predecessors(struct search *s, struct trace t)
{
	const struct instruction *all = s->f->instructions, *insn = &all[t.key.at];
	/* Nothing runs padding. Other code that nothing seems to lead to is a case of a switch. */
	bool is_case = t.key.at && !follows_previous(s->f, t.key.at) && !insn->first_jumper &&
		       !insn->is_nop;

	for (size_t jumper = is_case ? s->f->first_table_jump : insn->first_jumper; jumper;
	     jumper = all[jumper - 1].next_jumper)
		search_from(s, jumper - 1, t);
	if (follows_previous(s->f, t.key.at))
		search_from(s, t.key.at - 1, t);
	else if (!t.key.at)
		add_source(&s->found, value_of(&t, ROOT_ENTRY));
	s->found.incomplete |= insn->entered_from_outside || (is_case && !s->f->first_table_jump);
}

struct sources value_sources(const struct function *f, const struct root *merged)
{
	struct search s = { .f = f, .seen = PT_HASH_OF(struct trace) };

	note_merge(&s, (struct value){ *merged });
	for (size_t i = 0; i < s.seen.count && s.steps++ <= MAX_STEPS; i++)
		search_predecessors(&s, *(struct trace *)pt_hash_at(&s.seen, i));
	s.found.incomplete |= s.steps > MAX_STEPS;
	pt_hash_free(&s.seen);
	return s.found;
}

static struct value trace_value(const struct function *f, struct position from)
{
	size_t steps = 0;
	struct value value = trace_block(f, (struct trace){ from }, &steps);
	struct sources sources;

	if (value.root.kind != ROOT_MERGED)
		return value;
	sources = value_sources(f, &value.root);
	if (sources.count != 1 || sources.steps || sources.incomplete)
		return value;
	value.root = sources.list->root;
	value.offset = (int64_t)((uint64_t)value.offset + sources.list->offset);
	if (!value.reloaded.slot_size)
		value.reloaded = sources.list->reloaded;
	return value;
}

struct value value_before(struct function *f, size_t index, struct home home)
{
	struct position key = { home, index };
	size_t before = f->values.count;
	struct known_value *known;

	if (!before)
		f->values = PT_HASH_OF(struct known_value);
	known = table_get(&f->values, &key);
	if (f->values.count > before)
		known->value = trace_value(f, key);
	return known->value;
}

const struct instruction *made_by(const struct function *f, const struct root *root,
				  enum effect effect)
{
	const struct instruction *insn = &f->instructions[root->at];

	if (root->kind != ROOT_MADE || root->home.slot_size || insn->effect != effect ||
	    root->home.number != insn->data[0])
		return NULL;
	return insn;
}

static bool same_operand(struct function *f, size_t a, size_t b, bool computed, int depth);

/* Unoptimised code loads a pointer and works out an address afresh for each use. */
static bool same_recipe(struct function *f, const struct root *a, const struct root *b, int depth)
{
	if (same_root(a, b))
		return true;
	if (depth == MAX_DEPTH)
		return false;
	if (made_by(f, a, EFFECT_COMPUTE) && made_by(f, b, EFFECT_COMPUTE))
		return same_operand(f, a->at, b->at, true, depth + 1);
	return made_by(f, a, EFFECT_LOAD) && made_by(f, b, EFFECT_LOAD) &&
	       same_operand(f, a->at, b->at, false, depth + 1);
}

/* Adds to @distance how much more one register holds than the other, times @scale. */
static bool same_register(struct function *f, size_t a, int in_a, size_t b, int in_b, int scale,
			  uint64_t *distance, int depth)
{
	struct value x, y;

	if (in_a < 0 || in_b < 0)
		return in_a == NO_REGISTER && in_b == NO_REGISTER;
	x = value_before(f, a, in_register(in_a));
	y = value_before(f, b, in_register(in_b));
	*distance += ((uint64_t)x.offset - y.offset) * scale;
	return same_recipe(f, &x.root, &y.root, depth);
}

static bool same_operand(struct function *f, size_t a, size_t b, bool computed, int depth)
{
	const struct instruction *first = &f->instructions[a], *second = &f->instructions[b];
	const struct operand *x = computed ? &first->formula : &first->memory;
	const struct operand *y = computed ? &second->formula : &second->memory;
	uint64_t distance = (uint64_t)x->displacement - y->displacement;

	return x->in_object == y->in_object && x->scale == y->scale &&
	       same_register(f, a, x->base, b, y->base, 1, &distance, depth) &&
	       same_register(f, a, x->index, b, y->index, x->scale, &distance, depth) && !distance;
}

bool updates_memory(struct function *f, size_t index)
{
	if (f->instructions[index].memory.writes)
		return true;
	for (size_t i = index + 1; i < MIN(f->count, index + UPDATE_LENGTH); i++) {
		const struct instruction *insn = &f->instructions[i];

		if (insn[-1].leaves || insn[-1].jump_target)
			break;
		if (insn->memory.writes && same_operand(f, index, i, false, 0))
			return true;
	}
	return false;
}
