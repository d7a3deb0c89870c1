// SPDX-License-Identifier: LGPL-2.1-only
/* From a CPU's identity, as perf spells it, to its model. */
#include <pmutab/cpu_id.h>

#include <stdio.h>

#include "base/text.h"
#include "catalog/table.h"

#define MAX_PARTS 4
#define NR_STEPPINGS 16

static const struct pt_model_row x86_rows[] = {
#include "arch/x86/models.h"
};

static const struct pt_model_row arm64_rows[] = {
#include "arch/arm64/models.h"
};

static const struct pt_model_row powerpc_rows[] = {
#include "arch/powerpc/models.h"
};

static const struct pt_model_row riscv_rows[] = {
#include "arch/riscv/models.h"
};

static const char *match(const struct pt_model_row *rows, size_t nr_rows, struct pt_cpu_id id)
{
	return pt_model_match(rows, nr_rows, &id);
}

/* With or without 0x. */
static bool parse_hex(const char *text, uint64_t max, uint64_t *value)
{
	char prefixed[PT_CPUID_MAX + 2];

	snprintf(prefixed, sizeof(prefixed), "%s%s", pt_ncasecmp(text, "0x", 2) ? "0x" : "", text);
	return pt_parse_u64(prefixed, value) && *value <= max;
}

static const char *usual_spelling(const char *vendor)
{
	for (size_t i = 0; i < ARRAY_SIZE(x86_rows); i++)
		if (!pt_casecmp(vendor, x86_rows[i].vendor))
			return x86_rows[i].vendor;
	return vendor;
}

/* Without a stepping, every stepping must give the same answer. */
static int match_x86(char *const *parts, int nr_parts, const char **name)
{
	uint64_t family, model, first = 0, last = NR_STEPPINGS - 1;
	const char *vendor = usual_spelling(parts[0]);

	if (!pt_parse_u64(parts[1], &family) || family > UINT16_MAX ||
	    !parse_hex(parts[2], UINT8_MAX, &model) ||
	    (nr_parts == MAX_PARTS && !parse_hex(parts[3], last, &first)))
		return -EINVAL;
	if (nr_parts == MAX_PARTS)
		last = first;
	for (uint64_t stepping = first; stepping <= last; stepping++) {
		const char *found = match(x86_rows, ARRAY_SIZE(x86_rows),
					  pt_cpu_id_x86(vendor, family, model, stepping));

		if (stepping > first && strcmp(found ?: "", *name ?: "") != 0)
			return -ENOTUNIQ;
		*name = found;
	}
	return 0;
}

static int match_riscv(char *const *parts, const char **name)
{
	uint64_t ids[3];

	for (int i = 0; i < 3; i++)
		if (!parse_hex(parts[i], UINT64_MAX, &ids[i]))
			return -EINVAL;
	*name = match(riscv_rows, ARRAY_SIZE(riscv_rows), pt_cpu_id_riscv(ids[0], ids[1], ids[2]));
	return 0;
}

/* A MIDR's top byte names the implementer, and a 64-bit POWER's PVR has zero there. */
static bool is_midr(uint64_t value)
{
	return value >> 24;
}

static int match_midr_or_pvr(const char *text, const char **name)
{
	uint64_t value;

	if (!parse_hex(text, UINT64_MAX, &value))
		return -EINVAL;
	if (is_midr(value))
		*name = match(arm64_rows, ARRAY_SIZE(arm64_rows), pt_cpu_id_arm64(value));
	else
		*name = match(powerpc_rows, ARRAY_SIZE(powerpc_rows),
			      pt_cpu_id_powerpc(value, false));
	return 0;
}

/* An identity that is well formed and unknown leaves *@name NULL. */
static int match_id(const char *id, const char **name)
{
	char copy[PT_CPUID_MAX], *rest = copy, *parts[MAX_PARTS] = { copy };
	int nr_parts = 0;

	*name = NULL;
	if (snprintf(copy, sizeof(copy), "%s", id) >= (int)sizeof(copy))
		return -EINVAL;
	while (rest && nr_parts < MAX_PARTS)
		parts[nr_parts++] = pt_trim(strsep(&rest, "-"));
	if (rest || nr_parts == 2)
		return -EINVAL;
	if (nr_parts == 1)
		return match_midr_or_pvr(parts[0], name);
	if (parts[0][0] >= '0' && parts[0][0] <= '9')
		return nr_parts == 3 ? match_riscv(parts, name) : -EINVAL;
	return match_x86(parts, nr_parts, name);
}

const struct pt_model *pt_model_by_cpuid(const char *id)
{
	const char *name;

	return !match_id(id, &name) && name ? pt_model_by_name(name) : NULL;
}

int pt_cpuid_check(const char *id)
{
	const char *name;
	int err = match_id(id, &name);

	if (err == -ENOTUNIQ)
		return pt_fail(-EINVAL,
			       "the model of %s depends on the stepping: add it, as in %s-4", id,
			       id);
	if (err)
		return pt_fail(err, "'%.80s' is not a CPU identity, such as %s", id,
			       "AuthenticAMD-25-11-1, 0x00000000410fd0c0 or 0x602-0x3-0x0");
	return 0;
}

bool pt_cpuid_is_arm64(const char *id)
{
	uint64_t midr;

	return parse_hex(id, UINT64_MAX, &midr) && is_midr(midr);
}
