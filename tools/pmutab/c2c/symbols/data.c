// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "c2c/symbols/data.h"

static void free_types(void *extra)
{
	struct types *types = extra;

	free(types->variables);
	table_free(&types->declarations);
	table_free(&types->definitions);
	free(types);
}

struct types *types_of(struct object *object)
{
	if (!object->extra) {
		object->extra = zalloc(1, sizeof(struct types));
		object->free_extra = free_types;
	}
	return object->extra;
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

struct data_name name_data(struct namer *n, uint32_t pid, uint64_t addr, uint64_t time)
{
	struct data_name name = {};
	const struct symbol *symbol;
	struct location at;
	uint64_t offset;
	char *path;

	if (!locate_data(n, pid, addr, time, &at))
		return name;
	symbol = symbols_find(&at.object->data, at.address);
	if (!symbol)
		return name;
	offset = at.address - symbol->start;

	/* DWARF has "count" where the symbol is "count.0", but in C++ it lacks the scope. */
	path = member_path(at.object, symbol, offset, &name.variable, &name.size);
	if (!name.variable || is_mangled(symbol->name))
		name.variable = demangle(n, symbol->name);
	if (path)
		name.member = namer_keep(n, format("%s%s", name.variable, path));
	else if (offset)
		name.member = namer_keep(n, format("%s+%#" PRIx64, name.variable, offset));
	else
		name.member = name.variable;
	free(path);
	return name;
}
