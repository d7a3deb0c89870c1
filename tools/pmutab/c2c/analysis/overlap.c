// SPDX-License-Identifier: GPL-2.0-only
/*
 * If two threads each spend a tenth of their time at a line, then one in ten of the first's
 * samples there has a sample of the second there right beside it. Work that moves from thread to
 * thread has far fewer such pairs, because only one thread has it at a time.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "c2c/analysis/overlap.h"

#define USUAL_WINDOW_NS 125000
#define MAX_WINDOW_NS 1000000
#define WIDENING 16
/* With fewer pairs to be expected, their absence may be chance. */
#define ENOUGH_EXPECTED 12
#define IN_TURN_PART 4
/* Hardware takes samples in bursts, and a timer at even steps, so their chances differ. */
#define ENOUGH_EXPECTED_OF_HARDWARE 100
#define ENOUGH_TIMER_PAIRS 5
/* Samples may all be in one stretch. */
#define MAX_MOMENTS (4 << 20)

struct counter {
	uint64_t key;
	uint64_t count;
};

struct cpu_state {
	uint64_t key;
	struct moment *latest;
	uint64_t in_window[NR_SCALES];
};

/* A line's latest moment, and the latest before that of another thread on another CPU. */
struct recent {
	const struct moment *last, *other;
};

void moments_init(struct moments *m, uint64_t samples, uint64_t limit)
{
	*m = (struct moments){ .stride = 1 };
	while (samples / m->stride > limit)
		m->stride *= 2;
}

void moments_add(struct moments *m, struct moment moment)
{
	if (m->count < MAX_MOMENTS)
		*APPEND(m->list, m->count) = moment;
}

static int compare_moments(const void *left, const void *right)
{
	const struct moment *a = left, *b = right;

	return COMPARE(a->time, b->time) ?: COMPARE(a->cpu, b->cpu);
}

static struct cpu_state *cpu_of(struct pt_hash *cpus, const struct moment *moment)
{
	uint64_t key = moment->cpu;

	return table_get(cpus, &key);
}

/*
 * Keeps the timer samples that lie between two of another CPU's that are one period apart. Threads
 * that take turns have samples close together at each handover, but never that.
 */
static void keep_concurrent(struct moments *m)
{
	struct pt_hash cpus = PT_HASH_OF(struct cpu_state);
	size_t kept = 0, at_work = 0;

	for (struct moment *moment = m->list; moment < m->list + m->count; moment++) {
		struct cpu_state *cpu = cpu_of(&cpus, moment);

		if (cpu->latest)
			cpu->latest->goes_on =
				moment->time - cpu->latest->time <= m->period / 4 * 5;
		cpu->latest = moment;
	}
	for (size_t i = 0; i < m->count; i++) {
		struct moment moment = m->list[i];
		uint64_t *was_at_work = cpu_of(&cpus, &moment)->in_window;

		at_work -= *was_at_work;
		if (at_work)
			m->list[kept++] = moment;
		*was_at_work = moment.goes_on;
		at_work += moment.goes_on;
	}
	m->count = kept;
	pt_hash_free(&cpus);
}

static uint64_t *count_of(struct pt_hash *counts, uint32_t line, uint32_t thread)
{
	uint64_t key = (uint64_t)line << 32 | thread;

	return &((struct counter *)table_get(counts, &key))->count;
}

static bool are_apart(const struct moment *a, const struct moment *b)
{
	return a && a->thread != b->thread && a->cpu != b->cpu;
}

/* The share of the other threads' samples that are at this moment's line. */
static double others_share(const struct moments *m, struct pt_hash *counts,
			   const struct overlap *line, const struct moment *moment)
{
	uint64_t all = m->count - *count_of(counts, NO_LINE, moment->thread);
	uint64_t here = line->samples - *count_of(counts, moment->line, moment->thread);

	return all ? (double)here / (double)all : 0;
}

static void add_pair(struct overlap *line, struct recent *recent, const struct moment *moment,
		     const uint64_t *windows)
{
	const struct moment *other = are_apart(recent->last, moment) ? recent->last : recent->other;

	for (int i = 0; i < NR_SCALES && are_apart(other, moment); i++) {
		if (moment->time - other->time <= windows[i]) {
			line->at[i].together++;
			line->at[i].same_bytes += other->offset == moment->offset;
		}
	}
	*recent = (struct recent){ moment, other };
}

