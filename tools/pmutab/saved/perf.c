// SPDX-License-Identifier: GPL-2.0-only
/*
 * What perf stat -x and -j print. A line of -x has no header to go by, and is
 *
 *   [time] [scope [CPUs]] value unit event [cgroup] [spread%] running percent [metric label [region]]
 *
 * with nothing quoted, though events and threads may hold the separator, and so may every number
 * in a locale with decimal commas. So the line is read outwards from its value.
 */
#include <ctype.h>
#include <math.h>

#include "base/text.h"
#include "common/results.h"
#include "reader.h"

#define NSEC_PER_MSEC 1e6
#define TIME_DECIMALS 9
/* perf rounds to two decimals. */
#define ROUNDING 0.005
/* Halfway, as a factor, between the 1 of nanoseconds and the million of milliseconds. */
#define MIN_RUNNING_PER_MSEC 1e3

/* The parts of a line or object that make the count. */
struct perf_count {
	const char *value;
	uint64_t running;
	double percent;
};

static bool is_placeholder(const char *text)
{
	return pt_starts_with_any_case(text, "<not");
}

static bool is_value(const char *text)
{
	struct number number;

	return is_placeholder(text) || parse_number(text, &number);
}

static bool is_digits(const char *text)
{
	return *text && !text[strspn(text, "0123456789")];
}

static bool is_clock(const struct saved_row *row)
{
	return !pt_casecmp(row->unit, "msec") || strcasestr(row->name, "task-clock") ||
	       strcasestr(row->name, "cpu-clock");
}

/*
 * A clock with no unit is in milliseconds from an old perf, and in nanoseconds from some new ones,
 * such as 6.17. Its running time, always in nanoseconds, tells which.
 */
static void settle_clock(struct number *value, uint64_t running, struct saved_row *row)
{
	if (*row->unit || !is_clock(row))
		return;
	row->unit = "msec";
	if (value->is_whole && value->real * MIN_RUNNING_PER_MSEC > (double)running)
		*value = number_of(value->real / NSEC_PER_MSEC);
}

/* perf has scaled the value already, so the raw count and enabled time are worked back. */
static int set_count(const struct perf_count *saved, struct saved_row *row)
{
	double part = (saved->percent > 0 ? saved->percent : ROUNDING) / 100;
	struct pt_count *count = &row->count;
	struct number value;

	row->from_perf = true;
	/* Vendors' metrics have names such as tma_ports_utilized_0, beside other events. */
	if (!is_clock(row))
		row->utilized = 0;
	if (is_placeholder(saved->value)) {
		*count = strcasestr(saved->value, "supported") ?
				 pt_count_missing(PMUTAB_UNSUPPORTED, "perf could not open it") :
				 pt_count_missing(PMUTAB_NOT_COUNTED, "it never ran under perf");
		/* Below 100%, it was waiting for a counter, which is not the same as idle. */
		count->sum.enabled = count->state == PMUTAB_NOT_COUNTED && saved->percent < 100;
		return LINE_ROW;
	}
	if (!parse_number(saved->value, &value) || value.real < 0)
		return pt_fail(-EINVAL, "'%.64s' is not a count", saved->value);
	if (is_ambiguous(saved->value))
		return pt_fail(-EINVAL,
			       "the count '%s' is ambiguous; save it without grouped digits",
			       saved->value);
	settle_clock(&value, saved->running, row);
	/* A clock's running time is the same figure before it was rounded. */
	if (row->utilized > 0 && !pt_casecmp(row->unit, "msec") &&
	    fabs((double)saved->running / NSEC_PER_MSEC - value.real) <= ROUNDING &&
	    strlen(strpbrk(saved->value, ".,") ?: "") <= strlen(".00"))
		value = number_of((double)saved->running / NSEC_PER_MSEC);
	*count = pt_count_exact(value.whole, saved->running);
	count->value = value.real;
	if (part >= 1)
		return LINE_ROW;
	count->state = PMUTAB_SCALED;
	count->reason = "it shared a counter, so perf estimated it from part of the time";
	count->sum.running = saved->running ?: 1;
	count->sum.enabled = number_of((double)count->sum.running / part).whole;
	count->sum.raw = number_of(value.real * part).whole;
	return LINE_ROW;
}

