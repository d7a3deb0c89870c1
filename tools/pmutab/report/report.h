/* SPDX-License-Identifier: GPL-2.0-only */
/* pmutab report: what it was asked for, and its state while it reads. */
#ifndef PMUTAB_REPORT_H
#define PMUTAB_REPORT_H

#include "common/cli.h"
#include "common/regions.h"
#include "counts.h"

struct report_item {
	enum pmutab_item kind;
	const char *text;
};

struct report_options {
	struct cli_options shared;
	struct report_item *items; /* metrics and their definitions */
	int nr_items;
	const char *topdown; /* its level, or NULL */
	bool regroup; /* into @aggregation; else scopes stay as they were saved */
	enum pmutab_aggregation aggregation;
	bool presets, sum, summary, no_merge, system_wide;
};

/* The plan and the rows that the counts go into. Zeroed, it is empty. */
struct evaluation {
	struct pmutab_plan *plan;
	struct pmutab_rows *rows;
	struct pmutab_table *table;
	enum pmutab_aggregation aggregation;
	int *column_of; /* the plan's event, by saved event; -1 if it has none */

	/* Private. The first three are what these were made for. */
	int nr_events;
	unsigned int turnover;
	bool time_is_rough;
	struct pmutab_scope *scopes;
	int *scope_of; /* by present scope */
	double *spreads;
	struct pt_arena arena;
};

/* The rows of one interval or run, as they are read. */
struct frame {
	struct saved_count *entries;
	int nr_entries, capacity;
	double time;
	int run, block;
	uint64_t elapsed; /* 0 if it was not saved */
	int elapsed_decimals;
	bool whole_cpus, has_ratios;
	double usual_length; /* of the run's intervals, if those before this one are lost; else 0 */
};

/* An elapsed time, in nanoseconds. */
struct elapsed {
	uint64_t time; /* 0 if it cannot be had */
	double step; /* of its last digit that is known; 0 if all are */
	int utilized_decimals; /* that CPUs utilized has, if the time is an estimate; else 0 */
};

struct report {
	struct report_options options;
	struct pmutab_catalog *catalog;
	struct results results;
	bool several_files;

	/* Private. */
	const char *path;
	struct counts counts;
	struct evaluation evaluation;
	struct frame frame, first; /* the second is held back, if it has entries */
	struct region_set regions;
	bool has_region_rows;
	struct pt_pool notes, differences;
	struct pt_arena arena;
	int nr_notes_told;
	int nr_outputs; /* whole runs of perf or pmutab so far */
	double last_time; /* of an interval in this output; else 0 */
	uint64_t intervals_elapsed; /* of those so far in this output */
	bool had_runs;
	struct elapsed total_elapsed;
	bool has_totals, elapsed_unknown, no_times;
};

/* report.c */
int report_file(struct report *report, const char *path);
/* Prints what is still owed, unless @failed, and frees. */
int report_finish(struct report *report, bool failed);
/* Keeps a note for the user, who is told each once. */
int report_note(struct report *report, const char *note);

/* evaluate.c. Makes a request with the options' metrics, to which saved events are to be added. */
int report_request(const struct report *report, struct pmutab_request **request);
/* Brings the plan and the rows up to date with the counts, and evaluates them. */
int report_evaluate(struct report *report, uint64_t elapsed, bool time_is_rough);
void evaluation_free(struct evaluation *evaluation);
/* Whether the counts are of whole CPUs rather than of tasks, as far as can be told. */
bool counts_whole_cpus(const struct report *report);

/* ranks.c. Keeps a region's row, and gives 1 or an error. They are printed after the last file. */
int ranks_take(struct report *report, struct saved_file *file, const struct saved_row *row);
int ranks_print(struct report *report);

/* printed.c. Leaves a note for each ratio that perf printed otherwise. */
int check_printed_ratios(struct report *report);

#endif /* PMUTAB_REPORT_H */
