// SPDX-License-Identifier: LGPL-2.1-only
/* libpfm4's and LIKWID's words after an event's name: unit masks, settings and counters. */
#include <pmutab/event_list.h>

#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "catalog/spelling.h"
#include "catalog/uncore.h"

#define MAX_WORDS 16
#define X86_UNIT_MASK UINT64_C(0xff00)
#define DIGITS "0123456789"

/* A setting becomes a term of format/, a modifier of perf's, or nothing if it is for sampling. */
static const struct setting {
	char name[12], term[12];
	char letter;
	uint64_t x86_bits; /* the term's place in config, for a machine that has no format/ */
} settings[] = {
	{ "u", .letter = 'u' },
	{ "k", .letter = 'k' },
	{ "h", .letter = 'h' },
	{ "mg", .letter = 'G' },
	{ "mh", .letter = 'H' },
	{ "excl", .letter = 'e' },
	{ "pinned", .letter = 'D' },
	{ "precise", .letter = 'p' },
	{ "period" },
	{ "freq" },
	{ "e", "edge", .x86_bits = 0x40000 },
	{ "t", "any", .x86_bits = 0x200000 },
	{ "i", "inv", .x86_bits = 0x800000 },
	{ "c", "cmask", .x86_bits = 0xff000000 },
	{ "intx", "in_tx", .x86_bits = 0x100000000 },
	{ "intxcp", "in_tx_cp", .x86_bits = 0x200000000 },
	{ "ldlat", "ldlat" },
	/* LIKWID's. */
	{ "edgedetect", "edge", .x86_bits = 0x40000 },
	{ "anythread", "any", .x86_bits = 0x200000 },
	{ "invert", "inv", .x86_bits = 0x800000 },
	{ "threshold", "cmask", .x86_bits = 0xff000000 },
	{ "kernel" },
};

struct spelling {
	const struct pt_resolver *resolver;
	const char *pmu, *name; /* the PMU may be NULL */
	const char *masks[MAX_WORDS];
	struct {
		const struct setting *setting;
		uint64_t value;
	} terms[MAX_WORDS];
	int nr_masks, nr_terms;
	char *letters;
	char cleared[PT_LETTERS_SIZE]; /* the modifiers that were set to 0 */
};

static bool has_table_event(struct pmutab_catalog *catalog, const char *name)
{
	const struct pt_core *cores;
	int nr_cores = pt_catalog_cores(catalog, &cores);
	struct pt_uncore_event uncore;
	struct pt_table_event row;

	for (int i = 0; i < nr_cores; i++)
		if (pt_table_find_any(cores[i].table, name, &row) >= 0)
			return true;
	return pt_uncore_find(catalog, NULL, name, &uncore);
}

bool pt_is_unit_mask(struct pmutab_catalog *catalog, const char *event, const char *word)
{
	char dotted[PT_EVENT_NAME_SIZE];
	struct pt_generic generic;

	if (!word[strspn(word, "ukp")] || pt_generic_find(event, &generic))
		return false;
	snprintf(dotted, sizeof(dotted), "%s.%s", event, word);
	return has_table_event(catalog, dotted);
}

/* libpfm4 calls uncore_cbox_3 of a Broadwell server bdx_unc_cbo3. */
static const char *name_of_box(struct pt_arena *arena, const char *box)
{
	static const char renamed[][2][8] = { { "cbo", "cbox" },
					      { "sbo", "sbox" },
					      { "ubo", "ubox" } };
	const char *number = box + strlen(box);
	int len;

	while (number > box && strchr(DIGITS, number[-1]))
		number--;
	len = (int)(number - box);
	for (size_t i = 0; i < ARRAY_SIZE(renamed); i++) {
		if (len == (int)strlen(renamed[i][0]) && !pt_ncasecmp(box, renamed[i][0], len)) {
			box = renamed[i][1];
			len = (int)strlen(box);
			break;
		}
	}
	return pt_sprintf(arena, "uncore_%.*s%s%s", len, box, *number ? "_" : "", number);
}

