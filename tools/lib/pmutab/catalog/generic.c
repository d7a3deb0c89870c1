// SPDX-License-Identifier: LGPL-2.1-only
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "catalog/generic.h"

/* clang-format off */
#define HARDWARE(name, alias, id) { name, alias, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id }
#define SOFTWARE(name, alias, id) { name, alias, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id }
#define TOOL(name, id) { name, "", PT_TYPE_TOOL, PT_TOOL_##id }
/* clang-format on */

/* Arrays, not pointers, so that these tables need no relocation at start-up. */
static const struct symbol {
	char name[24], alias[24];
	uint32_t type, config;
} symbols[] = {
	HARDWARE("cycles", "cpu-cycles", CPU_CYCLES),
	HARDWARE("instructions", "", INSTRUCTIONS),
	HARDWARE("cache-references", "", CACHE_REFERENCES),
	HARDWARE("cache-misses", "", CACHE_MISSES),
	HARDWARE("branches", "branch-instructions", BRANCH_INSTRUCTIONS),
	HARDWARE("branch-misses", "", BRANCH_MISSES),
	HARDWARE("bus-cycles", "", BUS_CYCLES),
	HARDWARE("stalled-cycles-frontend", "idle-cycles-frontend", STALLED_CYCLES_FRONTEND),
	HARDWARE("stalled-cycles-backend", "idle-cycles-backend", STALLED_CYCLES_BACKEND),
	HARDWARE("ref-cycles", "", REF_CPU_CYCLES),
	SOFTWARE("cpu-clock", "", CPU_CLOCK),
	SOFTWARE("task-clock", "", TASK_CLOCK),
	SOFTWARE("page-faults", "faults", PAGE_FAULTS),
	SOFTWARE("context-switches", "cs", CONTEXT_SWITCHES),
	SOFTWARE("cpu-migrations", "migrations", CPU_MIGRATIONS),
	SOFTWARE("minor-faults", "", PAGE_FAULTS_MIN),
	SOFTWARE("major-faults", "", PAGE_FAULTS_MAJ),
	SOFTWARE("alignment-faults", "", ALIGNMENT_FAULTS),
	SOFTWARE("emulation-faults", "", EMULATION_FAULTS),
	SOFTWARE("dummy", "", DUMMY),
	SOFTWARE("bpf-output", "", BPF_OUTPUT),
	SOFTWARE("cgroup-switches", "", CGROUP_SWITCHES),
	TOOL("duration_time", DURATION_TIME),
	TOOL("user_time", USER_TIME),
	TOOL("system_time", SYSTEM_TIME),
	TOOL("peak_memory", PEAK_MEMORY),
};

#define NR_SPELLINGS 5
#define OP(id) (1 << PERF_COUNT_HW_CACHE_OP_##id)

struct word {
	char spellings[NR_SPELLINGS][18]; /* the usual one first */
	uint8_t ops; /* of a cache: those that make sense for it */
};

static const struct word caches[] = {
	{ { "L1-dcache", "l1-d", "l1d", "L1-data" }, OP(READ) | OP(WRITE) | OP(PREFETCH) },
	{ { "L1-icache", "l1-i", "l1i", "L1-instruction" }, OP(READ) | OP(PREFETCH) },
	{ { "LLC", "L2" }, OP(READ) | OP(WRITE) | OP(PREFETCH) },
	{ { "dTLB", "d-tlb", "Data-TLB" }, OP(READ) | OP(WRITE) | OP(PREFETCH) },
	{ { "iTLB", "i-tlb", "Instruction-TLB" }, OP(READ) },
	{ { "branch", "branches", "bpu", "btb", "bpc" }, OP(READ) },
	{ { "node" }, OP(READ) | OP(WRITE) | OP(PREFETCH) },
};

/* The singular, then the plural. */
static const struct word ops[] = {
	{ { "load", "loads", "read" } },
	{ { "store", "stores", "write" } },
	{ { "prefetch", "prefetches", "speculative-read", "speculative-load" } },
};

static const struct word results[] = {
	{ { "refs", "Reference", "ops", "access" } },
	{ { "misses", "miss" } },
};

static bool symbol_event(const struct symbol *symbol, struct pt_generic *event)
{
	*event = (struct pt_generic){ .type = symbol->type, .config = symbol->config };
	memcpy(event->name, symbol->name, sizeof(symbol->name));
	return true;
}

static bool cache_event(int cache, int op, int result, struct pt_generic *event)
{
	bool miss = result == PERF_COUNT_HW_CACHE_RESULT_MISS;

	if (!(caches[cache].ops & 1 << op))
		return false;
	event->type = PERF_TYPE_HW_CACHE;
	event->config = cache | op << 8 | result << 16;
	snprintf(event->name, sizeof(event->name), "%s-%s%s", caches[cache].spellings[0],
		 ops[op].spellings[!miss], miss ? "-misses" : "");
	return true;
}

bool pt_generic_at(int index, struct pt_generic *event)
{
	if (index < (int)ARRAY_SIZE(symbols))
		return symbol_event(&symbols[index], event);
	index -= ARRAY_SIZE(symbols);
	for (int cache = 0; cache < (int)ARRAY_SIZE(caches); cache++) {
		for (int op = 0; op < (int)ARRAY_SIZE(ops); op++) {
			if (!(caches[cache].ops & 1 << op))
				continue;
			if (index < (int)ARRAY_SIZE(results))
				return cache_event(cache, op, index, event);
			index -= ARRAY_SIZE(results);
		}
	}
	return false;
}

/* Takes one of @words, and the hyphen after it, off the front of *@text. Gives its index or -1. */
static int take_word(const char **text, const struct word *words, int nr)
{
	for (int i = 0; i < nr; i++) {
		for (int j = 0; j < NR_SPELLINGS; j++) {
			size_t len = strlen(words[i].spellings[j]);
			const char *end;

			if (!len || pt_ncasecmp(*text, words[i].spellings[j], len))
				continue;
			end = *text + len;
			if (*end && (*end != '-' || !end[1]))
				continue;
			*text = end + !!*end;
			return i;
		}
	}
	return -1;
}

/* CACHE[-OP][-RESULT], the last two in either order. */
static bool find_cache_event(const char *name, struct pt_generic *event)
{
	int cache = take_word(&name, caches, ARRAY_SIZE(caches));
	int op, result;

	if (cache < 0)
		return false;
	op = take_word(&name, ops, ARRAY_SIZE(ops));
	result = take_word(&name, results, ARRAY_SIZE(results));
	if (op < 0)
		op = take_word(&name, ops, ARRAY_SIZE(ops));
	return !*name &&
	       cache_event(cache, op < 0 ? PERF_COUNT_HW_CACHE_OP_READ : op,
			   result < 0 ? PERF_COUNT_HW_CACHE_RESULT_ACCESS : result, event);
}

bool pt_generic_find(const char *name, struct pt_generic *event)
{
	for (size_t i = 0; *name && i < ARRAY_SIZE(symbols); i++)
		if (!pt_casecmp(name, symbols[i].name) || !pt_casecmp(name, symbols[i].alias))
			return symbol_event(&symbols[i], event);
	return find_cache_event(name, event);
}
