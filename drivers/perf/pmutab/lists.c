// SPDX-License-Identifier: GPL-2.0-only
/* This architecture's event lists and model rows. All of it is freed after init. */

#include <linux/init.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "pmutab.h"

/* Written by Kbuild: list_rows.h once for each list, then ALL_LISTS. */
#include "pmutab-lists.h"

/* clang-format off */
#define LIST(name, rows) { name, &(rows), sizeof(rows) }
/* clang-format on */

static const struct pmutab_list lists[] __initconst = { ALL_LISTS };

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

const char *__init pmutab_row_term(const struct pmutab_row *row)
{
	return row->name + strlen(row->name) + 1;
}

/* Returns the row after @row, the first if @row is NULL, or NULL after the last. */
const struct pmutab_row *__init pmutab_next_row(const struct pmutab_list *list,
						const struct pmutab_row *row)
{
	const void *next = list->rows;

	if (row) {
		const char *term = pmutab_row_term(row);

		next = term + strlen(term) + 1;
	}
	return next < list->rows + list->size ? next : NULL;
}
