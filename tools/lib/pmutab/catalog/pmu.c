// SPDX-License-Identifier: LGPL-2.1-only
#include <fnmatch.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/sysroot.h"
#include "base/text.h"
#include "catalog/pmu.h"

/* A file of format/: the bits of one config word that take the term's value, lowest first. */
struct pt_term {
	const char *name;
	int word; /* -1 until the file is read */
	uint64_t bits;
};

/* Leaves @pmu->cpus alone if the file is missing. */
static int load_cpus(struct pt_pmu *pmu, const char *file)
{
	struct pt_cpulist *cpus = pt_alloc(pmu->arena, 1, sizeof(*cpus));
	char path[PATH_MAX];
	int err;

	if (!cpus)
		return -ENOMEM;
	snprintf(path, sizeof(path), PT_PMU_DIR "/%s/%s", pmu->name, file);
	err = pt_cpulist_read(pmu->arena, pmu->root, path, cpus);
	if (!err)
		pmu->cpus = cpus;
	return err == -ENOENT ? 0 : err;
}

int pt_pmu_load(struct pt_arena *arena, const char *root, const char *name, struct pt_pmu *pmu)
{
	int64_t type;
	int err;

	*pmu = (struct pt_pmu){
		.name = name,
		.root = root,
		.arena = arena,
		.nr_terms = -1,
		.nr_event_names = -1,
	};
	err = pt_sys_read_int(root, &type, PT_PMU_DIR "/%s/type", name);
	/* It may be unregistering, and that must not cost the user the other PMUs. */
	if (err == -ENOENT || err == -ENOTDIR || err == -ENODEV || err == -EACCES ||
	    err == -EINVAL) {
		pmu->type = PERF_TYPE_MAX;
		pmu->nr_terms = 0;
		pmu->nr_event_names = 0;
		pmu->problem =
			err == -EACCES || err == -EINVAL ?
				pt_strdup(arena, pmutab_error()) :
				pt_sprintf(arena, "the PMU %s has no type file in sysfs", name);
		return pmu->problem ? 0 : -ENOMEM;
	}
	err = err ?: load_cpus(pmu, "cpus");
	if (err)
		return err;
	pmu->type = (uint32_t)type;
	pmu->core = pmu->cpus || !strcmp(name, "cpu");
	if (pmu->core)
		return 0;
	err = load_cpus(pmu, "cpumask");
	if (pmu->cpus && !pmu->cpus->nr)
		pmu->cpus = NULL;
	pmu->system_wide = pmu->cpus;
	return err;
}

static int load_term_names(struct pt_pmu *pmu)
{
	const char **names;
	int nr;

	if (pmu->nr_terms >= 0)
		return 0;
	nr = pt_sys_list(pmu->root, pmu->arena, &names, PT_PMU_DIR "/%s/format", pmu->name);
	if (nr == -ENOENT)
		nr = 0;
	if (nr < 0)
		return nr;
	pmu->terms = pt_alloc(pmu->arena, nr, sizeof(*pmu->terms));
	if (!pmu->terms)
		return -ENOMEM;
	for (int i = 0; i < nr; i++)
		pmu->terms[i] = (struct pt_term){ .name = names[i], .word = -1 };
	pmu->nr_terms = nr;
	return 0;
}

/* "config1:0-7,32-35"; the bits are spelt as CPU lists are. */
static bool parse_format(struct pt_arena *arena, const char *text, struct pt_term *term)
{
	struct pt_cpulist bits;
	int word = 0;

	if (!pt_starts_with(text, "config"))
		return false;
	text += strlen("config");
	if (*text >= '1' && *text < '0' + PT_NR_CONFIGS)
		word = *text++ - '0';
	if (*text != ':' || pt_cpulist_parse(arena, text + 1, &bits) || !bits.nr ||
	    bits.cpus[bits.nr - 1] > 63)
		return false;
	for (int i = 0; i < bits.nr; i++)
		term->bits |= UINT64_C(1) << bits.cpus[i];
	term->word = word;
	return true;
}

static int load_term(struct pt_pmu *pmu, struct pt_term *term)
{
	char text[256];
	int ret;

	if (term->word >= 0)
		return 0;
	ret = pt_sys_read(pmu->root, text, sizeof(text), PT_PMU_DIR "/%s/format/%s", pmu->name,
			  term->name);
	if (ret < 0)
		return ret;
	if (!parse_format(pmu->arena, text, term))
		return pt_fail(-EINVAL, "%s/format/%s holds '%s', which is not a format", pmu->name,
			       term->name, text);
	return 0;
}

static struct pt_term *find_term(struct pt_pmu *pmu, const char *name)
{
	if (load_term_names(pmu))
		return NULL;
	for (int i = 0; i < pmu->nr_terms; i++)
		if (!pt_casecmp(pmu->terms[i].name, name))
			return &pmu->terms[i];
	return NULL;
}

bool pt_pmu_has_term(struct pt_pmu *pmu, const char *term)
{
	return find_term(pmu, term);
}