/* Another CPU's prefix is refused, since the same name may count something else on this one. */
static int take_prefix(struct spelling *spelling, char *prefix)
{
	struct pmutab_catalog *catalog = spelling->resolver->catalog;
	char *box = strcasestr(prefix, "_unc_");
	const struct pt_core *cores;
	int nr_cores;

	if (!pt_casecmp(prefix, "perf") || !pt_casecmp(prefix, "perf_raw") ||
	    !pt_casecmp(prefix, "ix86arch"))
		return 0;
	nr_cores = pt_catalog_cores(catalog, &cores);
	if (nr_cores < 0)
		return nr_cores;
	if (box)
		*box = '\0';
	for (int i = 0; i < nr_cores; i++) {
		const char *pmu = NULL;

		if (!pt_casecmp(prefix, cores[i].name))
			pmu = cores[i].name;
		else if (!cores[i].model || !pt_model_is_called(cores[i].model, prefix, &pmu))
			continue;
		if (box) {
			spelling->pmu =
				name_of_box(spelling->resolver->arena, box + strlen("_unc_"));
			return spelling->pmu ? 0 : -ENOMEM;
		}
		/* The cores of big.LITTLE are different models, and those of an x86 hybrid are one. */
		if (nr_cores > 1)
			spelling->pmu =
				cores[0].model == cores[nr_cores - 1].model ? pmu : cores[i].name;
		return 0;
	}
	if (pt_catalog_pmu(catalog, prefix)) {
		spelling->pmu = prefix;
		return 0;
	}
	return pt_fail(-ENOENT, "'%.64s::' names neither this CPU (%s) nor one of its PMUs", prefix,
		       cores->model ? pt_model_name(cores->model) : "which is in no table");
}

static bool is_numbered(const char *word, const char *start)
{
	size_t len = strlen(start);

	return pt_starts_with_any_case(word, start) && word[len] &&
	       !word[len + strspn(word + len, DIGITS)];
}

/* The kernel picks counters, so LIKWID's matter only where they also pick a memory channel. */
static int take_counter(struct spelling *spelling, const char *word)
{
	struct pt_arena *arena = spelling->resolver->arena;
	unsigned long channel;
	char *rest;

	if (is_numbered(word, "PMC") || is_numbered(word, "FIXC") || is_numbered(word, "PWR"))
		return 0;
	if (!pt_starts_with_any_case(word, "MBOX"))
		return -ENOENT;
	channel = strtoul(word + strlen("MBOX"), &rest, 10);
	if (!is_numbered(rest, "C"))
		return -ENOENT;
	spelling->pmu = pt_sprintf(arena, "uncore_imc_%lu", channel);
	spelling->name = pt_sprintf(arena, "unc_m_%s", spelling->name);
	return spelling->pmu && spelling->name ? 0 : -ENOMEM;
}

static void add_letter(char *letters, char letter)
{
	size_t len = strlen(letters);

	snprintf(letters + len, PT_LETTERS_SIZE - len, "%c", letter);
}

static int take_setting(struct spelling *spelling, const struct setting *setting, const char *text)
{
	uint64_t value = 1;

	if (text && *text && !text[1] && strchr("nNfFyYtT", *text))
		value = !!strchr("yYtT", *text);
	else if (text && !pt_parse_u64(text, &value))
		return pt_fail(-EINVAL, "the value of '%s' must be a number, not '%.32s'",
			       setting->name, text);
	if (setting->letter) {
		add_letter(value ? spelling->letters : spelling->cleared, setting->letter);
	} else if (*setting->term) {
		spelling->terms[spelling->nr_terms].setting = setting;
		spelling->terms[spelling->nr_terms++].value = value;
	}
	return 0;
}

