/* SPDX-License-Identifier: GPL-2.0-only */
/* What a memory sample counts as, from the kernel's perf_mem_data_src. */
#ifndef C2C_ANALYSIS_COUNTS_H
#define C2C_ANALYSIS_COUNTS_H

#include <stdbool.h>
#include <stdint.h>

enum count {
	SAMPLES,
	LOCKED,
	BLOCKED_BY_DATA,
	BLOCKED_BY_ADDRESS,
	NOT_MEMORY,

	LOADS,
	LOAD_NO_ADDRESS,
	LOAD_UNCACHED,
	LOAD_IO,
	LOAD_MISS,
	LOAD_FILL_BUFFER,
	LOAD_L1,
	LOAD_L2,
	LOAD_LLC,
	LOCAL_HITM,
	REMOTE_HITM,
	LOCAL_PEER,
	REMOTE_PEER,
	REMOTE_HIT,
	LOCAL_DRAM,
	REMOTE_DRAM,
	DRAM_SHARED,
	DRAM_EXCLUSIVE,

	STORES,
	STORE_NO_ADDRESS,
	STORE_UNCACHED,
	STORE_L1_HIT,
	STORE_L1_MISS,
	STORE_UNKNOWN,
	NR_COUNTS
};

/* Sets of counts. */
#define COUNT(count) (1U << (count))
#define HITMS (COUNT(LOCAL_HITM) | COUNT(REMOTE_HITM))
#define PEERS (COUNT(LOCAL_PEER) | COUNT(REMOTE_PEER))
/* A locked load is the first half of an atomic update. */
#define WRITES (COUNT(STORES) | COUNT(LOCKED))
#define UNUSABLE (COUNT(NOT_MEMORY) | COUNT(LOAD_NO_ADDRESS) | COUNT(STORE_NO_ADDRESS))

struct counts {
	uint64_t of[NR_COUNTS];
};

/* The set of counts that a sample adds to. */
uint32_t classify(uint64_t data_src, bool has_address);

static inline void counts_add(struct counts *counts, uint32_t set, uint64_t amount)
{
	for (; set; set &= set - 1)
		counts->of[__builtin_ctz(set)] += amount;
}

static inline uint64_t counts_sum(const struct counts *counts, uint32_t set)
{
	uint64_t sum = 0;

	for (; set; set &= set - 1)
		sum += counts->of[__builtin_ctz(set)];
	return sum;
}

static inline void counts_merge(struct counts *counts, const struct counts *more)
{
	for (int i = 0; i < NR_COUNTS; i++)
		counts->of[i] += more->of[i];
}

#endif
