// SPDX-License-Identifier: GPL-2.0-only
#include <langinfo.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>

#include "base/escape.h"
#include "base/text.h"
#include "common/cli.h"
#include "common/layout.h"
#include "common/topdown_tree.h"

#define HEADING_EVERY 25
#define CLEAR_SCREEN "\033[H\033[2J\n"
#define SECONDS_WIDTH 18
#define LEAST_UNIT_WIDTH 4
#define MAX_FOOTNOTES 999

struct footnote {
	const char *state, *text;
};

/* Loading a locale takes a dozen system calls, even where it spells numbers as C does. */
static bool has_c_numbers(void)
{
	static const char variables[][sizeof("LC_NUMERIC")] = { "LC_ALL", "LC_NUMERIC", "LANG" };

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		const char *name = getenv(variables[i]);

		if (name && *name)
			return !strncmp(name, "C.", strlen("C."));
	}
	return true;
}

/* Only text follows the locale. perf's -x and -j do too, and then cannot be parsed. */
void results_read_locale(struct results *results)
{
	locale_t locale;

	if (results->decimal_point)
		return;
	results->decimal_point = ".";
	results->thousands = "";
	results->grouping = "";
	if (results->style != RESULTS_TEXT || has_c_numbers())
		return;
	locale = newlocale(LC_NUMERIC_MASK, "", NULL);
	if (!locale)
		return;
	results->decimal_point =
		pt_strdup(&results->arena, nl_langinfo_l(RADIXCHAR, locale)) ?: ".";
	results->thousands = pt_strdup(&results->arena, nl_langinfo_l(THOUSEP, locale)) ?: "";
	results->grouping = pt_strdup(&results->arena, nl_langinfo_l(GROUPING, locale)) ?: "";
	freelocale(locale);
}

void results_start(struct results *results)
{
	if (results->style == RESULTS_TEXT) {
		results->separator = " ";
		results->colour = cli_use_colour(results->stream);
	}
	pt_rows_init(&results->rows, results->stream, results->format, pt_result_columns,
		     PT_NR_RESULT_COLUMNS);
}

/* Gives its number, or 0 if there is no room for it. */
static int footnote_for(struct results *results, const char *state, const char *text)
{
	struct footnote *note;

	pt_for_each(note, results->footnotes, results->nr_footnotes)
		if (note->state == state && !strcmp(note->text, text))
			return (int)(note - results->footnotes) + 1;
	text = results->nr_footnotes < MAX_FOOTNOTES ? pt_strdup(&results->arena, text) : NULL;
	note = text ? pt_append(&results->footnotes, &results->nr_footnotes) : NULL;
	if (!note)
		return 0;
	*note = (struct footnote){ state, text };
	return results->nr_footnotes;
}

void layout_mark(struct results *results, const char *state, const char *text)
{
	int number;

	if (results->style != RESULTS_TEXT)
		return;
	number = footnote_for(results, state, text ?: "no reason was recorded");
	pt_buf_puts(&results->buf, " [");
	if (number)
		pt_buf_u64(&results->buf, number);
	else
		pt_buf_puts(&results->buf, state ?: "note");
	pt_buf_putc(&results->buf, ']');
}

void layout_mark_metric(struct results *results, const struct pmutab_metric_value *value)
{
	if (value->state == PMUTAB_EXACT || results->style != RESULTS_TEXT)
		return;
	pt_buf_puts(&results->buf, " ratio");
	if (pt_has_value(value->state) && value->coverage < 1) {
		pt_buf_puts(&results->buf, " covers ");
		pt_buf_u64(&results->buf, layout_whole_percent(value->coverage));
		pt_buf_putc(&results->buf, '%');
	}
	layout_mark(results, pmutab_state_name(value->state), value->reason);
}

/* Scripts that read perf's text skip lines that start with #. */
static void add_footnotes(struct results *results)
{
	while (results->nr_explained < results->nr_footnotes) {
		const struct footnote *note = &results->footnotes[results->nr_explained++];

		pt_buf_printf(&results->buf, "# [%d] %s%s", results->nr_explained,
			      note->state ?: "", note->state ? ": " : "");
		pt_escape_terminal(&results->buf, note->text);
		pt_buf_putc(&results->buf, '\n');
	}
}

void results_note(struct results *results, const char *note)
{
	if (results->page.rows)
		html_add_note(results->page.rows, note);
	if (results->style == RESULTS_TEXT) {
		add_footnotes(results);
		pt_buf_puts(&results->buf, "# ");
		pt_escape_terminal(&results->buf, note);
		pt_buf_putc(&results->buf, '\n');
	} else if (results->stream != stderr) {
		cli_message("%s", note);
	}
}

