// SPDX-License-Identifier: LGPL-2.1-only
/* PAPI_get_hardware_info(), from procfs and sysfs. */
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#endif

#include "events.h"

#define CPUINFO "/proc/cpuinfo"
#define CPUS "/sys/devices/system/cpu"

static PAPI_hw_info_t info;

bool read_field(const char *path, const char *key, char *text, size_t size)
{
	FILE *file = fopen(path, "re");
	char *line = NULL, *value = NULL;
	size_t room = 0;

	while (file && !value && getline(&line, &room, file) > 0) {
		if (!key) {
			value = line;
		} else if (!strncmp(line, key, strlen(key))) {
			value = line + strlen(key);
			value += strspn(value, " \t");
			value = *value == ':' ? value + 1 + strspn(value + 1, " \t") : NULL;
		}
	}
	if (value)
		snprintf(text, size, "%.*s", (int)strcspn(value, "\n"), value);
	if (file)
		(void)fclose(file);
	free(line);
	return value;
}

long long read_number(const char *path, const char *key)
{
	char text[64], *end;
	long long number;

	if (!read_field(path, key, text, sizeof(text)))
		return 0;
	number = strtoll(text, &end, 0);
	return number << (*end == 'K' ? 10 : *end == 'M' ? 20 : 0);
}

static int count_paths(const char *pattern)
{
	glob_t found;
	int nr = glob(pattern, GLOB_NOSORT, NULL, &found) ? 0 : (int)found.gl_pathc;

	globfree(&found);
	return nr;
}

/* The number of CPUs in a mask such as "00ff,0000000f", and at least 1. */
static int count_cpus(const char *path)
{
	char mask[4096] = "";
	int nr = 0;

	read_field(path, NULL, mask, sizeof(mask));
	for (const char *digit = mask; *digit; digit++)
		if (*digit != ',')
			nr += __builtin_popcount(*digit <= '9' ? *digit - '0' : *digit - 'a' + 10);
	return nr ?: 1;
}

static void read_topology(void)
{
	int in_socket = count_cpus(CPUS "/cpu0/topology/core_siblings");

	info.totalcpus = (int)sysconf(_SC_NPROCESSORS_ONLN);
	info.threads = count_cpus(CPUS "/cpu0/topology/thread_siblings");
	info.cores = in_socket / info.threads;
	info.sockets = (info.totalcpus + in_socket - 1) / in_socket;
	info.nnodes = count_paths("/sys/devices/system/node/node[0-9]*") ?: 1;
	info.ncpu = (info.totalcpus + info.nnodes - 1) / info.nnodes;
}

static const char *cache_file(char path[PAPI_MAX_STR_LEN], int index, const char *name)
{
	snprintf(path, PAPI_MAX_STR_LEN, CPUS "/cpu0/cache/index%d/%s", index, name);
	return path;
}

static int cache_number(int index, const char *name)
{
	char path[PAPI_MAX_STR_LEN];

	return (int)read_number(cache_file(path, index, name), NULL);
}

static void read_caches(void)
{
	int used[PAPI_MAX_MEM_HIERARCHY_LEVELS] = { 0 };

	for (int index = 0;; index++) {
		char path[PAPI_MAX_STR_LEN], type[16] = "";
		int level = cache_number(index, "level");
		PAPI_mh_cache_info_t *cache;

		if (level < 1 || level > PAPI_MAX_MEM_HIERARCHY_LEVELS ||
		    used[level - 1] == PAPI_MH_MAX_LEVELS)
			return;
		if (level > info.mem_hierarchy.levels)
			info.mem_hierarchy.levels = level;
		cache = &info.mem_hierarchy.level[level - 1].cache[used[level - 1]++];
		read_field(cache_file(path, index, "type"), NULL, type, sizeof(type));
		cache->type = (*type != 'D' ? PAPI_MH_TYPE_INST : 0) |
			      (*type != 'I' ? PAPI_MH_TYPE_DATA : 0);
		cache->size = cache_number(index, "size");
		cache->line_size = cache_number(index, "coherency_line_size");
		cache->associativity = cache_number(index, "ways_of_associativity");
		cache->num_lines = cache->line_size ? cache->size / cache->line_size : 0;
	}
}

