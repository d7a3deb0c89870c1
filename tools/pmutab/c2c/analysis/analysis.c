// SPDX-License-Identifier: GPL-2.0-only
/*
 * Three passes over the file keep memory independent of the number of samples: one
 * for the mappings, one to tally every line in a few words, and one for the detail
 * of the lines that may be shown.
 */
#include <stdlib.h>

#include "c2c/analysis/detail.h"

/* A line with under one part in this many of the ranked events needs --show-all. */
#define SHOWN_PART 1000
/* Lesser lines are summed if they add up to one part in this many, from a sample of them. */
#define SUMMED_PART 100
#define MAX_MINOR_LINES 16384
/* The timing of so many samples is looked at. Where the hardware saw lines move, few will do. */
#define MAX_TIMED (1 << 20)
#define MAX_TIMED_WITH_TRANSFERS (1 << 16)
#define SOURCE_CACHE_BITS 8
#define SIEVE_SIZE 4096
#define SHARED_MEMORY (1ULL << 63)

/* A line of one address space, or of one piece of shared memory. */
struct line_key {
	uint64_t position;
	uint64_t space;
};

struct tally {
	struct line_key key;
	uint32_t thread;
	uint32_t samples, local_hitm, remote_hitm, peer;
	bool written, several_threads;
};

/* A sample that waits for its line's tally to be fetched. */
struct waiting {
	struct line_key key;
	uint32_t thread, set;
};

struct candidate {
	struct line_key key;
};

/* A recording has few distinct data sources, so each is decoded once. */
struct cached_source {
	uint64_t data_src, samples;
	uint32_t set;
};

static inline struct line_key key_of(struct analysis *a, const struct sample *s)
{
	struct image *image = tasks_image(&a->tasks, s->pid, s->addr, s->time);
	uint64_t mask = -(uint64_t)a->line_size;

	if (s->addr >= image->shared_start && s->addr < image->shared_end) {
		const struct mapping *map = image_mapping(image, s->addr, s->time);

		if (map && map->shared)
			return (struct line_key){ (s->addr - map->start + map->offset) & mask,
						  map->space | SHARED_MEMORY };
	}
	return (struct line_key){ s->addr & mask, image->space };
}

static uint32_t count_sample(struct analysis *a, struct cached_source *cache,
			     const struct sample *s)
{
	struct cached_source *source;

	if (!s->addr) {
		uint32_t set = classify(s->data_src, false);

		counts_add(&a->total, set, 1);
		return set;
	}
	source = &cache[s->data_src * GOLDEN_RATIO >> (64 - SOURCE_CACHE_BITS)];
	if (source->data_src != s->data_src || !source->set) {
		counts_add(&a->total, source->set, source->samples);
		*source = (struct cached_source){ s->data_src, 0, classify(s->data_src, true) };
	}
	source->samples++;
	return source->set;
}

static void count_dropped(struct analysis *a, struct cursor raw)
{
	uint32_t reason = raw.left ? take_u32(&raw) >> TIMER_DROP_SHIFT : DROP_NONE;

	if (reason < NR_DROPS)
		a->dropped[reason]++;
}

static void tally_sample(struct tally *tally, uint32_t thread, uint32_t set)
{
	if (!tally->samples++)
		tally->thread = thread;
	tally->several_threads |= thread != tally->thread;
	tally->written |= !!(set & WRITES);
	tally->local_hitm += !!(set & COUNT(LOCAL_HITM));
	tally->remote_hitm += !!(set & COUNT(REMOTE_HITM));
	tally->peer += !!(set & PEERS);
}

static void tally_batch(struct table *tallies, const struct waiting *batch, size_t count)
{
	table_prefetch(tallies, batch, count, sizeof(*batch));
	for (size_t i = 0; i < count; i++)
		tally_sample(table_get(tallies, &batch[i].key), batch[i].thread, batch[i].set);
}

static inline void note_variety(struct analysis *a, const struct sample *s,
				const struct sample *first)
{
	a->several_threads |= s->tid != first->tid || !s->tid;
	a->several_cpus |= s->cpu != first->cpu || s->cpu == UNKNOWN_CPU;
}

