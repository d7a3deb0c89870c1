// SPDX-License-Identifier: GPL-2.0-only
/* pmutab's own rows, as JSON Lines or CSV. */
#include <limits.h>
#include <math.h>

#include "base/escape.h"
#include "base/text.h"
#include "reader.h"

/* Reading a row goes on past a bad field, and the first fault is kept. */
struct cursor {
	struct saved_file *file;
	int err;
};

static int place_of(const struct fields *header, const char *column)
{
	for (int i = 0; i < header->nr; i++)
		if (!pt_casecmp(header->texts[i], column))
			return i;
	return -1;
}

static const char *csv_text(const struct saved_file *file, int place)
{
	if (place < 0 || place >= file->fields.nr || !*file->fields.texts[place])
		return NULL;
	return pt_unguard_csv(file->fields.texts[place]);
}

const char *saved_field(struct saved_file *file, const char *column)
{
	const json_t *value = json_object_get(file->object, column);

	if (!file->object)
		return csv_text(file, place_of(&file->header, column));
	if (!json_is_number(value))
		return json_string_value(value);
	snprintf(file->message, sizeof(file->message), "%.17g", json_number_value(value));
	return file->message;
}

static const char *text_of(const struct cursor *cursor, enum pt_result_column column)
{
	const struct saved_file *file = cursor->file;

	if (file->object)
		return json_string_value(
			json_object_get(file->object, pt_result_columns[column].name));
	return csv_text(file, file->places[column]);
}

static bool fail_field(struct cursor *cursor, enum pt_result_column column, const char *fault)
{
	if (!cursor->err)
		cursor->err = pt_fail(-EINVAL, "the %s '%.64s' %s", pt_result_columns[column].name,
				      text_of(cursor, column) ?: "field", fault);
	return false;
}

/* A time, or a value with a unit, may well have three decimals after a point. */
static bool may_be_grouped(const struct cursor *cursor, enum pt_result_column column,
			   const char *text)
{
	if (column == PT_COL_TIME || column == PT_COL_SPREAD || !is_ambiguous(text))
		return false;
	return column != PT_COL_VALUE || (strchr(text, ',') && *cursor->file->separator == ',') ||
	       (!text_of(cursor, PT_COL_UNIT) &&
		!pt_casecmp(text_of(cursor, PT_COL_KIND), "count"));
}

/* Gives false if the row has none. */
static bool number_in(struct cursor *cursor, enum pt_result_column column, struct number *number)
{
	const json_t *value = json_object_get(cursor->file->object, pt_result_columns[column].name);
	const char *text;

	if (json_is_integer(value) && json_integer_value(value) >= 0) {
		*number = (struct number){ json_number_value(value), json_integer_value(value),
					   true };
		return true;
	}
	if (json_is_number(value)) {
		*number = number_of(json_number_value(value));
		return true;
	}
	text = cursor->file->object ? json_string_value(value) : text_of(cursor, column);
	if (!text)
		return value && !json_is_null(value) &&
		       fail_field(cursor, column, "is not a number");
	if (may_be_grouped(cursor, column, text))
		return fail_field(cursor, column, "is ambiguous; save it without grouped digits");
	return parse_number(text, number) || fail_field(cursor, column, "is not a number");
}

static bool whole_in(struct cursor *cursor, enum pt_result_column column, uint64_t *whole)
{
	struct number number = { 0 };

	if (!number_in(cursor, column, &number))
		return false;
	*whole = number.whole;
	return number.real >= 0 || fail_field(cursor, column, "is negative");
}

static void read_int(struct cursor *cursor, enum pt_result_column column, int *value)
{
	uint64_t whole;

	if (whole_in(cursor, column, &whole) &&
	    (whole <= INT_MAX || fail_field(cursor, column, "is too large")))
		*value = (int)whole;
}

static void read_real(struct cursor *cursor, enum pt_result_column column, double *value)
{
	struct number number = { 0 };

	if (number_in(cursor, column, &number))
		*value = number.real;
}

static bool state_in(struct cursor *cursor, enum pmutab_state *state)
{
	const char *text = text_of(cursor, PT_COL_STATE);

	for (int i = PMUTAB_EXACT; text && i <= PMUTAB_UNDEFINED; i++) {
		if (!pt_casecmp(text, pmutab_state_name(i))) {
			*state = i;
			return true;
		}
	}
	return text && fail_field(cursor, PT_COL_STATE, "is not one that pmutab has");
}

/* The clocks are the only events with a unit whose scale is the same everywhere. */
static void scale_raw(struct cursor *cursor, struct saved_row *row)
{
	if (!pt_casecmp(row->unit, "msec"))
		row->count.value /= PT_NSEC_PER_MSEC;
	else if (*row->unit && pt_casecmp(row->unit, "ns"))
		fail_field(cursor, PT_COL_UNIT,
			   "cannot be had from a raw count, and the value is missing");
}

