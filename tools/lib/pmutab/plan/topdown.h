/* SPDX-License-Identifier: LGPL-2.1-only */
/* The built-in topdown methods. */
#ifndef PT_TOPDOWN_H
#define PT_TOPDOWN_H

#include "plan/definition.h"

/* Appends the topdown metrics of each kind of core, in the order of their tree. */
int pt_topdown_definitions(struct pmutab_plan *plan, struct pt_definitions *definitions);

#endif /* PT_TOPDOWN_H */
