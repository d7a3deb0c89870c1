// SPDX-License-Identifier: GPL-2.0-only
/* What the one package counts by the clock: AMD's L3, fabric and memory controllers, and energy. */
#include "model.h"

#define UMC_ENABLE BIT(31)
#define ENERGY_BITS 14 /* a count is 2^-14 J */

static struct counter l3[NR_L3], fabric[NR_FABRIC], umc[NR_UMC];

static const struct bank {
	enum unit unit;
	uint32_t first_msr; /* a select register and its counter alternate */
	struct counter *counters;
	uint32_t nr;
	uint64_t enable;
	uint64_t config_mask;
} banks[] = {
	/* The upper half picks slices and threads, and the driver fills it in. */
	{ UNIT_L3, 0xc0010230, l3, NR_L3, SELECT_ENABLE, 0xffff },
	{ UNIT_FABRIC, 0xc0010240, fabric, NR_FABRIC, SELECT_ENABLE, ~SELECT_ENABLE },
	{ UNIT_UMC, 0xc0010800, umc, NR_UMC, UMC_ENABLE, ~UMC_ENABLE },
};

static struct domain {
	bool amd;
	uint32_t msr;
	uint64_t config; /* as the kernel's "power" PMU numbers it */
	struct counter energy;
} domains[] = {
	{ false, 0x611, 2 },
	{ true, 0xc001029b, 2 },
};

static void settle(void)
{
	static int64_t settled;
	int64_t now = machine->now();
	double elapsed = (double)(now - settled);

	settled = now;
	profile_refresh();
	for (const struct bank *bank = banks; bank < banks + ARRAY_SIZE(banks); bank++) {
		for (uint32_t i = 0; i < bank->nr; i++) {
			struct counter *counter = &bank->counters[i];
			uint64_t config = counter->select & bank->config_mask;

			if (counter->select & bank->enable)
				counter_add(counter, elapsed * profile_rate(bank->unit, config, 0));
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(domains); i++) {
		double watts = profile_rate(UNIT_POWER, domains[i].config, 0);

		counter_add(&domains[i].energy, elapsed / 1e9 * watts * BIT(ENERGY_BITS));
	}
}

static uint64_t *find_register(uint32_t msr)
{
	for (size_t i = 0; model->amd && i < ARRAY_SIZE(banks); i++) {
		uint32_t offset = msr - banks[i].first_msr;

		if (offset < 2 * banks[i].nr) {
			struct counter *counter = &banks[i].counters[offset / 2];

			settle();
			return offset % 2 ? &counter->count : &counter->select;
		}
	}
	return NULL;
}

bool uncore_rdmsr(uint32_t msr, uint64_t *value)
{
	const uint64_t *found = find_register(msr);

	if (found) {
		*value = *found;
		return true;
	}
	if (msr == (model->amd ? 0xc0010299 : 0x606)) {
		*value = ENERGY_BITS << 8;
		return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(domains); i++) {
		if (domains[i].amd == model->amd && domains[i].msr == msr) {
			settle();
			*value = (uint32_t)domains[i].energy.count;
			return true;
		}
	}
	return false;
}

bool uncore_wrmsr(uint32_t msr, uint64_t value)
{
	uint64_t *found = find_register(msr);

	if (found)
		*found = msr % 2 ? value & COUNTER_MASK : value;
	return found;
}

/* After the core's six come four of the fabric's, the L3's, and the rest of the fabric's. */
bool uncore_rdpmc(uint32_t index, uint64_t *value)
{
	if (!model->amd || index < 6 || index >= 6 + NR_L3 + NR_FABRIC)
		return false;
	settle();
	if (index >= 10 && index < 10 + NR_L3)
		*value = l3[index - 10].count;
	else
		*value = fabric[index < 10 ? index - 6 : index - 6 - NR_L3].count;
	return true;
}
