/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads saved results a row at a time: pmutab's JSON and CSV, and the output of perf stat -x and -j.
 * A program that links this folder needs jansson.
 */
#ifndef PMUTAB_SAVED_H
#define PMUTAB_SAVED_H

#include <stdio.h>

#include "base/topology.h"
#include "plan/count.h"

#define SAVED_LINE_MAX (1 << 20)

/* Its strings last until the next row is read. */
struct saved_row {
	bool is_metric; /* only pmutab's own metrics are read; perf's have no names */
	bool from_perf;
	const char *name, *scope, *unit; /* never NULL; scopes are spelt as pmutab spells them */
	const char *cgroup, *note, *region; /* or NULL */
	/* Value, state and reason. Its times are 0 if unknown, and @whole is right only with no scale. */
	struct pt_count count;
	bool has_raw; /* the raw count was saved, and not worked back from the value */
	double time; /* the end of its interval; NaN for a whole run */
	uint64_t elapsed; /* nanoseconds; 0 if not saved */
	double utilized; /* the CPUs utilized that perf printed beside a clock; else 0 */
	double spread; /* of a mean, in %; else NaN */
	int run; /* from 1; 0 for a mean or the only run */
	int block; /* from 0; it goes up where another output was appended to the file */
	struct pt_location at;
	int nr_cpus; /* 0 if not saved */
	uint64_t calls;
};

struct saved_file;

/* "-" is standard input. Without @with_metrics, only counts are read. */
int saved_open(const char *path, bool with_metrics, struct saved_file **file);
/* The same for a stream, which the file then owns. */
int saved_open_stream(FILE *stream, const char *name, bool with_metrics, struct saved_file **file);
void saved_close(struct saved_file *file);

/* Gives 1 for a row and 0 at the end. A file with no row at all is an error. */
int saved_next(struct saved_file *file, struct saved_row *row);

/* The line of the last row. */
long saved_line(const struct saved_file *file);

/* Any other field of the last of pmutab's rows, or NULL. It lasts until the next call. */
const char *saved_field(struct saved_file *file, const char *column);

/* A warning about lines that were not counts, such as a workload's own output; or NULL. */
const char *saved_warning(struct saved_file *file);

#endif /* PMUTAB_SAVED_H */
