/* SPDX-License-Identifier: LGPL-2.1-only */
/*
 * The ratios that appear by themselves, with the labels, decimals and colours of perf 6.1.
 *
 *   RATIO(role, "name", "formula", "label", decimals, fields of struct ratio...)
 *   PERCENT(the same)       the formula gives a fraction, which is shown out of 100
 *   SHARE(role, "name", "formula", "label", "threshold", colour, fields...)
 *                           a percentage of the pipeline's slots
 *   RATE_NAME(role, "name") what that event's count a second is called
 *   TERM("name", "formula") a part that formulas share
 *
 * A ratio is printed beside each event with that role. In its formulas, "self" is that event,
 * "value" is its own result, and a role is the event that plays it in the same context and cgroup.
 * A clock is in nanoseconds. A ratio is left out unless the plan has every role that it names, but
 * for those with a ? after them, which are 0 when they have no value.
 */
/* clang-format off */
RATIO(clock, "CPUs_utilized", "self / (duration_time * 1000000000)", "CPUs utilized", 3)
RATIO(cycles, "cycles_frequency", "self / clock", "GHz", 3, .unit = "GHz")
RATIO(instructions, "insn_per_cycle", "self / cycles", "insn per cycle", 2,
      .doubt = "value > 32", .why = "no CPU retires so many instructions in a cycle")
RATIO(instructions, "stalled_cycles_per_instruction", "stalls / self",
      "stalled cycles per insn", 2, .when = "stalls & self")
TERM("stalls", "max(frontend_stalls?, backend_stalls?)")

PERCENT(frontend_stalls, "frontend_cycles_idle", "self / cycles", "frontend cycles idle", 2,
	.warnings = { 10, 30, 50 }, .when = "self")
PERCENT(backend_stalls, "backend_cycles_idle", "self / cycles", "backend cycles idle", 2,
	.warnings = { 20, 50, 75 })

PERCENT(branch_misses, "branch_miss_rate", "self / branches", "of all branches", 2,
	.warnings = { 5, 10, 20 })
PERCENT(l1d_misses, "l1d_miss_rate", "self / l1d_loads", "of all L1-dcache accesses", 2,
	.warnings = { 5, 10, 20 })
PERCENT(l1i_misses, "l1i_miss_rate", "self / l1i_loads", "of all L1-icache accesses", 2,
	.warnings = { 5, 10, 20 })
PERCENT(dtlb_misses, "dtlb_miss_rate", "self / dtlb_loads", "of all dTLB cache accesses", 2,
	.warnings = { 5, 10, 20 })
PERCENT(itlb_misses, "itlb_miss_rate", "self / itlb_loads", "of all iTLB cache accesses", 2,
	.warnings = { 5, 10, 20 })
PERCENT(llc_misses, "llc_miss_rate", "self / llc_loads", "of all LL-cache accesses", 2,
	.warnings = { 5, 10, 20 })
PERCENT(cache_misses, "cache_miss_rate", "self / cache_references", "of all cache refs", 3)
PERCENT(l1d_prefetch_misses, "l1_prefetch_miss_rate", "self / l1d_prefetches",
	"of all L1-dcache prefetches", 2, .warnings = { 5, 10, 20 }, .place = ROW_ONLY)

RATE_NAME(context_switches, "cs_per_second")
RATE_NAME(migrations, "migrations_per_second")
RATE_NAME(page_faults, "page_faults_per_second")
RATE_NAME(branches, "branch_frequency")

#include <arch/x86/metrics/ratios.h>
