// SPDX-License-Identifier: GPL-2.0-only
/*
 * A variable's location holds for a stretch of code, but the value that it had there has that type
 * wherever it goes. So each location is turned into a fact about a value.
 */
#include <dwarf.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/text.h"
#include "c2c/symbols/locals.h"
#include "c2c/symbols/member.h"

#define POINTER_SIZE 8
/* Further than this from the stack pointer, a slot is on the other side of an alignment. */
#define MAX_SLOT_DISTANCE (1 << 24)

struct known_subprogram {
	uint64_t key[2]; /* an object and an address; or 0 and a unit that has been read */
	Dwarf_Die die;
};

struct known_bindings {
	uint64_t key;
	struct bindings bindings;
	bool read;
};

struct binder {
	struct object *object;
	struct function *f;
	size_t body; /* an instruction after the prologue */
	int64_t frame_base;
	struct bindings found;
};

/* Some bytes of a variable, in some stretch of code. */
struct piece {
	Dwarf_Die type;
	const char *name;
	uint64_t low, high;
	uint64_t into, size;
};

void locals_init(struct locals *l)
{
	*l = (struct locals){ PT_HASH_OF(struct known_subprogram),
			      PT_HASH_OF(struct known_bindings) };
}

void locals_free(struct locals *l)
{
	for (size_t i = 0; i < l->functions.count; i++)
		free(((struct known_bindings *)pt_hash_at(&l->functions, i))->bindings.list);
	pt_hash_free(&l->subprograms);
	pt_hash_free(&l->functions);
}

static bool find_pointer(struct object *object, Dwarf_Die *type, uint64_t offset, int depth,
			 struct target *target);

static void name_after_member(struct object *object, Dwarf_Die *record, Dwarf_Die *member,
			      struct target *target)
{
	const char *name = member_name(member);

	if (!name || !is_record(record) || is_library_type(object, record))
		return;
	target->owner = type_name(object, record);
	/* What a closure has captured. */
	if (!target->owner && pt_starts_with(name, "_ref__"))
		name += strlen("_ref");
	target->name = !target->owner && pt_starts_with(name, "__") ? name + 2 : name;
}

/* Newer versions of Rust's Vec point to bytes, and keep the type as a parameter. */
static void take_type_parameter(struct object *object, Dwarf_Die *record, struct target *target)
{
	Dwarf_Die child;

	if (language_of(record) != LANGUAGE_RUST ||
	    !pt_starts_with(dwarf_diename(record) ?: "", "Vec<") || dwarf_child(record, &child))
		return;
	while (dwarf_tag(&child) != DW_TAG_template_type_parameter)
		if (dwarf_siblingof(&child, &child))
			return;
	type_of(object, &child, &target->type);
}

static bool is_same_type(Dwarf_Die a, Dwarf_Die b)
{
	return !dwarf_peel_type(&a, &a) && !dwarf_peel_type(&b, &b) && a.addr == b.addr;
}

/* Which member of a union or a Rust enum is in use is not known, so their pointers must agree. */
static bool find_in_members(struct object *object, Dwarf_Die *record, uint64_t offset, int depth,
			    struct target *target)
{
	bool overlap =
		dwarf_tag(record) == DW_TAG_union_type || dwarf_tag(record) == DW_TAG_variant_part;
	struct target first = *target;
	bool has_first = false;
	Dwarf_Die member, type;
	uint64_t start;

	if (depth > MAX_NESTING || dwarf_child(record, &member))
		return false;
	do {
		struct target inner = *target;
		int tag = dwarf_tag(&member);
		bool found = false;

		if (tag == DW_TAG_variant_part || tag == DW_TAG_variant) {
			found = find_in_members(object, &member, offset, depth + 1, &inner);
		} else if (member_place(object, &member, &start, &type) &&
			   offset - start < size_of(object, &type)) {
			name_after_member(object, record, &member, &inner);
			found = find_pointer(object, &type, offset - start, depth + 1, &inner);
		}
		if (found && has_first && !is_same_type(first.type, inner.type))
			return false;
		if (found && !has_first)
			first = inner;
		has_first |= found;
	} while ((overlap || !has_first) && !dwarf_siblingof(&member, &member));
	if (has_first) {
		*target = first;
		take_type_parameter(object, record, target);
	}
	return has_first;
}

