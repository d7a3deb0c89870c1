/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of perf's layouts that results.c, lines.c and metric_only.c share. */
#ifndef PMUTAB_LAYOUT_H
#define PMUTAB_LAYOUT_H

#include "common/results.h"

/* A metric's value as perf shows it. */
struct shown_metric {
	double value;
	const char *label;
	const char *prefix; /* of the label: K, M or G */
};

/* The label lasts until the next call. */
struct shown_metric layout_show_metric(struct results *results, const struct metric_style *style,
				       double value);

/* In the locale's notation for text. @grouped asks for thousands to be separated. */
void layout_number(struct results *results, double value, int decimals, bool grouped);
void layout_integer(struct results *results, uint64_t value);
/* A metric's value and percent sign, in colour, right-aligned in @width columns. */
void layout_metric_value(struct results *results, const struct pmutab_plan_metric *metric,
			 const struct metric_style *style, const struct pmutab_metric_value *value,
			 int width);

/* A user's name for something, made safe for the style. */
void layout_text(struct results *results, const char *text);

/* Call it once for each table, before its lines. */
void layout_spell_time(struct results *results, const struct pmutab_table *table);
/* What starts every line: the interval's time and the scope. @event may be NULL. */
void layout_line_start(struct results *results, const struct pmutab_table *table, int index,
		       const struct pmutab_plan_event *event, int nr_cpus);
/* Names the region, if there is one, after all of perf's fields, and ends the line. */
void layout_line_end(struct results *results);

/* In text, adds " [N]" for a footnote. @state is NULL for a plain note. */
void layout_mark(struct results *results, const char *state, const char *text);
void layout_mark_metric(struct results *results, const struct pmutab_metric_value *value);

int layout_lines(struct results *results, const struct pmutab_table *table);
void layout_metric_headings(struct results *results, const struct pmutab_table *table);
void layout_metric_lines(struct results *results, const struct pmutab_table *table);

/* It is usually one character, for which strlen() and memcpy() would be most of the work. */
static inline void layout_separator(struct results *results)
{
	for (const char *c = results->separator; *c; c++)
		pt_buf_putc(&results->buf, *c);
}

/* Rounded down, as perf does; the margin keeps 0.29 from becoming 28. */
static inline int layout_whole_percent(double part)
{
	return (int)(100 * part + 1e-9);
}

static inline bool layout_is_interval(const struct pmutab_table *table)
{
	return !__builtin_isnan(table->time);
}

#endif /* PMUTAB_LAYOUT_H */
