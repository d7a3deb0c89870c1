// SPDX-License-Identifier: LGPL-2.1-only
#include <stdlib.h>
#include <string.h>

#include "own.h"
#include "regions.h"

#define SWITCHED_OFF 1
#define publish(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)

static struct region_events events;
static struct region_thread *threads, **last_thread = &threads;
static per_thread struct region_thread *self;

static void at_exit(void)
{
	lock();
	if (threads)
		write_regions(&events, threads);
	unlock(0);
}

/* The parent reports what it has measured. Freeing that would only copy its pages. */
void regions_after_fork(void)
{
	threads = NULL;
	last_thread = &threads;
	self = NULL;
}

static int set_up(void)
{
	static bool done;
	static int result;

	if (!done) {
		choose_region_folder();
		result = choose_region_events(&events);
		if (!result && atexit(at_exit))
			result = PAPI_ENOMEM;
		done = true;
	}
	if (result || !events.nr)
		return result ?: SWITCHED_OFF;
	if (self)
		return PAPI_OK;
	self = calloc(1, sizeof(*self));
	if (!self)
		return PAPI_ENOMEM;
	self->last_region = &self->regions;
	*last_thread = self;
	last_thread = &self->next;
	return PAPI_OK;
}

static int start(void)
{
	int err = PAPI_library_init(PAPI_VER_CURRENT);

	if (err < 0)
		return err;
	lock();
	library.level |= PAPI_THREAD_LEVEL_INITED;
	err = unlock(set_up());
	if (err)
		return err;
	/* Regions that were open when the counters stopped can never be measured. */
	self->innermost = NULL;
	return start_own_counters(&events, events.list, events.multiplex);
}

static size_t size_of_values(void)
{
	return (NR_CLOCKS + events.nr) * sizeof(long long);
}

int PAPI_hl_region_begin(const char *name)
{
	struct region *region;
	size_t len;
	int err = name ? PAPI_OK : PAPI_EINVAL;

	if (unlikely(!err && own.user != &events))
		err = start();
	if (unlikely(err))
		return err == SWITCHED_OFF ? PAPI_OK : report(err);
	len = strlen(name) + 1;
	region = malloc(sizeof(*region) + size_of_values() + len);
	if (!region)
		return report(PAPI_ENOMEM);
	*region = (struct region){
		.parent = self->innermost,
		.last_reading = &region->readings,
		.name = memcpy((char *)region->values + size_of_values(), name, len),
		.id = self->nr_regions++,
	};
	publish(*self->last_region, region);
	self->last_region = &region->next;
	self->innermost = region;
	region->values[VALUE_TIME] = PAPI_get_real_nsec();
	region->values[VALUE_CYCLES] = PAPI_get_real_cyc();
	err = counters_read_unseen(&own.counters, region->values + NR_CLOCKS, 0);
	if (unlikely(err))
		self->innermost = region->parent;
	return report(err);
}

/* Gives what has been counted since the beginning of the innermost region, which is @name. */
static int measure(const char *name, long long *values)
{
	const struct region *region;
	int err;

	if (unlikely(own.user != &events)) {
		if (events.list && !events.nr)
			return SWITCHED_OFF;
		return explain(PAPI_EMISC, "no region has begun since the counters last stopped");
	}
	err = counters_read(&own.counters, values + NR_CLOCKS, 0);
	values[VALUE_CYCLES] = PAPI_get_real_cyc();
	values[VALUE_TIME] = PAPI_get_real_nsec();
	region = self->innermost;
	if (unlikely(!name || !region || strcmp(name, region->name)))
		return explain(PAPI_EINVAL, "that is not the name of the innermost region");
	if (unlikely(err))
		return err;
	for (int i = 0; i < NR_CLOCKS + events.nr; i++)
		if (i < NR_CLOCKS || !events.instant[i - NR_CLOCKS])
			values[i] -= region->values[i];
	return PAPI_OK;
}

int PAPI_hl_read(const char *name)
{
	struct reading *reading = calloc(1, sizeof(*reading) + size_of_values());
	int err = reading ? measure(name, reading->values) : PAPI_ENOMEM;

	if (err) {
		free(reading);
		return err == SWITCHED_OFF ? PAPI_OK : report(err);
	}
	publish(*self->innermost->last_reading, reading);
	self->innermost->last_reading = &reading->next;
	return PAPI_OK;
}

int PAPI_hl_region_end(const char *name)
{
	long long values[NR_CLOCKS + MAX_EVENTS];
	int err = measure(name, values);

	if (!err) {
		memcpy(self->innermost->values, values, size_of_values());
		publish(self->innermost->ended, true);
	}
	/* A region whose counts were lost is over too, and is left out of the file. */
	if (!err || err == PAPI_ECLOST)
		self->innermost = self->innermost->parent;
	return err == SWITCHED_OFF ? PAPI_OK : report(err);
}

int PAPI_hl_stop(void)
{
	return report(stop_own_counters(&events));
}
