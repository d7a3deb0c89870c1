// SPDX-License-Identifier: GPL-2.0-only
#include <dwarf.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "base/text.h"
#include "symbols/object.h"

#define VDSO_NAME "[vdso]"

struct known_object {
	struct {
		uint64_t path, build_id;
	} key;
	struct object *object;
};

void objects_init(struct objects *objects, struct reader *reader)
{
	elf_version(EV_CURRENT);
	*objects = (struct objects){ .reader = reader, .table = PT_HASH_OF(struct known_object) };
}

const struct object *objects_at(const struct objects *objects, size_t index)
{
	return ((struct known_object *)pt_hash_at(&objects->table, index))->object;
}

void objects_free(struct objects *objects)
{
	for (size_t i = 0; i < objects->table.count; i++) {
		struct object *object =
			((struct known_object *)pt_hash_at(&objects->table, i))->object;

		source_index_free(object->source_index);
		dwarf_cfi_end(object->eh_frame);
		dwarf_end(object->dwarf);
		elf_end(object->binary);
		elf_end(object->debug);
		free(object->functions.list);
		free(object->data.list);
		pt_arena_free(&object->names);
		if (object->extra)
			object->free_extra(object->extra);
		free(object);
	}
	pt_hash_free(&objects->table);
}

static bool is_newer(const char *path, const struct timespec *than)
{
	struct stat st;

	if (stat(path, &st))
		return true;
	return (COMPARE(st.st_mtim.tv_sec, than->tv_sec) ?:
			COMPARE(st.st_mtim.tv_nsec, than->tv_nsec)) > 0;
}

static void open_binary(const struct objects *objects, struct object *object, const char *path,
			struct build_id *id)
{
	Elf *elf = path ? open_elf(path) : NULL;
	struct build_id found = elf ? build_id_of(elf) : (struct build_id){};

	if (!elf) {
		object->problem = "was not found";
	} else if (id->size ? !same_id(&found, id) : is_newer(path, &objects->reader->written)) {
		object->problem = "has changed since the recording";
		elf_end(elf);
	} else {
		object->binary = elf;
		*id = found;
		return;
	}
	object->binary = open_perf_copy("/elf", id);
}

static bool has_this_release(const struct objects *objects)
{
	const char *release = objects->reader->machine.release;
	struct utsname names;

	return release && !uname(&names) && !strcmp(release, names.release);
}

/* "perf record -z" leaves out the build ids. Then the release and the load address must do. */
static bool is_running_kernel(const struct objects *objects, const struct mapping *map,
			      const struct build_id *id)
{
	struct build_id running;

	if (!id->size)
		return has_this_release(objects) &&
		       map->offset == kallsyms_marker(map->name + strlen(KERNEL_MAP_PREFIX));
	return read_kernel_build_id(&running) && same_id(&running, id);
}

/* The mapping is named after a symbol, and its offset is where that symbol then was. */
static void relocate_kernel(struct objects *objects, struct object *object,
			    const struct mapping *map, const struct build_id *id)
{
	const char *marker = map->name + strlen(KERNEL_MAP_PREFIX);
	Elf *elf = object->debug ?: object->binary;
	uint64_t address = elf ? symbols_marker(elf, marker) : 0;

	if (!elf && is_running_kernel(objects, map, id)) {
		address = kallsyms_marker(marker);
		object->in_kallsyms = true;
		if (!objects->code_only)
			symbols_read_kallsyms(object);
	}
	object->kernel_bias = map->offset - address;
	object->problem = address && map->offset ? NULL : "has no symbols here (try --vmlinux)";
}

static bool has_section(Elf *elf, const char *wanted)
{
	GElf_Shdr header;

	return elf && find_section(elf, wanted, &header);
}

Dwarf *object_dwarf(struct object *object)
{
	Elf *elf = object->debug ?: object->binary;

	if (!object->dwarf_tried && elf)
		object->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	object->dwarf_tried = true;
	return object->dwarf;
}

/* A 32-bit process has another one. */
static void open_vdso(struct objects *objects, struct object *object, const struct mapping *map,
		      const struct build_id *id)
{
	object->binary = open_perf_copy("/vdso", id);
	if (!object->binary && map->start > UINT32_MAX && has_this_release(objects))
		object->binary = open_own_vdso();
	object->problem = "belongs to another kernel";
}

static void load(struct objects *objects, struct object *object, const struct mapping *map,
		 struct build_id id)
{
	if (!strcmp(object->path, VDSO_NAME))
		open_vdso(objects, object, map, &id);
	else
		open_binary(objects, object, object->is_kernel ? objects->vmlinux : object->path,
			    &id);
	if (!has_section(object->binary, ".debug_info") &&
	    !has_section(object->binary, ".zdebug_info"))
		object->debug =
			open_debug_file(object->binary, object->path, &id, objects->debug_dir);
	if (object->debug || object->binary) {
		symbols_read_elf(object);
		object->problem = NULL;
	}
	if (!objects->code_only)
		object_dwarf(object);
	if (object->is_kernel)
		relocate_kernel(objects, object, map, &id);
}

static struct object *find_object(struct objects *objects, const char *path, uint64_t identity,
				  bool *is_new)
{
	struct known_object wanted = { .key = { (uintptr_t)path, identity } };
	struct known_object *known = table_get(&objects->table, &wanted.key);

	*is_new = !known->object;
	if (*is_new) {
		known->object = zalloc(1, sizeof(*known->object));
		known->object->path = path;
	}
	return known->object;
}

struct object *objects_get(struct objects *objects, const struct mapping *map)
{
	struct machine *machine = &objects->reader->machine;
	bool is_kernel = pt_starts_with(map->name, KERNEL_MAP_PREFIX), is_new;
	const struct build_id *id = &map->build_id;
	const char *path = map->name;
	struct object *object;

