/* SPDX-License-Identifier: LGPL-2.1-only */
/* What a catalog has names for: its kinds of core, their events, and the presets. */
#ifndef PMUTAB_NAMES_H
#define PMUTAB_NAMES_H

#include <pmutab/pmutab.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One kind of core. Its strings last as long as the catalog. */
struct pmutab_core {
	size_t size; /* sizeof(struct pmutab_core) */
	const char *pmu; /* "cpu", "cpu_atom", "armv8_pmuv3_0" */
	const char *model; /* the name of its table, or NULL */
	int has_pmu; /* 0 if the kernel drives no counters for it, as in most virtual machines */
	int nr_table_events;
	const char *cpuid; /* its identity as perf spells it, or NULL */
	const char *arch; /* that of its table, or NULL */
	const char *note; /* why the table may be wrong or short for some of its CPUs, or NULL */
};

/* Gives the number of kinds, which is at least 1, and fills in the one at @index. */
PMUTAB_API int pmutab_core_lookup(struct pmutab_catalog *catalog, int index,
				  struct pmutab_core *core);

#define PMUTAB_MANY_COUNTERS 64

/*
 * Gives the number of general counters of the kind of core at @index, and in @nr_free how many of
 * them nobody has pinned. Gives PMUTAB_MANY_COUNTERS if the driver sets no limit. To learn
 * @nr_free, the caller must run on that kind of core or have the right to count whole CPUs.
 */
PMUTAB_API int pmutab_core_counters(struct pmutab_catalog *catalog, int index, int *nr_free);

/* A built-in table. Its strings are never freed. */
struct pmutab_model {
	size_t size; /* sizeof(struct pmutab_model) */
	const char *name;
	const char *arch; /* "x86", "arm64", "powerpc" or "riscv" */
	int nr_events; /* of its cores */
};

/* Gives the number of models, and fills in the one at @index. */
PMUTAB_API int pmutab_model_lookup(int index, struct pmutab_model *model);
/* Finds a model by its name, by a short name such as "zen4", or by a CPU's identity. */
PMUTAB_API int pmutab_model_find(const char *name, struct pmutab_model *model);

/* An event that a search has found. It and its strings last for the call. */
struct pmutab_name {
	size_t size;
	const char *name;
	const char *pmu; /* the instances of an uncore PMU come once, without their number */
	const char *model; /* the table that has this name with this code, or NULL */
	const char *source; /* "generic", "sysfs", "table" or "imported" */
	const char *terms; /* of an uncore event in a table, or NULL */
	const char *topic, *description, *details; /* from 'pmutab import', or NULL */
	int has_code; /* 0 if its terms cannot be encoded on this machine */
	uint64_t config, config1;
};

enum pmutab_search_flags {
	PMUTAB_SEARCH_WITHIN_NAMES = 1 << 0, /* a pattern may be any part of a name */
	PMUTAB_SEARCH_NAMES_ONLY = 1 << 1, /* read no event's file, and so give no code */
	PMUTAB_SEARCH_ABSENT_PMUS = 1 << 2, /* add the uncore events that have no PMU here */
	PMUTAB_SEARCH_TRACEPOINTS = 1 << 3,
	PMUTAB_SEARCH_NEEDS_DESCRIPTIONS = 1 << 4, /* give a note if there are none */
};

struct pmutab_search {
	size_t size; /* sizeof(struct pmutab_search) */
	int (*found)(const struct pmutab_name *event, void *data);
	void (*note)(const char *text, void *data); /* what was left out and why; may be NULL */
	void *data;
	const char *const *patterns; /* globs, raw codes or events in any spelling; none is all */
	const char *pmu; /* a glob or a family such as "imc"; NULL is all */
	int nr_patterns;
	unsigned int flags;
};

/* Calls found() for each event that matches. Stops when that gives other than 0, and gives that. */
PMUTAB_API int pmutab_search_events(struct pmutab_catalog *catalog,
				    const struct pmutab_search *search);

/*
 * From within found(): gives 1 if the event opens on this machine, or 0 with the @reason. Gives
 * -ENODATA for a tracepoint or another machine's event, which are not tried.
 */
PMUTAB_API int pmutab_name_opens(const struct pmutab_name *event, const char **reason);

/* The strings last for the call. @description is "" unless 'pmutab import' has stored one. */
typedef int (*pmutab_name_fn)(const char *name, const char *description, void *data);

#define PMUTAB_GENERIC_EVENTS (-1)

/*
 * Calls @fn for each event of the kind of core at @index, in alphabetical order, or for each of
 * the kernel's generic events. Stops when @fn gives other than 0, and gives that.
 */
PMUTAB_API int pmutab_list_events(struct pmutab_catalog *catalog, int index, pmutab_name_fn fn,
				  void *data);

/* Its strings last as long as the catalog. */
struct pmutab_preset {
	size_t size; /* sizeof(struct pmutab_preset) */
	const char *description;
	const char *formula; /* NULL if this CPU cannot count it */
	const char *note; /* how the formula is an approximation, or why there is none; or NULL */
};

/* What a name such as PAPI_L1_DCM means on the catalog's CPU. */
PMUTAB_API int pmutab_preset_lookup(struct pmutab_catalog *catalog, const char *name,
				    struct pmutab_preset *preset);

#ifdef __cplusplus
}
#endif

#endif /* PMUTAB_NAMES_H */
