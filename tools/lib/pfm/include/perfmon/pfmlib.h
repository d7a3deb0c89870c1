/* SPDX-License-Identifier: LGPL-2.1-only */
/*
 * libpfm4's interface, as pmutab provides it. The names, numbers and layouts are libpfm4's, whose
 * manual describes the calls. pmutab's page "Programs written for PAPI and libpfm4" lists what
 * differs.
 */
#ifndef __PFMLIB_H__
#define __PFMLIB_H__

#include <inttypes.h>
#include <stdio.h>
#include <sys/types.h>
#include <unistd.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define LIBPFM_VERSION (4 << 16)
#define LIBPFM_ABI_VERSION 0
#define PFM_MAJ_VERSION(version) ((version) >> 16)
#define PFM_MIN_VERSION(version) ((version)&0xffff)

/* Privilege levels: 0 is the kernel, 3 user space and H the hypervisor. */
#define PFM_PLM0 0x1
#define PFM_PLM1 0x2
#define PFM_PLM2 0x4
#define PFM_PLM3 0x8
#define PFM_PLMH 0x10

#define PFM_SUCCESS 0
#define PFM_ERR_NOTSUPP (-1)
#define PFM_ERR_INVAL (-2)
#define PFM_ERR_NOINIT (-3)
#define PFM_ERR_NOTFOUND (-4)
#define PFM_ERR_FEATCOMB (-5)
#define PFM_ERR_UMASK (-6)
#define PFM_ERR_NOMEM (-7)
#define PFM_ERR_ATTR (-8)
#define PFM_ERR_ATTR_VAL (-9)
#define PFM_ERR_ATTR_SET (-10)
#define PFM_ERR_TOOMANY (-11)
#define PFM_ERR_TOOSMALL (-12)

typedef int pfm_err_t;
typedef int os_err_t;

/*
 * The numbers that libpfm4 gives to core PMUs. pmutab knows CPUs that have none, so it numbers the
 * machine's kinds of core from 1. Find them with pfm_for_all_pmus() and is_present.
 */
