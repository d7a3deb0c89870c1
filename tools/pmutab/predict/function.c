// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <gelf.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/base.h"
#include "function.h"
#include "relocate.h"
#include "symbols/files.h"

struct search {
	const char *name;
	GElf_Sym symbol;
	size_t section;
	bool found;
	bool ambiguous;
	bool indirect;
	const char *similar; /* a name that holds the wanted one: mangled, or a compiler's clone */
};

static void consider(struct search *search, const char *name, const GElf_Sym *symbol,
		     size_t section)
{
	int type = GELF_ST_TYPE(symbol->st_info);

	if (symbol->st_shndx == SHN_UNDEF ||
	    (type != STT_FUNC && type != STT_NOTYPE && type != STT_GNU_IFUNC))
		return;
	if (strcmp(name, search->name) != 0) {
		if (!search->similar && type == STT_FUNC && strstr(name, search->name))
			search->similar = name;
	} else if (type == STT_GNU_IFUNC) {
		search->indirect = true;
	} else if (search->found) {
		search->ambiguous |=
			symbol->st_value != search->symbol.st_value || section != search->section;
	} else {
		search->found = true;
		search->symbol = *symbol;
		search->section = section;
	}
}

static void search_table(Elf *elf, Elf_Scn *table, size_t strings, struct search *search)
{
	int extension = elf_scnshndx(table);
	Elf_Data *sections = extension > 0 ? elf_getdata(elf_getscn(elf, extension), NULL) : NULL;
	Elf_Data *symbols = elf_getdata(table, NULL);
	Elf32_Word section = 0;
	GElf_Sym symbol;

	for (int i = 0; gelf_getsymshndx(symbols, sections, i, &symbol, &section); i++) {
		const char *name = elf_strptr(elf, strings, symbol.st_name);

		if (name)
			consider(search, name, &symbol,
				 symbol.st_shndx == SHN_XINDEX ? section : symbol.st_shndx);
	}
}

static void search_file(Elf *elf, struct search *search)
{
	GElf_Shdr header;

	for (Elf_Scn *table = elf_nextscn(elf, NULL); table; table = elf_nextscn(elf, table))
		if (gelf_getshdr(table, &header) &&
		    (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM))
			search_table(elf, table, header.sh_link, search);
}

static int check_search(const struct search *search, const char *path)
{
	const char *name = search->name;

	if (search->indirect)
		return pt_fail(-EINVAL,
			       "%s: '%s' picks one of several functions at run time: name that one",
			       path, name);
	if (!search->found && search->similar)
		return pt_fail(-ENOENT, "%s has no function '%s'; did you mean '%s'?", path, name,
			       search->similar);
	if (!search->found)
		return pt_fail(-ENOENT, "%s has no function '%s'; was it inlined or stripped?",
			       path, name);
	if (search->ambiguous)
		return pt_fail(-EINVAL,
			       "%s has several functions called '%s': give the object file", path,
			       name);
	if (!search->symbol.st_size)
		return pt_fail(-EINVAL, "%s: '%s' has no size; its source lacks a .size directive",
			       path, name);
	if (search->symbol.st_size > FUNCTION_MAX_BYTES)
		return pt_fail(-EFBIG, "%s: '%s' is over the limit of %d MiB", path, name,
			       FUNCTION_MAX_BYTES >> 20);
	return 0;
}

/* A debug file's sections may be numbered differently. */
static size_t section_of_code(Elf *elf, uint64_t address)
{
	GElf_Shdr header;

	for (Elf_Scn *scn = elf_nextscn(elf, NULL); scn; scn = elf_nextscn(elf, scn))
		if (gelf_getshdr(scn, &header) && (header.sh_flags & SHF_EXECINSTR) &&
		    address - header.sh_addr < header.sh_size)
			return elf_ndxscn(scn);
	return SHN_UNDEF;
}

static int find_symbol(Elf *elf, const char *path, const char *debug_dir, struct search *search)
{
	struct build_id id = build_id_of(elf);
	Elf *debug = NULL;
	int err;

	search_file(elf, search);
	if (!search->found)
		debug = open_debug_file(elf, path, &id, debug_dir);
	if (debug) {
		search_file(debug, search);
		search->section = section_of_code(elf, search->symbol.st_value);
	}
	err = check_search(search, path);
	elf_end(debug);
	return err;
}

static int copy_function(Elf *elf, const char *path, const char *debug_dir,
			 struct function *function)
{
	struct search search = { .name = function->name };
	GElf_Shdr section;
	GElf_Ehdr header;
	uint64_t offset;
	Elf_Data *data;
	Elf_Scn *scn;
	int err;

	if (!gelf_getehdr(elf, &header))
		return pt_fail(-ENOEXEC, "%s is not an ELF program, library or object", path);
	if (header.e_machine != EM_X86_64 && header.e_machine != EM_AARCH64)
		return pt_fail(-ENOEXEC,
			       "%s is for neither x86-64 nor arm64: give its assembly instead",
			       path);
	err = find_symbol(elf, path, debug_dir, &search);
	if (err)
		return err;

	function->arch = header.e_machine == EM_X86_64 ? &loop_x86_64 : &loop_arm64;
	function->address = search.symbol.st_value;
	function->size = (size_t)search.symbol.st_size;
	scn = elf_getscn(elf, search.section);
	data = gelf_getshdr(scn, &section) ? elf_rawdata(scn, NULL) : NULL;
	offset = data ? function->address - section.sh_addr : 0;
	if (!data || !data->d_buf || offset > data->d_size ||
	    function->size > data->d_size - offset)
		return pt_fail(-ENOEXEC, "%s lacks the code of '%s'; is it only debug information?",
			       path, function->name);
	function->code = malloc(function->size);
	if (!function->code)
		return pt_nomem();
	memcpy(function->code, (const uint8_t *)data->d_buf + offset, function->size);
	if (header.e_type == ET_REL && header.e_machine == EM_X86_64)
		relocate_x86_64(function, elf, search.section);
	return 0;
}

int function_read(const char *path, const char *name, const char *debug_dir,
		  struct function *function)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC), err;
	Elf *elf;

	*function = (struct function){ .name = name };
	if (fd < 0)
		return pt_fail_errno("%s", path);
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	err = copy_function(elf, path, debug_dir, function);
	elf_end(elf);
	close(fd);
	return err;
}
