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
 * Rows are sorted by strcmp() on the name, and no name comes twice. Every build
 * refuses a list that breaks a rule given here.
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

/* Both count the final NUL. */
#define PT_EVENT_NAME_SIZE 128
#define PT_EVENT_TERM_SIZE 32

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

#endif /* PMUTAB_EVENT_LIST_H */