void results_header(struct results *results, const char *title, int nr_runs)
{
	if (results->style != RESULTS_TEXT)
		return;
	pt_buf_puts(&results->buf, "\n Performance counter stats for ");
	pt_escape_terminal(&results->buf, title);
	if (nr_runs > 1)
		pt_buf_printf(&results->buf, " (%d runs)", nr_runs);
	pt_buf_puts(&results->buf, ":\n\n");
}

static void add_seconds(struct results *results, double seconds, int decimals, const char *what)
{
	size_t start = results->buf.len;

	layout_number(results, seconds, decimals, false);
	pt_buf_align(&results->buf, start, SECONDS_WIDTH);
	pt_buf_puts(&results->buf, what);
}

static double seconds_of(const struct timeval *time)
{
	return (double)time->tv_sec + (double)time->tv_usec / 1e6;
}

static void add_table(struct results *results, const struct results_times *times, int decimals)
{
	int indent = SECONDS_WIDTH - snprintf(NULL, 0, "%.*f", decimals, times->elapsed);
	struct pt_strbuf *buf = &results->buf;

	pt_buf_pad(buf, indent);
	pt_buf_puts(buf, "# Table of individual measurements:\n");
	for (int i = 0; i < times->nr_runs; i++) {
		double run = times->table[i], off = run - times->elapsed;

		add_seconds(results, run, decimals, off < 0 ? " (" : " (+");
		layout_number(results, off, decimals, false);
		pt_buf_puts(buf, ") #");
		/* A mark for each 5%, up to a line's worth. */
		for (int marks = 1; marks <= 80 && marks * 0.05 * run <= fabs(off); marks++)
			pt_buf_putc(buf, '#');
		pt_buf_putc(buf, '\n');
	}
	pt_buf_putc(buf, '\n');
	pt_buf_pad(buf, indent);
	pt_buf_puts(buf, "# Final result:\n");
}

/* Shows two digits past the first that the error makes doubtful. */
static void add_mean_time(struct results *results, const struct results_times *times)
{
	struct pt_strbuf *buf = &results->buf;
	double error = times->error;
	int decimals = 2;
	size_t start;

	for (; error < 1 && decimals < 9; decimals++)
		error *= 10;
	if (times->table)
		add_table(results, times, decimals);
	add_seconds(results, times->elapsed, decimals, " +- ");
	layout_number(results, times->error, decimals, false);
	pt_buf_puts(buf, " seconds time elapsed  ( +-");
	start = buf->len;
	layout_number(results, times->elapsed ? 100 * times->error / times->elapsed : 0, 2, false);
	pt_buf_align(buf, start, 6);
	pt_buf_puts(buf, "% )");
}

void results_footer(struct results *results, const struct results_times *times)
{
	struct pt_strbuf *buf = &results->buf;

	if (results->style != RESULTS_TEXT)
		return;
	if (buf->len < 2 || buf->data[buf->len - 2] != '\n')
		pt_buf_putc(buf, '\n');
	if (times->nr_runs > 1)
		add_mean_time(results, times);
	else
		add_seconds(results, times->elapsed,
			    times->unknown_digits < 9 ? 9 - times->unknown_digits : 0,
			    " seconds time elapsed");
	if (times->usage) {
		pt_buf_puts(buf, "\n\n");
		add_seconds(results, seconds_of(&times->usage->ru_utime), 9, " seconds user\n");
		add_seconds(results, seconds_of(&times->usage->ru_stime), 9, " seconds sys\n");
	}
	pt_buf_puts(buf, "\n\n");
}

static int survey(struct results *results, const struct pmutab_plan_info *plan)
{
	results->unit_width = LEAST_UNIT_WIDTH;
	results->has_cgroups = false;
	results->has_tree = false;
	for (int i = 0; i < plan->nr_events; i++) {
		const struct pmutab_plan_event *event = plan->events[i];
		int width = *event->unit ? pt_text_width(event->unit, strlen(event->unit)) : 0;

		if (width > results->unit_width && !event->hidden)
			results->unit_width = width;
		results->has_cgroups |= !!event->cgroup;
	}
	for (int i = 0; results->style == RESULTS_TEXT && i < plan->nr_metrics; i++)
		results->has_tree |= plan->metrics[i]->level && !results->metric_only;
	if (plan->nr_metrics > results->styles_size) {
		results->styles =
			pt_alloc(&results->arena, plan->nr_metrics, 2 * sizeof(*results->styles));
		results->styles_size = results->styles ? 2 * plan->nr_metrics : 0;
		if (!results->styles)
			return -ENOMEM;
	}
	metric_styles(plan, results->styles);
	for (int i = 0; results->utilized_decimals && i < plan->nr_metrics; i++)
		if (pt_starts_with(plan->metrics[i]->name, "CPUs_utilized") &&
		    results->styles[i].decimals > results->utilized_decimals)
			results->styles[i].decimals = results->utilized_decimals;
	return 0;
}