static bool find_pointer(struct object *object, Dwarf_Die *type, uint64_t offset, int depth,
			 struct target *target)
{
	Dwarf_Die element;
	uint64_t size;

	if (is_pointer(type)) {
		target->may_be_array = dwarf_tag(type) == DW_TAG_pointer_type &&
				       !pt_starts_with(dwarf_diename(type) ?: "", "&");
		target->is_variable = false;
		return !offset && type_of(object, type, &target->type);
	}
	if (dwarf_tag(type) != DW_TAG_array_type)
		return find_in_members(object, type, offset, depth, target);
	size = type_of(object, type, &element) ? size_of(object, &element) : 0;
	return size && depth < MAX_NESTING &&
	       find_pointer(object, &element, offset % size, depth + 1, target);
}

bool pointer_at(struct object *object, Dwarf_Die *type, uint64_t offset, struct target *target)
{
	return find_pointer(object, type, offset, 0, target);
}

static size_t index_from(const struct function *f, uint64_t address)
{
	size_t low = 0, high = f->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (f->instructions[middle].address < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct binding *add_binding(struct binder *b, size_t index, int reg, int64_t addend,
				   const struct target *target)
{
	struct value value = value_before(b->f, index, in_register(reg));
	struct binding *binding = APPEND(b->found.list, b->found.count);

	*binding = (struct binding){ value.root, (int64_t)((uint64_t)value.offset + addend), 0,
				     UINT64_MAX, *target };
	return binding;
}

/* The register, plus the addend, holds the variable's bytes from @into on. */
static void bind_contents(struct binder *b, struct piece *p, size_t index, int reg, int64_t addend,
			  uint64_t into)
{
	struct target target = { .name = p->name };

	if (reg < 0 || index >= b->f->count || !pointer_at(b->object, &p->type, into, &target))
		return;
	add_binding(b, index, reg, addend, &target);
}

/* The register, plus the addend, is the address of the piece. */
static struct binding *bind_address(struct binder *b, struct piece *p, size_t index, int reg,
				    int64_t addend)
{
	struct target target = { .type = p->type, .name = p->name, .is_variable = true };

	return add_binding(b, index, reg, (int64_t)(addend - p->into), &target);
}

/* With @indirect, the slot holds an address, and the piece is @beyond it. */
static void bind_slot(struct binder *b, struct piece *p, int64_t slot, bool indirect,
		      int64_t beyond)
{
	const struct instruction *all = b->f->instructions, *body = &all[b->body];
	bool from_stack = llabs(slot - body->stack) < MAX_SLOT_DISTANCE;
	uint64_t size = indirect ? POINTER_SIZE : p->size;
	const struct isa *isa = b->f->isa;

	for (size_t i = index_from(b->f, p->low); i + 1 < b->f->count && all[i].address < p->high;
	     i++) {
		uint64_t into = all[i].slot - slot;
		size_t at = i + (all[i].effect == EFFECT_LOAD);

		if (into >= size || all[i].memory.size < POINTER_SIZE || all[i].data[0] < 0 ||
		    (all[i].effect != EFFECT_LOAD && all[i].effect != EFFECT_STORE))
			continue;
		if (indirect)
			bind_address(b, p, at, all[i].data[0], beyond);
		else
			bind_contents(b, p, at, all[i].data[0], 0, p->into + into);
	}
	if (!indirect && (from_stack || body->frame != NOT_IN_FRAME)) {
		struct binding *binding = bind_address(
			b, p, b->body, from_stack ? isa->stack_pointer : isa->frame_pointer,
			slot - (from_stack ? body->stack : body->frame));

		/* Variables of different scopes may have the same slot. */
		binding->low = p->low;
		binding->high = p->high;
	}
}

static int register_of(const struct isa *isa, unsigned int number)
{
	if (number >= (unsigned int)isa->nr_registers)
		return NO_REGISTER;
	return isa->from_dwarf ? isa->from_dwarf[number] : (int)number;
}

static int64_t place_in(const struct binder *b, size_t index, int reg)
{
	const struct instruction *insn = &b->f->instructions[index];

	if (reg == b->f->isa->stack_pointer)
		return insn->stack;
	return reg == b->f->isa->frame_pointer ? insn->frame : NOT_IN_FRAME;
}

/* Knows a register or a place in the frame, then perhaps a constant, an indirection or both. */
static void bind_piece(struct binder *b, struct piece *p, const Dwarf_Op *op, const Dwarf_Op *end)
{
	size_t index = index_from(b->f, p->low);
	bool indirect = false, is_value = false;
	int64_t place = b->frame_base;
	uint64_t added[2] = {};
	int reg = NO_REGISTER;

	if (op == end || index == b->f->count || p->high <= b->f->instructions[index].address)
		return;
	if (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31) {
		bind_contents(b, p, index, register_of(b->f->isa, op->atom - DW_OP_reg0), 0,
			      p->into);
		return;
	}
	if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31) {
		reg = register_of(b->f->isa, op->atom - DW_OP_breg0);
		place = place_in(b, index ?: b->body, reg);
	} else if (op->atom == DW_OP_call_frame_cfa) {
		place = b->f->isa->call_pushes;
	} else if (op->atom != DW_OP_fbreg) {
		return;
	}
	added[0] = op->atom == DW_OP_call_frame_cfa ? 0 : op->number;
	while (++op < end) {
		if (op->atom == DW_OP_plus_uconst)
			added[indirect] += op->number;
		else if (op->atom == DW_OP_deref && !indirect)
			indirect = true;
		else if (op->atom == DW_OP_stack_value && !indirect)
			is_value = true;
		else
			return;
	}
	if (is_value)
		bind_contents(b, p, index, reg, (int64_t)added[0], p->into);
	else if (place != NOT_IN_FRAME && (int64_t)added[0] == (int32_t)added[0])
		bind_slot(b, p, place + (int64_t)added[0], indirect, (int64_t)added[1]);
	else if (reg >= 0 && !indirect)
		bind_address(b, p, index, reg, (int64_t)added[0]);
}

static void bind_location(struct binder *b, struct piece p, const Dwarf_Op *ops, size_t count)
{
	const Dwarf_Op *first = ops;

	for (const Dwarf_Op *op = ops; op < ops + count; op++) {
		if (op->atom != DW_OP_piece)
			continue;
		p.size = op->number;
		bind_piece(b, &p, first, op);
		p.into += p.size;
		first = op + 1;
	}
	if (first == ops)
		bind_piece(b, &p, ops, ops + count);
}

/* A library's name for a pointer, such as "__ptr", would tell the user nothing. */
static const char *own_name(Dwarf_Die *variable)
{
	const char *name = dwarf_diename(variable);

	if (!name || !strcmp(name, "this") || !strcmp(name, "self") ||
	    is_declared_by_library(variable))
		return NULL;
	return name + (name[0] == '&'); /* Go's, for a variable that has moved to the heap */
}

static void bind_variable(struct binder *b, Dwarf_Die *variable, uint64_t low, uint64_t high)
{
	size_t count, before = b->found.count;
	Dwarf_Addr base, start, end;
	Dwarf_Attribute location;
	ptrdiff_t next = 0;
	struct piece p = {};
	Dwarf_Op *ops;

	if (!location_of(variable, DW_AT_location, &location) ||
	    !type_of(b->object, variable, &p.type))
		return;
	p.name = own_name(variable);
	p.size = size_of(b->object, &p.type);
	while ((next = dwarf_getlocations(&location, next, &base, &start, &end, &ops, &count)) >
	       0) {
		p.low = end == (Dwarf_Addr)-1 ? low : start;
		p.high = end == (Dwarf_Addr)-1 ? high : end;
		bind_location(b, p, ops, count);
	}
	for (size_t i = before; i < b->found.count; i++)
		if (dwarf_hasattr_integrate(variable, DW_AT_artificial) && is_pointer(&p.type))
			b->found.list[i].target.may_be_array = false; /* "this" */
}

static void bind_scope(struct binder *b, Dwarf_Die *scope, uint64_t low, uint64_t high, int depth)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t next = 0;
	bool first = true;
	Dwarf_Die child;

	for (; (next = dwarf_ranges(scope, next, &base, &start, &end)) > 0; first = false) {
		low = first ? start : MIN(low, start);
		high = first ? end : MAX(high, end);
	}
	if (depth > MAX_NESTING || dwarf_child(scope, &child))
		return;
	do {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
			bind_variable(b, &child, low, high);
		else if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine)
			bind_scope(b, &child, low, high, depth + 1);
	} while (!dwarf_siblingof(&child, &child));
}