	if (is_kernel)
		path = pool_add(&machine->strings, KERNEL_MAP_PREFIX, strlen(KERNEL_MAP_PREFIX));
	else if (!mapping_is_file(map) && strcmp(path, VDSO_NAME) != 0)
		return NULL;
	if (!id->size)
		id = machine_build_id(machine, path) ?: id;
	object = find_object(objects, path,
			     pt_hash_bytes(id, sizeof(*id)) +
				     (path[0] == '[' && map->start > UINT32_MAX),
			     &is_new);
	if (is_new) {
		object->is_kernel = is_kernel;
		load(objects, object, map, *id);
	}
	return object;
}

struct object *objects_get_jit(struct objects *objects, uint32_t pid)
{
	char *path = format("/tmp/perf-%u.map", pid);
	const char *pooled = pool_add(&objects->reader->machine.strings, path, strlen(path));
	bool is_new;
	struct object *object = find_object(objects, pooled, 0, &is_new);

	free(path);
	if (is_new)
		symbols_read_jit(object);
	return object;
}

static bool next_segment(Elf *elf, GElf_Word type, int *index, GElf_Phdr *segment)
{
	while (gelf_getphdr(elf, (*index)++, segment))
		if (segment->p_type == type)
			return true;
	return false;
}

static bool find_bias(const struct object *object, const struct mapping *map, uint64_t *bias)
{
	uint64_t size = map->end - map->start;
	GElf_Phdr code;

	for (int i = 0; next_segment(object->binary ?: object->debug, PT_LOAD, &i, &code);) {
		uint64_t first_page = code.p_vaddr & -SMALLEST_PAGE;

		if (!(code.p_flags & PF_X))
			continue;
		if (object->binary) {
			*bias = map->start - map->offset + code.p_offset - code.p_vaddr;
			if (map->offset < code.p_offset + code.p_filesz &&
			    code.p_offset < map->offset + size)
				return true;
		} else {
			/* A debug file keeps the segments' addresses, but not their offsets. */
			*bias = map->start - first_page;
			if (roundup(code.p_vaddr + code.p_memsz, SMALLEST_PAGE) - first_page ==
			    size)
				return true;
		}
	}
	return false;
}

bool objects_locate(struct objects *objects, const struct mapping *code, uint64_t addr,
		    struct location *location)
{
	struct object *object = code ? objects_get(objects, code) : NULL;
	uint64_t bias;

	if (!object || object->problem)
		return false;
	bias = object->kernel_bias;
	if (!object->is_kernel && !find_bias(object, code, &bias))
		return false;
	*location = (struct location){ object, addr - bias };
	return true;
}

bool object_contains(const struct object *object, uint64_t address)
{
	GElf_Phdr segment;

	for (int i = 0; next_segment(object->binary ?: object->debug, PT_LOAD, &i, &segment);)
		if (address - segment.p_vaddr < segment.p_memsz)
			return true;
	return false;
}

const uint8_t *object_bytes(const struct object *object, uint64_t address, size_t *size)
{
	size_t file_size = 0;
	const char *file = object->binary ? elf_rawfile(object->binary, &file_size) : NULL;
	GElf_Phdr segment;

	for (int i = 0; file && next_segment(object->binary, PT_LOAD, &i, &segment);) {
		uint64_t into = address - segment.p_vaddr;

		if (into >= segment.p_filesz || segment.p_offset > file_size ||
		    segment.p_filesz > file_size - segment.p_offset)
			continue;
		*size = segment.p_filesz - into;
		return (const uint8_t *)file + segment.p_offset + into;
	}
	return NULL;
}

static uint64_t unwind_word(struct cursor table, uint64_t base, size_t index)
{
	take_array(&table, index, sizeof(uint32_t));
	return base + (int32_t)take_u32(&table);
}

/* Code with no entry may follow a function, so the next entry's start will not do as its end. */
static uint64_t described_size(const struct object *object, uint64_t entry, uint64_t start)
{
	uint64_t field = entry + 2 * sizeof(uint32_t);
	struct cursor c = {};

	c.at = object_bytes(object, field, &c.left);
	return field + (int32_t)take_u32(&c) == start ? take_u32(&c) : 0;
}

/* .eh_frame_hdr has each function's start and entry, in order. Only this machine's is read. */
static bool bounds_from_unwind_table(const struct object *object, uint64_t address,
				     struct symbol *bounds)
{
	static const uint8_t usual_header[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4,
						DW_EH_PE_udata4,
						DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	size_t low = 0, high;
	struct cursor c = {};
	const uint8_t *header;
	GElf_Phdr segment;
	int index = 0;

	if (!object->binary || !next_segment(object->binary, PT_GNU_EH_FRAME, &index, &segment))
		return false;
	c.at = object_bytes(object, segment.p_vaddr, &c.left);
	header = take(&c, sizeof(usual_header) + 4);
	if (!header || memcmp(header, usual_header, sizeof(usual_header)) != 0)
		return false;
	for (high = take_u32(&c); low < high;) {
		size_t middle = low + (high - low) / 2;

		if (unwind_word(c, segment.p_vaddr, 2 * middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return false;
	*bounds = (struct symbol){ .start = unwind_word(c, segment.p_vaddr, 2 * low - 2) };
	bounds->size =
		described_size(object, unwind_word(c, segment.p_vaddr, 2 * low - 1), bounds->start);
	return address - bounds->start < bounds->size;
}

bool object_function_bounds(const struct object *object, uint64_t address, struct symbol *bounds)
{
	const struct symbol *function = symbols_find(&object->functions, address);

	if (!function)
		return bounds_from_unwind_table(object, address, bounds);
	*bounds = *function;
	return true;
}
