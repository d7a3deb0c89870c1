// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "base/escape.h"
#include "base/text.h"
#include "common/layout.h"

#define TIME_WIDTH 16
#define CPU_WIDTH 10
#define MAX_DECIMALS 8
/* The digits of the largest double, and then some. */
#define NUMBER_MAX 336

struct shown_metric layout_show_metric(struct results *results, const struct metric_style *style,
				       double value)
{
	static const char prefixes[][2] = { "", "K", "M", "G" };
	size_t step = 0;

	for (; style->rate && value > 1000 && step < ARRAY_SIZE(prefixes) - 1; step++)
		value /= 1000;
	if (!style->unit)
		return (struct shown_metric){ value, style->label, prefixes[step] };
	results->label.len = 0;
	pt_buf_printf(&results->label, "%s  %s", style->unit, style->label);
	return (struct shown_metric){ value, pt_buf_str(&results->label), "" };
}

/* Whether a separator follows the digit that has @after whole digits to its right. */
static bool ends_group(const char *grouping, size_t after)
{
	size_t boundary = 0;

	while (*grouping > 0 && *grouping != CHAR_MAX && boundary < after) {
		boundary += *grouping;
		grouping += grouping[1] != '\0';
	}
	return after && boundary == after;
}

/* Respells the number that was added since @start. */
static void localise(struct results *results, size_t start, bool grouped)
{
	struct pt_strbuf *buf = &results->buf;
	char plain[NUMBER_MAX];
	size_t whole;

	if (buf->failed || buf->len - start >= sizeof(plain))
		return;
	memcpy(plain, pt_buf_str(buf) + start, buf->len - start + 1);
	grouped &= !results->no_grouping && *results->thousands;
	whole = strcspn(plain, ".");
	buf->len = start;
	for (size_t i = 0; plain[i]; i++) {
		if (plain[i] == '.')
			pt_buf_puts(buf, results->decimal_point);
		else
			pt_buf_putc(buf, plain[i]);
		if (grouped && i < whole && plain[i] != '-' &&
		    ends_group(results->grouping, whole - 1 - i))
			pt_buf_puts(buf, results->thousands);
	}
}

static bool needs_localising(struct results *results, bool grouped)
{
	if (!results->decimal_point)
		results_read_locale(results);
	return *results->decimal_point != '.' || (grouped && *results->thousands);
}

void layout_number(struct results *results, double value, int decimals, bool grouped)
{
	size_t start = results->buf.len;

	pt_buf_fixed(&results->buf, value, decimals);
	if (needs_localising(results, grouped))
		localise(results, start, grouped);
}

void layout_integer(struct results *results, uint64_t value)
{
	size_t start = results->buf.len;

	pt_buf_u64(&results->buf, value);
	if (needs_localising(results, true))
		localise(results, start, true);
}

/* A user's own formula may be of any size, and a small one must not read as zero. */
static int decimals_for(const struct results *results, const struct pmutab_plan_metric *metric,
			int decimals, double value)
{
	if (results->style != RESULTS_TEXT || !metric->asked_for || decimals != 2 || value == 0)
		return decimals;
	for (double digits = fabs(value) * 100; digits < 1 && decimals < MAX_DECIMALS; digits *= 10)
		decimals++;
	return decimals + (decimals > 2);
}

void layout_metric_value(struct results *results, const struct pmutab_plan_metric *metric,
			 const struct metric_style *style, const struct pmutab_metric_value *value,
			 int width)
{
	const char *colour = results->colour ? metric_colour(metric, style, value) : NULL;
	struct pt_strbuf *buf = &results->buf;
	size_t start;

	if (colour)
		pt_buf_puts(buf, colour);
	start = buf->len;
	if (pt_has_value(value->state)) {
		double shown = layout_show_metric(results, style, value->value).value;

		layout_number(results, shown, decimals_for(results, metric, style->decimals, shown),
			      false);
		/* perf sets the sign apart in its one percentage with three decimals. */
		if (style->percent_sign)
			pt_buf_puts(buf, style->decimals == 3 ? " %" : "%");
	} else {
		pt_buf_putc(buf, '-');
	}
	pt_buf_align(buf, start, width);
	if (colour)
		pt_buf_puts(buf, COLOUR_OFF);
}

void layout_text(struct results *results, const char *text)
{
	if (results->style == RESULTS_PERF_JSON)
		pt_escape_json(&results->buf, text);
	else
		pt_escape_terminal(&results->buf, text);
}

void layout_spell_time(struct results *results, const struct pmutab_table *table)
{
	struct pt_strbuf *buf = &results->buf;
	size_t start = buf->len;

	if (results->style == RESULTS_PERF_JSON)
		pt_buf_puts(buf, layout_is_interval(table) ? "{\"interval\" : " : "{");
	if (layout_is_interval(table))
		pt_buf_fixed(buf, table->time, 9);
	else if (results->summary_prefix && results->style == RESULTS_PERF_CSV)
		pt_buf_puts(buf, "summary");
	if (results->style == RESULTS_PERF_JSON)
		pt_buf_puts(buf, layout_is_interval(table) ? ", " : "");
	else if (buf->len > start)
		pt_buf_align(buf, start, TIME_WIDTH);
	results->line_start_len = buf->len - start;
	if (results->line_start_len > sizeof(results->line_start))
		results->line_start_len = sizeof(results->line_start);
	if (results->line_start_len)
		memcpy(results->line_start, buf->data + start, results->line_start_len);
	buf->len = start;
}

