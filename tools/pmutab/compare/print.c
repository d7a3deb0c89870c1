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
	GATE,
	LIMIT,
	INTERLEAVED,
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
	[GATE] = { "gate", "gate" },
	[LIMIT] = { "limit" },
	[INTERLEAVED] = { "interleaved" },
	[DRAWING] = { "drawing", "95% interval" },
	[REMARK] = { "remark", "" },
};

static const char *const verdict_names[] = {
	[VERDICT_UNRESOLVED] = "unresolved",
	[VERDICT_LOWER] = "lower",
	[VERDICT_HIGHER] = "higher",
};

static const char *const gate_names[] = {
	[GATE_PASS] = "pass",
	[GATE_INCONCLUSIVE] = "inconclusive",
	[GATE_FAIL] = "fail",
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
	cells[GATE] = pt_text(gate_names[row->gate]);
	cells[LIMIT] = pt_real(row->gate ? row->limit : NAN);
	cells[INTERLEAVED] = pt_bool(results->interleaved);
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

static bool is_doubtful(const struct comparison *row)
{
	return row->verdict != VERDICT_UNRESOLVED && !row->firm;
}

static void add_cautions(struct pt_strbuf *text, const struct results *results,
			 const struct table *table, const char *before)
{
	const struct comparison *row;
	bool doubtful = false;

	pt_for_each(row, table->rows, table->nr_rows)
		doubtful |= is_doubtful(row);
	if (doubtful)
		pt_buf_printf(
			text,
			"%sA verdict with ? could be chance, among %d comparisons. More runs would tell.\n",
			before, table->nr_judged);
	if (!results->interleaved)
		pt_buf_printf(text, "%sNote: " NOT_INTERLEAVED ".\n", before);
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
		 is_doubtful(row) ? "?" : "");
	ease_medians(cells);
	cells[VERDICT] = pt_text(verdict);
	cells[GATE] = pt_text(gate_names[row->gate] ?: "");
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
	}
	pt_buf_printf(&text,
		      "\nValues are medians. Intervals are drawn from %.3f to %.3f, with | at 1.\n",
		      exp(-reach), exp(reach));
	add_cautions(&text, results, table, "");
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

/* In a code span nothing is markup, a link or a mention. Only a table's | needs an escape there. */
static void add_code(struct pt_strbuf *text, const char *code, bool in_table)
{
	struct pt_strbuf safe = { 0 }, fence = { 0 };

	pt_escape_terminal(&safe, *code ? code : " ");
	do
		pt_buf_putc(&fence, '`');
	while (!fence.failed && strstr(pt_buf_str(&safe), pt_buf_str(&fence)));
	pt_buf_printf(text, "%s%s", pt_buf_str(&fence), fence.len > 1 ? " " : "");
	for (const char *at = pt_buf_str(&safe); *at; at++) {
		if (*at == '|' && in_table)
			pt_buf_putc(text, '\\');
		pt_buf_putc(text, *at);
	}
	pt_buf_printf(text, "%s%s", fence.len > 1 ? " " : "", pt_buf_str(&fence));
	text->failed |= safe.failed || fence.failed;
	pt_buf_free(&safe);
	pt_buf_free(&fence);
}

static void add_median(struct pt_strbuf *text, const struct pt_cell *median)
{
	if (median->type == PT_CELL_INT)
		pt_buf_printf(text, "%lld", (long long)median->i);
	else if (median->type == PT_CELL_REAL)
		pt_buf_fixed(text, median->real, 3);
	pt_buf_puts(text, " | ");
}

static void add_change(struct pt_strbuf *text, double ratio, const char *after)
{
	if (isfinite(ratio))
		pt_buf_printf(text, "%+.1f%%", 100 * (ratio - 1));
	else
		pt_buf_puts(text, isinf(ratio) ? "infinite" : "unknown");
	pt_buf_puts(text, after);
}

static void add_markdown_row(struct pt_strbuf *text, const struct results *results,
			     const struct comparison *row)
{
	struct pt_cell cells[NR_COLUMNS] = {};

	fill_fields(results, row, cells);
	ease_medians(cells);
	pt_buf_puts(text, "| ");
	add_code(text, row->quantity->name, true);
	pt_buf_puts(text, " | ");
	add_median(text, &cells[BASE_MEDIAN]);
	add_median(text, &cells[MEDIAN]);
	if (*cells[UNIT].text)
		add_code(text, cells[UNIT].text, true);
	pt_buf_puts(text, " | ");
	add_change(text, row->interval.ratio, " | ");
	if (!isnan(row->interval.low))
		add_change(text, row->interval.low, " to ");
	add_change(text, row->interval.high, " | ");
	pt_buf_printf(text, "%s%s", cells[VERDICT].text, is_doubtful(row) ? "?" : "");
	if (row->reason) {
		pt_buf_printf(text, ", %s: ", cells[STATE].text);
		add_code(text, row->reason, true);
	}
	if (row->gate)
		pt_buf_printf(text, " | **%s** (limit %+g%%) |\n", gate_names[row->gate],
			      row->limit);
	else
		pt_buf_puts(text, " | |\n");
}

int table_print_markdown(const struct results *results, const struct table *table, FILE *stream)
{
	const struct comparison *row;
	struct pt_strbuf text = { 0 };
	int err;

	pt_for_each(row, table->rows, table->nr_rows) {
		if (row->quantity == results->quantities) {
			pt_buf_puts(&text, row == table->rows ? "Comparing " : "\nComparing ");
			add_code(&text, results->commands[row->command], false);
			pt_buf_puts(&text, " with the base, ");
			add_code(&text, results->commands[0], false);
			pt_buf_printf(&text, ", by the medians of %zu runs:\n\n", row->other.count);
			pt_buf_puts(
				&text,
				"| Name | Base | This | Unit | Change | 95% interval | Verdict | Gate |\n"
				"| --- | ---: | ---: | --- | ---: | --- | --- | --- |\n");
		}
		add_markdown_row(&text, results, row);
	}
	add_cautions(&text, results, table, "\n");
	err = pt_buf_write(&text, stream);
	pt_buf_free(&text);
	return err;
}
