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
/* With no hardware flag to go by, one part in this many of a line's samples must conflict. */
#define CONFLICT_PART 100
#define MIN_TIMER_CONFLICTS 4
#define MIN_TIMER_WRITES 2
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

static int tally_lines(struct analysis *a, struct table *tallies)
{
	struct cached_source cache[1 << SOURCE_CACHE_BITS] = {};
	struct waiting batch[PREFETCH_BATCH];
	size_t waiting = 0;
	struct sample s;
	int ret;

	reader_rewind(a->reader);
	while ((ret = reader_next_sample(a->reader, &s)) > 0) {
		uint32_t set = count_sample(a, cache, &s);

		if (!(set & UNUSABLE))
			batch[waiting++] =
				(struct waiting){ key_of(a, &s), sample_thread(&s), set };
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

static void choose_candidates(struct analysis *a, const struct table *tallies,
			      struct table *candidates)
{
	uint64_t total = counts_sum(&a->total, analysis_ranked_counts(a));

	for (size_t i = 0; i < tallies->count; i++) {
		const struct tally *tally = table_at(tallies, i);
		uint64_t rank = tally_rank(a, tally);
		struct line *line;

		if (!tally->several_threads || !was_written(a, tally))
			continue;
		if (!a->options.show_all && (!rank || rank * SHOWN_PART < total))
			continue;
		table_get(candidates, &tally->key);
		line = APPEND(a->lines, a->nr_lines);
		line->rank = rank;
		line->shared_memory = tally->key.space & SHARED_MEMORY;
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

static void add_if_candidate(struct detail *detail, const struct table *candidates,
			     const struct sample *s)
{
	const struct candidate *candidate;
	struct line_key key;

	if (!s->addr || !(s->data_src & (PERF_MEM_OP_LOAD | PERF_MEM_OP_STORE)))
		return;
	key = key_of(detail->analysis, s);
	candidate = table_find(candidates, &key);
	if (candidate)
		detail_add(detail, table_index(candidates, candidate), s);
}

static int gather_detail(struct analysis *a, const struct table *candidates)
{
	bool sieve[SIEVE_SIZE] = {};
	struct detail detail;
	struct record record;
	struct sample s;
	int ret;

	fill_sieve(a, candidates, sieve);
	detail_start(&detail, a);
	reader_rewind(a->reader);
	while ((ret = reader_next(a->reader, &record)) > 0) {
		if (record.type != PERF_RECORD_SAMPLE ||
		    !sieve[sieve_index(a, reader_sample_address(a->reader, &record))])
			continue;
		ret = reader_parse_sample(a->reader, &record, &s);
		if (ret < 0)
			break;
		add_if_candidate(&detail, candidates, &s);
	}
	detail_finish(&detail);
	return ret;
}

static bool is_contended(const struct analysis *a, struct line *line)
{
	struct judging how = {
		.tasks = &a->tasks,
		.moved = counts_sum(&line->counts, HITMS | PEERS),
		.infer_writes = !counts_sum(&line->counts, WRITES),
	};
	uint64_t conflicts;

	line->verdict = judge(line->touches, line->nr_touches, &how);
	conflicts = line->verdict.false_weight + line->verdict.true_weight;
	if (!conflicts || how.moved)
		return conflicts;
	/* Every thread that runs on a CPU uses the kernel's data for that CPU. */
	if (line->first.addr >= a->tasks.kernel_start && line->placement.nr_cpus == 1)
		return false;
	if (a->options.show_all)
		return true;
	/* One write is no pattern: it may have set a flag that the other threads only poll. */
	if (a->reader->timer &&
	    (conflicts < MIN_TIMER_CONFLICTS || line->counts.of[STORES] < MIN_TIMER_WRITES))
		return false;
	return conflicts * CONFLICT_PART >= line->counts.of[SAMPLES];
}

static int compare_lines(const void *left, const void *right)
{
	const struct line *a = left, *b = right;

	if (a->rank != b->rank)
		return COMPARE(b->rank, a->rank);
	if (a->counts.of[SAMPLES] != b->counts.of[SAMPLES])
		return COMPARE(b->counts.of[SAMPLES], a->counts.of[SAMPLES]);
	return COMPARE(a->first.addr, b->first.addr) ?: COMPARE(a->first.pid, b->first.pid);
}

static void keep_contended(struct analysis *a)
{
	size_t kept = 0;

	for (size_t i = 0; i < a->nr_lines; i++) {
		if (is_contended(a, &a->lines[i])) {
			counts_merge(&a->on_shared_lines, &a->lines[i].counts);
			a->lines[kept++] = a->lines[i];
		} else {
			placement_free(&a->lines[i].placement);
		}
	}
	a->nr_lines = kept;
	sort(a->lines, a->nr_lines, sizeof(*a->lines), compare_lines);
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
	};
	pool_init(&a->chains);
	err = tasks_read(&a->tasks, reader);
	if (err)
		return err;
	a->line_size = machine_line_size(&reader->machine) << options->double_lines;

	err = tally_lines(a, &tallies);
	a->options.ranking = choose_ranking(a);
	if (!err)
		choose_candidates(a, &tallies, &candidates);
	table_free(&tallies);

	if (candidates.count)
		err = gather_detail(a, &candidates);
	table_free(&candidates);
	keep_contended(a);
	return err;
}

void analysis_free(struct analysis *a)
{
	for (size_t i = 0; i < a->nr_lines; i++)
		placement_free(&a->lines[i].placement);
	for (size_t i = 0; i < a->accesses.count; i++) {
		struct access *access = table_at(&a->accesses, i);

		placement_free(&access->placement);
		free(access->chains);
	}
	free(a->lines);
	table_free(&a->accesses);
	table_free(&a->touches);
	pool_free(&a->chains);
	tasks_free(&a->tasks);
}
