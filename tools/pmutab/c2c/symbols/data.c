// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/text.h"
#include "c2c/symbols/data.h"

#define MAX_CLUES_TRIED 16
/* Fewer samples than this do not show when their data was in use. */
#define SAMPLES_TO_DATE 8
/* A stray has under one in this many of its line's samples. */
#define STRAY_PART 20

struct known_pointee {
	struct {
		uint64_t space, path;
	} key;
	struct pointee pointee;
	bool sought;
};

/* What is known of one address before its neighbours are asked. */
struct guess {
	struct data_name *name;
	struct pointee pointee;
	/* Memory is used again, so what was seen outside the data's life says nothing about it. */
	struct period life, seen;
	uint64_t samples;
};

void data_namer_init(struct data_namer *d, struct namer *namer)
{
	*d = (struct data_namer){ .pointees = PT_HASH_OF(struct known_pointee) };
	typer_init(&d->typer, namer);
	allocations_read(&d->allocations, namer->objects.reader, namer->tasks);
}

void data_namer_free(struct data_namer *d)
{
	typer_free(&d->typer);
	allocations_free(&d->allocations);
	pt_hash_free(&d->pointees);
	pt_arena_free(&d->arena);
}

static const struct mapping *kernel_text(const struct image *kernel)
{
	for (size_t i = 0; i < kernel->nr_maps; i++)
		if (pt_starts_with(kernel->maps[i].name, KERNEL_MAP_PREFIX))
			return &kernel->maps[i];
	return NULL;
}

static bool locate_data(struct namer *n, uint32_t pid, uint64_t addr, uint64_t time,
			struct location *at)
{
	struct image *image = tasks_image(n->tasks, pid, addr, time);
	const struct mapping *code, *data;

	if (image == &n->tasks->kernel)
		return objects_locate(&n->objects, kernel_text(image), addr, at);
	code = image_code_below(image, addr, time);
	data = image_mapping(image, addr, time);
	/* Something else may have been mapped where an unloaded library was. */
	if (!code || image_mapping(image, code->start, time) != code ||
	    (data && mapping_is_file(data) && data->name != code->name))
		return false;
	return objects_locate(&n->objects, code, addr, at) &&
	       object_contains(at->object, at->address);
}

const struct level *element_of(const struct data_name *name)
{
	for (size_t i = name->nr_levels; i--;)
		if (name->levels[i].is_element && name->levels[i].is_own)
			return &name->levels[i];
	if (name->nr_levels && !name->variable && name->levels->is_own &&
	    !name->levels[name->nr_levels - 1].is_element)
		return name->levels;
	for (size_t i = name->nr_levels; i--;)
		if (name->levels[i].is_element)
			return &name->levels[i];
	return NULL;
}

/* Sets the member from the path's text after @skipped, and keeps the levels from @first on. */
static void take_path(struct data_namer *d, struct data_name *name, struct member_path *path,
		      size_t skipped, size_t first)
{
	struct namer *n = d->typer.namer;
	const struct level *element;
	struct level *levels;
	const char *type;

	name->member = namer_keep(n, format("%s%s", name->whole, path->text + skipped));
	name->size = path->size;
	name->nr_levels = path->nr_levels - first;
	levels = must(pt_alloc(&d->arena, name->nr_levels + 1, sizeof(*levels)));
	name->levels = memcpy(levels, path->levels + first, name->nr_levels * sizeof(*levels));
	element = element_of(name);
	type = element && element->is_own ? type_name(name->object, (Dwarf_Die *)&element->type) :
					    NULL;
	if (type)
		name->element_member =
			namer_keep(n, format("%s%s", type, path->text + element->text_before));
	else if (element && element->text_before > skipped)
		name->element_member = namer_keep(
			n, format("%s%.*s[]%s", name->whole,
				  (int)((char *)memrchr(path->text, '[', element->text_before) -
					path->text - skipped),
				  path->text + skipped, path->text + element->text_before));
	free(path->text);
}

