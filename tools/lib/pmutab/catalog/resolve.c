// SPDX-License-Identifier: LGPL-2.1-only
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "catalog/resolve.h"
#include "catalog/uncore.h"

#define NSEC_TO_MSEC 1e-6

/* One place to look for a name. A core may lack its PMU, and most PMUs are no core's. */
struct site {
	const struct pt_core *core;
	struct pt_pmu *pmu;
};

struct request {
	const struct pt_resolver *resolver;
	const char *name; /* NULL if the terms say everything */
	const struct pt_terms *terms; /* the user's; never NULL */
	struct pt_event *event;
	struct pt_encoding *found; /* malloc()ed */
	int nr_found;
};

enum side {
	OFF_CORES,
	ON_CORES,
};

enum reading {
	AS_NAME,
	AS_RAW_CODE,
};

static const struct pt_terms no_terms;

static void start_encoding(const struct request *request, struct site site,
			   struct pt_encoding *encoding)
{
	*encoding = (struct pt_encoding){
		.pmu_name = site.core ? site.core->name : site.pmu->name,
		.pmu = site.pmu,
		.core = site.core,
		.type = site.pmu ? site.pmu->type : PERF_TYPE_RAW,
		.source = PT_SOURCE_TERMS,
	};
	encoding->unsupported =
		site.pmu ? site.pmu->problem : pt_catalog_why_no_pmu(request->resolver->catalog);
}

/* Turns the current error into the reason that an encoding cannot be opened. */
static int refuse(const struct request *request, struct pt_encoding *encoding)
{
	if (!encoding->unsupported)
		encoding->unsupported = pt_strdup(request->resolver->arena, pmutab_error());
	return encoding->unsupported ? 0 : -ENOMEM;
}

static bool user_gave(const struct request *request, const char *key)
{
	for (int i = 0; i < request->terms->nr; i++)
		if (!pt_casecmp(request->terms->items[i].key, key))
			return true;
	return false;
}

/* The terms of a sysfs file or an uncore event. A fault in them is not the user's error. */
static int apply_stored_terms(const struct request *request, const char *stored,
			      struct pt_encoding *encoding)
{
	char *text = pt_strdup(request->resolver->arena, stored);
	struct pt_terms terms;

	if (!text)
		return -ENOMEM;
	if (pt_terms_split(text, &terms))
		return refuse(request, encoding);
	pt_terms_take(&terms, "period");
	for (int i = 0; i < terms.nr; i++) {
		const struct pt_setting *setting = &terms.items[i];
		int err;

		if (!setting->value || strcmp(setting->value, "?") != 0)
			err = pt_setting_apply(setting, encoding->pmu, encoding->config);
		else if (user_gave(request, setting->key))
			err = 0;
		else
			err = pt_fail(-EINVAL, "it needs a value for '%s': write %s/%s,%s=N/",
				      setting->key, encoding->pmu_name, request->name,
				      setting->key);
		if (err && refuse(request, encoding))
			return -ENOMEM;
	}
	return 0;
}

static int from_sysfs(const struct request *request, const char *name, struct pt_encoding *encoding)
{
	struct pt_event *event = request->event;
	struct pt_alias alias;
	int err = encoding->pmu ? pt_pmu_alias(encoding->pmu, name, &alias) : -ENOENT;

	if (err)
		return err;
	encoding->source = PT_SOURCE_SYSFS;
	event->scale = alias.scale;
	event->unit = alias.unit ?: "";
	event->per_pkg = alias.per_pkg;
	event->snapshot = alias.snapshot;
	return apply_stored_terms(request, alias.terms, encoding);
}

static int check_table_event(const struct pt_table_event *row, struct pt_encoding *encoding)
{
	uint64_t unknown = row->config & ~pt_pmu_known_bits(encoding->pmu, 0);

	if (unknown)
		return pt_fail(-ENOENT,
			       "it needs config bits %#llx, which no term of the %s PMU has",
			       (unsigned long long)unknown, encoding->pmu_name);
	if (pt_arm_lacks_event(encoding->core, row->config))
		return pt_fail(
			-ENOENT,
			"this core does not implement it (its PMCEID bit is clear), so it would read 0");
	if (pt_arm_cannot_vouch(encoding->core, row->config))
		return pt_fail(
			-ENOENT,
			"only the pmutab module can tell whether this core implements it, and it has not published the name");
	if (!row->config1_term)
		return 0;
	return pt_pmu_set_term(encoding->pmu, row->config1_term, row->config1, encoding->config);
}

