/* SPDX-License-Identifier: GPL-2.0-only */
/* What each run of each command gave. */
#ifndef PMUTAB_COMPARE_RESULTS_H
#define PMUTAB_COMPARE_RESULTS_H

#include "base/arena.h"

#define MAX_COMMANDS 64
#define MAX_RUNS 100000
#define MAX_QUANTITIES 4096

#define NOT_INTERLEAVED \
	"saved runs are not interleaved, so drift in the machine looks like a change; for a gate on time, let compare run the commands"

/* One quantity's values for one command. */
struct series {
	double *values;
	int nr_values;
	int last_run;
	double latest; /* of that run; NaN if it gave none */
	int nr_missing; /* runs that gave no value */
	enum pmutab_state state; /* the least trustworthy among the values */
	const char *reason;
	enum pmutab_state missing_state;
	const char *missing_reason;
};

/* A count or a metric. */
struct quantity {
	const char *name;
	const char *unit;
	struct series *series; /* by command */
};

struct results {
	char *const *commands; /* or files; the first is the base */
	int nr_commands;
	bool interleaved;
	struct quantity *quantities;
	int nr_quantities;
	int latest; /* the quantity added to last; every run repeats their order */
	struct pt_arena arena;
};

/*
 * Takes the name, unit, value, state and reason. A name that comes twice in one @run counts once.
 * Runs go from 1; 0 is a run of its own each time.
 */
int results_add(struct results *results, int command, int run, const struct pmutab_value *value);
/* Sorts each series, once all is added. */
void results_sort(struct results *results);
void results_release(struct results *results);

#endif
