// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <sys/stat.h>

#include "base/rows.h"
#include "base/text.h"
#include "hotspots/flame.h"
#include "hotspots/page.h"
#include "hotspots/rank.h"

/* Narrower frames are left out, which bounds a level of the graph to 5,000. */
#define LEAST_FLAME 0.0002
#define ANNOTATED_FUNCTIONS 10
#define LEAST_ANNOTATED 0.01
#define CONTEXT_LINES 3
#define MAX_SOURCE_SIZE (16 << 20)
#define MAX_LINE_LENGTH 240

enum column {
	KIND,
	NAME,
	ID,
	PARENT,
	FUNCTION,
	OBJECT,
	INLINED,
	PATH,
	LINE,
	TEXT,
	SAMPLES,
	SHARE,
	LOW,
	HIGH,
	STATE,
	REASON,
	NR_COLUMNS
};

static const struct pt_column columns[NR_COLUMNS] = {
	{ "kind" },    { "name" }, { "id" },	{ "parent" }, { "function" }, { "object" },
	{ "inlined" }, { "file" }, { "line" },	{ "text" },   { "samples" },  { "share" },
	{ "low" },     { "high" }, { "state" }, { "reason" },
};

struct page {
	struct profile *profile;
	uint32_t event;
	struct pt_rows rows;
};

struct hot_line {
	const char *file, *directory;
	unsigned int line;
	const struct ranked *ranked;
};

static void add_row(struct page *page, const char *kind, struct pt_cell *cells,
		    const struct weight *weight)
{
	cells[KIND] = pt_text(kind);
	cells[NAME] = pt_text(page->profile->events[page->event].name);
	if (weight) {
		struct share share = share_of(page->profile, page->event, weight);

		cells[SAMPLES] = pt_uint(weight->samples);
		cells[SHARE] = pt_real(share.value);
		cells[LOW] = pt_real(share.low);
		cells[HIGH] = pt_real(share.high);
		cells[STATE] = pt_text(pmutab_state_name(share.state));
		cells[REASON] = pt_text(share.reason);
	}
	pt_rows_add(&page->rows, cells);
}

static void add_flames(struct page *page)
{
	struct pt_hash flames = flames_of(page->profile, page->event);

	for (size_t i = 0; i < flames.count; i++) {
		const struct flame *flame = pt_hash_at(&flames, i);
		struct pt_cell cells[NR_COLUMNS] = {
			[ID] = pt_uint(i),
			[PARENT] = flame->key.parent == NO_NODE_INDEX ? pt_null() :
									pt_uint(flame->key.parent),
			[FUNCTION] = pt_text(flame->name),
			[OBJECT] = pt_text(flame->path),
			[INLINED] = pt_bool(flame->inlined),
		};

		if (flame->total.sum >= LEAST_FLAME * page->profile->events[page->event].total.sum)
			add_row(page, "frame", cells, &flame->total);
	}
	pt_hash_free(&flames);
}

/* NULL if the file is gone, or newer than the recording, when its lines may have moved. */
static char *read_source(const struct page *page, const struct hot_line *at)
{
	char *path = at->file[0] == '/' ? format("%s", at->file) :
					  format("%s/%s", at->directory ?: ".", at->file);
	char *text = NULL;
	struct stat st;

	if (stat(path, &st) || !S_ISREG(st.st_mode) ||
	    st.st_mtim.tv_sec > page->profile->reader.written.tv_sec ||
	    pt_read_text_file(path, MAX_SOURCE_SIZE, &text))
		text = NULL;
	free(path);
	return text;
}

static void add_source_line(struct page *page, const struct hot_line *at, unsigned int number,
			    char *text)
{
	struct pt_cell cells[NR_COLUMNS] = {
		[FUNCTION] = pt_text(function_name(page->profile, at->ranked->function)),
		[PATH] = pt_text(at->file),
		[LINE] = pt_uint(number),
		[TEXT] = pt_text(text),
	};

	if (text && strlen(text) > MAX_LINE_LENGTH)
		text[MAX_LINE_LENGTH] = '\0';
	add_row(page, "source", cells, number == at->line ? &at->ranked->self : NULL);
}

/* The hot lines of one file, in order, each with the lines around it. */
static void add_file(struct page *page, const struct hot_line *lines, size_t count)
{
	char *text = read_source(page, lines), *rest = text;
	unsigned int number = 0;

	for (const struct hot_line *at = lines; at < lines + count; at++) {
		uint64_t last = (uint64_t)at->line + CONTEXT_LINES;
		char *line;

		if (at + 1 < lines + count && at[1].line <= last)
			last = at[1].line - 1;
		while (number < last && rest && (line = pt_next_line(&rest)))
			if (++number + CONTEXT_LINES >= at->line)
				add_source_line(page, at, number, line);
		if (number < at->line)
			add_source_line(page, at, at->line, NULL);
	}
	free(text);
}

static int by_place(const void *left, const void *right)
{
	const struct hot_line *a = left, *b = right;

	return strcmp(a->file, b->file) ?: COMPARE(a->line, b->line);
}

static void add_function(struct page *page, const struct ranked *function)
{
	struct ranking ranking = rank_lines(page->profile, page->event, function, 1);
	struct hot_line *lines = zalloc(ranking.count, sizeof(*lines));
	struct frame frames[MAX_INLINED];

	for (size_t i = 0; i < ranking.count; i++) {
		const struct frame *frame =
			own_frame(frames, site_frames(page->profile, ranking.list[i].site, frames));

		lines[i] = (struct hot_line){ frame->file, frame->directory, frame->line,
					      &ranking.list[i] };
	}
	sort(lines, ranking.count, sizeof(*lines), by_place);
	for (size_t first = 0, end = 0; first < ranking.count; first = end) {
		while (end < ranking.count && !strcmp(lines[end].file, lines[first].file))
			end++;
		add_file(page, lines + first, end - first);
	}
	free(lines);
	free(ranking.list);
}

int print_page_rows(struct profile *p, uint32_t event, FILE *stream)
{
	struct ranking functions = rank_functions(p, event);
	struct page page = { p, event };

	pt_rows_init(&page.rows, stream, PT_FORMAT_JSON, columns, NR_COLUMNS);
	add_flames(&page);
	for (size_t i = 0; i < functions.count && i < ANNOTATED_FUNCTIONS; i++)
		if (functions.list[i].self.sum >= LEAST_ANNOTATED * p->events[event].total.sum)
			add_function(&page, &functions.list[i]);
	free(functions.list);
	return pt_rows_finish(&page.rows);
}
