/* SPDX-License-Identifier: GPL-2.0-only */
/* Running the commands and counting them. */
#ifndef PMUTAB_COMPARE_RUNNER_H
#define PMUTAB_COMPARE_RUNNER_H

#include "gate.h"

struct run_options {
	const char *events; /* with neither these nor metrics, the usual ones that count here */
	const char *metrics;
	const struct pmutab_catalog_opts *catalog;
	char *prepare;
	int runs;
	int max_runs; /* to decide the limits; or 0 */
	int warmups;
	int seed; /* negative for any */
	bool no_shell;
	bool show_output;
	struct limits *limits;
};

int run_commands(const struct run_options *options, struct results *results);

#endif
