// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/sysroot.h"
#include "base/text.h"
#include "symbols/object.h"

#define PLT_ENTRY_SIZE 16
#define LARGEST_KALLSYM (1 << 20)
/* While symbols are read, this bit of a size says that it is only an upper bound. */
#define UNSIZED (1ULL << 63)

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

	while (elf && (section = elf_nextscn(elf, section))) {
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

/* Of aliases the plainest goes last, and is found: free, and not cfree or __libc_free. */
static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	if (a->start != b->start)
		return COMPARE(a->start, b->start);
	if (strspn(a->name, "_") != strspn(b->name, "_"))
		return COMPARE(strspn(b->name, "_"), strspn(a->name, "_"));
	return COMPARE(strcspn(b->name, "@"), strcspn(a->name, "@")) ?: strcmp(b->name, a->name);
}

static void sort_symbols(struct symbols *symbols)
{
	sort(symbols->list, symbols->count, sizeof(*symbols->list), compare_symbols);
}

Elf_Scn *find_section(Elf *elf, const char *name, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	while ((section = elf_nextscn(elf, section)))
		if (gelf_getshdr(section, header) &&
		    !strcmp(elf_strptr(elf, names, header->sh_name) ?: "", name))
			break;
	return section;
}

static void add_symbol(struct symbols *symbols, uint64_t start, uint64_t size, const char *name)
{
	*APPEND(symbols->list, symbols->count) = (struct symbol){ start, size, name };
}

/*
 * The stubs that call into libraries have no symbols. Each jumps through a slot, and the slots
 * are in the stubs' order, which their relocations need not be.
 */
static void add_stubs(struct object *object, Elf *elf)
{
	Elf_Data *relocations = elf_getdata(find_section(elf, ".rela.plt", &(GElf_Shdr){}), NULL);
	uint64_t first_slot = UINT64_MAX, count = 0, start;
	struct symtab symtab;
	GElf_Ehdr header;
	GElf_Rela rela;
	GElf_Sym symbol;
	GElf_Shdr plt;

	if (!relocations || !gelf_getehdr(elf, &header) || !open_symtab(&symtab, elf, SHT_DYNSYM) ||
	    (header.e_machine != EM_X86_64 && header.e_machine != EM_AARCH64) ||
	    (!find_section(elf, ".plt.sec", &plt) && !find_section(elf, ".plt", &plt)))
		return;
	for (; gelf_getrela(relocations, (int)count, &rela); count++)
		if (rela.r_offset < first_slot)
			first_slot = rela.r_offset;
	/* Up to two entries' worth of code comes first. Any other layout is not known here. */
	if (plt.sh_size / PLT_ENTRY_SIZE - count > 2)
		return;
	start = plt.sh_addr + plt.sh_size - count * PLT_ENTRY_SIZE;
	for (int i = 0; gelf_getrela(relocations, i, &rela); i++) {
		uint64_t slot = (rela.r_offset - first_slot) / sizeof(uint64_t);
		const char *name = gelf_getsym(symtab.data, GELF_R_SYM(rela.r_info), &symbol) ?
					   elf_strptr(elf, symtab.strings, symbol.st_name) :
					   NULL;

		if (name && *name && slot < count)
			add_symbol(&object->functions, start + slot * PLT_ENTRY_SIZE,
				   PLT_ENTRY_SIZE,
				   must(pt_sprintf(&object->names, "%s@plt", name)));
	}
}

/* Assembly often has no .size. On Arm and RISC-V, a name with $ only marks code or data. */
static void add_label(struct symbols *symbols, Elf *elf, const GElf_Sym *symbol, const char *name)
{
	GElf_Shdr in;

	if (*name != '$' && !pt_starts_with(name, ".L") &&
	    gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &in) && (in.sh_flags & SHF_EXECINSTR) &&
	    symbol->st_value - in.sh_addr < in.sh_size)
		add_symbol(symbols, symbol->st_value,
			   (in.sh_addr + in.sh_size - symbol->st_value) | UNSIZED, name);
}

