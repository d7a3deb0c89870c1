// SPDX-License-Identifier: GPL-2.0-only
/* The profile as rows. Scripts rely on these names. Text has sentences between its tables. */
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>

#include "base/escape.h"
#include "profile/profile.h"

#define TEXT_ROWS 15
#define TEXT_LEAST_SHARE 0.005
#define NOTED_UNKNOWN_SHARE 0.01

enum column {
	KIND,
	SHARE,
	LOW,
	HIGH,
	TOTAL,
	SAMPLES,
	VALUE,
	UNIT,
	NAME,
	STATE,
	OBJECT,
	SOURCE,
	FUNCTION,
	INLINED,
	CALLER,
	FRAMES,
	LOST,
	THROTTLED,
	UNKNOWN,
	SKID,
	REASON,
	NR_COLUMNS
};

static const struct pt_column columns[NR_COLUMNS] = {
	[KIND] = { "kind" },
	[SHARE] = { "share", "share %", 1 },
	[LOW] = { "low", "low", 1 },
	[HIGH] = { "high", "high", 1 },
	[TOTAL] = { "total", "with callees", 1 },
	[SAMPLES] = { "samples", "samples" },
	[VALUE] = { "value", "value", 2 },
	[UNIT] = { "unit", "unit" },
	[NAME] = { "name", "ratio" },
	[STATE] = { "state", "state" },
	[OBJECT] = { "object", "object" },
	[SOURCE] = { "source", "line" },
	[FUNCTION] = { "function", "function" },
	[INLINED] = { "inlined", "inlined" },
	[CALLER] = { "caller", "called by" },
	[FRAMES] = { "frames" },
	[LOST] = { "lost" },
	[THROTTLED] = { "throttled" },
	[UNKNOWN] = { "unknown" },
	[SKID] = { "skid" },
	[REASON] = { "reason", "because" },
};

struct printer {
	struct profile *p;
	const struct options *options;
	struct pt_rows rows;
	bool text, has_printed, owes_gap;
	uint32_t event;
	int nr_doubtful; /* the suspect ratios that text leaves out */
};

bool event_is_shown(const struct profiled_event *event)
{
	return event->attr.type != PERF_TYPE_SOFTWARE || event->attr.config != PERF_COUNT_SW_DUMMY;
}

/* How many of a ranking's rows are printed. */
static size_t shown(const struct printer *out, const struct ranking *ranking)
{
	double total = out->p->events[out->event].total.sum;
	size_t count = 0, top = out->options->top;

	if (top || !out->text)
		return top && top < ranking->count ? top : ranking->count;
	while (count < ranking->count && count < TEXT_ROWS &&
	       ranking->list[count].self.sum >= TEXT_LEAST_SHARE * total)
		count++;
	return count;
}

/* In text, whatever comes next follows an empty line. */
static void start_table(struct printer *out)
{
	if (out->text)
		pt_rows_flush(&out->rows);
	out->owes_gap = out->text && out->has_printed;
}

static void add_gap(struct printer *out)
{
	if (out->owes_gap)
		fputc('\n', out->rows.stream);
	out->owes_gap = false;
	out->has_printed = true;
}

static void add_row(struct printer *out, const struct pt_cell *cells)
{
	add_gap(out);
	pt_rows_add(&out->rows, cells);
}

/* A sentence in text, and otherwise a row of its own. */
__printf(2, 3) static void note(struct printer *out, const char *fmt, ...)
{
	struct pt_strbuf line = {};
	va_list args;
	char *text;

	va_start(args, fmt);
	if (vasprintf(&text, fmt, args) < 0)
		must(NULL);
	va_end(args);
	if (out->text) {
		add_gap(out);
		pt_escape_terminal(&line, text);
		fprintf(out->rows.stream, "%s\n", pt_buf_str(&line));
	} else {
		struct pt_cell cells[NR_COLUMNS] = {
			[KIND] = pt_text("note"),
			[NAME] = pt_text(out->p->events[out->event].name),
			[REASON] = pt_text(text),
		};

		add_row(out, cells);
	}
	pt_buf_free(&line);
	free(text);
}

