// SPDX-License-Identifier: GPL-2.0-only
#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/sysroot.h"
#include "symbols/object.h"

struct known_object {
	struct {
		uint64_t path, build_id;
	} key;
	struct object *object;
};

void objects_init(struct objects *objects, struct reader *reader)
{
	elf_version(EV_CURRENT);
	*objects = (struct objects){ .reader = reader, .table = TABLE_OF(struct known_object) };
}

const struct object *objects_at(const struct objects *objects, size_t index)
{
	return ((struct known_object *)table_at(&objects->table, index))->object;
}

void objects_free(struct objects *objects)
{
	for (size_t i = 0; i < objects->table.count; i++) {
		struct object *object =
			((struct known_object *)table_at(&objects->table, i))->object;

		dwarf_end(object->dwarf);
		elf_end(object->binary);
		elf_end(object->debug);
		free(object->functions.list);
		free(object->data.list);
		if (object->extra)
			object->free_extra(object->extra);
		free(object);
	}
	table_free(&objects->table);
}

/* The path comes from the recording, and opening a device or a FIFO has effects. */
static Elf *open_elf(const char *path)
{
	struct stat st;
	Elf *elf;
	int fd;

	if (stat(path, &st) || !S_ISREG(st.st_mode))
		return NULL;
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return NULL;
	elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (elf && (elf_kind(elf) != ELF_K_ELF || elf_cntl(elf, ELF_C_FDREAD))) {
		elf_end(elf);
		elf = NULL;
	}
	close(fd);
	return elf;
}

static struct build_id build_id_of(Elf *elf)
{
	struct build_id id = {};
	const void *bytes;
	ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);

	if (size > 0) {
		id.size = MIN(size, BUILD_ID_MAX);
		memcpy(id.bytes, bytes, id.size);
	}
	return id;
}

bool read_build_id(const char *path, struct build_id *id)
{
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = open_elf(path);
	*id = elf ? build_id_of(elf) : (struct build_id){};
	elf_end(elf);
	return id->size;
}

/* Old versions of perf pad a short id with zeros, and do not record its size. */
static bool same_id(const struct build_id *a, const struct build_id *b)
{
	return !memcmp(a->bytes, b->bytes, BUILD_ID_MAX);
}

/* Consumes the path. */
static Elf *open_if_same(char *path, const struct build_id *id)
{
	Elf *elf = open_elf(path);
	struct build_id found = elf ? build_id_of(elf) : (struct build_id){};

	free(path);
	if (found.size && same_id(&found, id))
		return elf;
	elf_end(elf);
	return NULL;
}

static Elf *open_by_id(const char *dir, const char *suffix, const struct build_id *id)
{
	char hex[2 * BUILD_ID_MAX + 1] = "";

	if (!dir || id->size < 2)
		return NULL;
	for (size_t i = 0; i < id->size; i++)
		snprintf(hex + 2 * i, 3, "%02x", id->bytes[i]);
	return open_if_same(format("%s/.build-id/%.2s/%s%s", dir, hex, hex + 2, suffix), id);
}

/* perf record keeps a copy of each binary under ~/.debug. */
static Elf *open_perf_copy(const char *name, const struct build_id *id)
{
	const char *home = getenv("HOME");
	char *dir = home ? format("%s/.debug", home) : NULL;
	Elf *elf = open_by_id(dir, name, id);

	free(dir);
	return elf;
}

static Elf *open_debug_link(const struct object *object, const struct build_id *id)
{
	const char *slash = strrchr(object->path, '/');
	GElf_Word checksum;
	const char *name =
		object->binary ? dwelf_elf_gnu_debuglink(object->binary, &checksum) : NULL;
	int length;

	if (!name || !slash)
		return NULL;
	length = (int)(slash - object->path);
	return open_if_same(format("%.*s/%s", length, object->path, name), id) ?:
		       open_if_same(format("%.*s/.debug/%s", length, object->path, name), id);
}

