// SPDX-License-Identifier: GPL-2.0-only
/* A listing's way out: rows, the descriptions under them, the pager and the closing notes. */
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/text.h"
#include "list.h"

#define INDENT 4
#define PROSE_WIDTH 80
#define USUAL_ROWS 24
#define MAX_REASONS 4
#define DEFAULT_PAGER "exec $(command -v less || command -v more || echo cat)"

static const struct pt_column columns[LIST_NR_COLUMNS] = {
	[LIST_KIND] = { "kind" },
	[LIST_NAME] = { "name", "NAME" },
	[LIST_PMU] = { "pmu", "PMU" },
	[LIST_MODEL] = { "model", "MODEL" },
	[LIST_CONFIG] = { "config", "CONFIG" },
	[LIST_CONFIG1] = { "config1", "CONFIG1" },
	[LIST_SOURCE] = { "source", "SOURCE" },
	[LIST_ARCH] = { "arch", "ARCH" },
	[LIST_EVENTS] = { "events", "EVENTS" },
	[LIST_AVAILABLE] = { "available", "OPENS" },
	[LIST_APPROXIMATE] = { "approximate", "APPROX" },
	[LIST_GROUPS] = { "groups" },
	[LIST_FORMULA] = { "formula" },
	[LIST_REASON] = { "reason" },
	[LIST_TOPIC] = { "topic" },
	[LIST_DESCRIPTION] = { "description" },
	[LIST_DETAILS] = { "details" },
	[LIST_TERMS] = { "terms" },
	[LIST_UNLIKE_PAPI] = { "unlike_papi" },
};

struct reason {
	const char *text;
	int nr_rows;
};

struct list_output {
	FILE *stream;
	struct pt_rows rows;
	struct pt_strbuf notes; /* each ends in a NUL */

	/* Text is gathered first, since what follows a row is not the renderer's business. */
	FILE *table_stream;
	char *table;
	size_t table_size;
	struct pt_strbuf prose; /* for each row, ending in a NUL */
	int prose_width;
	struct pt_strbuf names;
	struct reason reasons[MAX_REASONS];
	int nr_other_reasons;
};

void list_note(struct list *list, const char *fmt, ...)
{
	struct pt_strbuf *notes = &list->output->notes;
	char note[1024];
	va_list args;

	va_start(args, fmt);
	vsnprintf(note, sizeof(note), fmt, args);
	va_end(args);
	if (!list->names_only && !memmem(pt_buf_str(notes), notes->len, note, strlen(note) + 1))
		pt_buf_add(notes, note, strlen(note) + 1);
}

static const char *text_of(const struct pt_cell *cell)
{
	return cell->type == PT_CELL_TEXT || cell->type == PT_CELL_LIST ? cell->text : "";
}

static bool is_kind(const struct pt_cell *cells, const char *kind)
{
	return !strcmp(cells[LIST_KIND].text, kind);
}

/* A word that is too long for a line, as in a formula, breaks where it has to. */
static size_t word_length(const char *text, int room)
{
	size_t len = strcspn(text, " \t\r\n");

	if (len <= (size_t)room)
		return len;
	for (len = room; len > 1 && (text[len] & 0xc0) == 0x80;)
		len--;
	return len;
}

/* Adds nothing if @text is empty. */
static void add_paragraph(struct list_output *output, const char *start, const char *text)
{
	struct pt_strbuf *prose = &output->prose, word = { 0 };
	int column = 0;

	for (text += strspn(text, " \t\r\n"); *text; text += strspn(text, " \t\r\n")) {
		size_t len = word_length(text, output->prose_width - INDENT - (int)strlen(start));
		int width;

		word.len = 0;
		pt_buf_printf(&word, "%s%.*s", start, (int)len, text);
		start = "";
		text += len;
		width = pt_text_width(word.data, word.len);
		if (column && column + 1 + width > output->prose_width) {
			pt_buf_putc(prose, '\n');
			column = 0;
		}
		pt_buf_pad(prose, column ? 1 : INDENT);
		column += (column ? 1 : INDENT) + width;
		pt_escape_terminal(prose, pt_buf_str(&word));
	}
	if (column)
		pt_buf_putc(prose, '\n');
	prose->failed |= word.failed;
	pt_buf_free(&word);
}

