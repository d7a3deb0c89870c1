// SPDX-License-Identifier: GPL-2.0-only
/*
 * What perf stat -x prints. A line has no header to go by, and is
 *
 *   [time] [scope [CPUs]] value unit event [cgroup] [spread%] running percent [metric label [region]]
 *
 * with nothing quoted, though events and threads may hold the separator, and so may every number
 * in a locale with decimal commas. So the line is read outwards from its value.
 */
#include <ctype.h>

#include "common/results.h"
#include "reader.h"

static bool is_value(const char *text)
{
	struct number number;

	if (*text == '<')
		return pt_starts_with_any_case(text, "<not");
	return *text <= '9' && *text && (is_digits(text) || parse_number(text, &number));
}

/* Where the parts of a line of -x are, as indexes of fields. */
struct layout {
	struct fields *fields;
	const char *separator;
	int value, event_end, running;
	struct number time; /* the first field, if @has_time */
	bool has_time;
	uint64_t running_time;
	double percent;
	bool split_decimals; /* the separator is also the decimal comma */
};

static const char *field(const struct layout *layout, int index)
{
	return (unsigned int)index < (unsigned int)layout->fields->nr ?
		       layout->fields->texts[index] :
		       "";
}

/* Puts the fields from @first up to @end together again. */
static const char *join(const struct layout *layout, int first, int end, struct pt_strbuf *buf)
{
	if (end == first + 1)
		return field(layout, first);
	buf->len = 0;
	for (int i = first; i < end; i++) {
		pt_buf_puts(buf, i > first ? layout->separator : "");
		pt_buf_puts(buf, field(layout, i));
	}
	return pt_buf_str(buf);
}

/* A number that takes two fields where decimals are split. It may end in %. */
static double figure_at(const struct layout *layout, int index)
{
	struct number number;
	char text[64];

	if (!layout->split_decimals && parse_number(field(layout, index), &number))
		return number.real;
	snprintf(text, sizeof(text), "%s%s%s", field(layout, index),
		 layout->split_decimals ? "." : "",
		 layout->split_decimals ? field(layout, index + 1) : "");
	text[strcspn(text, "%")] = '\0';
	return parse_number(text, &number) ? number.real : NAN;
}

static int count_slashes(const char *text)
{
	int nr = 0;

	for (text = strchr(text, '/'); text; text = strchr(text + 1, '/'))
		nr++;
	return nr;
}

static int find_event_end(const struct layout *layout)
{
	int first = layout->value + 2;
	int end = first + 1;
	int slashes = count_slashes(field(layout, first));

	if (*layout->separator == ':' || *layout->separator == ' ') {
		while (*field(layout, end) && !is_value(field(layout, end)) &&
		       !strchr(field(layout, end), '%') && *field(layout, end) != '/')
			end++;
		return end;
	}
	/* A breakpoint's slash is before its length. */
	if (!slashes || pt_starts_with(field(layout, first), "mem:"))
		return end;
	while (slashes % 2 && end < layout->fields->nr && !is_value(field(layout, end)))
		slashes += count_slashes(field(layout, end++));
	return slashes % 2 ? first + 1 : end;
}

static bool find_running(struct layout *layout)
{
	for (int i = layout->event_end; i + 1 < layout->fields->nr; i++) {
		const char *percent = field(layout, i + 1), *next = field(layout, i + 2);
		struct number running, number;

		if (!parse_number(field(layout, i), &running) || !parse_number(percent, &number) ||
		    number.real > 100)
			continue;
		/* A cgroup may have a number for a name. */
		if (is_digits(percent) && !strcmp(next, "100.00"))
			continue;
		layout->running = i;
		layout->running_time = running.whole;
		layout->percent = number.real;
		layout->split_decimals = is_digits(percent) && !strcmp(layout->separator, ",") &&
					 is_digits(next) && strlen(next) == 2 &&
					 !isalpha((unsigned char)*field(layout, i + 3));
		return true;
	}
	return false;
}

