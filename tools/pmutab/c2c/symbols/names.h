/* SPDX-License-Identifier: GPL-2.0-only */
/* Names for code and data. Strings live as long as the reader, and are NULL if unknown. */
#ifndef C2C_SYMBOLS_NAMES_H
#define C2C_SYMBOLS_NAMES_H

#include "c2c/symbols/object.h"

struct code_name {
	const char *object; /* its path */
	const char *function;
	const char *source; /* "file.c:12" */
};

struct data_name {
	const char *variable; /* "stats" */
	const char *member; /* "stats.per_thread[3].hits", or without DWARF "stats+0x18" */
	uint64_t size; /* from this address to the member's end, or 0 */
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
struct data_name name_data(struct namer *n, uint32_t pid, uint64_t addr, uint64_t time);

/* From DWARF. The caller frees the results. */
char *source_line(const struct location *at);
/* What follows the name of the symbol's variable to reach an offset in it, or NULL. */
char *member_path(struct object *object, const struct symbol *symbol, uint64_t offset,
		  const char **name, uint64_t *size);

#endif
