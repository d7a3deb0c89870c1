// SPDX-License-Identifier: GPL-2.0-only
/* What the CPU's counters say about the time in user code, and where their events fall. */
#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "explain/explain.h"

/* A program that retires in this percentage of the slots is using the CPU well. */
#define HEALTHY_RETIRING 60
/* In percent of the slots. Most sound programs lose somewhat less than this to each cause. */
#define LEAST_NODE 25
/* A rule of thumb, for a CPU that does not count the cycles that mispredictions cost. */
#define MISPREDICT_CYCLES 15

static int build_plan(struct explanation *e, const char *topdown_level)
{
	struct pmutab_request *request;
	int err = pmutab_request_new(&request);

	if (err)
		return err;
	err = pmutab_request_add(request, PMUTAB_EVENTS, "cycles,instructions,branch-misses") ?:
		      pmutab_request_set(request, PMUTAB_REQUEST_USER | PMUTAB_REQUEST_RATIOS);
	if (!err && topdown_level)
		err = pmutab_request_add(request, PMUTAB_TOPDOWN, topdown_level);
	if (!err)
		err = pmutab_plan_build(e->catalog, request, &e->plan);
	pmutab_request_free(request);
	return err;
}

static int build_deepest_plan(struct explanation *e)
{
	static const char *const levels[] = { "3", "2", "1", NULL };
	int err = -ENOENT;

	for (size_t i = 0; i < ARRAY_SIZE(levels) && err; i++)
		err = build_plan(e, levels[i]);
	return err;
}

void counters_prepare(struct explanation *e, pid_t child)
{
	struct pmutab_session_opts opts = {
		.size = sizeof(opts),
		.threads = &child,
		.nr_threads = 1,
		.reserve = workload_reserve_descriptors,
		.flags = PMUTAB_SESSION_INHERIT | PMUTAB_SESSION_ON_EXEC,
	};

	if (build_deepest_plan(e) || pmutab_session_new(e->plan, &opts, &e->session) ||
	    pmutab_session_start(e->session)) {
		NOTE(e, "The counters could not be used: %s.", pmutab_error());
		pmutab_session_free(e->session);
		e->session = NULL;
	}
}

struct tree {
	const struct pmutab_plan_info *plan;
	const struct pmutab_metric_value *values;
};

/* On a hybrid CPU, each kind of core has a tree of its own: "cpu_core/tma_retiring/". */
static const char *bare_name(struct explanation *e, const char *name)
{
	const char *slash = strchr(name, '/');

	return slash ? TEXT(e, "%.*s", (int)strcspn(slash + 1, "/:"), slash + 1) :
		       TEXT(e, "%.*s", (int)strcspn(name, ":"), name);
}

static const char *on_same_core(struct explanation *e, const char *node, const char *event)
{
	int prefix = (int)strcspn(node, "/");

	return node[prefix] && !strchr(event, '/') ? TEXT(e, "%.*s/%s/", prefix, node, event) :
						     event;
}

static double part_on_core(struct explanation *e, const char *name)
{
	const char *path =
		TEXT(e, "/sys/bus/event_source/devices/%.*s/cpus", (int)strcspn(name, "/"), name);
	struct pt_cpulist cpus;
	double count = 0;

	if (!strchr(name, '/') || pt_cpulist_read(&e->arena, NULL, path, &cpus))
		return 1;
	for (size_t i = 0; i < e->cpu_samples.count; i++) {
		const struct cpu_samples *cpu = pt_hash_at(&e->cpu_samples, i);

		count += pt_cpulist_has(&cpus, (int)cpu->key) ? (double)cpu->count : 0;
	}
	return count / (double)e->profile.events[CLOCK_EVENT].total.samples;
}

static double value_of(const struct tree *tree, int node)
{
	const struct pmutab_metric_value *value = &tree->values[node];

	return value->absent || value->state > PMUTAB_SUSPECT ? NAN : value->value;
}

static int largest_child(const struct tree *tree, int node)
{
	int level = tree->plan->metrics[node]->level, best = -1;

	for (int i = node + 1; i < tree->plan->nr_metrics && tree->plan->metrics[i]->level > level;
	     i++)
		if (tree->plan->metrics[i]->level == level + 1 &&
		    value_of(tree, i) > (best < 0 ? 0 : value_of(tree, best)))
			best = i;
	return best;
}

/* Follows the largest child down, for as long as it makes up a good part of its parent. */
static void drill_down(struct explanation *e, const struct tree *tree, int node)
{
	struct finding finding = { .evidence = "" };
	double part = 100;

	for (int child; node >= 0; node = child) {
		const struct pmutab_plan_metric *metric = tree->plan->metrics[node];
		enum cause_id cause = cause_of_node(bare_name(e, metric->name));

		finding.evidence = TEXT(e, "%s%s%s %.0f%%", finding.evidence,
					*finding.evidence ? " > " : "Topdown: ", metric->title,
					value_of(tree, node));
		finding.node = metric->name;
		finding.event = metric->sample ? on_same_core(e, metric->name, metric->sample) :
						 finding.event;
		if (tree->values[node].state > finding.state) {
			finding.state = tree->values[node].state;
			finding.reason = tree->values[node].reason;
		}
		if (cause) {
			finding.cause = cause;
			/* On the third level, a share is of the cycles and overlaps its siblings. */
			part = metric->level < 3 || cause == MICROCODE ?
				       fmin(part, value_of(tree, node)) :
				       part;
		}
		child = largest_child(tree, node);
		if (child >= 0 && value_of(tree, child) < fmin(part, value_of(tree, node)) * 0.4)
			child = -1;
	}
	finding.evidence = TEXT(e, "%s.", finding.evidence);
	finding.value = share_of_run(e, user_part(e) * part / 100 * part_on_core(e, finding.node));
	if (finding.cause && part >= LEAST_NODE && !find_finding(e, finding.cause, NULL))
		add_finding(e, finding);
}

