// SPDX-License-Identifier: LGPL-2.1-only
/* A walk over a catalog's events: generic ones, then each core PMU's, then the other PMUs'. */
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "catalog/patterns.h"
#include "catalog/resolve.h"
#include "catalog/uncore.h"
#include "plan/prober.h"

struct walk {
	struct pmutab_catalog *catalog;
	struct pmutab_search search;
	struct pt_patterns patterns;
	struct pt_arena arena;
	const struct pt_core *cores;
	struct pt_pmu *pmus;
	int nr_cores, nr_pmus, nr_found;
	const struct pt_imported *imported; /* or NULL */
	struct pt_prober prober;
};

struct item {
	struct pmutab_name name; /* first, for pmutab_name_opens() */
	const struct pt_encoding *encoding; /* NULL if the code is not known */
	const char *failure;
	struct walk *walk;
};

int pmutab_name_opens(const struct pmutab_name *name, const char **reason)
{
	const struct item *item = (const struct item *)name;
	const struct pt_encoding *encoding = item->encoding;

	*reason = item->failure ?: encoding ? encoding->unsupported : NULL;
	if (*reason)
		return 0;
	/* Tracepoints are slow to close. */
	if (!encoding || item->walk->catalog->root || encoding->type == PERF_TYPE_TRACEPOINT)
		return -ENODATA;
	*reason = pt_probe(&item->walk->prober, NULL, encoding);
	return !*reason;
}

static int yield(struct walk *walk, struct item *item)
{
	item->walk = walk;
	item->name.size = sizeof(item->name);
	item->name.has_code = !!item->encoding;
	if (item->encoding) {
		item->name.config = item->encoding->config[0];
		item->name.config1 = item->encoding->config[1];
	}
	walk->nr_found++;
	return walk->search.found(&item->name, walk->search.data);
}

static void note(const struct walk *walk, const char *text)
{
	if (walk->search.note && text)
		walk->search.note(text, walk->search.data);
}

static bool wanted(const struct walk *walk, const char *pmu, const char *name)
{
	return pt_patterns_want_name(&walk->patterns, name) &&
	       pt_patterns_want_pmu(&walk->patterns, pmu);
}

static int yield_encodings(struct walk *walk, const struct pt_event *event, const char *source)
{
	const struct pt_encoding *encoding;
	int ret = 0;

	pt_for_each(encoding, event->encodings, event->nr_encodings) {
		struct item item = { { .name = event->name, encoding->pmu_name, .source = source },
				     encoding };

		if (!ret && pt_patterns_want_pmu(&walk->patterns, encoding->pmu_name))
			ret = yield(walk, &item);
	}
	return ret;
}

static int walk_generic_events(struct walk *walk)
{
	struct pt_resolver resolver = { walk->catalog, &walk->arena };
	struct pt_generic generic;
	int ret = 0;

	for (int i = 0; !ret && pt_generic_at(i, &generic); i++) {
		struct pt_event event = { .name = generic.name };

		if (pt_patterns_want_generic(&walk->patterns, generic.name))
			ret = pt_resolve(&resolver, generic.name, NULL, &event) ?:
				      yield_encodings(walk, &event, "generic");
	}
	return ret;
}

static const char *or_null(const char *text)
{
	return *text ? text : NULL;
}

/* @core is NULL for an uncore event. */
static void describe(const struct walk *walk, const struct pt_core *core, struct pmutab_name *name)
{
	const char *pmu = core && core->table ? pt_table_pmu(core->table) : NULL;
	int index = walk->imported ? pt_imported_find(walk->imported, name->name) : -1;
	struct pt_imported_event about;

	while (index >= 0 && pt_imported_event(walk->imported, index++, &about) &&
	       !pt_casecmp(about.name, name->name)) {
		if (about.core == !!core && (!*about.pmu || !pmu || !strcmp(about.pmu, pmu))) {
			name->topic = or_null(about.topic);
			name->description = or_null(about.description);
			name->details = or_null(about.details);
			return;
		}
	}
}