static int take_word(struct spelling *spelling, char *value)
{
	const char *word = strsep(&value, "=");
	int err;

	if (!*word)
		return pt_fail(-EINVAL, "a unit mask or modifier is missing after a colon");
	if (value || !pt_is_unit_mask(spelling->resolver->catalog, spelling->name, word)) {
		for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
			if (!pt_casecmp(word, settings[i].name) && strcmp(word, "H") != 0)
				return take_setting(spelling, &settings[i], value);
		if (value)
			return pt_fail(-EINVAL,
				       "pmutab has no setting '%.32s'; the usual ones are %s", word,
				       "u, k, c, e and i");
		if (strlen(word) <= 2 && !word[strspn(word, "ukhpGH")]) {
			while (*word)
				add_letter(spelling->letters, *word++);
			return 0;
		}
	}
	err = take_counter(spelling, word);
	if (err == -ENOENT)
		spelling->masks[spelling->nr_masks++] = word;
	return err == -ENOENT ? 0 : err;
}

/* "k=0" alone means the other levels, and with "u=0" it leaves nothing to count. */
static int settle_levels(struct spelling *spelling)
{
	if (strpbrk(spelling->letters, "ukh") || !strpbrk(spelling->cleared, "ukh"))
		return 0;
	for (const char *level = "uk"; *level; level++)
		if (!strchr(spelling->cleared, *level))
			add_letter(spelling->letters, *level);
	if (!strpbrk(spelling->letters, "uk"))
		return pt_fail(-EINVAL, "u=0 and k=0 together leave nothing to count");
	return 0;
}

static int resolve_masks(const struct spelling *spelling, int first, int nr, struct pt_event *event)
{
	const char *name = spelling->name;

	for (int i = first; name && i < first + nr; i++)
		name = pt_sprintf(spelling->resolver->arena, "%s.%s", name, spelling->masks[i]);
	return name ? pt_resolve_any_name(spelling->resolver, spelling->pmu, name, event) : -ENOMEM;
}

/* Masks of several bits often encode a choice, and their union would select something else. */
static bool can_combine(const struct pt_encoding *so_far, const struct pt_encoding *next)
{
	return pt_core_is_x86(next->core) && so_far->core == next->core &&
	       __builtin_popcountll(next->config[0] & X86_UNIT_MASK) == 1 &&
	       !((so_far->config[0] ^ next->config[0]) & ~X86_UNIT_MASK) &&
	       so_far->config[1] == next->config[1];
}

static int combine_masks(const struct spelling *spelling, struct pt_event *event)
{
	int err = resolve_masks(spelling, 0, 1, event);

	for (int i = 0; !err && i < spelling->nr_masks; i++) {
		struct pt_event next = *event;

		err = resolve_masks(spelling, i, 1, &next);
		for (int j = 0; !err && j < next.nr_encodings; j++) {
			if (next.nr_encodings != event->nr_encodings ||
			    !can_combine(&event->encodings[j], &next.encodings[j]))
				return pt_fail(
					-EINVAL,
					"the unit mask %s cannot be combined with the others; count each as its own event",
					spelling->masks[i]);
			event->encodings[j].config[0] |= next.encodings[j].config[0];
		}
	}
	event->symbol = NULL;
	return err;
}

/*
 * From Ice Lake on, these have the masks of OCR. Before that, libpfm4 adds up bits for a request, a
 * supplier and a snoop, which the tables lack, and its sums often differ from their namesakes here.
 */
static bool is_offcore(const char *name)
{
	return !pt_casecmp(name, "OFFCORE_RESPONSE_0") || !pt_casecmp(name, "OFFCORE_RESPONSE_1");
}

static int resolve_offcore(struct spelling *spelling, struct pt_event *event)
{
	int err;

	spelling->name = "ocr";
	err = spelling->nr_masks == 1 ? resolve_masks(spelling, 0, 1, event) : -ENOENT;
	if (err != -ENOENT)
		return err;
	return pt_fail(err, "offcore events are not composed from unit masks; take a name from %s",
		       "\"pmutab list 'offcore_response.*' 'ocr.*'\", or use the term offcore_rsp");
}

