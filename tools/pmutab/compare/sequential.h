/* SPDX-License-Identifier: GPL-2.0-only */
/* A test of a limit that stays valid however often it is looked at. */
#ifndef PMUTAB_COMPARE_SEQUENTIAL_H
#define PMUTAB_COMPARE_SEQUENTIAL_H

/* How often commands that keep to every limit may fail, and one that breaks a limit may pass. */
#define GATE_RISK 0.01

/* From best to worst. */
enum gate {
	GATE_NONE,
	GATE_PASS,
	GATE_INCONCLUSIVE,
	GATE_FAIL,
};

/* The rounds in which a command was above a limit, and those in which it was not. */
struct rounds {
	int above, within;
};

/* The risk of a false failure is shared among @nr_gates. */
enum gate sequential_gate(struct rounds rounds, int nr_gates);

#endif
