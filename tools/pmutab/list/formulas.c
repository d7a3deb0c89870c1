// SPDX-License-Identifier: GPL-2.0-only
/* pmutab list --presets and --metrics */
#include <pmutab/formulas.h>

#include "list.h"

struct listing {
	struct list *list;
	bool has_import;
};

/* A pattern may name a metric or one of its groups. */
static bool is_wanted(const struct list *list, const struct pmutab_formula *formula)
{
	char group[128];

	for (const char *rest = formula->groups ?: ""; *rest; rest += *rest == ';') {
		size_t len = strcspn(rest, ";");

		snprintf(group, sizeof(group), "%.*s", (int)len, rest);
		if (list_matches(list, group))
			return true;
		rest += len;
	}
	return list_matches(list, formula->name);
}

static int add_row(struct list *list, const struct pmutab_formula *formula, struct pt_cell *cells)
{
	const char *reason = "this CPU has no events for these presets";
	int opens = 0;

	cells[LIST_NAME] = pt_text(formula->name);
	cells[LIST_FORMULA] = pt_text(formula->formula);
	cells[LIST_DESCRIPTION] = pt_text(formula->description);
	cells[LIST_DETAILS] = pt_text(formula->note);
	if (!is_wanted(list, formula) || !list_finds(list, cells))
		return 0;
	if (formula->formula && !list->names_only)
		opens = pmutab_formula_opens(formula, &reason);
	if (opens < 0 && opens != -ENODATA)
		return opens;
	cells[LIST_AVAILABLE] = opens < 0 ? pt_null() : pt_bool(opens);
	cells[LIST_REASON] = pt_text(reason);
	list_add(list, cells);
	return 0;
}

static int add_preset(const struct pmutab_formula *preset, void *list)
{
	struct pt_cell cells[LIST_NR_COLUMNS] = {
		[LIST_KIND] = pt_text("preset"),
		[LIST_SOURCE] = pt_text(preset->formula ? preset->source : NULL),
		[LIST_APPROXIMATE] = preset->formula ? pt_bool(preset->note) : pt_null(),
		[LIST_UNLIKE_PAPI] = pt_text(preset->unlike_papi),
	};

	return add_row(list, preset, cells);
}

int list_presets(struct list *list)
{
	return pmutab_list_presets(list->catalog, add_preset, list);
}

static int add_metric(const struct pmutab_formula *metric, void *data)
{
	struct listing *listing = data;
	struct pt_cell cells[LIST_NR_COLUMNS] = {
		[LIST_KIND] = pt_text("metric"),
		[LIST_PMU] = pt_text(metric->pmu),
		[LIST_SOURCE] = pt_text(metric->source),
		[LIST_GROUPS] = pt_list(metric->groups),
	};

	listing->has_import |= !strcmp(metric->source, "imported");
	return add_row(listing->list, metric, cells);
}

int list_metrics(struct list *list)
{
	struct listing listing = { list };
	int err = pmutab_list_metrics(list->catalog, add_metric, &listing);

	if (!err && !listing.has_import && !list->within_names)
		list_note(list,
			  "only built-in metrics are listed; 'pmutab import' adds the vendor's");
	return err;
}
