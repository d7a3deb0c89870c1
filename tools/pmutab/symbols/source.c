// SPDX-License-Identifier: GPL-2.0-only
#include <dwarf.h>
#include <stdlib.h>

#include "symbols/names.h"

#define MAX_NESTING 128

struct position {
	const char *file;
	Dwarf_Word line;
};

static bool find_unit(Dwarf *dwarf, uint64_t address, Dwarf_Die *unit)
{
	Dwarf_CU *cu = NULL;

	if (dwarf_addrdie(dwarf, address, unit))
		return true;
	/* Clang writes no table of address ranges. */
	while (!dwarf_get_units(dwarf, cu, &cu, NULL, NULL, unit, NULL))
		if (dwarf_haspc(unit, address) > 0)
			return true;
	return false;
}

static bool is_system_header(const char *file)
{
	return !strncmp(file, "/usr/", 5) && strstr(file, "/include/");
}

static void note_call_site(Dwarf_Die *unit, Dwarf_Die *call, struct position *position)
{
	Dwarf_Attribute attribute;
	Dwarf_Word index, line;
	Dwarf_Files *files;
	const char *file;

	if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &index) ||
	    dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line) ||
	    dwarf_getsrcfiles(unit, &files, NULL))
		return;
	file = dwarf_filesrc(files, index, NULL, NULL);
	if (file && !is_system_header(file))
		*position = (struct position){ file, line };
}

/* Walks inwards through the inlined calls, so the last one noted is the innermost. */
static bool find_call_site(Dwarf_Die *unit, Dwarf_Die *scope, uint64_t address, int depth,
			   struct position *position)
{
	Dwarf_Die child;

	if (depth > MAX_NESTING || dwarf_child(scope, &child))
		return false;
	do {
		bool inside = dwarf_haspc(&child, address) > 0;

		if (inside && dwarf_tag(&child) == DW_TAG_inlined_subroutine)
			note_call_site(unit, &child, position);
		/* A lambda's code is described inside a function that does not contain it. */
		if (find_call_site(unit, &child, address, depth + 1, position) || inside)
			return true;
	} while (!dwarf_siblingof(&child, &child));
	return false;
}

char *source_line(const struct location *at)
{
	struct position position;
	const char *slash;
	Dwarf_Line *row;
	Dwarf_Die unit;
	int line;

	if (!at->object->dwarf || !find_unit(at->object->dwarf, at->address, &unit))
		return NULL;
	row = dwarf_getsrc_die(&unit, at->address);
	position.file = dwarf_linesrc(row, NULL, NULL);
	if (!position.file || dwarf_lineno(row, &line))
		return NULL;
	position.line = line;
	/* Every atomic update would otherwise be at one line of the standard library. */
	if (is_system_header(position.file))
		find_call_site(&unit, &unit, at->address, 0, &position);
	slash = strrchr(position.file, '/');
	return format("%s:%u", slash ? slash + 1 : position.file, (unsigned int)position.line);
}
