/* SPDX-License-Identifier: GPL-2.0-only */
/* Gathers accesses, touches, CPUs and call chains for the few lines that may be shown. */
#ifndef C2C_ANALYSIS_DETAIL_H
#define C2C_ANALYSIS_DETAIL_H

#include "c2c/analysis/analysis.h"

struct goroutine {
	uint64_t key[2]; /* its address and its process */
};

/* How often a sample was seen, its latency in all, and its first and last time. */
struct repeats {
	uint64_t samples, cycles;
	uint64_t first, last;
};

struct detail {
	struct analysis *analysis;
	struct pt_hash facts;
};

uint32_t goroutine_number(struct analysis *a, const struct sample *s);

static inline uint32_t sample_thread(struct analysis *a, const struct sample *s)
{
	uint32_t goroutine = a->reader->timer ? goroutine_number(a, s) : 0;

	return goroutine ?: s->tid ?: IDLE_THREAD | s->cpu;
}

void detail_start(struct detail *d, struct analysis *a);
void detail_add(struct detail *d, uint32_t line, const struct sample *s,
		const struct repeats *repeats);
/* Hands each line its share of what was gathered. */
void detail_finish(struct detail *d);
void placement_free(struct placement *placement);
void line_free(struct line *line);
int compare_accesses(const void *left, const void *right);
int compare_touches(const void *left, const void *right);

#endif
