// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "c2c/symbols/names.h"

/* From the C++ runtime, which has no C header. */
char *cxa_demangle(const char *name, char *buffer, size_t *size,
		   int *status) __asm__("__cxa_demangle");

struct named_code {
	struct {
		uint64_t object, address;
	} key;
	struct code_name name;
};

void namer_init(struct namer *n, struct reader *reader, struct tasks *tasks)
{
	*n = (struct namer){ .tasks = tasks, .code = TABLE_OF(struct named_code) };
	objects_init(&n->objects, reader);
}

void namer_free(struct namer *n)
{
	objects_free(&n->objects);
	table_free(&n->code);
}

/* Consumes the text. */
static const char *keep(struct namer *n, char *text)
{
	const char *kept = NULL;

	if (text)
		kept = pool_add(&n->objects.reader->machine.strings, text, strlen(text));
	free(text);
	return kept;
}

static bool is_mangled(const char *name)
{
	return !strncmp(name, "_Z", 2);
}

static const char *demangle(struct namer *n, const char *name)
{
	int status;

	return (is_mangled(name) ? keep(n, cxa_demangle(name, NULL, NULL, &status)) : NULL) ?: name;
}

struct code_name name_code(struct namer *n, uint32_t pid, uint64_t ip, uint64_t time)
{
	const struct mapping *map = image_mapping(tasks_image(n->tasks, pid, ip, time), ip, time);
	struct named_code wanted, *code;
	const struct symbol *function;
	struct location at;

	if (!objects_locate(&n->objects, map, ip, &at))
		return (struct code_name){ .object = map ? map->name : NULL };
	wanted = (struct named_code){ .key = { (uintptr_t)at.object, at.address } };
	code = table_get(&n->code, &wanted.key);
	if (code->name.object)
		return code->name;

	function = symbols_find(&at.object->functions, at.address);
	code->name.object = at.object->path;
	code->name.function = function ? demangle(n, function->name) : NULL;
	code->name.source = n->no_source ? NULL : keep(n, source_line(&at));
	return code->name;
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
		name.member = keep(n, format("%s%s", name.variable, path));
	else if (offset)
		name.member = keep(n, format("%s+%#" PRIx64, name.variable, offset));
	else
		name.member = name.variable;
	free(path);
	return name;
}
