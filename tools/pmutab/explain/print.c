// SPDX-License-Identifier: GPL-2.0-only
/* The findings as sentences, or as rows. Scripts rely on the rows' names. */
#include <stdlib.h>

#include "base/escape.h"
#include "base/text.h"
#include "explain/explain.h"

#define SHOWN_FUNCTIONS 3
#define SHOWN_LOOPS 2
/* With more, most instructions do not run in any one iteration, as the model has them do. */
#define MOST_BRANCHES 4
#define LINE_WIDTH 96

enum column {
	KIND,
	NAME,
	TITLE,
	VALUE,
	UNIT,
	FUNCTION,
	SOURCE,
	EVIDENCE,
	ADVICE,
	STATE,
	REASON,
	SHARE,
	LOW,
	HIGH,
	OBJECT,
	RUNS,
	NR_COLUMNS
};

static const struct pt_column columns[NR_COLUMNS] = {
	{ "kind" },   { "name" },     { "title" },  { "value" }, { "unit" },   { "function" },
	{ "source" }, { "evidence" }, { "advice" }, { "state" }, { "reason" }, { "share" },
	{ "low" },    { "high" },     { "object" }, { "runs" },
};

static const char *const part_names[NR_PARTS][2] = {
	[COMPUTING] = { "computing", "its own code" },
	[IN_LIBRARIES] = { "libraries", "system libraries" },
	[IN_PAGE_FAULTS] = { "page_faults", "page faults" },
	[IN_SYSTEM_CALLS] = { "system_calls", "system calls" },
	[IN_KERNEL] = { "kernel", "other work of the kernel" },
	[UNSAMPLED] = { "unsampled", "too brief to be sampled" },
	[IDLE] = { "waiting", "waiting" },
};

struct printer {
	struct explanation *e;
	struct pt_rows rows;
	FILE *text; /* NULL for CSV and JSON */
};

/* Wraps a paragraph at its spaces, under a hanging indent as wide as @lead. */
static void say(struct printer *out, const char *lead, const char *paragraph)
{
	struct pt_strbuf safe = {};
	int indent = (int)strlen(lead), column = indent;

	pt_escape_terminal(&safe, paragraph);
	fputs(lead, out->text);
	for (const char *word = pt_buf_str(&safe); *word; word += strspn(word, " ")) {
		int length = (int)strcspn(word, " ");

		if (column > indent && column + length >= LINE_WIDTH) {
			fprintf(out->text, "\n%*s", indent, "");
			column = indent;
		}
		column += fprintf(out->text, "%s%.*s", column > indent ? " " : "", length, word);
		word += length;
	}
	fputc('\n', out->text);
	pt_buf_free(&safe);
}

static void add_row(struct printer *out, const char *kind, struct pt_cell *cells,
		    enum pmutab_state state, const char *reason)
{
	cells[KIND] = pt_text(kind);
	cells[STATE] = pt_text(pmutab_state_name(state));
	cells[REASON] = pt_text(reason);
	pt_rows_add(&out->rows, cells);
}

/* What it means that there is no finding. */
static const char *verdict(struct explanation *e)
{
	if (!e->ran_long_enough)
		return "The run was too short to tell what slows it. Give it more work.";
	if (e->confidence.state == PMUTAB_SUSPECT)
		return TEXT(e, "No bottleneck stands out, but that is suspect: %s.",
			    e->confidence.reason);
	return TEXT(e, "No bottleneck stands out: none that could be seen takes %d%% of the time.",
		    LEAST_FINDING);
}

static void print_finding(struct printer *out, size_t index)
{
	struct explanation *e = out->e;
	const struct finding *f = &e->findings[index];
	const struct cause_text *cause = &cause_texts[f->cause];
	struct pt_cell cells[NR_COLUMNS] = {
		[NAME] = pt_text(cause->name),
		[TITLE] = pt_text(cause->title),
		[VALUE] = pt_real(f->value),
		[UNIT] = pt_text("%"),
		[FUNCTION] = pt_text(f->culprit.function),
		[SOURCE] = pt_text(f->culprit.source),
		[EVIDENCE] = pt_text(f->evidence),
		[ADVICE] = pt_text(f->advice ?: cause->advice),
	};

	if (!out->text) {
		add_row(out, "finding", cells, f->state, f->reason);
		return;
	}
	say(out, TEXT(e, "%zu. ", index + 1),
	    TEXT(e, "%s: %.0f%% of the time%s%s", cause->title, f->value,
		 f->culprit.function ? ", in " : "",
		 place(e, f->culprit.function, f->culprit.source)));
	say(out, "   Evidence: ", f->evidence);
	say(out, "   State:    ",
	    TEXT(e, "%s%s%s", pmutab_state_name(f->state), f->reason ? ": " : "", f->reason ?: ""));
	say(out, "   Try:      ", cells[ADVICE].text);
	fputc('\n', out->text);
}

static void print_time(struct printer *out)
{
	struct explanation *e = out->e;
	const char *list = "";

	for (int i = 0; i < NR_PARTS; i++) {
		double share = 100 * e->parts[i] / e->duration;
		struct pt_cell cells[NR_COLUMNS] = {
			[NAME] = pt_text(part_names[i][0]),
			[TITLE] = pt_text(part_names[i][1]),
			[VALUE] = pt_real(e->parts[i] / 1e9),
			[UNIT] = pt_text("s"),
			[SHARE] = pt_real(share),
		};

		if (!out->text)
			add_row(out, "time", cells, e->confidence.state, e->confidence.reason);
		else if (share >= 0.5)
			list = TEXT(e, "%s%s%s %.0f%%", list, *list ? ", " : "", part_names[i][1],
				    share);
	}
	if (out->text)
		say(out, "Time:      ", TEXT(e, "%.2f s: %s", e->duration / 1e9, list));
}

