/* SPDX-License-Identifier: GPL-2.0-only */
/* One function's machine code, from an ELF file. */
#ifndef PMUTAB_PREDICT_FUNCTION_H
#define PMUTAB_PREDICT_FUNCTION_H

#include <stddef.h>
#include <stdint.h>

#include "loop.h"

#define FUNCTION_MAX_BYTES (2 << 20)

struct function {
	const char *name;
	const struct loop_arch *arch;
	uint64_t address;
	size_t size;
	uint8_t *code; /* the caller frees it */
};

/* A stripped file takes its symbols from its debug file. @debug_dir may be NULL. */
int function_read(const char *path, const char *name, const char *debug_dir,
		  struct function *function);

#endif
