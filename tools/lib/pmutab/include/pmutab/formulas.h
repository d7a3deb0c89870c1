/* SPDX-License-Identifier: LGPL-2.1-only */
/* The presets and metrics that a catalog's CPU has, and what else is written for each model. */
#ifndef PMUTAB_FORMULAS_H
#define PMUTAB_FORMULAS_H

#include <pmutab/names.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A preset or a metric. It and its strings, which may be NULL, last for the call. */
struct pmutab_formula {
	size_t size;
	const char *name;
	const char *formula; /* NULL for a preset that this CPU cannot count */
	const char *source; /* "table" or "generic"; of a metric, "built-in" or "imported" */
	const char *pmu; /* the kind of core that a metric is for */
	const char *groups; /* parted by semicolons */
	const char *description;
	const char *note; /* how the formula is an approximation, or why there is none */
	const char *unlike_papi; /* how PAPI's own preset differs */
};

typedef int (*pmutab_formula_fn)(const struct pmutab_formula *formula, void *data);

/* Each calls @fn for every one. It stops when that gives other than 0, and gives that. */
PMUTAB_API int pmutab_list_presets(struct pmutab_catalog *catalog, pmutab_formula_fn fn,
				   void *data);
PMUTAB_API int pmutab_list_metrics(struct pmutab_catalog *catalog, pmutab_formula_fn fn,
				   void *data);

/*
 * From within @fn: gives 1 if the formula's events open on this machine, or 0 with the @reason.
 * Gives -ENODATA if nothing rules that out on another machine, which is not tried.
 */
PMUTAB_API int pmutab_formula_opens(const struct pmutab_formula *formula, const char **reason);

/*
 * Calls @fn with the model and the value, for each model that sets @setting, such as "llvm".
 * Those two strings are never freed.
 */
PMUTAB_API int pmutab_list_settings(const char *setting, pmutab_name_fn fn, void *data);

#ifdef __cplusplus
}
#endif

#endif /* PMUTAB_FORMULAS_H */
