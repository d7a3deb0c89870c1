// SPDX-License-Identifier: LGPL-2.1-only
#include "api/request.h"

const struct pt_scope pt_whole_scope = { "all", { -1, -1, -1, -1, -1 } };

int pt_plan_request(struct pt_plan *plan, const char *events, const char *metrics, bool ratios)
{
	int err = 0;

	if (events)
		err = pt_plan_add_events(plan, events);
	if (!err && metrics)
		err = pt_plan_add_metrics(plan, metrics);
	if (!err && ratios)
		err = pt_plan_add_ratios(plan);
	return err;
}

static const char *why_no_encoding(const struct pt_event *event)
{
	for (int i = 0; i < event->nr_encodings; i++)
		if (!event->encodings[i].unsupported)
			return NULL;
	return event->nr_encodings ? event->encodings->unsupported : NULL;
}

const char *pt_event_why_unsupported(const struct pt_plan *plan, const struct pt_event *event)
{
	const struct pt_metric *formula = event->formula;
	const char *reason = why_no_encoding(event);

	for (int i = 0; formula && !reason && i < formula->nr_operands; i++)
		reason = why_no_encoding(&plan->events.items[formula->operands[i]]);
	return reason;
}

void pt_tally_complete(struct pt_tally *tally, uint64_t elapsed)
{
	const struct pt_events *events = &tally->plan->events;

	for (int i = 0; i < events->nr; i++) {
		const struct pt_event *event = &events->items[i];

		if (!event->nr_encodings || event->encodings->type != PT_TYPE_TOOL)
			continue;
		if (event->encodings->config[0] != PT_TOOL_DURATION_TIME)
			tally->counts[i] = pt_count_missing(
				PMUTAB_UNSUPPORTED, "it is only measured for a whole command");
		else if (elapsed)
			tally->counts[i] = pt_count_exact(elapsed, elapsed);
		else
			tally->counts[i] =
				pt_count_missing(PMUTAB_NOT_COUNTED, "no time was measured");
		tally->counts[i].value *= event->scale;
	}
	tally->elapsed = elapsed;
	pt_tally_evaluate(tally);
}
