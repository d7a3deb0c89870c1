// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "base/text.h"
#include "explain/blame.h"

#define X86_CALL 0xe8
#define ARM64_BL 0x25

/* What a symbol's name says. Many stacks share a symbol, and matching it is slow. */
struct meaning {
	uint64_t key;
	bool known;
	enum cause_id running, blocked, entry;
};

struct blamed_site {
	uint64_t key;
	double weight;
	const char *callee;
};

struct blamed_line {
	uint64_t key;
	double weight;
	struct blamed_site heaviest;
};

void blamer_init(struct blamer *b, struct profile *p)
{
	*b = (struct blamer){ p, PT_HASH_OF(struct meaning) };
}

void blamer_free(struct blamer *b)
{
	pt_hash_free(&b->symbols);
}

static struct meaning meaning_of(struct blamer *b, const char *symbol)
{
	struct meaning *m = table_get(&b->symbols, &(uint64_t){ (uintptr_t)symbol });

	if (symbol && !m->known)
		*m = (struct meaning){ m->key, true, cause_of_running(symbol),
				       cause_of_blocking(symbol), cause_of_kernel_entry(symbol) };
	return *m;
}

/* The C library of a static program, and the templates of C++ and Rust, are in the program. */
static bool is_library(struct blamer *b, const struct site *site)
{
	static const char *const prefixes[] = { "_IO_",	   "_int_",    "_ZNSt",
						"_ZNKSt",  "_ZSt",     "_ZN9__gnu_cxx",
						"_ZN3std", "_ZN4core", "_ZN5alloc" };
	const struct hot_function *function = function_at(b->profile, site->function);
	const char *symbol = function->symbol ?: "";
	struct meaning meaning = meaning_of(b, function->symbol);
	Dwarf_Die unit;

	if (is_system_object(function->path) || meaning.running || strstr(symbol, "@plt"))
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (pt_starts_with(symbol, prefixes[i]))
			return true;
	/* Programs have such names too, as gfortran's "__module_MOD_name", but with their source. */
	return (meaning.blocked || (pt_starts_with(symbol, "__") && !strstr(symbol, "_MOD_"))) &&
	       !source_unit(&(struct location){ site->object, site->key.address }, &unit);
}

/*
 * The function that a call instruction names. Without debug files, the routine that really does
 * the work of memcpy() and the like has no name. A caller's site is the call's last byte.
 */
static const char *called_symbol(const struct site *site)
{
	uint64_t next = site->key.address + 1, target;
	const struct symbol *symbol;
	struct cursor code = {};
	GElf_Ehdr header;
	uint32_t word;
	bool is_call;

	if (!site->object || !gelf_getehdr(site->object->binary, &header))
		return NULL;
	code.at = object_bytes(site->object, next - 5, &code.left);
	if (!code.at)
		return NULL;
	is_call = *code.at == X86_CALL;
	take(&code, 1);
	word = take_u32(&code);
	if (header.e_machine == EM_X86_64 && is_call)
		target = next + (int32_t)word;
	else if (header.e_machine == EM_AARCH64 && word >> 26 == ARM64_BL)
		target = next - 4 + (int32_t)(word << 6) / 16;
	else
		return NULL;
	symbol = symbols_find(&site->object->functions, target);
	return symbol ? symbol->name : NULL;
}

/* Frames come innermost first, and an outer one knows better why the work is done. */
static void add_frame(struct blame *blame, struct meaning meaning)
{
	if (meaning.running && blame->running != PAGE_FAULTS && blame->running != LOCK_CONTENTION)
		blame->running = meaning.running;
	if (meaning.blocked && blame->blocked != LOCK_CONTENTION)
		blame->blocked = meaning.blocked;
}

struct blame blame_node(struct blamer *b, uint32_t index)
{
	struct profile *p = b->profile;
	const struct node *leaf = node_at(p, index);
	struct blame blame = { .site = leaf->item };
	const char *outermost = NULL;
	bool in_program = false;