typedef enum {
	PFM_PMU_NONE = 0,
	PFM_PMU_AMD64 = 5,
	PFM_PMU_I386_P6 = 6,
	PFM_PMU_INTEL_NETBURST = 7,
	PFM_PMU_INTEL_NETBURST_P = 8,
	PFM_PMU_COREDUO = 9,
	PFM_PMU_I386_PM = 10,
	PFM_PMU_INTEL_CORE = 11,
	PFM_PMU_INTEL_PPRO = 12,
	PFM_PMU_INTEL_PII = 13,
	PFM_PMU_INTEL_ATOM = 14,
	PFM_PMU_INTEL_NHM = 15,
	PFM_PMU_INTEL_NHM_EX = 16,
	PFM_PMU_INTEL_X86_ARCH = 18,
	PFM_PMU_POWERPC = 34,
	PFM_PMU_PPC970 = 43,
	PFM_PMU_PPC970MP = 44,
	PFM_PMU_POWER3 = 45,
	PFM_PMU_POWER4 = 46,
	PFM_PMU_POWER5 = 47,
	PFM_PMU_POWER5p = 48,
	PFM_PMU_POWER6 = 49,
	PFM_PMU_POWER7 = 50,
	PFM_PMU_PERF_EVENT = 51,
	PFM_PMU_INTEL_WSM = 52,
	PFM_PMU_INTEL_WSM_DP = 53,
	PFM_PMU_AMD64_K7 = 55,
	PFM_PMU_AMD64_K8_REVB = 56,
	PFM_PMU_AMD64_K8_REVC = 57,
	PFM_PMU_AMD64_K8_REVD = 58,
	PFM_PMU_AMD64_K8_REVE = 59,
	PFM_PMU_AMD64_K8_REVF = 60,
	PFM_PMU_AMD64_K8_REVG = 61,
	PFM_PMU_AMD64_FAM10H_BARCELONA = 62,
	PFM_PMU_AMD64_FAM10H_SHANGHAI = 63,
	PFM_PMU_AMD64_FAM10H_ISTANBUL = 64,
	PFM_PMU_ARM_CORTEX_A8 = 65,
	PFM_PMU_ARM_CORTEX_A9 = 66,
	PFM_PMU_INTEL_SNB = 68,
	PFM_PMU_AMD64_FAM14H_BOBCAT = 69,
	PFM_PMU_AMD64_FAM15H_INTERLAGOS = 70,
	PFM_PMU_INTEL_SNB_EP = 71,
	PFM_PMU_AMD64_FAM12H_LLANO = 72,
	PFM_PMU_AMD64_FAM11H_TURION = 73,
	PFM_PMU_INTEL_IVB = 74,
	PFM_PMU_ARM_CORTEX_A15 = 75,
	PFM_PMU_INTEL_KNC = 100,
	PFM_PMU_ARM_1176 = 102,
	PFM_PMU_INTEL_IVB_EP = 103,
	PFM_PMU_INTEL_HSW = 104,
	PFM_PMU_POWER8 = 109,
	PFM_PMU_INTEL_SLM = 111,
	PFM_PMU_ARM_QCOM_KRAIT = 113,
	PFM_PMU_PERF_EVENT_RAW = 114,
	PFM_PMU_ARM_CORTEX_A57 = 151,
	PFM_PMU_ARM_CORTEX_A53 = 152,
	PFM_PMU_ARM_CORTEX_A7 = 153,
	PFM_PMU_INTEL_HSW_EP = 154,
	PFM_PMU_INTEL_BDW = 155,
	PFM_PMU_ARM_XGENE = 156,
	PFM_PMU_INTEL_SKL = 200,
	PFM_PMU_INTEL_BDW_EP = 201,
	PFM_PMU_INTEL_GLM = 202,
	PFM_PMU_INTEL_KNL = 203,
	PFM_PMU_POWER9 = 268,
	PFM_PMU_AMD64_FAM17H = 317,
	PFM_PMU_AMD64_FAM16H = 318,
	PFM_PMU_INTEL_SKX = 319,
	PFM_PMU_INTEL_KNM = 371,
	PFM_PMU_ARM_THUNDERX2 = 436,
	PFM_PMU_INTEL_CLX = 437,
	PFM_PMU_AMD64_FAM17H_ZEN1 = 444,
	PFM_PMU_AMD64_FAM17H_ZEN2 = 445,
	PFM_PMU_INTEL_TMT = 446,
	PFM_PMU_INTEL_ICL = 447,
	PFM_PMU_ARM_A64FX = 448,
	PFM_PMU_ARM_N1 = 449,
	PFM_PMU_AMD64_FAM19H_ZEN3 = 450,
	PFM_PMU_INTEL_ICX = 453,
	PFM_PMU_ARM_N2 = 454,
	PFM_PMU_ARM_KUNPENG = 455,
	PFM_PMU_INTEL_SPR = 512,
	PFM_PMU_POWER10 = 513,
	PFM_PMU_AMD64_FAM19H_ZEN4 = 514,
	PFM_PMU_ARM_V1 = 515,
	PFM_PMU_ARM_V2 = 516,
	PFM_PMU_MAX = 517,
} pfm_pmu_t;

typedef enum {
	PFM_PMU_TYPE_UNKNOWN,
	PFM_PMU_TYPE_CORE,
	PFM_PMU_TYPE_UNCORE,
	PFM_PMU_TYPE_OS_GENERIC,
	PFM_PMU_TYPE_MAX,
} pfm_pmu_type_t;

typedef enum {
	PFM_ATTR_NONE,
	PFM_ATTR_UMASK,
	PFM_ATTR_MOD_BOOL,
	PFM_ATTR_MOD_INTEGER,
	PFM_ATTR_RAW_UMASK,
	PFM_ATTR_MAX,
} pfm_attr_t;

typedef enum {
	PFM_DTYPE_UNKNOWN,
	PFM_DTYPE_UINT64,
	PFM_DTYPE_INT64,
	PFM_DTYPE_DOUBLE,
	PFM_DTYPE_FIXED,
	PFM_DTYPE_RATIO,
	PFM_DTYPE_CHAR8,
	PFM_DTYPE_MAX,
} pfm_dtype_t;

typedef enum {
	PFM_ATTR_CTRL_UNKNOWN,
	PFM_ATTR_CTRL_PMU,
	PFM_ATTR_CTRL_PERF_EVENT,
	PFM_ATTR_CTRL_MAX,
} pfm_attr_ctrl_t;

