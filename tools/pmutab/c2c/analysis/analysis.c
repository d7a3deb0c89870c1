// SPDX-License-Identifier: GPL-2.0-only
/*
 * Three passes over the file keep memory independent of the number of samples: one
 * for the mappings, one to tally every line in a few words, and one for the detail
 * of the lines that may be shown.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "c2c/analysis/detail.h"
#include "c2c/analysis/tally.h"

/* A line with under one part in this many of the ranked events needs --show-all. */
#define SHOWN_PART 1000
/* Lesser lines are summed if they add up to one part in this many, from a sample of them. */
#define SUMMED_PART 100
#define MAX_MINOR_LINES 16384
/* The timing of so many samples is looked at. Where the hardware saw lines move, few will do. */
#define MAX_TIMED (1 << 20)
#define MAX_TIMED_WITH_TRANSFERS (1 << 15)
#define SIEVE_SIZE 4096
#define MAX_RUNS 4096

struct candidate {
	struct line_key key;
};

/* Samples that differ only in their times and latencies. Adding detail is slow, so it is rare. */
struct run_of_samples {
	struct {
		uint64_t addr, ip, data_src, phys_addr;
		uint32_t line, pid, tid, cpu;
	} key;
	struct repeats repeats;
};

struct gathering {
	struct analysis *analysis;
	const struct pt_hash *candidates;
	bool sieve[SIEVE_SIZE];
	struct detail detail;
	struct moments moments;
	struct pt_hash runs[MAX_SLICES];
};

static enum ranking choose_ranking(const struct analysis *a)
{
	if (!counts_sum(&a->total, HITMS | PEERS))
		return RANK_SAMPLES;
	if (a->options.ranking != RANK_DEFAULT)
		return a->options.ranking;
	return counts_sum(&a->total, HITMS) ? RANK_HITM : RANK_PEER;
}

uint32_t analysis_ranked_counts(const struct analysis *a)
{
	static const uint32_t sets[] = {
		[RANK_HITM] = HITMS,
		[RANK_LOCAL_HITM] = COUNT(LOCAL_HITM),
		[RANK_REMOTE_HITM] = COUNT(REMOTE_HITM),
		[RANK_PEER] = PEERS,
		[RANK_SAMPLES] = COUNT(LOADS) | COUNT(STORES),
	};

	return sets[a->options.ranking];
}

static uint64_t tally_rank(const struct analysis *a, const struct tally *tally)
{
	switch (a->options.ranking) {
	case RANK_HITM:
		return (uint64_t)tally->local_hitm + tally->remote_hitm;
	case RANK_LOCAL_HITM:
		return tally->local_hitm;
	case RANK_REMOTE_HITM:
		return tally->remote_hitm;
	case RANK_PEER:
		return tally->peer;
	default:
		return tally->samples;
	}
}

/* A HITM proves a write. A peer may supply clean data, so it counts only if stores cannot. */
static bool was_written(const struct analysis *a, const struct tally *tally)
{
	return tally->written || tally->local_hitm || tally->remote_hitm ||
	       (tally->peer && !a->total.of[STORES]);
}

static bool may_be_shared(const struct analysis *a, const struct tally *tally)
{
	return tally->several_threads && was_written(a, tally) &&
	       (tally_rank(a, tally) || a->options.show_all);
}

static bool is_minor(const struct analysis *a, const struct tally *tally, uint64_t total)
{
	return tally_rank(a, tally) * SHOWN_PART < total;
}

/* One in how many minor lines to look at, or 0 for none. */
static uint64_t choose_stride(const struct analysis *a, const struct pt_hash *tallies,
			      uint64_t total)
{
	uint64_t count = 0, rank = 0;

	if (a->options.show_all)
		return 1;
	for (size_t i = 0; i < tallies->count; i++) {
		const struct tally *tally = pt_hash_at(tallies, i);

		if (may_be_shared(a, tally) && is_minor(a, tally, total)) {
			count++;
			rank += tally_rank(a, tally);
		}
	}
	return rank * SUMMED_PART < total ? 0 : count / MAX_MINOR_LINES + 1;
}

