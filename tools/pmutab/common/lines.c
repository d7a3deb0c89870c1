// SPDX-License-Identifier: GPL-2.0-only
/* perf's usual layout: a line for each count, with its ratios beside it. */
#include <math.h>
#include <stdlib.h>

#include "base/escape.h"
#include "common/layout.h"

#define VALUE_WIDTH 18
#define NAME_WIDTH 32
#define MISSING_NAME_WIDTH 25
#define METRIC_WIDTH 35
#define METRIC_VALUE_WIDTH 8
#define METRIC_LABEL_WIDTH 23
#define SECOND_METRIC_INDENT 49
#define NO_METRIC (-1)

struct line {
	struct results *results;
	const struct pmutab_table *table;
	int scope, nr_cpus;
	const struct pmutab_plan_event *event; /* NULL if the plan shows none */
	const struct pmutab_count *count;
};

/* Each event's metrics form a chain: the first of each event, then the next of each metric. */
static int *next_metrics(const struct results *results, const struct pmutab_plan_info *plan)
{
	return results->chains + plan->nr_events + 1;
}

static int host_of(const struct pmutab_plan_info *plan, const struct pmutab_plan_metric *metric,
		   int last_shown)
{
	if (metric->beside >= 0 && metric->beside < plan->nr_events &&
	    !plan->events[metric->beside]->hidden)
		return metric->beside;
	return last_shown;
}

static int chain_metrics(struct results *results, const struct pmutab_table *table)
{
	const struct pmutab_plan_info *plan = table->plan;
	int size = plan->nr_events + 1 + plan->nr_metrics + table->nr_scopes;
	int last_shown = plan->nr_events;

	if (size > results->chains_size) {
		results->chains = pt_alloc(&results->arena, size, 2 * sizeof(int));
		results->chains_size = results->chains ? 2 * size : 0;
		if (!results->chains)
			return -ENOMEM;
	}
	for (int i = 0; i <= plan->nr_events; i++) {
		results->chains[i] = NO_METRIC;
		if (i < plan->nr_events && !plan->events[i]->hidden)
			last_shown = i;
	}
	for (int i = plan->nr_metrics - 1; i >= 0; i--) {
		const struct pmutab_plan_metric *metric = plan->metrics[i];
		int *first = &results->chains[host_of(plan, metric, last_shown)];

		if (results->styles[i].hidden || (metric->level && results->has_tree))
			continue;
		next_metrics(results, plan)[i] = *first;
		*first = i;
	}
	return 0;
}

/* The next metric to print, from @index on in its chain. */
static int printable_metric(const struct line *line, int index, bool rates)
{
	const struct pmutab_plan_info *plan = line->table->plan;
	const struct pmutab_metric_value *values = pmutab_table_values(line->table, line->scope);

	for (; index != NO_METRIC; index = next_metrics(line->results, plan)[index]) {
		const struct pmutab_plan_metric *metric = plan->metrics[index];

		if (line->results->styles[index].rate == rates && !values[index].absent &&
		    (pt_has_value(values[index].state) || metric->asked_for))
			break;
	}
	return index;
}

static const char *cgroup_of(const struct line *line)
{
	return line->table->scopes[line->scope].cgroup ?: line->event ? line->event->cgroup : NULL;
}

static void add_value(const struct line *line)
{
	const struct pmutab_count *count = line->count;
	struct results *results = line->results;
	double scale = line->event->scale;

	if (!count->sources || !pt_has_value(count->state)) {
		pt_buf_puts(&results->buf, count->state == PMUTAB_UNSUPPORTED ? "<not supported>" :
										"<not counted>");
	} else if (scale == 1 && count->value == (double)count->whole) {
		layout_integer(results, count->whole);
		if (results->style == RESULTS_PERF_JSON)
			pt_buf_puts(&results->buf, ".000000");
	} else if (results->style == RESULTS_PERF_JSON) {
		pt_buf_fixed(&results->buf, count->value, 6);
	} else {
		layout_number(results, count->value,
			      fabs(scale) < 1e15 && scale != (double)(int64_t)scale ? 2 : 0, true);
	}
}

static double spread_of(const struct line *line)
{
	double spread = line->table->spreads[line->count - line->table->counts];

	return isnan(spread) ? 0 : spread;
}

