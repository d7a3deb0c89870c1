// SPDX-License-Identifier: GPL-2.0-only
/*
 * The running kernel's format/ files. A core PMU's list holds codes, which are
 * spelt in these terms. An uncore PMU's holds terms, which are checked against them.
 */

#include <linux/bitmap.h>
#include <linux/bitops.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/sysfs.h>

#include "pmutab.h"

/* Any PMU takes these as terms, for the whole of a field. */
static const char *const words[PMUTAB_NR_CONFIGS] = { "config", "config1", "config2" };

/* Returns the index of @name, else of the first free slot, else PMUTAB_MAX_TERMS. */
static int slot_of(const struct pmutab_pmu *pmu, const char *name)
{
	int i = 0;

	while (i < PMUTAB_MAX_TERMS && *pmu->terms[i].name && strcmp(pmu->terms[i].name, name) != 0)
		i++;
	return i;
}

static const struct pmutab_term *find_term(const struct pmutab_pmu *pmu, const char *name)
{
	int slot = slot_of(pmu, name);

	return slot < PMUTAB_MAX_TERMS && pmu->terms[slot].mask ? &pmu->terms[slot] : NULL;
}

/* Takes a line such as "config:0-7,32-35". */
static void parse_format(char *line, struct pmutab_term *term)
{
	int word = match_string(words, PMUTAB_NR_CONFIGS, strsep(&line, ":"));
	DECLARE_BITMAP(bits, 64);

	if (word >= 0 && line && !bitmap_parselist(line, bits, 64)) {
		term->word = word;
		bitmap_to_arr64(&term->mask, bits, 64);
	}
}

static int read_term(struct pmutab_pmu *pmu, const char *name)
{
	int slot = slot_of(pmu, name), word;
	struct pmutab_term *term;
	char *line;

	if (!*name || slot == PMUTAB_MAX_TERMS || *pmu->terms[slot].name)
		return 0;
	term = &pmu->terms[slot];
	strscpy(term->name, name, sizeof(term->name));

	word = match_string(words, PMUTAB_NR_CONFIGS, name);
	if (word >= 0) {
		term->word = word;
		term->mask = U64_MAX;
		return 0;
	}
	line = pmutab_node_read(pmu->dev, "format", name);
	if (IS_ERR_OR_NULL(line))
		return PTR_ERR_OR_ZERO(line);
	parse_format(line, term);
	kfree(line);
	return 0;
}

/* Takes "NAME=0xVALUE," off the front of @text, whose form the build has checked. */
static bool take_term(const char **text, char name[PT_EVENT_TERM_SIZE], u64 *value)
{
	int len;

	if (sscanf(*text, "%31[^=]=%llx%n", name, value, &len) != 2)
		return false;
	*text += len + ((*text)[len] == ',');
	return true;
}

static int read_terms_of(struct pmutab_pmu *pmu, const char *event)
{
	char name[PT_EVENT_TERM_SIZE];
	struct pmutab_code code;
	int err = 0;
	u64 value;

	if (pmu->is_core) {
		pmutab_unpack_code(event, &code);
		return read_term(pmu, code.config1_term);
	}
	while (!err && take_term(&event, name, &value))
		err = read_term(pmu, name);
	return err;
}

/* For a core PMU, the terms of config come first, in the architecture's order. */
int pmutab_format_read(struct pmutab_pmu *pmu)
{
	struct pmutab_row row;
	int err;

	memset(pmu->terms, 0, sizeof(pmu->terms));
	for (int i = 0; pmu->is_core && i < PMUTAB_MAX_CONFIG_TERMS && pmutab_driver.terms[i];
	     i++) {
		err = read_term(pmu, pmutab_driver.terms[i]);
		if (err)
			return err;
	}
	pmutab_for_each_row(&row, &pmu->list) {
		err = read_terms_of(pmu, row.parts[PMUTAB_EVENT]);
		if (err)
			return err;
	}
	return 0;
}

/* The bits of config that the @index'th of the architecture's terms holds. */
static u64 config_mask(const struct pmutab_pmu *pmu, int index)
{
	return pmutab_driver.terms[index] && !pmu->terms[index].word ? pmu->terms[index].mask : 0;
}

static bool encode_code(const struct pmutab_pmu *pmu, const char *packed, u64 *config)
{
	const struct pmutab_term *term;
	struct pmutab_code code;
	u64 known = 0;

	pmutab_unpack_code(packed, &code);
	config[0] = code.config;
	config[1] = code.config1;

	for (int i = 0; i < PMUTAB_MAX_CONFIG_TERMS; i++)
		known |= config_mask(pmu, i);
	if (code.config & ~known)
		return false;
	if (!*code.config1_term)
		return true;
	term = find_term(pmu, code.config1_term);
	return term && term->word == 1 && !(code.config1 & ~term->mask);
}

static bool encode_terms(const struct pmutab_pmu *pmu, const char *text, u64 *config)
{
	char name[PT_EVENT_TERM_SIZE];
	u64 value;

	while (take_term(&text, name, &value)) {
		const struct pmutab_term *term = find_term(pmu, name);

		if (!term)
			return false;
		for (u64 mask = term->mask; mask && value; mask &= mask - 1, value >>= 1)
			config[term->word] |= (value & 1) << __ffs64(mask);
		if (value)
			return false;
	}
	return true;
}

/* Returns false if the PMU's terms cannot hold every bit of @event. */
bool pmutab_format_encode(const struct pmutab_pmu *pmu, const char *event,
			  u64 config[PMUTAB_NR_CONFIGS])
{
	memset(config, 0, PMUTAB_NR_CONFIGS * sizeof(*config));
	return pmu->is_core ? encode_code(pmu, event, config) : encode_terms(pmu, event, config);
}

/* A term's value is the bits under its mask, closed up from the lowest. */
static u64 term_value(const struct pmutab_term *term, u64 field)
{
	unsigned int width = 0;
	u64 value = 0;

	for (u64 mask = term->mask; mask; mask &= mask - 1)
		value |= (field >> __ffs64(mask) & 1) << width++;
	return value;
}

static int emit_term(char *buf, int at, const struct pmutab_term *term, u64 field)
{
	return sysfs_emit_at(buf, at, "%s%s=0x%llx", at ? "," : "", term->name,
			     term_value(term, field));
}

/* Spells a core PMU's event, which pmutab_format_encode() has accepted. */
int pmutab_format_emit(const struct pmutab_pmu *pmu, const char *packed, char *buf)
{
	struct pmutab_code code;
	int len = 0;

	pmutab_unpack_code(packed, &code);
	for (int i = 0; i < PMUTAB_MAX_CONFIG_TERMS; i++) {
		if (i == 0 || (code.config & config_mask(pmu, i)))
			len += emit_term(buf, len, &pmu->terms[i], code.config);
		code.config &= ~config_mask(pmu, i);
	}
	if (*code.config1_term)
		len += emit_term(buf, len, &pmu->terms[slot_of(pmu, code.config1_term)],
				 code.config1);
	return len + sysfs_emit_at(buf, len, "\n");
}
