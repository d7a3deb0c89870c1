// SPDX-License-Identifier: LGPL-2.1-only
/* The public lists of a catalog's cores, events and presets. */
#include <string.h>

#include <pmutab/names.h>

#include "base/text.h"
#include "catalog/catalog.h"
#include "catalog/generic.h"
#include "plan/preset.h"

/* Fills the caller's size-first struct, which may be older or newer than ours. */
static int fill(void *theirs, const void *ours, size_t our_size)
{
	size_t size = theirs ? *(size_t *)theirs : 0;

	if (size < sizeof(size))
		return pt_fail(-EINVAL, "the struct's size field is not set");
	memset(theirs, 0, size);
	memcpy(theirs, ours, size < our_size ? size : our_size);
	*(size_t *)theirs = size;
	return 0;
}

/* Gives the number of kinds. */
static int find_core(struct pmutab_catalog *catalog, int index, const struct pt_core **core)
{
	int nr = pt_catalog_cores(catalog, core);

	if (nr < 0)
		return nr;
	if (index < 0 || index >= nr)
		return pt_fail(-ERANGE, "there is no kind of core %d; the CPU has %d", index, nr);
	*core += index;
	return nr;
}

int pmutab_core_lookup(struct pmutab_catalog *catalog, int index, struct pmutab_core *core)
{
	const struct pt_core *found;
	struct pmutab_core ours;
	int nr = find_core(catalog, index, &found);

	if (nr < 0)
		return nr;
	ours = (struct pmutab_core){
		.pmu = found->name,
		.model = found->model ? pt_model_name(found->model) : NULL,
		.has_pmu = !!found->pmu,
	};
	return fill(core, &ours, sizeof(ours)) ?: nr;
}

static int list_generic(pmutab_name_fn fn, void *data)
{
	struct pt_generic event;
	int ret = 0;

	for (int i = 0; !ret && pt_generic_at(i, &event); i++)
		if (event.type != PT_TYPE_TOOL)
			ret = fn(event.name, "", data);
	return ret;
}

static const char *describe(const struct pt_imported *imported, const struct pt_core *core,
			    const char *name)
{
	const char *pmu = core->table ? pt_table_pmu(core->table) : NULL;
	int index = imported ? pt_imported_find(imported, name) : -1;
	struct pt_imported_event about;

	while (index >= 0 && pt_imported_event(imported, index++, &about) &&
	       !pt_casecmp(about.name, name))
		if (about.core && (!*about.pmu || !pmu || !strcmp(about.pmu, pmu)))
			return about.description;
	return "";
}

/* The names in sysfs and in the table are both sorted, so they merge as they go. */
static int list_core(const struct pt_core *core, const struct pt_imported *imported,
		     pmutab_name_fn fn, void *data)
{
	const char *const *files = NULL;
	int nr_files = core->pmu ? pt_pmu_event_names(core->pmu, &files) : 0;
	int nr_rows = core->table ? pt_table_size(core->table) : 0;
	int ret = nr_files < 0 ? nr_files : 0;

	for (int file = 0, next = 0; !ret && (file < nr_files || next < nr_rows);) {
		struct pt_table_event row;
		const char *name;
		int order = -1;

		if (next < nr_rows) {
			pt_table_get(core->table, next, &row);
			order = file < nr_files ? pt_casecmp(files[file], row.name) : 1;
		}
		name = order < 0 ? files[file] : row.name;
		ret = fn(name, describe(imported, core, name), data);
		file += order <= 0;
		next += order >= 0;
	}
	return ret;
}

int pmutab_list_events(struct pmutab_catalog *catalog, int index, pmutab_name_fn fn, void *data)
{
	struct pt_imported *imported = NULL;
	const struct pt_core *core;
	int ret;

	if (index == PMUTAB_GENERIC_EVENTS)
		return list_generic(fn, data);
	ret = find_core(catalog, index, &core);
	if (ret < 0)
		return ret;
	if (core->model && pt_imported_open(pt_model_name(core->model), &imported))
		imported = NULL;
	ret = list_core(core, imported, fn, data);
	pt_imported_close(imported);
	return ret;
}

int pmutab_preset_lookup(struct pmutab_catalog *catalog, const char *name,
			 struct pmutab_preset *preset)
{
	struct pmutab_preset ours;
	struct pt_preset found;
	int err = pt_preset_find(catalog, &catalog->arena, name, &found);

	if (err)
		return err;
	ours = (struct pmutab_preset){
		.description = found.description,
		.formula = found.formula,
		.note = found.note,
	};
	return fill(preset, &ours, sizeof(ours));
}