/* A metric always shows its groups, and a preset its formula and caveats. The rest needs -v. */
static void add_prose(struct list *list, const struct pt_cell *cells)
{
	const char *description = text_of(&cells[LIST_DESCRIPTION]);
	const char *details = text_of(&cells[LIST_DETAILS]), *topic = text_of(&cells[LIST_TOPIC]);
	/* The details often repeat the description before going on. */
	bool repeats = pt_starts_with(details, description);
	struct list_output *output = list->output;
	struct pt_strbuf text = { 0 };

	if (*topic)
		pt_buf_printf(&text, "[%s] ", topic);
	pt_buf_puts(&text, repeats ? details : description);
	add_paragraph(output, "", list->verbose ? pt_buf_str(&text) : "");
	text.len = 0;
	for (const char *c = text_of(&cells[LIST_GROUPS]); *c; c++)
		pt_buf_add(&text, *c == ';' ? ", " : c, *c == ';' ? 2 : 1);
	add_paragraph(output, "PMU: ", is_kind(cells, "metric") ? text_of(&cells[LIST_PMU]) : "");
	add_paragraph(output, "groups: ", pt_buf_str(&text));
	if (list->verbose || is_kind(cells, "preset")) {
		add_paragraph(output, "= ", text_of(&cells[LIST_FORMULA]));
		add_paragraph(output, "", repeats ? "" : details);
		add_paragraph(output, "differs: ", text_of(&cells[LIST_UNLIKE_PAPI]));
	}
	pt_buf_putc(&output->prose, '\0');
	output->prose.failed |= text.failed;
	pt_buf_free(&text);
}

static void count_reason(struct list *list, const char *text)
{
	struct reason *reason;

	pt_for_each(reason, list->output->reasons, MAX_REASONS) {
		if (!reason->text)
			reason->text = pt_strdup(&list->arena, text);
		if (reason->text && !strcmp(reason->text, text)) {
			reason->nr_rows++;
			return;
		}
	}
	list->output->nr_other_reasons++;
}

void list_add(struct list *list, const struct pt_cell *cells)
{
	struct list_output *output = list->output;
	struct pt_cell row[LIST_NR_COLUMNS];

	if (!list_finds(list, cells))
		return;
	list->nr_rows++;
	if (list->names_only) {
		pt_escape_terminal(&output->names, cells[LIST_NAME].text);
		pt_buf_putc(&output->names, '\n');
		return;
	}
	memcpy(row, cells, sizeof(row));
	/* A vendor's names for metrics leave no room for these on a line of text. */
	if (output->table_stream && is_kind(cells, "metric")) {
		row[LIST_PMU] = (struct pt_cell){ 0 };
		row[LIST_SOURCE] = (struct pt_cell){ 0 };
	}
	pt_rows_add(&output->rows, row);
	if (!output->table_stream)
		return;
	add_prose(list, cells);
	if (*text_of(&cells[LIST_REASON]))
		count_reason(list, cells[LIST_REASON].text);
}

static int prose_width(FILE *stream)
{
	struct winsize size;

	if (ioctl(fileno(stream), TIOCGWINSZ, &size) || size.ws_col < PROSE_WIDTH / 2)
		return PROSE_WIDTH;
	return size.ws_col < PROSE_WIDTH ? size.ws_col : PROSE_WIDTH;
}