static bool retires_well(struct explanation *e, const struct tree *tree, const char *name)
{
	size_t prefix = strchr(name, '/') ? strcspn(name, "/") : 0;

	for (int i = 0; i < tree->plan->nr_metrics; i++) {
		const char *other = tree->plan->metrics[i]->name;

		if (!strncmp(other, name, prefix) && !strcmp(bare_name(e, other), "tma_retiring"))
			return other != name && value_of(tree, i) >= HEALTHY_RETIRING;
	}
	return false;
}

/* The plan starts with these three. */
enum {
	CYCLES,
	INSTRUCTIONS,
	BRANCH_MISSES
};

static void estimate_branches(struct explanation *e, const struct pmutab_count *counts)
{
	double part =
		fmin(MISPREDICT_CYCLES * counts[BRANCH_MISSES].value / counts[CYCLES].value, 1);

	if (counts[CYCLES].state > PMUTAB_SCALED || counts[BRANCH_MISSES].state > PMUTAB_SCALED ||
	    !(100 * part >= LEAST_NODE))
		return;
	add_finding(e,
		    (struct finding){
			    .cause = BRANCH_MISPREDICTS,
			    .value = share_of_run(e, user_part(e) * part),
			    .evidence = TEXT(e, "One branch was mispredicted in every %.0f cycles.",
					     counts[CYCLES].value / counts[BRANCH_MISSES].value),
			    .state = PMUTAB_SCALED,
			    .reason = TEXT(e, "a misprediction is taken to cost %d cycles",
					   MISPREDICT_CYCLES),
			    .node = "branch-misses",
			    .event = "branch-misses",
		    });
}

static struct culprit find_culprit(struct explanation *e, struct profile *p, uint32_t first,
				   uint32_t end)
{
	struct culprits culprits = {};
	struct culprit culprit;
	struct blamer blamer;

	blamer_init(&blamer, p);
	for (uint32_t i = 0; i < p->nodes.count; i++) {
		const struct node *node = node_at(p, i);
		struct blame blame;

		if (!node->self.samples || node->event < first || node->event >= end)
			continue;
		blame = blame_node(&blamer, i);
		if (!blame.in_kernel)
			culprits_add(&culprits, &blame, node->self.sum);
	}
	blamer_free(&blamer);
	culprit = culprits_finish(&culprits, p);
	culprit.function = culprit.function ? TEXT(e, "%s", culprit.function) : NULL;
	culprit.source = culprit.source ? TEXT(e, "%s", culprit.source) : NULL;
	culprit.callee = NULL;
	return culprit;
}

/* Only the largest is worth a run of its own. The others take the timer's word. */
static void locate(struct explanation *e, struct finding *finding, bool is_largest)
{
	const char *event = finding->event;
	struct profile p = {};

	if (is_largest && event && may_run_again(e, TEXT(e, "to sample by %s", event))) {
		if (run_sampled_by(e, event, &p))
			NOTE(e, "The command could not be sampled by %s: %s.", event,
			     pmutab_error());
		else
			finding->culprit = find_culprit(e, &p, 0, p.nr_events);
		profile_close(&p);
	}
	if (finding->culprit.function) {
		finding->evidence = TEXT(e, "%s This function has %.0f%% of the samples of %s.",
					 finding->evidence, 100 * finding->culprit.part, event);
		return;
	}
	finding->culprit = find_culprit(e, &e->profile, CLOCK_EVENT, CLOCK_EVENT + 1);
	finding->evidence = TEXT(
		e,
		"%s The function is only the one with the most time, %.0f%%; no event was sampled to place the cause.",
		finding->evidence, 100 * finding->culprit.part);
}

void examine_counters(struct explanation *e)
{
	const struct pmutab_table *table = e->rows ? pmutab_rows_table(e->rows) : NULL;
	size_t first = e->nr_findings, largest = first;
	bool counts_mispredicts = false;
	struct tree tree;

	if (!table)
		return;
	tree = (struct tree){ table->plan, pmutab_table_values(table, 0) };
	for (int i = 0; i < tree.plan->nr_metrics; i++) {
		const struct pmutab_plan_metric *metric = tree.plan->metrics[i];

		if (!metric->level || isnan(value_of(&tree, i)))
			continue;
		e->has_topdown = true;
		counts_mispredicts |=
			cause_of_node(bare_name(e, metric->name)) == BRANCH_MISPREDICTS;
		if (metric->level == 1 && !retires_well(e, &tree, metric->name))
			drill_down(e, &tree, i);
	}
	if (!counts_mispredicts)
		estimate_branches(e, table->counts);
	if (table->counts[CYCLES].state > PMUTAB_SUSPECT)
		NOTE(e,
		     "Cache misses, mispredicted branches and other stalls could not be seen: %s.",
		     table->counts[CYCLES].reason);
	else if (!e->has_topdown)
		NOTE(e,
		     "The counters of this CPU do not say what its stalls wait for, so cache misses could not be seen.");
	for (size_t i = first; i < e->nr_findings; i++)
		if (e->findings[i].value > e->findings[largest].value)
			largest = i;
	for (size_t i = first; i < e->nr_findings; i++)
		locate(e, &e->findings[i], i == largest);
}
