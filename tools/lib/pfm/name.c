// SPDX-License-Identifier: LGPL-2.1-only
/* From a name such as "icx::INST_RETIRED:ANY_P:u:period=1000" to its code and modifiers. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "pfm.h"

const struct modifier modifiers[NR_MODIFIERS] = {
	[MOD_USER] = { "u", "count in user space", PFM_OS_NONE, 1 },
	[MOD_KERNEL] = { "k", "count in the kernel", PFM_OS_NONE, 1 },
	[MOD_HYPERVISOR] = { "h", "count in the hypervisor", PFM_OS_PERF_EVENT, 1 },
	[MOD_GUEST] = { "mg", "count in guests", PFM_OS_PERF_EVENT, 1 },
	[MOD_HOST] = { "mh", "count in the host", PFM_OS_PERF_EVENT, 1 },
	[MOD_PERIOD] = { "period", "events between samples", PFM_OS_PERF_EVENT_EXT, INT64_MAX },
	[MOD_FREQ] = { "freq", "samples a second", PFM_OS_PERF_EVENT_EXT, INT64_MAX },
	[MOD_PRECISE] = { "precise", "precision of samples, 0 to 3", PFM_OS_PERF_EVENT_EXT, 3 },
	[MOD_EXCLUSIVE] = { "excl", "have the PMU alone", PFM_OS_PERF_EVENT_EXT, 1 },
	[MOD_PINNED] = { "pinned", "never be multiplexed", PFM_OS_PERF_EVENT_EXT, 1 },
	[MOD_CPU] = { "cpu", "the CPU to count on", PFM_OS_PERF_EVENT_EXT, INT_MAX },
	[MOD_EDGE] = { "e", "count the times that the condition starts", PFM_OS_NONE, 1 },
	[MOD_INVERT] = { "i", "count the cycles below the threshold", PFM_OS_NONE, 1 },
	[MOD_THRESHOLD] = { "c", "count the cycles with this many events", PFM_OS_NONE, 255 },
};

/* @text is NULL for a modifier without "=". */
static int set_modifier(struct encoding *encoding, int id, const char *text)
{
	uint64_t max = modifiers[id].max, value;
	char *end;

	if (max == 1 && (!text || (*text && !text[1] && strchr("yYtTnNfF", *text)))) {
		value = !text || strchr("yYtT", *text);
	} else if (text && *text >= '0' && *text <= '9') {
		value = strtoull(text, &end, 0);
		if (*end || value > max)
			return PFM_ERR_ATTR_VAL;
	} else {
		return PFM_ERR_ATTR_VAL;
	}
	if (encoding->given[id] && encoding->values[id] != value)
		return PFM_ERR_ATTR_SET;
	encoding->given[id] = true;
	encoding->values[id] = value;
	return PFM_SUCCESS;
}

/* Gives 1 if @part is for the catalog. */
static int take_part(struct encoding *encoding, pfm_os_t os, const char *part)
{
	size_t len = strcspn(part, "=");

	for (int id = 0; id < NR_OWN_MODIFIERS; id++) {
		if (strncasecmp(modifiers[id].name, part, len) || modifiers[id].name[len])
			continue;
		if (os < modifiers[id].os)
			return PFM_ERR_ATTR;
		return set_modifier(encoding, id, part[len] ? part + len + 1 : NULL);
	}
	return 1;
}

static int take_modifiers(struct encoding *encoding, pfm_os_t os, const char *text)
{
	char copy[MAX_NAME], *rest, *end, *part;
	const char *prefix_end = strstr(text, "::");

	if (!memccpy(copy, text, '\0', sizeof(copy)))
		return PFM_ERR_TOOMANY;
	rest = copy + (prefix_end ? prefix_end + 2 - text : 0);
	strsep(&rest, ":");
	end = stpcpy(encoding->name, copy);
	while ((part = strsep(&rest, ":"))) {
		int ret = take_part(encoding, os, part);

		if (ret < 0)
			return ret;
		if (ret)
			end = stpcpy(stpcpy(end, ":"), part);
	}
	return PFM_SUCCESS;
}

static int explain(int err, const char *name)
{
	const char *own_name = strstr(name, "::") ? strstr(name, "::") + 2 : name;

	if (err == -ENOMEM)
		return PFM_ERR_NOMEM;
	if (err == -EOPNOTSUPP)
		return PFM_ERR_NOTSUPP;
	if (err == -ERANGE)
		return PFM_ERR_ATTR_VAL;
	if (find_event(NULL, name) < 0)
		return PFM_ERR_NOTFOUND;
	if (strpbrk(own_name, ".:"))
		return PFM_ERR_ATTR;
	/* A name that we list whole can fail only by its PMU's name. */
	return library.events[find_event(NULL, name)].nr_umasks ? PFM_ERR_UMASK : PFM_ERR_NOTFOUND;
}

static const struct pmu *pmu_of(const struct pmutab_event *event)
{
	if (event->type < PERF_TYPE_MAX && event->type != PERF_TYPE_RAW)
		return generic_pmu();
	for (int i = 0; i < library.nr_cores; i++)
		if (!strcmp(event->pmu, library.pmus[i].core.pmu))
			return &library.pmus[i];
	return raw_pmu();
}

/* The catalog takes perf's letters too, such as "uk", which the caller's attr would not get. */
static bool has_perf_modifier(const struct perf_event_attr *attr)
{
	return attr->exclude_user || attr->exclude_kernel || attr->exclude_hv ||
	       attr->exclude_host || attr->exclude_idle || attr->pinned;
}

/*
 * The catalog reads a name such as L1D or RETIRED_OPS:e as perf does, which is another event than
 * libpfm4's. A setting, even one that changes no code, makes it read the name as libpfm4 does.
 */
static const char *suffix_for(const char *name)
{
	return *name > '9' && !strchr(name, '/') && strlen(strchrnul(name, ':')) <= 2 ?
		       ":period=1" :
		       "";
}

int encode(const char *text, pfm_os_t os, struct encoding *encoding)
{
	union {
		struct perf_event_attr attr;
		char room[256];
	} trial;
	char name[MAX_NAME + 16];
	int nr;

	*encoding = (struct encoding){ .event.size = sizeof(encoding->event) };
	if (!text || (unsigned int)os >= PFM_OS_MAX || (strchr(text, ',') && !strchr(text, '/')))
		return PFM_ERR_INVAL;
	nr = take_modifiers(encoding, os, text);
	if (nr)
		return nr;
	snprintf(name, sizeof(name), "%s%s", encoding->name, suffix_for(encoding->name));
	nr = pmutab_lookup(library.catalog, name, 0, &encoding->event);
	if (nr < 0)
		return explain(nr, encoding->name);
	encoding->pmu = pmu_of(&encoding->event);
	/* The count of one unit in several would pass for the whole. */
	if (nr > 1 && encoding->pmu == raw_pmu())
		return PFM_ERR_FEATCOMB;
	nr = pmutab_encode(library.catalog, name, 0, &trial.attr, sizeof(trial));
	/* As in libpfm4, a core's events have codes even where the kernel drives no counters. */
	if (nr == -EOPNOTSUPP && encoding->pmu != raw_pmu() && !encoding->pmu->core.has_pmu)
		return PFM_SUCCESS;
	if (nr < 0)
		return explain(nr, encoding->name);
	return has_perf_modifier(&trial.attr) ? PFM_ERR_ATTR : PFM_SUCCESS;
}