static void print_functions(struct printer *out)
{
	struct explanation *e = out->e;
	struct profile *p = &e->profile;
	struct ranking ranking = rank_functions(p, CLOCK_EVENT);
	const char *list = "";

	for (size_t i = 0; i < ranking.count && i < SHOWN_FUNCTIONS && ranking.list[i].self.samples;
	     i++) {
		struct share share = share_of(p, CLOCK_EVENT, &ranking.list[i].self);
		struct pt_cell cells[NR_COLUMNS] = {
			[NAME] = pt_text(p->events[CLOCK_EVENT].name),
			[FUNCTION] = pt_text(function_label(p, ranking.list[i].function)),
			[OBJECT] = pt_text(function_at(p, ranking.list[i].function)->path),
			[SHARE] = pt_real(share.value),
			[LOW] = pt_real(share.low),
			[HIGH] = pt_real(share.high),
		};

		if (!out->text)
			add_row(out, "function", cells, share.state, share.reason);
		else if (share.value >= 1 && share.state != PMUTAB_SUSPECT &&
			 p->events[CLOCK_EVENT].total.samples >= ENOUGH_SAMPLES)
			list = TEXT(e, "%s%s%s %.0f%%", list, i ? ", " : "", cells[FUNCTION].text,
				    share.value);
	}
	if (*list)
		say(out, e->user_only ? "User code: " : "On a CPU:  ", list);
	free(ranking.list);
}

static void print_loops(struct printer *out)
{
	struct explanation *e = out->e;
	size_t i, shown = 0;
	json_t *loop;

	json_array_foreach(e->loops, i, loop) {
		struct pt_cell cells[NR_COLUMNS] = {
			[FUNCTION] = pt_text(row_text(loop, "function")),
			[SOURCE] = pt_text(row_text(loop, "source")),
			[VALUE] = pt_real(row_number(loop, "cycles_per_iteration")),
			[UNIT] = pt_text("cycles"),
			[EVIDENCE] = pt_text(row_text(loop, "bottleneck")),
			[SHARE] = pt_real(row_number(loop, "share")),
		};

		if (!row_is(loop, "kind", "region") || row_number(loop, "share") < LEAST_FINDING ||
		    count_branches(loop) > MOST_BRANCHES || shown++ >= SHOWN_LOOPS)
			continue;
		if (!out->text)
			add_row(out, "loop", cells, PMUTAB_SCALED,
				TEXT(e,
				     "predicted for %s, as if every instruction ran and every load hit the cache",
				     row_text(loop, "cpu")));
		else
			say(out, "Hot loop:  ",
			    TEXT(e,
				 "%s is predicted to take %.1f cycles an iteration, if every instruction runs and every load hits the cache. %s",
				 place(e, cells[FUNCTION].text, cells[SOURCE].text),
				 cells[VALUE].real, cells[EVIDENCE].text));
	}
}

static void print_metrics(struct printer *out)
{
	const struct pmutab_table *table = pmutab_rows_table(out->e->rows);
	const char *list = "";

	for (int i = 0; i < table->plan->nr_metrics; i++) {
		const struct pmutab_plan_metric *metric = table->plan->metrics[i];
		const struct pmutab_metric_value *value = &table->values[i];
		bool has_value = !value->absent && value->state <= PMUTAB_SUSPECT;
		struct pt_cell cells[NR_COLUMNS] = {
			[NAME] = pt_text(metric->name),
			[VALUE] = has_value ? pt_real(value->value) : pt_null(),
			[UNIT] = pt_text(metric->unit),
		};

		if (!out->text &&
		    (has_value || (metric->level && out->e->has_topdown && !value->absent)))
			add_row(out, "metric", cells, value->state, value->reason);
		else if (has_value && metric->level == 1)
			list = TEXT(out->e, "%s%s%s %.0f%%", list, *list ? ", " : "", metric->title,
				    value->value);
	}
	if (*list)
		say(out, "Topdown:   ", list);
}

int print_explanation(struct explanation *e, enum pt_format format, FILE *stream)
{
	struct printer out = { .e = e, .text = format == PT_FORMAT_TEXT ? stream : NULL };
	struct pt_cell summary[NR_COLUMNS] = { [TITLE] =
						       pt_text(e->nr_findings ? NULL : verdict(e)),
					       [VALUE] = pt_real(e->duration / 1e9),
					       [UNIT] = pt_text("s"),
					       [RUNS] = pt_int(e->nr_runs) };

	pt_rows_init(&out.rows, stream, format, columns, NR_COLUMNS);
	for (size_t i = 0; i < e->nr_findings; i++)
		print_finding(&out, i);
	if (!out.text)
		add_row(&out, "summary", summary, e->confidence.state, e->confidence.reason);
	else if (!e->nr_findings)
		fprintf(stream, "%s\n\n", summary[TITLE].text);
	print_time(&out);
	print_functions(&out);
	if (e->rows)
		print_metrics(&out);
	print_loops(&out);
	for (size_t i = 0; i < e->nr_notes; i++) {
		struct pt_cell cells[NR_COLUMNS] = { pt_text("note"), [REASON] = pt_text(
									      e->notes[i]) };

		if (out.text)
			say(&out, "Note:      ", e->notes[i]);
		else
			pt_rows_add(&out.rows, cells);
	}
	return pt_rows_finish(&out.rows);
}