/* What was saved stands. A row with only a raw count and times is scaled here. */
static void read_count(struct cursor *cursor, struct saved_row *row)
{
	struct pt_count *count = &row->count;
	struct pt_reading reading = { 0 };
	enum pmutab_state state = PMUTAB_EXACT;
	struct number value;
	bool has_value = number_in(cursor, PT_COL_VALUE, &value);
	bool has_state = state_in(cursor, &state);
	bool has_times = whole_in(cursor, PT_COL_ENABLED, &reading.enabled) &&
			 whole_in(cursor, PT_COL_RUNNING, &reading.running);

	row->has_raw = whole_in(cursor, PT_COL_RAW, &reading.raw);
	if (!row->has_raw && has_value)
		reading.raw = value.whole;
	*count = has_times ? pt_count_of(&reading) : pt_count_exact(reading.raw, 0);
	if (!has_value && !row->has_raw)
		*count = pt_count_missing(PMUTAB_NOT_COUNTED, "no value was saved for it");
	if (!has_value && pt_has_value(count->state) && (!has_state || pt_has_value(state)))
		scale_raw(cursor, row);
	if (has_value && (has_state || !row->has_raw || value.real != (double)reading.raw)) {
		count->value = value.real;
		count->whole = value.whole;
	}
	if (has_state && (has_value || !pt_has_value(state)) && state != count->state) {
		count->state = state;
		count->reason = "the saved row says so, and gives no reason";
	}
	count->reason = count->state ? text_of(cursor, PT_COL_REASON) ?: count->reason : NULL;
	if (!pt_has_value(count->state)) {
		count->value = 0;
		count->whole = 0;
	}
}

int read_own_row(struct saved_file *file, struct saved_row *row)
{
	struct cursor cursor = { file };
	const char *kind = text_of(&cursor, PT_COL_KIND);

	if (!kind)
		return LINE_FOREIGN;
	row->is_metric = !pt_casecmp(kind, "metric");
	if (row->is_metric && !file->with_metrics)
		return LINE_IGNORED;
	if (!row->is_metric && pt_casecmp(kind, "count") != 0) {
		/* Other commands' rows may be mixed in, but a count must not go missing unseen. */
		if (json_object_get(file->object, "raw"))
			return pt_fail(-EINVAL, "the row has a count, but its kind is '%s'", kind);
		return file->object ? LINE_IGNORED : LINE_FOREIGN;
	}
	row->name = text_of(&cursor, PT_COL_NAME);
	if (!row->name)
		return pt_fail(-EINVAL, "the row has no name");
	if (!file->object && file->places[PT_COL_VALUE] >= file->fields.nr)
		return pt_fail(-EINVAL, "the row ends before its value");
	set_scope(file, text_of(&cursor, PT_COL_SCOPE) ?: "all", row);
	row->unit = text_of(&cursor, PT_COL_UNIT) ?: "";
	row->note = text_of(&cursor, PT_COL_NOTE);
	row->cgroup = text_of(&cursor, PT_COL_CGROUP);
	row->region = text_of(&cursor, PT_COL_REGION);
	read_count(&cursor, row);
	read_real(&cursor, PT_COL_TIME, &row->time);
	read_real(&cursor, PT_COL_SPREAD, &row->spread);
	whole_in(&cursor, PT_COL_ELAPSED, &row->elapsed);
	whole_in(&cursor, PT_COL_CALLS, &row->calls);
	read_int(&cursor, PT_COL_RUN, &row->run);
	read_int(&cursor, PT_COL_CORE, &row->at.core);
	read_int(&cursor, PT_COL_DIE, &row->at.die);
	read_int(&cursor, PT_COL_SOCKET, &row->at.socket);
	read_int(&cursor, PT_COL_NODE, &row->at.node);
	return cursor.err ?: LINE_ROW;
}

static bool mentions(const char *line, const char *one, const char *other)
{
	return strcasestr(line, one) && strcasestr(line, other);
}

static bool has_columns(const struct fields *header, const char *one, const char *other)
{
	return place_of(header, one) >= 0 && place_of(header, other) >= 0;
}

static const char *missing_column(const struct fields *header)
{
	if (place_of(header, "kind") < 0)
		return "kind";
	if (place_of(header, "name") < 0)
		return "name";
	return place_of(header, "value") < 0 && place_of(header, "raw") < 0 ? "value" : NULL;
}

/* A spreadsheet may have changed the separator, the order of the columns or their letter case. */
int read_own_header(struct saved_file *file, const char *line)
{
	static const char separators[][2] = { ",", ";", "\t", "|" };
	struct fields *fields = &file->fields;

	if (!mentions(line, "kind", "name") && !mentions(line, "scope", "state"))
		return LINE_FOREIGN;
	for (size_t i = 0; i < ARRAY_SIZE(separators); i++) {
		int err = split_fields(fields, line, separators[i]);
		const char *missing;

		if (err)
			return err;
		/* Rows that have lost a column must not pass for perf's. */
		if (!has_columns(fields, "kind", "name") && !has_columns(fields, "scope", "state"))
			continue;
		missing = missing_column(fields);
		if (missing)
			return pt_fail(-EINVAL, "the header has no %s column, which counts need",
				       missing);
		snprintf(file->separator, SEPARATOR_MAX, "%s", separators[i]);
		for (int column = 0; column < PT_NR_RESULT_COLUMNS; column++)
			file->places[column] = place_of(fields, pt_result_columns[column].name);
		file->block += file->nr_rows > 0;
		return split_fields(&file->header, line, separators[i]) ?: LINE_IGNORED;
	}
	return LINE_FOREIGN;
}

static bool has_open_quote(const char *text, bool open)
{
	for (text = strchr(text, '"'); text; text = strchr(text + 1, '"'))
		open = !open;
	return open;
}

int read_own_csv(struct saved_file *file, const char *line, struct saved_row *row)
{
	size_t start = line - file->line.data;
	int ret = split_fields(&file->fields, line, file->separator);

	/* A quoted field may hold line ends. */
	for (bool open = !ret && file->fields.unclosed; open;) {
		size_t end = file->line.len;

		pt_buf_putc(&file->line, '\n');
		ret = read_more(file);
		if (ret <= 0)
			return ret ?: pt_fail(-EINVAL, "the file ends inside a quoted field");
		open = has_open_quote(file->line.data + end, open);
		ret = open ? 0 :
			     split_fields(&file->fields, file->line.data + start, file->separator);
	}
	return ret ?: read_own_row(file, row);
}
