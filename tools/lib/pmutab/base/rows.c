// SPDX-License-Identifier: LGPL-2.1-only
#include <stdlib.h>

#include "base/escape.h"
#include "base/rows.h"
#include "base/text.h"

#define WRITE_ABOVE 65536
#define COLUMN_GAP 2

int pt_format_parse(const char *setting, const char *text, enum pt_format *format)
{
	if (!pt_casecmp(text, "text"))
		*format = PT_FORMAT_TEXT;
	else if (!pt_casecmp(text, "csv"))
		*format = PT_FORMAT_CSV;
	else if (!pt_casecmp(text, "json"))
		*format = PT_FORMAT_JSON;
	else
		return pt_fail(-EINVAL, "%s takes text, csv or json, not '%s'", setting, text);
	return 0;
}

/* Text to use again. It is copied whole, since a fixed size is quicker than the right one. */
struct pt_spelling {
	struct pt_cell of;
	size_t len;
	char text[40];
};

static void add_spelling(struct pt_strbuf *buf, const struct pt_spelling *spelling)
{
	if (!pt_buf_reserve(buf, sizeof(spelling->text)))
		return;
	memcpy(buf->data + buf->len, spelling->text, sizeof(spelling->text));
	buf->len += spelling->len;
}

static uint64_t column_bit(int column)
{
	return UINT64_C(1) << column;
}

static void add_hex(struct pt_strbuf *buf, uint64_t value)
{
	pt_buf_puts(buf, "0x");
	for (int shift = (63 - __builtin_clzll(value | 1)) & ~3; shift >= 0; shift -= 4)
		pt_buf_putc(buf, "0123456789abcdef"[value >> shift & 0xf]);
}

/* The cells that CSV and JSON spell alike. */
static void add_scalar(struct pt_strbuf *buf, const struct pt_cell *cell)
{
	switch (cell->type) {
	case PT_CELL_BOOL:
		pt_buf_puts(buf, cell->u ? "true" : "false");
		break;
	case PT_CELL_INT:
		if (cell->i < 0)
			pt_buf_putc(buf, '-');
		pt_buf_u64(buf, cell->i < 0 ? -cell->u : cell->u);
		break;
	case PT_CELL_UINT:
		pt_buf_u64(buf, cell->u);
		break;
	case PT_CELL_HEX:
		add_hex(buf, cell->u);
		break;
	case PT_CELL_REAL:
		pt_buf_double(buf, cell->real);
		break;
	default:
		break;
	}
}

/* Times repeat down a column, and spelling them is most of the work. */
static void add_number(struct pt_rows *rows, int column, const struct pt_cell *cell)
{
	struct pt_spelling *last = &rows->numbers[column];
	struct pt_strbuf *buf = &rows->buf;
	size_t start = buf->len;

	if (last->of.type == cell->type && last->of.u == cell->u) {
		add_spelling(buf, last);
		return;
	}
	add_scalar(buf, cell);
	if (!pt_buf_reserve(buf, sizeof(last->text)))
		return;
	last->of = *cell;
	last->len = buf->len - start;
	memcpy(last->text, buf->data + start, sizeof(last->text));
}

static void add_json_list(struct pt_strbuf *buf, const char *items)
{
	struct pt_strbuf item = { 0 };

	pt_buf_putc(buf, '[');
	for (items += strspn(items, ";"); *items; items += strspn(items, ";")) {
		if (item.len)
			pt_buf_putc(buf, ',');
		item.len = 0;
		pt_buf_add(&item, items, strcspn(items, ";"));
		pt_escape_json(buf, pt_buf_str(&item));
		items += strcspn(items, ";");
	}
	pt_buf_putc(buf, ']');
	buf->failed |= item.failed;
	pt_buf_free(&item);
}

