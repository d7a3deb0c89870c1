// SPDX-License-Identifier: LGPL-2.1-only
/* A CPU's identity as perf spells it, from the CPU itself or from any machine's files. */
#include <pmutab/cpu_id.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>
#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#endif

#include "base/sysroot.h"
#include "base/text.h"
#include "catalog/table.h"

#define VALUE_MAX 64

enum field {
	X86_VENDOR,
	X86_FAMILY,
	X86_MODEL,
	X86_STEPPING,
	ARM_IMPLEMENTER,
	ARM_VARIANT,
	ARM_PART,
	ARM_REVISION,
	POWER_NAME,
	POWER_REVISION,
	RISCV_VENDOR,
	RISCV_ARCH,
	RISCV_IMPL,
	NR_FIELDS,
};

static const char field_names[NR_FIELDS][16] = {
	[X86_VENDOR] = "vendor_id",
	[X86_FAMILY] = "cpu family",
	[X86_MODEL] = "model",
	[X86_STEPPING] = "stepping",
	[ARM_IMPLEMENTER] = "CPU implementer",
	[ARM_VARIANT] = "CPU variant",
	[ARM_PART] = "CPU part",
	[ARM_REVISION] = "CPU revision",
	[POWER_NAME] = "cpu",
	[POWER_REVISION] = "revision",
	[RISCV_VENDOR] = "mvendorid",
	[RISCV_ARCH] = "marchid",
	[RISCV_IMPL] = "mimpid",
};

/* One processor's part of /proc/cpuinfo. */
struct cpuinfo {
	char values[NR_FIELDS][VALUE_MAX];
};

static void spell_x86(char *id, const char *vendor, unsigned int family, unsigned int model,
		      unsigned int stepping)
{
	snprintf(id, PT_CPUID_MAX, "%.12s-%u-%X-%X", vendor, family, model, stepping);
}

static void spell_arm64(char *id, uint64_t midr)
{
	snprintf(id, PT_CPUID_MAX, "0x%016" PRIx64, midr);
}

static void spell_powerpc(char *id, uint32_t pvr, bool compat_mode)
{
	struct pt_cpu_id cpu = pt_cpu_id_powerpc(pvr, compat_mode);

	snprintf(id, PT_CPUID_MAX, "0x%08" PRIx32, (uint32_t)cpu.field[0]);
}

/* Much quicker than /proc/cpuinfo, where all cores have one identity and a program may ask. */
#if defined(__x86_64__) || defined(__i386__)
static bool ask_this_cpu(char *id)
{
	unsigned int signature, family, model, unused[3], vendor[3];

	__cpuid(0, unused[0], vendor[0], vendor[2], vendor[1]);
	__cpuid(1, signature, unused[0], unused[1], unused[2]);
	family = signature >> 8 & 0xf;
	model = signature >> 4 & 0xf;
	if (family == 0xf)
		family += signature >> 20 & 0xff;
	if (family >= 6)
		model |= signature >> 12 & 0xf0;
	spell_x86(id, (const char *)vendor, family, model, signature & 0xf);
	return true;
}
#elif defined(__powerpc__)
static bool ask_this_cpu(char *id)
{
	const char *platform = (const char *)getauxval(AT_PLATFORM);
	const char *base = (const char *)getauxval(AT_BASE_PLATFORM);
	unsigned long pvr;

	/* Privileged, and emulated by the kernel. */
	asm("mfpvr %0" : "=r"(pvr));
	spell_powerpc(id, pvr, platform && base && strcmp(platform, base) != 0);
	return true;
}
#else
static bool ask_this_cpu(char *id)
{
	return false;
}
#endif

static void keep_field(struct cpuinfo *info, const char *key, const char *value)
{
	for (int i = 0; i < NR_FIELDS; i++)
		if (!info->values[i][0] && !pt_casecmp(key, field_names[i]))
			snprintf(info->values[i], VALUE_MAX, "%s", value);
}

