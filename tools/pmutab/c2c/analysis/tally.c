// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "c2c/analysis/detail.h"
#include "c2c/analysis/tally.h"

#define SOURCE_CACHE_BITS 8
#define HINTS (1 << 17)

/* A sample that waits for its line's tally to be fetched. */
struct waiting {
	struct line_key key;
	uint32_t thread, set;
};

/* A recording has few distinct data sources, so each is decoded once. */
struct cached_source {
	uint64_t data_src, samples;
	uint32_t set;
};

/* What one slice holds. */
struct totals {
	struct pt_hash tallies;
	uint32_t hints[HINTS]; /* by a line's low bits, the tally that was last looked up */
	struct counts counts;
	uint64_t dropped[NR_DROPS], cycles;
	bool several_threads, several_cpus;
	struct cached_source sources[1 << SOURCE_CACHE_BITS];
};

struct tallying {
	struct analysis *analysis;
	struct sample first;
	struct totals of[MAX_SLICES];
};

static uint32_t count_sample(struct totals *t, const struct sample *s)
{
	struct cached_source *source;

	if (!s->addr) {
		uint32_t set = classify(s->data_src, false);

		counts_add(&t->counts, set, 1);
		return set;
	}
	source = &t->sources[s->data_src * PT_GOLDEN_RATIO >> (64 - SOURCE_CACHE_BITS)];
	if (source->data_src != s->data_src || !source->set) {
		counts_add(&t->counts, source->set, source->samples);
		*source = (struct cached_source){ s->data_src, 0, classify(s->data_src, true) };
	}
	source->samples++;
	return source->set;
}

static void count_dropped(struct totals *t, struct cursor raw)
{
	uint32_t reason = raw.left ? take_u32(&raw) >> TIMER_DROP_SHIFT : DROP_NONE;

	if (reason < NR_DROPS)
		t->dropped[reason]++;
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

/* Waiting for memory once a batch is several times as fast as once a sample. */
static void tally_batch(struct totals *t, const struct waiting *batch, size_t count, int line_bits)
{
	struct tally *hinted[PT_PREFETCH_BATCH], *all = t->tallies.entries;
	struct waiting missed[PT_PREFETCH_BATCH];
	size_t nr_missed = 0;

	for (size_t i = 0; i < count && all; i++) {
		hinted[i] = &all[t->hints[(batch[i].key.position >> line_bits) % HINTS]];
		__builtin_prefetch(hinted[i]);
	}
	for (size_t i = 0; i < count; i++) {
		if (all && !memcmp(&hinted[i]->key, &batch[i].key, sizeof(batch->key)))
			tally_sample(hinted[i], batch[i].thread, batch[i].set);
		else
			missed[nr_missed++] = batch[i];
	}
	if (nr_missed)
		pt_hash_prefetch(&t->tallies, missed, nr_missed, sizeof(*missed));
	for (size_t i = 0; i < nr_missed; i++) {
		struct tally *tally = table_get(&t->tallies, &missed[i].key);

		tally_sample(tally, missed[i].thread, missed[i].set);
		t->hints[(missed[i].key.position >> line_bits) % HINTS] =
			tally - (struct tally *)t->tallies.entries;
	}
}

static int tally_slice(struct slice *slice, void *data)
{
	struct tallying *all = data;
	struct analysis *a = all->analysis;
	struct totals *t = &all->of[slice->index];
	struct waiting batch[PT_PREFETCH_BATCH];
	uint64_t mask = -(uint64_t)a->line_size;
	size_t waiting = 0;
	struct sample s;
	int ret;

	t->tallies = PT_HASH_OF(struct tally);
	while ((ret = slice_next_sample(slice, &s)) > 0) {
		uint32_t set = count_sample(t, &s);

		t->several_threads |= s.tid != all->first.tid || !s.tid;
		t->several_cpus |= s.cpu != all->first.cpu || s.cpu == UNKNOWN_CPU;
		t->cycles += s.weight;
		if (!(set & UNUSABLE))
			batch[waiting++] = (struct waiting){ line_key_of(slice, &s, mask),
							     sample_thread(a, &s), set };
		else if (a->reader->timer)
			count_dropped(t, s.raw);
		if (waiting == PT_PREFETCH_BATCH) {
			tally_batch(t, batch, waiting, __builtin_ctz(a->line_size));
			waiting = 0;
		}
	}
	tally_batch(t, batch, waiting, __builtin_ctz(a->line_size));
	for (size_t i = 0; i < ARRAY_SIZE(t->sources); i++)
		counts_add(&t->counts, t->sources[i].set, t->sources[i].samples);
	return ret;
}

static void merge_tallies(struct pt_hash *sums, struct pt_hash *more)
{
	for (size_t i = 0; i < more->count; i++) {
		const struct tally *tally = pt_hash_at(more, i);
		struct tally *sum = table_get(sums, &tally->key);

		if (!sum->samples)
			sum->thread = tally->thread;
		sum->several_threads |= tally->several_threads || tally->thread != sum->thread;
		sum->written |= tally->written;
		sum->samples += tally->samples;
		sum->local_hitm += tally->local_hitm;
		sum->remote_hitm += tally->remote_hitm;
		sum->peer += tally->peer;
	}
	pt_hash_free(more);
}

int tally_lines(struct analysis *a, struct slices *slices, struct pt_hash *tallies)
{
	struct tallying *all = zalloc(1, sizeof(*all));
	int err;

	all->analysis = a;
	reader_rewind(a->reader);
	reader_next_sample(a->reader, &all->first);
	err = slices_run(slices, tally_slice, all);
	*tallies = all->of->tallies;
	for (struct totals *t = all->of; t < all->of + slices->count; t++) {
		if (t > all->of)
			merge_tallies(tallies, &t->tallies);
		counts_merge(&a->total, &t->counts);
		for (int i = 0; i < NR_DROPS; i++)
			a->dropped[i] += t->dropped[i];
		a->cycles += t->cycles;
		a->several_threads |= t->several_threads;
		a->several_cpus |= t->several_cpus;
	}
	free(all);
	return err;
}
