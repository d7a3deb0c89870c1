// SPDX-License-Identifier: GPL-2.0-only
/*
 * One address has many types: the atomic, the struct around it, and the struct around that. Each
 * variable that leads to it offers one, and the outermost of the user's own is kept.
 */
#include <dwarf.h>
#include <stdlib.h>

#include "c2c/symbols/member.h"
#include "c2c/symbols/pointer.h"

#define MAX_DEPTH 24
#define MAX_VISITS 1024

/* Where in the search the question is asked. */
struct site {
	struct typer *typer;
	struct call_path callers;
	struct object *object;
	struct function *f;
	size_t index;
	int depth;
	int *visits;
};

/* The address is some value, plus this. */
struct addition {
	uint64_t offset;
	bool indexed;
};

void typer_init(struct typer *t, struct namer *namer)
{
	t->namer = namer;
	functions_init(&t->functions);
	locals_init(&t->locals);
}

void typer_free(struct typer *t)
{
	locals_free(&t->locals);
	functions_free(&t->functions);
}

void keep_better(struct pointee *best, const struct pointee *other)
{
	int order = COMPARE(!!other->object, !!best->object);

	if (!order)
		order = COMPARE(other->has_own_type, best->has_own_type);
	if (!order && !other->has_own_type)
		order = COMPARE(!!other->target.name, !!best->target.name);
	if (!order)
		order = COMPARE(!other->element, !best->element) ?:
								   COMPARE(other->size, best->size);
	if (!order)
		order = COMPARE(!other->ambiguous, !best->ambiguous) ?:
				COMPARE(!other->indexed, !best->indexed);
	if (order > 0)
		*best = *other;
}

/* Whether there is a member at the offset, as there is in an array that ends a struct. */
static bool look_inside(struct pointee *p)
{
	struct member_path path;
	bool has_member;

	follow_members(p->object, &p->target.type, p->offset, p->indexed, &path);
	p->has_own_type = false;
	for (size_t i = 0; i < path.nr_levels; i++)
		p->has_own_type |= path.levels[i].is_own;
	has_member = path.text[0] == '.';
	free(path.text);
	return has_member;
}

void consider_pointee(struct object *object, const struct target *target, int64_t offset,
		      bool indexed, struct pointee *best)
{
	struct pointee p = { object, *target, offset, .indexed = indexed };

	p.size = size_of(object, &p.target.type);
	if (!p.size || p.size > INT64_MAX)
		return;
	if (p.offset >= p.size && (target->is_variable || offset < 0 || !look_inside(&p))) {
		/* Before a pointer lies a struct that holds its target, and not another element. */
		if (!target->may_be_array || (offset < 0 && !indexed))
			return;
		p.element = offset / (int64_t)p.size - (offset % (int64_t)p.size < 0);
		p.offset = (uint64_t)offset - (uint64_t)p.element * p.size;
	}
	look_inside(&p);
	/* Programs reach data of any type through pointers to bytes. */
	if (p.size > 1 || p.has_own_type)
		keep_better(best, &p);
}

static void type_value(struct site s, struct value held, struct addition add, struct pointee *best);

static struct value register_at(const struct site *s, int reg)
{
	return value_before(s->f, s->index, in_register(reg));
}

static void type_global(const struct site *s, struct addition add, struct pointee *best)
{
	const struct symbol *symbol = symbols_find(&s->object->data, add.offset);
	Dwarf_Die *variable = symbol ? find_variable(s->object, symbol) : NULL;
	struct target target = { .is_variable = true };

	if (!variable || !type_of(s->object, variable, &target.type))
		return;
	target.name = dwarf_diename(variable);
	consider_pointee(s->object, &target, (int64_t)(add.offset - symbol->start), add.indexed,
			 best);
}

