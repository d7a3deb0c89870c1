// SPDX-License-Identifier: GPL-2.0-only
/* From an address in a process to the instruction and the function that it stands for. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "hotspots/profile.h"

#define CACHE_BITS 14
#define WHOLE_OBJECT UINT64_MAX

/* An address means the same for as long as its image gets no further mapping. */
struct site_cache {
	uint64_t address;
	const struct image *image;
	uint32_t nr_maps;
	uint32_t site;
};

struct site_cache *site_cache_new(void)
{
	return zalloc(1 << CACHE_BITS, sizeof(struct site_cache));
}

static size_t maps_so_far(const struct image *image, uint64_t time)
{
	size_t low = 0, high = image->nr_maps;

	if (!high || image->maps[high - 1].time <= time)
		return high;
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (image->maps[middle].time <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static uint32_t add_function(struct profile *p, const struct hot_function *wanted)
{
	struct hot_function *function = table_get(&p->functions, &wanted->key);

	if (!function->path)
		*function = *wanted;
	return pt_hash_index(&p->functions, function);
}

static uint32_t unknown_site(struct profile *p, const char *path, const char *problem,
			     bool in_kernel)
{
	struct hot_function function = { .key = { (uintptr_t)path, WHOLE_OBJECT },
					 .path = path,
					 .problem = problem,
					 .in_kernel = in_kernel };
	struct site *site = table_get(&p->sites, &function.key);

	site->function = add_function(p, &function);
	return pt_hash_index(&p->sites, site);
}

uint32_t guest_site(struct profile *p)
{
	return unknown_site(p, "[guest]", "is a virtual machine", false);
}

static uint32_t located_site(struct profile *p, const struct location *at)
{
	struct site wanted = { .key = { (uintptr_t)at->object, at->address } },
		    *site = table_get(&p->sites, &wanted.key);

	site->object = at->object;
	return pt_hash_index(&p->sites, site);
}

static void read_sampled_kallsyms(struct profile *p, struct object *kernel)
{
	uint64_t *addresses = NULL;
	size_t count = 0;

	for (uint32_t i = 0; i < p->sites.count; i++)
		if (site_at(p, i)->object == kernel)
			*APPEND(addresses, count) = site_at(p, i)->key.address;
	symbols_read_kallsyms_at(kernel, addresses, count);
	kernel->in_kallsyms = false;
	free(addresses);
}

void find_functions(struct profile *p)
{
	for (uint32_t i = 0; i < p->sites.count; i++) {
		struct site *site = site_at(p, i);
		struct object *object = site->object;
		struct symbol bounds;

		if (!object)
			continue;
		if (object->in_kallsyms)
			read_sampled_kallsyms(p, object);
		if (!object_function_bounds(object, site->key.address, &bounds))
			bounds = (struct symbol){ WHOLE_OBJECT };
		site->function = add_function(p, &(struct hot_function){
							 .key = { (uintptr_t)object, bounds.start },
							 .object = object,
							 .symbol = bounds.name,
							 .path = object->path,
							 .in_kernel = object->is_kernel,
						 });
	}
}

static uint32_t kernel_site(struct profile *p, const struct mapping *map, uint64_t address)
{
	const struct image *kernel = &p->tasks.kernel;
	struct location at;

	/* The running kernel lists its modules' symbols among its own. */
	for (size_t i = 0; i < kernel->nr_maps; i++) {
		const struct mapping *text = &kernel->maps[i];

		if (!pt_starts_with(text->name, KERNEL_MAP_PREFIX))
			continue;
		if (!objects_locate(&p->namer.objects, text, address, &at))
			return unknown_site(p, map && map != text ? map->name : KERNEL_MAP_PREFIX,
					    objects_get(&p->namer.objects, text)->problem, true);
		if (!map || map == text || (at.object->in_kallsyms && !at.object->kernel_bias))
			return located_site(p, &at);
		return unknown_site(p, map->name, "is a module, and has no symbols here", true);
	}
	return unknown_site(p, KERNEL_MAP_PREFIX, "hid its addresses (see kernel.kptr_restrict)",
			    true);
}

static bool may_hold_generated_code(const struct mapping *map)
{
	static const char *const names[] = { "//anon", "/memfd:", "/dev/zero", "/anon_hugepage",
					     "/SYSV",  "[anon:",  "[heap]",    "[stack" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (map->name[0] && map->name[1] == names[i][1] &&
		    pt_starts_with(map->name, names[i]))
			return true;
	return false;
}

static uint32_t user_site(struct profile *p, const struct mapping *map, uint32_t pid,
			  uint64_t address)
{
	struct objects *objects = &p->namer.objects;
	struct location at = { .address = address };

	if (!map)
		return unknown_site(p, "[unknown]", "is memory of which the recording has no map",
				    false);
	if (may_hold_generated_code(map)) {
		at.object = objects_get_jit(objects, pid);
		if (!at.object->problem)
			return located_site(p, &at);
		return unknown_site(p, at.object->path, at.object->problem, false);
	}
	if (objects_locate(objects, map, address, &at))
		return located_site(p, &at);
	at.object = objects_get(objects, map);
	return unknown_site(p, map->name, at.object ? at.object->problem : NULL, false);
}

uint32_t find_site(struct profile *p, const struct sample *s, uint64_t address, bool in_kernel)
{
	struct image *image =
		in_kernel ? &p->tasks.kernel : tasks_image(&p->tasks, s->pid, 0, s->time);
	struct site_cache *cached =
		&p->cache[(address ^ (uintptr_t)image << 16) * PT_GOLDEN_RATIO >>
			  (64 - CACHE_BITS)];
	size_t nr_maps = maps_so_far(image, s->time);

	if (cached->address != address || cached->image != image || cached->nr_maps != nr_maps) {
		const struct mapping *map = image_mapping(image, address, s->time);

		*cached = (struct site_cache){ address, image, nr_maps,
					       in_kernel ? kernel_site(p, map, address) :
							   user_site(p, map, s->pid, address) };
	}
	return cached->site;
}

const char *function_name(struct profile *p, uint32_t index)
{
	struct hot_function *function = function_at(p, index);
	char *name;

	if (function->name)
		return function->name;
	if (function->symbol)
		name = format("%s", demangle(&p->namer, function->symbol));
	else if (function->key.start == WHOLE_OBJECT)
		name = format("[unknown]");
	else
		name = format("[unknown at %#" PRIx64 "]", function->key.start);
	/* A debug file's symbols have versions, as in memcpy@@GLIBC_2.14. */
	if (function->symbol && function->object->debug && !strstr(name, "@plt"))
		name[strcspn(name, "@")] = '\0';
	function->name = namer_keep(&p->namer, name);
	return function->name;
}

bool skips_source(const struct profile *p, const struct object *object)
{
	return !p->system_source && is_system_object(object->path) &&
	       !(object->is_kernel && p->namer.objects.vmlinux);
}

size_t site_frames(struct profile *p, uint32_t index, struct frame *frames)
{
	const struct site *site = site_at(p, index);
	size_t count = 1;

	frames[0] = (struct frame){};
	if (site->object && !skips_source(p, site->object))
		count = name_frames(&p->namer,
				    &(struct location){ site->object, site->key.address }, frames);
	frames[count - 1].function = function_name(p, site->function);
	return count;
}
