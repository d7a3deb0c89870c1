// SPDX-License-Identifier: LGPL-2.1-only
#include <string.h>

#include "base/text.h"
#include "plan/event_kind.h"

/* clang-format off */
#define KIND_NAME(name) #name,
static const char kind_names[][sizeof("l1d_prefetch_misses")] = { PT_KINDS(KIND_NAME) };

#define HARDWARE(kind, id) { PT_KIND_##kind, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id },
#define SOFTWARE(kind, id) { PT_KIND_##kind, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id },
#define CACHE(kind, cache, op, result) \
	{ PT_KIND_##kind, PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache | \
	  PERF_COUNT_HW_CACHE_OP_##op << 8 | PERF_COUNT_HW_CACHE_RESULT_##result << 16 },

static const struct generic_kind {
	uint8_t kind, type;
	uint32_t config;
} generic_kinds[] = {
	SOFTWARE(clock, TASK_CLOCK)
	SOFTWARE(clock, CPU_CLOCK)
	SOFTWARE(context_switches, CONTEXT_SWITCHES)
	SOFTWARE(migrations, CPU_MIGRATIONS)
	SOFTWARE(page_faults, PAGE_FAULTS)
	HARDWARE(cycles, CPU_CYCLES)
	HARDWARE(instructions, INSTRUCTIONS)
	HARDWARE(branches, BRANCH_INSTRUCTIONS)
	HARDWARE(branch_misses, BRANCH_MISSES)
	HARDWARE(cache_references, CACHE_REFERENCES)
	HARDWARE(cache_misses, CACHE_MISSES)
	HARDWARE(frontend_stalls, STALLED_CYCLES_FRONTEND)
	HARDWARE(backend_stalls, STALLED_CYCLES_BACKEND)
	CACHE(l1d_loads, L1D, READ, ACCESS)
	CACHE(l1d_misses, L1D, READ, MISS)
	CACHE(l1d_prefetches, L1D, PREFETCH, ACCESS)
	CACHE(l1d_prefetch_misses, L1D, PREFETCH, MISS)
	CACHE(l1i_loads, L1I, READ, ACCESS)
	CACHE(l1i_misses, L1I, READ, MISS)
	CACHE(llc_loads, LL, READ, ACCESS)
	CACHE(llc_misses, LL, READ, MISS)
	CACHE(dtlb_loads, DTLB, READ, ACCESS)
	CACHE(dtlb_misses, DTLB, READ, MISS)
	CACHE(itlb_loads, ITLB, READ, ACCESS)
	CACHE(itlb_misses, ITLB, READ, MISS)
};

#define ALIAS(kind, name) { name, PT_KIND_##kind, false },
#define NAMED(kind, name) { name, PT_KIND_##kind, true },

static const struct alias {
	char name[46];
	uint8_t kind;
	bool name_only;
} aliases[] = {
	/* The kernel's own files give the codes of the generic events, even on a CPU in no table. */
	ALIAS(cycles, "cpu-cycles")
	ALIAS(instructions, "instructions")
	ALIAS(branches, "branch-instructions")
	ALIAS(branch_misses, "branch-misses")
	ALIAS(cache_references, "cache-references")
	ALIAS(cache_misses, "cache-misses")
	ALIAS(frontend_stalls, "stalled-cycles-frontend")
	ALIAS(backend_stalls, "stalled-cycles-backend")
#include <arch/arm64/metrics/event_kinds.h>
#include <arch/powerpc/metrics/event_kinds.h>
#include <arch/riscv/metrics/event_kinds.h>
#include <arch/x86/metrics/event_kinds.h>
};
/* clang-format on */

struct pt_core_codes {
	struct pt_core_codes *next;
	const struct pt_core *core;
	uint64_t free_bits; /* of config1: they change how an event is read, not what it counts */
	uint64_t codes[ARRAY_SIZE(aliases)]; /* 0 where the core has no such event */
};

enum pt_event_kind pt_event_kind_by_name(const char *name)
{
	for (int kind = 0; kind < PT_NR_KINDS; kind++)
		if (!strcmp(name, kind_names[kind]))
			return kind;
	return PT_KIND_none;
}

static void look_up_codes(struct pmutab_catalog *catalog, struct pt_arena *arena,
			  struct pt_core_codes *known)
{
	struct pt_pmu *pmu = known->core->pmu;
	uint64_t config[PT_NR_CONFIGS] = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++) {
		struct pt_encoding encoding = { 0 };
		struct pt_event event = { 0 };

		if (!aliases[i].name_only &&
		    !pt_event_lookup(catalog, arena, known->core, pmu, aliases[i].name, &encoding,
				     &event) &&
		    !encoding.config[1])
			known->codes[i] = encoding.config[0];
	}
	if (pmu && pt_pmu_has_term(pmu, "long") && !pt_pmu_set_term(pmu, "long", 1, config) &&
	    pt_pmu_has_term(pmu, "rdpmc"))
		pt_pmu_set_term(pmu, "rdpmc", 1, config);
	known->free_bits = config[1];
}