static const char *json_text(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

/* Some versions quote their numbers. */
static double json_figure(const json_t *object, const char *key, double otherwise)
{
	const json_t *value = json_object_get(object, key);
	struct number number;

	if (json_is_string(value) && parse_number(json_string_value(value), &number))
		return number.real;
	return json_is_number(value) ? json_number_value(value) : otherwise;
}

static void read_json_scope(struct saved_file *file, struct saved_row *row)
{
	static const char keys[][8] = { "core",	  "cache", "cluster", "die",
					"socket", "node",  "thread" };
	const json_t *object = file->object;
	double cpu = json_figure(object, "cpu", -1);
	double nr_cpus =
		json_figure(object, "aggregate-number", json_figure(object, "counters", 0));
	char label[sizeof("CPU") + 8];

	row->nr_cpus = nr_cpus > 0 && nr_cpus <= PT_MAX_CPUS ? (int)nr_cpus : 0;
	if (cpu >= 0 && cpu < PT_MAX_CPUS) {
		snprintf(label, sizeof(label), "CPU%d", (int)cpu);
		set_scope(file, label, row);
	}
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (json_text(object, keys[i]))
			set_scope(file, json_text(object, keys[i]), row);
}

int read_perf_json(struct saved_file *file, struct saved_row *row)
{
	const json_t *object = file->object;
	const json_t *value = json_object_get(object, "counter-value");
	struct perf_count saved = {
		.value = json_string_value(value),
		.running = number_of(json_figure(object, "event-runtime", 0)).whole,
		.percent = json_figure(object, "pcnt-running", 100),
	};
	const char *cgroup = json_text(object, "cgroup");
	char figure[32];

	row->name = json_text(object, "event");
	if (!row->name || !value)
		return json_object_get(object, "metric-value") ||
				       json_text(object, "metricgroup") ||
				       !json_object_size(object) ?
			       LINE_IGNORED :
			       LINE_FOREIGN;
	if (!saved.value) {
		snprintf(figure, sizeof(figure), "%.17e",
			 json_figure(object, "counter-value", NAN));
		saved.value = figure;
	}
	row->unit = json_text(object, "unit") ?: "";
	row->cgroup = cgroup && *cgroup ? cgroup : NULL;
	row->region = json_text(object, "region");
	row->time = json_figure(object, "interval", NAN);
	row->spread = json_figure(object, "variance", NAN);
	if (strcasestr(json_text(object, "metric-unit") ?: "", "utilized"))
		row->utilized = json_figure(object, "metric-value", 0);
	read_json_scope(file, row);
	return set_count(&saved, row);
}

/* Where the parts of a line of -x are, as indexes of fields. */
struct layout {
	struct fields *fields;
	const char *separator;
	int value, event_end, running;
	bool split_decimals; /* the separator is also the decimal comma */
};

static const char *field(const struct layout *layout, int index)
{
	return index >= 0 && index < layout->fields->nr ? layout->fields->texts[index] : "";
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
	if (pt_starts_with(field(layout, first), "mem:"))
		return end;
	while (slashes % 2 && end < layout->fields->nr && !is_value(field(layout, end)))
		slashes += count_slashes(field(layout, end++));
	return slashes % 2 ? first + 1 : end;
}

static bool find_running(struct layout *layout)
{
	for (int i = layout->event_end; i + 1 < layout->fields->nr; i++) {
		const char *percent = field(layout, i + 1), *next = field(layout, i + 2);
		struct number number;

		if (!is_value(field(layout, i)) || !parse_number(percent, &number) ||
		    number.real > 100)
			continue;
		/* A cgroup may have a number for a name. */
		if (is_digits(percent) && !strcmp(next, "100.00"))
			continue;
		layout->running = i;
		layout->split_decimals = !strcmp(layout->separator, ",") && is_digits(percent) &&
					 is_digits(next) && strlen(next) == 2 &&
					 !isalpha((unsigned char)*field(layout, i + 3));
		return true;
	}
	return false;
}

static bool find_layout(struct layout *layout)
{
	/* Only a time has nine decimals. A thread's name after it could pass for a unit and event. */
	const char *point = strchr(field(layout, 0), '.');
	int first = point && is_digits(point + 1) && strlen(point + 1) == TIME_DECIMALS;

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

	if (first < end && parse_number(field(layout, 0), &number)) {
		row->time = number.real;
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

/* The fields after the event. */
static void read_suffix(struct saved_file *file, const struct layout *layout,
			struct perf_count *saved, struct saved_row *row)
{
	int width = 1 + layout->split_decimals;
	int end = layout->running, metric = layout->running + 1 + width;
	int region = metric + width + 1, last = layout->fields->nr - 1;
	struct number running;

	if (end - width >= layout->event_end && strchr(field(layout, end - 1), '%')) {
		end -= width;
		row->spread = figure_at(layout, end);
	}
	if (end > layout->event_end && *field(layout, layout->event_end))
		row->cgroup = join(layout, layout->event_end, end, &file->cgroup);
	if (parse_number(field(layout, layout->running), &running))
		saved->running = running.whole;
	saved->percent = figure_at(layout, layout->running + 1);
	if (strcasestr(field(layout, metric + width), "CPUs") && figure_at(layout, metric) > 0)
		row->utilized = figure_at(layout, metric);
	/* A spreadsheet pads a line with empty fields. */
	while (last > region && !*field(layout, last))
		last--;
	if (pt_starts_with(field(layout, region), REGION_FIELD))
		row->region = join(layout, region, last + 1, &file->region) + strlen(REGION_FIELD);
}

static int read_layout(struct saved_file *file, const struct layout *layout, struct saved_row *row)
{
	struct perf_count saved = { .value = field(layout, layout->value) };
	int prefix_end = layout->value;
	char value[64];

	row->unit = field(layout, layout->value + 1);
	row->name = join(layout, layout->value + 2, layout->event_end, &file->event);
	/* Only a value with a scale has decimals, and then it has a unit. */
	if (layout->split_decimals && *row->unit && strcmp(row->unit, "ns") != 0 &&
	    strlen(saved.value) == 2 && is_digits(field(layout, prefix_end - 1))) {
		snprintf(value, sizeof(value), "%s.%s", field(layout, --prefix_end), saved.value);
		saved.value = value;
	}
	read_prefix(file, layout, prefix_end, row);
	read_suffix(file, layout, &saved, row);
	return set_count(&saved, row);
}

/* A further metric of the event above has a line of its own, with the count's fields empty. */
static bool is_metric_line(const struct fields *fields)
{
	int empty = 0;

	for (int i = 0; i < fields->nr && empty < 3; i++)
		empty = *fields->texts[i] ? 0 : empty + 1;
	return empty == 3;
}

static int try_separator(struct saved_file *file, const char *line, const char *separator,
			 struct saved_row *row)
{
	struct layout layout = { &file->fields, separator };
	int err = strstr(line, separator) ? split_fields(&file->fields, line, separator) : 1;

	if (err)
		return err < 0 ? err : LINE_FOREIGN;
	/* A spreadsheet puts its quotes outside perf's padding. */
	file->fields.texts[0] = pt_trim(file->fields.texts[0]);
	if (find_layout(&layout))
		return read_layout(file, &layout, row);
	return separator == file->separator && is_metric_line(&file->fields) ? LINE_IGNORED :
									       LINE_FOREIGN;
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
	char *placeholder = strcasestr(line, "<not ");

	/* The separator may be a space. */
	if (placeholder)
		placeholder[strlen("<not")] = '_';
	if (*file->separator)
		return try_separator(file, line, file->separator, row);
	return find_separator(file, line, row);
}