/* Outside text, perf rounds this down to a whole number. */
static void add_percent_running(struct pt_strbuf *buf, const struct pmutab_count *count)
{
	if (count->sum.running >= count->sum.enabled)
		pt_buf_puts(buf, "100");
	else
		pt_buf_u64(buf, (uint64_t)(100 * (double)count->sum.running /
					   (double)count->sum.enabled));
	pt_buf_puts(buf, ".00");
}

static void add_json_count(const struct line *line)
{
	struct results *results = line->results;
	struct pt_strbuf *buf = &results->buf;

	pt_buf_puts(buf, "\"counter-value\" : \"");
	add_value(line);
	pt_buf_puts(buf, "\", \"unit\" : ");
	layout_text(results, line->event->unit);
	pt_buf_puts(buf, ", \"event\" : ");
	layout_text(results, line->event->name);
	if (results->has_cgroups) {
		pt_buf_puts(buf, ", \"cgroup\" : ");
		layout_text(results, cgroup_of(line) ?: "");
	}
	if (line->table->spreads) {
		pt_buf_puts(buf, ", \"variance\" : ");
		pt_buf_fixed(buf, spread_of(line), 2);
	}
	pt_buf_puts(buf, ", \"event-runtime\" : ");
	pt_buf_u64(buf, line->table->no_times ? 0 : line->count->sum.running);
	pt_buf_puts(buf, ", \"pcnt-running\" : ");
	add_percent_running(buf, line->count);
	pt_buf_puts(buf, ", ");
}

static void add_json_metric(struct results *results, const struct metric_style *style,
			    const struct pmutab_metric_value *value)
{
	struct pt_strbuf *buf = &results->buf;
	struct shown_metric shown = { 0, "", "" };
	size_t quote;

	if (style && pt_has_value(value->state))
		shown = layout_show_metric(results, style, value->value);
	pt_buf_puts(buf, "\"metric-value\" : ");
	pt_buf_fixed(buf, shown.value, 6);
	pt_buf_puts(buf, ", \"metric-unit\" : ");
	quote = buf->len;
	if (*shown.prefix) {
		pt_buf_putc(buf, '"');
		layout_text(results, shown.label);
		/* The prefix takes the place of the label's own opening quote. */
		if (!buf->failed)
			buf->data[quote + 1] = *shown.prefix;
	} else {
		layout_text(results, shown.label);
	}
}

static void add_csv_count(const struct line *line)
{
	struct results *results = line->results;
	struct pt_strbuf *buf = &results->buf;

	add_value(line);
	layout_separator(results);
	layout_text(results, line->event->unit);
	layout_separator(results);
	layout_text(results, line->event->name);
	layout_separator(results);
	if (results->has_cgroups) {
		layout_text(results, cgroup_of(line) ?: "");
		layout_separator(results);
	}
	if (line->table->spreads) {
		pt_buf_fixed(buf, spread_of(line), 2);
		pt_buf_putc(buf, '%');
		layout_separator(results);
	}
	pt_buf_u64(buf, line->table->no_times ? 0 : line->count->sum.running);
	layout_separator(results);
	add_percent_running(buf, line->count);
}

static void add_csv_metric(struct results *results, const struct metric_style *style,
			   const struct pmutab_metric_value *value)
{
	bool known = style && pt_has_value(value->state);
	struct shown_metric shown = { 0, "", "" };

	if (style)
		shown = layout_show_metric(results, style, known ? value->value : 0);
	layout_separator(results);
	if (known)
		pt_buf_fixed(&results->buf, shown.value, style->decimals);
	layout_separator(results);
	pt_buf_puts(&results->buf, shown.prefix);
	layout_text(results, shown.label + strspn(shown.label, " "));
}

static void add_text_field(struct results *results, const char *text, int width)
{
	pt_buf_pad(&results->buf, width - (*text ? pt_escape_terminal(&results->buf, text) : 0));
}

