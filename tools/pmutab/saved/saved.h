/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads saved results a row at a time: pmutab's JSON and CSV, and perf stat's in every form. */
#ifndef PMUTAB_SAVED_H
#define PMUTAB_SAVED_H

#include "base/topology.h"
#include "base/count.h"

#define SAVED_LINE_MAX (1 << 20)

/* What perf printed after the # beside a count. */
struct saved_ratio {
	const char *label; /* such as "insn per cycle"; NULL if there is none */
	double value;
	int decimals;
};

/* Its strings last until the next row is read. */
struct saved_row {
	bool is_metric; /* of perf's metrics, only the topdown shares are rows */
	bool from_perf;
	const char *name, *scope, *unit; /* never NULL; scopes are spelt as pmutab spells them */
	const char *cgroup, *note, *region; /* or NULL */
	/* Value, state and reason. Its times are 0 if unknown, and @whole is right only with no scale. */
	struct pmutab_count count;
	bool has_raw; /* the raw count was saved, and not worked back from the value */
	bool no_times; /* the times in @count give only the share of the time that was counted */
	bool whole_cpus; /* the file says that it counted CPUs, not a task */
	struct saved_ratio ratio;
	double time; /* the end of its interval; NaN for a whole run */
	uint64_t elapsed; /* nanoseconds; 0 if not saved */
	int elapsed_decimals; /* as seconds, if it was printed with fewer than nine; else 0 */
	double spread; /* of a mean, in %; else NaN */
	int run; /* from 1; 0 for a mean or the only run */
	int block; /* it goes up where another output was appended to the file */
	struct pmutab_location at;
	int nr_cpus; /* 0 if not saved */
	uint64_t calls;
};

struct saved_file;

/* "-" is standard input. Without @with_metrics, pmutab's own metric rows are passed over. */
int saved_open(const char *path, bool with_metrics, struct saved_file **opened);
void saved_close(struct saved_file *file);

/* Gives 1 for a row and 0 at the end. A file with no row at all is an error. */
int saved_next(struct saved_file *file, struct saved_row *row);

/* The line of the last row. */
long saved_line(const struct saved_file *file);

/* Any other field of the last of pmutab's rows, or NULL. */
const char *saved_field(struct saved_file *file, const char *column);

/* The CPU that counted, spelt as for --cpuid, if the file says; else NULL. */
const char *saved_cpuid(const struct saved_file *file);

/* Before the first row: keeps CPUs and threads apart, though perf stat record was to sum them. */
void saved_keep_scopes(struct saved_file *file);

/* A warning about lines that were not counts, such as a workload's own output; or NULL. */
const char *saved_warning(struct saved_file *file);

/* The CPUs utilized that perf printed beside a clock; else 0. */
double saved_utilized(const struct saved_row *row);
/* How far a ratio may lie from what perf printed for it. */
double saved_rounding(const struct saved_ratio *ratio);

#endif /* PMUTAB_SAVED_H */
