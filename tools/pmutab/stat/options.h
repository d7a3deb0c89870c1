/* SPDX-License-Identifier: GPL-2.0-only */
/* The command line of stat, which is perf's and a little more. */
#ifndef PMUTAB_OPTIONS_H
#define PMUTAB_OPTIONS_H

#include "common/cli.h"
#include "common/results.h"

/* Options whose order matters, or that need the catalog, are kept until all are read. */
struct selection {
	enum pmutab_item kind;
	const char *text;
};

enum toggle {
	TOGGLE_UNSET,
	TOGGLE_ON,
	TOGGLE_OFF,
};

struct stat_options {
	struct cli_options shared;
	char **command; /* NULL if there is none */
	bool help, record;
	char **report; /* the arguments of "stat report", from its name on; else NULL */

	/* What to count. */
	struct selection *selections;
	int nr_selections;
	int detail, topdown_level;
	bool regions;
	bool null_run, topdown, transactions, smi_cost;
	bool all_user, all_kernel, no_merge, hybrid_merge, no_thresholds;
	const char *cpu_type, *pmu_filter, *each_cgroup;
	unsigned int schedule; /* enum pmutab_request_flags */

	/* Where. */
	bool all_cpus, no_inherit;
	const char *cpus, *pids, *tids, *pin;

	/* When. Times are in milliseconds. */
	int runs; /* 0 is for ever */
	int interval, interval_count, timeout;
	int delay; /* -1 waits for --control */
	bool sync;
	const char *pre, *post, *control;

	/* How to print it. */
	enum pmutab_aggregation aggregation;
	const char *separator;
	enum toggle big_numbers, metric_only;
	bool perf_json, no_scale, per_core_by_thread, table, hide_zeros;
	bool interval_clear, summary, no_csv_summary;
	bool append, quiet;
	int verbose, log_fd;
};

int stat_parse_options(int argc, char **argv, struct stat_options *options);
int stat_help(void);

static inline enum results_style stat_style(const struct stat_options *options)
{
	if (options->shared.format != PT_FORMAT_TEXT)
		return RESULTS_ROWS;
	if (options->separator)
		return RESULTS_PERF_CSV;
	return options->perf_json ? RESULTS_PERF_JSON : RESULTS_TEXT;
}

#endif /* PMUTAB_OPTIONS_H */
