// SPDX-License-Identifier: GPL-2.0-only
/* pmutab list: generic events, then each core PMU's, then those of the other PMUs. */
#include <fnmatch.h>
#include <stdlib.h>

#include "base/text.h"
#include "catalog/resolve.h"
#include "catalog/uncore.h"
#include "list.h"
#include "probe.h"

struct walk {
	struct list *list;
	const struct pt_core *cores;
	int nr_cores;
	struct pt_pmu *pmus;
	int nr_pmus;
	const struct pt_imported *imported; /* or NULL */
	struct pt_events spelt; /* the patterns that are events in some spelling */
	struct prober prober;
};

/* One row, before its cells are filled in. */
struct item {
	const char *name, *pmu, *model, *source;
	const struct pt_encoding *encoding; /* NULL if the code is not known */
	const char *failure;
	const char *terms; /* of an uncore event */
	const struct pt_imported_event *about; /* or NULL */
};

static bool wanted_pmu(const struct walk *walk, const char *pmu)
{
	const char *pattern = walk->list->pmu_pattern;

	return !pattern || !fnmatch(pattern, pmu, FNM_CASEFOLD) ||
	       pt_pmu_matches(&(struct pt_pmu){ .name = pmu }, pattern);
}

static bool wanted(const struct walk *walk, const char *pmu, const char *name)
{
	bool named = list_matches(walk->list, name);

	for (int i = 0; !named && i < walk->spelt.nr; i++)
		named = !pt_casecmp(walk->spelt.items[i].symbol ?: "", name);
	return named && wanted_pmu(walk, pmu);
}

/* An alias such as "cs" finds its event. Those of caches, such as "l2", are too short to tell. */
static bool wanted_generic(const struct walk *walk, const char *name)
{
	const struct pt_event *event;
	struct pt_generic spelt;

	pt_for_each(event, walk->spelt.items, walk->spelt.nr)
		if (event->symbol && pt_generic_find(event->symbol, &spelt) &&
		    !strcmp(spelt.name, name) &&
		    (spelt.type != PERF_TYPE_HW_CACHE || strcmp(event->symbol, event->name) != 0))
			return true;
	return list_matches(walk->list, name);
}

/* A raw code, terms, or a name that only another tool has: these find events by their code. */
static bool stands_for_code(const struct pt_event *event, const struct pt_encoding *encoding)
{
	struct pt_table_event row;

	if (!encoding->core || encoding->source == PT_SOURCE_GENERIC)
		return false;
	if (encoding->source == PT_SOURCE_TERMS || !event->symbol)
		return true;
	return pt_table_find_any(encoding->core->table, event->symbol, &row) > PT_TABLE_OWN;
}

/* @code is NULL to ask whether any pattern stands for a code on this core. */
static bool wanted_code(const struct walk *walk, const struct pt_core *core, const uint64_t *code)
{
	/* libpfm4 prints raw codes with the user, kernel, interrupt and enable bits set. */
	const char *arch = core->model ? pt_model_arch(core->model) : NULL;
	uint64_t ignored = arch && !strcmp(arch, "x86") ? 0x530000 : 0;
	const struct pt_encoding *encoding;
	const struct pt_event *event;

	pt_for_each(event, walk->spelt.items, walk->spelt.nr)
		pt_for_each(encoding, event->encodings, event->nr_encodings)
			if (encoding->core == core && stands_for_code(event, encoding) &&
			    (!code || (!((encoding->config[0] ^ code[0]) & ~ignored) &&
				       encoding->config[1] == code[1])))
				return true;
	return false;
}

/* Leaves the answer null for another machine, and for tracepoints, which are slow to close. */
static void find_availability(struct walk *walk, const struct item *item, struct pt_cell *cells)
{
	const struct pt_encoding *encoding = item->encoding;
	const char *failure = item->failure ?: encoding->unsupported;

	if (!failure && (walk->list->catalog->root || encoding->type == PERF_TYPE_TRACEPOINT))
		return;
	failure = failure ?: probe(&walk->prober, encoding);
	cells[LIST_AVAILABLE] = pt_bool(!failure);
	cells[LIST_REASON] = pt_text(failure);
}

static struct pt_cell text_or_null(const char *text)
{
	return pt_text(*text ? text : NULL);
}

