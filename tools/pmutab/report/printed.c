// SPDX-License-Identifier: GPL-2.0-only
/* Checks our ratios against those that perf printed, and tells the user why any differ. */
#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "common/metric_style.h"
#include "report.h"

/* perf prints a clock's milliseconds with two decimals. */
#define CLOCK_ROUNDING 0.0051

/* Which metric a label beside an event stands for. */
struct match {
	const char *label;
	int metric; /* or -1 */
	double factor; /* from our value to perf's */
};

static bool names_metric(const char *label, const struct pmutab_plan_metric *metric,
			 const struct metric_style *style)
{
	const char *name = strchr(metric->name, '/') ? strchr(metric->name, '/') + 1 : metric->name;
	const char *word = strrchr(label, ' ') ? strrchr(label, ' ') + 1 : label;

	if (style->rate)
		return strstr(label, "/sec");
	if (strlen(word) == strcspn(name, "/:") && !strncmp(word, name, strlen(word)))
		return true;
	return !strcmp(strcmp(label, "insns per cycle") ? label : "insn per cycle",
		       style->label + strspn(style->label, " "));
}

static struct match find_match(const struct report *report, const struct metric_style *styles,
			       int index, const char *label)
{
	const struct pmutab_plan_info *plan = report->evaluation.table->plan;
	const struct saved_event *event = &report->counts.events[index];
	static const char prefixes[] = "KMG";
	struct match match = { label, -1, 1 };

	for (int i = 0; i < plan->nr_metrics && match.metric < 0; i++) {
		const struct pmutab_plan_metric *metric = plan->metrics[i];

		if (event->is_share ? !strcmp(metric->name, event->name) && event->copy < 0 &&
					      !event->is_copy :
				      metric->beside == report->evaluation.column_of[index] &&
					      names_metric(label, metric, &styles[i]))
			match.metric = i;
	}
	for (int i = 0; match.metric >= 0 && styles[match.metric].rate && prefixes[i]; i++)
		if (*label == prefixes[i] && label[1] == '/')
			match.factor = i == 0 ? 1e-3 : i == 1 ? 1e-6 : 1e-9;
	/* The two ratios that perf 7 prints as fractions. */
	if (match.metric >= 0 && strstr(label, "end_cycles_idle"))
		match.factor = 0.01;
	return match;
}

/* In milliseconds; 0 if there is none. */
static double clock_of(const struct counts *counts, const struct saved_scope *scope)
{
	for (int i = 0; i < scope->nr_cells; i++)
		if (!strcmp(counts->events[i].unit, "msec") && scope->cells[i].now.count.sources)
			return scope->cells[i].now.count.value;
	return 0;
}

static const char *why_different(const struct report *report, const struct saved_event *event,
				 const struct saved_count *saved, const char *name)
{
	if (event->is_share || strstr(name, "tma_"))
		return "perf's formula has corrections that the built-in one lacks";
	if (event->sum >= 0)
		return "perf scales each kind of core up to the whole time, and may mix their counts";
	if (!isnan(saved->spread))
		return "with -r, some versions of perf take a ratio from one run and not from the means";
	if (!isnan(report->frame.time) && strstr(name, "CPUs_utilized"))
		return "perf divides by the interval that was asked for, and not by its true length";
	if (!isnan(report->frame.time))
		return "some versions of perf mix counts of earlier intervals into a ratio";
	return "perf took that ratio from other counts than those in the file";
}

static int check(struct report *report, int scope, int index, const struct match *match)
{
	const struct saved_scope *saved_scope = present_scope(&report->counts, scope);
	const struct pmutab_table *table = report->evaluation.table;
	const struct saved_count *saved = &saved_scope->cells[index].now;
	const struct pmutab_metric_value *value = &pmutab_table_values(table, scope)[match->metric];
	const struct pmutab_plan_metric *metric = table->plan->metrics[match->metric];
	double ours = value->value * match->factor;
	double excess = fabs(ours - saved->ratio.value) - 1.001 * saved_rounding(&saved->ratio);
	bool uses_clock = strstr(metric->unit, "/sec") || strstr(metric->unit, "GHz") ||
			  strstr(metric->name, "CPUs_utilized");
	int before = (int)report->differences.table.count, number;
	char note[512];

	if (value->absent || !pt_has_value(value->state) || excess <= 0)
		return 0;
	if (uses_clock && excess * clock_of(&report->counts, saved_scope) <= ours * CLOCK_ROUNDING)
		return report_note(
			report,
			"perf rounded the clock after it had computed its rates, so the last digits of the rates here differ");
	number = pt_pool_add(&report->differences, metric->name, strlen(metric->name));
	if (number < before)
		return number < 0 ? number : 0;
	snprintf(note, sizeof(note), "perf printed %.*f for %.200s, and the counts give %.*f: %s",
		 saved->ratio.decimals, saved->ratio.value, metric->name, saved->ratio.decimals,
		 ours, why_different(report, &report->counts.events[index], saved, metric->name));
	return report_note(report, note);
}

int check_printed_ratios(struct report *report)
{
	const struct pmutab_plan_info *plan = report->evaluation.table->plan;
	const struct counts *counts = &report->counts;
	struct metric_style *styles = calloc(plan->nr_metrics + 1, sizeof(*styles));
	struct match *matches = calloc(counts->nr_events, sizeof(*matches));
	int err = styles && matches ? 0 : pt_nomem();

	if (!err)
		metric_styles(plan, styles);
	for (int scope = 0; scope < counts->nr_present && !err; scope++) {
		const struct saved_scope *saved = present_scope(counts, scope);

		for (int i = 0; i < saved->nr_cells && !err; i++) {
			const char *label = saved->cells[i].now.ratio.label;

			if (!label || !saved->cells[i].now.count.sources)
				continue;
			if (matches[i].label != label)
				matches[i] = find_match(report, styles, i, label);
			if (matches[i].metric >= 0)
				err = check(report, scope, i, &matches[i]);
		}
	}
	free(styles);
	free(matches);
	return err;
}
