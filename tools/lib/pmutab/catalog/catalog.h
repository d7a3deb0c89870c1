/* SPDX-License-Identifier: LGPL-2.1-only */
/* A machine's PMUs, each core PMU paired with its table. Everything is read on demand. */
#ifndef PT_CATALOG_H
#define PT_CATALOG_H

#include "catalog/imported.h"
#include "catalog/pmu.h"
#include "catalog/table.h"

/* One kind of core. There is always at least one, even with neither PMU nor table. */
struct pt_core {
	const char *name; /* the PMU's; "cpu" or the table's if the machine has none */
	struct pt_pmu *pmu; /* NULL on most virtual machines */
	const char *cpuid; /* NULL if unknown */
	const struct pt_model *model; /* NULL for a CPU in no table */
	const struct pt_table *table;
	const char *caveat; /* why the table may be wrong for some of the PMU's CPUs, or NULL */
};

struct pmutab_catalog {
	const char *root; /* NULL for this machine */
	struct pt_arena arena;
	bool no_suggestions; /* spare the search when unknown names are expected */

	/* Private. */
	const char *forced_cpuid;
	const struct pt_model *forced_model;
	struct pt_model *user_list;
	struct pt_pmu *pmus;
	struct pt_core *cores;
	int nr_pmus, nr_cores;
	struct pt_imported *imported;
};

/* These give the number of items. */
int pt_catalog_pmus(struct pmutab_catalog *catalog, struct pt_pmu **pmus);
int pt_catalog_cores(struct pmutab_catalog *catalog, const struct pt_core **cores);

/* NULL if there is none. */
struct pt_pmu *pt_catalog_pmu(struct pmutab_catalog *catalog, const char *name);

/* @core may be NULL. */
bool pt_core_is_x86(const struct pt_core *core);

/* The reason that a core has no PMU. */
const char *pt_catalog_why_no_pmu(const struct pmutab_catalog *catalog);

/* What was imported for the first core's model. Gives -ENOENT if nothing was. */
int pt_catalog_imported(struct pmutab_catalog *catalog, const struct pt_imported **imported);

#endif /* PT_CATALOG_H */
