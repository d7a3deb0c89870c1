// SPDX-License-Identifier: GPL-2.0-only
/* pmutab list: the events. */
#include "list.h"

static int add_event(const struct pmutab_name *event, void *data)
{
	struct pt_cell cells[LIST_NR_COLUMNS] = {
		[LIST_KIND] = pt_text("event"),
		[LIST_NAME] = pt_text(event->name),
		[LIST_PMU] = pt_text(event->pmu),
		[LIST_MODEL] = pt_text(event->model),
		[LIST_CONFIG] = event->has_code ? pt_hex(event->config) : pt_null(),
		[LIST_CONFIG1] = event->has_code ? pt_hex(event->config1) : pt_null(),
		[LIST_SOURCE] = pt_text(event->source),
		[LIST_TERMS] = pt_text(event->terms),
		[LIST_TOPIC] = pt_text(event->topic),
		[LIST_DESCRIPTION] = pt_text(event->description),
		[LIST_DETAILS] = pt_text(event->details),
	};
	struct list *list = data;
	const char *reason = NULL;
	int opens;

	if (!list_finds(list, cells))
		return 0;
	if (list->options.format == PT_FORMAT_TEXT && event->has_code && !event->config1)
		cells[LIST_CONFIG1].type = PT_CELL_ABSENT;
	opens = list->names_only ? -ENODATA : pmutab_name_opens(event, &reason);
	cells[LIST_AVAILABLE] = opens < 0 ? pt_null() : pt_bool(opens);
	cells[LIST_REASON] = pt_text(reason);
	list_add(list, cells);
	return 0;
}

static void add_note(const char *text, void *list)
{
	list_note(list, "%s", text);
}

static int note_tables(struct list *list)
{
	for (int i = 0, nr = 1; i < nr; i++) {
		struct pmutab_core core = { sizeof(core) };

		nr = pmutab_core_lookup(list->catalog, i, &core);
		if (nr < 0)
			return nr;
		if (core.note)
			list_note(list, "%s", core.note);
		if (core.nr_table_events)
			continue;
		if (core.model)
			list_note(list, "the model %s has no table for the %s PMU", core.model,
				  core.pmu);
		else
			list_note(list, "%s%s is in no table; %s",
				  core.cpuid ? "the CPU " : "this CPU",
				  core.cpuid ?: " could not be identified, so it",
				  "generic events and raw codes work, and --event-list adds names");
	}
	return 0;
}

int list_events(struct list *list)
{
	struct pmutab_search search = {
		.size = sizeof(search),
		.found = add_event,
		.note = add_note,
		.data = list,
		.patterns = (const char *const *)list->patterns,
		.nr_patterns = list->nr_patterns,
		.pmu = list->pmu_pattern,
	};

	/* A server's model has thousands of uncore events, so only one who asks gets the absent. */
	if (list->uncore || list->nr_patterns || list->search || list->pmu_pattern)
		search.flags |= PMUTAB_SEARCH_ABSENT_PMUS;
	search.flags |= list->within_names ? PMUTAB_SEARCH_WITHIN_NAMES : 0;
	search.flags |= list->names_only ? PMUTAB_SEARCH_NAMES_ONLY : 0;
	search.flags |= list->tracepoints ? PMUTAB_SEARCH_TRACEPOINTS : 0;
	search.flags |= list->verbose ? PMUTAB_SEARCH_NEEDS_DESCRIPTIONS : 0;
	return note_tables(list) ?: pmutab_search_events(list->catalog, &search);
}