static void set_function(struct printer *out, struct pt_cell *cells, uint32_t function,
			 bool with_object)
{
	const char *path = function_at(out->p, function)->path;

	cells[FUNCTION] = pt_text(function_name(out->p, function));
	if (with_object || !out->text)
		cells[OBJECT] = pt_text(out->text ? base_name(path) : path);
}

/* In text the event and the state are in the heading, since all its shares have the same. */
static void add_share(struct printer *out, const char *kind, struct pt_cell *cells,
		      const struct ranked *ranked)
{
	struct share share = share_of(out->p, out->event, &ranked->self);

	set_function(out, cells, ranked->function, !strcmp(kind, "function"));
	cells[KIND] = pt_text(kind);
	cells[SHARE] = pt_real(share.value);
	cells[LOW] = pt_real(share.low);
	cells[HIGH] = pt_real(share.high);
	cells[SAMPLES] = pt_uint(ranked->self.samples);
	if (!out->text) {
		cells[NAME] = pt_text(out->p->events[out->event].name);
		cells[STATE] = pt_text(pmutab_state_name(share.state));
		cells[REASON] = pt_text(share.reason);
	}
	add_row(out, cells);
}

static double unknown_share(const struct printer *out, const struct ranking *functions)
{
	double sum = 0;

	for (size_t i = 0; i < functions->count; i++)
		if (!function_at(out->p, functions->list[i].function)->symbol)
			sum += functions->list[i].self.sum;
	return 100 * sum / out->p->events[out->event].total.sum;
}

static void add_summary(struct printer *out, const struct ranking *functions)
{
	const struct profiled_event *event = &out->p->events[out->event];
	struct share share = share_of(out->p, out->event, &event->total);
	double count = event_count(out->p, event) / (event_is_clock(event) ? 1e6 : 1);
	struct pt_cell cells[NR_COLUMNS] = {
		[KIND] = pt_text("summary"),
		[NAME] = pt_text(event->name),
		[SAMPLES] = pt_uint(event->total.samples),
		[VALUE] = pt_real(event->running || event->total.samples ? count : NAN),
		[UNIT] = pt_text(event_is_clock(event) ? "msec" : ""),
		[STATE] = pt_text(pmutab_state_name(share.state)),
		[REASON] = pt_text(share.reason),
		[LOST] = pt_uint(out->p->tasks.lost),
		[THROTTLED] = pt_uint(event->throttles),
		[UNKNOWN] = pt_real(unknown_share(out, functions)),
		[SKID] = pt_bool(event_has_skid(event)),
	};

	if (!out->text)
		add_row(out, cells);
	else if (!event->total.samples)
		note(out, "%s gave no sample.", event->name);
	else if (share.state == PMUTAB_EXACT)
		note(out, "%s: all %.0f events were sampled, so the shares are exact.", event->name,
		     count);
	else
		note(out, "%s: %" PRIu64 " samples of %.0f %s. %s%s.", event->name,
		     event->total.samples, count, event_is_clock(event) ? "ms" : "events",
		     share.state == PMUTAB_SUSPECT ? "The shares are suspect: " : "",
		     share.state == PMUTAB_SUSPECT ?
			     share.reason :
			     "The shares are estimates, with 95% intervals");
}

