/* SPDX-License-Identifier: LGPL-2.1-only */
/* Finding a formula's event among those that a plan already has. */
#ifndef PT_RECORDED_H
#define PT_RECORDED_H

#include "plan/plan.h"

/* By its printed name, in any letter case. Like the next, it gives an index or -ENOENT. */
int pt_find_by_name(const struct pmutab_plan *plan, const char *name);

/* By any spelling, among events that may have been counted on another machine. */
int pt_find_recorded(struct pmutab_plan *plan, const char *text);

/* Parses a name that may well be unknown. Gives whether it is one event, which is kept in @arena. */
bool pt_try_event(struct pmutab_plan *plan, struct pt_arena *arena, const char *text,
		  struct pt_event *event);

/* Where the modifier letters of an event's name start, or its end if it has none. */
const char *pt_modifiers_of(const char *name);

#endif /* PT_RECORDED_H */
