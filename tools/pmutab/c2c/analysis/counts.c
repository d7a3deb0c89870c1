// SPDX-License-Identifier: GPL-2.0-only
#include <linux/perf_event.h>

#include "c2c/analysis/counts.h"

/* Shifts, unlike the union's bit-fields, mean the same in either byte order. */
#define HAS(src, field, flag) (!!(PERF_MEM_S(field, flag) & (src)))
#define LEVEL(src, flag) HAS(src, LVL, flag)

static uint32_t when(bool condition, enum count count)
{
	return condition ? COUNT(count) : 0;
}

/* POWER and AMD also call another core of the same node remote, and then give the hops. */
static bool is_remote(uint64_t src)
{
	return HAS(src, REMOTE, REMOTE) && !(src >> PERF_MEM_HOPS_SHIFT & 7);
}

static uint32_t classify_remote_cache(uint64_t src)
{
	unsigned int level = src >> PERF_MEM_LVLNUM_SHIFT & 0xf;
	bool memory = LEVEL(src, REM_RAM1) || LEVEL(src, REM_RAM2) || level == PERF_MEM_LVLNUM_RAM;
	/* Before Zen 4, IBS marks every cache of this node as both the L3 and one hop away. */
	bool one_hop = LEVEL(src, REM_CCE1) && !LEVEL(src, L3);

	if (!one_hop && !LEVEL(src, REM_CCE2) && !is_remote(src))
		return 0;
	if (HAS(src, SNOOP, HIT))
		return when(!memory, REMOTE_HIT);
	if (HAS(src, SNOOP, HITM))
		return COUNT(REMOTE_HITM);
	return HAS(src, SNOOPX, PEER) ? COUNT(REMOTE_HIT) | COUNT(REMOTE_PEER) : 0;
}

static uint32_t classify_load(uint64_t src)
{
	uint32_t remote_cache = classify_remote_cache(src);
	uint32_t set = remote_cache | when(LEVEL(src, MISS), LOAD_MISS);

	if (!LEVEL(src, HIT))
		return set;
	set |= when(LEVEL(src, UNC), LOAD_UNCACHED) | when(LEVEL(src, IO), LOAD_IO) |
	       when(LEVEL(src, LFB), LOAD_FILL_BUFFER) | when(LEVEL(src, L1), LOAD_L1) |
	       when(LEVEL(src, LOC_RAM), LOCAL_DRAM);
	if (!remote_cache && (LEVEL(src, L2) || LEVEL(src, L3))) {
		set |= when(HAS(src, SNOOPX, PEER), LOCAL_PEER);
		if (HAS(src, SNOOP, HITM))
			set |= COUNT(LOCAL_HITM);
		else
			set |= when(LEVEL(src, L2), LOAD_L2) | when(LEVEL(src, L3), LOAD_LLC);
	}
	/* A remote load came from a cache or from memory. perf counts some as both. */
	if (!remote_cache && (LEVEL(src, REM_RAM1) || LEVEL(src, REM_RAM2) || is_remote(src)))
		set |= COUNT(REMOTE_DRAM);
	if (set & (COUNT(LOCAL_DRAM) | COUNT(REMOTE_DRAM)))
		set |= HAS(src, SNOOP, HIT) ? COUNT(DRAM_SHARED) : COUNT(DRAM_EXCLUSIVE);
	return set;
}

static uint32_t classify_store(uint64_t src)
{
	return when(LEVEL(src, HIT) && LEVEL(src, UNC), STORE_UNCACHED) |
	       when(LEVEL(src, HIT) && LEVEL(src, L1), STORE_L1_HIT) |
	       when(LEVEL(src, MISS) && LEVEL(src, L1), STORE_L1_MISS) |
	       when(LEVEL(src, NA), STORE_UNKNOWN);
}

uint32_t classify(uint64_t src, bool has_address)
{
	uint32_t set = COUNT(SAMPLES) | when(HAS(src, LOCK, LOCKED), LOCKED) |
		       when(HAS(src, BLK, DATA), BLOCKED_BY_DATA) |
		       when(HAS(src, BLK, ADDR), BLOCKED_BY_ADDRESS);

	if (HAS(src, OP, LOAD))
		return set | COUNT(LOADS) |
		       (has_address ? classify_load(src) : COUNT(LOAD_NO_ADDRESS));
	if (HAS(src, OP, STORE))
		return set | COUNT(STORES) |
		       (has_address ? classify_store(src) : COUNT(STORE_NO_ADDRESS));
	return set | COUNT(NOT_MEMORY);
}
