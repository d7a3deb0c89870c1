// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "base/text.h"
#include "c2c/analysis/detail.h"
#include "c2c/analysis/findings.h"

/* With no hardware flag to go by, one part in this many of a line's samples must conflict. */
#define CONFLICT_PART 100
#define MIN_TIMER_WRITES 2
/* A lock is fought over if it has one in this many of its line's samples, and changes hands. */
#define LOCK_PART 4
#define MIN_HANDOVERS 10
/* An unknown verdict is shown only for one part in this many of the ranked events. */
#define UNKNOWN_PART 100
/* So many pairs at the same bytes were to be expected, and there was not one in this many. */
#define MISSING_PAIRS 8
/* It takes this many samples to say that nothing is shared, with no more than one in 4 unread. */
#define ENOUGH_SAMPLES 50
#define UNREAD_PART 4

static void name_line_data(struct data_namer *namer, struct line *line)
{
	struct clue *clues = zalloc(line->nr_accesses, sizeof(*clues));

	for (size_t i = 0; i < line->nr_accesses; i++) {
		struct access *access = &line->accesses[i];

		clues[i] = (struct clue){
			access->first.addr,
			{ access->first.pid, access->first.time, access->path,
			  access->path_length },
			access->counts.of[SAMPLES],
			access->sampled,
			&access->name,
		};
	}
	name_data(namer, clues, line->nr_accesses);
	free(clues);
}

static bool is_read_as_mutex(struct namer *namer, const struct line *line, uint32_t offset)
{
	for (size_t i = 0; i < line->nr_accesses; i++) {
		const struct origin *at = &line->accesses[i].first;

		if (line->accesses[i].key.offset == offset &&
		    strstr(name_code(namer, at->pid, at->ip, at->time).function ?: "",
			   "pthread_mutex_"))
			return true;
	}
	return false;
}

static void mark_mutexes(struct namer *namer, struct line *line)
{
	for (size_t i = 0; i < line->nr_touches; i++) {
		struct touch *touch = &line->touches[i];

		if (touch->in_libc && !touch->writes)
			touch->in_mutex = is_read_as_mutex(namer, line, touch->key.offset);
	}
}

struct judging how_to_judge(const struct analysis *a, const struct line *line)
{
	return (struct judging){
		.tasks = &a->tasks,
		.moved = counts_sum(&line->counts, HITMS | PEERS),
		.infer_writes = !counts_sum(&line->counts, WRITES),
		.timer = a->reader->timer,
	};
}

/*
 * Threads that fight over a mutex sleep so often that they are seldom seen at work together. But
 * only a fight keeps them at the lock itself, one just after another.
 */
static bool is_fought_over_lock(const struct line *line)
{
	uint64_t at_lock = 0;

	for (size_t i = 0; i < line->nr_touches; i++)
		if (line->touches[i].in_libc || line->touches[i].exchanges)
			at_lock += line->touches[i].writes;
	return line->verdict.sharing == SHARING_TRUE && line->overlap.handovers >= MIN_HANDOVERS &&
	       at_lock * LOCK_PART >= line->counts.of[SAMPLES];
}

void check_timing(const struct analysis *a, struct line *line)
{
	enum timing timing = overlap_timing(&line->overlap, a->reader->timer);

	if (line->verdict.sharing == SHARING_NONE)
		return;
	if (line->placement.nr_cpus == 1)
		line->doubt = DOUBT_ONE_CPU;
	else if (timing == TIMING_UNKNOWN && is_fought_over_lock(line))
		line->by_handovers = true;
	else if (timing == TIMING_IN_TURN)
		line->doubt = DOUBT_IN_TURN;
	else if (timing == TIMING_UNKNOWN && !counts_sum(&line->counts, HITMS | PEERS))
		line->doubt = DOUBT_NO_OVERLAP;
	if (line->doubt)
		line->verdict.sharing = SHARING_UNKNOWN;
}

/* Tasks that swap threads leave every thread at every member, but never two at one at a time. */
static void see_through_migration(struct line *line)
{
	enum scale scale = overlap_scale(&line->overlap);
	double total = (double)line->counts.of[SAMPLES], by_chance = 0;
	uint64_t at[2 * MAX_LINE_SIZE] = {};
	uint32_t first = 0, second = 0;

	if (line->verdict.sharing != SHARING_TRUE && line->verdict.sharing != SHARING_MIXED)
		return;
	for (size_t i = 0; i < line->nr_touches; i++)
		at[line->touches[i].key.offset] += line->touches[i].samples;
	for (uint32_t i = 0; i < ARRAY_SIZE(at); i++) {
		by_chance += (double)at[i] * (double)at[i] / total / total;
		if (at[i] > at[first]) {
			second = first;
			first = i;
		} else if (i != first && (at[i] > at[second] || second == first)) {
			second = i;
		}
	}
	by_chance *= (double)line->overlap.at[scale].together;
	if (by_chance < MISSING_PAIRS * 4 || !at[second] ||
	    (double)line->overlap.at[scale].same_bytes * MISSING_PAIRS > by_chance)
		return;
	line->verdict.sharing = SHARING_FALSE;
	line->verdict.apart[first > second] = first;
	line->verdict.apart[first < second] = second;
}

