// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "c2c/recording.h"
#include "c2c/symbols/allocations.h"

#define MAX_FRAMES 64
#define DW_AT_go_runtime_type 0x2904
/* The instructions from the loading of a type's descriptor to the allocator's call. */
#define MAX_TO_CALL 8

struct go_site {
	uint64_t key; /* where the type's DIE is in memory */
	const char *site;
	bool sought;
};

static int compare_allocations(const void *left, const void *right)
{
	const struct allocation *a = left, *b = right;

	return COMPARE(a->space, b->space) ?: COMPARE(a->start, b->start);
}

static bool read_allocation(struct cursor *c, struct tasks *tasks, struct allocation *a)
{
	uint64_t *frames;

	*a = (struct allocation){ .start = take_u64(c) };
	a->size = take_u64(c);
	a->path.time = take_u64(c);
	a->freed = take_u64(c);
	a->path.pid = take_u32(c);
	a->path.count = take_u32(c);
	if (c->overrun || a->path.count > MAX_FRAMES || a->size > UINT64_MAX - a->start)
		return false;
	frames = zalloc(a->path.count, sizeof(*frames));
	for (size_t i = 0; i < a->path.count; i++)
		frames[i] = take_u64(c);
	a->path.addresses = frames;
	a->space = tasks_image(tasks, a->path.pid, 0, a->path.time)->space;
	return true;
}

void allocations_read(struct allocations *a, const struct reader *reader, struct tasks *tasks)
{
	struct cursor c = reader->machine.allocations;
	struct allocation one;

	*a = (struct allocations){ .go_sites = PT_HASH_OF(struct go_site) };
	if (take_u64(&c) != ALLOCATIONS_MAGIC)
		return;
	while (c.left && read_allocation(&c, tasks, &one))
		*APPEND(a->list, a->count) = one;
	sort(a->list, a->count, sizeof(*a->list), compare_allocations);
	for (size_t i = 0; i < a->count; i++) {
		struct allocation *at = &a->list[i];

		at->reach = MAX(at->start + at->size,
				i && at[-1].space == at->space ? at[-1].reach : 0);
	}
}

void allocations_free(struct allocations *a)
{
	for (size_t i = 0; i < a->count; i++)
		free((void *)a->list[i].path.addresses);
	free(a->list);
	pt_hash_free(&a->go_sites);
}

/* A short life between the first and the last sample may have had none of them, and counts as 0. */
static uint64_t time_alive(const struct allocation *a, struct period sampled)
{
	struct period life = allocation_life(a);
	uint64_t time;

	if (a->freed <= life.from || !periods_meet(life, sampled))
		return 0;
	time = MIN(life.until, sampled.until) - MAX(life.from, sampled.from) + 1;
	if (life.from > sampled.from && life.until < sampled.until &&
	    time <= (sampled.until - sampled.from) / 2)
		return 0;
	return time;
}

const struct allocation *allocation_at(const struct allocations *a, uint32_t space, uint64_t addr,
				       struct period sampled)
{
	const struct allocation wanted = { .space = space, .start = addr }, *found = NULL;
	size_t low = 0, high = a->count;
	uint64_t longest = 0;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compare_allocations(&a->list[middle], &wanted) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	while (low-- && a->list[low].space == space && a->list[low].reach > addr) {
		const struct allocation *at = &a->list[low];
		uint64_t time = addr - at->start < at->size ? time_alive(at, sampled) : 0;

		/* None can do better than the whole period. */
		if (time > sampled.until - sampled.from)
			return at;
		if (time > longest) {
			longest = time;
			found = at;
		}
	}
	return found;
}

const char *allocation_site(struct namer *n, const struct allocation *allocation)
{
	const struct call_path *path = &allocation->path;
	const char *function = NULL;

	for (size_t i = 0; i < path->count; i++) {
		struct code_name code = name_code(n, path->pid, path->addresses[i] - 1, path->time);

		if (!code.in_library)
			return code.source;
		if (!function && code.object && !is_system_object(code.object))
			function = code.function;
	}
	return function;
}

static bool calls_allocator(struct typer *t, const struct location *at, struct location *call)
{
	const struct function *f = function_at(&t->functions, at);
	const struct instruction *insn = f ? instruction_at(f, at->address) : NULL;

	for (int i = 0; insn && i < MAX_TO_CALL && insn + i < f->instructions + f->count; i++) {
		const struct symbol *callee;

		if (!insn[i].calls)
			continue;
		callee = symbols_find(&at->object->functions, insn[i].call_target);
		*call = (struct location){ at->object, insn[i].address };
		return callee && mnemonic_is(callee->name, "runtime.newobject runtime.makeslice "
							   "runtime.growslice");
	}
	return false;
}

/* Adds the sites in one function, and returns false once there are two. Only x86-64 is known. */
static bool find_go_sites(struct typer *t, struct object *object, const struct symbol *function,
			  uint64_t descriptor, const char **site)
{
	static const uint8_t lea_to_rax[] = { 0x48, 0x8d, 0x05 };
	const size_t length = sizeof(lea_to_rax) + sizeof(int32_t);
	size_t size = 0;
	const uint8_t *code = object_bytes(object, function->start, &size);

	for (size_t i = 0; code && i + length <= MIN(size, function->size); i++) {
		struct location at = { object, function->start + i }, call;
		struct frame frames[MAX_INLINED];
		const char *line;
		int32_t distance;

		memcpy(&distance, code + i + sizeof(lea_to_rax), sizeof(distance));
		if (at.address + length + distance != descriptor ||
		    memcmp(code + i, lea_to_rax, sizeof(lea_to_rax)) != 0 ||
		    !calls_allocator(t, &at, &call))
			continue;
		line = name_line(t->namer, own_frame(frames, name_frames(t->namer, &call, frames)));
		if (*site && *site != line)
			return false;
		*site = line;
	}
	return true;
}

const char *go_allocation_site(struct allocations *a, struct typer *t, struct object *object,
			       Dwarf_Die *type)
{
	uint64_t key = (uintptr_t)type->addr;
	struct go_site *known = table_get(&a->go_sites, &key);
	Dwarf_Attribute attribute;
	Dwarf_Addr descriptor;
	GElf_Shdr header;

	if (known->sought || !object->binary ||
	    dwarf_formaddr(dwarf_attr(type, DW_AT_go_runtime_type, &attribute), &descriptor))
		return known->site;
	known->sought = true;
	/* It is an address or, in most versions, an offset into the read-only data. */
	if (find_section(object->binary, ".rodata", &header) && descriptor < header.sh_addr)
		descriptor += header.sh_addr;
	for (size_t i = 0; i < object->functions.count; i++) {
		if (!find_go_sites(t, object, &object->functions.list[i], descriptor,
				   &known->site)) {
			known->site = NULL;
			break;
		}
	}
	return known->site;
}
