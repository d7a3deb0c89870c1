// SPDX-License-Identifier: GPL-2.0-only
/*
 * A core's counters. Each adds its event's rate for every instruction that the
 * CPU retires in the rings that it has selected.
 */
#include <err.h>

#include "model.h"

enum {
	MAX_CPUS = 64,
	FIXED = 8,
	NR_COUNTERS = FIXED + 4,
	FIRST_FIXED_BIT = 32
};

#define SELECT_USER BIT(16)
#define SELECT_KERNEL BIT(17)
#define SELECT_INTERRUPT BIT(20)
#define SELECT_ANY_THREAD BIT(21)
#define SELECT_ADAPTIVE BIT(34) /* Intel */
#define SELECT_GUEST_ONLY BIT(40) /* AMD */
#define SELECT_HOST_ONLY BIT(41) /* AMD */
#define STATUS_PEBS BIT(62)

#define SLOTS 0x400
#define FIRST_TOPDOWN 0x8000
#define NEVER BIT(62)

struct core {
	struct counter counters[NR_COUNTERS];
	double rates[NR_COUNTERS][RINGS];
	int64_t armed[RINGS]; /* what the countdowns were set to */
	int64_t time; /* the clock as last read, plus the instructions since */
	bool has_global_control;
	uint64_t global_control, global_status, fixed_control;
	uint64_t offcore[2], load_latency, frontend;
	uint64_t debug_store, pebs_enable, pebs_groups;
};

static struct core *core_of(int cpu)
{
	static struct core cores[MAX_CPUS];

	if (cpu >= MAX_CPUS)
		errx(1, "the emulated PMU serves at most %d CPUs", MAX_CPUS);
	return &cores[cpu];
}

static enum unit unit_of(int cpu)
{
	return is_small_core(cpu) ? UNIT_SMALL_CORE : UNIT_CORE;
}

static int status_bit(int counter)
{
	return counter < FIXED ? counter : FIRST_FIXED_BIT + counter - FIXED;
}

/* A fixed counter's controls, in the form of a general counter's. */
static uint64_t select_of(const struct core *core, int counter)
{
	static const uint64_t events[] = { 0xc0, 0x3c, 0x300, SLOTS };
	uint64_t control;

	if (counter < FIXED)
		return core->counters[counter].select;
	control = core->fixed_control >> 4 * (counter - FIXED);
	return events[counter - FIXED] | SELECT_ENABLE | (control & 1 ? SELECT_KERNEL : 0) |
	       (control & 2 ? SELECT_USER : 0) | (control & 4 ? SELECT_ANY_THREAD : 0) |
	       (control & 8 ? SELECT_INTERRUPT : 0) | (control & BIT(32) ? SELECT_ADAPTIVE : 0);
}

/* Some events take more of their encoding from an MSR. */
static double intel_rate(int cpu, int counter, uint64_t config)
{
	const struct core *core = core_of(cpu);
	const bool small = is_small_core(cpu);
	const uint16_t code = config;
	const uint16_t offcore[] = { small ? 0x1b7 : 0x100 | model->offcore_event[0],
				     small ? 0x2b7 : 0x100 | model->offcore_event[1] };
	uint64_t extra = 0;

	if (code == offcore[0] || code == offcore[1]) {
		/* The driver takes whichever of the two is free. */
		extra = core->offcore[code == offcore[1]];
		config ^= code ^ offcore[0];
	} else if (code == (small ? 0x5d0 : 0x1cd)) {
		/* It is PEBS that times a load. */
		if (!(core->pebs_enable & BIT(counter)))
			return 0;
		extra = core->load_latency;
	} else if (!small &&
		   (code == 0x1c6 || (offcore[0] == 0x12a && (code == 0x40ad || code == 0x4c2)))) {
		extra = core->frontend;
	}
	return profile_rate(unit_of(cpu), config & ~SELECT_ADAPTIVE, extra);
}

