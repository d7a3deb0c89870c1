/* SPDX-License-Identifier: GPL-2.0-only */
/* Assembly, made ready for llvm-mca. */
#ifndef PMUTAB_PREDICT_SOURCE_H
#define PMUTAB_PREDICT_SOURCE_H

#define SOURCE_MAX_BYTES (64 << 20)

/*
 * Rewrites @text in place, and keeps each line's number: what llvm-mca would overlook or refuse is
 * spelt its way, or emptied if it cannot change an instruction, as gcc's debug information cannot.
 * Returns the number of lines that begin a region.
 */
int source_clean(char *text);
/* Reads a file, or "-", into malloc()ed text, and cleans it. */
int source_read(const char *path, char **text);

#endif
