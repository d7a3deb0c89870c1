/* SPDX-License-Identifier: LGPL-2.1-only */
/* What POWER events are in a ratio. tools/lib/pmutab/plan/event_kind.h describes the rows. */
/* clang-format off */
ALIAS(cycles, "pm_cyc")
ALIAS(cycles, "pm_run_cyc")
ALIAS(instructions, "pm_inst_cmpl")
ALIAS(instructions, "pm_run_inst_cmpl")
ALIAS(branches, "pm_br_cmpl")
ALIAS(branches, "pm_br_fin")
ALIAS(branches, "pm_bru_fin")
ALIAS(branch_misses, "pm_br_mpred_cmpl")
ALIAS(branch_misses, "pm_br_mpred")
ALIAS(l1d_loads, "pm_ld_ref_l1")
ALIAS(l1d_misses, "pm_ld_miss_l1")