/* Go's scheduler and allocator share their own data, which no program can change. */
static bool is_go_runtimes(const struct line *line)
{
	for (size_t i = 0; i < line->nr_accesses; i++) {
		const struct data_name *name = line->accesses[i].name;

		if (name->whole && !name->is_stray)
			return pt_starts_with(name->variable ?: name->type ?: "", "runtime.");
	}
	return false;
}

static bool is_worth_showing(struct analysis *a, const struct line *line)
{
	uint64_t conflicts = line->verdict.false_weight + line->verdict.true_weight;
	uint64_t total = counts_sum(&a->total, analysis_ranked_counts(a));

	if (line->verdict.sharing == SHARING_NONE)
		return false;
	/* Every thread that runs on a CPU uses the kernel's data for that CPU. */
	if (line->first.addr >= a->tasks.kernel_start && line->placement.nr_cpus == 1)
		return false;
	if (a->options.show_all)
		return true;
	if (line->is_minor || line->is_summed || line->doubt == DOUBT_IN_TURN ||
	    is_go_runtimes(line))
		return false;
	if ((line->doubt || line->nr_lines > 1) && line->rank * UNKNOWN_PART < total)
		return false;
	if (counts_sum(&line->counts, HITMS | PEERS) || line->nr_lines > 1)
		return true;
	/* One write is no pattern: it may have set a flag that the other threads only poll. */
	if (a->reader->timer && line->counts.of[STORES] < MIN_TIMER_WRITES) {
		if (line->rank * UNKNOWN_PART >= total)
			a->doubt = DOUBT_ONE_WRITE;
		return false;
	}
	return conflicts * CONFLICT_PART >= line->counts.of[SAMPLES];
}

static int compare_lines(const void *left, const void *right)
{
	const struct line *a = left, *b = right;

	if (a->cost != b->cost)
		return COMPARE(b->cost, a->cost);
	if (a->rank != b->rank)
		return COMPARE(b->rank, a->rank);
	if (a->counts.of[SAMPLES] != b->counts.of[SAMPLES])
		return COMPARE(b->counts.of[SAMPLES], a->counts.of[SAMPLES]);
	return COMPARE(a->first.addr, b->first.addr) ?: COMPARE(a->first.pid, b->first.pid);
}

static void keep_findings(struct analysis *a)
{
	size_t kept = 0;

	for (size_t i = 0; i < a->nr_lines; i++) {
		struct line *line = &a->lines[i];

		if (!is_worth_showing(a, line)) {
			line_free(line);
			continue;
		}
		if (!line->doubt && !(a->options.show_all && line->nr_lines > 1))
			counts_merge(&a->on_shared_lines, &line->counts);
		line->cost = a->by_cycles ? line->cycles : line->rank;
		a->lines[kept++] = *line;
	}
	a->nr_lines = kept;
	sort(a->lines, a->nr_lines, sizeof(*a->lines), compare_lines);
}

static enum doubt doubt_of_whole(const struct analysis *a)
{
	uint64_t samples = a->total.of[SAMPLES];
	uint64_t usable = samples - counts_sum(&a->total, UNUSABLE);
	bool moved = counts_sum(&a->total, HITMS | PEERS);

	if (a->dropped[DROP_NO_CODE] * UNREAD_PART > samples)
		return DOUBT_NO_CODE;
	if (a->dropped[DROP_NO_ADDRESS] * UNREAD_PART > samples || !usable)
		return DOUBT_FEW_ADDRESSES;
	if (!a->several_threads)
		return DOUBT_ONE_THREAD;
	if (!a->several_cpus)
		return DOUBT_ONE_CPU;
	if (a->nr_lines)
		return a->on_shared_lines.of[SAMPLES] ? DOUBT_NONE : a->lines->doubt;
	if (a->doubt)
		return a->doubt;
	if (usable < ENOUGH_SAMPLES)
		return DOUBT_FEW_ADDRESSES;
	return moved || a->concurrent >= ENOUGH_SAMPLES ? DOUBT_NONE : DOUBT_NO_OVERLAP;
}

void conclude(struct analysis *a, struct data_namer *namer)
{
	for (size_t i = 0; i < a->nr_lines; i++) {
		struct line *line = &a->lines[i];
		struct judging how = how_to_judge(a, line);

		name_line_data(namer, line);
		if (!line->is_minor || a->options.show_all) {
			mark_mutexes(namer->typer.namer, line);
			line->verdict = judge(line->touches, line->nr_touches, &how);
		}
		check_timing(a, line);
		if (how.timer && !line->by_handovers)
			see_through_migration(line);
	}
	sum_spread_lines(a);
	keep_findings(a);
	a->doubt = doubt_of_whole(a);
}