	for (const struct node *node = leaf; !is_root(node); node = node_at(p, node->parent)) {
		const struct site *site = site_at(p, node->item);
		const struct hot_function *function = function_at(p, site->function);
		struct meaning meaning = meaning_of(b, function->symbol);

		if (function->in_kernel) {
			blame.in_kernel = true;
			blame.running = meaning.entry ?: blame.running;
			blame.blocked = blame.blocked ?: meaning.blocked;
		} else if (is_library(b, site)) {
			/* If the stack never reaches the program, its innermost template will do. */
			if (!blame.in_library || (!in_program && !is_system_object(function->path)))
				blame.site = node->item;
			in_program |= !is_system_object(function->path) && !meaning.running &&
				      !meaning.blocked;
			blame.in_library = true;
			outermost = function->symbol;
			add_frame(&blame, meaning);
		} else {
			blame.site = node->item;
			if (blame.in_library) {
				blame.callee = called_symbol(site) ?: outermost;
				add_frame(&blame, meaning_of(b, blame.callee));
			}
			break;
		}
	}
	blame.blocked = blame.blocked ?: WAITING;
	return blame;
}

void culprits_add(struct culprits *c, const struct blame *blame, double weight)
{
	struct blamed_site *site;

	if (!c->sites.entry_size)
		c->sites = PT_HASH_OF(struct blamed_site);
	site = table_get(&c->sites, &(uint64_t){ blame->site });
	site->weight += weight;
	site->callee = site->callee ?: blame->callee;
	c->total += weight;
}

const char *function_label(struct profile *p, uint32_t index)
{
	const struct hot_function *function = function_at(p, index);
	const char *name = function_name(p, index);

	return function->symbol ?
		       name :
		       namer_keep(&p->namer, format("%s %s", base_name(function->path), name));
}

static const char *plain_name(struct profile *p, const char *symbol)
{
	const char *name = demangle(&p->namer, symbol);

	return namer_keep(&p->namer, format("%.*s", (int)strcspn(name, "@<("), name));
}

static const char *line_of(struct profile *p, uint32_t site)
{
	struct frame frames[MAX_INLINED];

	return name_line(&p->namer, own_frame(frames, site_frames(p, site, frames)));
}

/* A line may have many instructions. This gives the heaviest of them. */
static struct blamed_site heaviest_line(struct culprits *c, struct profile *p, uint32_t function)
{
	struct pt_hash lines = PT_HASH_OF(struct blamed_line);
	struct blamed_line best = {};

	for (size_t i = 0; i < c->sites.count; i++) {
		const struct blamed_site *site = pt_hash_at(&c->sites, i);
		struct blamed_line *line;

		if (site_at(p, site->key)->function != function)
			continue;
		line = table_get(&lines, &(uint64_t){ (uintptr_t)line_of(p, site->key) });
		line->weight += site->weight;
		if (site->weight > line->heaviest.weight)
			line->heaviest = *site;
		if (line->weight > best.weight)
			best = *line;
	}
	pt_hash_free(&lines);
	return best.heaviest;
}

struct culprit culprits_finish(struct culprits *c, struct profile *p)
{
	double *weights = zalloc(p->functions.count, sizeof(*weights));
	struct culprit culprit = {};
	struct blamed_site best;
	uint32_t function = 0;

	for (size_t i = 0; i < c->sites.count; i++) {
		const struct blamed_site *site = pt_hash_at(&c->sites, i);
		uint32_t here = site_at(p, site->key)->function;

		weights[here] += site->weight;
		if (weights[here] > weights[function])
			function = here;
	}
	best = heaviest_line(c, p, function);
	if (best.weight > 0)
		culprit = (struct culprit){
			.function = function_label(p, function),
			.source = line_of(p, best.key),
			.callee = best.callee ? plain_name(p, best.callee) : NULL,
			.part = weights[function] / c->total,
		};
	free(weights);
	pt_hash_free(&c->sites);
	return culprit;
}
