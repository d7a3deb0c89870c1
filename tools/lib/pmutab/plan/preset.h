/* SPDX-License-Identifier: LGPL-2.1-only */
/* PAPI's preset names, as formulas over each CPU's own events. */
#ifndef PT_PRESET_H
#define PT_PRESET_H

#include "plan/metric.h"

struct pt_preset {
	const char *name; /* PAPI_L1_DCM */
	const char *formula; /* NULL if this CPU cannot count it */
	const char *note; /* how it is an approximation, or why it is absent; else NULL */
	const char *description;
	const char *differs; /* how PAPI's own preset for this CPU differs, or NULL */
	/* A formula for the cycles of the kinds of core that cannot count it, or NULL. */
	const char *uncounted;
	bool generic; /* it was not written for this CPU, whose driver may lack its events */
};

/* Looks @name up in any letter case. Gives -ENOENT if it is not one of the preset names. */
int pt_preset_find(struct pmutab_catalog *catalog, struct pt_arena *arena, const char *name,
		   struct pt_preset *preset);

/* The same for one kind of core alone, unless @core is NULL. */
int pt_preset_find_on(struct pmutab_catalog *catalog, struct pt_arena *arena, const char *name,
		      const struct pt_core *core, struct pt_preset *preset);

/*
 * Adds the preset's events to the plan, hidden, with the modifier letters @suffix. The metric
 * itself is not added. It is suspect if some of the work was on cores that cannot count it.
 */
int pt_preset_bind(struct pmutab_plan *plan, const struct pt_preset *preset, const char *suffix,
		   struct pt_metric **metric);

/* The names in alphabetical order; NULL past the last. */
const char *pt_preset_name(int index);

#endif /* PT_PRESET_H */
