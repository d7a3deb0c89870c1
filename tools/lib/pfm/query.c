// SPDX-License-Identifier: LGPL-2.1-only
/* Describing PMUs, events and their attributes. */
#include <string.h>

#include "pfm.h"

#define NO_DESCRIPTION "run 'pmutab import' for the vendor's description"

static const struct pmu *find_pmu(pfm_pmu_t id)
{
	for (const struct pmu *pmu = library.pmus; pmu <= raw_pmu(); pmu++)
		if (pmu->id == id)
			return pmu;
	return NULL;
}

static int describe_pmu(pfm_pmu_t id, pfm_pmu_info_t *info)
{
	const struct pmu *pmu = find_pmu(id);

	if (!info || (unsigned int)id >= PFM_PMU_MAX || !size_fits(info->size, sizeof(*info)))
		return PFM_ERR_INVAL;
	if (!pmu)
		return PFM_ERR_NOTSUPP;
	*info = (pfm_pmu_info_t){
		.name = pmu->name,
		.desc = pmu->description,
		.size = sizeof(*info),
		.pmu = id,
		.type = pmu->core.pmu ? PFM_PMU_TYPE_CORE : PFM_PMU_TYPE_OS_GENERIC,
		.nevents = pmu->nr_events,
		.first_event = pmu->nr_events ? pmu->first_event : -1,
		.max_encoding = 2,
		.num_cntrs = -1,
		.num_fixed_cntrs = -1,
		.is_present = true,
		.is_dfl = !!pmu->core.pmu,
	};
	return PFM_SUCCESS;
}

pfm_err_t pfm_get_pmu_info(pfm_pmu_t id, pfm_pmu_info_t *info)
{
	return enter() ?: leave(describe_pmu(id, info));
}

static const struct event *event_at(int index)
{
	return index >= 0 && index < library.nr_events ? &library.events[index] : NULL;
}

/* Looks up the event with one of its unit masks, or with none if @umask is negative. */
static int look_up(const struct event *event, int umask, struct encoding *encoding)
{
	bool is_core = event->pmu->core.pmu;
	char name[MAX_NAME];

	snprintf(name, sizeof(name), "%s%s%s%s%s", is_core ? event->pmu->name : "",
		 is_core ? "::" : "", event->name, umask < 0 ? "" : ":",
		 umask < 0 ? "" : event->umasks[umask].name);
	return encode(name, PFM_OS_NONE, encoding);
}

static int validate(const struct pmu *pmu, FILE *log)
{
	struct encoding encoding;
	int result = PFM_SUCCESS;

	if (!pmu || !log)
		return PFM_ERR_INVAL;
	for (int i = 0; i < pmu->nr_events; i++) {
		const struct event *event = event_at(pmu->first_event + i);

		for (int j = event->nr_umasks ? 0 : -1; j < event->nr_umasks; j++) {
			int err = look_up(event, j, &encoding);

			if (err && err != PFM_ERR_NOTSUPP) {
				fprintf(log, "%s: %s\n", encoding.name, pfm_strerror(err));
				result = PFM_ERR_INVAL;
			}
		}
	}
	return result;
}

pfm_err_t pfm_pmu_validate(pfm_pmu_t id, FILE *log)
{
	return enter() ?: leave(validate(find_pmu(id), log));
}

static int index_of(const char *text)
{
	struct encoding encoding;
	int err = encode(text, PFM_OS_PERF_EVENT_EXT, &encoding);

	if (err == PFM_ERR_UMASK)
		return find_event(NULL, text);
	return err ?: intern_event(encoding.pmu, encoding.name);
}

int pfm_find_event(const char *text)
{
	return enter() ?: leave(index_of(text));
}

int pfm_get_event_next(int index)
{
	const struct event *event;

	if (enter())
		return -1;
	event = event_at(index);
	if (!event || index + 1 >= event->pmu->first_event + event->pmu->nr_events)
		return leave(-1);
	return leave(index + 1);
}

/* The @nth modifier that @event has for @os; or, past the last, minus their number, minus 1. */
static int modifier_at(const struct event *event, pfm_os_t os, int nth)
{
	int nr = 0, end = IS_X86 && event->pmu->core.pmu ? NR_MODIFIERS : NR_OWN_MODIFIERS;

	for (int id = 0; id < end; id++)
		if (os >= modifiers[id].os && nr++ == nth)
			return id;
	return -nr - 1;
}

/* x86 keeps the unit mask in bits 8 to 15, and AMD the top of the event's number in 32 to 35. */
static uint64_t code_of(const struct event *event, int umask, bool of_umask)
{
	struct encoding encoding;
	uint64_t config;

	if (look_up(event, umask, &encoding))
		return 0;
	config = encoding.event.config;
	if (!IS_X86 || !event->pmu->core.pmu)
		return config;
	return of_umask ? config >> 8 & 0xff : (config & 0xff) | (config >> 24 & 0xf00);
}

static const char *description_of(const struct event *event, const char *text)
{
	if (text && *text)
		return text;
	return event->pmu->core.pmu ? NO_DESCRIPTION : event->pmu->description;
}

static int describe_event(int index, pfm_os_t os, pfm_event_info_t *info)
{
	const struct event *event = event_at(index);

	if (!event || !info || (unsigned int)os >= PFM_OS_MAX ||
	    !size_fits(info->size, sizeof(*info)))
		return PFM_ERR_INVAL;
	*info = (pfm_event_info_t){
		.name = event->name,
		.desc = description_of(event, event->description),
		.size = sizeof(*info),
		.code = code_of(event, event->nr_umasks ? 0 : -1, false),
		.pmu = event->pmu->id,
		.dtype = PFM_DTYPE_UINT64,
		.idx = index,
		.nattrs = event->nr_umasks - modifier_at(event, os, NR_MODIFIERS) - 1,
	};
	return PFM_SUCCESS;
}

pfm_err_t pfm_get_event_info(int index, pfm_os_t os, pfm_event_info_t *info)
{
	return enter() ?: leave(describe_event(index, os, info));
}

static int describe_attribute(const struct event *event, int attribute, pfm_os_t os,
			      pfm_event_attr_info_t *info)
{
	int id;

	if (!event || !info || attribute < 0 || (unsigned int)os >= PFM_OS_MAX ||
	    !size_fits(info->size, sizeof(*info)))
		return PFM_ERR_INVAL;
	if (attribute < event->nr_umasks) {
		*info = (pfm_event_attr_info_t){
			.name = event->umasks[attribute].name,
			.desc = description_of(event, event->umasks[attribute].description),
			.code = code_of(event, attribute, true),
			.type = PFM_ATTR_UMASK,
			.ctrl = PFM_ATTR_CTRL_PMU,
		};
	} else {
		id = modifier_at(event, os, attribute - event->nr_umasks);
		if (id < 0)
			return PFM_ERR_INVAL;
		*info = (pfm_event_attr_info_t){
			.name = modifiers[id].name,
			.desc = modifiers[id].description,
			.code = id,
			.type = modifiers[id].max == 1 ? PFM_ATTR_MOD_BOOL : PFM_ATTR_MOD_INTEGER,
			.ctrl = modifiers[id].os ? PFM_ATTR_CTRL_PERF_EVENT : PFM_ATTR_CTRL_PMU,
		};
	}
	info->size = sizeof(*info);
	info->idx = attribute;
	return PFM_SUCCESS;
}

pfm_err_t pfm_get_event_attr_info(int index, int attribute, pfm_os_t os,
				  pfm_event_attr_info_t *info)
{
	return enter() ?: leave(describe_attribute(event_at(index), attribute, os, info));
}