static bool name_static(struct data_namer *d, const struct clue *clue, struct data_name *name)
{
	struct namer *n = d->typer.namer;
	const struct symbol *symbol = NULL;
	struct member_path path;
	Dwarf_Die *variable, type;
	struct location at;
	uint64_t offset;

	if (locate_data(n, clue->path.pid, clue->addr, clue->path.time, &at))
		symbol = symbols_find(&at.object->data, at.address);
	if (!symbol)
		return false;
	offset = at.address - symbol->start;
	variable = find_variable(at.object, symbol);
	/* DWARF has "count" where the symbol is "count.0", but in C++ it lacks the scope. */
	name->variable = variable && !is_mangled(symbol->name) ? dwarf_diename(variable) : NULL;
	if (!name->variable)
		name->variable = demangle(n, symbol->name);
	name->whole = name->variable;
	name->start = clue->addr - offset;
	name->object = at.object;
	if (!variable || !type_of(at.object, variable, &type)) {
		name->member = offset ? namer_keep(n, format("%s+%#" PRIx64, name->whole, offset)) :
					name->whole;
		return true;
	}
	name->type = type_name(at.object, &type);
	name->language = language_of(&type);
	follow_members(at.object, &type, offset, false, &path);
	take_path(d, name, &path, 0, 0);
	return true;
}

/* With no struct of the user's around it, the data goes by its pointer: "counts[1]". */
static const char *pointer_name(struct namer *n, const struct pointee *p, const char *type)
{
	const struct target *t = &p->target;
	const char *owner = t->owner ?: "", *dot = t->owner ? "." : "";

	if (!t->name)
		return type;
	if (t->is_variable)
		return t->name;
	if (p->indexed)
		return namer_keep(n, format("%s%s%s[]", owner, dot, t->name));
	if (p->element || (t->may_be_array && !p->offset))
		return namer_keep(n,
				  format("%s%s%s[%" PRId64 "]", owner, dot, t->name, p->element));
	return namer_keep(n, format("%s%s%s", owner, dot, t->name));
}

/* The first of the user's structs that has a name, from this level on, or else the last before. */
static const struct level *named_level(struct object *object, struct member_path *path, size_t from)
{
	const struct level *found = NULL;

	for (size_t i = 0; i < path->nr_levels && !(found && found >= path->levels + from); i++)
		if (path->levels[i].is_own && type_name(object, &path->levels[i].type))
			found = &path->levels[i];
	return found;
}

static void name_by_type(struct data_namer *d, struct pointee p, struct data_name *name)
{
	const struct level *root;
	struct member_path path;
	size_t known = 0;

	name->object = p.object;
	name->language = language_of(&p.target.type);
	follow_members(p.object, &p.target.type, p.offset, p.indexed, &path);
	/* Where an index is unknown, so are the places of all that lies around its array. */
	for (size_t i = 0; i < path.nr_levels && p.indexed; i++)
		if (path.levels[i].is_element)
			known = i;
	root = named_level(p.object, &path, known);
	name->type = type_name(p.object, root ? (Dwarf_Die *)&root->type : &p.target.type);
	name->whole = root ? name->type : pointer_name(d->typer.namer, &p, name->type);
	if (!name->whole) {
		free(path.text);
		return;
	}
	if (root && root >= path.levels + known) {
		known = root - path.levels;
		name->start = level_start(name, root);
	}
	if (!path.nr_levels && p.target.name) {
		path.levels[path.nr_levels++] =
			(struct level){ p.target.type, p.offset, p.size, .is_element = true };
		name->start = name->addr - p.offset;
		name->element_member = pointer_name(
			d->typer.namer, &(struct pointee){ .target = p.target, .indexed = true },
			name->type);
	}
	take_path(d, name, &path, root ? root->text_before : 0, known);
	if (name->language == LANGUAGE_GO && root)
		name->site =
			go_allocation_site(&d->allocations, &d->typer, p.object, &p.target.type);
}

static struct pointee pointee_of(struct data_namer *d, const struct call_path *path, uint32_t space)
{
	struct known_pointee wanted = { .key = { space, (uintptr_t)path->addresses } };
	struct known_pointee *known = table_get(&d->pointees, &wanted.key);

	if (!known->sought)
		type_access(&d->typer, path, &known->pointee);
	known->sought = true;
	return known->pointee;
}

/* An allocation of just one such value gives away the index. Any other must at least hold it. */
static bool fit_allocation(struct pointee *p, const struct data_name *name)
{
	const struct allocation *a = name->allocation;
	uint64_t into = a ? name->addr - a->start : 0;

	if (!a || !p->object)
		return p->object && !p->ambiguous;
	if (p->ambiguous) {
		p->ambiguous = false;
		p->offset = into % p->size;
		return a->size % p->size == 0;
	}
	if (p->indexed && p->size == a->size) {
		p->indexed = false;
		p->offset = into;
	}
	return p->indexed || (p->offset <= into && p->size <= a->size - (into - p->offset));
}

