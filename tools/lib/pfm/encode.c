// SPDX-License-Identifier: LGPL-2.1-only
/* An event as a perf_event_attr, or as the value of its counter's control register. */
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "pfm.h"

#define X86_USER (1U << 16)
#define X86_KERNEL (1U << 17)
#define X86_INTERRUPT (1U << 20)
#define X86_ENABLE (1U << 22)
#define ARM_HYPERVISOR (1U << 27)
#define ARM_NO_USER (1U << 30)
#define ARM_NO_KERNEL (1U << 31)

/* Fills in the modifiers that the name leaves to the caller. */
static void apply_defaults(struct encoding *encoding, int levels)
{
	const bool *given = encoding->given;
	uint64_t *values = encoding->values;

	if (!given[MOD_USER] && !given[MOD_KERNEL] && !given[MOD_HYPERVISOR]) {
		values[MOD_USER] = !!(levels & PFM_PLM3);
		values[MOD_KERNEL] = !!(levels & PFM_PLM0);
		values[MOD_HYPERVISOR] = !!(levels & PFM_PLMH);
	}
	if (!given[MOD_GUEST] && !given[MOD_HOST])
		values[MOD_HOST] = 1;
}

/* The name gives the same encoding again, whatever the default levels. */
static int spell_out(const struct encoding *encoding, pfm_os_t os, char **full_name)
{
	bool has_pmu = strstr(encoding->name, "::") || strchr(encoding->name, '/');
	size_t size;
	FILE *out;

	if (!full_name)
		return PFM_SUCCESS;
	out = open_memstream(full_name, &size);
	if (!out)
		return PFM_ERR_NOMEM;
	if (!has_pmu && encoding->pmu != raw_pmu())
		fprintf(out, "%s::", encoding->pmu->name);
	fputs(encoding->name, out);
	for (int id = 0; id < NR_OWN_MODIFIERS; id++)
		if (os >= modifiers[id].os && (id <= MOD_HOST || encoding->given[id]))
			fprintf(out, ":%s=%" PRIu64, modifiers[id].name, encoding->values[id]);
	return fclose(out) ? PFM_ERR_NOMEM : PFM_SUCCESS;
}

static uint64_t control_register(const struct encoding *encoding)
{
	const uint64_t *values = encoding->values;
	uint64_t value = encoding->event.config;

	if (!encoding->pmu->core.pmu)
		return value;
	if (IS_X86)
		value |= X86_ENABLE | X86_INTERRUPT | (values[MOD_USER] ? X86_USER : 0) |
			 (values[MOD_KERNEL] ? X86_KERNEL : 0);
#ifdef __aarch64__
	value |= (values[MOD_USER] ? 0 : ARM_NO_USER) | (values[MOD_KERNEL] ? 0 : ARM_NO_KERNEL) |
		 (values[MOD_HYPERVISOR] ? ARM_HYPERVISOR : 0);
#endif
	return value;
}

static int fill_codes(const struct encoding *encoding, int index, pfm_pmu_encode_arg_t *argument)
{
	uint64_t codes[] = { control_register(encoding), encoding->event.config1 };
	int count = codes[1] ? 2 : 1, err;

	if (!size_fits(argument->size, sizeof(*argument)))
		return PFM_ERR_INVAL;
	if (argument->codes && argument->count < count)
		return PFM_ERR_TOOSMALL;
	err = spell_out(encoding, PFM_OS_NONE, argument->fstr);
	if (err)
		return err;
	if (!argument->codes)
		argument->codes = malloc(sizeof(codes));
	if (!argument->codes)
		return PFM_ERR_NOMEM;
	memcpy(argument->codes, codes, count * sizeof(*codes));
	argument->count = count;
	argument->idx = index;
	return PFM_SUCCESS;
}

