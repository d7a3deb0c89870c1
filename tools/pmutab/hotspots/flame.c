// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdlib.h>

#include "base/escape.h"
#include "hotspots/flame.h"

/* A site's frames, outermost first. Many stacks share a site, and naming it is the slow part. */
struct named_site {
	const char **names;
	size_t count;
};

static uint32_t add_flame(struct pt_hash *flames, uint32_t parent, const char *name,
			  const char *path, bool inlined)
{
	struct flame wanted = { .key = { parent, (uintptr_t)name, (uintptr_t)path } },
		     *flame = table_get(flames, &wanted.key);

	flame->name = name;
	flame->path = path;
	flame->inlined = inlined;
	return pt_hash_index(flames, flame);
}

static uint32_t add_site(struct profile *p, struct pt_hash *flames, uint32_t parent, uint32_t site,
			 struct named_site *named)
{
	const char *path = function_at(p, site_at(p, site)->function)->path;
	struct frame frames[MAX_INLINED];

	for (size_t i = named->count ? 0 : site_frames(p, site, frames); i--;)
		*APPEND(named->names, named->count) =
			namer_keep(&p->namer, format("%s", frames[i].function ?: "[unknown]"));
	for (size_t i = 0; i < named->count; i++)
		parent = add_flame(flames, parent, named->names[i], path, i);
	return parent;
}

struct pt_hash flames_of(struct profile *p, uint32_t event)
{
	struct named_site *named = zalloc(p->sites.count, sizeof(*named));
	uint32_t *flame_of = zalloc(p->nodes.count, sizeof(*flame_of));
	struct pt_hash flames = PT_HASH_OF(struct flame);

	for (uint32_t i = 0; i < p->nodes.count; i++) {
		const struct node *node = node_at(p, i);
		const struct root *root;

		if (node->event != event)
			continue;
		if (!is_root(node)) {
			flame_of[i] = add_site(p, &flames, flame_of[node->parent], node->item,
					       &named[node->item]);
			weight_add(&((struct flame *)pt_hash_at(&flames, flame_of[i]))->self,
				   &node->self);
			continue;
		}
		root = pt_hash_at(&p->roots, node->item);
		flame_of[i] = root->thread_name ? add_flame(&flames, NO_NODE_INDEX,
							    root->thread_name, NULL, false) :
						  NO_NODE_INDEX;
	}
	for (size_t i = flames.count; i--;) {
		struct flame *flame = pt_hash_at(&flames, i);

		weight_add(&flame->total, &flame->self);
		if (flame->key.parent != NO_NODE_INDEX)
			weight_add(&((struct flame *)pt_hash_at(&flames, flame->key.parent))->total,
				   &flame->total);
	}
	for (size_t i = 0; i < p->sites.count; i++)
		free(named[i].names);
	free(named);
	free(flame_of);
	return flames;
}

/* The format has no way to quote a semicolon. */
static void add_name(struct pt_strbuf *line, const struct flame *flame)
{
	size_t start = line->len;

	if (flame->path && flame->name[0] == '[' && flame->path[0] != '[') {
		pt_escape_terminal(line, base_name(flame->path));
		pt_buf_putc(line, ' ');
	}
	pt_escape_terminal(line, flame->name);
	for (size_t i = start; i < line->len; i++)
		if (line->data[i] == ';')
			line->data[i] = ':';
}

int print_folded(struct profile *p, uint32_t event, FILE *stream)
{
	const struct weight *total = &p->events[event].total;
	struct pt_hash flames = flames_of(p, event);
	uint32_t *path = zalloc(flames.count, sizeof(*path));
	struct pt_strbuf line = {};
	int err;

	for (uint32_t i = 0; i < flames.count; i++) {
		const struct flame *leaf = pt_hash_at(&flames, i);
		size_t depth = 0;

		if (!leaf->self.samples)
			continue;
		for (uint32_t at = i; at != NO_NODE_INDEX;
		     at = ((struct flame *)pt_hash_at(&flames, at))->key.parent)
			path[depth++] = at;
		while (depth--) {
			add_name(&line, pt_hash_at(&flames, path[depth]));
			pt_buf_putc(&line, depth ? ';' : ' ');
		}
		/* In samples of average weight, so that the widths are the shares. */
		pt_buf_fixed(&line, fmax(leaf->self.sum / total->sum * (double)total->samples, 1),
			     0);
		fprintf(stream, "%s\n", pt_buf_str(&line));
		line.len = 0;
	}
	err = line.failed ? pt_nomem() : 0;
	pt_buf_free(&line);
	free(path);
	pt_hash_free(&flames);
	return err;
}
