/* SPDX-License-Identifier: GPL-2.0-only */
/* What the readers of each format share. */
#ifndef PMUTAB_SAVED_READER_H
#define PMUTAB_SAVED_READER_H

#include <math.h>

#include "base/text.h"
#include "base/result_rows.h"
#include "saved.h"

#define MAX_FIELDS 256
#define SEPARATOR_MAX 16
#define MAX_SHARES 16
#define MAX_MARKS 3
#define DIGITS "0123456789"
#define PERF_START "# started on"
/* perf prints the time of an interval with this many decimals, and nothing else. */
#define TIME_DECIMALS 9

/* What stands for the enabled time where only a percentage with two decimals was saved. */
#define WHOLE_TIME 10000

static const struct saved_row empty_row = {
	.scope = "all",
	.unit = "",
	.time = NAN,
	.spread = NAN,
	.at = PT_NOWHERE,
};

/* What a reader made of a line. Errors are negative. */
enum line_kind {
	LINE_FOREIGN, /* not this format */
	LINE_TAKEN, /* this format, but it gives no row yet */
	LINE_ROW, /* a row with no name holds only a ratio, or the heading of some */
	LINE_AGAIN, /* it comes after the held rows, and is to be read again once they are out */
};

/* A line cut at its separators, or the members of a JSON object. The texts are in @copy. */
struct fields {
	char *texts[MAX_FIELDS]; /* NULL for JSON's null */
	char *keys[MAX_FIELDS];
	int nr;
	bool is_json;
	bool unclosed; /* the line ends inside quotes or braces */
	struct pt_strbuf copy;
};

/* A number as it was saved, so that no bit of a count is lost. */
struct number {
	double real;
	uint64_t whole; /* the nearest */
	int decimals;
};

/* A row that waits for what later lines say about it. */
struct held_row {
	struct saved_row row;
	long line_number;

	/* Of a line of text. */
	const char *value; /* as it was printed */
	double percent; /* of the time that it ran; NaN if that is not shown */
	int marks[MAX_MARKS]; /* pmutab's footnotes */
	bool weak; /* another program might have printed it */
	bool continues; /* it is a further ratio of the line above */
	bool is_cut, is_old_csv;
};

/* One output in perf's text layout, as far as it has been read. */
struct text_output {
	bool titled, ended, commented, whole_cpus, repeated;
	struct number elapsed;
	size_t ratio_column;
};

struct footnote_text {
	enum pmutab_state state;
	const char *text;
};

struct stored_line {
	const char *text, *group;
	long number, ordinal; /* the second is among counts, from 1; 0 for another line */
	double run, time;
};

struct saved_file {
	int fd;
	const char *name;
	bool with_metrics;
	long nr_rows, row_line;
	int block;
	long nr_skipped, first_skipped;
	const char *hint; /* what the skipped lines look like */
	bool torn; /* an interval's line was skipped, and its rest may still come */
	char message[512];

	/* lines.c */
	struct pt_strbuf input;
	size_t consumed;
	bool at_end, after_return;
	char *line;
	long line_number;
	bool unended; /* the line is the last, and has no line end */
	bool again;
	struct stored_line *stored; /* these come before the rest of the input */
	int nr_stored, next_stored;
	struct pt_arena stored_arena;

	struct held_row *held;
	int nr_held, next_held;
	bool releasing;
	struct pt_arena held_arena;

	struct fields fields;
	int last_nr_fields;
	char separator[SEPARATOR_MAX];
	struct fields header; /* of pmutab's CSV; empty before it */
	int places[2][PT_NR_RESULT_COLUMNS]; /* of pmutab's columns in CSV and in JSON, or -1 */
	struct pt_strbuf scope, event, cgroup, region, clean;

	/* text.c */
	struct text_output text;
	char decimal_mark; /* 0 until a number shows it */
	double last_time;
	struct footnote_text *footnotes;
	int nr_footnotes;
	struct pt_arena arena;