static void add_notes(struct printer *out, const struct ranking *functions, bool has_lines)
{
	const struct profiled_event *event = &out->p->events[out->event];
	double unknown = unknown_share(out, functions);
	bool has_more_lines = false;

	start_table(out);
	if (out->p->tasks.lost)
		note(out,
		     "The recorder lost %" PRIu64 " samples, and the intervals allow for that.",
		     out->p->tasks.lost);
	if (event->throttles)
		note(out, "The kernel throttled sampling %" PRIu64 " times.", event->throttles);
	if (event->running < event->enabled)
		note(out, "The event had a counter for %.0f%% of the time.",
		     100 * (double)event->running / (double)event->enabled);
	if (event->attr.user_only)
		note(out, "Only user code was sampled, so the kernel's part is missing.");
	if (event->attr.kernel_only)
		note(out, "Only kernel code was sampled.");
	if (has_lines && event_has_skid(event))
		note(out,
		     "A sample lands after the instruction that caused it (skid), so look at the line before too.");
	if (unknown >= 0.05)
		note(out, "Code with no name has %.1f%% of the samples.", unknown);
	for (size_t i = 0; i < functions->count &&
			   functions->list[i].self.sum >= NOTED_UNKNOWN_SHARE * event->total.sum;
	     i++) {
		const struct hot_function *function =
			function_at(out->p, functions->list[i].function);

		if (function->problem)
			note(out, "%s %s.", function->path, function->problem);
		if (function->object && function->object->debug &&
		    skips_source(out->p, function->object))
			has_more_lines = true;
	}
	if (has_more_lines && !out->options->no_source)
		note(out, "--all-source would add the lines of system libraries.");
}

static void add_functions(struct printer *out, const struct ranking *functions, size_t count)
{
	start_table(out);
	for (size_t i = 0; i < count; i++) {
		struct pt_cell cells[NR_COLUMNS] = {};

		if (out->p->has_stacks)
			cells[TOTAL] = pt_real(100 * functions->list[i].total /
					       out->p->events[out->event].total.sum);
		add_share(out, "function", cells, &functions->list[i]);
	}
}

/* "dot vec.h:12;solve main.c:40" */
static void list_frames(struct printer *out, const struct frame *frames, size_t count,
			struct pt_strbuf *list)
{
	for (size_t i = 0; i < count; i++) {
		size_t start = list->len + !!i;

		pt_buf_printf(list, "%s%s %s", i ? ";" : "", frames[i].function ?: "[unknown]",
			      name_line(&out->p->namer, &frames[i]) ?: "?");
		for (size_t at = start; at < list->len; at++)
			if (list->data[at] == ';')
				list->data[at] = ':';
	}
}

static void add_site(struct printer *out, const char *kind, const struct ranked *ranked)
{
	struct frame frames[MAX_INLINED];
	size_t count = site_frames(out->p, ranked->site, frames);
	const struct frame *own = own_frame(frames, count);
	struct pt_cell cells[NR_COLUMNS] = {};
	struct pt_strbuf list = {};

	list_frames(out, frames, count, &list);
	cells[FRAMES] = pt_list(pt_buf_str(&list));
	cells[SOURCE] = pt_text(name_line(&out->p->namer, own));
	if (!strcmp(kind, "caller"))
		cells[CALLER] = pt_text(frames[count - 1].function);
	else
		cells[INLINED] = pt_text(own < &frames[count - 1] ? own->function : NULL);
	add_share(out, kind, cells, ranked);
	pt_buf_free(&list);
}

static size_t add_lines(struct printer *out, const struct ranking *functions, size_t nr_functions)
{
	struct ranking lines = rank_lines(out->p, out->event, functions->list, nr_functions);
	size_t count = shown(out, &lines);

	start_table(out);
	for (size_t i = 0; i < count; i++)
		add_site(out, "line", &lines.list[i]);
	free(lines.list);
	return count;
}

static void add_callers(struct printer *out, const struct ranking *functions, size_t nr_functions)
{
	struct ranking callers = rank_callers(out->p, out->event, functions->list, nr_functions);
	double least = out->text && !out->options->top ?
			       TEXT_LEAST_SHARE * out->p->events[out->event].total.sum :
			       0;
	size_t count = 0;

	start_table(out);
	for (size_t i = 0; i < callers.count && (!least || count < TEXT_ROWS); i++) {
		if (callers.list[i].self.sum < least)
			continue;
		count++;
		add_site(out, "caller", &callers.list[i]);
	}
	free(callers.list);
}