static void fill_modifiers(const struct encoding *encoding, struct perf_event_attr *attr)
{
	const uint64_t *values = encoding->values;
	const bool *given = encoding->given;

	/* The drivers of other units refuse an event that excludes anything. */
	if (encoding->pmu != raw_pmu()) {
		attr->exclude_user = !values[MOD_USER];
		attr->exclude_kernel = !values[MOD_KERNEL];
		attr->exclude_hv = !values[MOD_HYPERVISOR];
		attr->exclude_guest = !values[MOD_GUEST];
		attr->exclude_host = !values[MOD_HOST];
	}
	if (given[MOD_PERIOD] || given[MOD_FREQ]) {
		attr->freq = given[MOD_FREQ];
		attr->sample_period = values[MOD_PERIOD] + values[MOD_FREQ];
	}
	if (given[MOD_PRECISE])
		attr->precise_ip = values[MOD_PRECISE];
	if (given[MOD_EXCLUSIVE])
		attr->exclusive = values[MOD_EXCLUSIVE];
	if (given[MOD_PINNED])
		attr->pinned = values[MOD_PINNED];
}

static int fill_attr(const struct encoding *encoding, int index, pfm_os_t os,
		     pfm_perf_encode_arg_t *argument)
{
	const struct pmutab_event *event = &encoding->event;
	struct perf_event_attr *attr = argument->attr;
	int err;

	if (!attr || !size_fits(argument->size, sizeof(*argument)))
		return PFM_ERR_INVAL;
	/* A size of 0 means the first version of the struct, which ends with config1. */
	if (event->config3 || (event->config2 && attr->size < PERF_ATTR_SIZE_VER1))
		return PFM_ERR_NOTSUPP;
	if (encoding->given[MOD_PERIOD] && encoding->given[MOD_FREQ])
		return PFM_ERR_ATTR_VAL;
	err = spell_out(encoding, os, argument->fstr);
	if (err)
		return err;
	attr->type = event->type;
	attr->config = event->config;
	attr->config1 = event->config1;
	if (attr->size >= PERF_ATTR_SIZE_VER1)
		attr->config2 = event->config2;
	fill_modifiers(encoding, attr);
	argument->cpu = encoding->given[MOD_CPU] ? (int)encoding->values[MOD_CPU] : -1;
	argument->idx = index;
	return PFM_SUCCESS;
}

pfm_err_t pfm_get_os_event_encoding(const char *text, int levels, pfm_os_t os, void *argument)
{
	struct encoding encoding;
	int index, err = enter();

	if (err)
		return err;
	err = argument ? encode(text, os, &encoding) : PFM_ERR_INVAL;
	index = err ?: intern_event(encoding.pmu, encoding.name);
	if (index < 0)
		return leave(index);
	apply_defaults(&encoding, levels);
	if (os == PFM_OS_NONE)
		return leave(fill_codes(&encoding, index, argument));
	return leave(fill_attr(&encoding, index, os, argument));
}

pfm_err_t pfm_get_perf_event_encoding(const char *text, int levels, struct perf_event_attr *attr,
				      char **full_name, int *index)
{
	pfm_perf_encode_arg_t argument = { .attr = attr, .fstr = full_name };
	int err = pfm_get_os_event_encoding(text, levels, PFM_OS_PERF_EVENT_EXT, &argument);

	if (!err && index)
		*index = argument.idx;
	return err;
}

pfm_err_t pfm_get_event_encoding(const char *text, int levels, char **full_name, int *index,
				 uint64_t **codes, int *count)
{
	pfm_pmu_encode_arg_t argument = { .fstr = full_name };
	int err;

	if (!codes || !count || (*codes && !*count))
		return PFM_ERR_INVAL;
	argument.codes = *codes;
	argument.count = *count;
	err = pfm_get_os_event_encoding(text, levels, PFM_OS_NONE, &argument);
	*codes = argument.codes;
	if (err)
		return err;
	*count = argument.count;
	if (index)
		*index = argument.idx;
	return PFM_SUCCESS;
}
