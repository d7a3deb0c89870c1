// SPDX-License-Identifier: GPL-2.0-only
/* Any text is refused or gives a sorted table of legal names. It is tried as a CPU's id too. */
#include <pmutab/event_list.h>

#include <stdlib.h>

#include "catalog/table.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_table(const struct pt_table *table)
{
	struct pt_table_event event, found;

	for (int i = 0; i < pt_table_size(table); i++) {
		pt_table_get(table, i, &event);
		if (!pt_event_name_is_legal(event.name) ||
		    !pt_table_find(table, event.name, &found) || found.name != event.name)
			abort();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);
	struct pt_model *model;

	if (!text)
		return 0;
	if (!pt_model_parse("fuzz.h", text, &model)) {
		check_table(pt_model_table(model, 0));
		pt_model_free(model);
	}
	if (pt_cpuid_check(text) && pt_model_by_cpuid(text))
		abort();
	free(text);
	return 0;
}
