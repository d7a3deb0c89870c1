// SPDX-License-Identifier: LGPL-2.1-only
#include "base/count.h"

const char *pmutab_state_name(enum pmutab_state state)
{
	static const char names[][sizeof("not_counted")] = {
		[PMUTAB_EXACT] = "exact",
		[PMUTAB_SCALED] = "scaled",
		[PMUTAB_SUSPECT] = "suspect",
		[PMUTAB_NOT_COUNTED] = "not_counted",
		[PMUTAB_UNSUPPORTED] = "unsupported",
		[PMUTAB_UNDEFINED] = "undefined",
	};

	return (size_t)state < ARRAY_SIZE(names) ? names[state] : "unknown";
}

static uint64_t add_saturated(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

/* raw * enabled needs 128 bits, so only the estimated part goes through floating point. */
static uint64_t scale_up(const struct pmutab_reading *reading)
{
	double missed = (double)(reading->enabled - reading->running) / (double)reading->running;
	double estimate = (double)reading->raw * missed + 0.5;

	return estimate < 0x1p64 ? add_saturated(reading->raw, (uint64_t)estimate) : UINT64_MAX;
}

struct pmutab_count pt_count_missing(enum pmutab_state state, const char *reason)
{
	return (struct pmutab_count){ .state = state, .reason = reason, .sources = 1 };
}

struct pmutab_count pt_count_exact(uint64_t value, uint64_t nanoseconds)
{
	return (struct pmutab_count){
		.value = (double)value,
		.whole = value,
		.sum = { value, nanoseconds, nanoseconds },
		.sources = 1,
	};
}

struct pmutab_count pt_count_of(const struct pmutab_reading *reading)
{
	struct pmutab_count count = { .whole = reading->raw, .sum = *reading, .sources = 1 };

	if (!reading->running && (reading->enabled || !reading->raw)) {
		count.whole = 0;
		count.state = PMUTAB_NOT_COUNTED;
		count.reason = reading->enabled ? "it was opened but never got a counter" :
						  "nothing ran while counting was on";
	} else if (reading->running < reading->enabled) {
		count.whole = scale_up(reading);
		count.state = PMUTAB_SCALED;
		count.reason = "it shared a counter, so it is estimated from part of the time";
	}
	count.value = (double)count.whole;
	return count;
}

/* A thread that slept throughout has missed nothing. */
static bool was_idle(const struct pmutab_count *count)
{
	return count->state == PMUTAB_NOT_COUNTED && !count->sum.enabled;
}

static void merge_states(struct pmutab_count *total, const struct pmutab_count *part)
{
	const struct pmutab_count *worse = part->state > total->state ? part : total;
	const struct pmutab_count *better = worse == part ? total : part;

	if (was_idle(worse)) {
		worse = better;
	} else if (!pt_has_value(worse->state) && pt_has_value(better->state)) {
		total->state = better->state == PMUTAB_SUSPECT ? PMUTAB_SUSPECT : PMUTAB_SCALED;
		total->reason =
			better->reason == worse->reason ?
				worse->reason :
				"some of its counters gave no count, so their share is missing";
		return;
	}
	total->reason = worse->reason;
	total->state = worse->state;
}

void pt_count_add(struct pmutab_count *total, const struct pmutab_count *part)
{
	if (!part->sources)
		return;
	if (!total->sources) {
		*total = *part;
		return;
	}
	merge_states(total, part);
	total->value += part->value;
	total->whole = add_saturated(total->whole, part->whole);
	total->sum.raw = add_saturated(total->sum.raw, part->sum.raw);
	total->sum.enabled = add_saturated(total->sum.enabled, part->sum.enabled);
	total->sum.running = add_saturated(total->sum.running, part->sum.running);
	total->sources += part->sources;
}

static uint64_t divide_rounding(uint64_t sum, uint64_t runs)
{
	return sum / runs + (2 * (sum % runs) >= runs);
}

void pt_count_divide(struct pmutab_count *count, int runs)
{
	count->value /= runs;
	count->whole = divide_rounding(count->whole, runs);
	count->sum.raw = divide_rounding(count->sum.raw, runs);
	count->sum.enabled = divide_rounding(count->sum.enabled, runs);
	count->sum.running = divide_rounding(count->sum.running, runs);
	count->sources = (count->sources + runs - 1) / runs;
}

void pt_reading_join(struct pmutab_reading *task, const struct pmutab_reading *part)
{
	task->raw = add_saturated(task->raw, part->raw);
	task->running = add_saturated(task->running, part->running);
	if (part->enabled > task->enabled)
		task->enabled = part->enabled;
}
