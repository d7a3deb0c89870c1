// SPDX-License-Identifier: GPL-2.0-only
/* This architecture's event lists and model rows, all as init data. */

#include <linux/bits.h>
#include <linux/init.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "pmutab.h"

/*
 * rows[] and lists[], from tools/scripts/pack_module.awk. They are packed
 * because ppc64 never frees a module's init sections. A row is:
 *
 *   byte    how much of the name is the same as in the row before
 *   text    the rest of the name
 *   code    config
 *   text    the term that holds config1, or nothing
 *   code    config1, if there is such a term
 *
 * Text ends in a NUL. A code is its length, then its bytes from the highest.
 */
#include "pmutab-lists.h"

static const struct pt_model_row models[] __initconst = {
#include "models.h"
};

const char *__init pmutab_match_model(const struct pt_cpu_id *id)
{
	return pt_model_match(models, ARRAY_SIZE(models), id);
}

/* Returns what follows @model in a list's name: "", ".PMU", or NULL for another model's list. */
static const char *__init after_model(const struct pmutab_list *list, const char *model)
{
	size_t len = strlen(model);

	if (strncasecmp(list->name, model, len) != 0)
		return NULL;
	return !list->name[len] || list->name[len] == '.' ? list->name + len : NULL;
}

bool __init pmutab_model_exists(const char *model)
{
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		if (after_model(&lists[i], model))
			return true;
	}
	return false;
}

const struct pmutab_list *__init pmutab_find_list(const char *model, const char *pmu_name)
{
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		const char *rest = after_model(&lists[i], model);

		if (rest && (!*rest || !strcmp(rest + 1, pmu_name)))
			return &lists[i];
	}
	return NULL;
}

static const char *__init take_text(const u8 **at)
{
	const char *text = (const char *)*at;

	*at += strlen(text) + 1;
	return text;
}

static u64 __init take_code(const u8 **at)
{
	u64 code = 0;

	for (unsigned int left = *(*at)++; left; left--)
		code = code << BITS_PER_BYTE | *(*at)++;
	return code;
}

/* Replaces @row with the one after it. Returns false after the last. */
bool __init pmutab_next_row(const struct pmutab_list *list, struct pmutab_row *row)
{
	unsigned int shared;

	if (row->next == list->end)
		return false;

	shared = *row->next++;
	strscpy(row->name + shared, take_text(&row->next), sizeof(row->name) - shared);
	row->config = take_code(&row->next);
	row->config1_term = take_text(&row->next);
	row->config1 = *row->config1_term ? take_code(&row->next) : 0;
	return true;
}
