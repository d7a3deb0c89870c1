// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "base/text.h"
#include "common/cli.h"
#include "gate.h"

int limits_add(struct limits *limits, char *text)
{
	struct limit *limit = pt_append(&limits->items, &limits->nr);
	/* An event's terms have equals signs too. */
	char *equals = strrchr(text, '='), *end = NULL;

	if (!limit)
		return -ENOMEM;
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

static const struct quantity *find_quantity(const struct limit *limit,
					    const struct results *results)
{
	/* Without the right to count the kernel, an event's name gains ":u". */
	static const char *const suffixes[] = { "", ":u" };
	size_t length = strlen(limit->name);
	const struct quantity *each;

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
		pt_for_each(each, results->quantities, results->nr_quantities)
			if (!pt_ncasecmp(each->name, limit->name, length) &&
			    !strcmp(each->name + length, suffixes[i]))
				return each;
	return NULL;
}

int limits_check_names(const struct limits *limits, const struct results *results)
{
	struct pt_strbuf names = { 0 };
	const struct quantity *each;
	const struct limit *limit;

	pt_for_each(limit, limits->items, limits->nr) {
		if (find_quantity(limit, results))
			continue;
		pt_for_each(each, results->quantities, results->nr_quantities)
			pt_buf_printf(&names, "%s%s", names.len ? ", " : "", each->name);
		pt_set_error("--fail-above: '%s' is not among %s", limit->name, pt_buf_str(&names));
		pt_buf_free(&names);
		return -ENOENT;
	}
	return 0;
}

/* The margin keeps rounding from putting 105 over 100 above 5%. */
static double highest_ratio(const struct limit *limit)
{
	return (1 + limit->percent / 100) * (1 + 1e-14);
}

static int nr_gates(const struct limits *limits, const struct results *results)
{
	return limits->nr * (results->nr_commands - 1);
}

bool limits_add_round(struct limits *limits, const struct results *results)
{
	bool undecided = false;
	struct limit *limit;

	pt_for_each(limit, limits->items, limits->nr) {
		const struct quantity *quantity = find_quantity(limit, results);

		for (int i = 1; quantity && i < results->nr_commands; i++) {
			double base = quantity->series->latest, other = quantity->series[i].latest;
			struct rounds *rounds = &limit->rounds[i];

			/* A run with no value is on neither side. */
			rounds->above += other > base * highest_ratio(limit);
			rounds->within += other <= base * highest_ratio(limit);
			undecided |= rounds->above + rounds->within &&
				     sequential_gate(*rounds, nr_gates(limits, results)) ==
					     GATE_INCONCLUSIVE;
		}
	}
	return undecided;
}

/* With a fixed number of runs, an interval serves. Few runs allow none wider than the table's. */
static enum gate fixed_gate(const struct limit *limit, const struct comparison *row, int gates)
{
	struct interval interval = interval_estimate(row->base, row->other, 2 * GATE_RISK / gates);

	if (isnan(interval.low))
		interval = row->interval;
	if (interval.low > highest_ratio(limit))
		return GATE_FAIL;
	return interval.high <= highest_ratio(limit) ? GATE_PASS : GATE_INCONCLUSIVE;
}

/* A count that stopped early would pass any limit. */
static bool can_judge(const struct comparison *row)
{
	return !isnan(row->interval.low) && row->quantity->series->state != PMUTAB_SUSPECT &&
	       row->quantity->series[row->command].state != PMUTAB_SUSPECT;
}

int limits_judge(const struct limits *limits, const struct results *results, struct table *table)
{
	int gates = nr_gates(limits, results);
	const struct limit *limit;
	struct comparison *row;

	pt_for_each(limit, limits->items, limits->nr) {
		const struct quantity *quantity = find_quantity(limit, results);

		pt_for_each(row, table->rows, table->nr_rows) {
			enum gate gate = GATE_INCONCLUSIVE;

			if (!quantity || row->quantity != quantity)
				continue;
			if (can_judge(row) && limits->sequential)
				gate = sequential_gate(limit->rounds[row->command], gates);
			else if (can_judge(row))
				gate = fixed_gate(limit, row, gates);
			if (gate > row->gate) {
				row->gate = gate;
				row->limit = limit->percent;
			}
		}
	}
	return limits_check_names(limits, results);
}

int limits_tell(const struct limits *limits, const struct results *results,
		const struct table *table)
{
	const struct comparison *row;
	int failed = 0;

	pt_for_each(row, table->rows, table->nr_rows) {
		const char *command = results->commands[row->command], *name = row->quantity->name;

		if (row->gate <= GATE_PASS)
			continue;
		/* A gate that cannot close must not look open. */
		if (!can_judge(row))
			return pt_fail(-ENODATA, "--fail-above: cannot judge %s of '%s': %s", name,
				       command, row->reason);
		failed += row->gate == GATE_FAIL;
		if (row->gate == GATE_INCONCLUSIVE)
			cli_message("%zu runs cannot tell whether %s of '%s' is within %+g%%; %s",
				    row->other.count, name, command, row->limit,
				    limits->sequential ? "raise --max-runs or the limit" :
							 "--max-runs adds runs until they can");
		else if (isinf(row->interval.ratio))
			cli_message("%s of '%s' rose from zero", name, command);
		else
			cli_message("%s of '%s' changed by %+.3g%%, and the limit is %+g%%", name,
				    command, 100 * (row->interval.ratio - 1), row->limit);
	}
	if (limits->nr && !results->interleaved)
		cli_message("warning: " NOT_INTERLEAVED);
	return failed;
}
