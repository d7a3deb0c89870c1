// SPDX-License-Identifier: LGPL-2.1-only
#include <pmutab/event_list.h>

#include "base/text.h"
#include "catalog/table_data.h"

const struct pt_model *pt_model_at(int index)
{
	return index >= 0 && index < pt_nr_builtin_models ? &pt_builtin_models[index] : NULL;
}

const struct pt_model *pt_model_by_name(const char *name)
{
	for (int i = 0; i < pt_nr_builtin_models; i++)
		if (!pt_casecmp(pt_builtin_models[i].name, name))
			return &pt_builtin_models[i];
	return NULL;
}

const char *pt_model_name(const struct pt_model *model)
{
	return model->own_name ?: model->name;
}

const char *pt_model_arch(const struct pt_model *model)
{
	return model->own_table ? NULL : model->arch;
}

const struct pt_table *pt_model_table(const struct pt_model *model, int index)
{
	if (index < 0 || index >= model->nr_tables)
		return NULL;
	return model->own_table ?: &pt_builtin_tables[model->first_table + index];
}

static const struct pt_table_row *rows_of(const struct pt_table *table)
{
	return table->own_rows ?: &pt_builtin_rows[table->first_row];
}

static const char *string_of(const struct pt_table *table, uint32_t offset)
{
	return (table->own_pool ?: pt_builtin_pool) + offset;
}

const char *pt_table_pmu(const struct pt_table *table)
{
	return table->pmu ? string_of(table, table->pmu) : NULL;
}

int pt_table_size(const struct pt_table *table)
{
	return table->nr_rows;
}

void pt_table_get(const struct pt_table *table, int index, struct pt_table_event *event)
{
	const struct pt_table_row *row = &rows_of(table)[index];

	*event = (struct pt_table_event){
		.name = string_of(table, row->name),
		.config = row->config,
		.config1 = row->config1,
		.config1_term = row->config1_term ? string_of(table, row->config1_term) : NULL,
	};
}

bool pt_table_find(const struct pt_table *table, const char *name, struct pt_table_event *event)
{
	int low = 0, high = table->nr_rows;
	char lower[PT_EVENT_NAME_SIZE];
	size_t len = strlen(name);

	if (len >= sizeof(lower))
		return false;
	for (size_t i = 0; i <= len; i++)
		lower[i] = pt_lower(name[i]);
	while (low < high) {
		int middle = low + (high - low) / 2;
		int order = strcmp(lower, string_of(table, rows_of(table)[middle].name));

		if (!order) {
			pt_table_get(table, middle, event);
			return true;
		}
		if (order < 0)
			high = middle;
		else
			low = middle + 1;
	}
	return false;
}
