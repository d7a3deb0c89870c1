// SPDX-License-Identifier: GPL-2.0-only
#include <dwarf.h>
#include <stdlib.h>

#include "base/text.h"
#include "c2c/symbols/types.h"

struct type_origin {
	uint64_t key; /* where its DIE is in memory */
	const char *name;
	bool read, is_library;
};

static void free_types(void *extra)
{
	struct types *types = extra;

	free(types->variables);
	pt_hash_free(&types->declarations);
	pt_hash_free(&types->definitions);
	pt_hash_free(&types->origins);
	free(types);
}

struct types *types_of(struct object *object)
{
	struct types *types = object->extra;

	if (!types) {
		types = zalloc(1, sizeof(*types));
		types->origins = PT_HASH_OF(struct type_origin);
		object->extra = types;
		object->free_extra = free_types;
	}
	return types;
}

bool type_of(struct object *object, Dwarf_Die *die, Dwarf_Die *type)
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

bool number_of(Dwarf_Die *die, unsigned int name, Dwarf_Word *value)
{
	Dwarf_Attribute attribute;

	return !dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), value);
}

/* libdw refuses the blocks that Go writes into DWARF 4. A short one has an expression's bytes. */
Dwarf_Attribute *location_of(Dwarf_Die *die, unsigned int name, Dwarf_Attribute *attribute)
{
	if (!dwarf_attr(die, name, attribute))
		return NULL;
	if (attribute->form == DW_FORM_block1 && *attribute->valp < 0x80)
		attribute->form = DW_FORM_exprloc;
	return attribute;
}

size_t read_dimensions(Dwarf_Die *array, struct dimension *dimensions)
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

/* libdw has no size for an array of a class that another unit defines, or for Go's pointers. */
uint64_t size_of(struct object *object, Dwarf_Die *type)
{
	struct dimension dimensions[MAX_DIMENSIONS];
	Dwarf_Die inner = *type;
	uint64_t elements = 1;
	Dwarf_Word size;

	for (int depth = 0; depth < MAX_NESTING; depth++) {
		if (!dwarf_aggregate_size(&inner, &size))
			return elements * size;
		if (dwarf_tag(&inner) != DW_TAG_array_type)
			break;
		for (size_t i = read_dimensions(&inner, dimensions); i--;)
			elements *= dimensions[i].length;
		if (!type_of(object, &inner, &inner))
			break;
	}
	return 0;
}

enum language language_of(Dwarf_Die *die)
{
	Dwarf_Die unit;
	int language = dwarf_srclang(dwarf_diecu(die, &unit, NULL, NULL));

	if (language == DW_LANG_Rust)
		return LANGUAGE_RUST;
	return language == DW_LANG_Go ? LANGUAGE_GO : LANGUAGE_C;
}

bool is_record(Dwarf_Die *type)
{
	return dwarf_tag(type) == DW_TAG_structure_type || dwarf_tag(type) == DW_TAG_class_type;
}

bool is_pointer(Dwarf_Die *type)
{
	int tag = dwarf_tag(type);

	return tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
	       tag == DW_TAG_rvalue_reference_type;
}

/* The name of the unit's child that holds the entry: its outermost namespace. */
static const char *outermost_scope(Dwarf_Die *die)
{
	Dwarf_Die unit, child, next;

	if (!dwarf_diecu(die, &unit, NULL, NULL) || dwarf_child(&unit, &child))
		return "";
	while (!dwarf_siblingof(&child, &next) && dwarf_dieoffset(&next) <= dwarf_dieoffset(die))
		child = next;
	return dwarf_tag(&child) == DW_TAG_namespace ? dwarf_diename(&child) ?: "" : "";
}

static bool starts_with_any(const char *text, const char *const *starts)
{
	while (*starts && !pt_starts_with(text, *starts))
		starts++;
	return *starts;
}

/* dwarf_decl_file() aborts on a split unit. */
bool is_declared_by_library(Dwarf_Die *die)
{
	struct frame frame = { .line = 1 };
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word index;
	Dwarf_Die unit;

	if (dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_file, &attribute), &index) ||
	    !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&unit, &files, NULL))
		return false;
	frame.file = dwarf_filesrc(files, index, NULL, NULL);
	frame.directory = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
	return frame.file && !is_own_frame(&frame);
}

static bool read_is_library(Dwarf_Die *type, const char *name)
{
	static const char *const go[] = { "sync.",     "sync/", "runtime.", "runtime/",
					  "internal/", "[]",	NULL };
	static const char *const rust[] = { "&", "*", "(", NULL };
	const char *scope;

	switch (language_of(type)) {
	case LANGUAGE_GO:
		return starts_with_any(name, go) || !strcmp(name, "string");
	case LANGUAGE_RUST:
		scope = outermost_scope(type);
		return !strcmp(scope, "core") || !strcmp(scope, "alloc") || !strcmp(scope, "std") ||
		       starts_with_any(name, rust);
	default:
		return is_declared_by_library(type);
	}
}

/* For "typedef struct { ... } name". */
static const char *typedef_name(Dwarf_Die *type)
{
	Dwarf_Die unit, child, named;
	Dwarf_Attribute attribute;

	if (!dwarf_diecu(type, &unit, NULL, NULL) || dwarf_child(&unit, &child))
		return NULL;
	do {
		if (dwarf_tag(&child) == DW_TAG_typedef &&
		    dwarf_formref_die(dwarf_attr(&child, DW_AT_type, &attribute), &named) &&
		    named.addr == type->addr)
			return dwarf_diename(&child);
	} while (!dwarf_siblingof(&child, &child));
	return NULL;
}

static const struct type_origin *origin_of(struct object *object, Dwarf_Die *type)
{
	uint64_t key = (uintptr_t)type->addr;
	struct type_origin *origin = table_get(&types_of(object)->origins, &key);
	static const char *const nameless[] = { "{", "<", "struct {", NULL };

	if (!origin->read) {
		origin->read = true;
		origin->name = dwarf_diename(type) ?: typedef_name(type);
		/* The C library's debug file gives relative paths, as if its sources were the user's. */
		origin->is_library =
			is_libc(object->path) || read_is_library(type, origin->name ?: "");
		if (origin->name && starts_with_any(origin->name, nameless))
			origin->name = NULL;
	}
	return origin;
}

bool is_library_type(struct object *object, Dwarf_Die *type)
{
	return origin_of(object, type)->is_library;
}

const char *type_name(struct object *object, Dwarf_Die *type)
{
	return origin_of(object, type)->name;
}

bool member_place(struct object *object, Dwarf_Die *member, uint64_t *start, Dwarf_Die *type)
{
	int tag = dwarf_tag(member);
	Dwarf_Word place = 0;

	if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
	    dwarf_hasattr(member, DW_AT_declaration) || dwarf_hasattr(member, DW_AT_bit_size) ||
	    !type_of(object, member, type))
		return false;
	/* An empty base class has a size of 1, but takes no room. */
	if (tag == DW_TAG_inheritance && is_record(type) && size_of(object, type) == 1)
		return false;
	/* A virtual base has no fixed place. */
	if (dwarf_hasattr(member, DW_AT_data_member_location) &&
	    !number_of(member, DW_AT_data_member_location, &place))
		return false;
	*start = place;
	return true;
}
