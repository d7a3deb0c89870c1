/* SPDX-License-Identifier: LGPL-2.1-only */
/* Binding the names in a formula to a plan's events. */
#ifndef PT_BIND_H
#define PT_BIND_H

#include "plan/event_kind.h"
#include "plan/machine.h"
#include "plan/program.h"

/* What the formulas of one plan share. */
struct pt_formulas {
	struct pt_machine machine;
	struct pt_alias_codes alias_codes;
	/*
	 * The plan's events were counted earlier, perhaps elsewhere. Formulas find them by name as
	 * well as by encoding, and any other event has no value.
	 */
	bool recorded;
	struct pt_user_metric *user_metrics; /* the last defined comes first */
	const struct pt_definitions *definitions;
};

/* Made when first needed; NULL if that fails. */
struct pt_formulas *pt_plan_formulas(struct pmutab_plan *plan);

struct pt_binding {
	struct pmutab_plan *plan;
	const char *suffix; /* modifier letters for every event; may be NULL */
	const char *core; /* the PMU of a hybrid CPU that core events are counted on, or NULL */
	int index; /* what ? stands for */
	bool hidden; /* whether the events that it adds are */
	bool lenient; /* an unknown event has no value, and is no error */
	/* The formula that a name stands for, or NULL. The function may be NULL too. */
	const char *(*definition)(struct pt_binding *binding, const char *name);
};

/* Makes a metric with a name and no unit, and does not add it to the plan. */
int pt_bind(struct pt_binding *binding, const char *name, const char *const formulas[PT_NR_ROOTS],
	    struct pt_metric **metric, struct pt_program **program);

/* Whether @name parses as an event, or is the name of one in the plan. */
bool pt_plan_knows_event(struct pmutab_plan *plan, const char *name);

/* What has_event(@name) gives. */
bool pt_has_event(const struct pt_binding *binding, const char *name);

#endif /* PT_BIND_H */