	/* shares.c */
	struct saved_row owed; /* the last count, if a share was printed beside it */
	struct pmutab_count share_count; /* whose state a share takes */
	char share_pmu[32], share_name[128];
	unsigned int shares_seen;
	const char *columns[MAX_SHARES];
	int nr_columns;

	struct stat_recording *recording;
};

static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline size_t count_digits(const char *text)
{
	size_t nr = 0;

	while (is_digit(text[nr]))
		nr++;
	return nr;
}

static inline bool is_digits(const char *text)
{
	return *text && !text[count_digits(text)];
}

static inline uint64_t nearest_whole(double real)
{
	return real >= 0x1p64 ? UINT64_MAX : real >= 0 ? (uint64_t)(real + 0.5) : 0;
}

static inline void set_number(struct number *number, double real)
{
	number->real = real;
	number->whole = nearest_whole(real);
	number->decimals = 0;
}

/* lines.c. Each gives 0 at the end of the file. */
int read_input(struct saved_file *file);
int next_line(struct saved_file *file);

/* saved.c. Copies the row and its strings. Gives NULL if there is no room. */
struct held_row *hold_row(struct saved_file *file, const struct saved_row *row);
/* Whether a row with no time is the rest of a skipped interval line. It clears the torn flag. */
bool is_rest_of_torn_line(struct saved_file *file, const struct saved_row *row);

/* fields.c. Takes RFC 4180 quotes off, and the spaces around a field that has none. */
int split_fields(struct fields *fields, const char *line, const char *separator);
/* With a decimal point or comma, and digits grouped or not. Leaves no message. */
bool parse_number(const char *text, struct number *number);
/* Whether a reader could take @text, such as 1,234, for a number a thousand times another. */
bool is_ambiguous(const char *text);
/* Sets the scope, and as much of the location as a label such as CPU3 or S0-D0-C1 gives. */
bool set_scope(struct saved_file *file, const char *label, struct saved_row *row);

/* json.c. Gives the length of the object that starts @line, or 0 if it is none. */
int split_json(struct fields *fields, const char *line);
const char *json_member(const struct fields *fields, const char *key);

/* perf_count.c. @placeholder is such as <not counted>, or NULL. @running is 0 if unknown. */
void set_perf_count(struct saved_row *row, const char *placeholder, struct number *value,
		    uint64_t running, double percent);
int parse_perf_count(struct saved_row *row, const char *value, uint64_t running, double percent);
void set_ratio(struct saved_row *row, const char *value, const char *label);

/* shares.c. Turns a row's ratio into a row of its own, if it is a topdown share. */
bool make_share(struct saved_file *file, struct saved_row *row);
bool is_share(const char *label);
bool is_share_heading(const char *label);
/* Whether the line names the columns of a table of shares, which it then keeps. */
bool read_share_columns(struct saved_file *file, const char *line);

/* These give an enum line_kind. Each empties @row before use: another may have half filled it. */
int read_own_header(struct saved_file *file, const char *line);
int read_own_row(struct saved_file *file, struct saved_row *row);
int read_perf_csv(struct saved_file *file, char *line, struct saved_row *row);
int read_perf_json(struct saved_file *file, struct saved_row *row);
int read_text(struct saved_file *file, const char *raw);
int read_old_csv(struct saved_file *file, const char *line);

/* own.c */
const char *own_text(const struct saved_file *file, enum pt_result_column column);
bool is_own_header(struct saved_file *file, const char *line);
/* order.c. Reads the rows after a header ahead, and puts them back in order. */
int restore_order(struct saved_file *file);

/* text.c. Completes the held rows. With @drop_weak, what follows shows that some are no counts. */
int finish_text(struct saved_file *file, bool drop_weak);
void skip_line(struct saved_file *file, long number);

/* recording.c, for the files of perf stat record. */
int recording_start(struct saved_file *file);
/* Holds the rows of the next interval. Gives 0 at the end. */
int recording_next(struct saved_file *file);
void recording_free(struct stat_recording *recording);

#endif /* PMUTAB_SAVED_READER_H */
