/* SPDX-License-Identifier: GPL-2.0-only */
/* An analysis in words and numbers: as text, as rows, and in the browser. */
#ifndef C2C_REPORT_REPORT_H
#define C2C_REPORT_REPORT_H

#include "base/rows.h"
#include "c2c/analysis/analysis.h"
#include "c2c/symbols/data.h"

struct report {
	struct analysis analysis;
	struct namer namer;
	const char *path;
	bool stats_only;
	bool list_cpus;
};

/* All that is said about one line. It is made when the line is shown. */
struct description {
	struct data_name at[2 * MAX_LINE_SIZE]; /* for the offsets that were sampled */
	const char *memory; /* the name of its mapping, or NULL */
	char *symbol; /* its variables, or NULL */
	char *evidence;
	char *fix; /* NULL for true sharing */
};

void describe(struct report *r, const struct line *line, struct description *d);
void description_free(struct description *d);
const char *sharing_name(const struct line *line);

/* What is the same for all of an access's samples. The rest is null. */
struct access_cells {
	struct pt_cell pid, tid, thread, ip, function, object, source;
	struct pt_cell latency[NR_LATENCIES];
};

struct access_cells describe_access(struct report *r, const struct access *access);
/* The caller frees the result. */
char *describe_chain(struct report *r, const struct access *access, const struct chain *chain,
		     const char *separator);
uint64_t dropped_samples(const struct analysis *a);

/* Null if there is no whole. */
static inline struct pt_cell percent_of(uint64_t part, uint64_t whole)
{
	return whole ? pt_real(100.0 * (double)part / (double)whole) : pt_null();
}

static inline struct pt_cell text_if_any(const char *text)
{
	return pt_text(text && *text ? text : NULL);
}

/* A failed write is left on the stream, for whoever closes it. */
void print_summary(struct report *r, FILE *out);
/* A heading, and one line of text for each cache line, in the order given or by rank. */
void print_line_table(struct report *r, const size_t *order, FILE *out);
void print_line(struct report *r, size_t index, FILE *out);
void print_text(struct report *r, FILE *out);

int print_rows(struct report *r, enum pt_format format, FILE *out);

/* Fails, having shown nothing, if the terminal cannot be driven. */
int browse(struct report *r);

#endif