static struct period life_of(const struct allocation *allocation, const struct clue *busiest)
{
	if (allocation)
		return allocation_life(allocation);
	return busiest->samples >= SAMPLES_TO_DATE ? busiest->sampled :
						     (struct period){ 0, UINT64_MAX };
}

/* The clues are of one address, the busiest first. */
static void make_guess(struct data_namer *d, const struct clue *clues, size_t count,
		       struct guess *guess)
{
	struct namer *n = d->typer.namer;
	const struct call_path *path = &clues->path;
	uint32_t space = tasks_image(n->tasks, path->pid, clues->addr, path->time)->space;
	struct data_name *name = guess->name;
	const struct allocation *allocation;
	struct pointee other = {};
	size_t tried = 0;

	allocation = allocation_at(&d->allocations, space, clues->addr, clues->sampled);
	name->allocation = allocation;
	guess->life = life_of(allocation, clues);
	guess->seen = clues->sampled;
	for (const struct clue *clue = clues; clue < clues + count; clue++) {
		struct pointee p;

		if (!periods_meet(clue->sampled, guess->life))
			continue;
		guess->samples += clue->samples;
		guess->seen.from = MIN(guess->seen.from, clue->sampled.from);
		guess->seen.until = MAX(guess->seen.until, clue->sampled.until);
		if (tried++ >= MAX_CLUES_TRIED)
			continue;
		p = pointee_of(d, &clue->path, space);
		if (fit_allocation(&p, name))
			keep_better(&guess->pointee, &p);
	}
	if (!allocation)
		return;
	name->site = allocation_site(n, allocation);
	type_result(&d->typer, &allocation->path, allocation->size, name->addr - allocation->start,
		    &other);
	keep_better(&guess->pointee, &other);
}

/* One access may go through a pointer to a member, and its neighbour through one to the struct. */
static void ask_neighbours(struct guess *guess, const struct guess *all, size_t count)
{
	for (const struct guess *other = all; other < all + count; other++) {
		const struct pointee *p = &other->pointee;
		uint64_t offset = guess->name->addr - other->name->addr + p->offset;

		if (p->has_own_type && !p->indexed && offset < p->size &&
		    other->name->allocation == guess->name->allocation &&
		    periods_meet(other->seen, guess->life))
			consider_pointee(p->object, &p->target, (int64_t)offset, false,
					 &guess->pointee);
	}
}

static void mark_strays(const struct guess *all, size_t count)
{
	const struct guess *busiest = all;
	uint64_t samples = 0;

	for (const struct guess *guess = all; guess < all + count; guess++) {
		samples += guess->samples;
		if (guess->samples > busiest->samples)
			busiest = guess;
	}
	for (const struct guess *guess = all; guess < all + count; guess++)
		guess->name->is_stray = guess->samples * STRAY_PART < samples &&
					!periods_meet(guess->seen, busiest->life);
}

static int compare_clues(const void *left, const void *right)
{
	const struct clue *a = left, *b = right;

	if (a->addr != b->addr)
		return COMPARE(a->addr, b->addr);
	return COMPARE(b->samples, a->samples) ?: COMPARE(a->name, b->name);
}

void name_data(struct data_namer *d, struct clue *clues, size_t count)
{
	struct guess *guesses = zalloc(count, sizeof(*guesses));
	size_t nr_guesses = 0;

	sort(clues, count, sizeof(*clues), compare_clues);
	for (size_t first = 0, end = 0; first < count; first = end) {
		struct data_name *name = must(pt_alloc(&d->arena, 1, sizeof(*name)));

		*name = (struct data_name){ .addr = clues[first].addr };
		while (end < count && clues[end].addr == name->addr)
			*clues[end++].name = name;
		if (name_static(d, &clues[first], name))
			continue;
		guesses[nr_guesses].name = name;
		make_guess(d, clues + first, end - first, &guesses[nr_guesses++]);
	}
	mark_strays(guesses, nr_guesses);
	for (size_t i = 0; i < nr_guesses; i++) {
		ask_neighbours(&guesses[i], guesses, nr_guesses);
		if (guesses[i].pointee.object)
			name_by_type(d, guesses[i].pointee, guesses[i].name);
	}
	free(guesses);
}
