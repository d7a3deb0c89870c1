// SPDX-License-Identifier: GPL-2.0-only
/* Hands each line to the reader of its format, and gives out the rows in order. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "reader.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define OWN_METRIC "{\"kind\":\"metric\""
#define MAGIC_SIZE 8
#define MAX_HELD (1 << 22)
/* perf pads the seconds of an interval's time to this width. */
#define SECONDS_WIDTH 6

static int find_format(struct saved_file *file)
{
	int ret = 1;

	while (ret > 0 && file->input.len < MAGIC_SIZE)
		ret = read_input(file);
	if (ret < 0)
		return ret;
	if (pt_starts_with(file->input.data, "PERFILE2") ||
	    pt_starts_with(file->input.data, "2ELIFREP"))
		return recording_start(file);
	return 0;
}

int saved_open(const char *path, bool with_metrics, struct saved_file **opened)
{
	struct saved_file *file = calloc(1, sizeof(*file));
	bool is_stdin = !strcmp(path, "-");
	int err;

	if (!file)
		return pt_nomem();
	file->name = is_stdin ? "standard input" : path;
	file->with_metrics = with_metrics;
	file->fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) :
			      open(path, O_RDONLY | O_CLOEXEC);
	err = file->fd < 0 ? pt_fail_errno("cannot open") : find_format(file);
	if (err) {
		pt_prefix_error("%s", file->name);
		saved_close(file);
		return err;
	}
	*opened = file;
	return 0;
}

void saved_close(struct saved_file *file)
{
	struct pt_strbuf *buffers[] = { &file->input,  &file->fields.copy, &file->header.copy,
					&file->scope,  &file->event,	   &file->cgroup,
					&file->region, &file->clean };

	if (file->fd >= 0)
		close(file->fd);
	for (size_t i = 0; i < ARRAY_SIZE(buffers); i++)
		pt_buf_free(buffers[i]);
	recording_free(file->recording);
	pt_arena_free(&file->stored_arena);
	pt_arena_free(&file->held_arena);
	pt_arena_free(&file->arena);
	free(file->stored);
	free(file->held);
	free(file->footnotes);
	free(file);
}

long saved_line(const struct saved_file *file)
{
	return file->row_line;
}

struct held_row *hold_row(struct saved_file *file, const struct saved_row *row)
{
	struct held_row copy = { *row, file->line_number, .percent = NAN }, *held;
	const char **texts[] = { &copy.row.name, &copy.row.scope, &copy.row.unit, &copy.row.cgroup,
				 &copy.row.ratio.label };

	if (file->nr_held == MAX_HELD) {
		pt_set_error("more than %d counts have the same time", MAX_HELD);
		return NULL;
	}
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		if (!*texts[i])
			continue;
		*texts[i] = pt_strdup(&file->held_arena, *texts[i]);
		if (!*texts[i])
			return NULL;
	}
	held = pt_append(&file->held, &file->nr_held);
	if (held)
		*held = copy;
	return held;
}

void skip_line(struct saved_file *file, long number)
{
	if (!file->nr_skipped++ || number < file->first_skipped)
		file->first_skipped = number;
}

static bool starts_an_interval(const char *line)
{
	size_t padding = strspn(line, " "), width = padding + count_digits(line + padding);

	return width == SECONDS_WIDTH && line[width] == '.' &&
	       count_digits(line + width + 1) == TIME_DECIMALS;
}

/* perf writes a line in pieces, between which a workload that is still running may write too. */
bool is_rest_of_torn_line(struct saved_file *file, const struct saved_row *row)
{
	bool torn = file->torn;

	file->torn = false;
	return torn && isnan(row->time);
}

static bool names_a_count(const char *line)
{
	return strstr(line, "\"kind\"") || strstr(line, "\"counter-value\"");
}

static int read_json(struct saved_file *file, const char *line, struct saved_row *row)
{
	int ret, len;

	if (!file->with_metrics && pt_starts_with(line, OWN_METRIC) && !file->unended &&
	    !strchr(line + 1, '{'))
		return LINE_TAKEN;
	len = split_json(&file->fields, line);
	if (len < 0)
		return len;
	if (!len && file->unended && line[1] == '"')
		return pt_fail(-EINVAL, "the last row is cut short");
	if (!len && names_a_count(line))
		return pt_fail(-EINVAL, "the row is not valid JSON");
	if (!len) {
		file->hint = "JSON must have one row a line, and not be from perf's --metric-only";
		return LINE_FOREIGN;
	}
	ret = read_own_row(file, row) ?: read_perf_json(file, row);
	if (ret > LINE_FOREIGN && line[len] && names_a_count(line + len))
		return pt_fail(-EINVAL, "more than one row is on this line");
	return ret;
}

/* On standard error, a row may follow a line that the workload left unfinished. */
static const char *find_json(const char *line)
{
	static const char first_keys[][16] = { "kind",	 "counter-value", "interval", "cpu",
					       "thread", "core",	  "socket" };

	if (line[strspn(line, "\t[")] == '{' && !strstr(line + 1, "{\"kind\":"))
		return strchr(line, '{');
	for (line = strstr(line, "{\""); line; line = strstr(line + 1, "{\""))
		for (size_t i = 0; i < ARRAY_SIZE(first_keys); i++)
			if (pt_starts_with(line + 2, first_keys[i]))
				return line;
	return NULL;
}