/* A sysfs file that cannot be read is a fault of that event, not of the walk. */
static int look_up(struct walk *walk, const struct pt_core *core, struct pt_pmu *pmu,
		   struct item *item, struct pt_encoding *encoding)
{
	struct pt_event event = { 0 };
	int err;

	if (walk->search.flags & PMUTAB_SEARCH_NAMES_ONLY)
		return 0;
	err = pt_event_lookup(walk->catalog, &walk->arena, core, pmu, item->name.name, encoding,
			      &event);
	if (err == -ENOMEM)
		return err;
	if (err)
		item->failure = err == -ENOENT ? "its file has gone from sysfs" : pmutab_error();
	else if (encoding->unsupported && (encoding->source == PT_SOURCE_SYSFS || !core))
		item->failure = encoding->unsupported; /* so its code is incomplete */
	else
		item->encoding = encoding;
	return 0;
}

/* @row is the table's, or NULL. */
static int visit_core_event(struct walk *walk, const struct pt_core *core, const char *name,
			    bool in_sysfs, const struct pt_table_event *row)
{
	struct item item = { { .name = name, core->name, .source = in_sysfs ? "sysfs" : "table" } };
	bool named = pt_patterns_want_name(&walk->patterns, name);
	struct pt_encoding encoding;
	int err;

	if (!named && !pt_patterns_want_code(&walk->patterns, core, NULL))
		return 0;
	err = look_up(walk, core, NULL, &item, &encoding);
	if (err || (!named && !(item.encoding &&
				pt_patterns_want_code(&walk->patterns, core, encoding.config))))
		return err;
	if (row && item.encoding && row->config == encoding.config[0] &&
	    row->config1 == encoding.config[1])
		item.name.model = pt_model_name(core->model);
	describe(walk, core, &item.name);
	return yield(walk, &item);
}

/* The names in sysfs and in the table are both sorted, so they merge as they go. */
static int walk_core_events(struct walk *walk, const struct pt_core *core)
{
	const char *const *files = NULL;
	int nr_files = core->pmu ? pt_pmu_event_names(core->pmu, &files) : 0;
	int nr_rows = core->table ? pt_table_size(core->table) : 0;
	int ret = nr_files < 0 ? nr_files : 0;

	for (int file = 0, next = 0; !ret && (file < nr_files || next < nr_rows);) {
		struct pt_table_event row;
		int order = -1;

		if (next < nr_rows) {
			pt_table_get(core->table, next, &row);
			order = file < nr_files ? pt_casecmp(files[file], row.name) : 1;
		}
		if (order < 0)
			ret = visit_core_event(walk, core, files[file], true, NULL);
		else
			ret = visit_core_event(walk, core, row.name, !order, &row);
		file += order <= 0;
		next += order >= 0;
	}
	return ret;
}

/* Each kind of core in a big.LITTLE machine is a model of its own, with its own descriptions. */
static int walk_core(struct walk *walk, const struct pt_core *core)
{
	const struct pt_imported *first_cores = walk->imported;
	struct pt_imported *own = NULL;
	int ret;

	if (!pt_patterns_want_pmu(&walk->patterns, core->name))
		return 0;
	if (core->model != walk->cores->model) {
		if (core->model && pt_imported_open(pt_model_name(core->model), &own))
			own = NULL;
		walk->imported = own;
	}
	ret = walk_core_events(walk, core);
	walk->imported = first_cores;
	pt_imported_close(own);
	return ret;
}

/* Someone who asks for a hybrid model by name wants all of it, whatever PMUs are here. */
static int walk_unused_tables(struct walk *walk)
{
	const struct pt_model *model = walk->catalog->forced_model;
	int ret = 0;

	for (int i = 0; !ret && model && pt_model_table(model, i); i++) {
		struct pt_core core = { .model = model, .table = pt_model_table(model, i) };
		bool used = false;

		for (int j = 0; j < walk->nr_cores; j++)
			used |= walk->cores[j].table == core.table;
		core.name = pt_table_pmu(core.table);
		if (!used)
			ret = walk_core(walk, &core);
	}
	return ret;
}

