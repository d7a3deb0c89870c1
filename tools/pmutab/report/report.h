/* SPDX-License-Identifier: GPL-2.0-only */
/* pmutab report: what it was asked for, and its state while it reads. */
#ifndef PMUTAB_REPORT_H
#define PMUTAB_REPORT_H

#include "common/cli.h"
#include "common/results.h"
#include "plan/metric.h"
#include "ranks.h"
#include "sheet.h"

struct metric_request {
	int (*add)(struct pmutab_plan *plan, const char *argument);
	const char *argument;
};

struct report_options {
	struct cli_options shared;
	struct metric_request *metrics;
	int nr_metrics;
	bool topdown;
	int topdown_level;
	bool regroup; /* into @aggregation; else scopes stay as they were saved */
	enum pmutab_aggregation aggregation;
	bool sum, summary, no_merge, system_wide;
};

/* A sheet's series as a plan, and its places as scopes. Zeroed, it is empty. */
struct view {
	struct pmutab_plan plan;
	struct pmutab_rows *rows;
	struct pmutab_table *tally;
	enum pmutab_aggregation aggregation;

	/* Private. */
	int nr_series; /* of the sheet, when these were made */
	unsigned int turnover; /* likewise */
	int *event_of; /* by series; -1 if it has none */
	int *scope_of; /* by present place */
	double *spreads;
	struct pt_arena scopes_arena;
};

/* The rows of one interval or run, as they are read. */
struct frame {
	struct entry *entries;
	int nr_entries, capacity;
	double time;
	int run, block;
};

struct report {
	struct report_options options;
	struct pmutab_catalog *catalog;
	struct results results;
	bool several_files;

	/* Private. */
	const char *path;
	struct sheet sheet;
	struct view view;
	struct frame frame;
	struct ranks ranks;
	struct index notes;
	int nr_notes_told;
	int nr_outputs; /* whole runs of perf or pmutab so far */
	double last_time; /* of an interval in this output; else 0 */
	uint64_t intervals_elapsed; /* of those so far in this output */
	bool had_runs;
	uint64_t total_elapsed;
	bool has_totals, elapsed_unknown;
};

/* report.c */
int report_file(struct report *report, const char *path);
/* Prints what is still owed, unless @failed, and frees. */
int report_finish(struct report *report, bool failed);
/* Keeps a note for the user, who is told each once. */
int report_note(struct report *report, const char *note);

/* view.c. Brings the view up to date with the sheet, and evaluates it. */
int view_evaluate(struct report *report, uint64_t elapsed);
void view_free(struct view *view);
/* Whether the counts are of whole CPUs rather than of tasks, as far as can be told. */
bool counts_whole_cpus(const struct report *report);

#endif /* PMUTAB_REPORT_H */
