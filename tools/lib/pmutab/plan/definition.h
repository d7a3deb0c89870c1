/* SPDX-License-Identifier: LGPL-2.1-only */
/* The metrics that can be asked for by name. */
#ifndef PT_DEFINITION_H
#define PT_DEFINITION_H

#include "plan/bind.h"

/* Of two metrics with one name, the earlier kind wins. */
enum pt_origin {
	PT_USER,
	PT_IMPORTED,
	PT_BUILT_IN,
};

struct pt_definition {
	struct pt_imported_metric metric; /* all but the name and formula may be NULL */
	enum pt_origin origin;
	bool part; /* only there for other formulas to name */

	/* Of a built-in metric. */
	const char *note; /* how it is an approximation, or NULL */
	const char *sample; /* the event that finds the code behind it, or NULL */
	int level; /* in the topdown tree, or 0 */
	int usual_level; /* where that tree stops unless more is asked for */
	bool more_is_better;
};

struct pt_definitions {
	struct pt_definition *items;
	int nr;
};

/* All but the user's that apply to the plan's machine, by origin. They last as long as the plan. */
int pt_plan_definitions(struct pmutab_plan *plan, const struct pt_definitions **definitions);

/*
 * Adds a metric and its events to the plan, unless it is there: one metric for each chip if it has
 * a ?, and for each kind of core if it needs that. @suffix holds modifier letters, or is NULL.
 */
int pt_plan_add_definition(struct pmutab_plan *plan, const struct pt_definition *definition,
			   const char *suffix, bool no_group);

/* What that needs before and after it binds a metric. @formulas is indexed by enum pt_root. */
int pt_definition_formulas(struct pmutab_plan *plan, const struct pt_definition *definition,
			   const char **formulas);
void pt_definition_describe(const struct pt_definition *definition, struct pt_metric *metric,
			    struct pt_program *program);

/* An item of the list in struct pt_formulas. */
struct pt_user_metric {
	struct pt_definition definition;
	struct pt_user_metric *next;
};

const struct pt_definition *pt_find_user_metric(const struct pmutab_plan *plan, const char *name);

#endif /* PT_DEFINITION_H */
