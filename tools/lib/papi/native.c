// SPDX-License-Identifier: LGPL-2.1-only
/* Native events. A name gets its code when a program first uses it, or when all are listed. */
#include <inttypes.h>
#include <linux/perf_event.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "events.h"

#define COMPONENT_PREFIX COMPONENT_NAME ":::"

/* PAPI lists pmutab's "inst_retired.any_p" as INST_RETIRED, and then INST_RETIRED:ANY_P. */
struct native {
	char *name, *description;
	int index;
	bool listed;
	struct native *next, *next_umask, *last_umask;
};

static struct natives {
	struct native **by_index;
	void *by_name;
	int nr, nr_listed;
	struct native *first, *last;
} natives;

static int compare(const void *a, const void *b)
{
	return strcasecmp(((const struct native *)a)->name, ((const struct native *)b)->name);
}

static struct native *search(const char *name)
{
	struct native **found =
		tfind(&(struct native){ .name = (char *)name }, &natives.by_name, compare);

	return found ? *found : NULL;
}

static void free_native(void *node)
{
	struct native *native = node;

	free(native->name);
	free(native->description);
	free(native);
}

void forget_natives(void)
{
	tdestroy(natives.by_name, free_native);
	free(natives.by_index);
	natives = (struct natives){ 0 };
}

static struct native *intern(const char *name)
{
	struct native *native = search(name), **grown;

	if (native)
		return native;
	grown = reallocarray(natives.by_index, natives.nr + 1, sizeof(struct native *));
	if (!grown)
		return NULL;
	natives.by_index = grown;
	native = calloc(1, sizeof(*native));
	if (!native)
		return NULL;
	native->name = strdup(name);
	if (!native->name || !tsearch(native, &natives.by_name, compare)) {
		free_native(native);
		return NULL;
	}
	native->index = natives.nr++;
	grown[native->index] = native;
	return native;
}

static struct native *list_event(const char *name)
{
	struct native *event = intern(name);

	if (event && !event->listed) {
		*(natives.last ? &natives.last->next : &natives.first) = event;
		natives.last = event;
		natives.nr_listed++;
		event->last_umask = event;
		event->listed = true;
	}
	return event;
}

static struct native *list_umask(struct native *event, const char *name)
{
	struct native *umask = intern(name);

	if (umask && !umask->listed) {
		event->last_umask->next_umask = umask;
		event->last_umask = umask;
		umask->listed = true;
	}
	return umask;
}

static int list_name(const char *own_name, const char *description, void *prefix)
{
	char name[PAPI_HUGE_STR_LEN], *dot;
	struct native *native;

	snprintf(name, sizeof(name), "%s%s", (char *)prefix, own_name);
	for (char *c = name + strlen(prefix); *c; c++)
		if (*c >= 'a' && *c <= 'z')
			*c += 'A' - 'a';
	dot = strchr(name, '.');
	if (dot)
		*dot = '\0';
	native = list_event(name);
	if (native && dot) {
		*dot = ':';
		native = list_umask(native, name);
	}
	if (native && *description && !native->description)
		native->description = strdup(description);
	return native ? 0 : -ENOMEM;
}

/* A name that several kinds of core have is listed once, and counts on all of them. */
static void list_all(void)
{
	struct pmutab_core core = { .size = sizeof(core) };
	struct pmutab_catalog *catalog = shared_catalog();

	if (natives.first || !catalog)
		return;
	for (int i = 0; pmutab_core_lookup(catalog, i, &core) > 0; i++)
		if (core.has_pmu)
			pmutab_list_events(catalog, i, list_name, "");
	pmutab_list_events(catalog, PMUTAB_GENERIC_EVENTS, list_name, "perf::");
}

int count_natives(void)
{
	list_all();
	return natives.nr_listed;
}

int find_native(const char *name)
{
	struct pmutab_event event = { .size = sizeof(event) };
	struct native *native;
	int ret;

	if (!strncasecmp(name, COMPONENT_PREFIX, strlen(COMPONENT_PREFIX)))
		name += strlen(COMPONENT_PREFIX);
	if (strstr(name, ":::"))
		return explain(PAPI_ENOEVNT, "pmutab has only the component " COMPONENT_NAME);
	if (strchr(name, '{'))
		return explain(PAPI_ENOEVNT, "an event set makes its own groups");
	native = search(name);
	if (native)
		return native->index;
	ret = pmutab_lookup(shared_catalog(), name, 0, &event);
	if (ret > 0) {
		native = intern(name);
		return native ? native->index : PAPI_ENOMEM;
	}
	/* An event that needs a unit mask still has a code, by which to list them. */
	keep_reason(PAPI_ENOEVNT, pmutab_error());
	list_all();
	native = search(name);
	return native ? native->index : PAPI_ENOEVNT;
}

const char *native_name(int index)
{
	return index < natives.nr ? natives.by_index[index]->name : NULL;
}

int next_native(int index, int modifier)
{
	const struct native *next = NULL;

	list_all();
	if (modifier == PAPI_ENUM_FIRST)
		next = natives.first;
	else if (modifier == PAPI_ENUM_EVENTS && index < natives.nr)
		next = natives.by_index[index]->next;
	else if (modifier == PAPI_NTV_ENUM_UMASKS && index < natives.nr)
		next = natives.by_index[index]->next_umask;
	return next ? next->index : PAPI_ENOEVNT;
}

int describe_native(int index, PAPI_event_info_t *info)
{
	struct pmutab_event event = { .size = sizeof(event) };
	const struct native *native = natives.by_index[index];
	char code[PAPI_MAX_STR_LEN] = "It needs one of its unit masks";
	bool is_umask = native->listed && !native->last_umask;

	if (pmutab_lookup(shared_catalog(), native->name, 0, &event) > 0 &&
	    (event.type != PERF_TYPE_HW_CACHE || !native->next_umask))
		/* Programs look for PERF_COUNT_SW to tell the events that need no counter. */
		snprintf(code, sizeof(code), "%s event 0x%" PRIx64,
			 event.type == PERF_TYPE_SOFTWARE ? "PERF_COUNT_SW" : event.pmu,
			 event.config);
	/* papi_native_avail prints what follows "masks:" under a unit mask. */
	snprintf(info->long_descr, sizeof(info->long_descr), "%s%s", is_umask ? "masks:" : "",
		 native->description ?: code);
	copy_text(info->short_descr, code);
	return PAPI_OK;
}