static void choose_candidates(struct analysis *a, const struct pt_hash *tallies,
			      struct pt_hash *candidates)
{
	uint64_t total = counts_sum(&a->total, analysis_ranked_counts(a)), nr_minor = 0;

	a->minor_stride = choose_stride(a, tallies, total);
	for (size_t i = 0; i < tallies->count; i++) {
		const struct tally *tally = pt_hash_at(tallies, i);
		bool minor = is_minor(a, tally, total);

		if (!may_be_shared(a, tally) ||
		    (minor && (!a->minor_stride || nr_minor++ % a->minor_stride)))
			continue;
		table_get(candidates, &tally->key);
		*APPEND(a->lines, a->nr_lines) = (struct line){
			.nr_lines = 1,
			.shared_memory = tally->key.space & SHARED_MEMORY,
			.is_minor = minor,
			.rank = tally_rank(a, tally),
		};
	}
}

static size_t sieve_index(const struct analysis *a, uint64_t addr)
{
	return (addr >> __builtin_ctz(a->line_size)) % SIEVE_SIZE;
}

/* Marks the addresses that candidates may have. Shared memory keeps only its place in a page. */
static void fill_sieve(const struct analysis *a, const struct pt_hash *candidates, bool *sieve)
{
	for (size_t i = 0; i < candidates->count; i++) {
		const struct line_key *key = pt_hash_at(candidates, i);
		size_t pages =
			key->space & SHARED_MEMORY ? SIEVE_SIZE * a->line_size / SMALLEST_PAGE : 1;

		for (size_t page = 0; page < pages; page++)
			sieve[sieve_index(a, key->position + page * SMALLEST_PAGE)] = true;
	}
}

static uint32_t line_of(const struct gathering *g, struct slice *slice, const struct sample *s)
{
	const struct candidate *candidate;
	struct line_key key;

	if (!g->sieve[sieve_index(g->analysis, s->addr)] || !s->addr ||
	    !(s->data_src & (PERF_MEM_OP_LOAD | PERF_MEM_OP_STORE)))
		return NO_LINE;
	key = line_key_of(slice, s, -(uint64_t)g->analysis->line_size);
	candidate = pt_hash_find(g->candidates, &key);
	return candidate ? pt_hash_index(g->candidates, candidate) : NO_LINE;
}

static void add_runs(struct detail *detail, struct pt_hash *runs)
{
	for (size_t i = 0; i < runs->count; i++) {
		const struct run_of_samples *run = pt_hash_at(runs, i);
		struct sample s = {
			.ip = run->key.ip,
			.time = run->repeats.first,
			.addr = run->key.addr,
			.data_src = run->key.data_src,
			.phys_addr = run->key.phys_addr,
			.pid = run->key.pid,
			.tid = run->key.tid,
			.cpu = run->key.cpu,
		};

		detail_add(detail, run->key.line, &s, &run->repeats);
	}
	pt_hash_free(runs);
}

static void add_to_line(struct gathering *g, struct slice *slice, uint32_t line,
			const struct sample *s)
{
	struct run_of_samples wanted = { { s->addr, s->ip, s->data_src, s->phys_addr, line, s->pid,
					   s->tid, s->cpu },
					 { 1, s->weight, s->time, s->time } };
	struct pt_hash *runs = &g->runs[slice->index];
	bool is_plain = !s->chain.left && !g->analysis->reader->timer;

	if (is_plain) {
		struct repeats *repeats =
			&((struct run_of_samples *)table_get(runs, &wanted.key))->repeats;

		repeats->first = repeats->samples++ ? MIN(repeats->first, s->time) : s->time;
		repeats->last = MAX(repeats->last, s->time);
		repeats->cycles += s->weight;
		if (runs->count < MAX_RUNS)
			return;
	}
	pthread_mutex_lock(&slice->all->lock);
	if (is_plain)
		add_runs(&g->detail, runs);
	else
		detail_add(&g->detail, line, s, &wanted.repeats);
	pthread_mutex_unlock(&slice->all->lock);
}