/* perf pads the number that ends a label, not the label. */
static void add_label(struct results *results, const char *label, int number_width)
{
	size_t len = strlen(label), number = len;

	layout_text(results, label);
	if (results->style == RESULTS_TEXT) {
		while (number && label[number - 1] >= '0' && label[number - 1] <= '9')
			number--;
		pt_buf_pad(&results->buf, number_width - (int)(len - number));
	}
}

static void add_group_of_cpus(struct results *results, const char *key, const char *label,
			      int number_width, int nr_cpus)
{
	struct pt_strbuf *buf = &results->buf;
	size_t start;

	if (results->style == RESULTS_PERF_JSON) {
		pt_buf_printf(buf, "\"%s\" : ", key);
		layout_text(results, label);
		pt_buf_printf(buf, ", \"aggregate-number\" : %d, ", nr_cpus);
		return;
	}
	add_label(results, label, number_width);
	layout_separator(results);
	start = buf->len;
	pt_buf_u64(buf, nr_cpus);
	pt_buf_align(buf, start, results->style == RESULTS_TEXT ? 4 : 0);
	layout_separator(results);
}

static void add_cpu(struct results *results, const struct pmutab_location *at,
		    const struct pmutab_plan_event *event)
{
	bool json = results->style == RESULTS_PERF_JSON, text = results->style == RESULTS_TEXT;
	struct pt_strbuf *buf = &results->buf;
	size_t start = buf->len;

	if (event && event->per_core && !results->per_core_by_thread) {
		pt_buf_printf(buf, "%sS%d-D%d-C%-*d", json ? "\"core\" : \"" : "", at->socket,
			      at->die, text ? 3 : 0, at->core);
	} else {
		if (json)
			pt_buf_puts(buf, "\"cpu\" : \"");
		else
			pt_buf_puts(buf, "CPU");
		pt_buf_u64(buf, at->cpu);
		pt_buf_pad(buf, text ? CPU_WIDTH - (int)(buf->len - start) : 0);
	}
	if (json)
		pt_buf_puts(buf, "\", ");
	else
		layout_separator(results);
}

static void add_thread(struct results *results, const char *label)
{
	const char *hyphen = strrchr(label, '-') ?: label;

	if (results->style == RESULTS_PERF_JSON)
		pt_buf_puts(&results->buf, "\"thread\" : ");
	if (results->style == RESULTS_TEXT)
		pt_buf_pad(&results->buf, 16 - pt_text_width(label, hyphen - label));
	add_label(results, label, 8);
	pt_buf_puts(&results->buf, results->style == RESULTS_PERF_JSON ? ", " : results->separator);
}

void layout_line_start(struct results *results, const struct pmutab_table *table, int index,
		       const struct pmutab_plan_event *event, int nr_cpus)
{
	const struct pmutab_scope *scope = &table->scopes[index];

	pt_buf_add(&results->buf, results->line_start, results->line_start_len);
	if (results->line_start_len && results->style != RESULTS_PERF_JSON)
		layout_separator(results);
	switch (results->aggregation) {
	case PMUTAB_AGGR_CPU:
		add_cpu(results, &scope->at, event);
		break;
	case PMUTAB_AGGR_CORE:
		add_group_of_cpus(results, "core", scope->label, 8, nr_cpus);
		break;
	case PMUTAB_AGGR_CLUSTER:
		add_group_of_cpus(results, "cluster", scope->label, 11, nr_cpus);
		break;
	case PMUTAB_AGGR_L1 ... PMUTAB_AGGR_LAST_CACHE:
		add_group_of_cpus(results, "cache", scope->label, 11, nr_cpus);
		break;
	case PMUTAB_AGGR_DIE:
		add_group_of_cpus(results, "die", scope->label, 8, nr_cpus);
		break;
	case PMUTAB_AGGR_SOCKET:
		add_group_of_cpus(results, "socket", scope->label, 5, nr_cpus);
		break;
	case PMUTAB_AGGR_NODE:
		add_group_of_cpus(results, "node", scope->label, 5, nr_cpus);
		break;
	case PMUTAB_AGGR_THREAD:
		add_thread(results, scope->label);
		break;
	case PMUTAB_AGGR_GLOBAL:
		break;
	}
}

void layout_line_end(struct results *results)
{
	struct pt_strbuf *buf = &results->buf;
	bool json = results->style == RESULTS_PERF_JSON;

	if (results->region) {
		if (!json)
			pt_buf_printf(buf, "%s" REGION_FIELD, results->separator);
		else
			pt_buf_printf(buf, "%s\"region\" : ",
				      buf->len && buf->data[buf->len - 1] == '{' ? "" : ", ");
		layout_text(results, results->region);
		/* Readers trim a line, which would join this region and another. */
		if (!json && !buf->failed && buf->data[buf->len - 1] == ' ') {
			buf->len--;
			pt_buf_puts(buf, "\\x20");
		}
	}
	if (json)
		pt_buf_putc(buf, '}');
	pt_buf_putc(buf, '\n');
}