static void add_text_count(const struct line *line)
{
	bool counted = line->count->sources && pt_has_value(line->count->state);
	struct results *results = line->results;
	struct pt_strbuf *buf = &results->buf;
	size_t start = buf->len;

	add_value(line);
	pt_buf_align(buf, start, VALUE_WIDTH);
	pt_buf_putc(buf, ' ');
	add_text_field(results, line->event->unit, results->unit_width);
	pt_buf_putc(buf, ' ');
	add_text_field(results, line->event->name, counted ? NAME_WIDTH : MISSING_NAME_WIDTH);
	if (results->has_cgroups) {
		pt_buf_putc(buf, ' ');
		layout_text(results, cgroup_of(line) ?: "");
	}
}

static void add_text_metric(struct results *results, const struct pmutab_plan_metric *metric,
			    const struct metric_style *style,
			    const struct pmutab_metric_value *value)
{
	struct pt_strbuf *buf = &results->buf;
	struct shown_metric shown;

	if (!metric) {
		pt_buf_pad(buf, METRIC_WIDTH);
		return;
	}
	shown = layout_show_metric(results, style, pt_has_value(value->state) ? value->value : 0);
	pt_buf_puts(buf, " # ");
	/* perf lines up the decimal points of its ratios, and leaves a column for the % sign. */
	if (style->decimals == 2 && !style->percent_sign && !metric->asked_for) {
		layout_metric_value(results, metric, style, value, METRIC_VALUE_WIDTH - 1);
		pt_buf_putc(buf, ' ');
	} else {
		layout_metric_value(results, metric, style, value, METRIC_VALUE_WIDTH);
	}
	pt_buf_putc(buf, ' ');
	if (*shown.prefix)
		pt_buf_putc(buf, *shown.prefix);
	add_text_field(results, shown.label, METRIC_LABEL_WIDTH - !!*shown.prefix);
}

static void add_text_percent(struct results *results, const char *before, double percent, int width,
			     const char *after)
{
	size_t start;

	pt_buf_puts(&results->buf, before);
	start = results->buf.len;
	layout_number(results, percent, 2, false);
	pt_buf_align(&results->buf, start, width);
	pt_buf_puts(&results->buf, after);
}

static void add_text_trailer(const struct line *line)
{
	const struct pmutab_count *count = line->count;
	struct results *results = line->results;

	if (line->table->spreads && spread_of(line))
		add_text_percent(results, "  ( +-", spread_of(line), 6, "% )");
	if (count->sum.running < count->sum.enabled)
		add_text_percent(results, "  (", 100 * pt_coverage(&count->sum), 0, "%)");
	if (count->state != PMUTAB_EXACT)
		layout_mark(results, pmutab_state_name(count->state), count->reason);
	if (line->event->note)
		layout_mark(results, NULL, line->event->note);
	if (line->table->warning || line->event->split)
		layout_mark(results, NULL, line->table->warning ?: line->event->split);
}

/* What stands in for the count on the lines of an event's later metrics. */
static void add_no_count(const struct line *line)
{
	static const uint8_t scope_fields[] = {
		[PMUTAB_AGGR_CPU] = 1,
		[PMUTAB_AGGR_CORE... PMUTAB_AGGR_SOCKET] = 2,
		[PMUTAB_AGGR_NODE... PMUTAB_AGGR_THREAD] = 1,
	};
	struct results *results = line->results;
	int fields = 3 + scope_fields[results->aggregation] + !!cgroup_of(line);

	if (results->style == RESULTS_TEXT)
		pt_buf_pad(&results->buf,
			   SECOND_METRIC_INDENT +
				   (results->aggregation == PMUTAB_AGGR_CPU ? 8 : 0));
	while (results->style == RESULTS_PERF_CSV && fields--)
		layout_separator(results);
}

static void add_line(const struct line *line, bool with_count, int index)
{
	const struct pmutab_plan_metric *metric =
		index < 0 ? NULL : line->table->plan->metrics[index];
	const struct pmutab_metric_value *value =
		metric ? &pmutab_table_values(line->table, line->scope)[index] : NULL;
	struct results *results = line->results;
	const struct metric_style *style = metric ? &results->styles[index] : NULL;

	layout_line_start(results, line->table, line->scope, line->event, line->nr_cpus);
	if (!with_count)
		add_no_count(line);
	if (results->style == RESULTS_PERF_JSON) {
		if (with_count)
			add_json_count(line);
		add_json_metric(results, style, value);
	} else if (results->style == RESULTS_PERF_CSV) {
		if (with_count)
			add_csv_count(line);
		add_csv_metric(results, style, value);
	} else {
		if (with_count)
			add_text_count(line);
		add_text_metric(results, metric, style, value);
		if (with_count)
			add_text_trailer(line);
		if (value)
			layout_mark_metric(results, value);
	}
	layout_line_end(results);
}

