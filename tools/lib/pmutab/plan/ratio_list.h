/* SPDX-License-Identifier: LGPL-2.1-only */
/*
 * The ratios that appear by themselves whenever their operands are counted.
 *
 *   RATIO(kind, "name", "formula", fields of struct ratio...)
 *   PERCENT(the same)       the formula gives a fraction, and the value is out of 100
 *   SLOTS(kind, "name", "formula", "threshold", fields...)
 *                           a percentage of the pipeline's slots
 *   RATE_NAME(kind, "name") what that event's count a second is called
 *   TERM("name", "formula") a part that formulas share
 *
 * A ratio goes with each event of that kind (see event_kind.h). In its formulas, "self" is that
 * event, "value" is its own result, and a kind is the event of that kind in the same context and
 * cgroup. A clock is in nanoseconds. A ratio is left out unless the plan has every kind that it
 * names, apart from those with a ? after them, which are 0 when they have no value.
 */
/* clang-format off */
RATIO(clock, "CPUs_utilized", "self / (duration_time * 1000000000)")
RATIO(cycles, "cycles_frequency", "self / clock", .unit = "GHz")
RATIO(instructions, "insn_per_cycle", "self / cycles",
      .doubt = "value > 32", .why = "no CPU retires so many instructions in a cycle")
RATIO(instructions, "stalled_cycles_per_instruction", "stalls / self", .when = "stalls & self")
TERM("stalls", "max(frontend_stalls?, backend_stalls?)")

PERCENT(frontend_stalls, "frontend_cycles_idle", "self / cycles", .when = "self")
PERCENT(backend_stalls, "backend_cycles_idle", "self / cycles")

PERCENT(branch_misses, "branch_miss_rate", "self / branches")
PERCENT(l1d_misses, "l1d_miss_rate", "self / l1d_loads")
PERCENT(l1i_misses, "l1i_miss_rate", "self / l1i_loads")
PERCENT(dtlb_misses, "dtlb_miss_rate", "self / dtlb_loads")
PERCENT(itlb_misses, "itlb_miss_rate", "self / itlb_loads")
PERCENT(llc_misses, "llc_miss_rate", "self / llc_loads")
PERCENT(cache_misses, "cache_miss_rate", "self / cache_references")
PERCENT(l1d_prefetch_misses, "l1_prefetch_miss_rate", "self / l1d_prefetches", .with_rate = true)

RATE_NAME(context_switches, "cs_per_second")
RATE_NAME(migrations, "migrations_per_second")
RATE_NAME(page_faults, "page_faults_per_second")
RATE_NAME(branches, "branch_frequency")

#include <arch/x86/metrics/ratios.h>