static int read_csv(struct saved_file *file, char *line, struct saved_row *row)
{
	if (!file->header.nr)
		return read_perf_csv(file, line, row);
	return split_fields(&file->fields, line, file->separator) ?: read_own_row(file, row);
}

static int start_output(struct saved_file *file)
{
	if (file->nr_held)
		return LINE_AGAIN;
	file->block++;
	file->torn = false;
	file->header.nr = 0;
	file->last_nr_fields = 0;
	*file->separator = '\0';
	return LINE_TAKEN;
}

static int read_line(struct saved_file *file, struct saved_row *row)
{
	char *line = file->line;
	const char *json;
	int ret;

	if (*line == *BYTE_ORDER_MARK && pt_starts_with(line, BYTE_ORDER_MARK))
		line += strlen(BYTE_ORDER_MARK);
	while (*line == ' ')
		line++;
	/* Most lines are like the one before. */
	ret = *file->separator && *line != '{' ? read_csv(file, line, row) : LINE_FOREIGN;
	if (ret)
		return ret;
	if (pt_starts_with(line, "{\"kind\":"))
		return read_json(file, line, row);
	if (pt_starts_with(line + (*line == '"'), PERF_START))
		return start_output(file);
	if (!line[strspn(line, " \t,;|\"[]`>#-=\f\x1a")] ||
	    (pt_starts_with(line, "sep=") && strlen(line) <= strlen("sep=;")))
		return LINE_TAKEN;
	json = *line == '#' && line[1] == ' ' ? NULL : find_json(line);
	ret = json ? read_json(file, json, row) : LINE_FOREIGN;
	ret = ret ?: read_own_header(file, line) ?: read_text(file, file->line);
	if (!ret && (!*file->separator || *line == '{'))
		ret = read_csv(file, line, row);
	if (!ret && !*file->separator)
		ret = read_old_csv(file, line);
	return !ret && *line == '#' ? LINE_TAKEN : ret;
}

/* Gives LINE_ROW, LINE_TAKEN or, at the end, 0. */
static int read_on(struct saved_file *file, struct saved_row *row)
{
	int ret = file->again ? 1 : next_line(file);
	bool other_format;

	file->again = false;
	if (!ret)
		return file->nr_held ? finish_text(file, false) ?: LINE_TAKEN : 0;
	ret = ret < 0 ? ret : read_line(file, row);
	file->row_line = file->line_number;
	if (file->scope.failed || file->event.failed || file->cgroup.failed ||
	    file->region.failed || file->clean.failed)
		return pt_nomem();
	if (ret == LINE_ROW && is_rest_of_torn_line(file, row))
		ret = LINE_FOREIGN;
	if (ret == LINE_FOREIGN) {
		skip_line(file, file->line_number);
		file->torn |= starts_an_interval(file->line);
	}
	other_format = ret == LINE_ROW && file->nr_held;
	if (ret == LINE_AGAIN || other_format) {
		file->again = true;
		return finish_text(file, other_format || is_own_header(file, file->line)) ?:
			       LINE_TAKEN;
	}
	row->block = file->block;
	return ret ?: LINE_TAKEN;
}

static int next_row(struct saved_file *file, struct saved_row *row)
{
	if (!file->releasing)
		return file->recording ? recording_next(file) : read_on(file, row);
	if (file->next_held < file->nr_held) {
		file->row_line = file->held[file->next_held].line_number;
		*row = file->held[file->next_held++].row;
		return LINE_ROW;
	}
	pt_arena_free(&file->held_arena);
	file->releasing = false;
	file->next_held = 0;
	file->nr_held = 0;
	return LINE_TAKEN;
}

static int fail_empty(const struct saved_file *file)
{
	const char *why = "it holds no output of pmutab stat or perf stat, or only --metric-only's";

	if (!file->line_number && !file->recording)
		why = "the file is empty";
	return pt_fail(-ENODATA, "%s: no counts: %s", file->name, file->hint ?: why);
}

int saved_next(struct saved_file *file, struct saved_row *row)
{
	int ret;

	if (file->owed.name) {
		*row = file->owed;
		file->owed.name = NULL;
		if (make_share(file, row))
			return 1;
	}
	do {
		ret = next_row(file, row);
	} while (ret == LINE_TAKEN || (ret == LINE_ROW && !row->name && !make_share(file, row)));
	if (ret < 0 && file->recording)
		return pt_fail_within(ret, "%s", file->name);
	if (ret < 0)
		return pt_fail_within(ret, "%s:%ld", file->name, file->row_line);
	if (!ret)
		return file->nr_rows ? 0 : fail_empty(file);
	if (row->from_perf && !row->is_metric) {
		file->share_count = row->count;
		if (row->ratio.label && is_share(row->ratio.label))
			file->owed = *row;
	}
	file->nr_rows++;
	return 1;
}

const char *saved_warning(struct saved_file *file)
{
	if (!file->nr_skipped)
		return NULL;
	if (file->nr_skipped == 1)
		snprintf(file->message, sizeof(file->message),
			 "%s:%ld: skipped a line that is not a count", file->name,
			 file->first_skipped);
	else
		snprintf(file->message, sizeof(file->message),
			 "%s:%ld: skipped %ld lines that are not counts, from this one on",
			 file->name, file->first_skipped, file->nr_skipped);
	return file->message;
}