/* @event is the list's, or NULL for a file that only the driver knows. @pmu may be NULL. */
static int visit_uncore_event(struct walk *walk, struct pt_pmu *pmu, struct item item,
			      const struct pt_uncore_event *event)
{
	struct pt_encoding encoding;
	int err = pmu ? look_up(walk, NULL, pmu, &item, &encoding) : 0;

	if (err)
		return err;
	if (!pmu)
		item.failure = "this machine has no such PMU";
	if (event) {
		item.name.model = walk->cores->model ? pt_model_name(walk->cores->model) : NULL;
		item.name.terms = event->terms;
	}
	describe(walk, NULL, &item.name);
	return yield(walk, &item);
}

/* The length of "uncore_imc" in "uncore_imc_3". */
static size_t family_length(const char *pmu)
{
	const char *tail = strrchr(pmu, '_');

	return tail && tail[1] && !tail[1 + strspn(tail + 1, "0123456789")] ? (size_t)(tail - pmu) :
									      strlen(pmu);
}

static bool is_sibling(const struct walk *walk, int first, int second)
{
	size_t len;

	if (first < 0 || second >= walk->nr_pmus)
		return false;
	len = family_length(walk->pmus[first].name);
	return len == family_length(walk->pmus[second].name) &&
	       !strncmp(walk->pmus[first].name, walk->pmus[second].name, len);
}

/* The instances of a PMU have the same events, which come once, under the family's name. */
static int walk_other_pmu(struct walk *walk, int index)
{
	struct pt_pmu *pmu = &walk->pmus[index];
	bool follows = is_sibling(walk, index - 1, index);
	const char *label = pmu->name;
	const char *const *files;
	int nr_files, ret = 0;

	if (follows || is_sibling(walk, index, index + 1))
		label = pt_strndup(&walk->arena, label, family_length(label));
	if (!label)
		return -ENOMEM;
	if (!pt_patterns_want_pmu(&walk->patterns, label))
		return 0;
	nr_files = pt_pmu_event_names(pmu, &files);
	for (int i = 0; !ret && i < nr_files; i++) {
		struct item item = { { .name = files[i], label, .source = "sysfs" } };
		struct pt_uncore_event event;
		bool listed;

		if (!pt_patterns_want_name(&walk->patterns, files[i]) ||
		    (follows && pt_pmu_has_event(pmu - 1, files[i])))
			continue;
		listed = pt_uncore_find(walk->catalog, pmu, files[i], &event);
		ret = visit_uncore_event(walk, pmu, item, listed ? &event : NULL);
	}
	return nr_files < 0 ? nr_files : ret;
}

static int visit_listed_event(void *context, const struct pt_uncore_event *event,
			      struct pt_pmu *pmu)
{
	struct item item = { { .name = event->name,
			       event->family,
			       .source = event->imported ? "imported" : "table" } };
	struct walk *walk = context;

	if ((!pmu && !(walk->search.flags & PMUTAB_SEARCH_ABSENT_PMUS)) ||
	    !wanted(walk, event->family, event->name) ||
	    (pmu && pt_pmu_has_event(pmu, event->name)))
		return 0;
	return visit_uncore_event(walk, pmu, item, event);
}

static int walk_uncore_events(struct walk *walk)
{
	int ret = 0;

	walk->nr_pmus = pt_catalog_pmus(walk->catalog, &walk->pmus);
	if (walk->nr_pmus < 0)
		return walk->nr_pmus;
	for (int i = 0; !ret && i < walk->nr_pmus; i++) {
		if (walk->pmus[i].problem)
			note(walk, pt_sprintf(&walk->arena, "%s, and is left out",
					      walk->pmus[i].problem));
		else if (!walk->pmus[i].core)
			ret = walk_other_pmu(walk, i);
	}
	return ret ?: pt_uncore_for_each(walk->catalog, visit_listed_event, walk);
}

