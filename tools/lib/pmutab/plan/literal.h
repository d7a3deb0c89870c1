/* SPDX-License-Identifier: LGPL-2.1-only */
/* What formulas may ask about the machine: #smt_on, #num_packages and so on. */
#ifndef PT_LITERAL_H
#define PT_LITERAL_H

#include "plan/plan.h"

#define PT_NR_LITERALS 11

/* Zeroed, nothing has been read yet. */
struct pt_literals {
	double values[PT_NR_LITERALS];
	bool read[PT_NR_LITERALS];
};

/* Whether @name, with its #, is a literal in any letter case. */
bool pt_is_literal(const char *name);

/* NaN if this machine does not say. */
double pt_literal(struct pt_plan *plan, struct pt_literals *cache, const char *name);

/* 1 if the CPU is @id, by perf's rules for its architecture; NaN if the CPU is not known. */
double pt_cpuid_is(struct pmutab_catalog *catalog, const char *id);

#endif /* PT_LITERAL_H */