static void add_interval_heading(struct results *results, const struct pmutab_table *table)
{
	static const struct {
		char names[32];
		uint8_t gap;
	} scopes[] = {
		[PMUTAB_AGGR_GLOBAL] = { "", 13 },
		[PMUTAB_AGGR_CPU] = { " CPU    ", 16 },
		[PMUTAB_AGGR_CORE] = { " core            cpus", 13 },
		[PMUTAB_AGGR_CLUSTER] = { " cluster              cpus", 13 },
		[PMUTAB_AGGR_L1... PMUTAB_AGGR_LAST_CACHE] = { " cache                  cpus", 13 },
		[PMUTAB_AGGR_DIE] = { " die          cpus", 13 },
		[PMUTAB_AGGR_SOCKET] = { " socket cpus", 13 },
		[PMUTAB_AGGR_NODE] = { " node   cpus", 13 },
		[PMUTAB_AGGR_THREAD] = { "             comm-pid", 18 },
	};
	const typeof(*scopes) *scope = &scopes[results->aggregation];
	bool text = results->style == RESULTS_TEXT;
	int number = results->nr_intervals++;

	if (text && results->clear_screen) {
		pt_buf_puts(&results->buf, CLEAR_SCREEN);
		results->nr_explained = 0;
	} else if (number % HEADING_EVERY) {
		return;
	}
	if (text)
		pt_buf_printf(&results->buf, "#           time%s", scope->names);
	if (results->metric_only)
		layout_metric_headings(results, table);
	else if (text)
		pt_buf_printf(&results->buf, "%*scounts %*s events\n", scope->gap, "",
			      results->unit_width, "unit");
}

static void add_trees(struct results *results, const struct pmutab_table *table)
{
	for (int scope = 0; scope < table->nr_scopes; scope++) {
		pt_buf_putc(&results->buf, '\n');
		print_topdown_tree(&results->buf, table, scope, results->colour);
	}
}

static int print_rows(struct results *results, const struct pmutab_table *table,
		      const struct pt_cell *common)
{
	results->rows.hold = layout_is_interval(table) && !results->not_live;
	if (results->metric_only)
		pt_metric_rows(table, &results->rows, common);
	else
		pt_result_rows(table, &results->rows, common);
	return 0;
}

int results_add_to_page(struct results *results, const struct pmutab_table *table,
			const struct pt_cell *common)
{
	struct pt_rows rows;

	if (!results->page_has_rows || !layout_is_interval(table))
		html_add_tree(results->page.rows, table->plan);
	results->page_has_rows = true;
	pt_rows_init(&rows, results->page.rows, PT_FORMAT_JSON, pt_result_columns,
		     PT_NR_RESULT_COLUMNS);
	pt_result_rows(table, &rows, common);
	return pt_rows_finish(&rows);
}

static int print_layout(struct results *results, const struct pmutab_table *table)
{
	int err = survey(results, table->plan);

	if (err)
		return err;
	for (int i = 0; i < table->nr_scopes; i++)
		results->has_cgroups |= !!table->scopes[i].cgroup;
	layout_spell_time(results, table);
	if (layout_is_interval(table))
		add_interval_heading(results, table);
	else if (results->metric_only)
		layout_metric_headings(results, table);
	if (results->metric_only)
		layout_metric_lines(results, table);
	else
		err = layout_lines(results, table);
	if (results->has_tree)
		add_trees(results, table);
	return err;
}

/* Later intervals may have longer numbers than the first, and are not to allocate for them. */
static void add_headroom(struct results *results)
{
	struct pt_strbuf *buf = results->style == RESULTS_ROWS ? &results->rows.buf : &results->buf;

	results->has_headroom = pt_buf_reserve(buf, buf->len);
}

int results_print(struct results *results, const struct pmutab_table *table,
		  const struct pt_cell *common)
{
	int err;

	results->region = common && common[PT_COL_REGION].type ? common[PT_COL_REGION].text : NULL;
	err = results->style == RESULTS_ROWS ? print_rows(results, table, common) :
					       print_layout(results, table);
	if (!err && results->page.rows)
		err = results_add_to_page(results, table, common);
	if (err || !layout_is_interval(table))
		return err;
	if (!results->has_headroom)
		add_headroom(results);
	return results_flush(results);
}

int results_flush(struct results *results)
{
	if (results->style == RESULTS_ROWS)
		return pt_rows_flush(&results->rows);
	add_footnotes(results);
	return pt_buf_write(&results->buf, results->stream);
}

int results_finish(struct results *results)
{
	int err = results_flush(results);

	if (!results->page_has_rows)
		html_close(&results->page, -ENODATA);
	err = html_close(&results->page, err);
	pt_rows_free(&results->rows);
	pt_buf_free(&results->buf);
	pt_buf_free(&results->label);
	pt_arena_free(&results->arena);
	free(results->footnotes);
	return err;
}
