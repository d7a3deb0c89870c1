// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "base/text.h"
#include "common/cli.h"
#include "judge.h"

#define RISK 0.05

static void distrust(struct comparison *row, enum pmutab_state state, const char *reason)
{
	if (state <= row->state)
		return;
	row->state = state;
	row->reason = reason && reason[0] ? reason : pmutab_state_name(state);
}

static struct sample take_series(struct comparison *row, const struct series *series)
{
	distrust(row, series->state, series->reason);
	if (!series->nr_values && series->nr_missing)
		distrust(row, series->missing_state, series->missing_reason);
	else if (!series->nr_values)
		distrust(row, PMUTAB_UNDEFINED, "only one side has it");
	else if (series->values[0] < 0)
		distrust(row, PMUTAB_UNDEFINED, "a negative value has no ratio");
	else if (series->nr_missing)
		distrust(row, PMUTAB_SCALED, "some runs gave no value, and are left out");
	return (struct sample){ series->values, series->nr_values };
}

static void estimate(struct comparison *row)
{
	row->base = take_series(row, &row->quantity->series[0]);
	row->other = take_series(row, &row->quantity->series[row->command]);
	row->interval = (struct interval){ NAN, NAN, NAN };
	if (row->state > PMUTAB_SUSPECT)
		return;
	row->interval = interval_estimate(row->base, row->other, RISK);
	row->verdict = interval_verdict(row->interval);
	if (isinf(row->interval.ratio))
		distrust(row, PMUTAB_UNDEFINED, "the base is zero");
	else if (isnan(row->interval.low))
		distrust(row, PMUTAB_UNDEFINED, "too few runs for an interval");
}

int judge(struct results *results, struct table *table)
{
	struct comparison *row;

	results_sort(results);
	*table = (struct table){ .nr_rows = (results->nr_commands - 1) * results->nr_quantities };
	table->rows = pt_alloc(&results->arena, table->nr_rows, sizeof(*table->rows));
	if (!table->rows)
		return pt_nomem();
	for (int i = 0; i < table->nr_rows; i++) {
		row = &table->rows[i];
		row->command = 1 + i / results->nr_quantities;
		row->quantity = &results->quantities[i % results->nr_quantities];
		estimate(row);
		table->nr_judged += !isnan(row->interval.low);
	}
	/* Bonferroni's correction. */
	pt_for_each(row, table->rows, table->nr_rows)
		row->firm = row->verdict != VERDICT_UNRESOLVED &&
			    row->verdict ==
				    interval_verdict(interval_estimate(row->base, row->other,
								       RISK / table->nr_judged));
	return 0;
}

int limit_parse(char *text, struct limit *limit)
{
	/* An event's terms have equals signs too. */
	char *equals = strrchr(text, '='), *end = NULL;

	if (equals && equals > text)
		limit->percent = pt_strtod(equals + 1, &end);
	if (!end || end == equals + 1 || end[strspn(end, " %")] || !isfinite(limit->percent) ||
	    limit->percent <= -100)
		return pt_fail(
			-EINVAL,
			"--fail-above takes NAME=PERCENT, such as duration_time=2.5, not '%s'",
			text);
	*equals = '\0';
	limit->name = pt_trim(text);
	return 0;
}

int limit_find(const struct limit *limit, const struct results *results,
	       const struct quantity **quantity)
{
	/* Without the right to count the kernel, an event's name gains ":u". */
	static const char *const suffixes[] = { "", ":u" };
	size_t length = strlen(limit->name);
	struct pt_strbuf names = { 0 };
	const struct quantity *each;

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		pt_for_each(each, results->quantities, results->nr_quantities) {
			*quantity = each;
			if (!pt_ncasecmp(each->name, limit->name, length) &&
			    !strcmp(each->name + length, suffixes[i]))
				return 0;
		}
	}
	pt_for_each(each, results->quantities, results->nr_quantities)
		pt_buf_printf(&names, "%s%s", names.len ? ", " : "", each->name);
	pt_set_error("--fail-above: '%s' is not among %s", limit->name, pt_buf_str(&names));
	pt_buf_free(&names);
	return -ENOENT;
}

int limit_check(const struct limit *limit, const struct results *results, const struct table *table)
{
	const struct quantity *quantity;
	const struct comparison *row;
	int over = 0, err = limit_find(limit, results, &quantity);

	if (err)
		return err;
	pt_for_each(row, table->rows, table->nr_rows) {
		const char *command = results->commands[row->command];

		if (row->quantity != quantity)
			continue;
		/* A gate that cannot close must not look open. */
		if (isnan(row->interval.low))
			return pt_fail(-ENODATA, "--fail-above: cannot judge %s of '%s': %s",
				       quantity->name, command, row->reason);
		/* The margin keeps rounding from putting 105 over 100 above 5%. */
		if (row->interval.low <= (1 + limit->percent / 100) * (1 + 1e-14))
			continue;
		over++;
		if (isinf(row->interval.low))
			cli_message("%s of '%s' rose from zero", quantity->name, command);
		else
			cli_message(
				"%s of '%s' changed by at least %+.3g%%, and the limit is %+g%%",
				quantity->name, command, 100 * (row->interval.low - 1),
				limit->percent);
	}
	return over;
}
