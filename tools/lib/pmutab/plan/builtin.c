// SPDX-License-Identifier: LGPL-2.1-only
#include "base/text.h"
#include "plan/builtin.h"

/* Strings are offsets into texts[], so that loading the program relocates nothing. */
struct name {
	uint32_t name, description, groups, scale_unit, threshold;
	uint8_t level;
	bool more_is_better;
};

struct value {
	uint32_t formula, note, sample, differs;
	bool generic;
};

/* The first of lists[] is the generic one. Its set holds an index into values[] for each name. */
struct pt_builtins {
	uint32_t model, pmu, set;
};

#include "formula_data.h"

static const uint16_t first_of_kind[] = { 0, NR_PRESETS, NR_PRESETS + NR_METRICS,
					  ARRAY_SIZE(names) };

static const char *text_at(uint32_t offset)
{
	return offset ? texts + offset : NULL;
}

/* A user's list replaces the CPU's events, and not what they mean. */
static const struct pt_model *model_of(struct pmutab_catalog *catalog, const struct pt_core *core)
{
	const struct pt_cpulist *cpus = core->pmu ? core->pmu->cpus : NULL;
	char id[PT_CPUID_MAX];

	if (!core->model || pt_model_arch(core->model))
		return core->model;
	if (pt_cpuid_read(catalog->root, cpus && cpus->nr ? cpus->cpus[0] : 0, id))
		return NULL;
	return pt_model_by_cpuid(id);
}

const struct pt_builtins *pt_builtins_of(struct pmutab_catalog *catalog, const struct pt_core *core)
{
	const struct pt_model *model = core ? model_of(catalog, core) : NULL;
	const struct pt_builtins *list;

	pt_for_each(list, lists, model ? ARRAY_SIZE(lists) : 0) {
		/* A hybrid model whose small cores are switched off has a plain "cpu" PMU. */
		if (!strcmp(texts + list->model, pt_model_name(model)) &&
		    (!list->pmu || !strcmp(texts + list->pmu,
					   strcmp(core->name, "cpu") ? core->name : "cpu_core")))
			return list;
	}
	return lists;
}

const struct pt_builtins *pt_builtins_at(int index, const char **model)
{
	if (index >= (int)ARRAY_SIZE(lists))
		return NULL;
	*model = text_at(lists[index].model);
	return &lists[index];
}

bool pt_builtin_get(const struct pt_builtins *builtins, enum pt_builtin_kind kind, int index,
		    struct pt_builtin *builtin)
{
	const struct value *value;
	const struct name *name;

	if (index < 0 || index >= first_of_kind[kind + 1] - first_of_kind[kind])
		return false;
	index += first_of_kind[kind];
	name = &names[index];
	value = &values[sets[builtins->set][index]];
	*builtin = (struct pt_builtin){
		.name = text_at(name->name),
		.description = text_at(name->description),
		.groups = text_at(name->groups),
		.scale_unit = text_at(name->scale_unit),
		.threshold = text_at(name->threshold),
		.level = name->level,
		.more_is_better = name->more_is_better,
		.formula = text_at(value->formula),
		.note = text_at(value->note),
		.sample = text_at(value->sample),
		.differs = text_at(value->differs),
		.generic = value->generic,
	};
	return true;
}

int pt_builtin_find(enum pt_builtin_kind kind, const char *name)
{
	for (int i = first_of_kind[kind]; i < first_of_kind[kind + 1]; i++)
		if (!pt_casecmp(name, texts + names[i].name))
			return i - first_of_kind[kind];
	return -1;
}

const char *pt_builtin_setting(const struct pt_builtins *builtins, const char *name)
{
	struct pt_builtin setting;

	if (!pt_builtin_get(builtins, PT_SETTING, pt_builtin_find(PT_SETTING, name), &setting))
		return NULL;
	return setting.formula;
}
