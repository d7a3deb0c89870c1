// SPDX-License-Identifier: GPL-2.0-only
#include "base/escape.h"
#include "common/layout.h"
#include "metric_style.h"
#include "topdown_tree.h"

#define BAR_WIDTH 30
#define LABEL_WIDTH 22
#define DEEP_LABEL_WIDTH 26
#define VALUE_WIDTH 7
#define MAX_DEPTH 3

/* One tree: a run of the plan's metrics, for one kind of core and one cgroup. */
struct tree {
	const struct pmutab_plan_info *plan;
	const struct pmutab_metric_value *values;
	int first, end;
	int depth;
	int marked[MAX_DEPTH + 2]; /* on each level, the node on the way to the bottleneck; or -1 */
};

static const char *cgroup_of(const struct pmutab_plan_info *plan, int metric)
{
	int beside = plan->metrics[metric]->beside;

	return beside < 0 ? NULL : plan->events[beside]->cgroup;
}

/* On a hybrid CPU a name starts with its PMU's: cpu_atom/tma_retiring/. */
static size_t pmu_length(const char *name)
{
	return strchr(name, '/') ? strcspn(name, "/") : 0;
}

static bool in_same_tree(const struct pmutab_plan_info *plan, int a, int b)
{
	const char *name = plan->metrics[a]->name;

	return plan->metrics[b]->level && cgroup_of(plan, a) == cgroup_of(plan, b) &&
	       !strncmp(name, plan->metrics[b]->name, pmu_length(name));
}

static bool is_usable(const struct pmutab_metric_value *value)
{
	return !value->absent && value->state < PMUTAB_SUSPECT;
}

/* The largest share of lost slots at @level, from @first on. */
static int worst(const struct tree *tree, int first, int level)
{
	int found = -1;

	for (int i = first; i < tree->end && tree->plan->metrics[i]->level >= level; i++) {
		const struct pmutab_metric_value *value = &tree->values[i];

		if (tree->plan->metrics[i]->level != level)
			continue;
		if (!is_usable(value))
			return -1;
		if (value->threshold == PMUTAB_PAST_THRESHOLD &&
		    !tree->plan->metrics[i]->more_is_better &&
		    (found < 0 || value->value > tree->values[found].value))
			found = i;
	}
	return found;
}

static void print_bar(struct pt_strbuf *buf, const struct pmutab_metric_value *value,
		      const char *colour)
{
	double share = value->value < 0 ? 0 : value->value > 100 ? 1 : value->value / 100;
	int filled = (int)(share * BAR_WIDTH + 0.5);

	pt_buf_puts(buf, " [");
	if (colour)
		pt_buf_puts(buf, colour);
	for (int i = 0; i < filled; i++)
		pt_buf_putc(buf, '#');
	if (colour)
		pt_buf_puts(buf, COLOUR_OFF);
	pt_buf_pad(buf, BAR_WIDTH - filled);
	pt_buf_putc(buf, ']');
}

/* Whether another node of @level follows @index under the same parent. */
static bool has_next(const struct tree *tree, int index, int level)
{
	while (++index < tree->end && tree->plan->metrics[index]->level > level)
		;
	return index < tree->end && tree->plan->metrics[index]->level == level;
}

static void print_node(struct pt_strbuf *buf, const struct tree *tree, int index, bool colour)
{
	const struct pmutab_plan_metric *metric = tree->plan->metrics[index];
	const struct pmutab_metric_value *value = &tree->values[index];
	size_t start;

	pt_buf_pad(buf, 3);
	start = buf->len;
	for (int level = 2; level < metric->level; level++)
		pt_buf_puts(buf, has_next(tree, index, level) ? " |  " : "    ");
	if (metric->level > 1)
		pt_buf_puts(buf, has_next(tree, index, metric->level) ? " |- " : " `- ");
	pt_buf_puts(buf, metric->title);
	pt_buf_align(buf, start, tree->depth > 2 ? -DEEP_LABEL_WIDTH : -LABEL_WIDTH);
	if (!pt_has_value(value->state)) {
		pt_buf_puts(buf, " <undefined> ");
		pt_escape_terminal(buf, value->reason);
		pt_buf_putc(buf, '\n');
		return;
	}
	start = buf->len;
	pt_buf_fixed(buf, value->value, 1);
	pt_buf_putc(buf, '%');
	pt_buf_align(buf, start, VALUE_WIDTH);
	print_bar(buf, value, colour ? metric_colour(metric, NULL, value) : NULL);
	if (value->state == PMUTAB_SCALED) {
		pt_buf_printf(buf, " (scaled from %d%% of the time)",
			      layout_whole_percent(value->coverage));
	} else if (value->state == PMUTAB_SUSPECT) {
		pt_buf_puts(buf, " (suspect: ");
		pt_escape_terminal(buf, value->reason);
		pt_buf_putc(buf, ')');
	}
	if (index == tree->marked[metric->level])
		pt_buf_puts(buf, tree->marked[metric->level + 1] < 0 ? " <== bottleneck" : " <==");
	pt_buf_putc(buf, '\n');
}