static int64_t read_frame_base(const struct binder *b, Dwarf_Die *subprogram)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_getlocation(location_of(subprogram, DW_AT_frame_base, &attribute), &ops,
			      &count) ||
	    count != 1)
		return NOT_IN_FRAME;
	if (ops->atom == DW_OP_call_frame_cfa)
		return b->f->isa->call_pushes;
	return place_in(b, b->body, register_of(b->f->isa, ops->atom - DW_OP_reg0));
}

/* The prologue has ended by the first call or jump after the frame has been set up. */
static size_t find_body(const struct function *f)
{
	size_t last_use = 0;

	for (size_t i = 1; i < f->count; i++) {
		const struct instruction *insn = &f->instructions[i];

		if (insn->stack && (insn->calls || insn->jump_target))
			return i;
		if (insn->slot != NOT_IN_FRAME && !insn->memory.base_change)
			last_use = i;
	}
	return last_use;
}

static void index_subprograms(struct locals *l, struct object *object, Dwarf_Die *scope, int depth)
{
	Dwarf_Addr base, start, end;
	Dwarf_Die child;

	if (depth > MAX_NESTING || dwarf_child(scope, &child))
		return;
	do {
		int tag = dwarf_tag(&child);
		ptrdiff_t next = 0;

		while (tag == DW_TAG_subprogram &&
		       (next = dwarf_ranges(&child, next, &base, &start, &end)) > 0) {
			uint64_t key[2] = { (uintptr_t)object, start };

			((struct known_subprogram *)table_get(&l->subprograms, key))->die = child;
		}
		/* A lambda's code is described inside its class, inside another function. */
		if (tag != DW_TAG_inlined_subroutine)
			index_subprograms(l, object, &child, depth + 1);
	} while (!dwarf_siblingof(&child, &child));
}

