// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "base/escape.h"
#include "print.h"

/* The drawing has this many characters on each side of a ratio of 1. */
#define HALF_WIDTH 12
/* And spans at least 1% each way. */
#define LEAST_REACH 0.01

enum column {
	KIND,
	NAME,
	COMMAND,
	INDEX,
	BASE,
	BASE_MEDIAN,
	MEDIAN,
	UNIT,
	RATIO,
	LOW,
	HIGH,
	VERDICT,
	FIRM,
	BASE_RUNS,
	RUNS,
	OUTLIERS,
	STATE,
	REASON,
	/* The rest are for text alone. */
	NR_FIELDS,
	DRAWING = NR_FIELDS,
	REMARK,
	NR_COLUMNS
};

static const struct pt_column columns[NR_COLUMNS] = {
	[KIND] = { "kind" },
	[NAME] = { "name", "name" },
	[COMMAND] = { "command" },
	[INDEX] = { "index" },
	[BASE] = { "base" },
	[BASE_MEDIAN] = { "base_median", "base", 3 },
	[MEDIAN] = { "median", "this", 3 },
	[UNIT] = { "unit", "unit" },
	[RATIO] = { "ratio", "ratio", 3 },
	[LOW] = { "low", "low", 3 },
	[HIGH] = { "high", "high", 3 },
	[VERDICT] = { "verdict", "verdict" },
	[FIRM] = { "firm" },
	[BASE_RUNS] = { "base_runs" },
	[RUNS] = { "runs" },
	[OUTLIERS] = { "outliers" },
	[STATE] = { "state" },
	[REASON] = { "reason" },
	[DRAWING] = { "drawing", "95% interval" },
	[REMARK] = { "remark", "" },
};

static const char *const verdict_names[] = {
	[VERDICT_UNRESOLVED] = "unresolved",
	[VERDICT_LOWER] = "lower",
	[VERDICT_HIGHER] = "higher",
};

static void fill_fields(const struct results *results, const struct comparison *row,
			struct pt_cell *cells)
{
	cells[KIND] = pt_text("comparison");
	cells[NAME] = pt_text(row->quantity->name);
	cells[COMMAND] = pt_text(results->commands[row->command]);
	cells[INDEX] = pt_int(row->command);
	cells[BASE] = pt_text(results->commands[0]);
	cells[BASE_MEDIAN] = pt_real(sample_median(row->base));
	cells[MEDIAN] = pt_real(sample_median(row->other));
	cells[UNIT] = pt_text(row->quantity->unit ?: "");
	cells[RATIO] = pt_real(row->interval.ratio);
	cells[LOW] = pt_real(row->interval.low);
	cells[HIGH] = pt_real(row->interval.high);
	cells[VERDICT] = pt_text(verdict_names[row->verdict]);
	cells[FIRM] = pt_bool(row->firm);
	cells[BASE_RUNS] = pt_uint(row->base.count);
	cells[RUNS] = pt_uint(row->other.count);
	cells[OUTLIERS] = pt_uint(sample_outliers(row->base) + sample_outliers(row->other));
	cells[STATE] = pt_text(pmutab_state_name(row->state));
	cells[REASON] = pt_text(row->reason);
}

/* The logarithm of the ratio at the drawing's edge. */
static double find_reach(const struct table *table)
{
	const struct comparison *row;
	double reach = LEAST_REACH;

	pt_for_each(row, table->rows, table->nr_rows) {
		double ends[] = { fabs(log(row->interval.low)), fabs(log(row->interval.high)) };

		for (size_t i = 0; i < ARRAY_SIZE(ends); i++)
			if (isfinite(ends[i]))
				reach = fmax(reach, ends[i]);
	}
	return reach;
}

/* Only a ratio of exactly 1 is drawn on the axis, so that the picture agrees with the verdict. */
static int position(double ratio, double reach)
{
	double distance = fmin(HALF_WIDTH, fmax(1, round(fabs(log(ratio)) / reach * HALF_WIDTH)));

	return HALF_WIDTH + (int)distance * ((ratio > 1) - (ratio < 1));
}

static void draw(const struct interval *interval, double reach, char *drawing)
{
	int low = position(interval->low, reach), high = position(interval->high, reach);

	memset(drawing, ' ', 2 * HALF_WIDTH + 1);
	memset(drawing + low, '-', high - low + 1);
	drawing[low] = interval->low > 0 ? '[' : '<';
	drawing[high] = isinf(interval->high) ? '>' : ']';
	drawing[HALF_WIDTH] = '|';
	drawing[position(interval->ratio, reach)] = '*';
}