struct tracepoint_walk {
	struct walk *walk;
	int ret;
};

static int visit_tracepoint(void *context, const char *system, const char *name, uint64_t id)
{
	const struct pt_encoding encoding = { .type = PERF_TYPE_TRACEPOINT, .config = { id } };
	struct tracepoint_walk *state = context;
	char full_name[2 * FILENAME_MAX];
	struct item item = { { .name = full_name, "tracepoint", .source = "sysfs" }, &encoding };

	snprintf(full_name, sizeof(full_name), "%s:%s", system, name);
	if (!state->ret && wanted(state->walk, "tracepoint", full_name))
		state->ret = yield(state->walk, &item);
	return 0;
}

/* Most users may not read tracefs, which is no reason to lose the other events. */
static int walk_tracepoints(struct walk *walk)
{
	struct tracepoint_walk state = { walk };
	int err = 0;

	if (pt_patterns_want_tracepoints(&walk->patterns))
		err = pt_tracepoints_find(walk->catalog->root, "*", "*", visit_tracepoint, &state);
	if (err && err != -ENOMEM)
		note(walk, pmutab_error());
	return err == -ENOMEM ? err : state.ret;
}

/* A name that is understood but not listed comes itself, if no listed name has its code. */
static int walk_unlisted_names(struct walk *walk)
{
	const struct pt_events *spelt = &walk->patterns.spelt;
	int ret = 0;

	for (int i = 0; !ret && i < spelt->nr; i++)
		if (spelt->items[i].nr_encodings && spelt->items[i].encodings->core &&
		    spelt->items[i].encodings->source == PT_SOURCE_TABLE)
			ret = yield_encodings(walk, &spelt->items[i], "table");
	return ret;
}

static void open_imported(struct walk *walk)
{
	int err = pt_catalog_imported(walk->catalog, &walk->imported);

	if (err)
		walk->imported = NULL;
	if (err && (err != -ENOENT || walk->search.flags & PMUTAB_SEARCH_NEEDS_DESCRIPTIONS))
		note(walk,
		     pt_sprintf(&walk->arena, "events have no descriptions: %s", pmutab_error()));
}

static int walk_all(struct walk *walk)
{
	int ret = walk_generic_events(walk);
	bool one_core = false;

	for (int i = 0; !ret && i < walk->nr_cores; i++) {
		one_core |= !strcmp(walk->search.pmu ?: "", walk->cores[i].name);
		ret = walk_core(walk, &walk->cores[i]);
	}
	/* A server has hundreds of other PMUs, which are slow to read. */
	if (!one_core) {
		ret = ret ?: walk_unused_tables(walk);
		ret = ret ?: walk_uncore_events(walk);
		ret = ret ?: walk_tracepoints(walk);
	}
	return ret || walk->nr_found ? ret : walk_unlisted_names(walk);
}

int pmutab_search_events(struct pmutab_catalog *catalog, const struct pmutab_search *search)
{
	struct walk walk = { catalog };
	int ret = pt_copy_opts(&walk.search, sizeof(walk.search), search);

	if (ret)
		return ret;
	if (!catalog || !walk.search.found)
		return pt_fail(-EINVAL, "a search needs a catalog and a function to call");
	walk.nr_cores = pt_catalog_cores(catalog, &walk.cores);
	if (walk.nr_cores < 0)
		return walk.nr_cores;
	open_imported(&walk);
	pt_patterns_init(&walk.patterns, &walk.search, catalog, &walk.arena);
	ret = walk_all(&walk);
	pt_prober_close(&walk.prober);
	free(walk.patterns.spelt.items);
	pt_arena_free(&walk.arena);
	return ret;
}