static void add_json_cell(struct pt_rows *rows, int column, const struct pt_cell *cell)
{
	struct pt_strbuf *buf = &rows->buf;

	switch (cell->type) {
	case PT_CELL_NULL:
		pt_buf_puts(buf, "null");
		break;
	case PT_CELL_TEXT:
		pt_escape_json(buf, cell->text);
		break;
	case PT_CELL_LIST:
		add_json_list(buf, cell->text);
		break;
	case PT_CELL_HEX:
		pt_buf_putc(buf, '"');
		add_hex(buf, cell->u);
		pt_buf_putc(buf, '"');
		break;
	default:
		add_number(rows, column, cell);
	}
}

static void add_json_row(struct pt_rows *rows, const struct pt_cell *cells)
{
	struct pt_strbuf *buf = &rows->buf;
	int nr_columns = rows->nr_columns;
	size_t start = buf->len;

	for (int i = 0; i < nr_columns; i++) {
		if (cells[i].type == PT_CELL_ABSENT)
			continue;
		add_spelling(buf, &rows->keys[i]);
		add_json_cell(rows, i, &cells[i]);
	}
	pt_buf_puts(buf, "}\n");
	/* Every key starts with a comma, and a row has its kind at least. */
	if (!buf->failed)
		buf->data[start] = '{';
}

static bool is_text(const struct pt_cell *cell)
{
	return cell->type == PT_CELL_TEXT || cell->type == PT_CELL_LIST;
}

static void add_csv_header(struct pt_rows *rows)
{
	if (rows->no_header)
		return;
	for (int i = 0; i < rows->nr_columns; i++) {
		pt_buf_puts(&rows->buf, i ? "," : "");
		pt_buf_puts(&rows->buf, rows->columns[i].name);
	}
	pt_buf_puts(&rows->buf, "\r\n");
	rows->no_header = true;
}

static void add_commas(struct pt_strbuf *buf, int count)
{
	if (!pt_buf_reserve(buf, PT_MAX_COLUMNS))
		return;
	memset(buf->data + buf->len, ',', PT_MAX_COLUMNS);
	buf->len += count;
}

static void add_csv_row(struct pt_rows *rows, const struct pt_cell *cells)
{
	struct pt_strbuf *buf = &rows->buf;
	int nr_columns = rows->nr_columns, last = 0;

	add_csv_header(rows);
	for (int i = 0; i < nr_columns; i++) {
		if (cells[i].type <= PT_CELL_NULL)
			continue;
		add_commas(buf, i - last);
		last = i;
		if (is_text(&cells[i]))
			pt_escape_csv(buf, cells[i].text);
		else
			add_number(rows, i, &cells[i]);
	}
	add_commas(buf, nr_columns - 1 - last);
	pt_buf_puts(buf, "\r\n");
}

static void add_text_cell(struct pt_strbuf *buf, const struct pt_cell *cell, int decimals)
{
	if (is_text(cell))
		pt_escape_terminal(buf, cell->text);
	else if (cell->type == PT_CELL_NULL)
		pt_buf_putc(buf, '-');
	else if (cell->type == PT_CELL_BOOL)
		pt_buf_puts(buf, cell->u ? "yes" : "no");
	else if (cell->type == PT_CELL_REAL)
		pt_buf_fixed(buf, cell->real, decimals);
	else
		add_scalar(buf, cell);
}

/* Widths are known only at the end, so text cells wait in the buffer, each ended by a NUL. */
static void add_text_row(struct pt_rows *rows, const struct pt_cell *cells)
{
	struct pt_strbuf *buf = &rows->buf;

	for (int i = 0; i < rows->nr_columns; i++) {
		enum pt_cell_type type = cells[i].type;
		size_t start = buf->len;
		int width;

		if (!rows->columns[i].heading)
			continue;
		add_text_cell(buf, &cells[i], rows->columns[i].decimals);
		width = buf->len > start ? pt_text_width(buf->data + start, buf->len - start) : 0;
		pt_buf_putc(buf, '\0');
		if (width > rows->widths[i])
			rows->widths[i] = width;
		if (width && type != PT_CELL_NULL)
			rows->filled |= column_bit(i);
		if (type == PT_CELL_UINT || type == PT_CELL_INT || type == PT_CELL_REAL)
			rows->right_aligned |= column_bit(i);
	}
}

