// SPDX-License-Identifier: LGPL-2.1-only
#include <math.h>
#include <stdlib.h>
#include <string.h>
#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#endif

#include <pmutab/cpu_id.h>

#include "base/sysroot.h"
#include "base/text.h"
#include "base/topology.h"
#include "plan/machine.h"

#define CPU_DIR "/sys/devices/system/cpu"
#define CPUID_TSC_LEAF 0x15
#define MIDR_ID_LENGTH (sizeof("0x00000000410fd0c0") - 1)

enum constant {
	SMT_ON,
	CORE_WIDE,
	TARGET_CPU,
	HAS_PMEM,
	NUM_CPUS,
	NUM_CPUS_ONLINE,
	NUM_CORES,
	NUM_DIES,
	NUM_PACKAGES,
	SYSTEM_TSC_FREQ,
	SLOTS,
};

static const char names[PT_NR_MACHINE_CONSTANTS][sizeof("#num_cpus_online")] = {
	[SMT_ON] = "#smt_on",
	[CORE_WIDE] = "#core_wide",
	[TARGET_CPU] = "#target_cpu",
	[HAS_PMEM] = "#has_pmem",
	[NUM_CPUS] = "#num_cpus",
	[NUM_CPUS_ONLINE] = "#num_cpus_online",
	[NUM_CORES] = "#num_cores",
	[NUM_DIES] = "#num_dies",
	[NUM_PACKAGES] = "#num_packages",
	[SYSTEM_TSC_FREQ] = "#system_tsc_freq",
	[SLOTS] = "#slots",
};

static int find(const char *name)
{
	for (int i = 0; i < PT_NR_MACHINE_CONSTANTS; i++)
		if (!pt_casecmp(name, names[i]))
			return i;
	return -1;
}

bool pt_is_machine_constant(const char *name)
{
	return find(name) >= 0;
}

/* How many cores, dies or sockets the online CPUs make up. */
static double count_scopes(struct pt_arena *arena, const char *root, enum pmutab_aggregation mode)
{
	struct pmutab_location *places;
	struct pmutab_scope *scopes;
	struct pt_cpulist online;
	int *scope_of;
	int nr;

	if (pt_cpulist_online(arena, root, &online))
		return NAN;
	if (mode == PMUTAB_AGGR_CPU)
		return online.nr;
	places = pt_alloc(arena, online.nr, sizeof(*places));
	scope_of = pt_alloc(arena, online.nr, sizeof(*scope_of));
	if (!places || !scope_of)
		return NAN;
	for (int i = 0; i < online.nr; i++)
		pt_locate_cpu(root, online.cpus[i], &places[i]);
	nr = pt_scopes_build(arena, mode, places, online.nr, &scopes, scope_of);
	return nr < 0 ? NAN : (double)nr;
}

static double smt_on(struct pt_arena *arena, const char *root)
{
	int64_t active;
	double siblings;

	if (!pt_sys_read_int(root, &active, CPU_DIR "/smt/active"))
		return active == 1;
	siblings = count_scopes(arena, root, PMUTAB_AGGR_CPU) -
		   count_scopes(arena, root, PMUTAB_AGGR_CORE);
	return isnan(siblings) ? NAN : (double)(siblings > 0);
}

/* Whether every thread of each core that is counted on is counted on. */
static double core_wide(struct pt_arena *arena, const struct pmutab_plan *plan)
{
	struct pt_cpulist chosen, siblings;

	if (!plan->cpu_list)
		return plan->system_wide;
	if (pt_cpulist_parse(arena, plan->cpu_list, &chosen))
		return NAN;
	for (int i = 0; i < chosen.nr; i++) {
		const char *path = pt_sprintf(arena, CPU_DIR "/cpu%d/topology/thread_siblings_list",
					      chosen.cpus[i]);

		if (!path || pt_cpulist_read(arena, plan->catalog->root, path, &siblings))
			return smt_on(arena, plan->catalog->root) == 0;
		for (int j = 0; j < siblings.nr; j++)
			if (!pt_cpulist_has(&chosen, siblings.cpus[j]))
				return 0;
	}
	return 1;
}

static double num_cpus(struct pt_arena *arena, const char *root)
{
	struct pt_cpulist present;

	if (pt_cpulist_read(arena, root, CPU_DIR "/present", &present) || !present.nr)
		return NAN;
	return present.cpus[present.nr - 1] + 1;
}

