// SPDX-License-Identifier: GPL-2.0-only
/* Follows a variable's DWARF type down to the member or element at an offset. */
#include <dwarf.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/strbuf.h"
#include "base/text.h"
#include "c2c/symbols/data.h"

#define MAX_NESTING 64
#define MAX_DIMENSIONS 16

struct variable {
	bool declared; /* and defined in another object */
	uint64_t key; /* its address or, if only declared, the hash of its symbol */
	Dwarf_Die die;
};

struct dimension {
	uint64_t first, length;
};

/* A type, and an offset into a value of it. */
struct descent {
	struct object *object;
	Dwarf_Die type;
	uint64_t offset;
	FILE *path;
	uint64_t past_path; /* the offset from what the path names, which may enclose the type */
	bool anonymous; /* the type is that of a member with no name */
};

static bool fixed_address(Dwarf_Die *die, uint64_t *address)
{
	Dwarf_Attribute location, indexed;
	Dwarf_Addr found;
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_getlocation(dwarf_attr(die, DW_AT_location, &location), &ops, &count) ||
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
	return hash_bytes(symbol, strcspn(symbol, "@"));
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
static struct variable *find_variable(struct object *object, const struct symbol *symbol)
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
	return found;
}

/* The type of a variable, member or array element, without typedefs and qualifiers. */
static bool type_of(struct object *object, Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;

	if (!dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type) ||
	    dwarf_peel_type(type, type) < 0)
		return false;
	/* With -fdebug-types-section, this is a stub that points at the real type. */
	if (dwarf_attr(type, DW_AT_signature, &attribute))
		return dwarf_formref_die(&attribute, type);
	complete_class(object, type);
	return true;
}

static uint64_t size_of(Dwarf_Die *type)
{
	Dwarf_Word size;

	return dwarf_aggregate_size(type, &size) ? 0 : size;
}

static bool number_of(Dwarf_Die *die, unsigned int name, Dwarf_Word *value)
{
	Dwarf_Attribute attribute;

	return !dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), value);
}

static size_t read_dimensions(Dwarf_Die *array, struct dimension *dimensions)
{
	Dwarf_Sword usual_first = 0;
	Dwarf_Die unit, range;
	size_t count = 0;

	if (dwarf_child(array, &range))
		return 0;
	dwarf_default_lower_bound(dwarf_srclang(dwarf_diecu(array, &unit, NULL, NULL)),
				  &usual_first);
	do {
		Dwarf_Word first = usual_first, length = 0, last;

		number_of(&range, DW_AT_lower_bound, &first);
		if (!number_of(&range, DW_AT_count, &length) &&
		    number_of(&range, DW_AT_upper_bound, &last))
			length = last - first + 1;
		dimensions[count++] = (struct dimension){ first, length };
	} while (count < MAX_DIMENSIONS && !dwarf_siblingof(&range, &range));
	return count;
}

/* libdw has no size for an array of a class that another unit defines. */
static uint64_t complete_size(struct object *object, Dwarf_Die *type)
{
	uint64_t size = size_of(type), elements = 1;
	struct dimension dimensions[MAX_DIMENSIONS];
	Dwarf_Die inner = *type;

	for (int depth = 0; !size && depth < MAX_NESTING; depth++) {
		if (dwarf_tag(&inner) != DW_TAG_array_type)
			break;
		for (size_t i = read_dimensions(&inner, dimensions); i--;)
			elements *= dimensions[i].length;
		if (!type_of(object, &inner, &inner))
			break;
		size = size_of(&inner);
	}
	return elements * size;
}

/* Fortran's first subscript varies fastest, and its subscripts share one bracket: "[2,1]". */
static bool enter_element(struct descent *d)
{
	bool by_column = dwarf_arrayorder(&d->type) == DW_ORD_col_major;
	struct dimension dimensions[MAX_DIMENSIONS];
	size_t count = read_dimensions(&d->type, dimensions);
	uint64_t subscripts[MAX_DIMENSIONS], size, rest;
	Dwarf_Die element;

	if (!count || !type_of(d->object, &d->type, &element))
		return false;
	size = complete_size(d->object, &element);
	if (!size)
		return false;
	rest = d->offset / size;
	for (size_t n = 0; n < count; n++) {
		size_t i = by_column ? n : count - 1 - n;
		/* The slowest dimension's length may be unknown. */
		uint64_t length = n + 1 < count ? dimensions[i].length : UINT64_MAX;

		if (!length)
			return false;
		subscripts[i] = dimensions[i].first + rest % length;
		rest /= length;
	}
	for (size_t i = 0; i < count; i++)
		fprintf(d->path, "%s%" PRId64,
			!i	  ? "[" :
			by_column ? "," :
				    "][",
			(int64_t)subscripts[i]);
	fputc(']', d->path);
	d->offset %= size;
	d->type = element;
	d->past_path = d->offset;
	d->anonymous = false;
	return true;
}

