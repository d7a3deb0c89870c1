/* SPDX-License-Identifier: GPL-2.0-only */
/* The programs, libraries and kernel of a recording, opened when first needed. */
#ifndef PMUTAB_SYMBOLS_OBJECT_H
#define PMUTAB_SYMBOLS_OBJECT_H

#include <elfutils/libdw.h>

#include "base/arena.h"
#include "perfdata/tasks.h"
#include "symbols/files.h"

struct symbol {
	uint64_t start, size;
	const char *name;
};

struct symbols {
	struct symbol *list;
	size_t count;
};

struct object {
	const char *path;
	const char *problem; /* why it has no names, or NULL */
	bool is_kernel;
	bool in_kallsyms; /* it is the running kernel, and has no file */
	Elf *binary; /* NULL if only its debug file was found */
	Elf *debug;
	Dwarf *dwarf; /* with objects.code_only, call object_dwarf() instead */
	Dwarf_CFI *eh_frame;
	bool dwarf_tried, eh_frame_tried;
	struct source_index *source_index;
	struct pt_arena names; /* of the symbols that no ELF file holds */
	struct symbols functions, data;
	uint64_t kernel_bias;
	void *extra; /* what a command has learnt about it, such as its types */
	void (*free_extra)(void *extra);
};

struct objects {
	struct reader *reader;
	const char *debug_dir; /* holds .build-id/, besides the usual places */
	const char *vmlinux;
	bool code_only; /* read DWARF and the running kernel's symbols only when asked */
	struct pt_hash table;
};

/* An address as the object's symbols and DWARF know it. */
struct location {
	struct object *object;
	uint64_t address;
};

void objects_init(struct objects *objects, struct reader *reader);
void objects_free(struct objects *objects);
const struct object *objects_at(const struct objects *objects, size_t index);

/* NULL if the mapping has no file. The object may have a problem. */
struct object *objects_get(struct objects *objects, const struct mapping *map);
/* The code that a process has generated, as its /tmp/perf-PID.map names it. */
struct object *objects_get_jit(struct objects *objects, uint32_t pid);
Dwarf *object_dwarf(struct object *object);

/* Translates an address by where this mapping of an object's code was loaded. */
bool objects_locate(struct objects *objects, const struct mapping *code, uint64_t addr,
		    struct location *location);
/* Whether the address lies in one of the object's segments. */
bool object_contains(const struct object *object, uint64_t address);
/* The file's bytes from an address to the end of their segment, or NULL. */
const uint8_t *object_bytes(const struct object *object, uint64_t address, size_t *size);
/* Finds a function's bounds from its symbol or, in a stripped file, its unwind table. */
bool object_function_bounds(const struct object *object, uint64_t address, struct symbol *bounds);

Elf_Scn *find_section(Elf *elf, const char *name, GElf_Shdr *header);
void source_index_free(struct source_index *index);

void symbols_read_elf(struct object *object);
void symbols_read_kallsyms(struct object *object);
/* Keeps only the functions that hold these addresses, which it sorts. There must be one. */
void symbols_read_kallsyms_at(struct object *object, uint64_t *addresses, size_t count);
void symbols_read_jit(struct object *object);
const struct symbol *symbols_find(const struct symbols *symbols, uint64_t address);
/* The address of a symbol that marks a place, such as the kernel's _text, or 0. */
uint64_t symbols_marker(Elf *elf, const char *name);
uint64_t kallsyms_marker(const char *name);

#endif
