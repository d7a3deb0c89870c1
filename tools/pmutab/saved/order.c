// SPDX-License-Identifier: GPL-2.0-only
/*
 * A spreadsheet may have sorted pmutab's CSV by any column, but the rows of one interval, run or
 * region must be read together. Rows that are still together keep their order, since outputs that
 * were appended to one file have nothing else to tell them apart.
 */
#include <stdlib.h>

#include "reader.h"

static bool has_open_quote(const char *text, bool open)
{
	for (text = strchr(text, '"'); text; text = strchr(text + 1, '"'))
		open = !open;
	return open;
}

/* A quoted field may hold line ends. */
static int split_row(struct saved_file *file, struct pt_strbuf *text)
{
	int ret = split_fields(&file->fields, file->line, file->separator);
	bool open = !ret && file->fields.unclosed;

	text->len = 0;
	pt_buf_puts(text, file->line);
	if (!open)
		return ret;
	while (open) {
		ret = next_line(file);
		if (ret <= 0)
			return ret ?: pt_fail(-EINVAL, "the file ends inside a quoted field");
		if (text->len > SAVED_LINE_MAX)
			return pt_fail(-E2BIG, "the row is longer than %d bytes", SAVED_LINE_MAX);
		pt_buf_printf(text, "\n%s", file->line);
		open = has_open_quote(file->line, open);
	}
	return split_fields(&file->fields, pt_buf_str(text), file->separator);
}

/* A mean comes after its runs, and a summary after its intervals. */
static double sort_key(const struct saved_file *file, enum pt_result_column column)
{
	struct number number;

	return parse_number(own_text(file, column) ?: "", &number) ? number.real : INFINITY;
}

static const char *group_of(struct saved_file *file, const char *last)
{
	static const uint8_t columns[] = { PT_COL_ELAPSED, PT_COL_REGION, PT_COL_SCOPE,
					   PT_COL_RANK,	   PT_COL_HOST,	  PT_COL_PID };
	size_t nr = own_text(file, PT_COL_REGION) ? ARRAY_SIZE(columns) : 1;
	struct pt_strbuf *key = &file->scope;

	key->len = 0;
	for (size_t i = nr; i--;) {
		pt_buf_puts(key, own_text(file, columns[i]) ?: "");
		pt_buf_putc(key, '\n');
	}
	return strcmp(pt_buf_str(key), last) ? pt_strdup(&file->stored_arena, key->data) : last;
}

static int by_number(const void *first, const void *second)
{
	const struct stored_line *a = first, *b = second;

	return (a->number > b->number) - (a->number < b->number);
}

static int compare_groups(const struct stored_line *a, const struct stored_line *b)
{
	if (a->run != b->run)
		return a->run < b->run ? -1 : 1;
	if (a->time != b->time)
		return a->time < b->time ? -1 : 1;
	return a->group == b->group ? 0 : strcmp(a->group, b->group);
}

static int by_group(const void *first, const void *second)
{
	return compare_groups(first, second) ?: by_number(first, second);
}

static void sort_if_scattered(struct stored_line *lines, int nr)
{
	const struct stored_line *line, *last = NULL;
	int rises = 0, falls = 0;

	for (int i = 1; i < nr; i++) {
		rises += lines[i].time > lines[i - 1].time && !isinf(lines[i].time);
		falls += lines[i].time < lines[i - 1].time && !isinf(lines[i - 1].time);
	}
	qsort(lines, nr, sizeof(*lines), by_group);
	if (falls && !rises)
		return;
	pt_for_each(line, lines, nr) {
		if (!line->ordinal)
			continue;
		if (last && !compare_groups(last, line) && line->ordinal != last->ordinal + 1)
			return;
		last = line;
	}
	qsort(lines, nr, sizeof(*lines), by_number);
}

/* Gives 1 if the line starts another output. */
static int store_row(struct saved_file *file, struct stored_line **lines, int *nr, long *nr_counts)
{
	struct stored_line line = { .group = *nr ? (*lines)[*nr - 1].group : "" }, *stored;
	int err = split_row(file, &file->clean), nr_fields = file->fields.nr;
	const char *kind = own_text(file, PT_COL_KIND) ?: "";
	bool is_count = !pt_casecmp(kind, "count"), is_metric = !pt_casecmp(kind, "metric");

	if (err)
		return err;
	if (file->unended && (is_count || is_metric) && nr_fields < file->header.nr &&
	    (!*nr || nr_fields < file->last_nr_fields))
		return pt_fail(-EINVAL, "the last row is cut short");
	file->last_nr_fields = nr_fields;
	line.text = pt_strdup(&file->stored_arena, pt_buf_str(&file->clean));
	line.number = file->line_number;
	line.ordinal = is_count ? ++*nr_counts : 0;
	line.run = sort_key(file, PT_COL_RUN);
	line.time = sort_key(file, PT_COL_TIME);
	line.group = group_of(file, line.group);
	stored = line.text && line.group ? pt_append(lines, nr) : NULL;
	if (!stored)
		return -ENOMEM;
	*stored = line;
	return !is_count && !is_metric &&
	       (pt_starts_with(line.text, PERF_START) || is_own_header(file, line.text));
}

int restore_order(struct saved_file *file)
{
	struct stored_line *lines = NULL;
	long nr_counts = 0;
	int ret, nr = 0;

	pt_arena_free(&file->stored_arena);
	while ((ret = next_line(file)) > 0) {
		ret = store_row(file, &lines, &nr, &nr_counts);
		if (ret)
			break;
	}
	if (ret >= 0 && nr)
		sort_if_scattered(lines, nr - ret);
	free(file->stored);
	file->stored = lines;
	file->nr_stored = nr;
	return ret < 0 ? ret : 0;
}
