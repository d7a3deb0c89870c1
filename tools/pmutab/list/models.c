// SPDX-License-Identifier: GPL-2.0-only
/* pmutab list --models */
#include "list.h"

static void add_model(struct list *list, const struct pt_model *model)
{
	struct pt_cell cells[LIST_NR_COLUMNS] = {
		[LIST_KIND] = pt_text("model"),
		[LIST_NAME] = pt_text(pt_model_name(model)),
		[LIST_ARCH] = pt_text(pt_model_arch(model)),
		[LIST_EVENTS] = pt_int(0),
	};

	for (int i = 0; pt_model_table(model, i); i++)
		cells[LIST_EVENTS].i += pt_table_size(pt_model_table(model, i));
	list_add(list, cells);
}

int list_models(struct list *list)
{
	for (int i = 0; pt_model_at(i); i++)
		if (list_matches(list, pt_model_name(pt_model_at(i))))
			add_model(list, pt_model_at(i));
	return 0;
}
