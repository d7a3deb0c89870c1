/* SPDX-License-Identifier: GPL-2.0-only */
/* An analysis in words and numbers: as text, as rows, and in the browser. */
#ifndef C2C_REPORT_REPORT_H
#define C2C_REPORT_REPORT_H

#include "base/rows.h"
#include "c2c/analysis/analysis.h"

struct report {
	struct analysis analysis;
	struct namer namer;
	struct data_namer data_namer;
	const char *path;
	bool stats_only;
	bool list_cpus;
};

/* Names and judges what analyse() has gathered. Set the namer's options first. */
void report_conclude(struct report *r);
void report_free(struct report *r);

/* All that is said about one line. It is made when the line is shown. */
struct description {
	const char *memory; /* the name of its mapping, or NULL */
	char *symbol; /* its variables, or NULL */
	char *type; /* the types of the rest of its data, or NULL */
	char *allocation; /* their sites, or NULL */
	char *evidence;
	char *fix; /* NULL unless some of the sharing is false */
};

void describe(struct report *r, const struct line *line, struct description *d);
void description_free(struct description *d);
const char *sharing_name(enum sharing sharing);
const char *doubt_reason(const struct analysis *a, enum doubt doubt);
const char *member_of(const struct line *line, const struct access *access);
char *describe_fix(const struct line *line, uint32_t line_size);
/* The line's share of the run, as a percentage. */
struct pt_cell share_of_run(const struct analysis *a, const struct line *line);

/* One member of the struct that a line is about. */
struct layout_member {
	const char *name;
	uint64_t offset, size;
	struct pt_strbuf writers, readers; /* threads, with semicolons between */
	uint64_t samples;
};

struct struct_layout {
	const char *type; /* or the variable that has it */
	uint64_t start, size; /* of the first such struct in the line */
	struct layout_member *members;
	size_t count;
};

/* It has no members if the line holds no struct of the user's. */
struct struct_layout lay_out_struct(const struct line *line);
void layout_free(struct struct_layout *layout);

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
