// SPDX-License-Identifier: GPL-2.0-only
/* The change that ends a line's false sharing, in the program's own language. */
#include <stdlib.h>
#include <sys/param.h>

#include "c2c/report/report.h"

static size_t common_length(const char *a, const char *b)
{
	size_t length = 0;

	while (a[length] && a[length] == b[length])
		length++;
	return length;
}

/* The length of the array's name, if the path's character at @at is part of an index. */
static int indexed_array(const char *path, size_t at)
{
	while (at && strchr("0123456789-,", path[at - 1]))
		at--;
	return at > 1 && path[at - 1] == '[' ? (int)at - 1 : 0;
}

/* The length of the path up to the end of the part that has the character at @at. */
static int through_part(const char *whole, const char *path, size_t at)
{
	at = MIN(MAX(at, strlen(whole)), strlen(path));
	return (int)(at + strcspn(path + at, ".[+"));
}

/* Consumes the subject. */
static char *own_line_for(char *subject, enum language language, uint32_t line_size)
{
	static const char *const ways[] = {
		[LANGUAGE_C] = "give each %s its own line: pad or align it to %u bytes",
		[LANGUAGE_RUST] =
			"give each %s its own line: put #[repr(align(%u))] on its type or on a wrapper",
		[LANGUAGE_GO] = "give each %s its own line: pad it to a multiple of %u bytes",
	};
	char *fix = format(ways[language], subject, line_size);

	free(subject);
	return fix;
}

static char *fix_for_elements(const struct data_name *name, uint32_t line_size)
{
	const struct level *element = element_of(name);
	const char *type = NULL, *bracket = strrchr(name->element_member ?: "", '[');

	if (element && element->is_own)
		type = type_name(name->object, (Dwarf_Die *)&element->type);
	if (type)
		return own_line_for(format("%s", type), name->language, line_size);
	if (bracket)
		return own_line_for(format("element of %.*s", (int)(bracket - name->element_member),
					   name->element_member),
				    name->language, line_size);
	return own_line_for(format("%s", name->whole ?: "element"), name->language, line_size);
}

static char *fix_for_allocations(const struct data_name *a, const struct data_name *b,
				 uint32_t line_size)
{
	bool one_site = a->site == b->site || !a->site || !b->site;

	return format(
		"separate allocations share the line: align those made at %s%s%s to %u bytes, and round their sizes up to that",
		a->site		?:
			b->site ?:
				  "an unknown place",
		one_site ? "" : " and ", one_site ? "" : b->site, line_size);
}

/* What must move is where the two paths part, and not some member deep inside it. */
static char *fix_for_members(const struct data_name *a, const char *a_path,
			     const struct data_name *b, const char *b_path, uint32_t line_size)
{
	static const char *const ways[] = {
		[LANGUAGE_C] = "move %.*s away from %.*s: declare it alignas(%u)",
		[LANGUAGE_RUST] =
			"move %.*s away from %.*s: wrap it in a #[repr(align(%u))] struct",
		[LANGUAGE_GO] = "move %.*s away from %.*s: put a field \"_ [%u]byte\" between them",
	};
	size_t common = common_length(a_path, b_path);
	int a_length = through_part(a_path == a->member ? a->whole : "", a_path, common);
	int b_length = through_part(b_path == b->member ? b->whole : "", b_path, common);
	char *fix, *longer;

	/* Both lie in something whose members are unknown. */
	if ((size_t)MAX(a_length, b_length) <= common)
		return NULL;
	fix = format(ways[b->language], b_length, b_path, a_length, a_path, line_size);
	if (!b->allocation || b->language != LANGUAGE_C)
		return fix;
	longer = format("%s, and allocate it with aligned_alloc() or C++17's new", fix);
	free(fix);
	return longer;
}

static bool in_different_elements(const struct data_name *a, const struct data_name *b)
{
	const struct level *x = element_of(a), *y = element_of(b);

	return x && y && x->size == y->size && a->type == b->type &&
	       level_start(a, x) != level_start(b, y);
}

static char *fix_for_pair(const struct line *line, const struct data_name *a,
			  const struct data_name *b, uint32_t line_size)
{
	int array;

	if (a->allocation && b->allocation && a->allocation != b->allocation)
		return fix_for_allocations(a, b, line_size);
	if (!a->member || !b->member)
		return NULL;
	array = indexed_array(a->member, common_length(a->member, b->member));
	if (array && a->start == b->start)
		return own_line_for(format("element of %.*s", array, a->member), a->language,
				    line_size);
	if ((a->start != b->start || !a->start) && !a->variable && in_different_elements(a, b))
		return fix_for_elements(a, line_size);
	if (line->verdict.nr_owners > 2)
		return NULL;
	return fix_for_members(a, a->member, b, b->member, line_size);
}

static char *fix_for_sum(const struct line *line, const struct data_name *a,
			 const struct data_name *b, uint32_t line_size)
{
	char *fix, *longer;

	if (!line->verdict.between_elements)
		return a->element_member && b->element_member ?
			       fix_for_members(a, a->element_member, b, b->element_member,
					       line_size) :
			       NULL;
	fix = fix_for_elements(busiest_access(line)->name, line_size);
	if (line->verdict.sharing == SHARING_FALSE)
		return fix;
	longer = format("%s; this helps little if every thread uses every element equally", fix);
	free(fix);
	return longer;
}

static char *fix_for_data(const struct line *line, uint32_t line_size)
{
	const uint32_t *apart = line->verdict.apart;
	const struct data_name *a = name_at_offset(line, apart[0]);
	const struct data_name *b = name_at_offset(line, apart[1]);
	char *fix = line->nr_lines > 1 ? fix_for_sum(line, a, b, line_size) :
					 fix_for_pair(line, a, b, line_size);

	if (fix)
		return fix;
	if (line->verdict.nr_owners > 2)
		return own_line_for(format("thread's data"), a->language, line_size);
	return format(
		"move the data at offsets %u and %u to separate lines: pad or align it to %u bytes",
		apart[0], apart[1], line_size);
}

char *describe_fix(const struct line *line, uint32_t line_size)
{
	const struct verdict *verdict = &line->verdict;
	char *fix, *longer;

	if (verdict->sharing != SHARING_FALSE && verdict->sharing != SHARING_MIXED)
		return NULL;
	if (!verdict->by_nil_checks)
		return fix_for_data(line, line_size);
	fix = verdict->apart[0] == verdict->apart[1] ? NULL : fix_for_data(line, line_size);
	longer = format(
		"%s%sstart the struct with a field \"_ [%u]byte\", because Go's nil checks read its first byte",
		fix ?: "", fix ? "; also " : "", line_size);
	free(fix);
	return longer;
}