static void print_heading(struct pt_strbuf *buf, const struct tree *tree,
			  const struct pmutab_scope *scope)
{
	const char *name = tree->plan->metrics[tree->first]->name;
	const char *cgroup = scope->cgroup ?: cgroup_of(tree->plan, tree->first);

	if (strstr(name, "stalled_"))
		pt_buf_puts(buf,
			    "\n Stalls, as shares of the cycles (this core cannot count slots)");
	else
		pt_buf_puts(buf, "\n Topdown, as shares of the pipeline's slots");
	if (pmu_length(name))
		pt_buf_printf(buf, " on %.*s", (int)pmu_length(name), name);
	if (strcmp(scope->label, "all") != 0) {
		pt_buf_puts(buf, " for ");
		pt_escape_terminal(buf, scope->label);
	}
	if (cgroup) {
		pt_buf_puts(buf, " in ");
		pt_escape_terminal(buf, cgroup);
	}
	pt_buf_puts(buf, ":\n");
}

/* The reason that every node gives for having no value, or NULL. */
static const char *common_failure(const struct tree *tree)
{
	const char *reason = tree->values[tree->first].reason;

	for (int i = tree->first; i < tree->end; i++)
		if (pt_has_value(tree->values[i].state) ||
		    strcmp(tree->values[i].reason, reason) != 0)
			return NULL;
	return reason;
}

static void print_tree(struct pt_strbuf *buf, struct tree *tree, const struct pmutab_scope *scope,
		       bool colour)
{
	const char *failure = common_failure(tree);
	bool in_cycles = false;

	if (tree->values[tree->first].absent)
		return;
	print_heading(buf, tree, scope);
	if (failure) {
		pt_buf_puts(buf, "   <undefined> ");
		pt_escape_terminal(buf, failure);
		pt_buf_putc(buf, '\n');
		return;
	}
	tree->marked[1] = worst(tree, tree->first, 1);
	for (int level = 2; level <= MAX_DEPTH + 1; level++)
		tree->marked[level] = tree->marked[level - 1] < 0 ?
					      -1 :
					      worst(tree, tree->marked[level - 1] + 1, level);
	tree->depth = 1;
	for (int i = tree->first; i < tree->end; i++) {
		if (tree->plan->metrics[i]->level > tree->depth)
			tree->depth = tree->plan->metrics[i]->level;
		in_cycles |= strstr(tree->plan->metrics[i]->name, "tma_dram_bound") != NULL;
	}
	for (int i = tree->first; i < tree->end; i++)
		if (!tree->values[i].absent)
			print_node(buf, tree, i, colour);
	if (in_cycles)
		pt_buf_puts(buf,
			    " Most of level 3 is in shares of the cycles, which may overlap.\n");
}

void print_topdown_tree(struct pt_strbuf *buf, const struct pmutab_table *table, int scope,
			bool colour)
{
	const struct pmutab_plan_info *plan = table->plan;
	struct tree tree = { .plan = plan, .values = pmutab_table_values(table, scope) };

	for (; tree.first < plan->nr_metrics; tree.first = tree.end) {
		tree.end = tree.first + 1;
		if (!plan->metrics[tree.first]->level)
			continue;
		while (tree.end < plan->nr_metrics && in_same_tree(plan, tree.first, tree.end))
			tree.end++;
		print_tree(buf, &tree, &table->scopes[scope], colour);
	}
}