bool find_subprogram(struct locals *l, const struct location *start, Dwarf_Die *subprogram)
{
	uint64_t key[2] = { (uintptr_t)start->object, start->address }, unit_key[2] = {};
	const struct known_subprogram *known;
	Dwarf_Die unit;

	if (!start->object->dwarf || !source_unit(start, &unit))
		return false;
	unit_key[1] = (uintptr_t)unit.addr;
	if (!pt_hash_find(&l->subprograms, unit_key)) {
		table_get(&l->subprograms, unit_key);
		index_subprograms(l, start->object, &unit, 0);
	}
	known = pt_hash_find(&l->subprograms, key);
	if (known)
		*subprogram = known->die;
	return known;
}

struct bindings bindings_of(struct locals *l, struct object *object, struct function *f)
{
	struct location start = { object, f->instructions->address };
	uint64_t key = (uintptr_t)f;
	struct known_bindings *known = table_get(&l->functions, &key);
	struct binder b = { object, f };
	Dwarf_Die subprogram;

	if (!known->read && find_subprogram(l, &start, &subprogram)) {
		b.body = find_body(f);
		b.frame_base = read_frame_base(&b, &subprogram);
		bind_scope(&b, &subprogram, 0, UINT64_MAX, 0);
		known->bindings = b.found;
	}
	known->read = true;
	return known->bindings;
}
