// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds a function's innermost loops. Compilers move blocks about, so a backward branch need
 * not close a loop, and a loop need not be contiguous: loops come from the flow graph. A loop
 * is the instructions that lead from a header back to it.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "base/base.h"
#include "disassemble.h"
#include "innermost.h"

struct node;

struct edge {
	struct node *from;
	struct node *to; /* NULL if there is no such way out */
	struct edge *next_inward; /* of those with the same end */
};

struct node {
	const struct listing_line *line;
	struct edge exits[2];
	struct edge *inward;

	/* A depth-first search numbers the nodes; those below this one come before @beyond. */
	size_t number;
	size_t beyond;
	struct node *parent;
	struct node *earlier; /* in that search */

	struct node *header; /* of a loop that holds this node */
	struct node *next; /* in the list of work, and later in its loop */
	struct node *first; /* of a header's loop, by address */
	bool heads_innermost;
};

static int compare_address(const void *key, const void *element)
{
	uint64_t a = *(const uint64_t *)key, b = ((const struct listing_line *)element)->address;

	return (a > b) - (a < b);
}

static void connect(struct edge *edge, struct node *from, struct node *to)
{
	*edge = (struct edge){ from, to, to->inward };
	to->inward = edge;
}

static void build_graph(const struct listing *listing, struct node *nodes)
{
	for (size_t i = 0; i < listing->count; i++) {
		const struct listing_line *line = &listing->lines[i], *target = NULL;

		nodes[i].line = line;
		if (line->flow != FLOW_JUMP && line->flow != FLOW_AWAY && i + 1 < listing->count)
			connect(&nodes[i].exits[0], &nodes[i], &nodes[i + 1]);
		if (line->flow == FLOW_JUMP || line->flow == FLOW_BRANCH)
			target = bsearch(&line->target, listing->lines, listing->count,
					 sizeof(*line), compare_address);
		/* In an arm64 object, a branch that the linker has yet to aim goes to itself. */
		if (target && target != line)
			connect(&nodes[i].exits[1], &nodes[i], &nodes[target - listing->lines]);
	}
}

static struct node *unreached_exit(const struct node *node)
{
	for (int i = 0; i < 2; i++)
		if (node->exits[i].to && !node->exits[i].to->number)
			return node->exits[i].to;
	return NULL;
}

/* @latest is the node numbered last, before and after. */
static void search_from(struct node *node, struct node **latest)
{
	while (node) {
		struct node *child;

		if (!node->number) {
			node->number = *latest ? (*latest)->number + 1 : 1;
			node->earlier = *latest;
			*latest = node;
		}
		child = unreached_exit(node);
		if (child)
			child->parent = node;
		else
			node->beyond = (*latest)->number + 1;
		node = child ?: node->parent;
	}
}

/* Walks back from @header through what lies below it. Inner loops were claimed before. */
static void claim_loop(struct node *header)
{
	bool closed = false, nested = false;
	struct node *work = header;

	header->next = NULL;
	while (work) {
		const struct edge *edge = work->inward;

		for (work = work->next; edge; edge = edge->next_inward) {
			struct node *node = edge->from;

			if (node->number <= header->number || node->number >= header->beyond)
				continue;
			closed = true;
			nested |= node->header && node->header != header;
			if (!node->header) {
				node->header = header;
				node->next = work;
				work = node;
			}
		}
	}
	if (closed)
		header->header = header;
	header->heads_innermost = closed && !nested;
}

static void find_loops(struct node *nodes, size_t count)
{
	struct node *latest = NULL;

	/* Only a jump table leads to some nodes. */
	for (size_t i = 0; i < count; i++)
		if (!nodes[i].number)
			search_from(&nodes[i], &latest);
	for (; latest; latest = latest->earlier)
		claim_loop(latest);
	for (size_t i = count; i--;) {
		struct node *header = nodes[i].header;

		if (header) {
			nodes[i].next = header->first;
			header->first = &nodes[i];
		}
	}
}

int loop_write(const struct function *function, const struct loop_lines *loop, void *source)
{
	struct pt_strbuf *out = source;

	pt_buf_puts(out, "# LLVM-MCA-BEGIN ");
	/* Nothing in a symbol's name may end the comment. */
	for (const char *c = function->name; *c; c++)
		pt_buf_putc(out, *c == '\n' || *c == '\r' ? '?' : *c);
	pt_buf_printf(out, "+0x%" PRIx64 "\n", loop->lines->address - function->address);
	for (size_t i = 0; i < loop->count; i++) {
		if (!loop->lines[i].text)
			return listing_fail_undecoded(function, loop->lines[i].address);
		pt_buf_printf(out, "%s\n", loop->lines[i].text);
	}
	pt_buf_puts(out, "# LLVM-MCA-END\n");
	return out->failed ? pt_nomem() : 0;
}

static bool starts_innermost(const struct node *node)
{
	return node->header && node->header->heads_innermost && node->header->first == node;
}

int innermost_visit(const struct function *function,
		    int (*visit)(const struct function *function, const struct loop_lines *loop,
				 void *data),
		    void *data)
{
	struct loop_lines loop = {};
	struct node *nodes = NULL;
	struct listing listing;
	int err = disassemble(function, &listing);

	if (!err) {
		nodes = calloc(listing.count, sizeof(*nodes));
		loop.lines = calloc(listing.count, sizeof(*loop.lines));
		err = nodes && loop.lines ? 0 : pt_nomem();
	}
	if (!err) {
		build_graph(&listing, nodes);
		find_loops(nodes, listing.count);
	}
	for (size_t i = 0; i < listing.count && !err; i++) {
		if (!starts_innermost(&nodes[i]))
			continue;
		loop.count = 0;
		for (const struct node *node = &nodes[i]; node; node = node->next)
			loop.lines[loop.count++] = *node->line;
		err = visit(function, &loop, data);
	}
	free(loop.lines);
	free(nodes);
	listing_release(&listing);
	return err;
}

int innermost_loops(const struct function *function, struct pt_strbuf *source)
{
	int err = innermost_visit(function, loop_write, source);

	return err || source->len ? err : pt_fail(-ENOENT, "'%s' has no loop", function->name);
}