static void add_item(struct walk *walk, const struct item *item)
{
	static const struct pt_imported_event nothing = { .topic = "",
							  .description = "",
							  .details = "" };
	const struct pt_imported_event *about = item->about ?: &nothing;
	const uint64_t *config = item->encoding ? item->encoding->config : NULL;
	struct pt_cell cells[LIST_NR_COLUMNS] = {
		[LIST_KIND] = pt_text("event"),
		[LIST_NAME] = pt_text(item->name),
		[LIST_PMU] = pt_text(item->pmu),
		[LIST_MODEL] = pt_text(item->model),
		[LIST_CONFIG] = config ? pt_hex(config[0]) : pt_null(),
		[LIST_CONFIG1] = config ? pt_hex(config[1]) : pt_null(),
		[LIST_SOURCE] = pt_text(item->source),
		[LIST_AVAILABLE] = pt_null(),
		[LIST_REASON] = pt_null(),
		[LIST_TERMS] = pt_text(item->terms),
		[LIST_TOPIC] = text_or_null(about->topic),
		[LIST_DESCRIPTION] = text_or_null(about->description),
		[LIST_DETAILS] = text_or_null(about->details),
	};

	if (!list_finds(walk->list, cells))
		return;
	if (walk->list->options.format == PT_FORMAT_TEXT && config && !config[1])
		cells[LIST_CONFIG1].type = PT_CELL_ABSENT;
	if (!walk->list->names_only && (item->encoding || item->failure))
		find_availability(walk, item, cells);
	list_add(walk->list, cells);
}

static int add_generic_events(struct walk *walk)
{
	struct pt_resolver resolver = { walk->list->catalog, &walk->list->arena };
	struct pt_generic generic;

	for (int i = 0; pt_generic_at(i, &generic); i++) {
		const struct pt_encoding *encoding;
		struct pt_event event = { 0 };
		int err;

		if (!wanted_generic(walk, generic.name))
			continue;
		err = pt_resolve(&resolver, generic.name, NULL, &event);
		if (err)
			return err;
		pt_for_each(encoding, event.encodings, event.nr_encodings)
			if (wanted_pmu(walk, encoding->pmu_name))
				add_item(walk, &(struct item){ generic.name, encoding->pmu_name,
							       NULL, "generic", encoding });
	}
	return 0;
}

/* @core is NULL for an uncore event. */
static bool find_description(const struct walk *walk, const struct pt_core *core, const char *name,
			     struct pt_imported_event *about)
{
	const char *pmu = core && core->table ? pt_table_pmu(core->table) : NULL;
	int index = walk->imported ? pt_imported_find(walk->imported, name) : -1;

	while (index >= 0 && pt_imported_event(walk->imported, index++, about) &&
	       !pt_casecmp(about->name, name))
		if (about->core == !!core && (!*about->pmu || !pmu || !strcmp(about->pmu, pmu)))
			return true;
	return false;
}

/* A sysfs file that cannot be read is a fault of that event, not of the listing. */
static int look_up(struct walk *walk, const struct pt_core *core, struct pt_pmu *pmu,
		   struct item *item, struct pt_encoding *encoding)
{
	struct list *list = walk->list;
	struct pt_event event = { 0 };
	int err;

	if (list->names_only)
		return 0;
	err = pt_event_lookup(list->catalog, &list->arena, core, pmu, item->name, encoding, &event);
	if (err == -ENOMEM)
		return err;
	if (err)
		item->failure = err == -ENOENT ? "its file has gone" : pmutab_error();
	else if (encoding->unsupported && (encoding->source == PT_SOURCE_SYSFS || !core))
		item->failure = encoding->unsupported; /* so its code is incomplete */
	else
		item->encoding = encoding;
	return 0;
}

/* @row is the table's, or NULL. */
static int add_core_event(struct walk *walk, const struct pt_core *core, const char *name,
			  bool in_sysfs, const struct pt_table_event *row)
{
	struct item item = { name, core->name, .source = in_sysfs ? "sysfs" : "table" };
	struct pt_imported_event about;
	struct pt_encoding encoding;
	bool named = wanted(walk, core->name, name);
	int err;

	if (!named && !(wanted_pmu(walk, core->name) && wanted_code(walk, core, NULL)))
		return 0;
	err = look_up(walk, core, NULL, &item, &encoding);
	if (err || (!named && !(item.encoding && wanted_code(walk, core, encoding.config))))
		return err;
	if (row && item.encoding && row->config == encoding.config[0] &&
	    row->config1 == encoding.config[1])
		item.model = pt_model_name(core->model);
	if (find_description(walk, core, name, &about))
		item.about = &about;
	add_item(walk, &item);
	return 0;
}

