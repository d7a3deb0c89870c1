/* SPDX-License-Identifier: LGPL-2.1-only */
/*
 * The event lists in arch/ARCH/events/.
 *
 * A list's file name is all that registers it:
 *
 *   MODEL.h        the events of a model with one kind of core
 *   MODEL.PMU.h    the events of one core PMU of a hybrid model, such as cpu_atom
 *
 * It holds comments and rows, one row a line, from the first column:
 *
 *   EVENT("name", config)
 *   EVENT_CONFIG1("name", config, "term", config1)
 *
 * config and config1 are the whole of those fields of perf_event_attr, in hex
 * with no suffix, and take up to 64 bits. Several format/ terms overlay config1,
 * so "term" says which one the event needs; config1 is that term's value.
 *
 * The lists of uncore PMUs are in uncore/MODEL.h. Each kind of PMU lays its
 * fields out in its own way, so these rows hold terms of format/, and no code:
 *
 *   PMU("family")                    starts the events of "uncore_imc_0" and so on
 *   SOC_PMU("family", "GLOB GLOB")   the same, for any CPU model, if the PMU's
 *                                    "identifier" file matches one of the globs
 *   EVENT_TERMS("name", "event=0x4,umask=0xf")
 *   EVENT_SCALED("name", "event=0x4,umask=0xf", "64", "Bytes")
 *
 * The tool also resolves the names in three more folders, which are neither
 * listed nor published: libpfm4/ has libpfm4's names, and dropped/ and
 * dropped-uncore/ those that Linux once had.
 *
 * A PMU's rows are sorted by strcmp() on the name, and no name comes twice.
 * Every build refuses a list that breaks a rule given here.
 */
#ifndef PMUTAB_EVENT_LIST_H
#define PMUTAB_EVENT_LIST_H

#include <linux/types.h>
#ifdef __KERNEL__
#include <linux/string.h>
#else
#include <stdbool.h>
#include <string.h>
#endif

/* These count the final NUL. */
#define PT_EVENT_NAME_SIZE 128
#define PT_EVENT_TERM_SIZE 32
#define PT_IDENTIFIERS_SIZE 128

/*
 * The sysfs ABI allows letters of one case, digits, '.', '_' and '-'; lists use
 * lower case. A name starts with a letter or '_', as perf 6.1 demands, and
 * lacks the suffixes that mark a file as another event's attribute.
 */
static inline bool pt_event_name_is_legal(const char *name)
{
	const char *suffix = strrchr(name, '.');
	size_t len = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789._-");

	if (name[0] < '_' || name[len] || len >= PT_EVENT_NAME_SIZE)
		return false;
	return !suffix || (strcmp(suffix, ".scale") != 0 && strcmp(suffix, ".unit") != 0 &&
			   strcmp(suffix, ".per-pkg") != 0 && strcmp(suffix, ".snapshot") != 0);
}

/*
 * Whether @pmu is an instance of @family. The instance's number ends the name,
 * as in uncore_imc_3 or, as an address, ali_drw_21a000. A comma stands for a
 * number too: "hisi_sccl,ddrc" is the family of hisi_sccl1_ddrc0.
 */
static inline bool pt_pmu_is_of_family(const char *pmu, const char *family)
{
	bool ends_in_digit = false;

	for (; *family; family++) {
		if (*family == ',')
			pmu += strspn(pmu, "0123456789_");
		else if (*pmu++ != *family)
			return false;
		ends_in_digit = *family >= '0' && *family <= '9';
	}
	if (*pmu == '_' && strlen(pmu) > 3)
		return !pmu[strspn(pmu, "0123456789abcdef_")];
	return !*pmu || ((*pmu == '_' || !ends_in_digit) && !pmu[strspn(pmu, "0123456789_")]);
}

#endif /* PMUTAB_EVENT_LIST_H */
