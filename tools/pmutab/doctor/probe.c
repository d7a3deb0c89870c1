// SPDX-License-Identifier: GPL-2.0-only
/* The checks that open counters to see what the PMU has to spare. */
#include <limits.h>
#include <sched.h>

#include "base/sysroot.h"
#include "doctor.h"

/* The size of the kernel's CPU mask is unknown, and may be above that of a cpu_set_t. */
struct cpu_mask {
	cpu_set_t sets[PT_MAX_CPUS / CPU_SETSIZE];
};

static bool move_to(struct doctor *doctor, const struct pmutab_core *core,
		    const struct cpu_mask *allowed)
{
	struct pt_cpulist own;
	char path[PATH_MAX];
	bool has_own;

	snprintf(path, sizeof(path), PT_PMU_DIR "/%s/cpus", core->pmu);
	has_own = !pt_cpulist_read(&doctor->arena, NULL, path, &own);
	for (int cpu = 0; cpu < PT_MAX_CPUS; cpu++) {
		struct cpu_mask one = { 0 };

		if (!CPU_ISSET_S(cpu, sizeof(*allowed), allowed->sets) ||
		    (has_own && !pt_cpulist_has(&own, cpu)))
			continue;
		CPU_SET_S(cpu, sizeof(one), one.sets);
		return !sched_setaffinity(0, sizeof(one), one.sets);
	}
	return false;
}

void on_each_core(struct doctor *doctor, const char *name,
		  void (*check)(struct doctor *doctor, const struct pmutab_core *core,
				const char *suffix))
{
	struct cpu_mask allowed = { 0 };
	const struct pmutab_core *core;

	if (doctor->no_probes) {
		report(doctor, name, STATUS_SKIP, NULL, "%s", doctor->no_probes);
		return;
	}
	sched_getaffinity(0, sizeof(allowed), allowed.sets);
	pt_for_each(core, doctor->cores, doctor->nr_cores) {
		char suffix[80] = "";

		if (doctor->nr_cores > 1)
			snprintf(suffix, sizeof(suffix), "/%s", core->pmu);
		if (move_to(doctor, core, &allowed) || doctor->nr_cores == 1)
			check(doctor, core, suffix);
		else
			report(doctor, name, STATUS_SKIP, NULL, "you may not run on the CPUs of %s",
			       core->pmu);
	}
	sched_setaffinity(0, sizeof(allowed), allowed.sets);
}

static void count_free(struct doctor *doctor, const struct pmutab_core *core, const char *suffix)
{
	const char *fix = "sudo sysctl kernel.nmi_watchdog=0, and stop other profilers";
	int available;
	int total = pmutab_core_counters(doctor->catalog, (int)(core - doctor->cores), &available);
	char name[96];

	snprintf(name, sizeof(name), "counters%s", suffix);
	if (total < 0)
		report(doctor, name, STATUS_SKIP, NULL, "%s", pmutab_error());
	else if (total == PMUTAB_MANY_COUNTERS && available)
		report(doctor, name, STATUS_OK, NULL,
		       "%d ran at once; the driver does not say how many there are", available);
	else if (available == total)
		report(doctor, name, STATUS_OK, NULL, "%d of %d are free", available, total);
	else
		report(doctor, name, available ? STATUS_NOTE : STATUS_FAIL, fix,
		       "%d of %d are free; the watchdog or another program has pinned the rest",
		       available, total);
}

void check_free_counters(struct doctor *doctor)
{
	on_each_core(doctor, "counters", count_free);
}

static bool reads_in_user_space(struct doctor *doctor)
{
	struct pmutab_set_opts opts = {
		.size = sizeof(opts),
		.events = "instructions:u",
		.catalog = doctor->catalog,
	};
	struct pmutab_set *set;
	bool works;

	if (pmutab_set_open(&opts, &set))
		return false;
	works = !pmutab_set_start(set) && pmutab_set_read(set) > 0 &&
		pmutab_set_was_read_in_user_space(set) > 0;
	pmutab_set_close(set);
	return works;
}

void check_user_reads(struct doctor *doctor)
{
	const char *name = "user_reads", *core = doctor->cores->pmu;
	char fix[160] = "sudo sysctl kernel.perf_user_access=1";
	int64_t allowed;

	if (!doctor->cores->has_pmu) {
		report(doctor, name, STATUS_SKIP, NULL, "this check needs a core PMU");
		return;
	}
	if (!pt_sys_read_int(doctor->root, &allowed, PT_PMU_DIR "/%s/rdpmc", core)) {
		snprintf(fix, sizeof(fix), "echo 1 | sudo tee " PT_PMU_DIR "/%s/rdpmc", core);
	} else if (!pt_sys_exists(doctor->root, PT_PMU_DIR "/%s/format/rdpmc", core) ||
		   pt_sys_read_int(doctor->root, &allowed, "/proc/sys/kernel/perf_user_access")) {
		/* x86 shows its setting to root alone. */
		allowed = -1;
	}
	if (!doctor->no_probes && reads_in_user_space(doctor))
		report(doctor, name, STATUS_OK, NULL, "counters are read with no system call");
	else if (!allowed)
		report(doctor, name, STATUS_NOTE, fix, "off, so each read is a system call");
	else if (doctor->no_probes)
		report(doctor, name, allowed > 0 ? STATUS_OK : STATUS_SKIP, NULL, "%s",
		       allowed > 0 ? "allowed" : doctor->no_probes);
	else
		report(doctor, name, STATUS_OK, NULL, "not offered, so each read is a system call");
}