/* Both lists are sorted, so they merge as they go. */
static int add_core_events(struct walk *walk, const struct pt_core *core)
{
	const char *const *files = NULL;
	int nr_files = core->pmu ? pt_pmu_event_names(core->pmu, &files) : 0;
	int nr_rows = core->table ? pt_table_size(core->table) : 0;
	int err = nr_files < 0 ? nr_files : 0;

	for (int file = 0, next = 0; !err && (file < nr_files || next < nr_rows);) {
		struct pt_table_event row;
		int order = -1;

		if (next < nr_rows) {
			pt_table_get(core->table, next, &row);
			order = file < nr_files ? pt_casecmp(files[file], row.name) : 1;
		}
		if (order < 0)
			err = add_core_event(walk, core, files[file], true, NULL);
		else
			err = add_core_event(walk, core, row.name, !order, &row);
		file += order <= 0;
		next += order >= 0;
	}
	return err;
}

/* Each kind of core in a big.LITTLE machine is a model of its own. */
static int add_core(struct walk *walk, const struct pt_core *core)
{
	const struct pt_imported *first_cores = walk->imported;
	struct pt_imported *own = NULL;
	int err;

	if (core->model != walk->cores->model) {
		if (core->model && pt_imported_open(pt_model_name(core->model), &own))
			own = NULL;
		walk->imported = own;
	}
	err = add_core_events(walk, core);
	walk->imported = first_cores;
	pt_imported_close(own);
	return err;
}

