// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "hotspots/rank.h"

/* The sites on one line, added up for one function. */
struct bin {
	struct {
		uint64_t rank, owner, file, line;
	} key;
	struct ranked ranked;
	double heaviest;
};

/* Many stacks share a call, and its line is slow to find. */
struct call {
	struct {
		uint64_t function, site;
	} key;
	struct weight weight;
};

static int by_weight(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;

	return COMPARE(b->self.sum, a->self.sum)	 ?:
		       COMPARE(b->total, a->total)	 ?:
		       COMPARE(a->function, b->function) ?:
							   COMPARE(a->site, b->site);
}

static bool has_samples(const struct node *node, uint32_t event)
{
	return node->event == event && node->self.samples;
}

static uint32_t function_of(const struct profile *p, const struct node *node)
{
	return site_at(p, node->item)->function;
}

struct ranking rank_functions(struct profile *p, uint32_t event)
{
	struct ranked *all = zalloc(p->functions.count, sizeof(*all));
	struct ranking ranking = { all };

	for (uint32_t i = 0; i < p->nodes.count; i++) {
		const struct node *leaf = node_at(p, i);

		if (!has_samples(leaf, event))
			continue;
		weight_add(&all[function_of(p, leaf)].self, &leaf->self);
		/* For now, .site is the last leaf that counted, so that recursion counts once. */
		for (const struct node *node = leaf; !is_root(node);
		     node = node_at(p, node->parent)) {
			struct ranked *ranked = &all[function_of(p, node)];

			if (ranked->site != i)
				ranked->total += leaf->self.sum;
			ranked->site = i;
		}
	}
	for (uint32_t i = 0; i < p->functions.count; i++)
		if (all[i].site)
			all[ranking.count++] = (struct ranked){ i, 0, all[i].self, all[i].total };
	sort(all, ranking.count, sizeof(*all), by_weight);
	return ranking;
}

/* Each function's place among the listed ones, from 1; else 0. */
static uint32_t *ranks_of(const struct profile *p, const struct ranked *functions, size_t count)
{
	uint32_t *ranks = zalloc(p->functions.count, sizeof(*ranks));

	for (size_t i = 0; i < count; i++)
		ranks[functions[i].function] = i + 1;
	return ranks;
}

/* Code with no source is one line for each function, or is left out. */
static void add_to_bin(struct profile *p, struct pt_hash *bins, uint32_t rank,
		       const struct ranked *ranked, bool needs_source)
{
	struct frame frames[MAX_INLINED];
	const struct frame *frame = own_frame(frames, site_frames(p, ranked->site, frames));
	const char *file = frame->file ?: "";
	struct bin *bin, wanted = { .key = { rank, site_at(p, ranked->site)->function,
					     pt_hash_bytes(file, strlen(file)), frame->line } };

	if (needs_source && !frame->file)
		return;
	bin = table_get(bins, &wanted.key);
	if (ranked->self.sum >= bin->heaviest) {
		bin->heaviest = ranked->self.sum;
		bin->ranked.site = ranked->site;
	}
	bin->ranked.function = ranked->function;
	weight_add(&bin->ranked.self, &ranked->self);
}

static struct ranking empty_bins(struct pt_hash *bins, int (*compare)(const void *, const void *))
{
	struct ranking ranking = { zalloc(bins->count, sizeof(struct ranked)), bins->count };

	sort(bins->entries, bins->count, sizeof(struct bin), compare);
	for (size_t i = 0; i < bins->count; i++)
		ranking.list[i] = ((struct bin *)pt_hash_at(bins, i))->ranked;
	pt_hash_free(bins);
	return ranking;
}

static int bins_by_weight(const void *a, const void *b)
{
	return by_weight(&((const struct bin *)a)->ranked, &((const struct bin *)b)->ranked);
}

static int bins_by_rank(const void *a, const void *b)
{
	return COMPARE(((const struct bin *)a)->key.rank, ((const struct bin *)b)->key.rank) ?:
		       bins_by_weight(a, b);
}

struct weight *site_weights(const struct profile *p, uint32_t event)
{
	struct weight *weights = zalloc(p->sites.count, sizeof(*weights));

	for (uint32_t i = 0; i < p->nodes.count; i++)
		if (has_samples(node_at(p, i), event))
			weight_add(&weights[node_at(p, i)->item], &node_at(p, i)->self);
	return weights;
}

struct ranking rank_lines(struct profile *p, uint32_t event, const struct ranked *functions,
			  size_t count)
{
	struct weight *weights = site_weights(p, event);
	uint32_t *ranks = ranks_of(p, functions, count);
	struct pt_hash bins = PT_HASH_OF(struct bin);

	for (uint32_t site = 0; site < p->sites.count; site++) {
		uint32_t function = site_at(p, site)->function;

		if (weights[site].samples && ranks[function])
			add_to_bin(p, &bins, ranks[function],
				   &(struct ranked){ function, site, weights[site] }, true);
	}
	free(weights);
	free(ranks);
	return empty_bins(&bins, bins_by_weight);
}

struct ranking rank_callers(struct profile *p, uint32_t event, const struct ranked *functions,
			    size_t count)
{
	uint32_t *ranks = ranks_of(p, functions, count);
	struct pt_hash calls = PT_HASH_OF(struct call), bins = PT_HASH_OF(struct bin);

	for (uint32_t i = 0; i < p->nodes.count; i++) {
		const struct node *leaf = node_at(p, i), *caller = leaf;
		uint32_t function = has_samples(leaf, event) ? function_of(p, leaf) : NO_NODE_INDEX;
		struct call wanted = { .key.function = function };

		if (function == NO_NODE_INDEX || !ranks[function])
			continue;
		while (!is_root(caller) && function_of(p, caller) == function)
			caller = node_at(p, caller->parent);
		if (is_root(caller))
			continue;
		wanted.key.site = caller->item;
		weight_add(&((struct call *)table_get(&calls, &wanted.key))->weight, &leaf->self);
	}
	for (size_t i = 0; i < calls.count; i++) {
		const struct call *call = pt_hash_at(&calls, i);

		add_to_bin(p, &bins, ranks[call->key.function],
			   &(struct ranked){ call->key.function, call->key.site, call->weight },
			   false);
	}
	pt_hash_free(&calls);
	free(ranks);
	return empty_bins(&bins, bins_by_rank);
}
