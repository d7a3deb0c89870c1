// SPDX-License-Identifier: GPL-2.0-only
/* perf's --metric-only layout: a line for each scope, and a column for each metric. */
#include "base/text.h"
#include "common/layout.h"

#define COLUMN_WIDTH 20
#define MAX_HEADING 256

/* Like perf, this leaves out rates and the use of CPUs unless they were asked for. */
static bool has_column(const struct results *results, const struct pmutab_plan_info *plan,
		       int index)
{
	const struct metric_style *style = &results->styles[index];

	return plan->metrics[index]->asked_for ||
	       !(style->hidden || style->rate || !strcmp(style->label, "CPUs utilized"));
}

static const char *heading(struct results *results, const struct pmutab_plan_info *plan, int index,
			   char *buf)
{
	const char *label = layout_show_metric(results, &results->styles[index], 0).label;
	const struct pmutab_plan_metric *metric = plan->metrics[index];

	if (!pt_starts_with(label, "of all") || metric->beside < 0)
		return label;
	snprintf(buf, MAX_HEADING, "%s %s", plan->events[metric->beside]->name, label);
	return buf;
}

static void start_headings(struct results *results, const struct pmutab_table *table)
{
	static const struct {
		char names[2][10];
		uint8_t width;
	} scopes[] = {
		[PMUTAB_AGGR_CPU] = { { "cpu" }, 11 },
		[PMUTAB_AGGR_CORE] = { { "core", "cpus" }, 21 },
		[PMUTAB_AGGR_CLUSTER] = { { "cluster", "cpus" }, 26 },
		[PMUTAB_AGGR_L1... PMUTAB_AGGR_LAST_CACHE] = { { "cache", "cpus" }, 28 },
		[PMUTAB_AGGR_DIE] = { { "die", "cpus" }, 18 },
		[PMUTAB_AGGR_SOCKET] = { { "socket", "cpus" }, 12 },
		[PMUTAB_AGGR_NODE] = { { "node", "cpus" }, 12 },
		[PMUTAB_AGGR_THREAD] = { { "comm-pid" }, 26 },
	};
	const typeof(*scopes) *scope = &scopes[results->aggregation];
	struct pt_strbuf *buf = &results->buf;

	if (results->style == RESULTS_TEXT) {
		pt_buf_pad(buf, layout_is_interval(table) ? 1 : scope->width);
		return;
	}
	if (layout_is_interval(table))
		pt_buf_printf(buf, " time%s", results->separator);
	for (size_t i = 0; i < ARRAY_SIZE(scope->names) && *scope->names[i]; i++)
		pt_buf_printf(buf, "%s%s", scope->names[i], results->separator);
}

void layout_metric_headings(struct results *results, const struct pmutab_table *table)
{
	const struct pmutab_plan_info *plan = table->plan;
	char text[MAX_HEADING];

	/* perf 6.1's JSON is not valid here, so this follows later versions: the headings are keys. */
	if (results->style == RESULTS_PERF_JSON)
		return;
	start_headings(results, table);
	for (int i = 0; i < plan->nr_metrics; i++) {
		size_t start = results->buf.len;

		if (!has_column(results, plan, i))
			continue;
		layout_text(results, heading(results, plan, i, text));
		pt_buf_align(&results->buf, start,
			     results->style == RESULTS_TEXT ? COLUMN_WIDTH : 0);
		layout_separator(results);
	}
	pt_buf_putc(&results->buf, '\n');
}

static void add_cell(struct results *results, const char *title,
		     const struct pmutab_plan_metric *metric, const struct metric_style *style,
		     const struct pmutab_metric_value *value)
{
	bool known = !value->absent && pt_has_value(value->state);
	int width = pt_text_width(title, strlen(title));
	struct pt_strbuf *buf = &results->buf;

	if (width < COLUMN_WIDTH)
		width = COLUMN_WIDTH;
	if (results->style == RESULTS_PERF_JSON) {
		layout_text(results, title);
		pt_buf_puts(buf, " : \"");
	}
	if (results->style == RESULTS_TEXT && value->absent)
		pt_buf_pad(buf, width);
	else if (results->style == RESULTS_TEXT)
		layout_metric_value(results, metric, style, value, width);
	else if (known)
		pt_buf_fixed(buf, value->value, style->decimals);
	pt_buf_puts(buf, results->style == RESULTS_PERF_JSON ? "\", " : results->separator);
}

static void end_line(struct results *results, const struct pmutab_plan_info *plan,
		     const struct pmutab_metric_value *values)
{
	struct pt_strbuf *buf = &results->buf;

	for (int i = 0; i < plan->nr_metrics; i++)
		if (has_column(results, plan, i) && !values[i].absent)
			layout_mark_metric(results, &values[i]);
	if (results->style == RESULTS_PERF_JSON && !buf->failed && buf->data[buf->len - 1] == ' ')
		buf->len -= strlen(", ");
	layout_line_end(results);
}

void layout_metric_lines(struct results *results, const struct pmutab_table *table)
{
	const struct pmutab_plan_info *plan = table->plan;
	char text[MAX_HEADING];

	for (int scope = 0; scope < table->nr_scopes; scope++) {
		const struct pmutab_metric_value *values = pmutab_table_values(table, scope);

		layout_line_start(results, table, scope, NULL, table->scopes[scope].nr_cpus);
		for (int i = 0; i < plan->nr_metrics; i++)
			if (has_column(results, plan, i))
				add_cell(results, heading(results, plan, i, text), plan->metrics[i],
					 &results->styles[i], &values[i]);
		end_line(results, plan, values);
	}
}
