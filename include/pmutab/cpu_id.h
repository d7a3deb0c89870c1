/* SPDX-License-Identifier: LGPL-2.1-only */
/*
 * A CPU's identity, the rows of arch/ARCH/models.h, and the one matcher that
 * the module and the library both compile.
 *
 * models.h holds one row a line. The first row that matches wins, ranges
 * include both ends, and "model" is the stem of a list in arch/ARCH/events/.
 *
 *   X86_CPU("model", "vendor", family, model_min, model_max, stepping_min, stepping_max)
 *   ARM64_CPU("model", midr)             that part, at that variant and revision or later
 *   POWERPC_CPU("model", pvr_min, pvr_max)
 *   RISCV_CPU("model", mvendorid, marchid, mimpid_min, mimpid_max)
 *   RISCV_CPU_SERIES("model", mvendorid, marchid, digit_min, digit_max)
 *
 * The last form tests the first hex digit of an mimpid of two digits or more,
 * which is how SiFive tells its releases apart.
 *
 * Each row is an initializer with its comma:
 *
 *   static const struct pt_model_row rows[] = {
 *   #include "models.h"
 *   };
 */
#ifndef PMUTAB_CPU_ID_H
#define PMUTAB_CPU_ID_H

#include <linux/types.h>
#ifdef __KERNEL__
#include <linux/string.h>
#else
#include <stdbool.h>
#include <string.h>
#endif

#define PT_CPU_VENDOR_SIZE 16
#define PT_CPU_FIELDS 4
#define PT_MODEL_NAME_SIZE 32

/* Build one with the pt_cpu_id_ARCH() functions, which decide what the fields hold. */
struct pt_cpu_id {
	char vendor[PT_CPU_VENDOR_SIZE];
	__u64 field[PT_CPU_FIELDS];
};

/* No pointers, so that a table of rows needs no relocation. */
struct pt_model_row {
	char model[PT_MODEL_NAME_SIZE];
	char vendor[PT_CPU_VENDOR_SIZE];
	__u64 min[PT_CPU_FIELDS];
	__u64 max[PT_CPU_FIELDS];
};

#define PT_MIDR_PART(midr) ((midr) & ~0xf0000fULL)
#define PT_MIDR_VERSION(midr) (((midr) >> 16 & 0xf0) | ((midr) & (0xf)))

/* The PVR that Linux's mapfile gives to a partition that runs as an older CPU. */
#define PT_PVR_COMPAT 0x00ffffff
#define PT_PVR_VERSION_POWER9 0x004e
#define PT_PVR_VERSION_HX_C2000 0x0066

/* clang-format off */
#define X86_CPU(name, vendor, family, model_min, model_max, stepping_min, stepping_max) \
	{ name, vendor, { family, model_min, stepping_min }, { family, model_max, stepping_max } },
#define ARM64_CPU(name, midr) \
	{ name, "", { PT_MIDR_PART(midr##ULL), PT_MIDR_VERSION(midr##ULL) }, \
	  { PT_MIDR_PART(midr##ULL), 0xff } },
#define POWERPC_CPU(name, pvr_min, pvr_max) \
	{ name, "", { pvr_min }, { pvr_max } },
#define RISCV_CPU(name, vendor, arch, impl_min, impl_max) \
	{ name, "", { vendor, arch##ULL, impl_min##ULL, 0 }, \
	  { vendor, arch##ULL, impl_max##ULL, 0xf } },
#define RISCV_CPU_SERIES(name, vendor, arch, digit_min, digit_max) \
	{ name, "", { vendor, arch##ULL, 0x10, digit_min }, \
	  { vendor, arch##ULL, ~0ULL, digit_max } },
/* clang-format on */

/* Family and model are the displayed ones, with their extended bits added. */
static inline struct pt_cpu_id pt_cpu_id_x86(const char *vendor, unsigned int family,
					     unsigned int model, unsigned int stepping)
{
	struct pt_cpu_id id = { .field = { family, model, stepping } };

	for (unsigned int i = 0; i < PT_CPU_VENDOR_SIZE - 1 && vendor[i]; i++)
		id.vendor[i] = vendor[i];
	return id;
}

static inline struct pt_cpu_id pt_cpu_id_arm64(__u64 midr)
{
	return (struct pt_cpu_id){ .field = { PT_MIDR_PART(midr), PT_MIDR_VERSION(midr) } };
}

/*
 * @compat_mode: the platform differs from the base platform (AT_PLATFORM and
 * AT_BASE_PLATFORM). The compat list holds the events of ISA 3.0, so a CPU
 * from before that ISA keeps its own list in any mode.
 */
static inline struct pt_cpu_id pt_cpu_id_powerpc(__u32 pvr, bool compat_mode)
{
	__u32 version = pvr >> 16;
	bool isa3 = version >= PT_PVR_VERSION_POWER9 && version != PT_PVR_VERSION_HX_C2000;

	return (struct pt_cpu_id){ .field = { compat_mode && isa3 ? PT_PVR_COMPAT : pvr } };
}

static inline struct pt_cpu_id pt_cpu_id_riscv(__u64 mvendorid, __u64 marchid, __u64 mimpid)
{
	__u64 first_digit = mimpid;

	while (first_digit > 0xf)
		first_digit >>= 4;
	return (struct pt_cpu_id){ .field = { mvendorid, marchid, mimpid, first_digit } };
}

static inline bool pt_model_row_matches(const struct pt_model_row *row, const struct pt_cpu_id *id)
{
	for (unsigned int i = 0; i < PT_CPU_FIELDS; i++) {
		if (id->field[i] < row->min[i] || id->field[i] > row->max[i])
			return false;
	}
	return !strcmp(row->vendor, id->vendor);
}

/* Returns the model's name, which points into @rows, or NULL for an unknown CPU. */
static inline const char *pt_model_match(const struct pt_model_row *rows, size_t nr_rows,
					 const struct pt_cpu_id *id)
{
	for (size_t i = 0; i < nr_rows; i++) {
		if (pt_model_row_matches(&rows[i], id))
			return rows[i].model;
	}
	return NULL;
}

#endif /* PMUTAB_CPU_ID_H */