static void add_ratio(struct printer *out, uint32_t function, const char *name, const char *unit,
		      const struct pmutab_metric_value *value)
{
	struct pt_cell cells[NR_COLUMNS] = {
		[KIND] = pt_text("metric"),
		[NAME] = pt_text(name),
		[VALUE] = value->state <= PMUTAB_SUSPECT ? pt_real(value->value) : pt_null(),
		[UNIT] = pt_text(unit),
		[STATE] = pt_text(pmutab_state_name(value->state)),
		[REASON] =
			pt_text(out->text && value->state == PMUTAB_SCALED ? NULL : value->reason),
	};

	set_function(out, cells, function, false);
	if (out->text && value->state == PMUTAB_SUSPECT && !out->options->top)
		out->nr_doubtful++;
	else
		add_row(out, cells);
}

static void add_ratios_of(struct printer *out, const struct pmutab_table *table, int scope,
			  uint32_t function)
{
	const struct pmutab_plan_info *plan = table->plan;

	for (int i = 0; i < plan->nr_events; i++) {
		const struct pmutab_count *count = &pmutab_table_counts(table, scope)[i];

		if (plan->events[i]->preset && !plan->events[i]->hidden && count->sources)
			add_ratio(out, function, plan->events[i]->name, plan->events[i]->unit,
				  &(struct pmutab_metric_value){ .value = count->value,
								 .state = count->state,
								 .reason = count->reason });
	}
	for (int i = 0; i < plan->nr_metrics; i++) {
		const struct pmutab_metric_value *value = &pmutab_table_values(table, scope)[i];

		/* A function has no elapsed time, so some of stat's ratios mean nothing for it. */
		if (!value->absent &&
		    (plan->metrics[i]->asked_for || value->state <= PMUTAB_SUSPECT))
			add_ratio(out, function, plan->metrics[i]->name, plan->metrics[i]->unit,
				  value);
	}
}

/* For the functions that the first event shows. */
static int add_ratios(struct printer *out, const struct named_plan *np)
{
	struct ranking functions = rank_functions(out->p, out->event);
	size_t count = shown(out, &functions);
	struct ratios ratios = {};
	int err;

	while (count && !functions.list[count - 1].self.samples)
		count--;
	err = count ? ratios_compute(&ratios, out->p, np, functions.list, count) : 0;
	for (size_t i = 0; i < count && !err; i++)
		add_ratios_of(out, pmutab_rows_table(ratios.rows), (int)i,
			      functions.list[i].function);
	start_table(out);
	if (out->nr_doubtful)
		note(out,
		     "Suspect ratios are left out (%d), such as those from few samples; --top N shows them.",
		     out->nr_doubtful);
	ratios_free(&ratios);
	free(functions.list);
	return err;
}

static void add_event(struct printer *out)
{
	struct ranking functions = rank_functions(out->p, out->event);
	size_t count = shown(out, &functions), nr_lines;

	add_summary(out, &functions);
	add_functions(out, &functions, count);
	nr_lines = add_lines(out, &functions, count);
	add_callers(out, &functions, count);
	add_notes(out, &functions, nr_lines);
	free(functions.list);
}

int print_profile(struct profile *p, const struct named_plan *np, const struct options *o,
		  enum pt_format format, FILE *stream)
{
	struct printer out = { .p = p, .options = o, .text = format == PT_FORMAT_TEXT };
	uint32_t first = NO_NODE_INDEX;
	int err = 0;

	pt_rows_init(&out.rows, stream, format, columns, NR_COLUMNS);
	for (; out.event < p->nr_events; out.event++) {
		if (!event_is_shown(&p->events[out.event]))
			continue;
		start_table(&out);
		first = first == NO_NODE_INDEX ? out.event : first;
		add_event(&out);
	}
	out.event = first;
	if (np->plan && first != NO_NODE_INDEX) {
		start_table(&out);
		err = add_ratios(&out, np);
	}
	return pt_rows_finish(&out.rows) ?: err;
}
