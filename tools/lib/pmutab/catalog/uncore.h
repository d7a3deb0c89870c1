/* SPDX-License-Identifier: LGPL-2.1-only */
/* The events of PMUs outside the cores: those of the built-in lists, then any imported ones. */
#ifndef PT_UNCORE_H
#define PT_UNCORE_H

#include "catalog/catalog.h"

/* Strings are never NULL, and last as long as the catalog. */
struct pt_uncore_event {
	const char *name; /* in lower case */
	const char *family; /* the PMU's name without its instance number: "uncore_imc" */
	const char *terms; /* "event=0x4,umask=0xf" */
	const char *unit;
	double scale;
	bool imported, per_pkg;
	bool dropped; /* Linux no longer has it, and pt_uncore_for_each() leaves it out */
};

/*
 * Finds @name, in any letter case, among the events for @pmu. If @pmu is NULL, it looks among all
 * of the CPU model's, whether or not the machine has their PMUs.
 */
bool pt_uncore_find(struct pmutab_catalog *catalog, const struct pt_pmu *pmu, const char *name,
		    struct pt_uncore_event *event);

/*
 * Calls @visit for each event, until it gives other than 0. @pmu is the first PMU that has the
 * event, or NULL if this machine has none.
 */
int pt_uncore_for_each(struct pmutab_catalog *catalog,
		       int (*visit)(void *context, const struct pt_uncore_event *event,
				    struct pt_pmu *pmu),
		       void *context);

#endif /* PT_UNCORE_H */