/* To perf, L1D alone is the cache's reads. To libpfm4 it is an event of Intel's, its refills. */
static int refuse_bare_cache(const struct spelling *spelling, const struct pt_event *event)
{
	if (event->encodings->type != PERF_TYPE_HW_CACHE || strpbrk(spelling->name, "-_"))
		return 0;
	return pt_fail(-EINVAL, "%s needs a unit mask", spelling->name);
}

static int set_term(const struct setting *setting, uint64_t value, struct pt_encoding *encoding)
{
	uint64_t bits = setting->x86_bits, lowest = bits & -bits;

	/* libpfm4 prints every setting, and most of them are 0. */
	if (!value && (encoding->source == PT_SOURCE_GENERIC ||
		       (encoding->pmu && !pt_pmu_has_term(encoding->pmu, setting->term))))
		return 0;
	if (encoding->source == PT_SOURCE_GENERIC)
		return pt_fail(-EINVAL,
			       "a generic event does not take '%s'; name the CPU's own event",
			       setting->name);
	if (encoding->pmu)
		return pt_pmu_set_term(encoding->pmu, setting->term, value, encoding->config);
	if (!bits || !pt_core_is_x86(encoding->core))
		return value ? pt_fail(-EOPNOTSUPP, "there is no PMU here to take '%s'",
				       setting->name) :
			       0;
	if (value > bits / lowest)
		return pt_fail(-ERANGE, "'%s' is at most %d", setting->name, (int)(bits / lowest));
	encoding->config[0] = (encoding->config[0] & ~bits) | value * lowest;
	return 0;
}

static int set_terms(const struct spelling *spelling, struct pt_event *event)
{
	struct pt_encoding *encoding;

	pt_for_each(encoding, event->encodings, event->nr_encodings) {
		const struct pt_encoding before = *encoding;

		for (int i = 0; i < spelling->nr_terms; i++) {
			int err = set_term(spelling->terms[i].setting, spelling->terms[i].value,
					   encoding);

			if (err)
				return err == -ENOENT ? -EOPNOTSUPP : err;
		}
		/* It is no longer the named event, so no ratio may take it for that. */
		if (memcmp(before.config, encoding->config, sizeof(before.config)) != 0)
			event->symbol = NULL;
	}
	return 0;
}

int pt_resolve_with_masks(const struct pt_resolver *resolver, char *text, struct pt_event *event,
			  char letters[PT_LETTERS_SIZE])
{
	struct spelling spelling = { resolver, .letters = letters };
	bool no_suggestions = resolver->catalog->no_suggestions;
	char *prefix_end = strstr(text, "::");
	int err = 0;

	*letters = '\0';
	if (prefix_end) {
		*prefix_end = '\0';
		err = take_prefix(&spelling, text);
		text = prefix_end + strlen("::");
	}
	spelling.name = strsep(&text, ":");
	for (int nr = 0; !err && text; nr++)
		err = nr < MAX_WORDS ?
			      take_word(&spelling, strsep(&text, ":")) :
			      pt_fail(-E2BIG, "an event takes at most %d unit masks and settings",
				      MAX_WORDS);
	err = err ?: settle_levels(&spelling);
	if (err)
		return err;
	if (is_offcore(spelling.name))
		return resolve_offcore(&spelling, event) ?: set_terms(&spelling, event);

	resolver->catalog->no_suggestions |= spelling.nr_masks > 1;
	err = resolve_masks(&spelling, 0, spelling.nr_masks, event);
	resolver->catalog->no_suggestions = no_suggestions;
	if (err == -ENOENT && spelling.nr_masks > 1)
		err = combine_masks(&spelling, event);
	return err ?: refuse_bare_cache(&spelling, event) ?: set_terms(&spelling, event);
}