static int from_table(const struct request *request, struct pt_encoding *encoding)
{
	const struct pt_table *table = encoding->core ? encoding->core->table : NULL;
	struct pt_table_event row;
	int kind = pt_table_find_any(table, request->name, &row);

	if (kind < 0)
		return kind;
	if (kind == PT_TABLE_DROPPED)
		request->event->note = PT_DROPPED_NOTE;
	encoding->source = PT_SOURCE_TABLE;
	encoding->config[0] = row.config;
	encoding->config[1] = row.config1;
	if (encoding->core->caveat)
		request->event->note = encoding->core->caveat;
	return encoding->pmu && check_table_event(&row, encoding) ? refuse(request, encoding) : 0;
}

static int from_uncore(const struct request *request, const struct pt_uncore_event *row,
		       struct pt_encoding *encoding)
{
	struct pt_event *event = request->event;

	encoding->source = PT_SOURCE_TABLE;
	event->scale = row->scale;
	event->unit = row->unit;
	event->per_pkg = row->per_pkg;
	if (row->dropped)
		event->note = PT_DROPPED_NOTE;
	return apply_stored_terms(request, row->terms, encoding);
}

static int from_name(const struct request *request, struct pt_encoding *encoding)
{
	int err = from_sysfs(request, request->name, encoding);
	struct pt_uncore_event row;

	if (err != -ENOENT)
		return err;
	if (encoding->core)
		return from_table(request, encoding);
	if (!pt_uncore_find(request->resolver->catalog, encoding->pmu, request->name, &row))
		return -ENOENT;
	return from_uncore(request, &row, encoding);
}

int pt_event_lookup(struct pmutab_catalog *catalog, struct pt_arena *arena,
		    const struct pt_core *core, struct pt_pmu *pmu, const char *name,
		    struct pt_encoding *encoding, struct pt_event *event)
{
	struct pt_resolver resolver = { catalog, arena };
	struct request request = { &resolver, name, &no_terms, event };

	event->scale = 1;
	event->unit = "";
	start_encoding(&request, (struct site){ core, pmu ?: core->pmu }, encoding);
	return from_name(&request, encoding);
}

static int from_generic(const struct request *request, const struct pt_generic *generic,
			struct pt_encoding *encoding)
{
	const struct pt_core *cores;
	bool hybrid = encoding->pmu && pt_catalog_cores(request->resolver->catalog, &cores) > 1;
	const char *arm_name = hybrid ? pt_arm_name_of_generic(generic->name) : NULL;

	/* Before Linux 6.6, Arm's driver cannot be told which PMU a generic event is for. */
	if (!arm_name || from_sysfs(request, arm_name, encoding)) {
		encoding->type = generic->type;
		encoding->config[0] = generic->config;
		if (hybrid)
			encoding->config[0] |= (uint64_t)encoding->pmu->type << PERF_PMU_TYPE_SHIFT;
	}
	encoding->source = PT_SOURCE_GENERIC;
	return 0;
}

static int from_raw_code(const struct request *request, struct pt_encoding *encoding)
{
	const char *digits = request->name + 1;
	char *end;

	if (pt_lower(request->name[0]) != 'r' || !*digits ||
	    !strchr("0123456789abcdefABCDEF", *digits))
		return -ENOENT;
	errno = 0;
	encoding->config[0] = strtoull(digits, &end, 16);
	if (*end)
		return -ENOENT;
	return errno ? pt_fail(-ERANGE, "a raw code has at most 64 bits") : 0;
}

static int apply_user_terms(const struct request *request, struct pt_encoding *encoding)
{
	for (int i = 0; i < request->terms->nr; i++) {
		int err = pt_setting_apply(&request->terms->items[i], encoding->pmu,
					   encoding->config);

		if (err == -ENOENT)
			err = refuse(request, encoding);
		if (err)
			return err;
	}
	return 0;
}

static int keep(struct request *request, struct pt_encoding *encoding)
{
	int err = apply_user_terms(request, encoding);
	struct pt_encoding *kept = err ? NULL : pt_append(&request->found, &request->nr_found);

	if (!kept)
		return err ?: -ENOMEM;
	*kept = *encoding;
	if (kept->core && kept->source == PT_SOURCE_TERMS &&
	    pt_arm_lacks_event(kept->core, kept->config[0]))
		request->event->note = "this core does not implement this code, so it reads 0";
	return 0;
}

static bool counts_on_cores(const struct pt_generic *generic)
{
	return generic->type == PERF_TYPE_HARDWARE || generic->type == PERF_TYPE_HW_CACHE;
}

/*
 * Keeps the event on one site, if it is there. Terms adjust a PMU's own encoding, which a generic
 * event has only if sysfs names it too.
 */