static void count_handovers(const struct moments *m, struct overlap *lines, size_t nr_lines)
{
	struct recent *recent = zalloc(nr_lines, sizeof(*recent));

	for (const struct moment *moment = m->list; moment < m->list + m->count; moment++) {
		const struct moment *last;

		if (moment->line == NO_LINE)
			continue;
		last = recent[moment->line].last;
		lines[moment->line].handovers +=
			are_apart(last, moment) &&
			moment->time - last->time <= MIN(m->period, MAX_WINDOW_NS);
		recent[moment->line].last = moment;
	}
	free(recent);
}

static uint64_t sweep(const struct moments *m, struct pt_hash *counts, struct overlap *lines,
		      struct recent *recent)
{
	uint64_t near = m->period ? MIN(m->period / 2, MAX_WINDOW_NS) : USUAL_WINDOW_NS;
	const uint64_t windows[NR_SCALES] = { near, near * WIDENING };
	const struct moment *oldest[NR_SCALES] = { m->list, m->list };
	struct pt_hash cpus = PT_HASH_OF(struct cpu_state);
	uint64_t accompanied = 0;

	for (const struct moment *moment = m->list; moment < m->list + m->count; moment++) {
		struct overlap *line = moment->line == NO_LINE ? NULL : &lines[moment->line];
		double share = line ? others_share(m, counts, line, moment) : 0;

		for (int i = 0; i < NR_SCALES; i++) {
			uint64_t company;

			while (moment->time - oldest[i]->time > windows[i])
				cpu_of(&cpus, oldest[i]++)->in_window[i]--;
			company = moment - oldest[i] - cpu_of(&cpus, moment)->in_window[i]++;
			accompanied += i == SCALE_NEAR && company;
			if (line)
				line->at[i].expected += MIN(1, share * (double)company);
		}
		if (line)
			add_pair(line, &recent[moment->line], moment, windows);
	}
	pt_hash_free(&cpus);
	return accompanied;
}

uint64_t measure_overlap(struct moments *m, struct overlap *lines, size_t nr_lines)
{
	struct recent *recent = zalloc(nr_lines, sizeof(*recent));
	struct pt_hash counts = PT_HASH_OF(struct counter);
	uint64_t accompanied = 0;

	sort(m->list, m->count, sizeof(*m->list), compare_moments);
	if (m->count && m->period) {
		count_handovers(m, lines, nr_lines);
		keep_concurrent(m);
	}
	for (size_t i = 0; i < m->count; i++) {
		const struct moment *moment = &m->list[i];

		++*count_of(&counts, NO_LINE, moment->thread);
		if (moment->line != NO_LINE) {
			++*count_of(&counts, moment->line, moment->thread);
			lines[moment->line].samples++;
		}
	}
	if (m->count)
		accompanied = sweep(m, &counts, lines, recent);
	pt_hash_free(&counts);
	free(recent);
	free(m->list);
	return (m->period ? m->count : accompanied) * m->stride;
}

void overlap_merge(struct overlap *sum, const struct overlap *more)
{
	sum->samples += more->samples;
	sum->handovers += more->handovers;
	for (int i = 0; i < NR_SCALES; i++) {
		sum->at[i].together += more->at[i].together;
		sum->at[i].same_bytes += more->at[i].same_bytes;
		sum->at[i].expected += more->at[i].expected;
	}
}

/* The wide window is only for lines that are so seldom used that it would mostly be empty. */
enum scale overlap_scale(const struct overlap *o)
{
	double near = o->at[SCALE_NEAR].expected;

	return near < ENOUGH_EXPECTED && near * WIDENING * 4 < (double)o->samples ? SCALE_WIDE :
										    SCALE_NEAR;
}

enum timing overlap_timing(const struct overlap *o, bool timer)
{
	enum scale scale = overlap_scale(o);
	uint64_t together = o->at[scale].together;
	double expected = o->at[scale].expected;

	if ((double)together * IN_TURN_PART >= expected)
		return together >= (timer ? ENOUGH_TIMER_PAIRS : 1) ? TIMING_TOGETHER :
								      TIMING_UNKNOWN;
	return expected >= (timer ? ENOUGH_EXPECTED : ENOUGH_EXPECTED_OF_HARDWARE) ?
		       TIMING_IN_TURN :
		       TIMING_UNKNOWN;
}
