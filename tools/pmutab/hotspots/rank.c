// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "hotspots/rank.h"

/* Sites that are added up: those on one line, or those in one caller. */
struct bin {
	struct {
		uint64_t rank, file, line;
	} key;
	struct ranked ranked;
	double heaviest;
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

static void add_to_bin(struct pt_hash *bins, const struct bin *wanted)
{
	struct bin *bin = table_get(bins, &wanted->key);

	if (wanted->ranked.self.sum >= bin->heaviest) {
		bin->heaviest = wanted->ranked.self.sum;
		bin->ranked.site = wanted->ranked.site;
	}
	bin->ranked.function = wanted->ranked.function;
	weight_add(&bin->ranked.self, &wanted->ranked.self);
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
	struct frame frames[MAX_INLINED];

	for (uint32_t site = 0; site < p->sites.count; site++) {
		uint32_t function = site_at(p, site)->function;
		const struct frame *frame;

		if (!weights[site].samples || !ranks[function])
			continue;
		frame = own_frame(frames, site_frames(p, site, frames));
		if (frame->file)
			add_to_bin(&bins,
				   &(struct bin){ { ranks[function],
						    pt_hash_bytes(frame->file, strlen(frame->file)),
						    frame->line },
						  { function, site, weights[site] } });
	}
	free(weights);
	free(ranks);
	return empty_bins(&bins, bins_by_weight);
}

struct ranking rank_callers(struct profile *p, uint32_t event, const struct ranked *functions,
			    size_t count)
{
	uint32_t *ranks = ranks_of(p, functions, count);
	struct pt_hash bins = PT_HASH_OF(struct bin);

	for (uint32_t i = 0; i < p->nodes.count; i++) {
		const struct node *leaf = node_at(p, i), *caller = leaf;
		uint32_t function = has_samples(leaf, event) ? function_of(p, leaf) : NO_NODE_INDEX;

		if (function == NO_NODE_INDEX || !ranks[function])
			continue;
		while (!is_root(caller) && function_of(p, caller) == function)
			caller = node_at(p, caller->parent);
		if (!is_root(caller))
			add_to_bin(&bins,
				   &(struct bin){ { ranks[function], function_of(p, caller) },
						  { function, caller->item, leaf->self } });
	}
	free(ranks);
	return empty_bins(&bins, bins_by_rank);
}