int pt_pmu_set_term(struct pt_pmu *pmu, const char *term, uint64_t value, uint64_t *config)
{
	struct pt_term *field = find_term(pmu, term);
	uint64_t placed = 0, rest = value;
	int err;

	if (!field)
		return pt_fail(-ENOENT, "the %s PMU has no '%s' term in its format/", pmu->name,
			       term);
	err = load_term(pmu, field);
	if (err)
		return err;
	for (uint64_t bits = field->bits; bits; bits &= bits - 1, rest >>= 1)
		if (rest & 1)
			placed |= bits & -bits;
	if (rest)
		return pt_fail(-ERANGE, "%s=%#llx is out of range: the %s PMU takes at most %#llx",
			       term, (unsigned long long)value, pmu->name,
			       ~0ULL >> (64 - __builtin_popcountll(field->bits)));
	config[field->word] = (config[field->word] & ~field->bits) | placed;
	return 0;
}

uint64_t pt_pmu_known_bits(struct pt_pmu *pmu, int word)
{
	uint64_t bits = 0;

	if (load_term_names(pmu))
		return 0;
	for (int i = 0; i < pmu->nr_terms; i++)
		if (!load_term(pmu, &pmu->terms[i]) && pmu->terms[i].word == word)
			bits |= pmu->terms[i].bits;
	return bits;
}

static bool is_metadata(const char *file)
{
	const char *suffix = strrchr(file, '.');

	return suffix && (!strcmp(suffix, ".scale") || !strcmp(suffix, ".unit") ||
			  !strcmp(suffix, ".per-pkg") || !strcmp(suffix, ".snapshot"));
}

int pt_pmu_event_names(struct pt_pmu *pmu, const char *const **names)
{
	if (pmu->nr_event_names < 0) {
		int nr = pt_sys_list(pmu->root, pmu->arena, &pmu->event_names,
				     PT_PMU_DIR "/%s/events", pmu->name);

		if (nr < 0 && nr != -ENOENT)
			return nr;
		pmu->nr_event_names = 0;
		for (int i = 0; i < nr; i++) {
			if (is_metadata(pmu->event_names[i]))
				pmu->has_metadata = true;
			else
				pmu->event_names[pmu->nr_event_names++] = pmu->event_names[i];
		}
	}
	*names = pmu->event_names;
	return pmu->nr_event_names;
}

static int compare_name(const void *name, const void *item)
{
	return pt_casecmp(name, *(const char *const *)item);
}

static int read_event_file(struct pt_pmu *pmu, const char *name, const char *suffix, char *text)
{
	return pt_sys_read(pmu->root, text, PT_ATTR_MAX, PT_PMU_DIR "/%s/events/%s%s", pmu->name,
			   name, suffix);
}

static int read_metadata(struct pt_pmu *pmu, struct pt_alias *alias)
{
	char text[PT_ATTR_MAX];

	if (read_event_file(pmu, alias->name, ".scale", text) >= 0 &&
	    !pt_parse_double(text, &alias->scale))
		return pt_fail(-EINVAL, "%s/events/%s.scale holds '%s', which is not a number",
			       pmu->name, alias->name, text);
	if (read_event_file(pmu, alias->name, ".unit", text) >= 0) {
		alias->unit = pt_strdup(pmu->arena, text);
		if (!alias->unit)
			return -ENOMEM;
	}
	alias->per_pkg = read_event_file(pmu, alias->name, ".per-pkg", text) >= 0;
	alias->snapshot = read_event_file(pmu, alias->name, ".snapshot", text) >= 0;
	return 0;
}

static const char *const *find_event(const struct pt_pmu *pmu, const char *name)
{
	if (pmu->nr_event_names <= 0)
		return NULL;
	return bsearch(name, pmu->event_names, pmu->nr_event_names, sizeof(*pmu->event_names),
		       compare_name);
}

bool pt_pmu_has_event(struct pt_pmu *pmu, const char *name)
{
	const char *const *names;

	return pt_pmu_event_names(pmu, &names) > 0 && find_event(pmu, name);
}

int pt_pmu_alias(struct pt_pmu *pmu, const char *name, struct pt_alias *alias)
{
	const char *const *names, *const *found;
	int ret = pt_pmu_event_names(pmu, &names);
	char text[PT_ATTR_MAX];

	if (ret < 0)
		return ret;
	found = find_event(pmu, name);
	if (!found)
		return -ENOENT;
	ret = read_event_file(pmu, *found, "", text);
	/* The module was unloaded under us. */
	if (ret == -ENODEV)
		ret = -ENOENT;
	if (ret < 0)
		return ret;
	*alias = (struct pt_alias){ *found, pt_strdup(pmu->arena, text), .scale = 1 };
	if (!alias->terms)
		return -ENOMEM;
	return pmu->has_metadata ? read_metadata(pmu, alias) : 0;
}

/* Instances are numbered in decimal or, on Arm, by their address in hex. */
static bool is_instance_of(const char *pmu, const char *name)
{
	size_t len = strlen(name);

	if (strpbrk(name, "*?["))
		return !fnmatch(name, pmu, FNM_CASEFOLD);
	if (pt_ncasecmp(pmu, name, len))
		return false;
	pmu += len;
	if (*pmu == '_' && pmu[1])
		return !pmu[1 +
			    strspn(pmu + 1, strlen(pmu) > 3 ? "0123456789abcdef_" : "0123456789")];
	return !pmu[strspn(pmu, "0123456789")] && !(*pmu && len && strchr("0123456789", pmu[-1]));
}

bool pt_pmu_matches(const struct pt_pmu *pmu, const char *name)
{
	const size_t prefix = strlen("uncore_");

	if (!strncmp(pmu->name, "uncore_", prefix) && is_instance_of(pmu->name + prefix, name))
		return true;
	return is_instance_of(pmu->name, name);
}
