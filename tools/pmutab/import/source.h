/* SPDX-License-Identifier: GPL-2.0-only */
/* The files of Linux's pmu-events/arch, read from a folder, a tarball or a Debian package. */
#ifndef IMPORT_SOURCE_H
#define IMPORT_SOURCE_H

#include "base/arena.h"

#define NR_ARCHES 4

extern const char *const arches[NR_ARCHES];

struct source_file {
	const char *path; /* below pmu-events/arch: "arm64/arm/neoverse-n1/bus.json" */
	const char *name; /* the last part of that */
	const char *text; /* terminated, and without a byte-order mark */
	size_t size;
	const char *link; /* the path that a link in a tarball leads to */
};

struct source {
	struct source_file *files; /* sorted by folder, then by name */
	int nr_files;
	size_t total_size;
	struct pt_arena arena;
};

/* Start @source zeroed, and free it whatever this gives. */
int source_read(const char *path, struct source *source);
const struct source_file *source_find(const struct source *source, const char *path);
void source_free(struct source *source);

/* Orders files by folder alone. */
int compare_folders(const struct source_file *a, const struct source_file *b);

#endif /* IMPORT_SOURCE_H */
