/* SPDX-License-Identifier: LGPL-2.1-only */
/*
 * What an event counts (cycles, branch misses and so on), however the user spelt it.
 *
 * arch/ARCH/metrics/event_kinds.h gives the kinds of a vendor's events, one row a line:
 *
 *   ALIAS(kind, "name")    any event with the code that this name has on the CPU
 *   NAMED(kind, "name")    the event of this name alone
 */
#ifndef PT_EVENT_KIND_H
#define PT_EVENT_KIND_H

#include "plan/plan.h"

/* clang-format off */
#define PT_KINDS(R) \
	R(none) R(clock) R(cycles) R(instructions) R(branches) R(branch_misses) \
	R(cache_references) R(cache_misses) R(frontend_stalls) R(backend_stalls) \
	R(l1d_loads) R(l1d_misses) R(l1d_prefetches) R(l1d_prefetch_misses) \
	R(l1i_loads) R(l1i_misses) R(llc_loads) R(llc_misses) \
	R(dtlb_loads) R(dtlb_misses) R(itlb_loads) R(itlb_misses) \
	R(context_switches) R(migrations) R(page_faults) \
	R(tx_cycles) R(tx_committed) R(tx_starts) R(elisions) R(smi) R(aperf) \
	R(total_slots) R(slots_issued) R(slots_retired) R(fetch_bubbles) R(recovery_bubbles) \
	R(retiring) R(bad_spec) R(fe_bound) R(be_bound) \
	R(heavy_ops) R(br_mispredict) R(fetch_lat) R(mem_bound)

#define PT_KIND_ENUMERATOR(name) PT_KIND_##name,
enum pt_event_kind {
	PT_KINDS(PT_KIND_ENUMERATOR)
	PT_NR_KINDS
};
/* clang-format on */

struct pt_meaning {
	enum pt_event_kind kind;
	int variant; /* the same for events that count the same thing, unlike pm_cyc and pm_run_cyc */
};

/* The codes of the aliases on each kind of core, looked up when first needed. Start it zeroed. */
struct pt_alias_codes {
	struct pt_core_codes *cores;
};

int pt_event_meaning(struct pmutab_catalog *catalog, struct pt_arena *arena,
		     struct pt_alias_codes *codes, const struct pt_event *event,
		     struct pt_meaning *meaning);

/* Whether one of them is generic cycles or instructions, and the other the CPU's own name for it. */
bool pt_is_generic_twin(struct pmutab_catalog *catalog, struct pt_arena *arena,
			struct pt_alias_codes *codes, const struct pt_event *a,
			const struct pt_event *b);

/* PT_KIND_none for a name that is no kind's. */
enum pt_event_kind pt_event_kind_by_name(const char *name);

#endif /* PT_EVENT_KIND_H */
