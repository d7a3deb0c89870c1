/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of the emulated PMU. QEMU runs all CPUs in one thread, so nothing needs a lock. */
#ifndef VM_PMU_MODEL_H
#define VM_PMU_MODEL_H

#include "machine.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
#define BIT(n) (1ULL << (n))
#define COUNTER_MASK (BIT(48) - 1)
#define SELECT_ENABLE BIT(22)

struct model {
	const char *name;
	bool amd;
	bool hybrid;
	int version; /* of Intel's architectural PMU, or of AMD's PerfMon */
	int nr_general, nr_fixed; /* as CPUID has them: a hybrid CPU's big cores have more */
	uint8_t offcore_event[2]; /* the big core's two ways to use an offcore response MSR */
};

extern const struct machine *machine;
extern const struct model *model;

static inline bool is_small_core(int cpu)
{
	return model->hybrid && cpu % 2;
}

/* profile.c. The order is that of UNITS in pmu.py. */
enum unit {
	UNIT_CORE,
	UNIT_SMALL_CORE,
	UNIT_L3,
	UNIT_FABRIC,
	UNIT_UMC,
	UNIT_POWER
};

void profile_refresh(void);
/* A core's events per instruction, or another unit's per nanosecond. */
double profile_rate(enum unit unit, uint64_t config, uint64_t extra);

struct counter {
	uint64_t select;
	uint64_t count;
	double fraction;
};

/* Returns whether it wrapped around. */
static inline bool counter_add(struct counter *counter, double events)
{
	uint64_t whole = (uint64_t)(counter->fraction + events);
	uint64_t sum = counter->count + whole;

	counter->fraction += events - (double)whole;
	counter->count = sum & COUNTER_MASK;
	return sum > COUNTER_MASK;
}

/* core.c */
bool core_rdmsr(int cpu, uint32_t msr, uint64_t *value);
bool core_wrmsr(int cpu, uint32_t msr, uint64_t value);
bool core_rdpmc(int cpu, uint32_t index, uint64_t *value);
void core_expired(int cpu);

/* pebs.c */
struct pebs_sample {
	uint64_t debug_store;
	uint64_t groups; /* what an adaptive record holds besides the basics */
	int status_bit;
	int64_t time;
};

/* Writes a record, gives the counter's next value, and returns whether to interrupt. */
bool pebs_record(int cpu, const struct pebs_sample *sample, uint64_t *reload);

/* uncore.c */
enum {
	NR_L3 = 6,
	NR_FABRIC = 16,
	NR_UMC_CHANNELS = 2,
	NR_UMC = 4 * NR_UMC_CHANNELS
};

bool uncore_rdmsr(uint32_t msr, uint64_t *value);
bool uncore_wrmsr(uint32_t msr, uint64_t value);
bool uncore_rdpmc(uint32_t index, uint64_t *value);

#endif
