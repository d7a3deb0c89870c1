// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <sys/param.h>

#include "base/base.h"
#include "c2c/code/functions.h"

#define MAX_FUNCTION_SIZE (4 << 20)

struct decoded {
	struct function function;
	uint64_t start, size;
	const struct decoded *last_marked; /* the function that last got its jumps */
	bool has_jumps_back;
};

struct known_function {
	struct {
		uint64_t object, start;
	} key;
	struct decoded *decoded;
};

void functions_init(struct functions *all)
{
	*all = (struct functions){ .known = PT_HASH_OF(struct known_function) };
}

void functions_free(struct functions *all)
{
	for (size_t i = 0; i < all->known.count; i++) {
		struct known_function *known = pt_hash_at(&all->known, i);

		function_free(&known->decoded->function);
		free(known->decoded);
	}
	pt_hash_free(&all->known);
	if (all->decoder.isa)
		decoder_close(&all->decoder);
}

/* A recording is of one machine, so the first object that can be decoded chooses the decoder. */
static bool can_decode(struct functions *all, Elf *elf)
{
	static const struct isa *const isas[] = { &isa_x86_64, &isa_arm64 };
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header) || header.e_ident[EI_CLASS] != ELFCLASS64)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(isas) && !all->decoder.isa; i++)
		if (isas[i]->elf_machine == header.e_machine)
			decoder_open(&all->decoder, isas[i]);
	return all->decoder.isa && all->decoder.isa->elf_machine == header.e_machine;
}

/* In a program that mixes Go and C, only Go's names have a package. gcc adds such suffixes. */
static bool is_go(Elf *elf, const char *name)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names;

	if (!name || !strchr(name, '.') || strstr(name, ".part.") || strstr(name, ".isra.") ||
	    elf_getshdrstrndx(elf, &names))
		return false;
	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header))
		if (!strcmp(elf_strptr(elf, names, header.sh_name) ?: "", ".go.buildinfo"))
			return true;
	return false;
}

static struct decoded *decode_at(struct functions *all, struct object *object, uint64_t address)
{
	struct known_function wanted = {}, *known;
	struct symbol bounds = {};
	struct decoded *decoded;
	const uint8_t *code;
	size_t size;

	if (!object->binary || !object_function_bounds(object, address, &bounds))
		return NULL;
	wanted.key.object = (uintptr_t)object;
	wanted.key.start = bounds.start;
	known = table_get(&all->known, &wanted.key);
	if (known->decoded)
		return known->decoded;
	decoded = zalloc(1, sizeof(*decoded));
	*decoded = (struct decoded){ .start = bounds.start, .size = bounds.size };
	known->decoded = decoded;
	code = object_bytes(object, bounds.start, &size);
	if (code && bounds.size <= MAX_FUNCTION_SIZE && can_decode(all, object->binary)) {
		decoded->function =
			decode_function(&all->decoder, code, MIN(size, bounds.size), bounds.start);
		decoded->function.is_go = is_go(object->binary, bounds.name);
	}
	return decoded;
}

/* Code that the function jumps out to may jump back into the middle of it. */
static void mark_jumps_back(struct functions *all, struct object *object, struct decoded *self)
{
	for (size_t i = 0; i < self->function.count; i++) {
		uint64_t target = self->function.instructions[i].jump_target;
		struct decoded *other;

		if (!target || target - self->start < self->size)
			continue;
		other = decode_at(all, object, target);
		if (other && other->last_marked != self) {
			other->last_marked = self;
			mark_jumps_from(&self->function, &other->function);
		}
	}
	self->has_jumps_back = true;
}

struct function *function_at(struct functions *all, const struct location *at)
{
	struct decoded *decoded = decode_at(all, at->object, at->address);

	if (!decoded || !decoded->function.count)
		return NULL;
	if (!decoded->has_jumps_back)
		mark_jumps_back(all, at->object, decoded);
	return &decoded->function;
}