/* A compiler may fold a member's offset into an index, as in (i + 4) * 16. */
static uint64_t constant_in(struct site s, int reg)
{
	const struct instruction *maker;
	struct value value;

	if (reg < 0 || ++s.depth > MAX_DEPTH || ++*s.visits > MAX_VISITS)
		return 0;
	value = register_at(&s, reg);
	maker = made_by(s.f, &value.root, EFFECT_COMPUTE);
	if (!maker)
		return value.offset;
	s.index = value.root.at;
	return (uint64_t)value.offset + maker->formula.displacement +
	       constant_in(s, maker->formula.base) +
	       constant_in(s, maker->formula.index) * maker->formula.scale;
}

static void type_operand(struct site s, const struct operand *op, struct addition add,
			 struct pointee *best)
{
	struct addition to_base = { add.offset + op->displacement, add.indexed || op->index >= 0 };
	struct addition to_index = { to_base.offset, true };

	to_base.offset += constant_in(s, op->index) * op->scale;
	if (op->base == NO_REGISTER)
		type_global(&s, to_base, best);
	if (op->base < 0)
		return;
	type_value(s, register_at(&s, op->base), to_base, best);
	/* In a plain sum, either may be the pointer. */
	if (op->index >= 0 && op->scale == 1) {
		to_index.offset += constant_in(s, op->base);
		type_value(s, register_at(&s, op->index), to_index, best);
	}
}

static void type_loaded(struct site s, const struct instruction *load, struct addition add,
			struct pointee *best)
{
	struct pointee holder = {};

	type_operand(s, &load->memory, (struct addition){}, &holder);
	if (holder.object && !holder.ambiguous && load->memory.size >= sizeof(uint64_t) &&
	    pointer_at(holder.object, &holder.target.type, holder.offset, &holder.target))
		consider_pointee(holder.object, &holder.target, (int64_t)add.offset, add.indexed,
				 best);
}

/* Unoptimised code gets an element from a function, whose first argument is the container. */
static void type_returned(struct site s, const struct instruction *call, struct addition add,
			  struct pointee *best)
{
	struct location start = { s.object, call->call_target };
	struct pointee container = {};
	struct target target = {};
	Dwarf_Die callee, type;

	if (!call->call_target || !find_subprogram(&s.typer->locals, &start, &callee) ||
	    !type_of(s.object, &callee, &type) || !pointer_at(s.object, &type, 0, &target))
		return;
	if (!s.f->is_go)
		type_value(s, register_at(&s, s.f->isa->first_argument), (struct addition){},
			   &container);
	if (container.object && !container.has_own_type) {
		target.owner = container.target.owner;
		target.name = container.target.name;
		add.indexed |= mnemonic_is(dwarf_diename(&callee) ?: "", "operator[] at") ||
			       mnemonic_starts(dwarf_diename(&callee) ?: "", "index");
	}
	consider_pointee(s.object, &target, (int64_t)add.offset, add.indexed, best);
}

/* Every path that says anything must lead to the same type. */
static void type_either(struct site s, struct sources either, struct addition add,
			struct pointee *best)
{
	struct pointee agreed = {};

	add.indexed |= either.steps;
	for (size_t i = 0; i < either.count; i++) {
		struct pointee one = {};

		type_value(s, either.list[i], add, &one);
		if (!one.object)
			continue;
		if (agreed.object && one.target.type.addr != agreed.target.type.addr)
			return;
		one.ambiguous |= agreed.ambiguous || (agreed.object && one.offset != agreed.offset);
		one.indexed |= agreed.indexed || (agreed.object && one.element != agreed.element);
		agreed = one;
	}
	if (agreed.has_own_type || !agreed.ambiguous)
		keep_better(best, &agreed);
}

/* Moves to the first address of the path, which is then left out of it. */
static bool enter_path(struct site *s, bool is_return)
{
	struct call_path *path = &s->callers;
	struct namer *namer = s->typer->namer;
	const struct instruction *insn;
	struct location at;
	uint64_t ip;

	if (!path->count)
		return false;
	ip = *path->addresses++ - is_return;
	path->count--;
	if (!objects_locate(&namer->objects,
			    image_mapping(tasks_image(namer->tasks, path->pid, ip, path->time), ip,
					  path->time),
			    ip, &at))
		return false;
	s->object = at.object;
	s->f = function_at(&s->typer->functions, &at);
	insn = s->f ? instruction_at(s->f, at.address + is_return) : NULL;
	if (!insn || (is_return && (insn == s->f->instructions || !insn[-1].calls)))
		return false;
	s->index = insn - is_return - s->f->instructions;
	return true;
}

