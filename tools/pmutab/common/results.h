/* SPDX-License-Identifier: GPL-2.0-only */
/* Printing results: in perf stat's three layouts, or as rows. */
#ifndef PMUTAB_RESULTS_H
#define PMUTAB_RESULTS_H

#include <sys/resource.h>

#include "common/html.h"
#include "common/metric_style.h"
#include "base/arena.h"
#include "base/result_rows.h"

/* What "stat record" writes, and "report" reads, if no file is named. */
#define DEFAULT_RECORDING "pmutab-stat.jsonl"

/* What starts the last field of a region's line under -x. */
#define REGION_FIELD "region="

enum results_style {
	RESULTS_TEXT,
	RESULTS_PERF_CSV, /* -x */
	RESULTS_PERF_JSON, /* -j */
	RESULTS_ROWS, /* --format csv or json */
};

/* Set the public fields, zero the rest, and call results_start(). */
struct results {
	FILE *stream; /* if it is unbuffered, each results_print() is one write */
	enum results_style style;
	enum pt_format format; /* of RESULTS_ROWS */
	const char *separator; /* of RESULTS_PERF_CSV */
	enum pmutab_aggregation aggregation;
	bool not_live; /* nobody reads along, so an interval need not be one write */
	bool metric_only;
	bool no_grouping; /* of thousands */
	bool clear_screen; /* before each interval */
	bool summary_prefix; /* "summary" where intervals have their time */
	bool skip_zeros; /* of threads that did not run */
	bool hide_zeros; /* but not the events that are unsupported */
	int utilized_decimals; /* the most that CPUs utilized is known to; 0 if it is exact */
	bool per_core_by_thread; /* percore events are labelled by CPU */
	struct html_page page; /* if it is open, it gets every row too, and is written at the end */

	/* Private. */
	bool page_has_rows;
	struct pt_rows rows;
	struct pt_strbuf buf;
	struct pt_arena arena;
	bool colour;
	const char *decimal_point, *thousands, *grouping;
	struct footnote *footnotes;
	int nr_footnotes, nr_explained;
	int nr_intervals, unit_width;
	bool has_cgroups, has_tree, has_headroom;
	const char *region; /* of the table being printed, or NULL */
	int *chains, chains_size;
	struct metric_style *styles; /* of the metrics being printed */
	int styles_size;
	struct pt_strbuf label;
	char line_start[64]; /* the same on every line of a table */
	size_t line_start_len;
};

/* What perf prints under the counts. */
struct results_times {
	double elapsed; /* seconds; the mean of several runs */
	double error; /* its standard error */
	int nr_runs;
	const double *table; /* each run's seconds, to list them; or NULL */
	const struct rusage *usage; /* or NULL */
	int unknown_digits; /* of the nanoseconds of @elapsed */
};

void results_start(struct results *results);
/* The first number does this. It is slow enough to be worth doing earlier, in idle time. */
void results_read_locale(struct results *results);

/* These two are for a whole run, and add something only to text. @title comes with its quotes. */
void results_header(struct results *results, const char *title, int nr_runs);
void results_footer(struct results *results, const struct results_times *times);

/*
 * Adds an evaluated table. It is written at once if it is an interval, and otherwise by
 * results_flush(). @common is as for pt_result_rows().
 */
int results_print(struct results *results, const struct pmutab_table *table,
		  const struct pt_cell *common);

/* The part of that which goes to an open page, for a table that is printed in another way. */
int results_add_to_page(struct results *results, const struct pmutab_table *table,
			const struct pt_cell *common);

/* In text, adds the footnotes that are still owed. Then writes. */
int results_flush(struct results *results);

/* Tells the user something: under text, on standard error if the results go elsewhere, or not. */
void results_note(struct results *results, const char *note);

/* Flushes and frees. The stream stays open. */
int results_finish(struct results *results);

#endif /* PMUTAB_RESULTS_H */