typedef enum {
	PFM_OS_NONE,
	PFM_OS_PERF_EVENT,
	PFM_OS_PERF_EVENT_EXT,
	PFM_OS_MAX,
} pfm_os_t;

typedef enum {
	PFM_EVENT_INFO_SPEC_NA,
	PFM_EVENT_INFO_SPEC_TRUE,
	PFM_EVENT_INFO_SPEC_FALSE,
} pfm_event_info_spec_t;

/* In each struct, the caller sets size to that of the struct, or to 0. */

typedef struct {
	const char *name, *desc;
	size_t size;
	pfm_pmu_t pmu;
	pfm_pmu_type_t type;
	int nevents, first_event, max_encoding;
	int num_cntrs, num_fixed_cntrs; /* -1 if unknown */
	struct {
		unsigned int is_present : 1;
		unsigned int is_dfl : 1;
		unsigned int reserved_bits : 30;
	};
} pfm_pmu_info_t;

typedef struct {
	const char *name, *desc, *equiv;
	size_t size;
	uint64_t code;
	pfm_pmu_t pmu;
	pfm_dtype_t dtype;
	int idx, nattrs, reserved;
	struct {
		unsigned int is_precise : 1;
		unsigned int is_speculative : 2;
		unsigned int support_hw_smpl : 1;
		unsigned int reserved_bits : 28;
	};
} pfm_event_info_t;

typedef struct {
	const char *name, *desc, *equiv;
	size_t size;
	uint64_t code;
	pfm_attr_t type;
	int idx;
	pfm_attr_ctrl_t ctrl;
	struct {
		unsigned int is_dfl : 1;
		unsigned int is_precise : 1;
		unsigned int is_speculative : 2;
		unsigned int support_hw_smpl : 1;
		unsigned int reserved_bits : 27;
	};
	union {
		uint64_t dfl_val64;
		const char *dfl_str;
		int dfl_bool;
		int dfl_int;
	};
} pfm_event_attr_info_t;

/* The argument of pfm_get_os_event_encoding() for PFM_OS_NONE. */
typedef struct {
	uint64_t *codes; /* room for count of them; or NULL, and the caller frees the result */
	char **fstr; /* NULL, or where to put the event's full name, which the caller frees */
	size_t size;
	int count, idx;
} pfm_pmu_encode_arg_t;

#if __WORDSIZE == 64
#define PFM_PMU_INFO_ABI0 56
#define PFM_EVENT_INFO_ABI0 64
#define PFM_ATTR_INFO_ABI0 64
#define PFM_RAW_ENCODE_ABI0 32
#else
#define PFM_PMU_INFO_ABI0 44
#define PFM_EVENT_INFO_ABI0 48
#define PFM_ATTR_INFO_ABI0 48
#define PFM_RAW_ENCODE_ABI0 20
#endif

pfm_err_t pfm_initialize(void);
void pfm_terminate(void);
int pfm_get_version(void);
const char *pfm_strerror(int code);

pfm_err_t pfm_get_pmu_info(pfm_pmu_t id, pfm_pmu_info_t *info);
pfm_err_t pfm_pmu_validate(pfm_pmu_t id, FILE *log);
int pfm_find_event(const char *text);
int pfm_get_event_next(int index);
pfm_err_t pfm_get_event_info(int index, pfm_os_t os, pfm_event_info_t *info);
pfm_err_t pfm_get_event_attr_info(int index, int attribute, pfm_os_t os,
				  pfm_event_attr_info_t *info);

/* @levels are counted unless @text names its own. */
pfm_err_t pfm_get_os_event_encoding(const char *text, int levels, pfm_os_t os, void *argument);
pfm_err_t pfm_get_event_encoding(const char *text, int levels, char **full_name, int *index,
				 uint64_t **codes, int *count);

#define pfm_for_all_pmus(id) for ((id) = PFM_PMU_NONE; (id) < PFM_PMU_MAX; (id)++)
#define pfm_for_each_event_attr(i, info) for ((i) = 0; (i) < (info)->nattrs; (i)++)

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif /* __PFMLIB_H__ */