int list_output_open(struct list *list)
{
	struct list_output *output = pt_alloc(&list->arena, 1, sizeof(*output));
	int err = output ? cli_open_output(list->options.output, false, stdout, &output->stream) :
			   -ENOMEM;

	if (err)
		return err;
	if (list->options.format == PT_FORMAT_TEXT) {
		output->prose_width = prose_width(output->stream);
		output->table_stream = open_memstream(&output->table, &output->table_size);
		if (!output->table_stream)
			return pt_nomem();
	}
	pt_rows_init(&output->rows, output->table_stream ?: output->stream, list->options.format,
		     columns, LIST_NR_COLUMNS);
	list->output = output;
	return 0;
}

/* Puts each row's prose after its line. The first line holds the headings. */
static void interleave(const struct list_output *output, struct pt_strbuf *text)
{
	const char *line = output->table, *prose = output->prose.data;

	for (bool heading = true; *line; heading = false) {
		size_t len = strcspn(line, "\n") + 1;

		pt_buf_add(text, line, len);
		line += len;
		if (prose && !heading) {
			pt_buf_puts(text, prose);
			prose += strlen(prose) + 1;
		}
	}
}

static bool overflows_terminal(FILE *stream, const char *text)
{
	struct winsize size;
	int nr_lines = 0;

	if (ioctl(fileno(stream), TIOCGWINSZ, &size))
		return false;
	/* A serial console does not know its size. */
	size.ws_row = size.ws_row ?: USUAL_ROWS;
	for (; nr_lines < size.ws_row && (text = strchr(text, '\n')); text++)
		nr_lines++;
	return nr_lines >= size.ws_row;
}

/* A shell command, or "" for none. */
static const char *pager(void)
{
	return getenv("PAGER") ?: DEFAULT_PAGER;
}

/* A reader who quits the pager early has lost nothing, so only its exit status counts. */
static int page(struct pt_strbuf *text)
{
	FILE *pipe;

	setenv("LESS", "FRSX", 0);
	pipe = popen(pager(), "we");
	if (!pipe)
		return pt_fail_errno("cannot run the pager");
	signal(SIGINT, SIG_IGN);
	fwrite(text->data, 1, text->len, pipe);
	fflush(pipe);
	return pclose(pipe) > 0 ? pt_fail(-EIO, "the pager failed; try --no-pager") : 0;
}

static int print_table(struct list *list)
{
	struct list_output *output = list->output;
	struct pt_strbuf text = { 0 };
	int err;

	if (output->prose.failed)
		return pt_nomem();
	interleave(output, &text);
	if (!list->no_pager && *pager() && output->stream == stdout && text.len && !text.failed &&
	    overflows_terminal(stdout, pt_buf_str(&text)))
		err = page(&text);
	else
		err = pt_buf_write(&text, output->stream);
	pt_buf_free(&text);
	return err;
}

static int print_rows(struct list *list)
{
	struct list_output *output = list->output;
	int err;

	if (list->names_only)
		return pt_buf_write(&output->names, output->stream);
	err = pt_rows_finish(&output->rows);
	return err || !output->table_stream ? err : print_table(list);
}

static void print_notes(struct list_output *output)
{
	const char *notes = pt_buf_str(&output->notes);
	const struct reason *reason;

	for (size_t at = 0; !output->notes.failed && at < output->notes.len;
	     at += strlen(notes + at) + 1)
		cli_message("%s", notes + at);
	pt_for_each(reason, output->reasons, MAX_REASONS)
		if (reason->nr_rows)
			cli_message("%d of these cannot be counted here: %s", reason->nr_rows,
				    reason->text);
	if (output->nr_other_reasons)
		cli_message("%d more cannot be counted here; --format csv gives each reason",
			    output->nr_other_reasons);
}

int list_output_close(struct list *list, bool discard)
{
	struct list_output *output = list->output;
	int err = discard ? 0 : print_rows(list);

	if (!discard && !err)
		err = cli_close_output(output->stream);
	if (!discard && !err)
		print_notes(output);
	if (output->table_stream)
		fclose(output->table_stream);
	free(output->table);
	pt_rows_free(&output->rows);
	pt_buf_free(&output->prose);
	pt_buf_free(&output->names);
	pt_buf_free(&output->notes);
	return err;
}
