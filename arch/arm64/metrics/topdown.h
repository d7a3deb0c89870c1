/* SPDX-License-Identifier: LGPL-2.1-only */
/* Topdown methods of Arm cores. tools/lib/pmutab/plan/topdown.c describes the rows. */
/* clang-format off */

/*
 * Slots that did not stall are split by how many operations retired. The stalls that follow a
 * flush are then moved to bad speculation, by amounts that Arm publishes for each core.
 */
METHOD("* neoverse-v1 neoverse-n2-v2 neoverse-n3 neoverse-v3", "stall_slot_frontend")
DEFINE("tma_frontend_bound", "(stall_slot_frontend - overcount) / all_slots - front_flush")
DEFINE("tma_backend_bound", "stall_slot_backend / all_slots - back_flush")
DEFINE("tma_retiring", "op_retired / op_spec * issuing")
DEFINE("tma_bad_speculation", "(1 - op_retired / op_spec) * issuing + front_flush + back_flush")
DEFINE("issuing", "1 - (stall_slot - overcount) / all_slots")
DEFINE("all_slots", "width * cpu_cycles")

METHOD("neoverse-v1", "")
DEFINE("width", "8")
DEFINE("front_flush", "4 * br_mis_pred / cpu_cycles")

/* Before r0p3, N2 counts one frontend stall too many in every cycle. */
METHOD("neoverse-n2-v2", "")
DEFINE("width", "8 if strcmp_cpuid_str(0x410fd4f0) else 5 if strcmp_cpuid_str(0x410fd490) else #slots")
DEFINE("overcount", "cpu_cycles if strcmp_cpuid_str(0x410fd490) ^ strcmp_cpuid_str(0x410fd493) else 0")
DEFINE("front_flush", "br_mis_pred / cpu_cycles")
DEFINE("back_flush", "3 * br_mis_pred / cpu_cycles")

METHOD("neoverse-n3", "")
DEFINE("width", "5")
METHOD("neoverse-v3", "")
DEFINE("width", "10")
METHOD("neoverse-n3 neoverse-v3", "")
DEFINE("front_flush", "stall_frontend_flush / cpu_cycles")

/* What is left is the plain method of the Server Base System Architecture. */
METHOD("* neoverse-v1 neoverse-n2-v2 neoverse-n3 neoverse-v3", "stall_slot_frontend")
DEFINE("width", "#slots")
DEFINE("overcount", "0")
DEFINE("front_flush", "0")
DEFINE("back_flush", "0")
