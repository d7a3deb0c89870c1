// SPDX-License-Identifier: GPL-2.0-only
/* The checks of the CPU, its PMUs and what stands between them and the user. */
#include "base/sysroot.h"
#include "base/text.h"
#include "doctor.h"

#define CLOCKS "/sys/devices/system/clocksource/clocksource0/available_clocksource"
#define DMI_VENDOR "/sys/class/dmi/id/sys_vendor"
#define BOARD "/sys/firmware/devicetree/base/compatible"

enum hypervisor {
	VMWARE,
	HYPER_V,
	XEN,
	KVM,
	QEMU,
	POWERVM,
	UNNAMED,
	BARE_METAL
};

static const struct {
	char name[24], fix[88];
} hypervisors[] = {
	[VMWARE] = { "VMware", "set vpmc.enable = \"TRUE\" in the machine's .vmx file" },
	[HYPER_V] = { "Hyper-V", "on the host: Set-VMProcessor NAME -Perfmon @(\"pmu\")" },
	[XEN] = { "Xen", "boot Xen with vpmu=on" },
	[KVM] = { "KVM", "on the host: qemu -cpu host,pmu=on; in a cloud, pick a type with a PMU" },
	[QEMU] = { "QEMU", "on the host: qemu -accel kvm -cpu host,pmu=on" },
	[POWERVM] = { "PowerVM", "allow performance data collection in the partition's profile" },
	[UNNAMED] = { "a hypervisor", "turn on its virtual PMU, or use a bare-metal machine" },
};

/* The first sign that is found names the hypervisor. */
static const struct {
	char path[72], text[20];
	enum hypervisor hypervisor;
} signs[] = {
	{ DMI_VENDOR, "VMware", VMWARE },
	{ "/sys/hypervisor/type", "xen", XEN },
	{ CLOCKS, "kvm-clock", KVM },
	{ CLOCKS, "hyperv", HYPER_V },
	{ DMI_VENDOR, "QEMU", QEMU },
	{ BOARD, "dummy-virt", QEMU },
	{ BOARD, "riscv-virtio", QEMU },
	{ BOARD, "qemu", QEMU },
	{ "/sys/class/dmi/id/product_name", "Virtual Machine", HYPER_V },
};

static bool has_pmu(const struct doctor *doctor)
{
	return doctor->cores->has_pmu;
}

void check_cpu(struct doctor *doctor)
{
	struct pt_strbuf text = { 0 };
	bool all_known = true;
	const struct pmutab_core *core;

	pt_for_each(core, doctor->cores, doctor->nr_cores) {
		if (core == doctor->cores || strcmp(core->model ?: "", core[-1].model ?: "") != 0)
			pt_buf_printf(&text, "%s%s: %s", text.len ? "; " : "",
				      core->cpuid ?: (core->model ? "as given" : "unidentified"),
				      core->model ?: "in no table");
		if (core->nr_table_events)
			pt_buf_printf(&text, ", %d %s%sevents", core->nr_table_events,
				      doctor->nr_cores > 1 ? core->pmu : "",
				      doctor->nr_cores > 1 ? " " : "");
		if (core->note)
			pt_buf_printf(&text, " (%s)", core->note);
		all_known &= !!core->nr_table_events;
	}
	if (all_known)
		report(doctor, "cpu", STATUS_OK, NULL, "%s", pt_buf_str(&text));
	else
		report(doctor, "cpu", STATUS_NOTE, "pmutab stat --event-list FILE",
		       "%s; generic and raw events still work", pt_buf_str(&text));
	pt_buf_free(&text);
}

static enum hypervisor find_hypervisor(const struct doctor *doctor)
{
	char text[PT_ATTR_MAX];

	for (size_t i = 0; i < ARRAY_SIZE(signs); i++) {
		int len = pt_sys_read(doctor->root, text, sizeof(text), "%s", signs[i].path);

		/* A device tree's strings are separated by NULs. */
		if (len > 0 && memmem(text, len, signs[i].text, strlen(signs[i].text)))
			return signs[i].hypervisor;
	}
	read_field(doctor, "/proc/cpuinfo", "platform", text, sizeof(text));
	if (!strcmp(text, "pSeries"))
		return POWERVM;
	read_field(doctor, "/proc/cpuinfo", "flags", text, sizeof(text));
	return strstr(text, "hypervisor") ? UNNAMED : BARE_METAL;
}

