// SPDX-License-Identifier: GPL-2.0-only
/*
 * A C++ compiler describes a class in full only in the unit that has its virtual table or its
 * constructor. Other units declare it, and its qualified name leads from them to that one.
 */
#include <dwarf.h>

#include "c2c/symbols/types.h"

struct declaration {
	uint64_t key; /* where its DIE is in memory */
	uint64_t name;
};

struct definition {
	uint64_t key; /* the hash of its qualified name */
	Dwarf_Die die;
};

static const struct declaration *find_declaration(struct object *object, const Dwarf_Die *die)
{
	uint64_t key = (uintptr_t)die->addr;

	return pt_hash_find(&types_of(object)->declarations, &key);
}

static uint64_t qualify(struct object *object, Dwarf_Die *die, uint64_t scope, const char *name)
{
	const struct declaration *declaration = NULL;
	Dwarf_Attribute attribute;
	Dwarf_Die earlier;

	/* gcc may put a definition outside its scope, and point at a declaration inside. */
	if (dwarf_formref_die(dwarf_attr(die, DW_AT_specification, &attribute), &earlier))
		declaration = find_declaration(object, &earlier);
	if (declaration)
		return declaration->name;
	return scope * PT_GOLDEN_RATIO + pt_hash_bytes(name, strlen(name));
}

static void add_class(struct object *object, Dwarf_Die *die, uint64_t name)
{
	uint64_t key = (uintptr_t)die->addr;

	if (dwarf_hasattr(die, DW_AT_declaration))
		((struct declaration *)table_get(&types_of(object)->declarations, &key))->name =
			name;
	else
		((struct definition *)table_get(&types_of(object)->definitions, &name))->die = *die;
}

/* What lies in a nameless namespace is no other unit's. */
static void collect_classes(struct object *object, Dwarf_Die *scope, uint64_t scope_name, int depth)
{
	Dwarf_Die child;

	if (depth > MAX_NESTING || dwarf_child(scope, &child))
		return;
	do {
		bool is_scope = is_record(&child) || dwarf_tag(&child) == DW_TAG_namespace;
		const char *name = is_scope ? dwarf_diename(&child) : NULL;
		uint64_t qualified;

		if (!name)
			continue;
		qualified = qualify(object, &child, scope_name, name);
		if (is_record(&child))
			add_class(object, &child, qualified);
		collect_classes(object, &child, qualified, depth + 1);
	} while (!dwarf_siblingof(&child, &child));
}

static void read_classes(struct object *object)
{
	Dwarf_Die unit, split;
	Dwarf_CU *cu = NULL;
	uint8_t kind;

	types_of(object)->declarations = PT_HASH_OF(struct declaration);
	types_of(object)->definitions = PT_HASH_OF(struct definition);
	while (!dwarf_get_units(object->dwarf, cu, &cu, NULL, &kind, &unit, &split))
		collect_classes(object, kind == DW_UT_skeleton && split.cu ? &split : &unit, 0, 0);
	types_of(object)->classes_read = true;
}

void complete_class(struct object *object, Dwarf_Die *type)
{
	const struct declaration *declaration;
	const struct definition *definition;

	if (!is_record(type) || !dwarf_hasattr(type, DW_AT_declaration))
		return;
	if (!types_of(object)->classes_read)
		read_classes(object);
	declaration = find_declaration(object, type);
	definition = declaration ?
			     pt_hash_find(&types_of(object)->definitions, &declaration->name) :
			     NULL;
	if (definition)
		*type = definition->die;
}
