// SPDX-License-Identifier: GPL-2.0-only
#include <libiberty/demangle.h>
#include <stdlib.h>

#include "base/text.h"
#include "symbols/names.h"

struct named_code {
	struct {
		uint64_t object, address;
	} key;
	struct code_name name;
};

void namer_init(struct namer *n, struct reader *reader, struct tasks *tasks)
{
	*n = (struct namer){ .tasks = tasks, .code = PT_HASH_OF(struct named_code) };
	objects_init(&n->objects, reader);
}

void namer_free(struct namer *n)
{
	objects_free(&n->objects);
	pt_hash_free(&n->code);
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
	return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

/* A version or "@plt" may follow the mangled part. */
const char *demangle(struct namer *n, const char *name)
{
	char *stem, *plain, *whole;

	if (!is_mangled(name))
		return name;
	stem = must(strndup(name, strcspn(name, "@")));
	plain = cplus_demangle(stem, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI);
	whole = plain ? format("%s%s", plain, name + strlen(stem)) : NULL;
	free(plain);
	free(stem);
	return namer_keep(n, whole) ?: name;
}

bool is_system_object(const char *path)
{
	static const char *const places[] = { "[", "/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/" };

	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		if (pt_starts_with(path, places[i]))
			return path[0] == '[' || strstr(base_name(path), ".so");
	return false;
}

bool is_libc(const char *path)
{
	const char *name = path ? base_name(path) : "";

	return pt_starts_with(name, "libc.so") || pt_starts_with(name, "libpthread") ||
	       pt_starts_with(name, "ld-musl");
}

size_t name_frames(struct namer *n, const struct location *at, struct frame *frames)
{
	const struct symbol *symbol = symbols_find(&at->object->functions, at->address);
	size_t count = n->no_source ? 0 : source_frames(at, frames);

	if (!count)
		frames[count++] = (struct frame){};
	frames[count - 1].function = symbol ? symbol->name : NULL;
	for (size_t i = 0; i < count; i++)
		if (frames[i].function)
			frames[i].function = demangle(n, frames[i].function);
	return count;
}

const char *name_line(struct namer *n, const struct frame *frame)
{
	return frame->file ? namer_keep(n, format("%s:%u", base_name(frame->file), frame->line)) :
			     NULL;
}

struct code_name name_code(struct namer *n, uint32_t pid, uint64_t ip, uint64_t time)
{
	const struct mapping *map = image_mapping(tasks_image(n->tasks, pid, ip, time), ip, time);
	struct named_code wanted, *code;
	struct frame frames[MAX_INLINED];
	struct location at;
	size_t count;

	if (!objects_locate(&n->objects, map, ip, &at))
		return (struct code_name){ .object = map ? map->name : NULL, .in_library = true };
	wanted = (struct named_code){ .key = { (uintptr_t)at.object, at.address } };
	code = table_get(&n->code, &wanted.key);
	if (code->name.object)
		return code->name;

	count = name_frames(n, &at, frames);
	code->name.object = at.object->path;
	code->name.function = frames[count - 1].function;
	code->name.source = name_line(n, own_frame(frames, count));
	code->name.in_library =
		!is_own_frame(own_frame(frames, count)) || is_system_object(at.object->path);
	return code->name;
}