/* Without cpufreq, an Arm machine tells only the rate of its timer, as twice that in BogoMIPS. */
static void read_frequencies(void)
{
	info.cpu_max_mhz = (int)(read_number(CPUS "/cpu0/cpufreq/cpuinfo_max_freq", NULL) / 1000);
	info.cpu_min_mhz = (int)(read_number(CPUS "/cpu0/cpufreq/cpuinfo_min_freq", NULL) / 1000);
	if (!info.cpu_max_mhz)
		info.cpu_max_mhz = (int)read_number(CPUINFO, "cpu MHz");
	if (!info.cpu_max_mhz)
		info.cpu_max_mhz = (int)read_number(CPUINFO, "clock");
	if (!info.cpu_max_mhz)
		info.cpu_max_mhz = (int)read_number(CPUINFO, "BogoMIPS") / 2;
	info.cpu_min_mhz = info.cpu_min_mhz ?: info.cpu_max_mhz;
	info.clock_mhz = info.cpu_max_mhz;
	info.mhz = (float)info.cpu_max_mhz;
}

#if defined(__x86_64__) || defined(__i386__)
static void identify(void)
{
	unsigned int eax, name[3], features, edx;

	read_field(CPUINFO, "vendor_id", info.vendor_string, sizeof(info.vendor_string));
	read_field(CPUINFO, "model name", info.model_string, sizeof(info.model_string));
	if (!strcmp(info.vendor_string, "GenuineIntel"))
		info.vendor = PAPI_VENDOR_INTEL;
	else if (!strcmp(info.vendor_string, "AuthenticAMD"))
		info.vendor = PAPI_VENDOR_AMD;
	info.cpuid_family = (int)read_number(CPUINFO, "cpu family");
	info.cpuid_model = (int)read_number(CPUINFO, "model");
	info.cpuid_stepping = (int)read_number(CPUINFO, "stepping");
	info.model = info.cpuid_model;
	info.revision = (float)info.cpuid_stepping;

	__cpuid(1, eax, name[0], features, edx);
	info.virtualized = features >> 31;
	if (info.virtualized) {
		__cpuid(0x40000000, eax, name[0], name[1], name[2]);
		memcpy(info.virtual_vendor_string, name, sizeof(name));
	}
}
#elif defined(__aarch64__)
static void identify(void)
{
	static const char *const vendors[] = {
		[PAPI_VENDOR_ARM_ARM] = "ARM_ARM",
		[PAPI_VENDOR_ARM_BROADCOM] = "ARM_BROADCOM",
		[PAPI_VENDOR_ARM_CAVIUM] = "ARM_CAVIUM",
		[PAPI_VENDOR_ARM_FUJITSU] = "ARM_FUJITSU",
		[PAPI_VENDOR_ARM_HISILICON] = "ARM_HISILICON",
		[PAPI_VENDOR_ARM_APM] = "ARM_APM",
		[PAPI_VENDOR_ARM_QUALCOMM] = "ARM_QUALCOMM",
	};
	size_t implementer = read_number(CPUINFO, "CPU implementer");
	bool known = implementer < ARRAY_SIZE(vendors) && vendors[implementer];

	info.vendor = known ? (int)implementer : PAPI_VENDOR_ARM;
	copy_text(info.vendor_string, known ? vendors[implementer] : "ARM");
	info.cpuid_family = (int)read_number(CPUINFO, "CPU architecture");
	info.cpuid_model = (int)read_number(CPUINFO, "CPU part");
	info.cpuid_stepping = (int)read_number(CPUINFO, "CPU variant");
	info.model = (int)read_number(CPUINFO, "CPU revision");
	info.revision = (float)info.model;
}
#elif defined(__powerpc__)
static void identify(void)
{
	info.vendor = PAPI_VENDOR_IBM;
	copy_text(info.vendor_string, "IBM");
	read_field(CPUINFO, "cpu", info.model_string, sizeof(info.model_string));
	info.model =
		(int)strtol(info.model_string + strcspn(info.model_string, "0123456789"), NULL, 10);
	info.revision = (float)read_number(CPUINFO, "revision");
}
#else
static void identify(void)
{
	read_field(CPUINFO, "mvendorid", info.vendor_string, sizeof(info.vendor_string));
	read_field(CPUINFO, "uarch", info.model_string, sizeof(info.model_string));
}
#endif

static void read_machine(void)
{
	struct pmutab_catalog *catalog;

	identify();
	read_topology();
	read_caches();
	read_frequencies();
	if (!*info.model_string && !pmutab_catalog_open(NULL, &catalog)) {
		struct pmutab_core core = { .size = sizeof(core) };

		pmutab_core_lookup(catalog, 0, &core);
		copy_text(info.model_string, core.model ?: "unknown");
		pmutab_catalog_close(catalog);
	}
}

const PAPI_hw_info_t *machine(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, read_machine);
	return &info;
}

const PAPI_hw_info_t *PAPI_get_hardware_info(void)
{
	return library.level ? machine() : NULL;
}
