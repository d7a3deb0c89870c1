// SPDX-License-Identifier: GPL-2.0-only
/* Follows a DWARF type down to the member or element at an offset. */
#include <dwarf.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/strbuf.h"
#include "base/text.h"
#include "c2c/symbols/member.h"

/* A type, and an offset into a value of it. */
struct descent {
	struct object *object;
	Dwarf_Die type;
	uint64_t offset;
	FILE *path;
	uint64_t past_path; /* the offset from what the path names, which may enclose the type */
	bool anonymous; /* the type is that of a member with no name */
	bool indexed;
};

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
	size = size_of(d->object, &element);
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
	if (d->indexed)
		fputc('[', d->path);
	for (size_t i = 0; i < count && !d->indexed; i++)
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
		unit = size_of(d->object, &type);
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

/* An array at the end of a struct may have no length, and takes all that follows. */
static bool member_covers(Dwarf_Die *member, uint64_t offset, struct descent *inner)
{
	uint64_t start, size;
	Dwarf_Die next;

	if (!member_place(inner->object, member, &start, &inner->type) || offset < start)
		return false;
	inner->offset = offset - start;
	size = size_of(inner->object, &inner->type);
	return inner->offset < size ||
	       (!size && dwarf_tag(&inner->type) == DW_TAG_array_type &&
		language_of(member) == LANGUAGE_C && dwarf_siblingof(member, &next));
}

/* The insides of std::atomic, of Rust's Mutex and of Go's are not the user's. */
static bool is_library_member(struct descent *d, const char *name)
{
	if (language_of(&d->type) != LANGUAGE_C)
		return is_library_type(d->object, &d->type);
	return pt_starts_with(name, "_M_") ||
	       (pt_starts_with(name, "__") && name[strlen(name) - 1] == '_');
}

const char *member_name(Dwarf_Die *member)
{
	const char *name = dwarf_diename(member);

	/* A Rust tuple's field. */
	if (name && pt_starts_with(name, "__") && language_of(member) == LANGUAGE_RUST)
		return name + 2;
	return name;
}

static bool enter_member(struct descent *d)
{
	struct descent inner = *d;
	Dwarf_Die member;

	if (dwarf_child(&d->type, &member))
		return false;
	do {
		const char *name = member_name(&member);
		bool shown;

		if (!member_covers(&member, d->offset, &inner))
			continue;
		shown = name && !is_library_member(d, name);
		*d = inner;
		d->anonymous = !name;
		if (shown) {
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

static void note_level(struct descent *d, bool is_element, struct member_path *path)
{
	bool is_own = is_record(&d->type) && !is_library_type(d->object, &d->type);

	if ((!is_own && !is_element) || path->nr_levels == MAX_LEVELS)
		return;
	path->levels[path->nr_levels++] = (struct level){
		.type = d->type,
		.offset = d->offset,
		.size = size_of(d->object, &d->type),
		.text_before = ftell(d->path),
		.is_element = is_element,
		.is_own = is_own,
	};
}

void follow_members(struct object *object, Dwarf_Die *type, uint64_t offset, bool indexed,
		    struct member_path *path)
{
	struct descent d = { object, *type, offset, .past_path = offset, .indexed = indexed };
	bool is_element = false;
	size_t text_size;

	*path = (struct member_path){};
	d.path = must(open_memstream(&path->text, &text_size));
	for (int depth = 0; depth < MAX_NESTING; depth++) {
		note_level(&d, is_element, path);
		is_element = dwarf_tag(&d.type) == DW_TAG_array_type;
		if (!descend(&d))
			break;
	}
	if (d.past_path)
		fprintf(d.path, "+%#" PRIx64, d.past_path);
	fclose(d.path);
	must(path->text);
	if (!is_record(&d.type) && size_of(object, &d.type) > d.offset)
		path->size = size_of(object, &d.type) - d.offset;
}
