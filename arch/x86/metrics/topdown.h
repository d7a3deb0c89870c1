/* SPDX-License-Identifier: LGPL-2.1-only */
/* Topdown methods of x86 cores. tools/lib/pmutab/plan/topdown.c describes the rows. */
/* clang-format off */

/*
 * Yasin's method, four slots wide. The threads of a core share its slots. Where only one of them
 * is counted, its part is estimated from how long it had the core to itself.
 */
METHOD("sandybridge jaketown ivybridge ivytown haswell haswellx broadwell broadwellde broadwellx skylake skylakex cascadelakex",
       "idq_uops_not_delivered.core")
DEFINE("tma_frontend_bound", "idq_uops_not_delivered.core / all_slots")
DEFINE("tma_bad_speculation", "(uops_issued.any - uops_retired.retire_slots + 4 * recovery) / all_slots")
DEFINE("tma_retiring", "uops_retired.retire_slots / all_slots")
DEFINE("tma_backend_bound", "1 - (tma_frontend_bound + tma_bad_speculation + tma_retiring)")
DEFINE("all_slots", "4 * (shared_cycles if #smt_on else cpu_clk_unhalted.thread)")
DEFINE("shared_cycles", "cpu_clk_unhalted.thread_any / 2 if #core_wide else cpu_clk_unhalted.thread / 2 * (1 + alone)")
DEFINE("alone", "cpu_clk_unhalted.one_thread_active / cpu_clk_unhalted.ref_xclk")
DEFINE("recovery", "int_misc.recovery_cycles_any / 2 if #smt_on else int_misc.recovery_cycles")

/* From Ice Lake on the core keeps the shares itself, and the kernel names them. */
METHOD("* icelake icelakex tigerlake rocketlake sapphirerapids emeraldrapids graniterapids alderlake.cpu_core meteorlake.cpu_core arrowlake.cpu_core lunarlake.cpu_core pantherlake.cpu_core novalake.cpu_core",
       "topdown-retiring")
DEFINE("tma_frontend_bound", "topdown\\-fe\\-bound / all_slots")
DEFINE("tma_bad_speculation", "topdown\\-bad\\-spec / all_slots")
DEFINE("tma_retiring", "topdown\\-retiring / all_slots")
DEFINE("tma_backend_bound", "topdown\\-be\\-bound / all_slots")
DEFINE("all_slots", "topdown\\-retiring + topdown\\-bad\\-spec + topdown\\-fe\\-bound + topdown\\-be\\-bound")

METHOD("* sapphirerapids emeraldrapids graniterapids alderlake.cpu_core meteorlake.cpu_core arrowlake.cpu_core lunarlake.cpu_core pantherlake.cpu_core novalake.cpu_core",
       "topdown-heavy-ops")
DEFINE("tma_heavy_operations", "topdown\\-heavy\\-ops / all_slots")
DEFINE("tma_light_operations", "tma_retiring - tma_heavy_operations")
DEFINE("tma_branch_mispredicts", "topdown\\-br\\-mispredict / all_slots")
DEFINE("tma_machine_clears", "tma_bad_speculation - tma_branch_mispredicts")
DEFINE("tma_fetch_latency", "topdown\\-fetch\\-lat / all_slots")
DEFINE("tma_fetch_bandwidth", "tma_frontend_bound - tma_fetch_latency")
DEFINE("tma_memory_bound", "topdown\\-mem\\-bound / all_slots")
DEFINE("tma_core_bound", "tma_backend_bound - tma_memory_bound")

/* The kernel's older events, which their .scale files turn into slots. Silvermont has only these. */
METHOD("*", "topdown-total-slots")
DEFINE("tma_frontend_bound", "topdown\\-fetch\\-bubbles / topdown\\-total\\-slots")
DEFINE("tma_bad_speculation", "(topdown\\-slots\\-issued - topdown\\-slots\\-retired + recovery) / topdown\\-total\\-slots")
DEFINE("tma_retiring", "topdown\\-slots\\-retired / topdown\\-total\\-slots")
DEFINE("tma_backend_bound", "1 - (tma_frontend_bound + tma_bad_speculation + tma_retiring)")
DEFINE("recovery", "topdown\\-recovery\\-bubbles if has_event(topdown\\-recovery\\-bubbles) else 0")