/* Without CPUs in the samples, each thread is taken to have one of its own. */
static void add_moment(struct analysis *a, struct moments *moments, uint32_t line,
		       const struct sample *s)
{
	moments_add(moments, (struct moment){ s->time, line, sample_thread(a, s),
					      s->cpu == UNKNOWN_CPU ? s->tid : s->cpu,
					      s->addr & (a->line_size - 1) });
	if (a->reader->timer)
		moments->period = s->period;
}

static void finish_moments(struct analysis *a, struct moments *moments)
{
	struct overlap *overlaps = zalloc(a->nr_lines, sizeof(*overlaps));

	a->concurrent = measure_overlap(moments, overlaps, a->nr_lines);
	for (size_t i = 0; i < a->nr_lines; i++)
		a->lines[i].overlap = overlaps[i];
	free(overlaps);
}

static int gather_slice(struct slice *slice, void *data)
{
	struct gathering *g = data;
	struct sample s;
	int ret;

	g->runs[slice->index] = PT_HASH_OF(struct run_of_samples);
	while ((ret = slice_next_sample(slice, &s)) > 0) {
		uint32_t line = line_of(g, slice, &s);

		if (line != NO_LINE)
			add_to_line(g, slice, line, &s);
		if (moments_want(&g->moments, s.time)) {
			pthread_mutex_lock(&slice->all->lock);
			add_moment(g->analysis, &g->moments, line, &s);
			pthread_mutex_unlock(&slice->all->lock);
		}
	}
	return ret;
}

static int gather_detail(struct analysis *a, struct slices *slices,
			 const struct pt_hash *candidates)
{
	struct gathering g = { a, candidates };
	int err;

	fill_sieve(a, candidates, g.sieve);
	moments_init(&g.moments, a->total.of[SAMPLES],
		     a->options.ranking == RANK_SAMPLES ? MAX_TIMED : MAX_TIMED_WITH_TRANSFERS);
	detail_start(&g.detail, a);
	err = slices_run(slices, gather_slice, &g);
	for (size_t i = 0; i < slices->count; i++)
		add_runs(&g.detail, &g.runs[i]);
	detail_finish(&g.detail);
	finish_moments(a, &g.moments);
	return err;
}

int analyse(struct analysis *a, struct reader *reader, const struct analysis_options *options)
{
	struct pt_hash tallies, candidates = PT_HASH_OF(struct candidate);
	struct slices slices;
	int err;

	*a = (struct analysis){
		.reader = reader,
		.options = *options,
		.accesses = PT_HASH_OF(struct access),
		.touches = PT_HASH_OF(struct touch),
		.goroutines = PT_HASH_OF(struct goroutine),
	};
	err = slices_open(&slices, reader, &a->tasks);
	if (err)
		return err;
	a->line_size = machine_line_size(&reader->machine) << options->double_lines;

	err = tally_lines(a, &slices, &tallies);
	a->by_cycles = a->cycles && options->ranking == RANK_DEFAULT;
	a->options.ranking = choose_ranking(a);
	if (!err)
		choose_candidates(a, &tallies, &candidates);
	pt_hash_free(&tallies);

	if (!err)
		err = gather_detail(a, &slices, &candidates);
	pt_hash_free(&candidates);
	return err;
}

void analysis_free(struct analysis *a)
{
	for (size_t i = 0; i < a->nr_lines; i++)
		line_free(&a->lines[i]);
	for (size_t i = 0; i < a->accesses.count; i++) {
		struct access *access = pt_hash_at(&a->accesses, i);

		placement_free(&access->placement);
		free(access->chains);
	}
	free(a->lines);
	pt_hash_free(&a->accesses);
	pt_hash_free(&a->touches);
	pt_hash_free(&a->goroutines);
	pt_pool_free(&a->chains);
	tasks_free(&a->tasks);
}
