/* SPDX-License-Identifier: GPL-2.0-only */
/* The limits of --fail-above, and whether each command keeps to them. */
#ifndef PMUTAB_COMPARE_GATE_H
#define PMUTAB_COMPARE_GATE_H

#include "judge.h"

struct limit {
	const char *name;
	double percent;
	struct rounds rounds[MAX_COMMANDS];
};

struct limits {
	struct limit *items;
	int nr;
	bool sequential; /* rounds are added until all are decided */
};

/* Takes NAME=PERCENT, and cuts it up. */
int limits_add(struct limits *limits, char *text);

/* Fails, with a message that lists the names, if a limit is on nothing that has been measured. */
int limits_check_names(const struct limits *limits, const struct results *results);

/* Takes in the round that has just ended. Gives whether more rounds could tell any more. */
bool limits_add_round(struct limits *limits, const struct results *results);

/* Sets the gate of each row that has a limit. */
int limits_judge(const struct limits *limits, const struct results *results, struct table *table);

/* Tells of the rows that did not pass, and gives how many failed. Fails if one has no interval. */
int limits_tell(const struct limits *limits, const struct results *results,
		const struct table *table);

#endif
