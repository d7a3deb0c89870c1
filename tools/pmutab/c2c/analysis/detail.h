/* SPDX-License-Identifier: GPL-2.0-only */
/* Gathers accesses, touches, CPUs and call chains for the few lines that may be shown. */
#ifndef C2C_ANALYSIS_DETAIL_H
#define C2C_ANALYSIS_DETAIL_H

#include "c2c/analysis/analysis.h"

struct detail {
	struct analysis *analysis;
	struct table facts;
};

static inline uint32_t sample_thread(const struct sample *s)
{
	return s->tid ?: IDLE_THREAD | s->cpu;
}

void detail_start(struct detail *d, struct analysis *a);
void detail_add(struct detail *d, uint32_t line, const struct sample *s);
/* Hands each line its share of what was gathered. */
void detail_finish(struct detail *d);
void placement_free(struct placement *placement);

#endif