/* Someone who asks for a hybrid model by name wants all of it, whatever PMUs are here. */
static int add_unused_tables(struct walk *walk)
{
	const struct pmutab_catalog_opts *asked = &walk->list->options.catalog;
	const struct pt_model *model = asked->model || asked->cpuid ? walk->cores->model : NULL;
	int err = 0;

	for (int i = 0; !err && model && pt_model_table(model, i); i++) {
		struct pt_core core = { .model = model, .table = pt_model_table(model, i) };
		bool used = false;

		for (int j = 0; j < walk->nr_cores; j++)
			used |= walk->cores[j].table == core.table;
		core.name = pt_table_pmu(core.table);
		if (!used)
			err = add_core(walk, &core);
	}
	return err;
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

/* @event is the list's, or NULL for a file that only the driver knows. */
static int add_uncore_item(struct walk *walk, struct pt_pmu *pmu, struct item item,
			   const struct pt_uncore_event *event)
{
	struct pt_imported_event about;
	struct pt_encoding encoding;
	int err = pmu ? look_up(walk, NULL, pmu, &item, &encoding) : 0;

	if (err)
		return err;
	if (!pmu)
		item.failure = "this machine has no such PMU";
	if (event) {
		item.model = walk->cores->model ? pt_model_name(walk->cores->model) : NULL;
		item.terms = event->terms;
	}
	if (find_description(walk, NULL, item.name, &about))
		item.about = &about;
	add_item(walk, &item);
	return 0;
}

/* The instances of a PMU have the same events, which are listed once under the family's name. */
static int add_other_pmu(struct walk *walk, int index)
{
	struct pt_pmu *pmu = &walk->pmus[index];
	bool follows = is_sibling(walk, index - 1, index);
	const char *label = pmu->name;
	const char *const *files;
	int nr_files = pt_pmu_event_names(pmu, &files), err = 0;

	if (nr_files <= 0)
		return nr_files;
	if (follows || is_sibling(walk, index, index + 1))
		label = pt_strndup(&walk->list->arena, label, family_length(label));
	if (!label)
		return -ENOMEM;
	for (int i = 0; !err && i < nr_files; i++) {
		struct item item = { files[i], label, .source = "sysfs" };
		struct pt_uncore_event event;
		bool listed;

		if (!wanted(walk, label, files[i]) ||
		    (follows && pt_pmu_has_event(pmu - 1, files[i])))
			continue;
		listed = pt_uncore_find(walk->list->catalog, pmu, files[i], &event);
		err = add_uncore_item(walk, pmu, item, listed ? &event : NULL);
	}
	return err;
}

/* A server's model has thousands, so those with no PMU here are shown only to one who asks. */
static int add_listed_event(void *context, const struct pt_uncore_event *event, struct pt_pmu *pmu)
{
	struct item item = { event->name, event->family,
			     .source = event->imported ? "imported" : "table" };
	struct walk *walk = context;
	const struct list *list = walk->list;
	bool asked = list->uncore || list->nr_patterns || list->search || list->pmu_pattern;

	if ((pmu ? pt_pmu_has_event(pmu, event->name) : !asked) ||
	    !wanted(walk, event->family, event->name))
		return 0;
	return add_uncore_item(walk, pmu, item, event);
}

static int add_uncore_events(struct walk *walk)
{
	int err = 0;

	walk->nr_pmus = pt_catalog_pmus(walk->list->catalog, &walk->pmus);
	if (walk->nr_pmus < 0)
		return walk->nr_pmus;
	for (int i = 0; !err && i < walk->nr_pmus; i++) {
		if (walk->pmus[i].problem)
			list_note(walk->list, "%s, and is left out", walk->pmus[i].problem);
		else if (!walk->pmus[i].core)
			err = add_other_pmu(walk, i);
	}
	return err ?: pt_uncore_for_each(walk->list->catalog, add_listed_event, walk);
}

static int add_tracepoint(void *context, const char *system, const char *name, uint64_t id)
{
	const struct pt_encoding encoding = { .type = PERF_TYPE_TRACEPOINT, .config = { id } };
	struct walk *walk = context;
	char full_name[2 * FILENAME_MAX];

	snprintf(full_name, sizeof(full_name), "%s:%s", system, name);
	if (wanted(walk, "tracepoint", full_name))
		add_item(walk, &(struct item){ full_name, "tracepoint", NULL, "sysfs", &encoding });
	return 0;
}

static bool is_spelt(const struct walk *walk, const char *pattern)
{
	const struct pt_event *event;

	pt_for_each(event, walk->spelt.items, walk->spelt.nr)
		if (!strcmp(event->name, pattern))
			return event->nr_encodings &&
			       event->encodings->type != PERF_TYPE_TRACEPOINT;
	return false;
}

static int add_tracepoints(struct walk *walk)
{
	struct list *list = walk->list;
	bool asked = list->tracepoints ||
		     (list->pmu_pattern && !pt_casecmp(list->pmu_pattern, "tracepoint"));
	int err;

	for (int i = 0; i < list->nr_patterns; i++)
		asked |= strchr(list->patterns[i], ':') && !is_spelt(walk, list->patterns[i]);
	err = asked ? pt_tracepoints_find(list->catalog->root, "*", "*", add_tracepoint, walk) : 0;
	if (err && err != -ENOMEM)
		list_note(list, "%s", pmutab_error());
	return err == -ENOMEM ? err : 0;
}

static void note_table(struct list *list, const struct pt_core *core)
{
	if (core->caveat)
		list_note(list, "%s", core->caveat);
	if (core->table)
		return;
	if (core->model)
		list_note(list, "the model %s has no table for the %s PMU",
			  pt_model_name(core->model), core->name);
	else
		list_note(list, "%s%s is in no table; %s", core->cpuid ? "the CPU " : "this CPU",
			  core->cpuid ?: " could not be identified, so it",
			  "generic events and raw codes work, and --event-list adds names");
}

static void open_imported(struct walk *walk)
{
	int err = pt_catalog_imported(walk->list->catalog, &walk->imported);

	if (err)
		walk->imported = NULL;
	if (err && (walk->list->verbose || err != -ENOENT))
		list_note(walk->list, "events have no descriptions: %s", pmutab_error());
}

/* A pattern that is no event is an ordinary one, so its error is of no interest. */
static void parse_patterns(struct walk *walk)
{
	struct list *list = walk->list;

	list->catalog->no_suggestions = true;
	for (int i = 0; !list->names_only && i < list->nr_patterns; i++)
		if (!strpbrk(list->patterns[i], "*?["))
			pt_events_parse(list->catalog, &list->arena, list->patterns[i],
					&walk->spelt);
}

/* A name that is understood but not listed is shown itself, if no listed name has its code. */
static void add_unlisted_names(struct walk *walk)
{
	const struct pt_encoding *encoding;
	const struct pt_event *event;

	pt_for_each(event, walk->spelt.items, walk->spelt.nr)
		pt_for_each(encoding, event->encodings, event->nr_encodings)
			if (encoding->source == PT_SOURCE_TABLE && encoding->core &&
			    wanted_pmu(walk, encoding->pmu_name))
				add_item(walk, &(struct item){ event->name, encoding->pmu_name,
							       NULL, "table", encoding });
}

int list_events(struct list *list)
{
	struct walk walk = { .list = list, .prober = { list->catalog, &list->arena } };
	int err;

	walk.nr_cores = pt_catalog_cores(list->catalog, &walk.cores);
	if (walk.nr_cores < 0)
		return walk.nr_cores;
	open_imported(&walk);
	parse_patterns(&walk);
	err = add_generic_events(&walk);
	for (int i = 0; !err && i < walk.nr_cores; i++) {
		note_table(list, &walk.cores[i]);
		err = add_core(&walk, &walk.cores[i]);
	}
	err = err ?: add_unused_tables(&walk);
	err = err ?: add_uncore_events(&walk);
	err = err ?: add_tracepoints(&walk);
	if (!err && !list->nr_rows)
		add_unlisted_names(&walk);
	free(walk.spelt.items);
	prober_close(&walk.prober);
	return err;
}