/* A label reaches to the next symbol. One inside a function is dropped. */
static void size_labels(struct symbols *symbols)
{
	uint64_t end = 0;
	size_t kept = 0;

	for (size_t i = 0; i < symbols->count; i++) {
		struct symbol symbol = symbols->list[i];
		uint64_t next = i + 1 < symbols->count ? symbols->list[i + 1].start : UINT64_MAX;

		if (symbol.size & UNSIZED) {
			if (symbol.start < end || symbol.start == next)
				continue;
			symbol.size = MIN(symbol.size & ~UNSIZED, next - symbol.start);
		}
		end = MAX(end, symbol.start + symbol.size);
		symbols->list[kept++] = symbol;
	}
	symbols->count = kept;
}

void symbols_read_elf(struct object *object)
{
	struct symtab symtab = {};
	bool is_whole = open_symtab(&symtab, object->debug, SHT_SYMTAB) ||
			open_symtab(&symtab, object->binary, SHT_SYMTAB);
	const char *name;
	GElf_Sym symbol;

	if (!is_whole && !open_symtab(&symtab, object->binary, SHT_DYNSYM))
		return;
	while ((name = next_symbol(&symtab, &symbol))) {
		int type = GELF_ST_TYPE(symbol.st_info);
		struct symbols *symbols = type == STT_OBJECT ? &object->data : &object->functions;

		if (symbol.st_size &&
		    (type == STT_OBJECT || type == STT_FUNC || type == STT_GNU_IFUNC))
			add_symbol(symbols, symbol.st_value, symbol.st_size, name);
		else if (is_whole && (type == STT_FUNC || type == STT_NOTYPE))
			add_label(symbols, symtab.elf, &symbol, name);
	}
	if (object->binary)
		add_stubs(object, object->binary);
	sort_symbols(&object->functions);
	size_labels(&object->functions);
	sort_symbols(&object->data);
}

struct aged_symbol {
	struct symbol symbol;
	size_t line;
};

static int compare_aged(const void *left, const void *right)
{
	const struct aged_symbol *a = left, *b = right;

	return COMPARE(a->symbol.start, b->symbol.start) ?: COMPARE(a->line, b->line);
}

/* "START SIZE NAME", in hexadecimal. Code that was put at an address later replaces the earlier. */
static void read_jit_lines(struct object *object, FILE *file)
{
	struct aged_symbol *all = NULL;
	size_t capacity, count = 0;
	char *line = NULL, *rest;

	for (size_t number = 0; getline(&line, &capacity, file) > 0; number++) {
		uint64_t start = strtoull(line, &rest, 16), size = strtoull(rest, &rest, 16);

		rest = pt_trim(rest);
		if (size && *rest)
			*APPEND(all, count) = (struct aged_symbol){
				{ start, size, must(pt_strdup(&object->names, rest)) }, number
			};
	}
	sort(all, count, sizeof(*all), compare_aged);
	for (size_t i = 0, kept = 0; i < count; i++) {
		const struct symbol *symbol = &all[i].symbol, *last = &all[kept].symbol;

		if (symbol->start - last->start < last->size && all[i].line < all[kept].line)
			continue;
		add_symbol(&object->functions, symbol->start, symbol->size, symbol->name);
		kept = i;
	}
	free(all);
	free(line);
}

