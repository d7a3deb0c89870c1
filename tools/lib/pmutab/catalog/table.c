// SPDX-License-Identifier: LGPL-2.1-only
#include <pmutab/event_list.h>

#include "base/text.h"
#include "catalog/table_data.h"

const struct pt_model *pt_model_at(int index)
{
	return index >= 0 && index < pt_nr_builtin_models ? &pt_builtin_models[index] : NULL;
}

static const struct {
	char name[24], model[20], pmu[12];
} short_names[] = {
#include "catalog/short_names.h"
};

static const struct pt_model *find_model(const char *name)
{
	for (int i = 0; i < pt_nr_builtin_models; i++)
		if (!pt_casecmp(pt_builtin_models[i].name, name))
			return &pt_builtin_models[i];
	return NULL;
}

const struct pt_model *pt_model_by_name(const char *name)
{
	const struct pt_model *model = find_model(name);

	for (size_t i = 0; !model && i < ARRAY_SIZE(short_names); i++)
		if (!pt_casecmp(short_names[i].name, name))
			model = find_model(short_names[i].model);
	return model;
}

bool pt_model_is_called(const struct pt_model *model, const char *name, const char **pmu)
{
	for (size_t i = 0; i < ARRAY_SIZE(short_names); i++) {
		if (!pt_casecmp(short_names[i].name, name) &&
		    !strcmp(short_names[i].model, model->name)) {
			*pmu = *short_names[i].pmu ? short_names[i].pmu : NULL;
			return true;
		}
	}
	return !pt_casecmp(pt_model_name(model), name);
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

const struct pt_table *pt_table_of_kind(const struct pt_table *table, enum pt_table_kind kind)
{
	if (!table || kind == PT_TABLE_OWN)
		return table;
	return table->own_rows ? NULL : &pt_other_tables[table - pt_builtin_tables][kind - 1];
}

int pt_table_find_any(const struct pt_table *table, const char *name, struct pt_table_event *event)
{
	for (int kind = 0; kind < PT_NR_TABLE_KINDS; kind++) {
		const struct pt_table *names = pt_table_of_kind(table, kind);

		if (names && pt_table_find(names, name, event))
			return kind;
	}
	return -ENOENT;
}