METHOD("goldmont goldmontplus", "uops_not_delivered.any")
DEFINE("tma_frontend_bound", "uops_not_delivered.any / all_slots")
DEFINE("tma_bad_speculation", "(uops_issued.any - uops_retired.any + issue_slots_not_consumed.recovery) / all_slots")
DEFINE("tma_retiring", "uops_retired.any / all_slots")
DEFINE("tma_backend_bound", "1 - (tma_frontend_bound + tma_bad_speculation + tma_retiring)")
DEFINE("all_slots", "3 * cpu_clk_unhalted.core")

/* Tremont */
METHOD("elkhartlake snowridgex", "topdown_retiring.all")
DEFINE("tma_frontend_bound", "topdown_fe_bound.all / all_slots")
DEFINE("tma_bad_speculation", "topdown_bad_speculation.all / all_slots")
DEFINE("tma_retiring", "topdown_retiring.all / all_slots")
DEFINE("tma_backend_bound", "topdown_be_bound.all / all_slots")
DEFINE("all_slots", "4 * cpu_clk_unhalted.core")

/* Gracemont */
METHOD("alderlaken alderlake.cpu_atom", "topdown_retiring.all")
DEFINE("tma_frontend_bound", "topdown_fe_bound.all / all_slots")
DEFINE("tma_bad_speculation", "1 - (tma_frontend_bound + tma_backend_bound + tma_retiring)")
DEFINE("tma_retiring", "topdown_retiring.all / all_slots")
DEFINE("tma_backend_bound", "topdown_be_bound.all / all_slots")
DEFINE("all_slots", "5 * cpu_clk_unhalted.core")

/* Crestmont, six wide; Skymont, eight wide; and later cores, whose slots are the sum of the four. */
METHOD("grandridge sierraforest meteorlake.cpu_atom arrowlake.cpu_lowpower arrowlake.cpu_atom lunarlake.cpu_atom clearwaterforest pantherlake.cpu_atom novalake.cpu_atom",
       "topdown_retiring.all_p")
DEFINE("tma_frontend_bound", "topdown_fe_bound.all_p / all_slots")
DEFINE("tma_bad_speculation", "topdown_bad_speculation.all_p / all_slots")
DEFINE("tma_retiring", "topdown_retiring.all_p / all_slots")
DEFINE("tma_backend_bound", "topdown_be_bound.all_p / all_slots")
METHOD("grandridge sierraforest meteorlake.cpu_atom arrowlake.cpu_lowpower", "")
DEFINE("all_slots", "6 * cpu_clk_unhalted.core")
METHOD("arrowlake.cpu_atom lunarlake.cpu_atom", "")
DEFINE("all_slots", "8 * cpu_clk_unhalted.core")
METHOD("clearwaterforest pantherlake.cpu_atom novalake.cpu_atom", "")
DEFINE("all_slots", "topdown_fe_bound.all_p + topdown_bad_speculation.all_p + topdown_retiring.all_p + topdown_be_bound.all_p")

/* AMD's pipeline utilization, which has a fifth share: the slots that the other thread took. */
METHOD("amdzen4 amdzen5 amdzen6", "ex_ret_ops")
DEFINE("tma_frontend_bound", "de_no_dispatch_per_slot.no_ops_from_frontend / all_slots")
DEFINE("tma_bad_speculation", "(de_src_op_disp.all - ex_ret_ops) / all_slots")
DEFINE("tma_retiring", "ex_ret_ops / all_slots")
DEFINE("tma_backend_bound", "de_no_dispatch_per_slot.backend_stalls / all_slots")
DEFINE("tma_smt_contention", "de_no_dispatch_per_slot.smt_contention / all_slots")
METHOD("amdzen4", "")
DEFINE("all_slots", "6 * ls_not_halted_cyc")
METHOD("amdzen5 amdzen6", "")
DEFINE("all_slots", "8 * ls_not_halted_cyc")
