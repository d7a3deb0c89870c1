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
};

/* Gives the number of kinds, which is at least 1, and fills in the one at @index. */
PMUTAB_API int pmutab_core_lookup(struct pmutab_catalog *catalog, int index,
				  struct pmutab_core *core);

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
