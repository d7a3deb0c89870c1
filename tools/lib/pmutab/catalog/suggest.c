// SPDX-License-Identifier: LGPL-2.1-only
/* The names nearest to a misspelt one. */
#include <string.h>

#include "base/strbuf.h"
#include "base/text.h"
#include "catalog/resolve.h"
#include "catalog/uncore.h"

#define MAX_SUGGESTIONS 4
#define MAX_NAME 128
#define MIN_FRAGMENT 4

struct nearest {
	const char *wanted;
	int len, limit, nr;
	struct {
		char name[MAX_NAME];
		int distance;
	} best[MAX_SUGGESTIONS];
};

/* People mix up the separators, so those count as one letter. */
static char fold(char c)
{
	return (char)(c == '.' || c == '-' ? '_' : pt_lower(c));
}

static int least(int a, int b)
{
	return a < b ? a : b;
}

/* Levenshtein's distance, with swapped neighbours as one edit. */
static int edit_distance(const char *a, int a_len, const char *b, int b_len)
{
	int rows[3][MAX_NAME] = { 0 };

	for (int j = 0; j <= b_len; j++)
		rows[0][j] = j;
	for (int i = 1; i <= a_len; i++) {
		int *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];

		row[0] = i;
		for (int j = 1; j <= b_len; j++) {
			row[j] = least(least(row[j - 1], above[j]) + 1,
				       above[j - 1] + (fold(a[i - 1]) != fold(b[j - 1])));
			if (i > 1 && j > 1 && fold(a[i - 1]) == fold(b[j - 2]) &&
			    fold(a[i - 2]) == fold(b[j - 1]))
				row[j] = least(row[j], two_above[j - 2] + 1);
		}
	}
	return rows[a_len % 3][b_len];
}

static void consider(struct nearest *nearest, const char *name)
{
	int len = (int)strnlen(name, MAX_NAME), distance = nearest->limit + 1, place;

	if (len == MAX_NAME)
		return;
	if (len - nearest->len <= nearest->limit && nearest->len - len <= nearest->limit)
		distance = edit_distance(nearest->wanted, nearest->len, name, len);
	if (distance > nearest->limit &&
	    (nearest->len < MIN_FRAGMENT || pt_ncasecmp(name, nearest->wanted, nearest->len)))
		return;
	for (place = 0; place < nearest->nr; place++)
		if (!pt_casecmp(nearest->best[place].name, name))
			return;
	while (place && nearest->best[place - 1].distance > distance)
		place--;
	if (place == MAX_SUGGESTIONS)
		return;
	nearest->nr = least(nearest->nr + 1, MAX_SUGGESTIONS);
	memmove(&nearest->best[place + 1], &nearest->best[place],
		(nearest->nr - place - 1) * sizeof(*nearest->best));
	memcpy(nearest->best[place].name, name, len + 1);
	nearest->best[place].distance = distance;
}

static void consider_sysfs(struct nearest *nearest, struct pmutab_catalog *catalog)
{
	struct pt_pmu *pmus;
	int nr_pmus = pt_catalog_pmus(catalog, &pmus);

	for (int i = 0; i < nr_pmus; i++) {
		const char *const *names;
		int nr = pt_pmu_event_names(&pmus[i], &names);

		for (int j = 0; j < nr; j++)
			consider(nearest, names[j]);
	}
}

static void consider_table(struct nearest *nearest, const struct pt_table *table)
{
	struct pt_table_event event;

	for (int i = 0; table && i < pt_table_size(table); i++) {
		pt_table_get(table, i, &event);
		consider(nearest, event.name);
	}
}

static int consider_uncore(void *nearest, const struct pt_uncore_event *event, struct pt_pmu *pmu)
{
	consider(nearest, event->name);
	return 0;
}

static void consider_all(struct nearest *nearest, struct pmutab_catalog *catalog,
			 const struct pt_core *cores, int nr_cores)
{
	struct pt_generic generic;

	for (int i = 0; pt_generic_at(i, &generic); i++)
		consider(nearest, generic.name);
	consider_sysfs(nearest, catalog);
	for (int i = 0; i < nr_cores; i++)
		consider_table(nearest, cores[i].table);
	pt_uncore_for_each(catalog, consider_uncore, nearest);
}

int pt_fail_unknown_event(struct pmutab_catalog *catalog, const char *name, const char *pmu)
{
	struct nearest nearest = { .wanted = name, .len = (int)strnlen(name, MAX_NAME) };
	struct pt_strbuf text = { 0 };
	const struct pt_core *cores;
	int nr_cores = pt_catalog_cores(catalog, &cores);

	nearest.limit = 2 + nearest.len / 6;
	if (nearest.len < MAX_NAME && !catalog->no_suggestions)
		consider_all(&nearest, catalog, cores, nr_cores);
	if (pmu && nearest.nr && !pt_casecmp(nearest.best->name, name))
		return pt_fail(-ENOENT, "'%s' belongs to another PMU than %s; name it alone", name,
			       pmu);
	for (int i = 0; i < nearest.nr; i++)
		pt_buf_printf(&text, "%s%s%s", i ? ", " : "; did you mean ", nearest.best[i].name,
			      i == nearest.nr - 1 ? "?" : "");
	if (!nearest.nr)
		pt_buf_puts(&text, "; see 'pmutab list'");
	if (nr_cores > 0 && !cores->table && cores->cpuid)
		pt_buf_printf(&text, " (no table matches this CPU, %s)", cores->cpuid);
	pt_set_error("no event is named '%.*s'%s", MAX_NAME, name, pt_buf_str(&text));
	pt_buf_free(&text);
	return -ENOENT;
}

static bool has_every_word(const char *model, const char *words)
{
	while (*words) {
		size_t len = strcspn(words, "-_ ");
		const char *at = model;

		while (*at && pt_ncasecmp(at, words, len))
			at++;
		if (!*at)
			return false;
		words += len + !!words[len];
	}
	return true;
}

/* Not by edit distance: cortex-a73 is near to cortex-a72, and is another CPU. */
int pt_fail_unknown_model(const char *name)
{
	struct pt_strbuf text = { 0 };
	int nr = 0;

	for (int i = 0; pt_model_at(i); i++) {
		const char *model = pt_model_name(pt_model_at(i));

		if (has_every_word(model, name))
			pt_buf_printf(&text, "%s%s", nr++ ? ", " : "", model);
	}
	if (nr && nr <= MAX_SUGGESTIONS)
		pt_set_error("no model is named '%s'; did you mean %s?", name, pt_buf_str(&text));
	else
		pt_set_error("no model is named '%s'; see 'pmutab list --models'", name);
	pt_buf_free(&text);
	return -ENOENT;
}