static Elf *open_debug_file(const struct objects *objects, const struct object *object,
			    const struct build_id *id)
{
	Elf *elf = open_by_id(objects->debug_dir, ".debug", id);

	if (!elf)
		elf = open_by_id("/usr/lib/debug", ".debug", id);
	if (!elf)
		elf = open_perf_copy("/debug", id);
	return elf ?: open_debug_link(object, id);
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

bool read_kernel_build_id(struct build_id *id)
{
	uint8_t notes[4096];
	int fd = pt_sys_open(NULL, "/sys/kernel/notes");
	ssize_t size = fd < 0 ? 0 : read(fd, notes, sizeof(notes));
	struct cursor c = { .at = notes, .left = MAX(size, 0) };

	if (fd >= 0)
		close(fd);
	*id = (struct build_id){};
	while (c.left && !id->size) {
		uint64_t name_size = take_u32(&c), id_size = take_u32(&c), type = take_u32(&c);
		const uint8_t *name = take(&c, roundup(name_size, 4));
		const uint8_t *bytes = take(&c, roundup(id_size, 4));

		if (name && bytes && type == NT_GNU_BUILD_ID && name_size == 4 &&
		    !memcmp(name, "GNU", 4)) {
			id->size = MIN(id_size, BUILD_ID_MAX);
			memcpy(id->bytes, bytes, id->size);
		}
	}
	return id->size;
}

/* The mapping is named after a symbol, and its offset is where that symbol then was. */
static void relocate_kernel(struct objects *objects, struct object *object,
			    const struct mapping *map, const struct build_id *id)
{
	const char *marker = map->name + strlen(KERNEL_MAP_PREFIX);
	Elf *elf = object->debug ?: object->binary;
	uint64_t address = elf ? symbols_marker(elf, marker) : 0;
	struct build_id running;

	if (!elf && read_kernel_build_id(&running) && same_id(&running, id)) {
		address = kallsyms_marker(marker);
		symbols_read_kallsyms(object, &objects->reader->machine);
	}
	object->kernel_bias = map->offset - address;
	object->problem = address && map->offset ? NULL : "has no symbols here (try --vmlinux)";
}

static void load(struct objects *objects, struct object *object, const struct mapping *map,
		 struct build_id id)
{
	open_binary(objects, object, object->is_kernel ? objects->vmlinux : object->path, &id);
	if (object->binary)
		object->dwarf = dwarf_begin_elf(object->binary, DWARF_C_READ, NULL);
	if (!object->dwarf)
		object->debug = open_debug_file(objects, object, &id);
	if (object->debug)
		object->dwarf = dwarf_begin_elf(object->debug, DWARF_C_READ, NULL);
	if (object->debug || object->binary) {
		symbols_read_elf(object, object->debug ?: object->binary);
		object->problem = NULL;
	}
	if (object->is_kernel)
		relocate_kernel(objects, object, map, &id);
}

static struct object *get_object(struct objects *objects, const struct mapping *map)
{
	struct machine *machine = &objects->reader->machine;
	const size_t prefix = strlen(KERNEL_MAP_PREFIX);
	bool is_kernel = !strncmp(map->name, KERNEL_MAP_PREFIX, prefix);
	const char *path = map->name;
	const struct build_id *id = &map->build_id;
	struct known_object wanted, *known;

	if (is_kernel)
		path = pool_add(&machine->strings, KERNEL_MAP_PREFIX, prefix);
	else if (!mapping_is_file(map))
		return NULL;
	if (!id->size)
		id = machine_build_id(machine, path) ?: id;
	wanted = (struct known_object){ .key = { (uintptr_t)path, hash_bytes(id, sizeof(*id)) } };
	known = table_get(&objects->table, &wanted.key);
	if (!known->object) {
		known->object = zalloc(1, sizeof(*known->object));
		known->object->path = path;
		known->object->is_kernel = is_kernel;
		load(objects, known->object, map, *id);
	}
	return known->object;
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
	struct object *object = code ? get_object(objects, code) : NULL;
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

static uint64_t unwind_entry(struct cursor table, uint64_t base, size_t index)
{
	take_array(&table, index, 8);
	return base + (int32_t)take_u32(&table);
}

/* .eh_frame_hdr lists where every function starts, in order. Only this machine's is read. */
static bool bounds_from_unwind_table(const struct object *object, uint64_t address,
				     struct symbol *bounds)
{
	static const uint8_t usual_header[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4,
						DW_EH_PE_udata4,
						DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	size_t low = 0, high, count, rest = 0;
	struct cursor c = {};
	const uint8_t *header;
	GElf_Phdr segment;
	int index = 0;

	if (!next_segment(object->binary, PT_GNU_EH_FRAME, &index, &segment))
		return false;
	c.at = object_bytes(object, segment.p_vaddr, &c.left);
	header = take(&c, sizeof(usual_header) + 4);
	if (!header || memcmp(header, usual_header, sizeof(usual_header)) != 0)
		return false;
	count = take_u32(&c);
	for (high = count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (unwind_entry(c, segment.p_vaddr, middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return false;
	bounds->start = unwind_entry(c, segment.p_vaddr, low - 1);
	object_bytes(object, bounds->start, &rest);
	bounds->size = low < count ? unwind_entry(c, segment.p_vaddr, low) - bounds->start : rest;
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
