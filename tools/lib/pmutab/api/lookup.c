// SPDX-License-Identifier: LGPL-2.1-only
/* The public view of one event name. */
#include <stdlib.h>

#include "base/strbuf.h"
#include "catalog/event.h"
#include "plan/plan.h"

struct lookup {
	struct pt_arena arena;
	struct pt_events events;
};

static void lookup_free(struct lookup *lookup)
{
	free(lookup->events.items);
	pt_arena_free(&lookup->arena);
}

/* Gives the number of encodings. */
static int resolve(struct lookup *lookup, struct pmutab_catalog *catalog, const char *name,
		   int index)
{
	const struct pt_event *event;
	int err;

	if (!catalog || !name)
		return pt_fail(-EINVAL, "a lookup needs a catalog and a name");
	err = pt_events_parse(catalog, &lookup->arena, name, &lookup->events);
	if (err)
		return err;
	if (lookup->events.nr != 1)
		return pt_fail(-EINVAL, "'%s' names %d events, not one", name, lookup->events.nr);
	event = lookup->events.items;
	if (!event->nr_encodings || event->encodings->type == PT_TYPE_TOOL)
		return pt_fail(-EINVAL, "%s is computed, so it has no encoding; open a set", name);
	if (index < 0 || index >= event->nr_encodings)
		return pt_fail(-ERANGE, "%s has no encoding %d, only %d", name, index,
			       event->nr_encodings);
	return event->nr_encodings;
}

/* Fills the caller's struct, which may be older or newer than ours. */
static void copy_out(void *theirs, size_t their_size, const void *ours, size_t our_size)
{
	memset(theirs, 0, their_size);
	memcpy(theirs, ours, their_size < our_size ? their_size : our_size);
}

int pt_event_describe(const struct pt_event *found, const struct pt_encoding *encoding,
		      struct pmutab_event *event)
{
	struct pmutab_event ours = {
		.size = event->size,
		.type = encoding->type,
		.config = encoding->config[0],
		.config1 = encoding->config[1],
		.config2 = encoding->config[2],
		.config3 = encoding->config[3],
		.scale = found->scale,
	};

	if (event->size < sizeof(event->size))
		return pt_fail(-EINVAL, "the event's size field is not set");
	snprintf(ours.pmu, sizeof(ours.pmu), "%s", encoding->pmu_name);
	snprintf(ours.unit, sizeof(ours.unit), "%s", found->unit);
	copy_out(event, ours.size, &ours, sizeof(ours));
	return 0;
}

int pmutab_lookup(struct pmutab_catalog *catalog, const char *name, int index,
		  struct pmutab_event *event)
{
	struct lookup lookup = {};
	int nr;

	if (!event)
		return pt_fail(-EINVAL, "a lookup needs an event to fill in");
	nr = resolve(&lookup, catalog, name, index);
	if (nr > 0) {
		const struct pt_event *found = lookup.events.items;
		const struct pt_encoding *encoding = &found->encodings[index];

		/* Only the PMU's format says where a term goes, so the encoding may lack one. */
		if (encoding->unsupported && strchr(name, '/'))
			nr = pt_fail(-EOPNOTSUPP, "%s: %s", name, encoding->unsupported);
		else
			nr = pt_event_describe(found, encoding, event) ?: nr;
	}
	lookup_free(&lookup);
	return nr;
}

static int encode(const struct pt_event *event, const struct pt_encoding *encoding,
		  struct perf_event_attr *attr, size_t attr_size)
{
	union pt_attr ours;

	if (encoding->unsupported)
		return pt_fail(-EOPNOTSUPP, "%s: %s", event->name, encoding->unsupported);
	pt_event_attr(event, encoding, &ours);
	for (size_t i = attr_size; i < sizeof(ours); i++)
		if (((const char *)&ours)[i])
			return pt_fail(-E2BIG, "%s needs a newer struct perf_event_attr",
				       event->name);
	ours.attr.size = attr_size;
	copy_out(attr, attr_size, &ours, sizeof(ours));
	return 0;
}

int pmutab_encode(struct pmutab_catalog *catalog, const char *name, int index,
		  struct perf_event_attr *attr, size_t attr_size)
{
	struct lookup lookup = {};
	int nr;

	if (!attr || attr_size < PERF_ATTR_SIZE_VER0)
		return pt_fail(-EINVAL, "%zu bytes are too few for a perf_event_attr", attr_size);
	nr = resolve(&lookup, catalog, name, index);
	if (nr > 0) {
		const struct pt_event *event = lookup.events.items;

		nr = encode(event, &event->encodings[index], attr, attr_size) ?: nr;
	}
	lookup_free(&lookup);
	return nr;
}

int pmutab_plan_attr(const struct pmutab_plan *plan, int number, int index,
		     struct perf_event_attr *attr, size_t attr_size)
{
	const struct pt_event *event;

	if (!attr || attr_size < PERF_ATTR_SIZE_VER0)
		return pt_fail(-EINVAL, "%zu bytes are too few for a perf_event_attr", attr_size);
	if (number < 0 || number >= plan->nr_evsels || index < 0 ||
	    index >= plan->evsels[number].event.nr_encodings)
		return pt_fail(-ERANGE, "the plan has no PMU %d for event %d", index, number);
	event = &plan->evsels[number].event;
	return encode(event, &event->encodings[index], attr, attr_size);
}