static bool find_layout(struct layout *layout)
{
	/* Only a time has nine decimals. A thread's name after it could pass for a unit and event. */
	int first;

	layout->has_time = parse_number(field(layout, 0), &layout->time);
	first = layout->has_time && layout->time.decimals == TIME_DECIMALS;

	for (int i = first; i + 2 < layout->fields->nr; i++) {
		const char *event = field(layout, i + 2);

		if (!is_value(field(layout, i)) || is_value(field(layout, i + 1)) || !*event ||
		    is_value(event))
			continue;
		layout->value = i;
		layout->event_end = find_event_end(layout);
		return find_running(layout);
	}
	return false;
}

/* The fields before @end: the time and the scope. */
static void read_prefix(struct saved_file *file, const struct layout *layout, int end,
			struct saved_row *row)
{
	struct number number;
	int first = 0;

	if (first < end && layout->has_time) {
		row->time = layout->time.real;
		first++;
	} else if (first < end && !pt_casecmp(field(layout, 0), "summary")) {
		first++;
	}
	if (end - first == 2 && is_digits(field(layout, end - 1)) &&
	    parse_number(field(layout, end - 1), &number) && number.whole <= PT_MAX_CPUS) {
		row->nr_cpus = (int)number.whole;
		end--;
	}
	if (first < end)
		set_scope(file, join(layout, first, end, &file->scope), row);
}

/* The ratio whose value is at @index. perf cuts a decimal comma's decimals off, or splits them. */
static void read_ratio(const struct layout *layout, int index, struct saved_row *row)
{
	const char *value = field(layout, index);
	bool split = is_digits(field(layout, index + 1)) && is_digits(value + (*value == '-'));
	char joined[64];

	if (!*value)
		return;
	if (split) {
		snprintf(joined, sizeof(joined), "%s.%s", value, field(layout, ++index));
		value = joined;
	}
	set_ratio(row, value, field(layout, index + 1));
}

/* The fields after the event. */
static void read_suffix(struct saved_file *file, const struct layout *layout, struct saved_row *row)
{
	int width = 1 + layout->split_decimals;
	int end = layout->running, metric = layout->running + 1 + width;
	int region = metric + width + 1, last = layout->fields->nr - 1;

	if (end - width >= layout->event_end && strchr(field(layout, end - 1), '%')) {
		end -= width;
		row->spread = figure_at(layout, end);
	}
	if (end > layout->event_end && *field(layout, layout->event_end))
		row->cgroup = join(layout, layout->event_end, end, &file->cgroup);
	read_ratio(layout, metric, row);
	/* A spreadsheet pads a line with empty fields. */
	while (last > region && !*field(layout, last))
		last--;
	if (last >= region && pt_starts_with(field(layout, region), REGION_FIELD))
		row->region = join(layout, region, last + 1, &file->region) + strlen(REGION_FIELD);
}

/* In 100.00 cut to 10, the share would be wrong. The same goes for a ratio, which is then dropped. */
static int check_whole(struct saved_file *file, const struct layout *layout)
{
	int nr = layout->fields->nr, last_nr = file->last_nr_fields;
	const char *percent = field(layout, layout->running + 1);

	file->last_nr_fields = nr;
	if (file->unended && nr == layout->running + 2 &&
	    strlen(percent + count_digits(percent)) != strlen(".00") &&
	    (nr < last_nr || layout->percent < 100))
		return pt_fail(-EINVAL, "the last row is cut short");
	return 0;
}

static int read_layout(struct saved_file *file, const struct layout *layout, struct saved_row *row)
{
	const char *value = field(layout, layout->value);
	int prefix_end = layout->value, err;
	char joined[64];
	double percent;

	row->unit = field(layout, layout->value + 1);
	row->name = join(layout, layout->value + 2, layout->event_end, &file->event);
	/* Only a value with a scale has decimals, and then it has a unit. */
	if (layout->split_decimals && *row->unit && strcmp(row->unit, "ns") != 0 &&
	    strlen(value) == 2 && is_digits(field(layout, prefix_end - 1))) {
		snprintf(joined, sizeof(joined), "%s.%s", field(layout, --prefix_end), value);
		value = joined;
	}
	read_prefix(file, layout, prefix_end, row);
	read_suffix(file, layout, row);
	percent = layout->split_decimals ? figure_at(layout, layout->running + 1) : layout->percent;
	err = check_whole(file, layout);
	return err ?: parse_perf_count(row, value, layout->running_time, percent);
}

