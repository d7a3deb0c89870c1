/* SPDX-License-Identifier: GPL-2.0-only */
/* Finding ELF files and their separate debug files. */
#ifndef PMUTAB_SYMBOLS_FILES_H
#define PMUTAB_SYMBOLS_FILES_H

#include <gelf.h>

#include "perfdata/machine.h"

struct build_id build_id_of(struct Elf *elf);
bool same_id(const struct build_id *a, const struct build_id *b);
bool read_build_id(const char *path, struct build_id *id);
bool read_kernel_build_id(struct build_id *id);

/* These give NULL if there is no such ELF file. The caller ends the result with elf_end(). */
Elf *open_perf_copy(const char *name, const struct build_id *id);
Elf *open_elf(const char *path);
/* Searches as GDB does, and in @debug_dir first. @binary and @debug_dir may be NULL. */
Elf *open_debug_file(Elf *binary, const char *path, const struct build_id *id,
		     const char *debug_dir);
/* The code that the kernel maps into this process, if that is a 64-bit one. */
Elf *open_own_vdso(void);

#endif
