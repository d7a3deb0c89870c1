// SPDX-License-Identifier: LGPL-2.1-only
/* Starting and ending, and the list of events that gives each its index. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "pfm.h"

struct library library; /* a mutex of zeros is unlocked */

int enter(void)
{
	pthread_mutex_lock(&library.lock);
	return library.catalog ? PFM_SUCCESS : leave(PFM_ERR_NOINIT);
}

int leave(int result)
{
	pthread_mutex_unlock(&library.lock);
	return result;
}

static char *upper_case(const char *text, size_t len)
{
	char *copy = strndup(text, len);

	for (char *c = copy; c && *c; c++)
		if (*c >= 'a' && *c <= 'z')
			*c += 'A' - 'a';
	return copy;
}

static bool has_name(const struct event *event, const char *name, size_t len)
{
	return !strncasecmp(event->name, name, len) && !event->name[len];
}

/* Where the event's own name starts, after any "pmu::", and its length. */
static size_t event_part(const char **name)
{
	const char *prefix_end = strstr(*name, "::");

	if (prefix_end)
		*name = prefix_end + 2;
	return strcspn(*name, strchr(*name, '/') ? "" : ".:");
}

int find_event(const struct pmu *pmu, const char *name)
{
	size_t len = event_part(&name);

	for (int i = 0; i < library.nr_events; i++)
		if ((!pmu || library.events[i].pmu == pmu) &&
		    has_name(&library.events[i], name, len))
			return i;
	return -1;
}

int intern_event(const struct pmu *pmu, const char *name)
{
	int index = find_event(pmu, name);
	size_t len = event_part(&name);
	struct event *events;

	if (index >= 0)
		return index;
	events = reallocarray(library.events, library.nr_events + 1, sizeof(*events));
	if (!events)
		return PFM_ERR_NOMEM;
	library.events = events;
	events[library.nr_events] = (struct event){ .pmu = pmu, .name = upper_case(name, len) };
	return events[library.nr_events].name ? library.nr_events++ : PFM_ERR_NOMEM;
}

static int list_name(const char *name, const char *description, void *pmu)
{
	int index = intern_event(pmu, name);
	const char *dot = strchr(name, '.');
	struct umask *umask;
	struct event *event;

	if (index < 0)
		return -ENOMEM;
	event = &library.events[index];
	if (!dot) {
		free(event->description);
		event->description = strdup(description);
		return event->description ? 0 : -ENOMEM;
	}
	umask = reallocarray(event->umasks, event->nr_umasks + 1, sizeof(*umask));
	if (!umask)
		return -ENOMEM;
	event->umasks = umask;
	umask += event->nr_umasks++;
	*umask = (struct umask){ upper_case(dot + 1, strlen(dot + 1)), strdup(description) };
	return umask->name && umask->description ? 0 : -ENOMEM;
}

static int list_events(struct pmu *pmu, int index)
{
	int err;

	pmu->first_event = library.nr_events;
	err = pmutab_list_events(library.catalog, index, list_name, pmu);
	pmu->nr_events = library.nr_events - pmu->first_event;
	return err;
}

static int list_pmus(void)
{
	int nr = 1;

	for (int i = 0; i < nr && i < MAX_CORES; i++) {
		struct pmu *pmu = &library.pmus[i];
		int err;

		*pmu = (struct pmu){ .id = i + 1, .core.size = sizeof(pmu->core) };
		nr = pmutab_core_lookup(library.catalog, i, &pmu->core);
		if (nr < 0)
			return nr;
		pmu->name = nr == 1 && pmu->core.model ? pmu->core.model : pmu->core.pmu;
		pmu->description = pmu->core.model ?: "a CPU that pmutab has no table for";
		err = list_events(pmu, i);
		if (err)
			return err;
		library.nr_cores = i + 1;
	}
	*generic_pmu() = (struct pmu){ PFM_PMU_PERF_EVENT, "perf", "the kernel's generic events" };
	*raw_pmu() = (struct pmu){ PFM_PMU_PERF_EVENT_RAW, "perf_raw", "events outside the cores" };
	return list_events(generic_pmu(), PMUTAB_GENERIC_EVENTS);
}

static void forget(void)
{
	for (int i = 0; i < library.nr_events; i++) {
		struct event *event = &library.events[i];

		for (int j = 0; j < event->nr_umasks; j++) {
			free(event->umasks[j].name);
			free(event->umasks[j].description);
		}
		free(event->umasks);
		free(event->name);
		free(event->description);
	}
	free(library.events);
	library.events = NULL;
	library.nr_events = 0;
	pmutab_catalog_close(library.catalog);
	library.catalog = NULL;
}

pfm_err_t pfm_initialize(void)
{
	struct pmutab_catalog_opts opts = {
		.size = sizeof(opts),
		.model = secure_getenv("LIBPFM_FORCE_PMU"),
	};
	int err;

	pthread_mutex_lock(&library.lock);
	if (library.catalog)
		return leave(PFM_SUCCESS);
	err = pmutab_catalog_open(&opts, &library.catalog) ?: list_pmus();
	if (!err)
		return leave(PFM_SUCCESS);
	forget();
	return leave(err == -ENOMEM ? PFM_ERR_NOMEM : PFM_ERR_NOTSUPP);
}

void pfm_terminate(void)
{
	if (enter())
		return;
	forget();
	leave(PFM_SUCCESS);
}

int pfm_get_version(void)
{
	return LIBPFM_VERSION;
}

const char *pfm_strerror(int code)
{
	static const char *const messages[] = {
		[PFM_SUCCESS] = "no error",
		[-PFM_ERR_NOTSUPP] = "this machine does not support that",
		[-PFM_ERR_INVAL] = "an argument is invalid",
		[-PFM_ERR_NOINIT] = "pfm_initialize() has not been called",
		[-PFM_ERR_NOTFOUND] = "no event has that name; see 'pmutab list'",
		[-PFM_ERR_FEATCOMB] = "several PMUs have the event; name one, as in PMU::EVENT",
		[-PFM_ERR_UMASK] = "the event needs a unit mask",
		[-PFM_ERR_NOMEM] = "out of memory",
		[-PFM_ERR_ATTR] = "the event has no such unit mask or modifier",
		[-PFM_ERR_ATTR_VAL] = "a modifier has an invalid value",
		[-PFM_ERR_ATTR_SET] = "a modifier has two values",
		[-PFM_ERR_TOOMANY] = "the name has too many parts",
		[-PFM_ERR_TOOSMALL] = "the array is too small",
	};

	return code <= 0 && code >= PFM_ERR_TOOSMALL ? messages[-code] : "unknown error code";
}