static double rate_of(int cpu, int counter, uint64_t select)
{
	const uint64_t sides = SELECT_GUEST_ONLY | SELECT_HOST_ONLY;
	const struct core *core = core_of(cpu);
	uint64_t config =
		select & ~(SELECT_USER | SELECT_KERNEL | SELECT_INTERRUPT | SELECT_ENABLE);

	if (!(select & SELECT_ENABLE) || !(select & (SELECT_USER | SELECT_KERNEL)) ||
	    (core->has_global_control && !(core->global_control & BIT(status_bit(counter)))))
		return 0;
	if (!model->amd)
		return intel_rate(cpu, counter, config);
	return (config & sides) == SELECT_GUEST_ONLY ? 0 :
						       profile_rate(UNIT_CORE, config & ~sides, 0);
}

static void overflow(int cpu, int counter)
{
	struct core *core = core_of(cpu);
	uint64_t select = select_of(core, counter);
	const struct pebs_sample sample = {
		.debug_store = core->debug_store,
		.groups = select & SELECT_ADAPTIVE ? core->pebs_groups : 0,
		.status_bit = status_bit(counter),
		.time = core->time,
	};

	if (!(core->pebs_enable & BIT(sample.status_bit))) {
		core->global_status |= BIT(sample.status_bit);
		if (select & SELECT_INTERRUPT)
			machine->interrupt(cpu);
	} else if (pebs_record(cpu, &sample, &core->counters[counter].count)) {
		core->global_status |= STATUS_PEBS;
		machine->interrupt(cpu);
	}
}

/* Adds what has retired since the last call. */
static void settle(int cpu)
{
	struct core *core = core_of(cpu);
	double retired[RINGS];

	for (int ring = 0; ring < RINGS; ring++) {
		int64_t left = *machine->countdown(cpu, ring);

		/* A repeat of a string instruction gives back the one that its block took. */
		retired[ring] = 0;
		if (left > core->armed[ring])
			continue;
		retired[ring] = (double)(core->armed[ring] - left);
		core->time += core->armed[ring] - left;
		core->armed[ring] = left;
	}
	for (int i = 0; i < NR_COUNTERS; i++) {
		double events = retired[RING_KERNEL] * core->rates[i][RING_KERNEL] +
				retired[RING_USER] * core->rates[i][RING_USER];

		if (counter_add(&core->counters[i], events))
			overflow(cpu, i);
	}
}

/* Has QEMU call again no later than the next overflow. */
static void arm(int cpu)
{
	struct core *core = core_of(cpu);

	for (int ring = 0; ring < RINGS; ring++) {
		double soonest = NEVER;

		for (int i = 0; i < NR_COUNTERS; i++) {
			const double *rates = core->rates[i];
			double room = (double)(COUNTER_MASK + 1 - core->counters[i].count);

			/* Both rings fill the same counter, so each may have half. */
			if (rates[RING_KERNEL] && rates[RING_USER])
				room /= 2;
			if (rates[ring] && room / rates[ring] < soonest)
				soonest = room / rates[ring];
		}
		core->armed[ring] = soonest < 1 ? 1 : (int64_t)soonest;
		*machine->countdown(cpu, ring) = core->armed[ring];
	}
}

void core_expired(int cpu)
{
	settle(cpu);
	arm(cpu);
}

static void reprogram(int cpu)
{
	struct core *core = core_of(cpu);

	profile_refresh();
	for (int i = 0; i < NR_COUNTERS; i++) {
		uint64_t select = select_of(core, i);
		double rate = rate_of(cpu, i, select);

		core->rates[i][RING_KERNEL] = select & SELECT_KERNEL ? rate : 0;
		core->rates[i][RING_USER] = select & SELECT_USER ? rate : 0;
	}
	arm(cpu);
}

static uint64_t *amd_register(struct core *core, uint32_t msr)
{
	if (msr >= 0xc0010200 && msr <= 0xc001020b) {
		struct counter *counter = &core->counters[(msr - 0xc0010200) / 2];

		return msr % 2 ? &counter->count : &counter->select;
	}
	if (model->version < 2)
		return NULL;
	if (msr == 0xc0000301)
		return &core->global_control;
	return msr == 0xc0000300 || msr == 0xc0000302 ? &core->global_status : NULL;
}