static const struct pt_core_codes *codes_of(struct pmutab_catalog *catalog, struct pt_arena *arena,
					    struct pt_alias_codes *codes,
					    const struct pt_core *core)
{
	struct pt_core_codes *known;

	for (known = codes->cores; known; known = known->next)
		if (known->core == core)
			return known;
	known = pt_alloc(arena, 1, sizeof(*known));
	if (!known)
		return NULL;
	known->core = core;
	known->next = codes->cores;
	codes->cores = known;
	look_up_codes(catalog, arena, known);
	return known;
}

static struct pt_meaning meaning_of_alias(size_t index)
{
	return (struct pt_meaning){ aliases[index].kind, (int)index + 1 };
}

static struct pt_meaning meaning_by_name(const char *symbol, bool name_only)
{
	for (size_t i = 0; symbol && i < ARRAY_SIZE(aliases); i++)
		if (aliases[i].name_only >= name_only && !pt_casecmp(symbol, aliases[i].name))
			return meaning_of_alias(i);
	return (struct pt_meaning){ PT_KIND_none };
}

static struct pt_meaning generic_meaning(const struct pt_event *event)
{
	const struct generic_kind *generic;

	pt_for_each(generic, generic_kinds, ARRAY_SIZE(generic_kinds)) {
		if (pt_event_is(event, generic->type, generic->config))
			return (struct pt_meaning){ generic->kind };
	}
	return (struct pt_meaning){ PT_KIND_none };
}

int pt_event_meaning(struct pmutab_catalog *catalog, struct pt_arena *arena,
		     struct pt_alias_codes *codes, const struct pt_event *event,
		     struct pt_meaning *meaning)
{
	const struct pt_encoding *encoding = event->encodings;
	const struct pt_core_codes *known;

	if (!event->nr_encodings || encoding->source == PT_SOURCE_GENERIC ||
	    (!encoding->core && encoding->type <= PERF_TYPE_HW_CACHE)) {
		*meaning = generic_meaning(event);
		/* On big.LITTLE a generic name stands for the PMU's own code. */
		if (meaning->kind || !event->nr_encodings || !encoding->pmu ||
		    encoding->type != encoding->pmu->type)
			return 0;
	}
	/* A saved count from another machine has a name and no code. */
	*meaning = meaning_by_name(event->symbol, encoding->config[0] || !encoding->unsupported);
	if (meaning->kind || !encoding->core || !encoding->config[0])
		return 0;
	known = codes_of(catalog, arena, codes, encoding->core);
	if (!known)
		return -ENOMEM;
	if (encoding->config[1] & ~known->free_bits)
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(aliases) && !meaning->kind; i++)
		if (known->codes[i] == encoding->config[0])
			*meaning = meaning_of_alias(i);
	return 0;
}

bool pt_is_generic_twin(struct pmutab_catalog *catalog, struct pt_arena *arena,
			struct pt_alias_codes *codes, const struct pt_event *a,
			const struct pt_event *b)
{
	const struct pt_event *own = generic_meaning(a).kind ? b : a;
	enum pt_event_kind kind = generic_meaning(own == a ? b : a).kind;
	const struct pt_core_codes *known;
	struct pt_meaning meaning;

	if ((kind != PT_KIND_cycles && kind != PT_KIND_instructions) ||
	    pt_event_meaning(catalog, arena, codes, own, &meaning) || meaning.kind != kind)
		return false;
	known = own->encodings->config[0] ? codes_of(catalog, arena, codes, own->encodings->core) :
					    NULL;
	/* POWER has two kinds of each, and which is the generic one depends on the kernel. */
	for (size_t i = 0; known && i < ARRAY_SIZE(aliases); i++)
		if (aliases[i].kind == kind && known->codes[i] &&
		    known->codes[i] != own->encodings->config[0])
			return false;
	return true;
}
