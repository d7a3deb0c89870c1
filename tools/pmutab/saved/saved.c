// SPDX-License-Identifier: GPL-2.0-only
/* Cuts a file into lines, and hands each to the reader of its format. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "reader.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define OWN_METRIC "{\"kind\":\"metric\""
#define PERF_START "# started on"

int saved_open_stream(FILE *stream, const char *name, bool with_metrics, struct saved_file **file)
{
	*file = calloc(1, sizeof(**file));
	if (!*file) {
		fclose(stream);
		return pt_nomem();
	}
	(*file)->stream = stream;
	(*file)->name = name;
	(*file)->with_metrics = with_metrics;
	return 0;
}

int saved_open(const char *path, bool with_metrics, struct saved_file **file)
{
	FILE *stream = strcmp(path, "-") ? fopen(path, "re") : stdin;

	if (!stream)
		return pt_fail_errno("%s", path);
	return saved_open_stream(stream, stream == stdin ? "standard input" : path, with_metrics,
				 file);
}

void saved_close(struct saved_file *file)
{
	if (!file)
		return;
	if (file->stream != stdin)
		fclose(file->stream);
	json_decref(file->object);
	pt_buf_free(&file->line);
	pt_buf_free(&file->fields.copy);
	pt_buf_free(&file->header.copy);
	pt_buf_free(&file->scope);
	pt_buf_free(&file->event);
	pt_buf_free(&file->cgroup);
	pt_buf_free(&file->region);
	free(file);
}

long saved_line(const struct saved_file *file)
{
	return file->line_number;
}

static int fail_binary(struct saved_file *file)
{
	if (pt_starts_with(pt_buf_str(&file->line), "PERFILE2"))
		return pt_fail(
			-EINVAL,
			"this is a perf.data file; save its counts with 'perf stat -x, report'");
	return pt_fail(-EINVAL,
		       "not UTF-8 text (it has NUL bytes, as UTF-16 and compressed files do)");
}

/* getline() has no limit, and knows only one of the three line ends. */
int read_more(struct saved_file *file)
{
	int c = getc_unlocked(file->stream);
	bool any = c != EOF;

	file->line_number += any;
	for (; c != EOF && c != '\n' && c != '\r'; c = getc_unlocked(file->stream)) {
		if (!c)
			return fail_binary(file);
		if (file->line.len >= SAVED_LINE_MAX)
			return pt_fail(-E2BIG, "the line is longer than %d bytes", SAVED_LINE_MAX);
		pt_buf_putc(&file->line, (char)c);
	}
	if (c == '\r') {
		c = getc_unlocked(file->stream);
		if (c != '\n')
			ungetc(c, file->stream);
	}
	if (ferror(file->stream))
		return pt_fail_errno("cannot read");
	if (!pt_buf_reserve(&file->line, 1))
		return pt_nomem();
	pt_buf_str(&file->line);
	return any;
}

/* perf -j prints the locale's decimal comma, and nan and inf, none of which is JSON. */
static void repair_json(char *line)
{
	bool quoted = false;

	for (char *at = line + 1; *at; at++) {
		if (quoted && *at == '\\' && at[1])
			at++;
		else if (*at == '"')
			quoted = !quoted;
		else if (!quoted && *at == ',' && isdigit((unsigned char)at[-1]) &&
			 isdigit((unsigned char)at[1]))
			*at = '.';
		else if (!quoted && (pt_starts_with(at, "nan") || pt_starts_with(at, "inf")))
			memcpy(at, (char[]){ '0', ' ', ' ' }, strlen("nan"));
	}
}

static int read_json(struct saved_file *file, char *line, struct saved_row *row)
{
	bool is_ours = strstr(line, "\"kind\"") || strstr(line, "\"counter-value\"");
	json_error_t error;
	int ret;

	if (!file->with_metrics && pt_starts_with(line, OWN_METRIC) &&
	    line[strlen(line) - 1] == '}')
		return LINE_IGNORED;
	/* An array with a row a line has a comma after each. */
	file->object = json_loads(line, JSON_DISABLE_EOF_CHECK, &error);
	if (!file->object) {
		/* jansson's integers are signed, and a count need not fit in one. */
		repair_json(line);
		file->object =
			json_loads(line, JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL, &error);
	}
	if (!file->object && (is_ours || feof(file->stream)))
		return pt_fail(-EINVAL, "%s: %s",
			       feof(file->stream) ? "the last row is cut short" : "bad JSON",
			       error.text);
	if (!file->object) {
		file->hint = "JSON must have one row a line, and not be from perf's --metric-only";
		return LINE_FOREIGN;
	}
	ret = read_own_row(file, row);
	ret = ret == LINE_FOREIGN ? read_perf_json(file, row) : ret;
	if (ret > LINE_FOREIGN && strchr(line + error.position, '{') && is_ours)
		return pt_fail(-EINVAL, "more than one row is on this line");
	return ret;
}

static bool is_blank(const char *line)
{
	return !line[strspn(line, " \t,;|\"[]\f\x1a")];
}

static int read_line(struct saved_file *file, struct saved_row *row)
{
	char *line = file->line.data;
	int ret;

	line += pt_starts_with(line, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
	line += strspn(line, " ");
	if (pt_starts_with(line + (*line == '"'), PERF_START)) {
		file->block += file->nr_rows > 0;
		file->header.nr = 0;
		*file->separator = '\0';
		return LINE_IGNORED;
	}
	if (*line == '#' || is_blank(line) || pt_starts_with(line, "sep="))
		return LINE_IGNORED;
	if (line[strspn(line, "\t[")] == '{')
		return read_json(file, pt_trim(strchr(line, '{')), row);
	ret = read_own_header(file, line);
	if (ret != LINE_FOREIGN)
		return ret;
	if (strstr(line, "Performance counter stats"))
		file->hint = "this is the text layout; save it with -x, or -j";
	return file->header.nr ? read_own_csv(file, line, row) : read_perf_csv(file, line, row);
}

static int fail_empty(const struct saved_file *file)
{
	return pt_fail(
		-ENODATA, "%s: no counts: %s", file->name,
		file->hint ?
			file->hint :
		!file->line_number ?
			"the file is empty" :
			"expected pmutab's JSON or CSV, or perf stat -x or -j without --metric-only");
}

int saved_next(struct saved_file *file, struct saved_row *row)
{
	for (;;) {
		int ret;

		json_decref(file->object);
		file->object = NULL;
		file->line.len = 0;
		*row = (struct saved_row){
			.scope = "all", .time = NAN, .spread = NAN, .at = PT_NOWHERE
		};
		ret = read_more(file);
		if (!ret)
			return file->nr_rows ? 0 : fail_empty(file);
		ret = ret < 0 ? ret : read_line(file, row);
		if (file->scope.failed || file->event.failed || file->cgroup.failed ||
		    file->region.failed)
			ret = pt_nomem();
		if (ret < 0)
			return pt_fail_within(ret, "%s:%ld", file->name, file->line_number);
		if (ret == LINE_FOREIGN && !file->nr_skipped++)
			file->first_skipped = file->line_number;
		if (ret == LINE_ROW) {
			row->block = file->block;
			file->nr_rows++;
			return 1;
		}
	}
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
