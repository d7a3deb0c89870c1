/* SPDX-License-Identifier: LGPL-2.1-only */
/* Typed rows, and the one renderer that prints them as text, CSV or JSON Lines. */
#ifndef PT_ROWS_H
#define PT_ROWS_H

#include "base/strbuf.h"

enum pt_format {
	PT_FORMAT_TEXT,
	PT_FORMAT_CSV,
	PT_FORMAT_JSON,
};

/* @setting is the option or variable that @text came from. */
int pt_format_parse(const char *setting, const char *text, enum pt_format *format);

/* A command has one set of columns for all its kinds of row. Every row has the first, "kind". */
struct pt_column {
	const char *name;
	const char *heading; /* in text; NULL leaves the column out there */
	int decimals; /* of a pt_real() in text */
};

enum pt_cell_type {
	PT_CELL_ABSENT, /* not a field of this kind of row: left out of JSON */
	PT_CELL_NULL,
	PT_CELL_TEXT,
	PT_CELL_LIST,
	PT_CELL_BOOL,
	PT_CELL_UINT,
	PT_CELL_INT,
	PT_CELL_HEX,
	PT_CELL_REAL,
};

/* A row is an array of cells, one a column: { [NAME] = pt_text(name), ... } */
struct pt_cell {
	enum pt_cell_type type;
	union {
		const char *text;
		uint64_t u;
		int64_t i;
		double real;
	};
};

static inline struct pt_cell pt_null(void)
{
	return (struct pt_cell){ .type = PT_CELL_NULL };
}

/* NULL gives null. */
static inline struct pt_cell pt_text(const char *text)
{
	return (struct pt_cell){ .type = text ? PT_CELL_TEXT : PT_CELL_NULL, .text = text };
}

/* Items separated by semicolons; an array in JSON. */
static inline struct pt_cell pt_list(const char *items)
{
	return (struct pt_cell){ .type = PT_CELL_LIST, .text = items ?: "" };
}

static inline struct pt_cell pt_bool(bool value)
{
	return (struct pt_cell){ .type = PT_CELL_BOOL, .u = value };
}

static inline struct pt_cell pt_uint(uint64_t value)
{
	return (struct pt_cell){ .type = PT_CELL_UINT, .u = value };
}

static inline struct pt_cell pt_int(int64_t value)
{
	return (struct pt_cell){ .type = PT_CELL_INT, .i = value };
}

/* A code or an address: the string "0x1c7". */
static inline struct pt_cell pt_hex(uint64_t value)
{
	return (struct pt_cell){ .type = PT_CELL_HEX, .u = value };
}

/* NaN and the infinities give null. */
static inline struct pt_cell pt_real(double value)
{
	return (struct pt_cell){ .type = __builtin_isfinite(value) ? PT_CELL_REAL : PT_CELL_NULL,
				 .real = value };
}

/* For text and for pt_rows_add_varied(). Other CSV and JSON may have more. */
#define PT_MAX_COLUMNS 64
#define PT_COLUMN_BIT(column) (UINT64_C(1) << (column))
#define PT_EVERY_COLUMN UINT64_MAX

struct pt_rows {
	FILE *stream;
	enum pt_format format;
	const struct pt_column *columns;
	int nr_columns;
	bool hold; /* write only when flushed, so that a batch is one write */
	bool no_header;

	/* Private. */
	struct pt_strbuf buf;
	int err;
	uint64_t right_aligned, filled; /* a bit a column */
	int widths[PT_MAX_COLUMNS];
	struct pt_field *fields; /* a column each */
	size_t last_row; /* where it starts in @buf */
};

void pt_rows_init(struct pt_rows *rows, FILE *stream, enum pt_format format,
		  const struct pt_column *columns, int nr_columns);

/* Failures are kept for pt_rows_flush(). */
void pt_rows_add(struct pt_rows *rows, const struct pt_cell *cells);

/*
 * The same, and quicker, for a series of rows that differ only in the columns @varying. Its first
 * row is added with PT_EVERY_COLUMN. The texts must stay as they are until its last.
 */
void pt_rows_add_varied(struct pt_rows *rows, const struct pt_cell *cells, uint64_t varying);

/* In text, this prints the rows so far as one aligned table, without its empty columns. */
int pt_rows_flush(struct pt_rows *rows);

/* Flushes and frees. The stream stays open. */
int pt_rows_finish(struct pt_rows *rows);
/* Frees without writing. */
void pt_rows_free(struct pt_rows *rows);

#endif /* PT_ROWS_H */
