// SPDX-License-Identifier: GPL-2.0-only
/* Each function's counts, estimated from its share of the samples, go through stat's formulas. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "profile/profile.h"

/* With fewer, a count is uncertain by more than 60%. */
#define ENOUGH_SAMPLES 10

static int find_event(const struct profile *p, const char *name)
{
	for (size_t i = 0; i < p->nr_events; i++)
		if (!strcmp(p->events[i].name, name))
			return (int)i;
	return -1;
}

/* Without the kernel's own counts, nothing shows that a counter had to take turns. */
static bool may_have_taken_turns(const struct profile *p, const struct profiled_event *event)
{
	int counters = 0;

	for (size_t i = 0; i < p->nr_events; i++)
		counters += p->events[i].attr.type != PERF_TYPE_SOFTWARE;
	return !event->enabled && event->attr.type != PERF_TYPE_SOFTWARE && counters > 2;
}

static struct pmutab_count estimate(struct profile *p, uint32_t index, const struct weight *weight,
				    double scale)
{
	const struct profiled_event *event = &p->events[index];
	struct share share = share_of(p, index, weight);
	double whole = isnan(share.value) ? 0 : share.value / 100 * event_count(p, event);
	struct pmutab_count count = {
		.value = whole * scale,
		.whole = (uint64_t)whole,
		.sum = { (uint64_t)whole, 1, 1 },
		.state = share.state,
		.sources = 1,
		.reason = share.reason,
	};

	if (share.state != PMUTAB_SCALED)
		return count;
	count.reason = namer_keep(&p->namer, format("estimated from %s%" PRIu64 " samples",
						    weight->samples < ENOUGH_SAMPLES ? "only " : "",
						    weight->samples));
	if (may_have_taken_turns(p, event))
		count.reason =
			"the recording does not say whether its events took turns on the counters";
	if (weight->samples < ENOUGH_SAMPLES || may_have_taken_turns(p, event))
		count.state = PMUTAB_SUSPECT;
	return count;
}

static void fill_event(struct pmutab_table *table, int column, struct profile *p, uint32_t event,
		       const struct ranked *functions)
{
	struct weight *weights = zalloc(p->functions.count, sizeof(*weights));
	struct ranking ranking = rank_functions(p, event);

	for (size_t i = 0; i < ranking.count; i++)
		weights[ranking.list[i].function] = ranking.list[i].self;
	for (int i = 0; i < table->nr_scopes; i++)
		pmutab_table_counts(table, i)[column] =
			estimate(p, event, &weights[functions[i].function],
				 table->plan->events[column]->scale);
	free(ranking.list);
	free(weights);
}

int ratios_compute(struct ratios *ratios, struct profile *p, const struct named_plan *np,
		   const struct ranked *functions, size_t count)
{
	struct pmutab_table *table;
	int err;

	*ratios = (struct ratios){ .scopes = zalloc(count, sizeof(*ratios->scopes)) };
	for (size_t i = 0; i < count; i++)
		ratios->scopes[i] =
			(struct pmutab_scope){ .label = function_name(p, functions[i].function),
					       .at = { -1, -1, -1, -1, -1 } };
	err = pmutab_rows_new(np->plan, ratios->scopes, (int)count, &ratios->rows);
	if (err)
		return err;
	table = pmutab_rows_table(ratios->rows);
	for (int i = 0; i < table->plan->nr_events; i++) {
		int event = table->plan->events[i]->preset ? -1 : find_event(p, np->names[i]);

		if (event >= 0)
			fill_event(table, i, p, event, functions);
	}
	pmutab_rows_evaluate(ratios->rows);
	return 0;
}

void ratios_free(struct ratios *ratios)
{
	pmutab_rows_free(ratios->rows);
	free(ratios->scopes);
}