static bool is_empty_class(Dwarf_Die *type)
{
	return is_record(type) && size_of(type) == 1;
}

static bool is_big_endian(Dwarf_Die *die)
{
	const char *ident = elf_getident(dwarf_getelf(dwarf_cu_getdwarf(die->cu)), NULL);

	return ident && ident[EI_DATA] == ELFDATA2MSB;
}

/* Whether a read of the storage unit at the offset would include some of this bit-field. */
static bool bit_field_follows(const struct descent *d, Dwarf_Die *member)
{
	Dwarf_Word first = 0, bits, unit, start = 0, from_top;
	Dwarf_Die type;

	if (!dwarf_diename(member) || !number_of(member, DW_AT_bit_size, &bits) ||
	    !type_of(d->object, member, &type))
		return false;
	if (!number_of(member, DW_AT_byte_size, &unit))
		unit = size_of(&type);
	/* Clang, and gcc before DWARF 5, count from the unit's most significant bit. */
	number_of(member, DW_AT_data_member_location, &start);
	if (number_of(member, DW_AT_bit_offset, &from_top))
		first = 8 * start + (is_big_endian(member) ? from_top : 8 * unit - from_top - bits);
	else
		number_of(member, DW_AT_data_bit_offset, &first);
	return unit && d->offset >= first / 8 / unit * unit && 8 * d->offset < first + bits;
}

/* An instruction reaches several bit-fields at once, and may be after any of them: ".{a,b}". */
static void name_bit_fields(struct descent *d)
{
	struct pt_strbuf names = {};
	Dwarf_Die member;
	int count = 0;

	if (dwarf_child(&d->type, &member))
		return;
	do {
		if (bit_field_follows(d, &member))
			pt_buf_printf(&names, "%s%s", count++ ? "," : "", dwarf_diename(&member));
	} while (!dwarf_siblingof(&member, &member));
	if (count) {
		fprintf(d->path, count > 1 ? ".{%s}" : ".%s", pt_buf_str(&names));
		d->past_path = 0;
	}
	pt_buf_free(&names);
}

static bool member_covers(Dwarf_Die *member, uint64_t offset, struct descent *inner)
{
	int tag = dwarf_tag(member);
	Dwarf_Word start = 0;

	if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
	    dwarf_hasattr(member, DW_AT_declaration) || dwarf_hasattr(member, DW_AT_bit_size) ||
	    !type_of(inner->object, member, &inner->type) ||
	    (tag == DW_TAG_inheritance && is_empty_class(&inner->type)))
		return false;
	/* A virtual base has no fixed place. */
	if (dwarf_hasattr(member, DW_AT_data_member_location) &&
	    !number_of(member, DW_AT_data_member_location, &start))
		return false;
	inner->offset = offset - start;
	return inner->offset < complete_size(inner->object, &inner->type);
}

/* The insides of std::atomic and std::array, in libstdc++ and libc++, are not the user's. */
static bool is_library_name(const char *name)
{
	return pt_starts_with(name, "_M_") ||
	       (pt_starts_with(name, "__") && name[strlen(name) - 1] == '_');
}

static bool enter_member(struct descent *d)
{
	struct descent inner = *d;
	Dwarf_Die member;

	if (dwarf_child(&d->type, &member))
		return false;
	do {
		const char *name = dwarf_diename(&member);

		if (!member_covers(&member, d->offset, &inner))
			continue;
		*d = inner;
		d->anonymous = !name;
		if (name && !is_library_name(name)) {
			fprintf(d->path, ".%s", name);
			d->past_path = d->offset;
		}
		return true;
	} while (!dwarf_siblingof(&member, &member));
	name_bit_fields(d);
	return false;
}

/* Stops at a named union, since nothing says which of its members is in use. */
static bool descend(struct descent *d)
{
	switch (dwarf_tag(&d->type)) {
	case DW_TAG_array_type:
		return enter_element(d);
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
		return enter_member(d);
	case DW_TAG_union_type:
		return d->anonymous && enter_member(d);
	default:
		return false;
	}
}

char *member_path(struct object *object, const struct symbol *symbol, uint64_t offset,
		  const char **name, uint64_t *size)
{
	struct variable *variable = find_variable(object, symbol);
	struct descent d = { .object = object, .offset = offset, .past_path = offset };
	size_t path_size;
	char *path;

	if (!variable || !type_of(object, &variable->die, &d.type))
		return NULL;
	*name = dwarf_diename(&variable->die);
	d.path = must(open_memstream(&path, &path_size));
	for (int depth = 0; depth < MAX_NESTING && descend(&d); depth++)
		;
	if (d.past_path)
		fprintf(d.path, "+%#" PRIx64, d.past_path);
	fclose(d.path);
	*size = 0;
	if (!is_record(&d.type) && size_of(&d.type) > d.offset)
		*size = size_of(&d.type) - d.offset;
	return must(path);
}