/* A further ratio has a line of its own, with the count's fields empty. So has a heading of some. */
static int read_ratio_line(struct saved_file *file, struct layout *layout, struct saved_row *row)
{
	int end = 0, last = layout->fields->nr - 1, empty = 0, value;

	while (last > 0 && !*field(layout, last))
		last--;
	for (int i = 0; i < layout->fields->nr && empty < 3; i++)
		empty = *field(layout, i) ? 0 : empty + 1;
	while (end < last && *field(layout, end))
		end++;
	if (is_share_heading(field(layout, last))) {
		row->ratio.label = field(layout, last);
		if (find_running(layout))
			set_perf_count(row, NULL, &(struct number){ 0 }, layout->running_time,
				       figure_at(layout, layout->running + 1));
		return LINE_ROW;
	}
	if (empty < 3)
		return LINE_FOREIGN;
	value = last - 1 - (*field(layout, last - 2) && is_digits(field(layout, last - 1)));
	read_prefix(file, layout, end, row);
	read_ratio(layout, value, row);
	return row->ratio.label || layout->separator == file->separator ? LINE_ROW : LINE_FOREIGN;
}

static int try_separator(struct saved_file *file, const char *line, const char *separator,
			 struct saved_row *row)
{
	struct layout layout = { &file->fields, separator };
	int err = split_fields(&file->fields, line, separator);
	const char *tid;

	if (err || file->fields.nr < 2)
		return err;
	/* A spreadsheet puts its quotes outside perf's padding. */
	if (*line == '"')
		file->fields.texts[0] = pt_trim(file->fields.texts[0]);
	/* Only a thread's name can start like a comment. */
	tid = *line == '#' ? strrchr(field(&layout, 0), '-') : NULL;
	if (*line == '#' && (!tid || !is_digits(tid + 1)))
		return LINE_FOREIGN;
	*row = empty_row;
	if (find_layout(&layout))
		return read_layout(file, &layout, row);
	layout.event_end = 0;
	return *separator == ' ' && separator != file->separator ?
		       LINE_FOREIGN :
		       read_ratio_line(file, &layout, row);
}

/* Any text can be the separator. An unusual one is looked for before the percentage. */
static int find_separator(struct saved_file *file, const char *line, struct saved_row *row)
{
	static const char usual[][2] = { ";", "\t", "|", ",", ":", " " };
	const char *percent = strstr(line, "100.00") ?: strstr(line, "100,00");
	char separator[SEPARATOR_MAX] = "";
	int ret = LINE_FOREIGN;
	size_t len = 0;

	while (percent && percent - len > line && len < SEPARATOR_MAX - 1 &&
	       !isdigit((unsigned char)*(percent - len - 1)))
		len++;
	if (len > 1 || (len && !strchr(";\t|,: ", percent[-1]))) {
		memcpy(separator, percent - len, len);
		ret = strchr(separator, '"') ? ret : try_separator(file, line, separator, row);
	}
	for (size_t i = 0; i < ARRAY_SIZE(usual) && ret == LINE_FOREIGN; i++) {
		snprintf(separator, SEPARATOR_MAX, "%s", usual[i]);
		ret = try_separator(file, line, separator, row);
	}
	if (ret == LINE_ROW)
		snprintf(file->separator, SEPARATOR_MAX, "%s", separator);
	return ret;
}

int read_perf_csv(struct saved_file *file, char *line, struct saved_row *row)
{
	bool may_be_spaces = *file->separator <= ' ';
	char *placeholder = may_be_spaces ? strcasestr(line, "<not ") : NULL;

	if (placeholder)
		placeholder[strlen("<not")] = '_';
	if (*file->separator)
		return try_separator(file, line, file->separator, row);
	return find_separator(file, line, row);
}
