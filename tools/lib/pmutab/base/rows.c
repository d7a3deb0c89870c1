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

/* A column of CSV or JSON, and what the last row had there. */
struct pt_field {
	struct pt_cell cell;
	size_t start, end; /* of its key and value, in the buffer */
	size_t key_len;
	char key[40]; /* what comes before the value */
};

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

static void add_json_cell(struct pt_strbuf *buf, const struct pt_cell *cell)
{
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
		add_scalar(buf, cell);
	}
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

static void add_field(struct pt_rows *rows, struct pt_field *field, const struct pt_cell *cell)
{
	bool json = rows->format == PT_FORMAT_JSON;
	struct pt_strbuf *buf = &rows->buf;

	/* One load of the whole cell would wait for the two stores that have just made it. */
	field->cell.type = cell->type;
	field->cell.u = cell->u;
	field->start = buf->len;
	if ((!json || cell->type != PT_CELL_ABSENT) && pt_buf_reserve(buf, sizeof(field->key))) {
		/* A fixed size is quicker to copy than the right one. */
		memcpy(buf->data + buf->len, field->key, sizeof(field->key));
		buf->len += field->key_len;
		if (json)
			add_json_cell(buf, cell);
		else if (is_text(cell))
			pt_escape_csv(buf, cell->text);
		else if (cell->type > PT_CELL_NULL)
			add_scalar(buf, cell);
	}
	field->end = buf->len;
}

static void add_whole_row(struct pt_rows *rows, const struct pt_cell *cells)
{
	if (rows->format == PT_FORMAT_CSV)
		add_csv_header(rows);
	rows->last_row = rows->buf.len;
	for (int i = 0; i < rows->nr_columns; i++) {
		struct pt_field *field = &rows->fields[i];

		if (cells[i].type != PT_CELL_ABSENT || rows->format != PT_FORMAT_JSON) {
			add_field(rows, field, &cells[i]);
			continue;
		}
		field->cell.type = PT_CELL_ABSENT;
		field->start = rows->buf.len;
		field->end = rows->buf.len;
	}
	pt_buf_puts(&rows->buf, rows->format == PT_FORMAT_CSV ? "\r\n" : "}\n");
}

static void add_again(struct pt_strbuf *buf, size_t start, size_t end)
{
	if (start == end || !pt_buf_reserve(buf, end - start))
		return;
	memcpy(buf->data + buf->len, buf->data + start, end - start);
	buf->len += end - start;
}

static bool same_cell(const struct pt_cell *a, const struct pt_cell *b)
{
	if (a->type != b->type)
		return false;
	return a->type <= PT_CELL_NULL || (is_text(a) ? a->text == b->text : a->u == b->u);
}

/* Spells only the cells that changed, and copies the stretches between them from the last row. */
static void add_changed_row(struct pt_rows *rows, const struct pt_cell *cells, uint64_t varying)
{
	struct pt_strbuf *buf = &rows->buf;
	size_t uncopied = rows->last_row;

	rows->last_row = buf->len;
	for (; varying; varying &= varying - 1) {
		int column = __builtin_ctzll(varying);
		struct pt_field *field = &rows->fields[column];

		if (same_cell(&field->cell, &cells[column])) {
			field->start += buf->len - uncopied;
			field->end += buf->len - uncopied;
			continue;
		}
		add_again(buf, uncopied, field->start);
		uncopied = field->end;
		add_field(rows, field, &cells[column]);
	}
	add_again(buf, uncopied, rows->last_row);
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
			rows->filled |= PT_COLUMN_BIT(i);
		if (type == PT_CELL_UINT || type == PT_CELL_INT || type == PT_CELL_REAL)
			rows->right_aligned |= PT_COLUMN_BIT(i);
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
		if (rows->filled & PT_COLUMN_BIT(i)) {
			if (!rows->no_header && (int)strlen(heading) > width)
				width = (int)strlen(heading);
			pt_buf_puts(out, cell ?: heading);
			pt_buf_align(out, start,
				     rows->right_aligned & PT_COLUMN_BIT(i) ? width : -width);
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

static int prepare_fields(struct pt_rows *rows)
{
	rows->fields = calloc(rows->nr_columns, sizeof(*rows->fields));
	if (!rows->fields)
		return -ENOMEM;
	for (int i = 0; i < rows->nr_columns; i++) {
		struct pt_field *field = &rows->fields[i];

		if (rows->format == PT_FORMAT_JSON)
			field->key_len =
				snprintf(field->key, sizeof(field->key), "%c\"%s\":", i ? ',' : '{',
					 rows->columns[i].name);
		else if (i)
			field->key[field->key_len++] = ',';
		if (field->key_len >= sizeof(field->key))
			return -ENAMETOOLONG;
	}
	return 0;
}

void pt_rows_add_varied(struct pt_rows *rows, const struct pt_cell *cells, uint64_t varying)
{
	if (!rows->fields && !rows->err && rows->format != PT_FORMAT_TEXT)
		rows->err = prepare_fields(rows);
	if (rows->err)
		return;
	if (rows->format == PT_FORMAT_TEXT) {
		add_text_row(rows, cells);
		return;
	}
	if (varying == PT_EVERY_COLUMN || !rows->buf.len || rows->buf.failed)
		add_whole_row(rows, cells);
	else
		add_changed_row(rows, cells, varying);
	if (!rows->hold && rows->buf.len > WRITE_ABOVE)
		rows->err = pt_buf_write(&rows->buf, rows->stream);
}

void pt_rows_add(struct pt_rows *rows, const struct pt_cell *cells)
{
	pt_rows_add_varied(rows, cells, PT_EVERY_COLUMN);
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
	free(rows->fields);
	rows->fields = NULL;
}
