/* SPDX-License-Identifier: LGPL-2.1-only */
/* Ratios of events that only x86 kernels name. tools/lib/pmutab/plan/ratio_list.h describes the rows. */
/* clang-format off */
PERCENT(tx_cycles, "tsx_transactional_cycles", "self / cycles", "transactional cycles", 2)
PERCENT(tx_committed, "tsx_aborted_cycles", "max(tx_cycles - self, 0) / cycles",
	"aborted cycles", 2)
RATIO(tx_starts, "tsx_cycles_per_transaction", "tx_cycles / self", "cycles / transaction", 0)
RATIO(elisions, "tsx_cycles_per_elision", "tx_cycles / self", "cycles / elision", 0)

/* With freeze_on_smi set, cycles stops during a system management interrupt and aperf does not. */
PERCENT(smi, "smi_cycles", "(aperf - cycles) / aperf if self else 0", "SMI cycles%", 1,
	.threshold = "value > 0.1", .colour = PT_RED, .place = WITHOUT_CLOCK)
RATIO(smi, "smi_num", "self", "SMI#", 0, .place = WITHOUT_CLOCK)

/* Topdown before Ice Lake. The kernel's .scale files turn these events into slots. */
PERCENT(fetch_bubbles, "tma_frontend_bound", "self / total_slots", "frontend bound", 1,
	.threshold = "value > 0.2", .colour = PT_RED, .topdown = true)
PERCENT(slots_retired, "tma_retiring", "self / total_slots", "retiring", 1,
	.threshold = "value > 0.7", .colour = PT_GREEN, .topdown = true)
PERCENT(recovery_bubbles, "tma_bad_speculation", "wasted", "bad speculation", 1,
	.threshold = "value > 0.1", .colour = PT_RED, .topdown = true)
PERCENT(slots_issued, "tma_backend_bound", "backend", "backend bound", 1,
	.threshold = "value > 0.2", .colour = PT_RED, .topdown = true,
	.when = "has_event(recovery_bubbles)")
/* Silvermont cannot count recovery. */
PERCENT(slots_issued, "tma_backend_bound", "backend", "backend bound/bad spec", 1,
	.threshold = "value > 0.2", .colour = PT_RED, .topdown = true,
	.when = "1 - has_event(recovery_bubbles)")
TERM("recovery", "recovery_bubbles if has_event(recovery_bubbles) else 0")
TERM("raw_wasted", "(slots_issued - slots_retired + recovery) / total_slots")
TERM("others", "fetch_bubbles / total_slots + wasted + slots_retired / total_slots")
/* Counters are not read at one instant, so a remainder may come out a little below zero. */
TERM("wasted", "raw_wasted if raw_wasted < -0.02 else max(raw_wasted, 0)")
TERM("backend", "0 if others ^ 1 else 1 - others if 1 - others < -0.02 else max(1 - others, 0)")

/* Topdown from Ice Lake on: each event is a share of the four. */
SHARE(retiring, "tma_retiring", "self / slots", "Retiring", "value > 0.7", PT_GREEN)
SHARE(bad_spec, "tma_bad_speculation", "self / slots", "Bad Speculation", "value > 0.1", PT_RED)
SHARE(fe_bound, "tma_frontend_bound", "self / slots", "Frontend Bound", "value > 0.2", PT_RED)
SHARE(be_bound, "tma_backend_bound", "self / slots", "Backend Bound", "value > 0.2", PT_RED)
TERM("slots", "ret + bad + fe + be")
TERM("ret", "retiring if has_event(retiring) else 0")
TERM("bad", "bad_spec if has_event(bad_spec) else 0")
TERM("fe", "fe_bound if has_event(fe_bound) else 0")
TERM("be", "be_bound if has_event(be_bound) else 0")
TERM("enough", "kinds > 1 & (ret > 0) + (bad > 0) + (fe > 0) + (be > 0) > 1")
TERM("kinds", "has_event(retiring) + has_event(bad_spec) + has_event(fe_bound) + has_event(be_bound)")

/* perf's layout has level 2 only under --topdown. */
SHARE(heavy_ops, "tma_heavy_operations", "self / slots", "Heavy Operations",
      "retiring / slots > 0.7 & value > 0.1", PT_GREEN, .place = ROW_ONLY)
SHARE(heavy_ops, "tma_light_operations", "max(retiring - self, 0) / slots", "Light Operations",
      "retiring / slots > 0.7 & value > 0.6", PT_GREEN, .place = ROW_ONLY)
SHARE(br_mispredict, "tma_branch_mispredicts", "self / slots", "Branch Mispredict",
      "bad_spec / slots > 0.1 & value > 0.05", PT_RED, .place = ROW_ONLY)
SHARE(br_mispredict, "tma_machine_clears", "max(bad_spec - self, 0) / slots", "Machine Clears",
      "bad_spec / slots > 0.1 & value > 0.05", PT_RED, .place = ROW_ONLY)
SHARE(fetch_lat, "tma_fetch_latency", "self / slots", "Fetch Latency",
      "fe_bound / slots > 0.2 & value > 0.15", PT_RED, .place = ROW_ONLY)
SHARE(fetch_lat, "tma_fetch_bandwidth", "max(fe_bound - self, 0) / slots", "Fetch Bandwidth",
      "fe_bound / slots > 0.2 & value > 0.1", PT_RED, .place = ROW_ONLY)
SHARE(mem_bound, "tma_memory_bound", "self / slots", "Memory Bound",
      "be_bound / slots > 0.2 & value > 0.2", PT_RED, .place = ROW_ONLY)
SHARE(mem_bound, "tma_core_bound", "max(be_bound - self, 0) / slots", "Core Bound",
      "be_bound / slots > 0.2 & value > 0.1", PT_RED, .place = ROW_ONLY)
