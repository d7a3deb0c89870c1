// SPDX-License-Identifier: GPL-2.0-only
/* From an address to its source line, and to the calls that were inlined there. */
#include <dwarf.h>
#include <stdlib.h>

#include "base/text.h"
#include "symbols/names.h"

#define MAX_NESTING 256
#define NONE UINT32_MAX

/* Addresses that belong to a unit or an inlined call. Ranges nest, and do not overlap otherwise. */
struct range {
	uint64_t start, end;
	uint32_t owner;
	uint32_t outer; /* the range that holds this one */
};

struct ranges {
	struct range *list;
	size_t count;
};

struct call {
	Dwarf_Die die;
	uint32_t caller;
};

/* libdw searches a unit's whole tree for each address, so its calls are listed once instead. */
struct unit {
	Dwarf_Die die;
	Dwarf_Die tree; /* differs with -gsplit-dwarf */
	bool listed;
	struct call *calls;
	size_t nr_calls;
	struct ranges ranges;
};

struct source_index {
	struct unit *units;
	size_t nr_units;
	struct ranges ranges;
};

static void add_ranges(struct ranges *ranges, Dwarf_Die *die, size_t owner)
{
	Dwarf_Addr base, start, end;

	/* The linker leaves the code that it dropped at address 0. */
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (start && start < end)
			*APPEND(ranges->list, ranges->count) = (struct range){ start, end, owner };
}

static int compare_ranges(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	return COMPARE(a->start, b->start)     ?:
		       COMPARE(b->end, a->end) ?:
						 COMPARE(a->owner, b->owner);
}

static uint32_t enclosing(const struct ranges *ranges, uint32_t index, uint64_t address)
{
	while (index != NONE && ranges->list[index].end <= address)
		index = ranges->list[index].outer;
	return index;
}

static void nest_ranges(struct ranges *ranges)
{
	sort(ranges->list, ranges->count, sizeof(*ranges->list), compare_ranges);
	for (uint32_t i = 0; i < ranges->count; i++)
		ranges->list[i].outer = enclosing(ranges, i - 1, ranges->list[i].start);
}

static uint32_t innermost_owner(const struct ranges *ranges, uint64_t address)
{
	uint32_t low = 0, high = ranges->count;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (ranges->list[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	low = enclosing(ranges, low - 1, address);
	return low == NONE ? NONE : ranges->list[low].owner;
}

/* Clang writes no table of address ranges, so they are taken from the units. */
static struct source_index *list_units(Dwarf *dwarf)
{
	struct source_index *index = zalloc(1, sizeof(*index));
	Dwarf_CU *cu = NULL;
	Dwarf_Die die;

	while (dwarf && !dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &die, NULL)) {
		add_ranges(&index->ranges, &die, index->nr_units);
		APPEND(index->units, index->nr_units)->die = die;
	}
	nest_ranges(&index->ranges);
	return index;
}

void source_index_free(struct source_index *index)
{
	if (!index)
		return;
	for (size_t i = 0; i < index->nr_units; i++) {
		free(index->units[i].calls);
		free(index->units[i].ranges.list);
	}
	free(index->units);
	free(index->ranges.list);
	free(index);
}

static void list_calls(struct unit *unit, Dwarf_Die *scope, uint32_t caller, int depth)
{
	Dwarf_Die child;

	if (depth > MAX_NESTING || dwarf_child(scope, &child))
		return;
	do {
		int tag = dwarf_tag(&child);
		/* A lambda's code is described inside a function that does not contain it. */
		uint32_t inner = tag == DW_TAG_subprogram ? NONE : caller;

		if (tag == DW_TAG_inlined_subroutine) {
			inner = unit->nr_calls;
			add_ranges(&unit->ranges, &child, inner);
			*APPEND(unit->calls, unit->nr_calls) = (struct call){ child, caller };
		}
		list_calls(unit, &child, inner, depth + 1);
	} while (!dwarf_siblingof(&child, &child));
}

static struct unit *find_unit(const struct location *at)
{
	struct object *object = at->object;
	struct unit *unit;
	uint32_t owner;
	uint8_t kind;

	if (!object->source_index)
		object->source_index = list_units(object_dwarf(object));
	owner = innermost_owner(&object->source_index->ranges, at->address);
	if (owner == NONE)
		return NULL;
	unit = &object->source_index->units[owner];
	if (!unit->listed) {
		if (dwarf_cu_info(unit->die.cu, NULL, &kind, NULL, &unit->tree, NULL, NULL, NULL) ||
		    kind != DW_UT_skeleton || !unit->tree.cu)
			unit->tree = unit->die;
		list_calls(unit, &unit->tree, NONE, 0);
		nest_ranges(&unit->ranges);
		unit->listed = true;
	}
	return unit;
}

static const char *text_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static struct frame call_site(struct unit *unit, Dwarf_Die *call)
{
	Dwarf_Attribute attribute;
	Dwarf_Word index, line;
	Dwarf_Files *files;

	if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &index) ||
	    dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line) ||
	    dwarf_getsrcfiles(&unit->die, &files, NULL))
		return (struct frame){};
	return (struct frame){ .file = dwarf_filesrc(files, index, NULL, NULL), .line = line };
}

size_t source_frames(const struct location *at, struct frame *frames)
{
	struct unit *unit = find_unit(at);
	Dwarf_Line *row = unit ? dwarf_getsrc_die(&unit->die, at->address) : NULL;
	size_t count = 1;
	int line;

	if (!row || dwarf_lineno(row, &line))
		return 0;
	frames[0] = (struct frame){ .file = dwarf_linesrc(row, NULL, NULL), .line = line };
	for (uint32_t i = innermost_owner(&unit->ranges, at->address); i != NONE;
	     i = unit->calls[i].caller) {
		Dwarf_Die *call = &unit->calls[i].die;

		/* Past the limit, the outer calls but the last are left out. */
		if (count < MAX_INLINED)
			frames[count++ - 1].function =
				text_of(call, DW_AT_linkage_name) ?: text_of(call, DW_AT_name);
		frames[count - 1] = call_site(unit, call);
	}
	for (size_t i = 0; i < count; i++)
		frames[i].directory = text_of(&unit->die, DW_AT_comp_dir);
	return count;
}

const char *source_producer(const struct location *at)
{
	struct unit *unit = find_unit(at);

	return unit ? text_of(&unit->tree, DW_AT_producer) : NULL;
}

bool source_unit(const struct location *at, Dwarf_Die *unit)
{
	const struct unit *found = find_unit(at);

	if (found)
		*unit = found->tree;
	return found;
}

bool is_own_frame(const struct frame *frame)
{
	const char *file = frame->file;

	/* Rust's own library is compiled with relative paths. */
	if (file && pt_starts_with(file, "library/") && frame->directory)
		file = frame->directory;
	if (!file || pt_starts_with(file, "/rustc/"))
		return false;
	return !pt_starts_with(file, "/usr/") ||
	       !(strstr(file, "/include/") || strstr(file, "/go/src/") ||
		 strstr(file, "/lib/go-") || strstr(file, "/src/rustc-"));
}

/* Every atomic update would otherwise be at one line of the standard library. */
const struct frame *own_frame(const struct frame *frames, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (is_own_frame(&frames[i]))
			return &frames[i];
	return frames;
}
