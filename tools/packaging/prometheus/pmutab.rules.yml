# SPDX-License-Identifier: GPL-2.0-only
# Ratios over the default events of 'pmutab export', for each machine or cgroup. A ratio has no
# sample where an operand was not counted, or where it would divide by zero.
groups:
  - name: pmutab
    rules:
      - record: instance:pmutab_insn_per_cycle:rate5m
        expr: |
          sum without (cpu, event, unit) (rate(pmutab_events_total{event="instructions"}[5m]))
          / (sum without (cpu, event, unit) (rate(pmutab_events_total{event="cycles"}[5m])) > 0)
      - record: instance:pmutab_branch_miss_rate:rate5m
        expr: |
          100 * sum without (cpu, event, unit) (rate(pmutab_events_total{event="branch-misses"}[5m]))
          / (sum without (cpu, event, unit) (rate(pmutab_events_total{event="branches"}[5m])) > 0)
      - record: instance:pmutab_cache_miss_rate:rate5m
        expr: |
          100 * sum without (cpu, event, unit) (rate(pmutab_events_total{event="cache-misses"}[5m]))
          / (sum without (cpu, event, unit) (rate(pmutab_events_total{event="cache-references"}[5m])) > 0)
      - record: instance:pmutab_cycles_per_second:rate5m
        expr: |
          sum without (cpu, event, unit) (rate(pmutab_events_total{event="cycles"}[5m]))
      - record: instance:pmutab_page_faults_per_second:rate5m
        expr: |
          sum without (cpu, event, unit) (rate(pmutab_events_total{event="page-faults"}[5m]))
      - record: instance:pmutab_cs_per_second:rate5m
        expr: |
          sum without (cpu, event, unit) (rate(pmutab_events_total{event="context-switches"}[5m]))
      - record: instance:pmutab_migrations_per_second:rate5m
        expr: |
          sum without (cpu, event, unit) (rate(pmutab_events_total{event="cpu-migrations"}[5m]))
      # The part of the time that an event had a counter. Below 1, its totals are estimates.
      - record: instance_event:pmutab_coverage:rate5m
        expr: |
          sum without (cpu) (rate(pmutab_event_running_seconds_total[5m]))
          / (sum without (cpu) (rate(pmutab_event_enabled_seconds_total[5m])) > 0)