static uint64_t *intel_register(struct core *core, uint32_t msr)
{
	switch (msr) {
	case 0x186 ... 0x18d:
		return &core->counters[msr - 0x186].select;
	case 0xc1 ... 0xc8:
		return &core->counters[msr - 0xc1].count;
	case 0x4c1 ... 0x4c8:
		return &core->counters[msr - 0x4c1].count;
	case 0x309 ... 0x30c:
		return &core->counters[FIXED + msr - 0x309].count;
	case 0x1a6 ... 0x1a7:
		return &core->offcore[msr - 0x1a6];
	case 0x38d:
		return &core->fixed_control;
	case 0x38e:
	case 0x390:
		return &core->global_status;
	case 0x38f:
		return &core->global_control;
	case 0x3f1:
		return &core->pebs_enable;
	case 0x3f2:
		return &core->pebs_groups;
	case 0x3f6:
		return &core->load_latency;
	case 0x3f7:
		return &core->frontend;
	case 0x600:
		return &core->debug_store;
	default:
		return NULL;
	}
}

/* Brings the counters up to date, unless the MSR is none of ours. */
static uint64_t *find_register(int cpu, uint32_t msr)
{
	struct core *core = core_of(cpu);
	uint64_t *found = model->amd ? amd_register(core, msr) : intel_register(core, msr);

	if (found) {
		settle(cpu);
		core->time = machine->now();
	}
	return found;
}

static bool has_topdown(int cpu)
{
	return !model->amd && model->version >= 5 && !is_small_core(cpu);
}

/* A byte for each share of the slots, out of 255. */
static uint64_t topdown_shares(void)
{
	double slots = profile_rate(UNIT_CORE, SLOTS, 0);
	uint64_t shares = 0;

	for (int i = 0; slots && i < 8; i++) {
		double share = profile_rate(UNIT_CORE, FIRST_TOPDOWN + (i << 8), 0) / slots;

		shares |= (share < 1 ? (uint64_t)(255 * share + 0.5) : 255) << 8 * i;
	}
	return shares;
}

static uint64_t capabilities(int cpu)
{
	const uint64_t pebs_traps = BIT(6), pebs_registers = BIT(7), full_width = BIT(13);
	const uint64_t pebs = model->version >= 5 ? 4 << 8 | BIT(14) : 3 << 8;

	return pebs_traps | pebs_registers | pebs | full_width | (has_topdown(cpu) ? BIT(15) : 0);
}

bool core_rdmsr(int cpu, uint32_t msr, uint64_t *value)
{
	const uint64_t *found = find_register(cpu, msr);

	if (found)
		*value = *found;
	else if (!model->amd && msr == 0x345)
		*value = capabilities(cpu);
	else if (!model->amd && msr == 0x1a0) /* Fast strings, a PMU, and no branch trace store. */
		*value = BIT(0) | BIT(7) | BIT(11);
	else if (has_topdown(cpu) && msr == 0x329)
		*value = topdown_shares();
	else
		return false;
	return true;
}

bool core_wrmsr(int cpu, uint32_t msr, uint64_t value)
{
	uint64_t *found = find_register(cpu, msr);
	struct core *core = core_of(cpu);

	if (!found)
		return false;
	*found = found == &core->global_status ? *found & ~value : value;
	core->has_global_control |= found == &core->global_control;
	for (int i = 0; i < NR_COUNTERS; i++)
		core->counters[i].count &= COUNTER_MASK;
	reprogram(cpu);
	return true;
}

bool core_rdpmc(int cpu, uint32_t index, uint64_t *value)
{
	const uint32_t fixed = BIT(30), topdown = BIT(29);
	const struct core *core = core_of(cpu);

	settle(cpu);
	if (index < (model->amd ? 6U : FIXED))
		*value = core->counters[index].count;
	else if (!model->amd && index >= fixed && index < fixed + NR_COUNTERS - FIXED)
		*value = core->counters[FIXED + index - fixed].count;
	else if (index == topdown && has_topdown(cpu))
		*value = topdown_shares();
	else
		return false;
	return true;
}
