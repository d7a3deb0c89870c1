/* SPDX-License-Identifier: GPL-2.0-only */
/* What DWARF says about types and global variables. */
#ifndef C2C_SYMBOLS_TYPES_H
#define C2C_SYMBOLS_TYPES_H

#include "symbols/names.h"

#define MAX_NESTING 64
#define MAX_DIMENSIONS 16

enum language {
	LANGUAGE_C, /* and all but the two below */
	LANGUAGE_RUST,
	LANGUAGE_GO,
};

/* What has been read of an object's variables and classes. */
struct types {
	struct variable *variables;
	size_t nr_variables;
	bool variables_read;
	struct pt_hash declarations, definitions; /* of classes */
	bool classes_read;
	struct pt_hash origins; /* whose each type is */
};

struct dimension {
	uint64_t first, length;
};

struct types *types_of(struct object *object);

/* The type of a variable, member or array element, without typedefs and qualifiers. */
bool type_of(struct object *object, Dwarf_Die *die, Dwarf_Die *type);
/* 0 if it is not known. */
uint64_t size_of(struct object *object, Dwarf_Die *type);
bool number_of(Dwarf_Die *die, unsigned int name, Dwarf_Word *value);
/* An attribute that holds a location, ready for dwarf_getlocation(), or NULL. */
Dwarf_Attribute *location_of(Dwarf_Die *die, unsigned int name, Dwarf_Attribute *attribute);
size_t read_dimensions(Dwarf_Die *array, struct dimension *dimensions);
enum language language_of(Dwarf_Die *die);

bool is_record(Dwarf_Die *type);
bool is_pointer(Dwarf_Die *type);
/* Whether it was declared in a file of the system's or of the language's own library. */
bool is_declared_by_library(Dwarf_Die *die);
/* Whether the type belongs to the system or to the language's own library. */
bool is_library_type(struct object *object, Dwarf_Die *type);
/* Its name, or that of a typedef for it. NULL for a closure, or if it has neither. */
const char *type_name(struct object *object, Dwarf_Die *type);
/* Whether a member or a base class has a fixed place, and if so its place and type. */
bool member_place(struct object *object, Dwarf_Die *member, uint64_t *start, Dwarf_Die *type);

/* Replaces a class that is only declared with its definition, if another unit has one. */
void complete_class(struct object *object, Dwarf_Die *type);
/* The DWARF entry of a data symbol's variable, or NULL. */
Dwarf_Die *find_variable(struct object *object, const struct symbol *symbol);

#endif
