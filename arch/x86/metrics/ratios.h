/* SPDX-License-Identifier: LGPL-2.1-only */
/* Ratios of events that only x86 kernels name. tools/lib/pmutab/plan/ratio_list.h describes the rows. */
/* clang-format off */
PERCENT(tx_cycles, "tsx_transactional_cycles", "self / cycles")
PERCENT(tx_committed, "tsx_aborted_cycles", "max(tx_cycles - self, 0) / cycles")
RATIO(tx_starts, "tsx_cycles_per_transaction", "tx_cycles / self")
RATIO(elisions, "tsx_cycles_per_elision", "tx_cycles / self")

/* With freeze_on_smi set, cycles stops during a system management interrupt and aperf does not. */
PERCENT(smi, "smi_cycles", "(aperf - cycles) / aperf if self else 0", .threshold = "value > 0.1",
	.with_rate = true)
RATIO(smi, "smi_num", "self", .with_rate = true)

/* Topdown before Ice Lake. The kernel's .scale files turn these events into slots. */
PERCENT(fetch_bubbles, "tma_frontend_bound", "self / total_slots", .threshold = "value > 0.2")
PERCENT(slots_retired, "tma_retiring", "self / total_slots", .threshold = "value > 0.7",
	.more_is_better = true)
PERCENT(recovery_bubbles, "tma_bad_speculation", "wasted", .threshold = "value > 0.1")
PERCENT(slots_issued, "tma_backend_bound", "backend", .threshold = "value > 0.2")
/* Silvermont cannot count recovery. */
TERM("recovery", "recovery_bubbles if has_event(recovery_bubbles) else 0")
TERM("raw_wasted", "(slots_issued - slots_retired + recovery) / total_slots")
TERM("others", "fetch_bubbles / total_slots + wasted + slots_retired / total_slots")
/* Counters are not read at one instant, so a remainder may come out a little below zero. */
TERM("wasted", "raw_wasted if raw_wasted < -0.02 else max(raw_wasted, 0)")
TERM("backend", "0 if others ^ 1 else 1 - others if 1 - others < -0.02 else max(1 - others, 0)")

/* Topdown from Ice Lake on: each event is a share of the four. */
SLOTS(retiring, "tma_retiring", "self / slots", "value > 0.7", .more_is_better = true)
SLOTS(bad_spec, "tma_bad_speculation", "self / slots", "value > 0.1")
SLOTS(fe_bound, "tma_frontend_bound", "self / slots", "value > 0.2")
SLOTS(be_bound, "tma_backend_bound", "self / slots", "value > 0.2")
TERM("slots", "ret + bad + fe + be")
TERM("ret", "retiring if has_event(retiring) else 0")
TERM("bad", "bad_spec if has_event(bad_spec) else 0")
TERM("fe", "fe_bound if has_event(fe_bound) else 0")
TERM("be", "be_bound if has_event(be_bound) else 0")
TERM("enough", "kinds > 1 & (ret > 0) + (bad > 0) + (fe > 0) + (be > 0) > 1")
TERM("kinds", "has_event(retiring) + has_event(bad_spec) + has_event(fe_bound) + has_event(be_bound)")

SLOTS(heavy_ops, "tma_heavy_operations", "self / slots",
      "retiring / slots > 0.7 & value > 0.1", .more_is_better = true, .with_rate = true)
SLOTS(heavy_ops, "tma_light_operations", "max(retiring - self, 0) / slots",
      "retiring / slots > 0.7 & value > 0.6", .more_is_better = true, .with_rate = true)
SLOTS(br_mispredict, "tma_branch_mispredicts", "self / slots",
      "bad_spec / slots > 0.1 & value > 0.05", .with_rate = true)
SLOTS(br_mispredict, "tma_machine_clears", "max(bad_spec - self, 0) / slots",
      "bad_spec / slots > 0.1 & value > 0.05", .with_rate = true)
SLOTS(fetch_lat, "tma_fetch_latency", "self / slots",
      "fe_bound / slots > 0.2 & value > 0.15", .with_rate = true)
SLOTS(fetch_lat, "tma_fetch_bandwidth", "max(fe_bound - self, 0) / slots",
      "fe_bound / slots > 0.2 & value > 0.1", .with_rate = true)
SLOTS(mem_bound, "tma_memory_bound", "self / slots",
      "be_bound / slots > 0.2 & value > 0.2", .with_rate = true)
SLOTS(mem_bound, "tma_core_bound", "max(be_bound - self, 0) / slots",
      "be_bound / slots > 0.2 & value > 0.1", .with_rate = true)