static int try_site(struct request *request, struct site site, enum reading reading)
{
	struct pt_encoding encoding;
	struct pt_generic generic;
	int err = 0;

	start_encoding(request, site, &encoding);
	if (reading == AS_RAW_CODE) {
		err = from_raw_code(request, &encoding);
	} else if (site.core && request->name && pt_generic_find(request->name, &generic) &&
		   counts_on_cores(&generic)) {
		if (!request->terms->nr || !site.pmu)
			err = from_generic(request, &generic, &encoding);
		else
			err = from_sysfs(request,
					 strcmp(generic.name, "cycles") ? request->name :
									  "cpu-cycles",
					 &encoding);
	} else if (request->name) {
		err = from_name(request, &encoding);
	}
	if (err)
		return err == -ENOENT ? 0 : err;
	return keep(request, &encoding);
}

/* "cpu" stands for the core PMUs on every machine, whatever they are called. */
static bool core_matches(const struct pt_core *core, const char *pmu_name)
{
	return !pmu_name || !pt_casecmp(pmu_name, "cpu") || !pt_casecmp(pmu_name, core->name) ||
	       (core->pmu && pt_pmu_matches(core->pmu, pmu_name));
}

/* Lists the core sites or the others that @pmu_name matches; NULL matches all. */
static int find_sites(const struct pt_resolver *resolver, const char *pmu_name, enum side side,
		      struct site **sites)
{
	const struct pt_core *cores;
	struct pt_pmu *pmus;
	int nr = side == ON_CORES ? pt_catalog_cores(resolver->catalog, &cores) :
				    pt_catalog_pmus(resolver->catalog, &pmus);
	int nr_sites = 0;

	if (nr < 0)
		return nr;
	*sites = calloc(nr + 1, sizeof(**sites));
	if (!*sites)
		return pt_nomem();
	for (int i = 0; i < nr; i++) {
		if (side == ON_CORES && core_matches(&cores[i], pmu_name))
			(*sites)[nr_sites++] = (struct site){ &cores[i], cores[i].pmu };
		if (side == OFF_CORES && !pmus[i].core &&
		    (!pmu_name || pt_pmu_matches(&pmus[i], pmu_name)))
			(*sites)[nr_sites++] = (struct site){ NULL, &pmus[i] };
	}
	return nr_sites;
}

static int try_sites(struct request *request, const struct site *sites, int nr,
		     enum reading reading)
{
	int err = nr < 0 ? nr : 0;

	for (int i = 0; !err && i < nr; i++)
		err = try_site(request, sites[i], reading);
	return err;
}

static int try_everywhere(struct request *request, enum side side, enum reading reading)
{
	struct site *sites = NULL;
	int ret = request->nr_found ? 0 : find_sites(request->resolver, NULL, side, &sites);

	ret = try_sites(request, sites, ret, reading);
	free(sites);
	return ret;
}

static const char *pmu_name_of(const struct pt_generic *generic)
{
	return generic->type == PT_TYPE_TOOL ? "tool" : "software";
}

static int resolve_without_pmu(struct request *request, const struct pt_generic *generic)
{
	struct pt_encoding encoding = {
		.pmu_name = pmu_name_of(generic),
		.type = generic->type,
		.config = { generic->config },
		.source = PT_SOURCE_GENERIC,
	};

	if (generic->type == PT_TYPE_TOOL) {
		request->event->unit = generic->config == PT_TOOL_PEAK_MEMORY ? "bytes" : "ns";
	} else if (generic->config <= PERF_COUNT_SW_TASK_CLOCK) {
		request->event->unit = "msec";
		request->event->scale = NSEC_TO_MSEC;
	}
	return keep(request, &encoding);
}

/* Software and tool events are in no PMU's events/. @pmu_name may be NULL. */
static int try_without_pmu(struct request *request, const char *pmu_name)
{
	struct pt_generic generic;

	if (request->nr_found || !pt_generic_find(request->name, &generic) ||
	    counts_on_cores(&generic) || (pmu_name && pt_casecmp(pmu_name, pmu_name_of(&generic))))
		return 0;
	return resolve_without_pmu(request, &generic);
}

/* An uncore event is a known name even where its PMU is missing. */
static int try_absent_uncore(struct request *request, const char *pmu_name)
{
	struct pt_encoding encoding = { 0 };
	struct pt_uncore_event row;
	struct pt_pmu absent = { 0 };
	int err;

	if (request->nr_found || !request->name ||
	    !pt_uncore_find(request->resolver->catalog, NULL, request->name, &row))
		return 0;
	absent.name = row.family;
	if (pmu_name && !pt_pmu_matches(&absent, pmu_name))
		return 0;
	encoding.pmu_name = row.family;
	encoding.type = PERF_TYPE_MAX;
	pt_set_error("this machine has no %s PMU", row.family);
	err = refuse(request, &encoding) ?: from_uncore(request, &row, &encoding);
	return err ?: keep(request, &encoding);
}

