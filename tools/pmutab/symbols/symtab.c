// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>

#include "base/sysroot.h"
#include "symbols/object.h"

struct symtab {
	Elf *elf;
	Elf_Data *data;
	size_t strings;
	int next;
};

static bool open_symtab(struct symtab *symtab, Elf *elf, GElf_Word type)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(elf, section))) {
		if (gelf_getshdr(section, &header) && header.sh_type == type) {
			*symtab = (struct symtab){ elf, elf_getdata(section, NULL), header.sh_link,
						   0 };
			return symtab->data;
		}
	}
	return false;
}

static const char *next_symbol(struct symtab *symtab, GElf_Sym *symbol)
{
	while (gelf_getsym(symtab->data, symtab->next++, symbol)) {
		const char *name = elf_strptr(symtab->elf, symtab->strings, symbol->st_name);

		if (name && *name && symbol->st_shndx != SHN_UNDEF)
			return name;
	}
	return NULL;
}

/* Of aliases, the one with the fewest leading underscores goes last, and is found. */
static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	if (a->start != b->start)
		return COMPARE(a->start, b->start);
	return COMPARE(strspn(b->name, "_"), strspn(a->name, "_")) ?: strcmp(b->name, a->name);
}

static void sort_symbols(struct symbols *symbols)
{
	sort(symbols->list, symbols->count, sizeof(*symbols->list), compare_symbols);
}

void symbols_read_elf(struct object *object, Elf *elf)
{
	struct symtab symtab;
	const char *name;
	GElf_Sym symbol;

	if (!open_symtab(&symtab, elf, SHT_SYMTAB) && !open_symtab(&symtab, elf, SHT_DYNSYM))
		return;
	while ((name = next_symbol(&symtab, &symbol))) {
		int type = GELF_ST_TYPE(symbol.st_info);
		struct symbols *symbols = type == STT_OBJECT ? &object->data : &object->functions;

		if (symbol.st_size && (type == STT_OBJECT || type == STT_FUNC))
			*APPEND(symbols->list, symbols->count) =
				(struct symbol){ symbol.st_value, symbol.st_size, name };
	}
	sort_symbols(&object->functions);
	sort_symbols(&object->data);
}

uint64_t symbols_marker(Elf *elf, const char *name)
{
	struct symtab symtab;
	const char *found;
	GElf_Sym symbol;

	if (open_symtab(&symtab, elf, SHT_SYMTAB))
		while ((found = next_symbol(&symtab, &symbol)))
			if (!strcmp(found, name))
				return symbol.st_value;
	return 0;
}

/* kallsyms has no sizes. A symbol is taken to reach the next, unless that is far away. */
static void infer_sizes(struct symbols *symbols)
{
	const uint64_t largest = 1 << 20;

	sort_symbols(symbols);
	for (size_t i = 0; i + 1 < symbols->count; i++) {
		uint64_t gap = symbols->list[i + 1].start - symbols->list[i].start;

		symbols->list[i].size = gap <= largest ? gap : 0;
	}
}

struct kallsyms {
	FILE *file;
	char line[1024];
	uint64_t address; /* 0 if the kernel hides it */
	char type;
	char *name;
};

static void open_kallsyms(struct kallsyms *k)
{
	int fd = pt_sys_open(NULL, "/proc/kallsyms");

	k->file = fd < 0 ? NULL : must(fdopen(fd, "r"));
}

/* Closes the file at its end. */
static bool next_kallsym(struct kallsyms *k)
{
	while (k->file && fgets(k->line, sizeof(k->line), k->file)) {
		char *rest;

		k->address = strtoull(k->line, &rest, 16);
		if (strlen(rest) < 4)
			continue;
		k->type = rest[1];
		k->name = rest + 3;
		k->name[strcspn(k->name, "\t\n")] = '\0';
		return true;
	}
	if (k->file)
		fclose(k->file);
	return false;
}

uint64_t kallsyms_marker(const char *name)
{
	struct kallsyms k;

	for (open_kallsyms(&k); next_kallsym(&k);) {
		if (!strcmp(k.name, name)) {
			fclose(k.file);
			return k.address;
		}
	}
	return 0;
}

void symbols_read_kallsyms(struct object *object, struct machine *m)
{
	struct kallsyms k;

	for (open_kallsyms(&k); next_kallsym(&k);) {
		struct symbols *symbols =
			strchr("tTwW", k.type) ? &object->functions : &object->data;
		const char *name = pool_add(&m->strings, k.name, strlen(k.name));

		*APPEND(symbols->list, symbols->count) = (struct symbol){ k.address, 0, name };
	}
	infer_sizes(&object->functions);
	infer_sizes(&object->data);
}

const struct symbol *symbols_find(const struct symbols *symbols, uint64_t address)
{
	size_t low = 0, high = symbols->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (symbols->list[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low || address - symbols->list[low - 1].start >= symbols->list[low - 1].size)
		return NULL;
	return &symbols->list[low - 1];
}
