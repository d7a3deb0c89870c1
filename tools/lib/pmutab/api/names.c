// SPDX-License-Identifier: LGPL-2.1-only
/* The public lists of a catalog's cores, events and presets. */
#include <string.h>

#include <pmutab/names.h>

#include "base/text.h"
#include "catalog/resolve.h"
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
		.nr_table_events = found->table ? pt_table_size(found->table) : 0,
		.cpuid = found->cpuid,
		.arch = found->model ? pt_model_arch(found->model) : NULL,
		.note = found->caveat,
	};
	return fill(core, &ours, sizeof(ours)) ?: nr;
}

static int describe_model(const struct pt_model *found, struct pmutab_model *model)
{
	struct pmutab_model ours = { .name = pt_model_name(found), .arch = pt_model_arch(found) };

	for (int i = 0; pt_model_table(found, i); i++)
		ours.nr_events += pt_table_size(pt_model_table(found, i));
	return fill(model, &ours, sizeof(ours));
}

int pmutab_model_lookup(int index, struct pmutab_model *model)
{
	int nr = 0;

	while (pt_model_at(nr))
		nr++;
	if (index < 0 || index >= nr)
		return pt_fail(-ERANGE, "there is no model %d; there are %d", index, nr);
	return describe_model(pt_model_at(index), model) ?: nr;
}

int pmutab_model_find(const char *name, struct pmutab_model *model)
{
	const struct pt_model *found = pt_model_by_name(name) ?: pt_model_by_cpuid(name);

	return found ? describe_model(found, model) : pt_fail_unknown_model(name);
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

struct core_listing {
	pmutab_name_fn fn;
	void *data;
};

static int list_name(const struct pmutab_name *event, void *data)
{
	const struct core_listing *listing = data;

	if (!strcmp(event->source, "generic"))
		return 0;
	return listing->fn(event->name, event->description ?: "", listing->data);
}

int pmutab_list_events(struct pmutab_catalog *catalog, int index, pmutab_name_fn fn, void *data)
{
	struct pmutab_search search = { sizeof(search), list_name,
					.data = &(struct core_listing){ fn, data },
					.flags = PMUTAB_SEARCH_NAMES_ONLY };
	const struct pt_core *core;
	int nr;

	if (index == PMUTAB_GENERIC_EVENTS)
		return list_generic(fn, data);
	nr = find_core(catalog, index, &core);
	if (nr < 0)
		return nr;
	search.pmu = core->name;
	return pmutab_search_events(catalog, &search);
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