static double tsc_from_cpuid(void)
{
#if defined(__x86_64__) || defined(__i386__)
	unsigned int denominator, numerator, crystal, unused;

	if (__get_cpuid_max(0, NULL) < CPUID_TSC_LEAF)
		return 0;
	__cpuid(CPUID_TSC_LEAF, denominator, numerator, crystal, unused);
	if (denominator)
		return (double)crystal * numerator / denominator;
#endif
	return 0;
}

/* Intel's CPUs from before that leaf have it in their names: "... CPU @ 2.40GHz". */
static double tsc_frequency(const char *root)
{
	double hertz = root ? 0 : tsc_from_cpuid();
	char cpuinfo[PT_ATTR_MAX];
	char *at;

	if (hertz > 0)
		return hertz;
	if (pt_sys_read(root, cpuinfo, sizeof(cpuinfo), "/proc/cpuinfo") < 0)
		return NAN;
	at = strstr(cpuinfo, " @ ");
	if (!at)
		return NAN;
	hertz = pt_strtod(at + strlen(" @ "), &at) * 1e9;
	return hertz > 0 && pt_starts_with(at, "GHz") ? hertz : NAN;
}

static double slots_per_cycle(struct pmutab_catalog *catalog)
{
	const struct pt_core *cores;
	int64_t value;

	if (pt_catalog_cores(catalog, &cores) < 1 ||
	    pt_sys_read_int(catalog->root, &value, PT_PMU_DIR "/%s/caps/slots", cores->name))
		return NAN;
	return value > 0 ? (double)value : NAN;
}

static double read_constant(struct pt_arena *arena, struct pmutab_plan *plan,
			    enum constant constant)
{
	const char *root = plan->catalog->root;

	switch (constant) {
	case SMT_ON:
		return smt_on(arena, root);
	case CORE_WIDE:
		return core_wide(arena, plan);
	case TARGET_CPU:
		return plan->system_wide || plan->cpu_list;
	case HAS_PMEM:
		return pt_sys_exists(root, "/sys/firmware/acpi/tables/NFIT");
	case NUM_CPUS:
		return num_cpus(arena, root);
	case NUM_CPUS_ONLINE:
		return count_scopes(arena, root, PMUTAB_AGGR_CPU);
	case NUM_CORES:
		return count_scopes(arena, root, PMUTAB_AGGR_CORE);
	case NUM_DIES:
		return count_scopes(arena, root, PMUTAB_AGGR_DIE);
	case NUM_PACKAGES:
		return count_scopes(arena, root, PMUTAB_AGGR_SOCKET);
	case SYSTEM_TSC_FREQ:
		return tsc_frequency(root);
	case SLOTS:
		return slots_per_cycle(plan->catalog);
	}
	return NAN;
}

double pt_machine_constant(struct pmutab_plan *plan, struct pt_machine *cache, const char *name)
{
	struct pt_arena scratch = { 0 };
	int constant = find(name);

	if (constant < 0)
		return NAN;
	if (!cache->read[constant]) {
		cache->values[constant] = read_constant(&scratch, plan, constant);
		cache->read[constant] = true;
		pt_arena_free(&scratch);
	}
	return cache->values[constant];
}

double pt_cpuid_is(struct pmutab_catalog *catalog, const char *id)
{
	const struct pt_core *cores;
	size_t len = strlen(id);
	uint64_t ours, theirs;
	const char *cpuid;

	if (pt_catalog_cores(catalog, &cores) < 1 || !cores->cpuid)
		return NAN;
	cpuid = cores->cpuid;
	if (!pt_parse_u64(cpuid, &ours) || !pt_parse_u64(id, &theirs)) {
		/* An x86 id may leave the stepping out. */
		return !pt_ncasecmp(cpuid, id, len) && (!cpuid[len] || cpuid[len] == '-');
	}
	if (strlen(cpuid) != MIDR_ID_LENGTH &&
	    !(cores->model && !strcmp(pt_model_arch(cores->model) ?: "", "arm64")))
		return ours == theirs;
	return PT_MIDR_PART(ours) == PT_MIDR_PART(theirs) &&
	       PT_MIDR_VERSION(ours) >= PT_MIDR_VERSION(theirs);
}
