// SPDX-License-Identifier: GPL-2.0-only
/* pmutab's own rows, as JSON Lines or CSV. */
#include <limits.h>

#include "base/escape.h"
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

static const char *text_at(const struct saved_file *file, int place)
{
	const char *text = place < 0 || place >= file->fields.nr ? NULL : file->fields.texts[place];

	if (!text || !*text)
		return NULL;
	return *text == '\'' && !file->fields.is_json ? pt_unguard_csv(text) : text;
}

const char *saved_field(struct saved_file *file, const char *column)
{
	if (file->fields.is_json)
		return json_member(&file->fields, column);
	return text_at(file, place_of(&file->header, column));
}

const char *own_text(const struct saved_file *file, enum pt_result_column column)
{
	return text_at(file, file->places[file->fields.is_json][column]);
}

static const char *text_of(const struct cursor *cursor, enum pt_result_column column)
{
	return own_text(cursor->file, column);
}

/* pmutab writes the members in the order of its columns, so each search starts after the last. */
static void place_members(struct saved_file *file)
{
	const struct fields *fields = &file->fields;
	int *places = file->places[true], column = 0;

	memset(places, -1, sizeof(*file->places));
	for (int i = 0; i < fields->nr; i++) {
		for (int tries = 0; tries < PT_NR_RESULT_COLUMNS; tries++) {
			const char *name = pt_result_columns[column].name;
			int tried = column;

			column = column + 1 < PT_NR_RESULT_COLUMNS ? column + 1 : 0;
			if (*name == *fields->keys[i] && !strcmp(name, fields->keys[i])) {
				places[tried] = i;
				break;
			}
		}
	}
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
	if (column == PT_COL_TIME || column == PT_COL_SPREAD || column == PT_COL_COVERAGE ||
	    !is_ambiguous(text) || (cursor->file->fields.is_json && !strchr(text, ',')))
		return false;
	return column != PT_COL_VALUE || (strchr(text, ',') && *cursor->file->separator == ',') ||
	       (!text_of(cursor, PT_COL_UNIT) &&
		!pt_casecmp(text_of(cursor, PT_COL_KIND), "count"));
}

/* Gives false if the row has none. */
static bool number_in(struct cursor *cursor, enum pt_result_column column, struct number *number)
{
	const char *text = text_of(cursor, column);

	if (!text)
		return false;
	if (!parse_number(text, number))
		return fail_field(cursor, column, "is not a number");
	if (number->decimals == 3 && may_be_grouped(cursor, column, text))
		return fail_field(cursor, column, "is ambiguous; save it without grouped digits");
	return true;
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
	struct pmutab_count *count = &row->count;
	struct pmutab_reading reading = { 0 };
	enum pmutab_state state = PMUTAB_EXACT;
	struct number value, coverage;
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
	row->no_times = !has_times && number_in(cursor, PT_COL_COVERAGE, &coverage);
	if (row->no_times && pt_has_value(count->state)) {
		count->sum.enabled = WHOLE_TIME;
		count->sum.running = nearest_whole(coverage.real * WHOLE_TIME) ?: 1;
	}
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
	bool is_json = file->fields.is_json;
	const char *kind;

	if (is_json && !json_member(&file->fields, "kind"))
		return LINE_FOREIGN;
	if (is_json)
		place_members(file);
	kind = text_of(&cursor, PT_COL_KIND);
	if (!kind)
		return LINE_FOREIGN;
	*row = empty_row;
	row->is_metric = pt_lower(*kind) == 'm' && !pt_casecmp(kind, "metric");
	if (row->is_metric && !file->with_metrics)
		return LINE_TAKEN;
	if (!row->is_metric && pt_casecmp(kind, "count") != 0) {
		/* Other commands' rows may be mixed in, but a count must not go missing unseen. */
		if (is_json && text_of(&cursor, PT_COL_RAW))
			return pt_fail(-EINVAL, "the row has a count, but its kind is '%s'", kind);
		return is_json || !pt_casecmp(kind, "region") ? LINE_TAKEN : LINE_FOREIGN;
	}
	row->name = text_of(&cursor, PT_COL_NAME);
	if (!row->name)
		return pt_fail(-EINVAL, "the row has no name");
	if (!is_json && file->places[false][PT_COL_VALUE] >= file->fields.nr)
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

/*
 * Gives the separator, and leaves the names in the fields. A spreadsheet may have changed the
 * separator, the order of the columns or their letter case.
 */
static const char *split_header(struct saved_file *file, const char **line)
{
	static const char separators[][2] = { ",", ";", "\t", "|" };
	struct fields *fields = &file->fields;

	if (!mentions(*line, "kind", "name") && !mentions(*line, "scope", "state"))
		return NULL;
	/* It may follow a line that the workload left unfinished. */
	*line = strstr(*line, "kind,name,scope,time,") ?: *line;
	for (size_t i = 0; i < ARRAY_SIZE(separators); i++)
		/* Rows that have lost a column must not pass for perf's. */
		if (!split_fields(fields, *line, separators[i]) &&
		    (has_columns(fields, "kind", "name") || has_columns(fields, "scope", "state")))
			return separators[i];
	return NULL;
}

bool is_own_header(struct saved_file *file, const char *line)
{
	return split_header(file, &line) != NULL;
}

int read_own_header(struct saved_file *file, const char *line)
{
	const char *separator = split_header(file, &line);
	const char *missing = separator ? missing_column(&file->fields) : NULL;

	if (!separator)
		return LINE_FOREIGN;
	if (missing)
		return pt_fail(-EINVAL, "the header has no %s column, which counts need", missing);
	if (file->nr_held)
		return LINE_AGAIN;
	snprintf(file->separator, SEPARATOR_MAX, "%s", separator);
	for (int column = 0; column < PT_NR_RESULT_COLUMNS; column++)
		file->places[false][column] =
			place_of(&file->fields, pt_result_columns[column].name);
	file->block++;
	return split_fields(&file->header, line, separator) ?: restore_order(file) ?: LINE_TAKEN;
}