static bool groups_cpus(const struct results *results)
{
	return results->aggregation >= PMUTAB_AGGR_CORE && results->aggregation <= PMUTAB_AGGR_NODE;
}

/* Whether the event has a line here. Fills in how many CPUs that line speaks for. */
static bool place_event(struct line *line)
{
	const struct pmutab_plan_event *event = line->event;
	bool on_few_cpus = event->measured || event->uncore;

	if (on_few_cpus)
		line->nr_cpus = (line->count->sources + event->nr_pmus - 1) / event->nr_pmus;
	if (event->hidden || (line->results->skip_zeros && !line->count->value) ||
	    (line->results->hide_zeros && !line->count->value &&
	     line->count->state != PMUTAB_UNSUPPORTED))
		return false;
	return line->count->sources || (on_few_cpus && groups_cpus(line->results));
}

/* @index may be one past the last event, for the metrics of a plan that shows no event. */
static void add_event(struct results *results, const struct pmutab_table *table, int scope,
		      int index)
{
	const struct pmutab_plan_info *plan = table->plan;
	struct line line = { results, table, scope, table->scopes[scope].nr_cpus };
	int metric = printable_metric(&line, results->chains[index], false);
	bool with_count = index < plan->nr_events;

	if (with_count) {
		line.event = plan->events[index];
		line.count = &pmutab_table_counts(table, scope)[index];
		with_count = place_event(&line);
		if (!with_count &&
		    (results->skip_zeros || (results->hide_zeros && !line.event->hidden)))
			return;
	}
	if (with_count && metric == NO_METRIC) {
		add_line(&line, true, printable_metric(&line, results->chains[index], true));
		return;
	}
	for (; metric != NO_METRIC; with_count = false) {
		add_line(&line, with_count, metric);
		metric = printable_metric(&line, next_metrics(results, plan)[metric], false);
	}
}

struct ranking {
	const struct pmutab_table *table;
	int event;
};

static int compare_threads(const void *first, const void *second, void *context)
{
	const struct ranking *ranking = context;
	int a = *(const int *)first, b = *(const int *)second;
	double a_value = pmutab_table_counts(ranking->table, a)[ranking->event].value;
	double b_value = pmutab_table_counts(ranking->table, b)[ranking->event].value;

	return (a_value < b_value) - (a_value > b_value) ?: a - b;
}

static bool in_same_cgroup(const struct pmutab_table *table, int a, int b)
{
	const char *first = table->scopes[a].cgroup, *second = table->scopes[b].cgroup;

	return first == second || (first && second && !strcmp(first, second));
}

int layout_lines(struct results *results, const struct pmutab_table *table)
{
	const struct pmutab_plan_info *plan = table->plan;
	int err = chain_metrics(results, table);
	int *order = err ? NULL : next_metrics(results, plan) + plan->nr_metrics;

	if (err)
		return err;
	if (groups_cpus(results)) {
		for (int scope = 0; scope < table->nr_scopes; scope++)
			for (int event = 0; event <= plan->nr_events; event++)
				add_event(results, table, scope, event);
		return 0;
	}
	/* perf prints all of one cgroup before the next. */
	for (int first = 0, nr; first < table->nr_scopes; first += nr) {
		for (nr = 0;
		     first + nr < table->nr_scopes && in_same_cgroup(table, first, first + nr);
		     nr++)
			order[nr] = first + nr;
		for (int event = 0; event <= plan->nr_events; event++) {
			if (results->aggregation == PMUTAB_AGGR_THREAD && event < plan->nr_events)
				qsort_r(order, nr, sizeof(*order), compare_threads,
					&(struct ranking){ table, event });
			for (int i = 0; i < nr; i++)
				add_event(results, table, order[i], event);
		}
	}
	return 0;
}