/* Nanoseconds and bytes are hard on the eye, and so are the decimals of a plain count. */
static void ease_medians(struct pt_cell *cells)
{
	static const struct {
		const char *unit, *larger;
		double factor;
	} units[] = { { "ns", "msec", 1e6 },
		      { "bytes", "MiB", 1 << 20 },
		      { "KiB", "MiB", 1 << 10 } };
	struct pt_cell *base = &cells[BASE_MEDIAN], *other = &cells[MEDIAN];

	if (base->type != PT_CELL_REAL || other->type != PT_CELL_REAL)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (!strcmp(cells[UNIT].text, units[i].unit)) {
			base->real /= units[i].factor;
			other->real /= units[i].factor;
			cells[UNIT].text = units[i].larger;
			return;
		}
	}
	if (fmax(fabs(base->real), fabs(other->real)) < 1e18 &&
	    (fmin(base->real, other->real) >= 1000 ||
	     (base->real == floor(base->real) && other->real == floor(other->real)))) {
		*base = pt_int(llround(base->real));
		*other = pt_int(llround(other->real));
	}
}

static void add_text_row(struct pt_rows *rows, const struct comparison *row, double reach,
			 struct pt_cell *cells)
{
	char drawing[2 * HALF_WIDTH + 2] = "", verdict[16], remark[256] = "";

	if (!isnan(row->interval.low))
		draw(&row->interval, reach, drawing);
	if (row->reason)
		snprintf(remark, sizeof(remark), "%s: %s", cells[STATE].text, row->reason);
	else if (cells[OUTLIERS].u)
		snprintf(remark, sizeof(remark), "%d outlier%s", (int)cells[OUTLIERS].u,
			 cells[OUTLIERS].u > 1 ? "s" : "");
	snprintf(verdict, sizeof(verdict), "%s%s", cells[VERDICT].text,
		 row->firm || row->verdict == VERDICT_UNRESOLVED ? "" : "?");
	ease_medians(cells);
	cells[VERDICT] = pt_text(verdict);
	cells[DRAWING] = pt_text(drawing);
	cells[REMARK] = pt_text(remark);
	pt_rows_add(rows, cells);
}

static void add_title(struct pt_strbuf *text, const char *label, const char *command)
{
	pt_buf_puts(text, label);
	pt_escape_terminal(text, command);
	pt_buf_putc(text, '\n');
}

static int print_text(const struct results *results, const struct table *table, FILE *stream)
{
	double reach = find_reach(table);
	const struct comparison *row;
	struct pt_strbuf text = { 0 };
	bool doubtful = false;
	struct pt_rows rows;
	int err = 0;

	pt_rows_init(&rows, stream, PT_FORMAT_TEXT, columns, NR_COLUMNS);
	pt_for_each(row, table->rows, table->nr_rows) {
		struct pt_cell cells[NR_COLUMNS] = {};

		if (row->quantity == results->quantities) {
			add_title(&text,
				  row == table->rows ? "base: " : "\nbase: ", results->commands[0]);
			add_title(&text, "this: ", results->commands[row->command]);
			pt_buf_putc(&text, '\n');
			err = err ?: pt_rows_flush(&rows) ?: pt_buf_write(&text, stream);
		}
		fill_fields(results, row, cells);
		add_text_row(&rows, row, reach, cells);
		doubtful |= row->verdict != VERDICT_UNRESOLVED && !row->firm;
	}
	pt_buf_printf(&text,
		      "\nValues are medians. Intervals are drawn from %.3f to %.3f, with | at 1.\n",
		      exp(-reach), exp(reach));
	if (doubtful)
		pt_buf_printf(&text,
			      "? Could be chance, among %d comparisons. More runs would tell.\n",
			      table->nr_judged);
	err = pt_rows_finish(&rows) ?: err ?: pt_buf_write(&text, stream);
	pt_buf_free(&text);
	return err ? pt_fail(err, "cannot write the output: %s", strerror(-err)) : 0;
}

int table_print(const struct results *results, const struct table *table, FILE *stream,
		enum pt_format format)
{
	const struct comparison *row;
	struct pt_rows rows;

	if (format == PT_FORMAT_TEXT)
		return print_text(results, table, stream);
	pt_rows_init(&rows, stream, format, columns, NR_FIELDS);
	pt_for_each(row, table->rows, table->nr_rows) {
		struct pt_cell cells[NR_COLUMNS] = {};

		fill_fields(results, row, cells);
		pt_rows_add(&rows, cells);
	}
	return pt_rows_finish(&rows);
}