void symbols_read_jit(struct object *object)
{
	int fd = open(object->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
	struct stat st;
	FILE *file;

	if (fd < 0) {
		object->problem = "was not found, so generated code has no names";
		return;
	}
	file = must(fdopen(fd, "r"));
	/* Anyone can write to /tmp. Root profiles other users' programs, so it takes theirs. */
	if (fstat(fd, &st) || !S_ISREG(st.st_mode) ||
	    (geteuid() && st.st_uid && st.st_uid != geteuid()))
		object->problem = "is not a file of yours, so generated code has no names";
	else
		read_jit_lines(object, file);
	fclose(file);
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
	sort_symbols(symbols);
	for (size_t i = 0; i + 1 < symbols->count; i++) {
		uint64_t gap = symbols->list[i + 1].start - symbols->list[i].start;

		symbols->list[i].size = gap <= LARGEST_KALLSYM ? gap : 0;
	}
}

struct kallsyms {
	FILE *file;
	char buffer[8192], line[1024];
	uint64_t address; /* 0 if the kernel hides it */
	char type;
	bool in_order; /* it is not a module's */
	char *name;
};

static void open_kallsyms(struct kallsyms *k)
{
	int fd = pt_sys_open(NULL, "/proc/kallsyms");

	k->file = fd < 0 ? NULL : must(fdopen(fd, "r"));
	/* stdio would read it a kilobyte at a time. */
	if (k->file)
		setvbuf(k->file, k->buffer, _IOFBF, sizeof(k->buffer));
}

/* Closes the file at its end. */
static bool next_kallsym(struct kallsyms *k)
{
	while (k->file && fgets_unlocked(k->line, sizeof(k->line), k->file)) {
		char *rest = k->line;

		/* strtoull() would take a tenth of the time that the whole file does. */
		for (k->address = 0; *rest > ' '; rest++)
			k->address = k->address << 4 | ((*rest & 0xf) + (*rest >> 6) * 9);
		if (!rest[0] || !rest[1] || !rest[2] || !rest[3])
			continue;
		k->type = rest[1];
		k->name = rest + 3;
		rest = k->name + strcspn(k->name, "\t\n");
		k->in_order = *rest != '\t';
		*rest = '\0';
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

static bool is_code(const struct kallsyms *k)
{
	return pt_lower(k->type) == 't' || pt_lower(k->type) == 'w';
}

static int compare_addresses(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* The index of the first that is not below @address. The kernel lists most symbols in order. */
static size_t first_from(const uint64_t *addresses, size_t count, uint64_t address, size_t guess)
{
	while (guess && addresses[guess - 1] >= address)
		guess--;
	while (guess < count && addresses[guess] < address)
		guess++;
	return guess;
}

void symbols_read_kallsyms_at(struct object *object, uint64_t *addresses, size_t count)
{
	struct symbol *nearest = zalloc(count, sizeof(*nearest));
	struct kallsyms k;
	uint64_t lowest = UINT64_MAX;
	size_t i = 0;

	sort(addresses, count, sizeof(*addresses), compare_addresses);
	for (open_kallsyms(&k); next_kallsym(&k);) {
		struct symbol symbol = { k.address, LARGEST_KALLSYM, k.name };

		i = first_from(addresses, count, k.address, i);
		lowest = is_code(&k) ? MIN(lowest, k.address) : lowest;
		/* The kernel's own symbols come first and in order, and are slow to produce. */
		if (i == count && k.in_order && addresses[0] >= lowest) {
			fclose(k.file);
			break;
		}
		if (i == count || !is_code(&k) ||
		    (nearest[i].name && compare_symbols(&symbol, &nearest[i]) < 0))
			continue;
		symbol.name = must(strdup(k.name));
		free((char *)nearest[i].name);
		nearest[i] = symbol;
	}
	for (i = 0; i < count; i++) {
		if (nearest[i].name)
			add_symbol(&object->functions, nearest[i].start, nearest[i].size,
				   must(pt_strdup(&object->names, nearest[i].name)));
		free((char *)nearest[i].name);
	}
	free(nearest);
}

void symbols_read_kallsyms(struct object *object)
{
	struct kallsyms k;

	for (open_kallsyms(&k); next_kallsym(&k);)
		add_symbol(is_code(&k) ? &object->functions : &object->data, k.address, 0,
			   must(pt_strdup(&object->names, k.name)));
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
