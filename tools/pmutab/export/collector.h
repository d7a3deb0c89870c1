/* SPDX-License-Identifier: GPL-2.0-only */
/* Counters on every CPU and cgroup as they come and go, and totals that only grow. */
#ifndef PMUTAB_EXPORT_COLLECTOR_H
#define PMUTAB_EXPORT_COLLECTOR_H

#include <pmutab/session.h>

#include "base/count.h"
#include "base/cpulist.h"
#include "cgroups.h"

/* What one set of labels stands for: a CPU, a cgroup, or a cgroup on one CPU. */
struct account {
	int cpu; /* or -1 */
	bool live; /* it was counted in the last collection */
	struct pmutab_count *totals; /* by event; no sources until it has counted */
	struct pmutab_metric_value *metrics; /* since the collection before */
	struct source *uncore; /* opened on its CPU, and counting wherever it is now */
	bool lacks_uncore; /* its CPU is in no uncore PMU's mask */
};

/* Whether the event's total is still being added to. */
bool account_counts(const struct account *account, const struct pmutab_plan_event *event);

/* The whole machine, or one cgroup. */
struct subject {
	const char *cgroup; /* or NULL */
	struct account *accounts; /* one for each of the collector's CPUs, or one in all */
	int nr_accounts;

	/* Private. */
	ino_t inode;
	struct source **sources; /* likewise by CPU */
	int nr_sources;
	struct pt_arena arena;
};

struct collector {
	/* The caller fills these in. */
	const struct pmutab_plan *plan;
	const struct pt_cpulist *only_cpus; /* or NULL */
	struct cgroup_finder *finder; /* or NULL */
	bool per_cpu;
	bool frozen; /* open nothing more */
	int spare_descriptors;

	struct subject **subjects;
	int nr_subjects;
	int nr_unopened; /* pairs of a subject and a CPU that should be counted and are not */

	/* Private. */
	int *cpus; /* all that were ever online, in order of appearance */
	int nr_cpus;
	const struct pmutab_plan_info *info;
	struct pmutab_rows *part, *whole;
	uint64_t collected;
	char *last_complaint;
};

/* Opens what is there now, and fails if any of it cannot be opened. */
int collector_start(struct collector *collector);
/* Reads all counters, and catches up with the machine's CPUs and cgroups. */
int collector_update(struct collector *collector);
void collector_free(struct collector *collector);

#endif /* PMUTAB_EXPORT_COLLECTOR_H */
