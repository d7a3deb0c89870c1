// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "common/metric_style.h"

#define RED "\033[31m"
#define GREEN "\033[32m"
#define YELLOW "\033[33m"
#define MAGENTA "\033[35m"

enum place {
	ALWAYS,
	WITHOUT_CLOCK,
	ROW_ONLY,
};

/*
 * The labels, decimals and colours of perf 6.1. A ratio with no row here is printed under its own
 * name. These are arrays, because relocating pointers would slow every start of the program.
 */
/* clang-format off */
static const struct ratio_style {
	char name[31], label[28];
	uint8_t decimals, warnings[3], place;
	char old_label[16]; /* beside the topdown events of before Ice Lake */
} ratio_styles[] = {
	{ "CPUs_utilized", "CPUs utilized", 3 },
	{ "cycles_frequency", "GHz", 3 },
	{ "insn_per_cycle", "insn per cycle", 2 },
	{ "stalled_cycles_per_instruction", "stalled cycles per insn", 2 },
	{ "frontend_cycles_idle", "frontend cycles idle", 2, { 10, 30, 50 } },
	{ "backend_cycles_idle", "backend cycles idle", 2, { 20, 50, 75 } },
	{ "branch_miss_rate", "of all branches", 2, { 5, 10, 20 } },
	{ "l1d_miss_rate", "of all L1-dcache accesses", 2, { 5, 10, 20 } },
	{ "l1i_miss_rate", "of all L1-icache accesses", 2, { 5, 10, 20 } },
	{ "dtlb_miss_rate", "of all dTLB cache accesses", 2, { 5, 10, 20 } },
	{ "itlb_miss_rate", "of all iTLB cache accesses", 2, { 5, 10, 20 } },
	{ "llc_miss_rate", "of all LL-cache accesses", 2, { 5, 10, 20 } },
	{ "cache_miss_rate", "of all cache refs", 3 },
	{ "l1_prefetch_miss_rate", .place = ROW_ONLY },
	{ "tsx_transactional_cycles", "transactional cycles", 2 },
	{ "tsx_aborted_cycles", "aborted cycles", 2 },
	{ "tsx_cycles_per_transaction", "cycles / transaction", 0 },
	{ "tsx_cycles_per_elision", "cycles / elision", 0 },
	{ "smi_cycles", "SMI cycles%", 1, .place = WITHOUT_CLOCK },
	{ "smi_num", "SMI#", 0, .place = WITHOUT_CLOCK },
	{ "tma_retiring", "Retiring", 1, .old_label = "retiring" },
	{ "tma_bad_speculation", "Bad Speculation", 1, .old_label = "bad speculation" },
	{ "tma_frontend_bound", "Frontend Bound", 1, .old_label = "frontend bound" },
	{ "tma_backend_bound", "Backend Bound", 1, .old_label = "backend bound" },
	/* perf shows level 2 only under --topdown. */
	{ "tma_heavy_operations", .place = ROW_ONLY },
	{ "tma_light_operations", .place = ROW_ONLY },
	{ "tma_branch_mispredicts", .place = ROW_ONLY },
	{ "tma_machine_clears", .place = ROW_ONLY },
	{ "tma_fetch_latency", .place = ROW_ONLY },
	{ "tma_fetch_bandwidth", .place = ROW_ONLY },
	{ "tma_memory_bound", .place = ROW_ONLY },
	{ "tma_core_bound", .place = ROW_ONLY },
};
/* clang-format on */

/* @name may say its context, as in insn_per_cycle:u and cpu_atom/insn_per_cycle/. */
static const struct ratio_style *find_ratio(const char *name)
{
	const char *slash = strchr(name, '/');
	const struct ratio_style *ratio;
	size_t len;

	name = slash ? slash + 1 : name;
	len = strcspn(name, "/:");
	pt_for_each(ratio, ratio_styles, len < sizeof(ratio->name) ? ARRAY_SIZE(ratio_styles) : 0) {
		if (!ratio->name[len] && !strncmp(ratio->name, name, len))
			return ratio;
	}
	return NULL;
}

static bool has_metric(const struct pmutab_plan_info *plan, const char *name)
{
	for (int i = 0; i < plan->nr_metrics; i++)
		if (strstr(plan->metrics[i]->name, name))
			return true;
	return false;
}

static const char *label_of(const struct pmutab_plan_info *plan,
			    const struct pmutab_plan_metric *metric,
			    const struct ratio_style *ratio)
{
	const char *event = *ratio->old_label ? plan->events[metric->beside]->name : "";

	/* Silvermont cannot count recovery, and so cannot tell these two apart. */
	if (strcasestr(event, "slots-issued") && !has_metric(plan, "tma_bad_speculation"))
		return "backend bound/bad spec";
	if (strcasestr(event, "slots-") || strcasestr(event, "-bubbles"))
		return ratio->old_label;
	return ratio->label;
}

static struct metric_style style_of(const struct pmutab_plan_info *plan,
				    const struct pmutab_plan_metric *metric)
{
	bool percent = !strcmp(metric->unit, "%");
	const struct ratio_style *ratio;

	if (metric->level)
		return (struct metric_style){ metric->title, .decimals = 1, .percent_sign = true };
	if (!metric->asked_for && !strcmp(metric->unit, PT_RATE_UNIT))
		return (struct metric_style){ "/sec", .decimals = 3, .rate = true };
	ratio = metric->asked_for ? NULL : find_ratio(metric->name);
	if (!ratio && *metric->unit)
		return (struct metric_style){ metric->name, metric->unit, .decimals = 1 };
	if (!ratio)
		return (struct metric_style){ metric->name, .decimals = 2 };
	return (struct metric_style){
		.label = label_of(plan, metric, ratio),
		.warnings = *ratio->warnings ? ratio->warnings : NULL,
		.decimals = ratio->decimals,
		.percent_sign = percent,
		.hidden = ratio->place == ROW_ONLY ||
			  (ratio->place == WITHOUT_CLOCK && has_metric(plan, "CPUs_utilized")),
	};
}

void metric_styles(const struct pmutab_plan_info *plan, struct metric_style *styles)
{
	for (int i = 0; i < plan->nr_metrics; i++) {
		styles[i] = style_of(plan, plan->metrics[i]);
		styles[i].hidden |= plan->metrics[i]->minor;
	}
}

const char *metric_colour(const struct pmutab_plan_metric *metric, const struct metric_style *style,
			  const struct pmutab_metric_value *value)
{
	const uint8_t *warnings = style ? style->warnings : NULL;

	if (value->threshold == PMUTAB_PAST_THRESHOLD)
		return metric->more_is_better ? GREEN : RED;
	if (value->threshold == PMUTAB_WITHIN_THRESHOLD)
		return metric->asked_for && !metric->level ? GREEN : NULL;
	if (!warnings || !pt_has_value(value->state) || value->value <= warnings[0])
		return NULL;
	return value->value > warnings[2] ? RED : value->value > warnings[1] ? MAGENTA : YELLOW;
}
