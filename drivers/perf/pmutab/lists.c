// SPDX-License-Identifier: GPL-2.0-only
/*
 * This architecture's event lists and model rows. tools/scripts/pack_module.awk
 * packs the lists one after the other. A list is:
 *
 *   4 bytes   the size of all that follows
 *   text      the family of its uncore PMUs, or nothing
 *   text      their identifiers, or nothing
 *   text      its name
 *   rows
 *
 * A row starts with:
 *
 *   byte      how much of the name is the same as in the row before
 *   text      the rest of the name
 *
 * An uncore row then has three texts: terms, scale and unit. A core row has:
 *
 *   code      config
 *   text      the term that holds config1, or nothing
 *   code      config1, if there is such a term
 *
 * Text ends in a NUL. A code is its length, then its bytes from the highest.
 */

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/bits.h>
#include <linux/init.h>
#include <linux/kernel.h>
#include <linux/parser.h>
#include <linux/string.h>
#include <linux/vmalloc.h>

#include "pmutab.h"

static const struct pt_model_row models[] = {
#include "models.h"
};

/* The lists that a PMU may still need, and the memory that holds them if they are a copy. */
static const u8 *lists_start, *lists_end;
static u8 *lists_copy;

#define for_each_list(list) for ((list)->end = lists_start; next_list(list);)

const char *pmutab_match_model(const struct pt_cpu_id *id)
{
	return pt_model_match(models, ARRAY_SIZE(models), id);
}

static const char *take_text(const u8 **at)
{
	const char *text = (const char *)*at;

	*at += strlen(text) + 1;
	return text;
}

static u64 take_code(const u8 **at)
{
	u64 code = 0;

	for (unsigned int left = *(*at)++; left; left--)
		code = code << BITS_PER_BYTE | *(*at)++;
	return code;
}

/* Replaces @list with the one after it. Returns false after the last. */
static bool next_list(struct pmutab_list *list)
{
	u32 size;

	if (list->end == lists_end)
		return false;

	memcpy(&size, list->end, sizeof(size));
	list->start = list->end + sizeof(size);
	list->end = list->start + size;
	list->family = take_text(&list->start);
	list->identifiers = take_text(&list->start);
	list->name = take_text(&list->start);
	return true;
}

/* Returns what follows the code. */
const u8 *pmutab_unpack_code(const char *packed, struct pmutab_code *code)
{
	const u8 *at = (const u8 *)packed;

	code->config = take_code(&at);
	code->config1_term = take_text(&at);
	code->config1 = *code->config1_term ? take_code(&at) : 0;
	return at;
}

/* Replaces @row with the one after it. Returns false after the last. */
bool pmutab_next_row(const struct pmutab_list *list, struct pmutab_row *row)
{
	struct pmutab_code code;
	unsigned int shared;

	if (row->next == list->end)
		return false;

	shared = *row->next++;
	strscpy(row->name + shared, take_text(&row->next), sizeof(row->name) - shared);
	memset(row->parts, 0, sizeof(row->parts));
	if (!*list->family) {
		row->parts[PMUTAB_EVENT] = (const char *)row->next;
		row->next = pmutab_unpack_code(row->parts[PMUTAB_EVENT], &code);
		return true;
	}
	for (int i = 0; i < PMUTAB_NR_PARTS; i++) {
		const char *text = take_text(&row->next);

		row->parts[i] = *text ? text : NULL;
	}
	return true;
}

/* Returns what follows @model in a core list's name: "", ".PMU", or NULL for another's list. */
static const char *after_model(const struct pmutab_list *list, const char *model)
{
	size_t len = strlen(model);

	if (*list->family || strncasecmp(list->name, model, len) != 0)
		return NULL;
	return !list->name[len] || list->name[len] == '.' ? list->name + len : NULL;
}

bool pmutab_find_core_list(const char *model, const char *pmu_name, struct pmutab_list *found)
{
	struct pmutab_list list;

	for_each_list(&list) {
		const char *rest = after_model(&list, model);

		if (rest && (!*rest || !pmu_name || !strcmp(rest + 1, pmu_name))) {
			*found = list;
			return true;
		}
	}
	return false;
}

/* A user's @model may end in the name of a core PMU, which says nothing about the uncore. */
static bool is_uncore_of(const struct pmutab_list *list, const char *model)
{
	size_t len = strlen(list->name);

	return *list->family && model && strcspn(model, ".") == len &&
	       !strncasecmp(list->name, model, len);
}

static bool has_identifier(const struct pmutab_list *list, const char *identifier)
{
	char globs[PT_IDENTIFIERS_SIZE], *rest = globs;

	strscpy(globs, list->identifiers, sizeof(globs));
	while (identifier && rest) {
		if (match_wildcard(strsep(&rest, " "), identifier))
			return true;
	}
	return false;
}

/* @model and @identifier may be NULL. */
bool pmutab_find_uncore_list(const char *model, const char *pmu_name, const char *identifier,
			     struct pmutab_list *list)
{
	for_each_list(list) {
		if (!*list->family || !pt_pmu_is_of_family(pmu_name, list->family))
			continue;
		if (*list->identifiers ? has_identifier(list, identifier) :
					 is_uncore_of(list, model))
			return true;
	}
	return false;
}

/* An instance's name starts with its family's, so a glob's plain start must agree with that. */
static bool __init may_be_wanted(const char *family)
{
	for (char **glob = pmutab_options.uncore; *glob; glob++) {
		if (!strncmp(*glob, family, min(strcspn(*glob, "*?/"), strcspn(family, ","))))
			return true;
	}
	return false;
}

/* Returns the size of the lists that @model may need, and copies them if there is a place. */
static size_t __init copy_lists(const char *model, u8 *to)
{
	const u8 *from = lists_start;
	struct pmutab_list list;
	size_t size = 0;

	for_each_list(&list) {
		bool needed = *list.identifiers || is_uncore_of(&list, model) ?
				      may_be_wanted(list.family) :
				      model && after_model(&list, model);

		if (needed && to)
			memcpy(to + size, from, list.end - from);
		if (needed)
			size += list.end - from;
		from = list.end;
	}
	return size;
}

/* All CPUs of an x86 machine are of one model, so no CPU that comes later needs another. */
static int __init keep_one_model(void)
{
	struct pmutab_cpu cpu;
	const char *model = pmutab_identify_this_cpu(&cpu);
	size_t size = copy_lists(model, NULL);

	lists_copy = vmalloc(size ?: 1);
	if (!lists_copy)
		return -ENOMEM;
	copy_lists(model, lists_copy);
	lists_start = lists_copy;
	lists_end = lists_copy + size;
	return 0;
}

int __init pmutab_lists_init(void)
{
	const char *model = pmutab_options.model;
	struct pmutab_list list;

	lists_start = pmutab_lists_start;
	lists_end = pmutab_lists_end;
	if (model && !pmutab_find_core_list(model, NULL, &list)) {
		pr_err("model=%s: no such model on this architecture; see pmutab list --models\n",
		       model);
		return -EINVAL;
	}
	return IS_ENABLED(CONFIG_X86) ? keep_one_model() : 0;
}

void pmutab_lists_exit(void)
{
	vfree(lists_copy);
}