void check_pmu(struct doctor *doctor)
{
	struct pt_strbuf names = { 0 };
	char release[128];

	if (pt_sys_read(doctor->root, release, sizeof(release), "/proc/sys/kernel/osrelease") <= 0)
		snprintf(release, sizeof(release), "of unknown release");
	for (int i = 0; i < doctor->nr_cores; i++)
		pt_buf_printf(&names, "%s%s", i ? ", " : "", doctor->cores[i].pmu);
	if (has_pmu(doctor))
		report(doctor, "pmu", STATUS_OK, NULL, "Linux %s drives %s", release,
		       pt_buf_str(&names));
	else if (!pt_sys_exists(doctor->root, PT_PMU_DIR))
		report(doctor, "pmu", STATUS_FAIL,
		       "mount -t sysfs none /sys, or boot a kernel with CONFIG_PERF_EVENTS",
		       "there is no " PT_PMU_DIR);
	else
		report(doctor, "pmu", STATUS_FAIL,
		       find_hypervisor(doctor) == BARE_METAL ?
			       "sudo dmesg | grep -iE 'pmu|performance events' gives the cause" :
			       "have the hypervisor expose one, as below",
		       "Linux %s has no core PMU; only software events count", release);
	pt_buf_free(&names);
}

void check_hypervisor(struct doctor *doctor)
{
	enum hypervisor found = find_hypervisor(doctor);

	if (found == BARE_METAL)
		report(doctor, "hypervisor", STATUS_OK, NULL, "none found");
	else if (has_pmu(doctor))
		report(doctor, "hypervisor", STATUS_OK, NULL, "%s, which exposes a PMU",
		       hypervisors[found].name);
	else
		report(doctor, "hypervisor", STATUS_FAIL, hypervisors[found].fix,
		       "%s hides the PMU", hypervisors[found].name);
}

/* POWER's watchdog runs on the decrementer. */
static bool watchdog_may_count(const struct doctor *doctor)
{
	const char *arch = doctor->cores->arch;

	return has_pmu(doctor) && (!arch || strcmp(arch, "powerpc") != 0);
}

void check_watchdog(struct doctor *doctor)
{
	int64_t on;

	if (pt_sys_read_int(doctor->root, &on, "/proc/sys/kernel/nmi_watchdog") || !on)
		report(doctor, "nmi_watchdog", STATUS_OK, NULL, "off");
	else if (!watchdog_may_count(doctor))
		report(doctor, "nmi_watchdog", STATUS_OK, NULL, "on, and it takes no counter here");
	else
		report(doctor, "nmi_watchdog", STATUS_NOTE, "sudo sysctl kernel.nmi_watchdog=0",
		       "on; it usually keeps one counter of each CPU");
}

static const char *precise_facility(const struct doctor *doctor)
{
	const char *root = doctor->root, *core = doctor->cores->pmu;
	int64_t level;

	if (pt_sys_exists(root, PT_PMU_DIR "/ibs_op"))
		return "IBS";
	if (pt_sys_exists(root, PT_PMU_DIR "/arm_spe_0"))
		return "SPE";
	if (!pt_sys_read_int(root, &level, PT_PMU_DIR "/%s/caps/max_precise", core) && level > 0)
		return "PEBS";
	if (pt_sys_exists(root, PT_PMU_DIR "/%s/format/sample_mode", core))
		return "marked instructions";
	return NULL;
}

void check_precise(struct doctor *doctor)
{
	const char *facility = precise_facility(doctor);
	const char *fix = "sudo dmesg | grep -iE 'pebs|ibs|spe' shows if the kernel turned it off";

	if (find_hypervisor(doctor) != BARE_METAL)
		fix = "record on the host or a bare-metal machine";
	else if (pt_starts_with(doctor->cores->pmu, "armv"))
		fix = "sudo modprobe arm_spe_pmu";
	if (facility)
		report(doctor, "precise", STATUS_OK, NULL, "precise sampling by %s", facility);
	else
		report(doctor, "precise", STATUS_NOTE, fix,
		       "no PEBS or IBS, which 'c2c record' works best with");
}
