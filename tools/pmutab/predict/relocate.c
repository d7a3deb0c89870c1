// SPDX-License-Identifier: GPL-2.0-only
/*
 * In an object every address is zero: two uses of a variable look unrelated, two arrays look like
 * one, and a tail call goes to the next instruction. Made-up addresses serve as well as real ones.
 */
#include <endian.h>
#include <string.h>

#include "relocate.h"

/* Beyond the function's own section, and within reach of 31 bits. */
#define FIRST_PLACE 0x10008000
#define PLACE_BYTES 0x80000
#define PLACES 1024

static uint64_t symbol_address(Elf_Data *symbols, size_t index, size_t own_section)
{
	GElf_Sym symbol;

	if (!gelf_getsym(symbols, (int)index, &symbol) || symbol.st_shndx == SHN_UNDEF ||
	    symbol.st_shndx >= SHN_LORESERVE)
		return FIRST_PLACE + (PLACES + index % PLACES) * PLACE_BYTES;
	if (symbol.st_shndx == own_section)
		return symbol.st_value;
	return FIRST_PLACE + (uint64_t)(symbol.st_shndx % PLACES) * PLACE_BYTES + symbol.st_value;
}

static void apply(const GElf_Rela *entry, uint64_t symbol, struct function *function)
{
	uint64_t at = entry->r_offset - function->address;
	uint32_t value = (uint32_t)(symbol + (uint64_t)entry->r_addend);

	if (at >= function->size || function->size - at < sizeof(value))
		return;
	switch (GELF_R_TYPE(entry->r_info)) {
	case R_X86_64_PC32:
	case R_X86_64_PLT32:
		value -= (uint32_t)entry->r_offset;
		break;
	case R_X86_64_32:
	case R_X86_64_32S:
		break;
	default:
		return;
	}
	value = htole32(value);
	memcpy(function->code + at, &value, sizeof(value));
}

void relocate_x86_64(struct function *function, struct Elf *elf, size_t section)
{
	Elf_Scn *table = NULL;

	while ((table = elf_nextscn(elf, table))) {
		Elf_Data *entries, *symbols;
		GElf_Shdr header;
		GElf_Rela entry;

		if (!gelf_getshdr(table, &header) || header.sh_type != SHT_RELA ||
		    header.sh_info != section)
			continue;
		entries = elf_getdata(table, NULL);
		symbols = elf_getdata(elf_getscn(elf, header.sh_link), NULL);
		for (int i = 0; gelf_getrela(entries, i, &entry); i++)
			apply(&entry, symbol_address(symbols, GELF_R_SYM(entry.r_info), section),
			      function);
	}
}
