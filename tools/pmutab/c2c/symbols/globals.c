// SPDX-License-Identifier: GPL-2.0-only
/* Finds the DWARF entry of a variable that has a symbol. */
#include <dwarf.h>
#include <stdlib.h>

#include "c2c/symbols/types.h"

struct variable {
	bool declared; /* and defined in another object */
	uint64_t key; /* its address or, if only declared, the hash of its symbol */
	Dwarf_Die die;
};

static bool fixed_address(Dwarf_Die *die, uint64_t *address)
{
	Dwarf_Attribute location, indexed;
	Dwarf_Addr found;
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_getlocation(location_of(die, DW_AT_location, &location), &ops, &count) ||
	    count != 1)
		return false;
	*address = ops->number;
	if (ops->atom != DW_OP_addrx && ops->atom != DW_OP_GNU_addr_index)
		return ops->atom == DW_OP_addr;
	if (dwarf_getlocation_attr(&location, ops, &indexed) || dwarf_formaddr(&indexed, &found))
		return false;
	*address = found;
	return true;
}

static uint64_t hash_symbol(const char *symbol)
{
	return pt_hash_bytes(symbol, strcspn(symbol, "@"));
}

static void add_variable(struct object *object, Dwarf_Die *die)
{
	struct variable variable = { .die = *die };
	Dwarf_Attribute attribute;
	const char *symbol;

	if (!fixed_address(die, &variable.key)) {
		if (object->is_kernel || !dwarf_hasattr(die, DW_AT_declaration))
			return;
		symbol = dwarf_formstring(dwarf_attr(die, DW_AT_linkage_name, &attribute));
		variable.key = hash_symbol(symbol ?: dwarf_diename(die) ?: "");
		variable.declared = true;
	}
	*APPEND(types_of(object)->variables, types_of(object)->nr_variables) = variable;
}

static void collect_variables(struct object *object, Dwarf_Die *scope, int depth)
{
	Dwarf_Die child;

	if (depth > MAX_NESTING || dwarf_child(scope, &child))
		return;
	do {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_variable)
			add_variable(object, &child);
		else if (tag == DW_TAG_namespace || tag == DW_TAG_module ||
			 tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block)
			collect_variables(object, &child, depth + 1);
	} while (!dwarf_siblingof(&child, &child));
}

static int compare_variables(const void *left, const void *right)
{
	const struct variable *a = left, *b = right;

	return COMPARE(a->declared, b->declared) ?: COMPARE(a->key, b->key);
}

static void read_variables(struct object *object)
{
	Dwarf_Die unit, split;
	Dwarf_CU *cu = NULL;
	uint8_t kind;

	while (!dwarf_get_units(object->dwarf, cu, &cu, NULL, &kind, &unit, &split))
		collect_variables(object, kind == DW_UT_skeleton && split.cu ? &split : &unit, 0);
	sort(types_of(object)->variables, types_of(object)->nr_variables, sizeof(struct variable),
	     compare_variables);
	types_of(object)->variables_read = true;
}

/* The loader copies a library's variable into a program that uses it, and only declares it. */
Dwarf_Die *find_variable(struct object *object, const struct symbol *symbol)
{
	const struct variable wanted[] = {
		{ .key = symbol->start },
		{ .declared = true, .key = hash_symbol(symbol->name) },
	};
	struct variable *found = NULL;

	if (!types_of(object)->variables_read && object->dwarf)
		read_variables(object);
	for (size_t i = 0; i < ARRAY_SIZE(wanted) && !found && types_of(object)->nr_variables; i++)
		found = bsearch(&wanted[i], types_of(object)->variables,
				types_of(object)->nr_variables, sizeof(*wanted), compare_variables);
	return found ? &found->die : NULL;
}
