/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAB_PREDICT_INNERMOST_H
#define PMUTAB_PREDICT_INNERMOST_H

#include "base/strbuf.h"
#include "disassemble.h"

/* A loop's instructions, by address. They last for one call of the visitor. */
struct loop_lines {
	struct listing_line *lines;
	size_t count;
};

/* Calls @visit for each innermost loop, until it gives other than 0. */
int innermost_visit(const struct function *function,
		    int (*visit)(const struct function *function, const struct loop_lines *loop,
				 void *data),
		    void *data);
/* Adds the loop as a region of assembly, to the struct pt_strbuf at @source. */
int loop_write(const struct function *function, const struct loop_lines *loop, void *source);

/* Writes assembly with a region for each innermost loop. */
int innermost_loops(const struct function *function, struct pt_strbuf *source);

#endif