static int resolve_name(struct request *request)
{
	/* Each step does nothing once an earlier one has found the name. */
	int err = try_without_pmu(request, NULL);

	err = err ?: try_everywhere(request, ON_CORES, AS_NAME);
	err = err ?: try_everywhere(request, ON_CORES, AS_RAW_CODE);
	err = err ?: try_everywhere(request, OFF_CORES, AS_NAME);
	return err ?: try_absent_uncore(request, NULL);
}

static bool is_flag(const struct site *site, const char *word)
{
	static const char usual_flags[][8] = { "edge", "inv", "any", "pc", "in_tx" };

	if (site && site->pmu && pt_pmu_has_term(site->pmu, word))
		return true;
	if (site && !site->core)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(usual_flags); i++)
		if (!pt_casecmp(word, usual_flags[i]))
			return true;
	return false;
}

/* Among a PMU's terms, the event's name is a bare word that is no flag, or event=NAME. */
static const char *take_name(struct pt_terms *terms, const struct site *site)
{
	for (int i = 0; i < terms->nr; i++) {
		struct pt_setting term = terms->items[i];

		if (!term.value && is_flag(site, term.key))
			continue;
		if (term.value &&
		    (pt_casecmp(term.key, "event") || strchr("0123456789+-", *term.value)))
			continue;
		memmove(&terms->items[i], &terms->items[i + 1], (--terms->nr - i) * sizeof(term));
		return term.value ?: term.key;
	}
	return NULL;
}

static int resolve_on_pmu(struct request *request, const char *pmu_name, struct pt_terms *terms)
{
	struct site *sites = NULL;
	int nr = find_sites(request->resolver, pmu_name, ON_CORES, &sites);
	int err;

	if (!nr) {
		free(sites);
		sites = NULL;
		nr = find_sites(request->resolver, pmu_name, OFF_CORES, &sites);
	}
	if (!nr) {
		/* What stands before the slash may be an event's name instead. */
		err = resolve_name(request);
		if (err || request->nr_found)
			goto out;
	}
	request->name = take_name(terms, nr > 0 ? sites : NULL);
	err = try_sites(request, sites, nr, AS_NAME);
	if (!err && !request->nr_found && request->name) {
		err = try_sites(request, sites, nr, AS_RAW_CODE);
		err = err ?: try_without_pmu(request, pmu_name);
		err = err ?: try_absent_uncore(request, pmu_name);
	}
	if (!err && !request->nr_found && !nr)
		err = pt_fail(-ENOENT, "this machine has no PMU or event named '%s'", pmu_name);
out:
	free(sites);
	return err;
}

int pt_resolve(const struct pt_resolver *resolver, const char *name, struct pt_terms *terms,
	       struct pt_event *event)
{
	struct request request = { resolver, name, terms ?: &no_terms, event };
	int err = terms ? resolve_on_pmu(&request, name, terms) : resolve_name(&request);

	if (!err && !request.found)
		err = pt_fail_unknown_event(resolver->catalog, request.name ?: name,
					    terms ? name : NULL);
	if (!err) {
		event->encodings =
			pt_alloc(resolver->arena, request.nr_found, sizeof(*request.found));
		err = event->encodings ? 0 : -ENOMEM;
	}
	if (!err && request.found) {
		memcpy(event->encodings, request.found, request.nr_found * sizeof(*request.found));
		event->nr_encodings = request.nr_found;
		event->symbol = request.terms->nr ? NULL : request.name;
	}
	free(request.found);
	return err;
}

static const char *generic_name_of(struct pt_arena *arena, uint32_t type, uint64_t config)
{
	struct pt_generic generic;

	for (int i = 0; pt_generic_at(i, &generic); i++)
		if (generic.type == type && generic.config == config && type != PT_TYPE_TOOL)
			return pt_strdup(arena, generic.name);
	return NULL;
}

static const char *pmu_of_type(struct pmutab_catalog *catalog, uint32_t type)
{
	struct pt_pmu *pmus;
	int nr = pt_catalog_pmus(catalog, &pmus);

	for (int i = 0; i < nr; i++)
		if (pmus[i].type == type && !pmus[i].problem)
			return pmus[i].name;
	return type == PERF_TYPE_RAW ? "cpu" : NULL;
}

int pt_resolve_numbers(const struct pt_resolver *resolver, uint32_t type, uint64_t config,
		       struct pt_event *event)
{
	const char *name = generic_name_of(resolver->arena, type, config);
	struct pt_terms terms = { { { "config" } }, 1 };

	if (name)
		return pt_resolve(resolver, name, NULL, event);
	name = pmu_of_type(resolver->catalog, type);
	if (!name)
		return pt_fail(-ENOENT,
			       "no PMU here has the type %u, and no generic event is %u:%#llx",
			       type, type, (unsigned long long)config);
	terms.items[0].value = pt_sprintf(resolver->arena, "%llu", (unsigned long long)config);
	return terms.items[0].value ? pt_resolve(resolver, name, &terms, event) : -ENOMEM;
}