static int tally_lines(struct analysis *a, struct table *tallies)
{
	struct cached_source cache[1 << SOURCE_CACHE_BITS] = {};
	struct waiting batch[PREFETCH_BATCH];
	size_t waiting = 0;
	struct sample s, first = {};
	int ret;

	reader_rewind(a->reader);
	reader_next_sample(a->reader, &first);
	reader_rewind(a->reader);
	while ((ret = reader_next_sample(a->reader, &s)) > 0) {
		uint32_t set = count_sample(a, cache, &s);

		note_variety(a, &s, &first);
		a->cycles += s.weight;
		if (!(set & UNUSABLE))
			batch[waiting++] =
				(struct waiting){ key_of(a, &s), sample_thread(a, &s), set };
		else if (a->reader->timer)
			count_dropped(a, s.raw);
		if (waiting == PREFETCH_BATCH) {
			tally_batch(tallies, batch, waiting);
			waiting = 0;
		}
	}
	tally_batch(tallies, batch, waiting);
	for (size_t i = 0; i < 1 << SOURCE_CACHE_BITS; i++)
		counts_add(&a->total, cache[i].set, cache[i].samples);
	return ret;
}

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
static uint64_t choose_stride(const struct analysis *a, const struct table *tallies, uint64_t total)
{
	uint64_t count = 0, rank = 0;

	if (a->options.show_all)
		return 1;
	for (size_t i = 0; i < tallies->count; i++) {
		const struct tally *tally = table_at(tallies, i);

		if (may_be_shared(a, tally) && is_minor(a, tally, total)) {
			count++;
			rank += tally_rank(a, tally);
		}
	}
	return rank * SUMMED_PART < total ? 0 : count / MAX_MINOR_LINES + 1;
}

static void choose_candidates(struct analysis *a, const struct table *tallies,
			      struct table *candidates)
{
	uint64_t total = counts_sum(&a->total, analysis_ranked_counts(a)), nr_minor = 0;

	a->minor_stride = choose_stride(a, tallies, total);
	for (size_t i = 0; i < tallies->count; i++) {
		const struct tally *tally = table_at(tallies, i);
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
static void fill_sieve(const struct analysis *a, const struct table *candidates, bool *sieve)
{
	for (size_t i = 0; i < candidates->count; i++) {
		const struct line_key *key = table_at(candidates, i);
		size_t pages =
			key->space & SHARED_MEMORY ? SIEVE_SIZE * a->line_size / SMALLEST_PAGE : 1;

		for (size_t page = 0; page < pages; page++)
			sieve[sieve_index(a, key->position + page * SMALLEST_PAGE)] = true;
	}
}

static uint32_t line_of(struct analysis *a, const struct table *candidates, const struct sample *s)
{
	const struct candidate *candidate;
	struct line_key key;

	if (!s->addr || !(s->data_src & (PERF_MEM_OP_LOAD | PERF_MEM_OP_STORE)))
		return NO_LINE;
	key = key_of(a, s);
	candidate = table_find(candidates, &key);
	return candidate ? table_index(candidates, candidate) : NO_LINE;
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

static int gather_detail(struct analysis *a, const struct table *candidates)
{
	bool sieve[SIEVE_SIZE] = {};
	struct moments moments;
	struct detail detail;
	struct sample s;
	int ret;

	fill_sieve(a, candidates, sieve);
	moments_init(&moments, a->total.of[SAMPLES],
		     a->options.ranking == RANK_SAMPLES ? MAX_TIMED : MAX_TIMED_WITH_TRANSFERS);
	detail_start(&detail, a);
	reader_rewind(a->reader);
	while ((ret = reader_next_sample(a->reader, &s)) > 0) {
		uint32_t line =
			sieve[sieve_index(a, s.addr)] ? line_of(a, candidates, &s) : NO_LINE;

		if (line != NO_LINE)
			detail_add(&detail, line, &s);
		if (moments_want(&moments, s.time))
			add_moment(a, &moments, line, &s);
	}
	detail_finish(&detail);
	finish_moments(a, &moments);
	return ret;
}

int analyse(struct analysis *a, struct reader *reader, const struct analysis_options *options)
{
	struct table tallies = TABLE_OF(struct tally), candidates = TABLE_OF(struct candidate);
	int err;

	*a = (struct analysis){
		.reader = reader,
		.options = *options,
		.accesses = TABLE_OF(struct access),
		.touches = TABLE_OF(struct touch),
		.goroutines = TABLE_OF(struct goroutine),
	};
	pool_init(&a->chains);
	err = tasks_read(&a->tasks, reader);
	if (err)
		return err;
	a->line_size = machine_line_size(&reader->machine) << options->double_lines;

	err = tally_lines(a, &tallies);
	a->by_cycles = a->cycles && options->ranking == RANK_DEFAULT;
	a->options.ranking = choose_ranking(a);
	if (!err)
		choose_candidates(a, &tallies, &candidates);
	table_free(&tallies);

	if (!err)
		err = gather_detail(a, &candidates);
	table_free(&candidates);
	return err;
}

void analysis_free(struct analysis *a)
{
	for (size_t i = 0; i < a->nr_lines; i++)
		line_free(&a->lines[i]);
	for (size_t i = 0; i < a->accesses.count; i++) {
		struct access *access = table_at(&a->accesses, i);

		placement_free(&access->placement);
		free(access->chains);
	}
	free(a->lines);
	table_free(&a->accesses);
	table_free(&a->touches);
	table_free(&a->goroutines);
	pool_free(&a->chains);
	tasks_free(&a->tasks);
}
