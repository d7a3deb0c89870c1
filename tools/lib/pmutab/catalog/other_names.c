// SPDX-License-Identifier: LGPL-2.1-only
/* From another tool's name for an event to ours. */
#include <pmutab/event_list.h>

#include <stdio.h>

#include "base/text.h"
#include "catalog/spelling.h"
#include "catalog/uncore.h"

/* Those that no rule below turns into ours. */
static const char synonyms[][2][32] = {
	{ "PERF_COUNT_HW_REF_CPU_CYCLES", "ref-cycles" },
	{ "PERF_COUNT_SW_PAGE_FAULTS_MIN", "minor-faults" },
	{ "PERF_COUNT_SW_PAGE_FAULTS_MAJ", "major-faults" },
	/* LIKWID's. */
	{ "INSTR_RETIRED_ANY", "instructions" },
	{ "CPU_CLK_UNHALTED_CORE", "cycles" },
	{ "CPU_CLK_UNHALTED_REF", "ref-cycles" },
	{ "CPU_CLOCKS_UNHALTED", "cycles" },
	{ "ACTUAL_CPU_CLOCK", "aperf" },
	{ "MAX_CPU_CLOCK", "mperf" },
	{ "PWR_PKG_ENERGY", "energy-pkg" },
	{ "PWR_PP0_ENERGY", "energy-cores" },
	{ "PWR_DRAM_ENERGY", "energy-ram" },
};

static const char *synonym_of(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(synonyms); i++)
		if (!pt_casecmp(name, synonyms[i][0]))
			return synonyms[i][1];
	return NULL;
}

static bool find_generic(const char *start, const char *rest, struct pt_generic *generic)
{
	char name[PT_EVENT_NAME_SIZE];

	snprintf(name, sizeof(name), "%s%s", start, rest);
	for (char *at = strpbrk(name, "_."); at; at = strpbrk(at, "_."))
		*at = '-';
	return pt_generic_find(name, generic);
}

/* The constants of perf_event.h, and a cache's with its masks: PERF_COUNT_HW_CACHE_LL.READ.MISS. */
static bool find_by_constant(const char *name, struct pt_generic *generic)
{
	static const char rules[][2][24] = {
		{ "PERF_COUNT_HW_CACHE_LL", "LLC" },
		{ "PERF_COUNT_HW_CACHE_", "" },
		{ "PERF_COUNT_HW_", "" },
		{ "PERF_COUNT_SW_", "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (pt_starts_with_any_case(name, rules[i][0]) &&
		    find_generic(rules[i][1], name + strlen(rules[i][0]), generic))
			return true;
	return false;
}

struct search {
	const char *wanted, *found;
	bool ambiguous;
};

/* LIKWID writes every dot as '_', and libpfm4 every dot but the first. */
static void consider(struct search *search, const char *name)
{
	const char *ours = name, *theirs = search->wanted;

	while (*ours && (*ours == pt_lower(*theirs) || (*ours == '.' && *theirs == '_') ||
			 (*ours == '_' && *theirs == '.'))) {
		ours++;
		theirs++;
	}
	if (*ours || *theirs)
		return;
	search->ambiguous |= search->found && strcmp(search->found, name) != 0;
	search->found = name;
}

static int consider_uncore(void *search, const struct pt_uncore_event *event, struct pt_pmu *pmu)
{
	consider(search, event->name);
	return 0;
}

static const char *find_without_dots(struct pmutab_catalog *catalog, const char *name)
{
	struct search search = { name };
	const struct pt_core *cores;
	int nr_cores = pt_catalog_cores(catalog, &cores);

	for (int kind = 0; kind < PT_NR_TABLE_KINDS && !search.found; kind++) {
		for (int i = 0; i < nr_cores; i++) {
			const struct pt_table *table = pt_table_of_kind(cores[i].table, kind);
			struct pt_table_event row;

			for (int j = 0; table && j < pt_table_size(table); j++) {
				pt_table_get(table, j, &row);
				consider(&search, row.name);
			}
		}
	}
	if (!search.found)
		pt_uncore_for_each(catalog, consider_uncore, &search);
	return search.ambiguous ? NULL : search.found;
}

static int try_name(const struct pt_resolver *resolver, const char *pmu, const char *name,
		    struct pt_event *event)
{
	struct pt_terms terms;

	if (!name)
		return -ENOENT;
	if (!pmu)
		return pt_resolve(resolver, name, NULL, event);
	terms.items[0] = (struct pt_setting){ name };
	terms.nr = 1;
	return pt_resolve(resolver, pmu, &terms, event);
}

int pt_resolve_any_name(const struct pt_resolver *resolver, const char *pmu, const char *name,
			struct pt_event *event)
{
	struct pmutab_catalog *catalog = resolver->catalog;
	bool no_suggestions = catalog->no_suggestions;
	struct pt_generic generic;
	int err;

	catalog->no_suggestions = true;
	if (find_by_constant(name, &generic))
		err = try_name(resolver, pmu, pt_strdup(resolver->arena, generic.name), event);
	else
		err = try_name(resolver, pmu, name, event);
	if (err == -ENOENT)
		err = try_name(resolver, pmu, synonym_of(name), event);
	if (err == -ENOENT)
		err = try_name(resolver, pmu, find_without_dots(catalog, name), event);
	catalog->no_suggestions = no_suggestions;
	return err == -ENOENT ? pt_fail_unknown_event(catalog, name, pmu) : err;
}
