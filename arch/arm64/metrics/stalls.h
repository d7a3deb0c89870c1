/* SPDX-License-Identifier: LGPL-2.1-only */
/* The events that confirm a predicted stall; tools/pmutab/predict/confirm.h describes the rows. */
/* clang-format off */
PIPELINE("neoverse-n1", "neoverse-n1")
PIPELINE("neoverse-n2", "neoverse-n2-v2")
PIPELINE("neoverse-v2", "neoverse-n2-v2")
PIPELINE("grace", "neoverse-n2-v2")
PIPELINE("neoverse-n3", "neoverse-n3")
PIPELINE("neoverse-v1", "neoverse-v1")
PIPELINE("neoverse-v3", "neoverse-v3")
PIPELINE("ampere1", "ampereone")
PIPELINE("ampere1a", "ampereonex")
PIPELINE("a64fx", "a64fx")
PIPELINE("fujitsu-monaka", "monaka")
PIPELINE("olympus", "t410")
PIPELINE("tsv110", "hip08")
PIPELINE("thunderx2t99", "thunderx2")
PIPELINE("cortex-a55", "cortex-a55")
PIPELINE("cortex-a76", "cortex-a76")
PIPELINE("cortex-a77", "cortex-a77")
PIPELINE("cortex-a78", "cortex-a78")
PIPELINE("cortex-x1", "cortex-x1")
PIPELINE("cortex-x2", "cortex-x2")
PIPELINE("cortex-a710", "cortex-a710")

STALL("neoverse-* ampereone* a64fx monaka t410", "*", "stall_backend")

STALL("cortex-a55 cortex-a7[678] cortex-a710 cortex-x*", "*", "stall_backend")

STALL("neoverse-n3 neoverse-v3 monaka t410", "RAT", "stall_backend_rename")
STALL("neoverse-n3 neoverse-v3 monaka t410", "SCHEDQ", "stall_backend_busy")
STALL("neoverse-n3 neoverse-v3 monaka t410", "SQ", "stall_backend_st")

STALL("neoverse-v3", "RCU", "dispatch_stall_mcq")

STALL("t410", "RCU", "mcq_full_stall")

STALL("ampereone*", "RCU", "idr_stall_rob_id")
STALL("ampereone*", "SCHEDQ", "idr_stall_ixu_sched")
STALL("ampereone*", "SCHEDQ", "idr_stall_fsu_sched")
STALL("ampereone*", "LQ", "idr_stall_lob_id")
STALL("ampereone*", "SQ", "idr_stall_sob_id")

STALL("hip08", "*", "exe_stall_cycle")
