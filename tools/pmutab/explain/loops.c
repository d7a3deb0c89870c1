// SPDX-License-Identifier: GPL-2.0-only
/* The hottest loops, as pmutab predict models them and as the timer's samples fall in them. */
#include <fnmatch.h>

#include "base/text.h"
#include "explain/explain.h"

/* Each in percent of a loop's samples. */
#define MOSTLY_AT_LOAD 70
#define MOSTLY_AT_DIVISION 40
/* A division is slower than this many other instructions. */
#define DIVISION_WEIGHT 16
/* A chain matters if the units could run the loop this many times as fast. */
#define CHAIN_SLOWDOWN 2.5
/* In KiB. Less data than this may stay in the caches. */
#define LARGE_MEMORY (32 << 10)

static bool has_mnemonic(const char *instruction, const char *pattern)
{
	char mnemonic[32];

	snprintf(mnemonic, sizeof(mnemonic), "%.*s", (int)strcspn(instruction, " \t"), instruction);
	return !fnmatch(pattern, mnemonic, FNM_EXTMATCH);
}

static bool is_division(const char *instruction)
{
	return has_mnemonic(instruction, "*@(div|sqrt)*");
}

static bool is_floating_point(const char *instruction)
{
	return has_mnemonic(
		instruction,
		"@(?(v)@(add|sub|mul|min|max)[sp][sd]|vf?(n)m@(add|sub)*|f@(add|sub|mul|madd|msub|mla))");
}

/* In AT&T syntax the source comes first, and a store has its address last. */
static bool is_load(const char *instruction)
{
	if (has_mnemonic(instruction, "ld@(r|p|ur)*"))
		return true;
	return strstr(instruction, "), ") && !strstr(instruction, "(%rsp") &&
	       !strstr(instruction, "(%rip") && !has_mnemonic(instruction, "@(lea|nop)*");
}

static const char *find_instruction(const json_t *loop, bool (*wanted)(const char *instruction))
{
	json_t *instruction;
	size_t i;

	json_array_foreach(json_object_get(loop, "assembly"), i, instruction)
		if (wanted(json_string_value(instruction) ?: ""))
			return json_string_value(instruction);
	return NULL;
}

static bool is_call(const char *instruction)
{
	return has_mnemonic(instruction, "@(call*|bl|blr|lock)");
}

size_t count_branches(const json_t *loop)
{
	json_t *instruction;
	size_t i, branches = 0;

	json_array_foreach(json_object_get(loop, "assembly"), i, instruction)
		branches += has_mnemonic(json_string_value(instruction) ?: "",
					 "@(j*|b|b.*|[ct]b?(n)z)");
	return branches;
}

/* The model runs both arms of a condition, though one may hardly ever run. */
static bool has_one_path(const json_t *loop)
{
	return count_branches(loop) <= 1;
}

static bool is_bound_by_division(const json_t *loop)
{
	if (is_division(row_text(loop, "hottest")) &&
	    row_number(loop, "hottest_share") >= MOSTLY_AT_DIVISION)
		return true;
	/* The samples may also gather at the instruction that waits for the quotient. */
	return has_one_path(loop) && find_instruction(loop, is_division) &&
	       json_array_size(json_object_get(loop, "assembly")) <= DIVISION_WEIGHT &&
	       is_floating_point(row_text(loop, "hottest")) && !is_load(row_text(loop, "hottest"));
}

static bool is_bound_by_chain(const json_t *loop)
{
	const char *quoted = strchr(row_text(loop, "bottleneck") ?: "", '\'');

	return quoted && is_floating_point(quoted + 1) && has_one_path(loop) &&
	       !find_instruction(loop, is_call) &&
	       row_number(loop, "cycles_per_iteration") >=
		       CHAIN_SLOWDOWN * row_number(loop, "rthroughput");
}

static void judge_loop(struct explanation *e, const json_t *loop)
{
	double sampled = e->profile.events[CLOCK_EVENT].total.sum / e->timeline.running;
	const char *hottest = row_text(loop, "hottest");
	struct finding *earlier, finding = {
		.value = share_of_run(e, row_number(loop, "share") / 100 *
						 (e->user_only ? sampled : 1)),
		.culprit = { row_text(loop, "function"), row_text(loop, "source") },
		.state = PMUTAB_SCALED,
		.reason =
			"this is all of the loop's time, and the cause comes from a model of the CPU",
	};

	if (!hottest || !finding.culprit.function)
		return;
	if (is_bound_by_division(loop)) {
		finding.cause = DIVISION;
		finding.evidence = TEXT(
			e,
			"The loop has a division or square root, and %.0f%% of its samples are owed to '%s'.",
			row_number(loop, "hottest_share"), hottest);
		finding.reason =
			"this is all of the loop's time, and the cause comes from where its samples fall";
	} else if (!e->has_topdown && is_load(hottest) && !is_floating_point(hottest) &&
		   row_number(loop, "hottest_share") >= MOSTLY_AT_LOAD &&
		   e->usage.ru_maxrss >= LARGE_MEMORY) {
		finding.cause = MEMORY_BOUND;
		finding.evidence = TEXT(
			e,
			"%.0f%% of the loop's samples are owed to the load '%s', and the command has %ld MiB in memory.",
			row_number(loop, "hottest_share"), hottest, e->usage.ru_maxrss >> 10);
		finding.state = PMUTAB_SUSPECT;
		finding.reason = "no counter confirms that the load misses the caches";
	} else if (is_bound_by_chain(loop)) {
		finding.cause = DEPENDENCY_CHAIN;
		finding.evidence = TEXT(
			e,
			"The loop is predicted to take %.1f cycles an iteration, where its units need %.1f. %s",
			row_number(loop, "cycles_per_iteration"), row_number(loop, "rthroughput"),
			row_text(loop, "bottleneck"));
	} else {
		return;
	}
	/* Counters know better than a model, which can only say more of what they found. */
	earlier = find_finding(e, NO_CAUSE, finding.culprit.function);
	if (earlier && earlier->node &&
	    (earlier->cause == CORE_BOUND || earlier->cause == BACKEND_BOUND) &&
	    finding.cause != MEMORY_BOUND) {
		earlier->cause = finding.cause;
		earlier->evidence = TEXT(e, "%s %s", earlier->evidence, finding.evidence);
	} else if (!e->has_topdown && !find_finding(e, finding.cause, finding.culprit.function) &&
		   !find_finding(e, FALSE_SHARING, finding.culprit.function) &&
		   !find_finding(e, TRUE_SHARING, finding.culprit.function)) {
		add_finding(e, finding);
	}
}

void examine_loops(struct explanation *e)
{
	const char *path = scratch_path(e, "loops.json");
	const char *const argv[] = { "predict",	 "--profile", scratch_path(e, FIRST_RECORDING),
				     "--format", "json",      "-o",
				     path,	 NULL };
	json_t *row;
	size_t i;

	if (share_of_run(e, user_part(e)) < LEAST_FINDING || workload_interrupted())
		return;
	e->loops = rows_of_pmutab(e, argv, path);
	if (!e->loops && !strstr(pmutab_error(), "has no hot loop"))
		NOTE(e, "The loops could not be examined: %s.", pmutab_error());
	json_array_foreach(e->loops, i, row)
		if (row_is(row, "kind", "region"))
			judge_loop(e, row);
}
