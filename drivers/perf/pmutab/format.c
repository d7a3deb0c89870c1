// SPDX-License-Identifier: GPL-2.0-only
/* Spelling a code in the terms of the running kernel's format/ files. */

#include <linux/bitmap.h>
#include <linux/bitops.h>
#include <linux/err.h>
#include <linux/init.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/sysfs.h>

#include "pmutab.h"

/* Reads a file such as "config:0-7,32-35". A term in a field other than @field counts as absent. */
static int __init read_term(struct device *dev, const char *name, const char *field,
			    struct pmutab_term *term)
{
	char *line = pmutab_node_read(dev, "format", name);
	DECLARE_BITMAP(bits, 64);

	if (IS_ERR(line))
		return PTR_ERR(line);

	strscpy(term->name, name, sizeof(term->name));
	if (line && strstarts(line, field) && !bitmap_parselist(line + strlen(field), bits, 64))
		bitmap_to_arr64(&term->mask, bits, 64);
	kfree(line);
	return 0;
}

/* Returns the index of @name, else of the first free slot, else PMUTAB_NO_TERM. */
static int __init config1_slot(const struct pmutab_format *format, const char *name)
{
	for (int i = 0; i < PMUTAB_MAX_CONFIG1_TERMS; i++) {
		if (!*format->config1[i].name || !strcmp(format->config1[i].name, name))
			return i;
	}
	return PMUTAB_NO_TERM;
}

/* Reads the driver's terms, and the config1 terms that @list asks for. */
int __init pmutab_format_read(struct pmutab_pmu *pmu, const struct pmutab_list *list)
{
	struct pmutab_format *format = &pmu->format;
	struct pmutab_row row;
	int err;

	for (int i = 0; i < PMUTAB_MAX_CONFIG_TERMS && pmutab_driver.terms[i]; i++) {
		err = read_term(pmu->dev, pmutab_driver.terms[i], "config:", &format->config[i]);
		if (err)
			return err;
	}

	pmutab_for_each_row(&row, list) {
		int slot = config1_slot(format, row.config1_term);

		if (!*row.config1_term || slot == PMUTAB_NO_TERM || *format->config1[slot].name)
			continue;
		err = read_term(pmu->dev, row.config1_term, "config1:", &format->config1[slot]);
		if (err)
			return err;
	}
	return 0;
}

/* Returns false if the terms cannot hold every bit of @row. */
bool __init pmutab_format_encode(const struct pmutab_format *format, const struct pmutab_row *row,
				 struct pmutab_code *code)
{
	const char *name = row->config1_term;
	u64 config_mask = 0, config1_mask = 0;
	int slot = PMUTAB_NO_TERM;

	for (int i = 0; i < PMUTAB_MAX_CONFIG_TERMS; i++)
		config_mask |= format->config[i].mask;

	if (*name) {
		slot = config1_slot(format, name);
		if (slot == PMUTAB_NO_TERM || !format->config1[slot].mask)
			return false;
		config1_mask = format->config1[slot].mask;
	}

	code->config = row->config;
	code->config1 = row->config1;
	code->config1_term = slot;
	return !(row->config & ~config_mask) && !(row->config1 & ~config1_mask);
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

int pmutab_format_emit(const struct pmutab_format *format, const struct pmutab_code *code,
		       char *buf)
{
	u64 config = code->config;
	int len = 0;

	for (int i = 0; i < PMUTAB_MAX_CONFIG_TERMS; i++) {
		const struct pmutab_term *term = &format->config[i];

		if (i == 0 || (config & term->mask))
			len += emit_term(buf, len, term, config);
		config &= ~term->mask;
	}
	if (code->config1_term != PMUTAB_NO_TERM)
		len += emit_term(buf, len, &format->config1[code->config1_term], code->config1);
	return len + sysfs_emit_at(buf, len, "\n");
}
