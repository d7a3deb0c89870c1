// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "explain/explain.h"

#define MAX_FINDINGS 5

void add_note(struct explanation *e, const char *text)
{
	*APPEND(e->notes, e->nr_notes) = text;
}

const char *place(struct explanation *e, const char *function, const char *source)
{
	return function ? TEXT(e, "%s%s%s%s", function, source ? " (" : "", source ?: "",
			       source ? ")" : "") :
			  "";
}

void add_finding(struct explanation *e, struct finding finding)
{
	if (!(finding.value >= LEAST_FINDING))
		return;
	if (!finding.reason ||
	    (e->confidence.state == PMUTAB_SUSPECT && finding.state != PMUTAB_SUSPECT)) {
		finding.state = e->confidence.state;
		finding.reason = e->confidence.reason;
	}
	finding.value = fmin(finding.value, 100);
	*APPEND(e->findings, e->nr_findings) = finding;
}

struct finding *find_finding(struct explanation *e, enum cause_id cause, const char *function)
{
	for (size_t i = 0; i < e->nr_findings; i++) {
		struct finding *finding = &e->findings[i];

		if ((!cause || finding->cause == cause) &&
		    (!function || !strcmp(finding->culprit.function ?: "", function)))
			return finding;
	}
	return NULL;
}

static int by_value(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	return COMPARE(b->value, a->value) ?: COMPARE(a->cause, b->cause);
}

/* To the counters, a line that threads fight over looks like slow memory. */
static bool is_symptom(struct explanation *e, const struct finding *finding)
{
	const char *function = finding->culprit.function;

	return finding->node && function && finding->cause != BRANCH_MISPREDICTS &&
	       finding->cause != FRONTEND_BOUND &&
	       (find_finding(e, FALSE_SHARING, function) ||
		find_finding(e, TRUE_SHARING, function) ||
		find_finding(e, LOCK_CONTENTION, function));
}

void sort_findings(struct explanation *e)
{
	for (size_t i = e->nr_findings; i--;)
		if (is_symptom(e, &e->findings[i]))
			e->findings[i] = e->findings[--e->nr_findings];
	sort(e->findings, e->nr_findings, sizeof(*e->findings), by_value);
	if (e->nr_findings > MAX_FINDINGS)
		e->nr_findings = MAX_FINDINGS;
}

double share_of_run(const struct explanation *e, double part_of_cpu)
{
	return 100 * part_of_cpu * e->timeline.busy / e->duration;
}

double user_part(const struct explanation *e)
{
	return (e->parts[COMPUTING] + e->parts[IN_LIBRARIES]) / e->timeline.busy;
}