static void type_argument(struct site s, int reg, struct addition add, struct pointee *best)
{
	struct location callee = { s.object, s.f->instructions->address }, called;
	Dwarf_Die other;

	if (reg == s.f->isa->stack_pointer || !enter_path(&s, true))
		return;
	/* A function that ended in a jump here may have changed the arguments. */
	called = (struct location){ s.object, s.f->instructions[s.index].call_target };
	if (called.address &&
	    (called.object != callee.object || called.address != callee.address) &&
	    find_subprogram(&s.typer->locals, &called, &other))
		return;
	type_value(s, register_at(&s, reg), add, best);
}

static void type_by_variables(const struct site *s, const struct root *root, struct addition add,
			      struct pointee *best)
{
	struct bindings bindings = bindings_of(&s->typer->locals, s->object, s->f);
	uint64_t address = s->f->instructions[s->index].address;
	const struct binding *b;

	pt_for_each(b, bindings.list, bindings.count)
		if (same_root(&b->root, root) && address >= b->low && address < b->high)
			consider_pointee(s->object, &b->target, (int64_t)(add.offset - b->offset),
					 add.indexed, best);
}

static void type_value(struct site s, struct value held, struct addition add, struct pointee *best)
{
	const struct root *root = &held.root;
	const struct instruction *maker = &s.f->instructions[root->at];

	if (++s.depth > MAX_DEPTH || ++*s.visits > MAX_VISITS)
		return;
	add.offset += held.offset;
	type_by_variables(&s, root, add, best);
	if (root->kind == ROOT_MERGED) {
		type_either(s, value_sources(s.f, root), add, best);
		return;
	}
	if (root->home.slot_size)
		return;
	s.index = root->at;
	if (root->kind == ROOT_ENTRY) {
		type_argument(s, root->home.number, add, best);
	} else if (made_by(s.f, root, EFFECT_COMPUTE)) {
		type_operand(s, &maker->formula, add, best);
	} else if (made_by(s.f, root, EFFECT_LOAD)) {
		type_loaded(s, maker, add, best);
	} else if (made_by(s.f, root, EFFECT_ADD_MEMORY)) {
		type_loaded(s, maker,
			    (struct addition){ add.offset + constant_in(s, maker->data[0]), true },
			    best);
		type_value(s, register_at(&s, maker->data[0]),
			   (struct addition){ add.offset, true }, best);
	} else if (made_by(s.f, root, EFFECT_CHOOSE)) {
		struct sources both = { { register_at(&s, maker->formula.base),
					  register_at(&s, maker->formula.index) },
					2 };

		type_either(s, both, add, best);
	} else if (maker->calls && root->home.number == s.f->isa->result) {
		type_returned(s, maker, add, best);
	}
}

void type_access(struct typer *t, const struct call_path *path, struct pointee *best)
{
	int visits = 0;
	struct site s = { t, *path, .visits = &visits };

	if (enter_path(&s, false) && s.f->instructions[s.index].accesses_memory)
		type_operand(s, &s.f->instructions[s.index].memory, (struct addition){}, best);
}

void type_result(struct typer *t, const struct call_path *path, uint64_t size, uint64_t offset,
		 struct pointee *best)
{
	struct site s = { t, *path };

	while (s.callers.count) {
		struct pointee found = {};
		struct root result;

		if (!enter_path(&s, true))
			continue;
		result = (struct root){ in_register(s.f->isa->result), ROOT_MADE, s.index };
		type_by_variables(&s, &result, (struct addition){ offset }, &found);
		/* An outer function may return something else, which seldom fits. */
		if (found.object && size % found.size == 0) {
			keep_better(best, &found);
			if (found.has_own_type)
				return;
		}
		if (!name_code(t->namer, path->pid, s.callers.addresses[-1] - 1, path->time)
			     .in_library)
			return;
	}
}
