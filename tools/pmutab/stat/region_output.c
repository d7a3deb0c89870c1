// SPDX-License-Identifier: GPL-2.0-only
/*
 * Gathers the rows that the command's processes wrote, for the merger. They come as CSV, which
 * needs no library to read, and which a program linked with any release of libpmutab.a can write.
 */
#include <stdlib.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/sysroot.h"
#include "base/text.h"
#include "stat/regions.h"

#define MAX_FILE_SIZE ((size_t)1 << 31)

struct line {
	char *fields[PT_MAX_COLUMNS];
	int nr;
};

struct reader {
	struct line header, line;
};

/* Cuts a line off *@rest, and unquotes its fields in place. Gives false if it is not whole. */
static bool next_line(char **rest, struct line *line)
{
	char *from = *rest, *to = from;
	bool quoted = false;

	line->nr = 0;
	for (char *field = to; *from; from++) {
		char c = *from;

		if (c == '"' && !(quoted && from[1] == '"')) {
			quoted = !quoted;
		} else if (quoted || (c != ',' && c != '\n' && c != '\r')) {
			from += c == '"';
			*to++ = c;
		} else if (c != '\r') {
			*to++ = '\0';
			if (line->nr < PT_MAX_COLUMNS)
				line->fields[line->nr++] = field;
			field = to;
			*rest = from + 1;
			if (c == '\n')
				return true;
		}
	}
	return false;
}

static const char *field(void *data, const char *column)
{
	const struct reader *reader = data;

	for (int i = 0; i < reader->header.nr && i < reader->line.nr; i++)
		if (!strcmp(reader->header.fields[i], column))
			return pt_unguard_csv(reader->line.fields[i]);
	return "";
}

static uint64_t whole_in(struct reader *reader, const char *column)
{
	return strtoull(field(reader, column), NULL, 10);
}

static int add_row(struct regions *regions, struct reader *reader, int run)
{
	struct region_row row = {
		.name = field(reader, "name"),
		.unit = field(reader, "unit"),
		.scope = field(reader, "scope"),
		.region = field(reader, "region"),
		.note = field(reader, "note"),
		.elapsed = whole_in(reader, "elapsed"),
		.calls = whole_in(reader, "calls"),
		.run = run,
		.output = regions->nr_files,
		.field = field,
		.reader = reader,
	};
	const struct pmutab_reading reading = { whole_in(reader, "raw"),
						whole_in(reader, "enabled"),
						whole_in(reader, "running") };

	row.count = pt_count_of(&reading);
	row.count.value = pt_strtod(field(reader, "value"), NULL);
	if (!*row.unit)
		row.count.whole = whole_in(reader, "value");
	row.count.reason = field(reader, "reason");
	row.count.state = PMUTAB_EXACT;
	while (row.count.state < PMUTAB_UNDEFINED &&
	       strcmp(pmutab_state_name(row.count.state), field(reader, "state")) != 0)
		row.count.state++;
	return region_set_add(&regions->set, &row);
}

static int take_file(struct regions *regions, const char *name, int run)
{
	char path[PATH_MAX], *text, *rest;
	struct reader reader;
	int err;

	snprintf(path, sizeof(path), "%s/%s", regions->inbox, name);
	err = pt_read_text_file(path, MAX_FILE_SIZE, &text);
	if (err)
		return err;
	rest = text;
	next_line(&rest, &reader.header);
	while (!err && next_line(&rest, &reader.line))
		if (!strcmp(field(&reader, "kind"), "count"))
			err = add_row(regions, &reader, run);
	regions->nr_files++;
	free(text);
	return err || !unlink(path) ? err : pt_fail_errno("cannot remove %s", path);
}

static int by_rank(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

int regions_gather(struct regions *regions, int run)
{
	struct pt_arena arena = { 0 };
	const char **names;
	int nr = pt_sys_list(NULL, &arena, &names, "%s", regions->inbox), err = nr < 0 ? nr : 0;

	if (nr > 0)
		qsort(names, nr, sizeof(*names), by_rank);
	for (int i = 0; !err && i < nr; i++)
		if (*names[i] != '.')
			err = take_file(regions, names[i], regions->options->runs == 1 ? 0 : run);
	pt_arena_free(&arena);
	return err;
}

static unsigned int flags_for(const struct regions *regions, const struct results *results,
			      bool is_recording)
{
	bool one_run = regions->options->runs == 1;

	if (is_recording || (one_run && results->style == RESULTS_ROWS))
		return REGIONS_APART | REGIONS_THREADS;
	if (regions->options->aggregation == PMUTAB_AGGR_THREAD)
		return REGIONS_APART | REGIONS_THREADS | REGIONS_RANGES;
	return one_run ? 0 : REGIONS_RANGES;
}

int regions_print(struct regions *regions, struct pmutab_catalog *catalog, struct results *results,
		  bool is_recording)
{
	struct pmutab_request *request;
	int err;

	if (!regions->set.nr_shares) {
		if (!is_recording)
			results_note(
				results,
				"the command reported no regions; it must call pmutab_region_begin(), and then exit() or pmutab_region_flush()");
		return results_flush(results);
	}
	err = pmutab_request_new(&request);
	err = err ?: regions_add_metrics(regions, request);
	if (!err)
		err = region_set_print(&regions->set, catalog, request, results,
				       flags_for(regions, results, is_recording));
	pmutab_request_free(request);
	return err;
}
