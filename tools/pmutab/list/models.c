// SPDX-License-Identifier: GPL-2.0-only
/* pmutab list --models */
#include <string.h>

#include "list.h"

/* A short name, such as zen4, or a CPU's identity finds its model too. */
static bool is_wanted(const struct list *list, const char *name)
{
	struct pmutab_model model = { sizeof(model) };

	for (int i = 0; i < list->nr_patterns; i++)
		if (!pmutab_model_find(list->patterns[i], &model) && !strcmp(model.name, name))
			return true;
	return list_matches(list, name);
}

int list_models(struct list *list)
{
	struct pmutab_model model = { sizeof(model) };

	for (int i = 0; pmutab_model_lookup(i, &model) > 0; i++) {
		const struct pt_cell cells[LIST_NR_COLUMNS] = {
			[LIST_KIND] = pt_text("model"),
			[LIST_NAME] = pt_text(model.name),
			[LIST_ARCH] = pt_text(model.arch),
			[LIST_EVENTS] = pt_int(model.nr_events),
		};

		if (is_wanted(list, model.name))
			list_add(list, cells);
	}
	return 0;
}
