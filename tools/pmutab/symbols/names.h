/* SPDX-License-Identifier: GPL-2.0-only */
/* Names for code. Strings live as long as the reader, and are NULL if unknown. */
#ifndef PMUTAB_SYMBOLS_NAMES_H
#define PMUTAB_SYMBOLS_NAMES_H

#include "symbols/object.h"

struct code_name {
	const char *object; /* its path */
	const char *function;
	const char *source; /* "file.c:12" */
	bool in_library; /* no frame here has a line of the user's own source */
};

struct namer {
	struct objects objects;
	struct tasks *tasks;
	struct pt_hash code;
	bool no_source;
};

void namer_init(struct namer *n, struct reader *reader, struct tasks *tasks);
void namer_free(struct namer *n);
struct code_name name_code(struct namer *n, uint32_t pid, uint64_t ip, uint64_t time);

/* Frees the text, which may be NULL, and gives a copy that lives as long as the reader. */
const char *namer_keep(struct namer *n, char *text);
/* The kernel, or a shared library of the system's. */
bool is_system_object(const char *path);
bool is_libc(const char *path);
bool is_mangled(const char *name);
/* A C++ or Rust symbol as its source spells it. Any other comes back as it is. */
const char *demangle(struct namer *n, const char *name);

/* The function that code belongs to, or one that was inlined into it, and the line within it. */
struct frame {
	const char *function;
	const char *file; /* as the compiler was given it, so perhaps relative to @directory */
	const char *directory;
	unsigned int line;
};

#define MAX_INLINED 128

/* Fills in 1 to MAX_INLINED frames, innermost first. The last is the function with the symbol. */
size_t name_frames(struct namer *n, const struct location *at, struct frame *frames);
/* "file.c:12" */
const char *name_line(struct namer *n, const struct frame *frame);
/* Whether the frame has a line, and it is not the system's or the language's own. */
bool is_own_frame(const struct frame *frame);
/* The innermost such frame, or else the innermost. */
const struct frame *own_frame(const struct frame *frames, size_t count);

static inline const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

/* As name_frames(), from DWARF alone: names are mangled, and there may be no frame. */
size_t source_frames(const struct location *at, struct frame *frames);
/* The compilation unit whose tree describes the address. */
bool source_unit(const struct location *at, Dwarf_Die *unit);
/* The compiler and its options, as far as it recorded them, or NULL. */
const char *source_producer(const struct location *at);

#endif
