// SPDX-License-Identifier: LGPL-2.1-only
#include <pmutab/event_list.h>

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/sysroot.h"
#include "base/text.h"
#include "catalog/table_data.h"
#include "catalog/uncore.h"

static const char *text_at(uint32_t offset)
{
	return pt_uncore_pool + offset;
}

static bool has_identifier(const struct pt_pmu *pmu, const char *patterns)
{
	char identifier[PT_IDENTIFIERS_SIZE], copy[PT_IDENTIFIERS_SIZE], *rest = copy;

	if (pt_sys_read(pmu->root, identifier, sizeof(identifier), PT_PMU_DIR "/%s/identifier",
			pmu->name) < 0)
		return false;
	snprintf(copy, sizeof(copy), "%s", patterns);
	while (rest)
		if (!fnmatch(strsep(&rest, " "), identifier, 0))
			return true;
	return false;
}

/* An SoC's list is chosen by its PMU's identifier, and any other by the CPU's model. */
static bool applies(const struct pt_uncore_list *list, const struct pt_model *model,
		    const struct pt_pmu *pmu)
{
	if (pmu && !pt_pmu_is_of_family(pmu->name, text_at(list->family)))
		return false;
	if (list->identifiers)
		return pmu && has_identifier(pmu, text_at(list->identifiers));
	return model && model == pt_model_at(list->model);
}

static const struct pt_model *model_of(struct pmutab_catalog *catalog)
{
	const struct pt_core *cores;

	return pt_catalog_cores(catalog, &cores) > 0 ? cores->model : NULL;
}

/* Splits "64Bytes". */
static void set_scale(struct pt_uncore_event *event, const char *scale_unit)
{
	char *unit = NULL;
	double scale = *scale_unit ? pt_strtod(scale_unit, &unit) : 1;

	event->unit = unit ?: scale_unit;
	event->scale = event->unit == scale_unit ? 1 : scale;
}

static void from_row(const struct pt_uncore_list *list, const struct pt_uncore_row *row,
		     struct pt_uncore_event *event)
{
	*event = (struct pt_uncore_event){
		.name = text_at(row->name),
		.family = text_at(list->family),
		.terms = text_at(row->terms),
		.dropped = list->dropped,
	};
	set_scale(event, text_at(row->scale_unit));
}

static void from_import(const struct pt_imported_event *imported, struct pt_uncore_event *event)
{
	*event = (struct pt_uncore_event){
		.name = imported->name,
		.family = imported->pmu,
		.terms = imported->terms,
		.imported = true,
		.per_pkg = imported->per_pkg,
	};
	set_scale(event, imported->scale_unit);
}

static int compare_name(const void *name, const void *row)
{
	return pt_casecmp(name, text_at(((const struct pt_uncore_row *)row)->name));
}

static bool find_built_in(const struct pt_model *model, const struct pt_pmu *pmu, const char *name,
			  struct pt_uncore_event *event)
{
	for (int i = 0; i < pt_nr_uncore_lists; i++) {
		const struct pt_uncore_list *list = &pt_uncore_lists[i];
		const struct pt_uncore_row *row = &pt_uncore_rows[list->first_row];

		if (!list->identifiers && model != pt_model_at(list->model))
			continue;
		row = bsearch(name, row, list->nr_rows, sizeof(*row), compare_name);
		if (row && applies(list, model, pmu)) {
			from_row(list, row, event);
			return true;
		}
	}
	return false;
}

bool pt_uncore_find(struct pmutab_catalog *catalog, const struct pt_pmu *pmu, const char *name,
		    struct pt_uncore_event *event)
{
	const struct pt_imported *imported;
	struct pt_imported_event row;
	int index;

	if (find_built_in(model_of(catalog), pmu, name, event))
		return true;
	if (pt_catalog_imported(catalog, &imported))
		return false;
	index = pt_imported_find(imported, name);
	while (index >= 0 && pt_imported_event(imported, index++, &row) &&
	       !pt_casecmp(row.name, name)) {
		if (!row.core && (!pmu || pt_imported_is_for(&row, pmu))) {
			from_import(&row, event);
			return true;
		}
	}
	return false;
}

struct walk {
	const struct pt_model *model;
	struct pt_pmu *pmus;
	int nr_pmus;
	int (*visit)(void *context, const struct pt_uncore_event *event, struct pt_pmu *pmu);
	void *context;
};

static int visit_list(const struct walk *walk, const struct pt_uncore_list *list)
{
	struct pt_uncore_event event;
	struct pt_pmu *pmu = NULL;
	int err = 0;

	if (list->dropped || (!list->identifiers && !applies(list, walk->model, NULL)))
		return 0;
	for (int i = 0; !pmu && i < walk->nr_pmus; i++)
		if (applies(list, walk->model, &walk->pmus[i]))
			pmu = &walk->pmus[i];
	for (int i = 0; !err && (pmu || !list->identifiers) && i < list->nr_rows; i++) {
		from_row(list, &pt_uncore_rows[list->first_row + i], &event);
		err = walk->visit(walk->context, &event, pmu);
	}
	return err;
}

/* An import adds only the events that are newer than the built-in lists. */
static int visit_imported(const struct walk *walk, const struct pt_imported_event *row)
{
	struct pt_uncore_event event;
	struct pt_pmu *pmu = NULL;

	if (row->core || find_built_in(walk->model, NULL, row->name, &event))
		return 0;
	for (int i = 0; !pmu && i < walk->nr_pmus; i++)
		if (pt_imported_is_for(row, &walk->pmus[i]))
			pmu = &walk->pmus[i];
	if (*row->compat && (!pmu || find_built_in(walk->model, pmu, row->name, &event)))
		return 0;
	from_import(row, &event);
	return walk->visit(walk->context, &event, pmu);
}

int pt_uncore_for_each(struct pmutab_catalog *catalog,
		       int (*visit)(void *context, const struct pt_uncore_event *event,
				    struct pt_pmu *pmu),
		       void *context)
{
	struct walk walk = { model_of(catalog), .visit = visit, .context = context };
	const struct pt_imported *imported;
	struct pt_imported_event row;
	int err = 0;

	walk.nr_pmus = pt_catalog_pmus(catalog, &walk.pmus);
	if (walk.nr_pmus < 0)
		return walk.nr_pmus;
	for (int i = 0; !err && i < pt_nr_uncore_lists; i++)
		err = visit_list(&walk, &pt_uncore_lists[i]);
	if (err || pt_catalog_imported(catalog, &imported))
		return err;
	for (int i = 0; !err && pt_imported_event(imported, i, &row); i++)
		err = visit_imported(&walk, &row);
	return err;
}
