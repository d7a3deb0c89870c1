// SPDX-License-Identifier: GPL-2.0-only
/* The members of the struct that a line is about, and the threads that use each. */
#include <dwarf.h>
#include <stdlib.h>

#include "c2c/report/report.h"

/* Of a struct with more members, only those near the line are listed. */
#define MAX_MEMBERS 32
#define NEAR 128

static const struct level *level_of_type(const struct data_name *name, const Dwarf_Die *type)
{
	for (size_t i = 0; i < name->nr_levels; i++)
		if (name->levels[i].type.addr == type->addr)
			return &name->levels[i];
	return NULL;
}

/* The innermost of the user's structs that is around both, be it one struct or two of a kind. */
static const struct level *common_struct(const struct data_name *a, const struct data_name *b)
{
	const struct level *found = NULL;

	for (size_t i = 0; i < a->nr_levels; i++) {
		const struct level *level = &a->levels[i];

		if (level->is_own && (!found || level_of_type(b, &level->type)))
			found = level;
	}
	return found;
}

static const struct data_name *busiest_name(const struct line *line)
{
	const struct touch *busiest = line->touches;

	for (size_t i = 1; i < line->nr_touches; i++)
		if (line->touches[i].samples > busiest->samples)
			busiest = &line->touches[i];
	return name_at_offset(line, busiest->key.offset);
}

/* A base class's members are listed as the struct's own. */
static void add_members(struct object *object, Dwarf_Die *record, uint64_t base, int depth,
			struct struct_layout *layout)
{
	Dwarf_Die member, type;
	uint64_t start;

	if (depth > MAX_NESTING || dwarf_child(record, &member))
		return;
	do {
		if (!member_place(object, &member, &start, &type))
			continue;
		if (!member_name(&member) && is_record(&type))
			add_members(object, &type, base + start, depth + 1, layout);
		else
			*APPEND(layout->members, layout->count) =
				(struct layout_member){ member_name(&member) ?: "(union)",
							base + start, size_of(object, &type) };
	} while (!dwarf_siblingof(&member, &member));
}

static int compare_members(const void *left, const void *right)
{
	const struct layout_member *a = left, *b = right;

	return COMPARE(a->offset, b->offset) ?: COMPARE(a->size, b->size);
}

static void add_thread(struct pt_strbuf *list, uint32_t thread)
{
	pt_buf_printf(list, "%s%s%u", list->len ? ";" : "", thread & GOROUTINE ? "g" : "",
		      thread & IDLE_THREAD ? 0 : thread & ~GOROUTINE);
}

static void add_users(const struct line *line, const Dwarf_Die *type, struct layout_member *member)
{
	const struct touch *touch = line->touches, *end = touch + line->nr_touches;

	while (touch < end) {
		uint32_t thread = touch->key.thread;
		uint64_t samples = 0, writes = 0;

		for (; touch < end && touch->key.thread == thread; touch++) {
			const struct level *level =
				level_of_type(name_at_offset(line, touch->key.offset), type);

			if (level && level->offset - member->offset < member->size) {
				samples += touch->samples;
				writes += touch->writes;
			}
		}
		member->samples += samples;
		if (samples)
			add_thread(writes ? &member->writers : &member->readers, thread);
	}
}

struct struct_layout lay_out_struct(const struct line *line)
{
	const struct verdict *v = &line->verdict;
	bool is_pair = v->apart[0] != v->apart[1] && !v->between_elements;
	const struct data_name *a =
		is_pair ? name_at_offset(line, v->apart[0]) : busiest_name(line);
	const struct level *level =
		common_struct(a, is_pair ? name_at_offset(line, v->apart[1]) : a);
	struct struct_layout layout = {};
	size_t kept = 0;
	Dwarf_Die type;

	if (!level)
		return layout;
	type = level->type;
	layout.type = type_name(a->object, &type) ?: a->whole;
	layout.start = level_start(a, level);
	layout.size = level->size;
	add_members(a->object, &type, 0, 0, &layout);
	sort(layout.members, layout.count, sizeof(*layout.members), compare_members);
	for (size_t i = 0; i < layout.count; i++) {
		struct layout_member member = layout.members[i];

		if (layout.count > MAX_MEMBERS &&
		    (member.offset > level->offset + NEAR ||
		     member.offset + member.size + NEAR < level->offset))
			continue;
		add_users(line, &type, &member);
		layout.members[kept++] = member;
	}
	layout.count = kept;
	return layout;
}

void layout_free(struct struct_layout *layout)
{
	for (size_t i = 0; i < layout->count; i++) {
		pt_buf_free(&layout->members[i].writers);
		pt_buf_free(&layout->members[i].readers);
	}
	free(layout->members);
}
