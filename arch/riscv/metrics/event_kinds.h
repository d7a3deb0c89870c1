/* SPDX-License-Identifier: LGPL-2.1-only */
/* What RISC-V events are in a ratio. tools/lib/pmutab/plan/event_kind.h describes the rows. */
/* clang-format off */
ALIAS(cycles, "core_clock_cycles")
ALIAS(cycles, "cycle_count")
ALIAS(instructions, "instructions_retired")
ALIAS(instructions, "inst_count")
