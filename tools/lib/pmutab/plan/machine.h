/* SPDX-License-Identifier: LGPL-2.1-only */
/* What formulas may ask about the machine: #smt_on, #num_packages and so on. */
#ifndef PT_MACHINE_H
#define PT_MACHINE_H

#include "plan/plan.h"

#define PT_NR_MACHINE_CONSTANTS 11

/* Zeroed, nothing has been read yet. */
struct pt_machine {
	double values[PT_NR_MACHINE_CONSTANTS];
	bool read[PT_NR_MACHINE_CONSTANTS];
};

/* Whether @name, with its #, is a machine constant in any letter case. */
bool pt_is_machine_constant(const char *name);

/* NaN if this machine does not say. */
double pt_machine_constant(struct pmutab_plan *plan, struct pt_machine *cache, const char *name);

/* 1 if the CPU is @id, by perf's rules for its architecture; NaN if the CPU is not known. */
double pt_cpuid_is(struct pmutab_catalog *catalog, const char *id);

#endif /* PT_MACHINE_H */
