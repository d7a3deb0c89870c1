// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "symbols/names.h"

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

const char *namer_keep(struct namer *n, char *text)
{
	const char *kept = NULL;

	if (text)
		kept = pool_add(&n->objects.reader->machine.strings, text, strlen(text));
	free(text);
	return kept;
}

bool is_mangled(const char *name)
{
	return !strncmp(name, "_Z", 2);
}

const char *demangle(struct namer *n, const char *name)
{
	int status;

	return (is_mangled(name) ? namer_keep(n, cxa_demangle(name, NULL, NULL, &status)) : NULL) ?:
		       name;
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
	code->name.source = n->no_source ? NULL : namer_keep(n, source_line(&at));
	return code->name;
}
