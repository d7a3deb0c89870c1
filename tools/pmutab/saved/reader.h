/* SPDX-License-Identifier: GPL-2.0-only */
/* What the readers of each format share. */
#ifndef PMUTAB_SAVED_READER_H
#define PMUTAB_SAVED_READER_H

#include <jansson.h>

#include "plan/tally.h"
#include "saved.h"

#define MAX_FIELDS 256
#define SEPARATOR_MAX 16

/* What a reader made of a line. Errors are negative. */
enum line_kind {
	LINE_FOREIGN, /* not this format */
	LINE_IGNORED, /* this format, but no row that is wanted */
	LINE_ROW,
};

/* A line cut at its separators. The texts are in @copy. */
struct fields {
	char *texts[MAX_FIELDS];
	int nr;
	bool unclosed; /* the line ends inside quotes */
	struct pt_strbuf copy;
};

/* A number as it was saved, so that no bit of a count is lost. */
struct number {
	double real;
	uint64_t whole; /* the nearest */
	bool is_whole;
};

struct saved_file {
	FILE *stream;
	const char *name;
	bool with_metrics;
	struct pt_strbuf line;
	long line_number, nr_rows;
	int block;
	long nr_skipped, first_skipped;
	const char *hint; /* what the skipped lines look like */
	char message[512];

	json_t *object; /* the last line, if it was JSON */
	struct fields fields;
	char separator[SEPARATOR_MAX];
	struct fields header; /* of pmutab's CSV; empty before it */
	int places[PT_NR_RESULT_COLUMNS]; /* of its columns in the header, or -1 */
	struct pt_strbuf scope, event, cgroup, region;
};

/* Appends the next line to the current one. Gives 0 at the end of the file. */
int read_more(struct saved_file *file);

/* Takes RFC 4180 quotes off, and the spaces around a field that has none. */
int split_fields(struct fields *fields, const char *line, const char *separator);

/* With a decimal point or comma, and digits grouped or not. Leaves no message. */
bool parse_number(const char *text, struct number *number);
struct number number_of(double real);
/* Whether a reader could take @text, such as 1,234, for a number a thousand times another. */
bool is_ambiguous(const char *text);

/* Sets the scope, and as much of the location as a label such as CPU3 or S0-D0-C1 gives. */
void set_scope(struct saved_file *file, const char *label, struct saved_row *row);

/* Each gives an enum line_kind. */
int read_own_header(struct saved_file *file, const char *line);
int read_own_csv(struct saved_file *file, const char *line, struct saved_row *row);
/* From the JSON object, or else the fields, of the current line. */
int read_own_row(struct saved_file *file, struct saved_row *row);
int read_perf_csv(struct saved_file *file, char *line, struct saved_row *row);
int read_perf_json(struct saved_file *file, struct saved_row *row);

#endif /* PMUTAB_SAVED_READER_H */
