/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What perf adds to the kernel's records to make a perf.data file.
 * See tools/perf/Documentation/perf.data-file-format.txt in Linux.
 */
#ifndef PMUTAB_PERFDATA_FORMAT_H
#define PMUTAB_PERFDATA_FORMAT_H

#include <linux/perf_event.h>
#include <stdint.h>

/* "PERFILE2", stored as a number in the writer's byte order. */
#define PERFDATA_MAGIC 0x32454c4946524550ULL
#define PIPE_HEADER_SIZE 16
#define FEATURE_BITS 256
#define MAX_RECORD_SIZE UINT16_MAX
#define BUILD_ID_MAX 20

struct file_section {
	uint64_t offset;
	uint64_t size;
};

struct file_header {
	uint64_t magic;
	uint64_t size;
	uint64_t attr_size; /* of an attr and the section of ids that follows it */
	struct file_section attrs;
	struct file_section data;
	struct file_section unused;
	uint64_t features[FEATURE_BITS / 64];
};

enum user_record {
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_AUXTRACE_INFO = 70,
	RECORD_AUXTRACE = 71,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
};

enum feature {
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CPUID = 9,
	FEATURE_EVENT_DESC = 12,
	FEATURE_NUMA_TOPOLOGY = 14,
	FEATURE_CACHE = 20,
	FEATURE_MEM_TOPOLOGY = 22,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_LINE_SIZE = 34,
	FEATURE_ALLOCATIONS = 63, /* c2c record's own; perf passes over it */
};

#define AUXTRACE_ARM_SPE 4
#define MISC_BUILD_ID_SIZE (1 << 15)
#define MISC_LOST_IN_BPF (1 << 15)
#define KERNEL_MAP_PREFIX "[kernel.kallsyms]"

/* Newer than the oldest kernel headers that this builds with. */
#define BRANCH_COUNTERS (1 << 19)
#define REGS_ABI_SIMD 4

/*
 * A timer recording is a software clock whose samples have a data address. Their
 * raw data is one 32-bit word: the access's size, or the reason why there is none.
 */
#define TIMER_SIZE_MASK 0xffff
#define TIMER_DROP_SHIFT 16

enum drop {
	DROP_NONE,
	DROP_NO_CODE, /* no file, or none that is unchanged */
	DROP_NO_ACCESS,
	DROP_NO_ADDRESS,
	NR_DROPS
};

#endif