/* Lays out the row that waits at @cell, or the headings if that is NULL. Gives the next row. */
static const char *lay_out_row(struct pt_rows *rows, struct pt_strbuf *out, const char *cell)
{
	size_t line_start = out->len;

	for (int i = 0; i < rows->nr_columns; i++) {
		const char *heading = rows->columns[i].heading;
		int width = rows->widths[i];
		size_t start = out->len;

		if (!heading)
			continue;
		if (rows->filled & column_bit(i)) {
			if (!rows->no_header && (int)strlen(heading) > width)
				width = (int)strlen(heading);
			pt_buf_puts(out, cell ?: heading);
			pt_buf_align(out, start,
				     rows->right_aligned & column_bit(i) ? width : -width);
			pt_buf_pad(out, COLUMN_GAP);
		}
		if (cell)
			cell += strlen(cell) + 1;
	}
	while (out->len > line_start && out->data[out->len - 1] == ' ')
		out->len--;
	pt_buf_putc(out, '\n');
	return cell;
}

static void lay_out_table(struct pt_rows *rows)
{
	struct pt_strbuf *cells = &rows->buf, out = { 0 };

	if (!cells->len || cells->failed)
		return;
	if (!rows->no_header)
		lay_out_row(rows, &out, NULL);
	for (const char *cell = cells->data; cell < cells->data + cells->len;)
		cell = lay_out_row(rows, &out, cell);
	pt_buf_free(cells);
	*cells = out;
	rows->filled = 0;
	rows->right_aligned = 0;
	memset(rows->widths, 0, sizeof(rows->widths));
}

void pt_rows_init(struct pt_rows *rows, FILE *stream, enum pt_format format,
		  const struct pt_column *columns, int nr_columns)
{
	*rows = (struct pt_rows){
		.stream = stream,
		.format = format,
		.columns = columns,
		.nr_columns = nr_columns,
	};
}

static int prepare_spellings(struct pt_rows *rows)
{
	rows->keys = calloc(2 * (size_t)rows->nr_columns, sizeof(*rows->keys));
	if (!rows->keys)
		return -ENOMEM;
	rows->numbers = rows->keys + rows->nr_columns;
	for (int i = 0; i < rows->nr_columns; i++) {
		struct pt_spelling *key = &rows->keys[i];

		key->len =
			snprintf(key->text, sizeof(key->text), ",\"%s\":", rows->columns[i].name);
		if (key->len >= sizeof(key->text))
			return -ENAMETOOLONG;
	}
	return 0;
}

void pt_rows_add(struct pt_rows *rows, const struct pt_cell *cells)
{
	if (!rows->keys && !rows->err && rows->format != PT_FORMAT_TEXT)
		rows->err = prepare_spellings(rows);
	if (rows->err)
		return;
	if (rows->format == PT_FORMAT_TEXT) {
		add_text_row(rows, cells);
		return;
	}
	if (rows->format == PT_FORMAT_JSON)
		add_json_row(rows, cells);
	else
		add_csv_row(rows, cells);
	if (!rows->hold && rows->buf.len > WRITE_ABOVE)
		rows->err = pt_buf_write(&rows->buf, rows->stream);
}

int pt_rows_flush(struct pt_rows *rows)
{
	if (rows->format == PT_FORMAT_TEXT)
		lay_out_table(rows);
	else if (rows->format == PT_FORMAT_CSV)
		add_csv_header(rows);
	if (!rows->err)
		rows->err = pt_buf_write(&rows->buf, rows->stream);
	if (rows->err)
		return pt_fail(rows->err, "cannot write the output: %s",
			       strerrordesc_np(-rows->err));
	return 0;
}

int pt_rows_finish(struct pt_rows *rows)
{
	int err = pt_rows_flush(rows);

	pt_rows_free(rows);
	return err;
}

void pt_rows_free(struct pt_rows *rows)
{
	pt_buf_free(&rows->buf);
	free(rows->keys);
	rows->keys = NULL;
}
