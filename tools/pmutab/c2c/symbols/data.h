/* SPDX-License-Identifier: GPL-2.0-only */
/* Names for data. Strings live as long as the reader, and are NULL if unknown. */
#ifndef C2C_SYMBOLS_DATA_H
#define C2C_SYMBOLS_DATA_H

#include "symbols/names.h"

struct data_name {
	const char *variable; /* "stats" */
	const char *member; /* "stats.per_thread[3].hits", or without DWARF "stats+0x18" */
	uint64_t size; /* from this address to the member's end, or 0 */
};

struct data_name name_data(struct namer *n, uint32_t pid, uint64_t addr, uint64_t time);

/* What has been read of an object's variables and classes. */
struct types {
	struct variable *variables;
	size_t nr_variables;
	bool variables_read;
	struct table declarations, definitions; /* of classes */
	bool classes_read;
};

struct types *types_of(struct object *object);

bool is_record(Dwarf_Die *type);
/* Replaces a class that is only declared with its definition, if another unit has one. */
void complete_class(struct object *object, Dwarf_Die *type);

/* What follows the name of the symbol's variable to reach an offset in it, or NULL. Free it. */
char *member_path(struct object *object, const struct symbol *symbol, uint64_t offset,
		  const char **name, uint64_t *size);

#endif
