// SPDX-License-Identifier: GPL-2.0-only
/* pmutab list --presets */
#include "list.h"
#include "plan/metric.h"
#include "plan/preset.h"
#include "probe.h"

/* A preset opens if all that the plan would count for it does. Another machine cannot be asked. */
static int find_availability(struct prober *prober, const char *name, struct pt_cell *cells)
{
	const struct pt_evsel *evsel;
	const char *failure = NULL;
	struct pmutab_plan plan;
	int err;

	pt_plan_init(&plan, prober->catalog);
	err = pt_plan_add_events(&plan, name);
	pt_for_each(evsel, plan.evsels, err ? 0 : plan.nr_evsels)
		failure = failure ?: probe_event(prober, &evsel->event);
	if (failure) {
		failure = pt_strdup(prober->arena, failure);
		err = failure ? 0 : -ENOMEM;
	}
	cells[LIST_AVAILABLE] = failure || !prober->catalog->root ? pt_bool(!failure) : pt_null();
	cells[LIST_REASON] = pt_text(failure);
	pt_plan_free(&plan);
	return err;
}

static int add_preset(struct list *list, struct prober *prober, const struct pt_preset *preset)
{
	struct pt_cell cells[LIST_NR_COLUMNS] = {
		[LIST_KIND] = pt_text("preset"),
		[LIST_NAME] = pt_text(preset->name),
		[LIST_SOURCE] = pt_null(),
		[LIST_AVAILABLE] = pt_bool(false),
		[LIST_APPROXIMATE] = pt_null(),
		[LIST_FORMULA] = pt_text(preset->formula),
		[LIST_REASON] = pt_text("this CPU has no events for these presets"),
		[LIST_DESCRIPTION] = pt_text(preset->description),
		[LIST_DETAILS] = pt_text(preset->note),
		[LIST_UNLIKE_PAPI] = pt_text(preset->differs),
	};
	int err = 0;

	if (preset->formula && !list->names_only && list_finds(list, cells)) {
		cells[LIST_SOURCE] = pt_text(preset->generic ? "generic" : "table");
		cells[LIST_APPROXIMATE] = pt_bool(preset->note);
		err = find_availability(prober, preset->name, cells);
	}
	if (!err)
		list_add(list, cells);
	return err;
}

int list_presets(struct list *list)
{
	struct prober prober = { .catalog = list->catalog, .arena = &list->arena };
	struct pt_preset preset;
	int err = 0;

	for (int i = 0; !err && pt_preset_name(i); i++) {
		if (!list_matches(list, pt_preset_name(i)))
			continue;
		err = pt_preset_find(list->catalog, &list->arena, pt_preset_name(i), &preset);
		err = err ?: add_preset(list, &prober, &preset);
	}
	prober_close(&prober);
	return err;
}