/* The part for @cpu or, where a capture lacks that, the first. */
static int read_cpuinfo(const char *root, int cpu, struct cpuinfo *info)
{
	int fd = pt_sys_open(root, "/proc/cpuinfo");
	bool wanted = false;
	int nr_seen = 0;
	char line[4096];
	FILE *file;

	if (fd < 0)
		return fd;
	file = fdopen(fd, "r");
	if (!file) {
		close(fd);
		return pt_nomem();
	}
	while (fgets(line, sizeof(line), file)) {
		char *value = line;
		char *key = pt_trim(strsep(&value, ":"));
		uint64_t number;

		if (!value)
			continue;
		value = pt_trim(value);
		if (!pt_casecmp(key, "processor") && pt_parse_u64(value, &number)) {
			if (wanted)
				break;
			nr_seen++;
			wanted = number == (uint64_t)cpu;
			if (wanted)
				memset(info, 0, sizeof(*info));
		} else if (wanted || nr_seen <= 1) {
			keep_field(info, key, value);
		}
	}
	fclose(file);
	return 0;
}

static bool read_numbers(const struct cpuinfo *info, int first, int last, uint64_t *numbers)
{
	for (int i = first; i <= last; i++)
		if (!pt_parse_u64(info->values[i], &numbers[i]))
			return false;
	return true;
}

/* cpuinfo names the mode, as in "POWER9 (architected)", and gives the real chip's PVR. */
static bool runs_as_older_power(const char *name, uint32_t pvr_version)
{
	static const struct {
		uint16_t pvr_version;
		char name[10];
	} generations[] = {
		{ 0x004e, "POWER9 " },
		{ 0x0080, "POWER10 " },
		{ 0x0082, "Power11 " },
		{ 0x0083, "Power12 " },
	};

	for (size_t i = 0; i < ARRAY_SIZE(generations); i++)
		if (generations[i].pvr_version == pvr_version &&
		    pt_starts_with_any_case(name, generations[i].name))
			return false;
	return strstr(name, "(architected)");
}

static bool spell_cpuinfo(const struct cpuinfo *info, char *id)
{
	const char *pvr = strstr(info->values[POWER_REVISION], "(pvr ");
	uint64_t n[NR_FIELDS];

	if (info->values[X86_VENDOR][0] && read_numbers(info, X86_FAMILY, X86_STEPPING, n)) {
		spell_x86(id, info->values[X86_VENDOR], n[X86_FAMILY], n[X86_MODEL],
			  n[X86_STEPPING]);
	} else if (read_numbers(info, ARM_IMPLEMENTER, ARM_REVISION, n)) {
		/* The architecture field is 0xf in every 64-bit core. */
		spell_arm64(id, n[ARM_IMPLEMENTER] << 24 | n[ARM_VARIANT] << 20 | 0xf << 16 |
					n[ARM_PART] << 4 | n[ARM_REVISION]);
	} else if (read_numbers(info, RISCV_VENDOR, RISCV_IMPL, n)) {
		snprintf(id, PT_CPUID_MAX, "0x%" PRIx64 "-0x%" PRIx64 "-0x%" PRIx64,
			 n[RISCV_VENDOR], n[RISCV_ARCH], n[RISCV_IMPL]);
	} else if (pvr) {
		char *rest;
		uint32_t version = strtoul(pvr + strlen("(pvr "), &rest, 16);

		spell_powerpc(id, version << 16 | strtoul(rest, NULL, 16),
			      runs_as_older_power(info->values[POWER_NAME], version));
	} else {
		return false;
	}
	return true;
}

int pt_cpuid_read(const char *root, int cpu, char id[PT_CPUID_MAX])
{
	struct cpuinfo info = { 0 };
	int64_t midr;
	int err;

	if (!root && ask_this_cpu(id))
		return 0;
	if (!pt_sys_read_int(root, &midr,
			     "/sys/devices/system/cpu/cpu%d/regs/identification/midr_el1", cpu)) {
		spell_arm64(id, midr);
		return 0;
	}
	err = read_cpuinfo(root, cpu, &info);
	if (err || spell_cpuinfo(&info, id))
		return err;
	return pt_fail(-ENODATA, "%s/proc/cpuinfo does not identify the CPU", root ?: "");
}
