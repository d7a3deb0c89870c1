/* SPDX-License-Identifier: GPL-2.0-only */
/* Names for code. Strings live as long as the reader, and are NULL if unknown. */
#ifndef PMUTAB_SYMBOLS_NAMES_H
#define PMUTAB_SYMBOLS_NAMES_H

#include "symbols/object.h"

struct code_name {
	const char *object; /* its path */
	const char *function;
	const char *source; /* "file.c:12" */
};

struct namer {
	struct objects objects;
	struct tasks *tasks;
	struct table code;
	bool no_source;
};

void namer_init(struct namer *n, struct reader *reader, struct tasks *tasks);
void namer_free(struct namer *n);
struct code_name name_code(struct namer *n, uint32_t pid, uint64_t ip, uint64_t time);

/* Frees the text, which may be NULL, and gives a copy that lives as long as the reader. */
const char *namer_keep(struct namer *n, char *text);
bool is_mangled(const char *name);
/* A C++ or Rust symbol as its source spells it. Any other comes back as it is. */
const char *demangle(struct namer *n, const char *name);

/* From DWARF. The caller frees the result. */
char *source_line(const struct location *at);

#endif
