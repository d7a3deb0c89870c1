/* SPDX-License-Identifier: LGPL-2.1-only */
/* One PMU as sysfs describes it: its type, CPUs, format terms and named events. */
#ifndef PT_PMU_H
#define PT_PMU_H

#include "base/cpulist.h"
#include "base/sysroot.h"

/* config, config1, config2 and config3 */
#define PT_NR_CONFIGS 4

struct pt_pmu {
	const char *name;
	uint32_t type;
	bool core;
	bool system_wide; /* it has a cpumask, so it cannot follow a task */
	const struct pt_cpulist *cpus; /* NULL if it counts on every CPU */
	const char *problem; /* why nothing can be opened on it, or NULL */

	/* Private; read when first needed. */
	const char *root;
	struct pt_arena *arena;
	struct pt_term *terms;
	const char **event_names;
	int nr_terms, nr_event_names;
	bool has_metadata, common_events_read;
	uint64_t common_events[2]; /* of an Arm core: its PMCEID bits */
};

/* A file in events/, and those beside it. */
struct pt_alias {
	const char *name, *terms;
	const char *unit; /* or NULL */
	double scale;
	bool per_pkg, snapshot;
};

int pt_pmu_load(struct pt_arena *arena, const char *root, const char *name, struct pt_pmu *pmu);

/* Gives -ENOENT for a term that format/ lacks, and -ERANGE for a value too wide for it. */
int pt_pmu_set_term(struct pt_pmu *pmu, const char *term, uint64_t value, uint64_t *config);
bool pt_pmu_has_term(struct pt_pmu *pmu, const char *term);
/* The bits of config (@word 0), config1 and so on that some term covers. */
uint64_t pt_pmu_known_bits(struct pt_pmu *pmu, int word);

/* The names in events/, sorted without regard to case. Gives their number. */
int pt_pmu_event_names(struct pt_pmu *pmu, const char *const **names);
/* In any letter case. */
bool pt_pmu_has_event(struct pt_pmu *pmu, const char *name);
/* In any letter case. Gives -ENOENT, with no message, if there is none. */
int pt_pmu_alias(struct pt_pmu *pmu, const char *name, struct pt_alias *alias);

/* Whether @name, such as "uncore_imc" or "imc", means this PMU, such as uncore_imc_3. */
bool pt_pmu_matches(const struct pt_pmu *pmu, const char *name);

#endif /* PT_PMU_H */
