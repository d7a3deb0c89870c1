// SPDX-License-Identifier: LGPL-2.1-only
/* Presets by their PAPI codes. What each one counts is the catalog's business. */
#include <string.h>

#include "events.h"

#define PREFIX "PAPI_"
#define NR_PRESETS PAPI_END_idx

/* clang-format off */
static const char names[NR_PRESETS][sizeof("PAPI_TOT_INS")] = {
	"PAPI_L1_DCM", "PAPI_L1_ICM", "PAPI_L2_DCM", "PAPI_L2_ICM", "PAPI_L3_DCM",
	"PAPI_L3_ICM", "PAPI_L1_TCM", "PAPI_L2_TCM", "PAPI_L3_TCM", "PAPI_CA_SNP",
	"PAPI_CA_SHR", "PAPI_CA_CLN", "PAPI_CA_INV", "PAPI_CA_ITV", "PAPI_L3_LDM",
	"PAPI_L3_STM", "PAPI_BRU_IDL", "PAPI_FXU_IDL", "PAPI_FPU_IDL", "PAPI_LSU_IDL",
	"PAPI_TLB_DM", "PAPI_TLB_IM", "PAPI_TLB_TL", "PAPI_L1_LDM", "PAPI_L1_STM",
	"PAPI_L2_LDM", "PAPI_L2_STM", "PAPI_BTAC_M", "PAPI_PRF_DM", "PAPI_L3_DCH",
	"PAPI_TLB_SD", "PAPI_CSR_FAL", "PAPI_CSR_SUC", "PAPI_CSR_TOT", "PAPI_MEM_SCY",
	"PAPI_MEM_RCY", "PAPI_MEM_WCY", "PAPI_STL_ICY", "PAPI_FUL_ICY", "PAPI_STL_CCY",
	"PAPI_FUL_CCY", "PAPI_HW_INT", "PAPI_BR_UCN", "PAPI_BR_CN", "PAPI_BR_TKN",
	"PAPI_BR_NTK", "PAPI_BR_MSP", "PAPI_BR_PRC", "PAPI_FMA_INS", "PAPI_TOT_IIS",
	"PAPI_TOT_INS", "PAPI_INT_INS", "PAPI_FP_INS", "PAPI_LD_INS", "PAPI_SR_INS",
	"PAPI_BR_INS", "PAPI_VEC_INS", "PAPI_RES_STL", "PAPI_FP_STAL", "PAPI_TOT_CYC",
	"PAPI_LST_INS", "PAPI_SYC_INS", "PAPI_L1_DCH", "PAPI_L2_DCH", "PAPI_L1_DCA",
	"PAPI_L2_DCA", "PAPI_L3_DCA", "PAPI_L1_DCR", "PAPI_L2_DCR", "PAPI_L3_DCR",
	"PAPI_L1_DCW", "PAPI_L2_DCW", "PAPI_L3_DCW", "PAPI_L1_ICH", "PAPI_L2_ICH",
	"PAPI_L3_ICH", "PAPI_L1_ICA", "PAPI_L2_ICA", "PAPI_L3_ICA", "PAPI_L1_ICR",
	"PAPI_L2_ICR", "PAPI_L3_ICR", "PAPI_L1_ICW", "PAPI_L2_ICW", "PAPI_L3_ICW",
	"PAPI_L1_TCH", "PAPI_L2_TCH", "PAPI_L3_TCH", "PAPI_L1_TCA", "PAPI_L2_TCA",
	"PAPI_L3_TCA", "PAPI_L1_TCR", "PAPI_L2_TCR", "PAPI_L3_TCR", "PAPI_L1_TCW",
	"PAPI_L2_TCW", "PAPI_L3_TCW", "PAPI_FML_INS", "PAPI_FAD_INS", "PAPI_FDV_INS",
	"PAPI_FSQ_INS", "PAPI_FNV_INS", "PAPI_FP_OPS", "PAPI_SP_OPS", "PAPI_DP_OPS",
	"PAPI_VEC_SP", "PAPI_VEC_DP", "PAPI_REF_CYC",
};

/* A preset is of each kind that has a part of its name. */
static const struct {
	int bit;
	char parts[7][6];
} kinds[] = {
	{ PAPI_PRESET_BIT_MSC, { "_CYC", "HW_", "_STL", "STL_", "FUL_", "PRF_" } },
	{ PAPI_PRESET_BIT_INS, { "_INS", "_IIS", "_ICY", "_CCY", "_OPS", "VEC_" } },
	{ PAPI_PRESET_BIT_IDL, { "_IDL" } },
	{ PAPI_PRESET_BIT_BR, { "_BR", "BTAC" } },
	{ PAPI_PRESET_BIT_CND, { "CSR_", "_UCN", "_CN", "_TKN", "_NTK", "_MSP", "_PRC" } },
	{ PAPI_PRESET_BIT_MEM, { "MEM_", "CSR_", "LSU_", "_LD_", "_SR_", "LST_", "SYC_" } },
	{ PAPI_PRESET_BIT_CACH, { "_L1_", "_L2_", "_L3_", "_CA_", "PRF_" } },
	{ PAPI_PRESET_BIT_L1, { "_L1_" } },
	{ PAPI_PRESET_BIT_L2, { "_L2_" } },
	{ PAPI_PRESET_BIT_L3, { "_L3_" } },
	{ PAPI_PRESET_BIT_TLB, { "TLB_" } },
	{ PAPI_PRESET_BIT_FP, { "_FP", "_FM", "FAD", "V_INS", "FSQ", "_SP", "_DP" } },
};
/* clang-format on */

static struct known {
	bool looked_up, available, too_wide;
	struct pmutab_preset preset;
} known[NR_PRESETS];

void forget_presets(void)
{
	memset(known, 0, sizeof(known));
}

int find_preset(const char *name)
{
	for (int i = 0; i < NR_PRESETS; i++)
		if (!strcasecmp(name, names[i]))
			return i;
	return -1;
}

const char *preset_name(int index)
{
	return index < NR_PRESETS ? names[index] : NULL;
}

/* A preset is available if it has a formula here, and the kernel opens all of its events. */
static const struct known *look_up(int index)
{
	struct known *entry = &known[index];

	entry->preset.size = sizeof(entry->preset);
	if (!entry->looked_up && shared_catalog() &&
	    !pmutab_preset_lookup(shared_catalog(), names[index], &entry->preset)) {
		int err = entry->preset.formula ? can_count(names[index]) : PAPI_ENOEVNT;

		entry->too_wide = err == PAPI_ECNFLCT;
		entry->available = !err || entry->too_wide;
		entry->looked_up = true;
	}
	return entry;
}

int count_presets(void)
{
	int nr = 0;

	for (int i = 0; i < NR_PRESETS; i++)
		nr += look_up(i)->available;
	return nr;
}

static unsigned int kinds_of(int index)
{
	unsigned int bits = 0;

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		for (size_t j = 0; j < ARRAY_SIZE(kinds[i].parts) && *kinds[i].parts[j]; j++)
			if (strstr(names[index], kinds[i].parts[j]))
				bits |= kinds[i].bit;
	return bits;
}

int next_preset(int index, int modifier)
{
	if (modifier == PAPI_ENUM_FIRST)
		return 0;
	if (modifier < 0 || modifier > PAPI_PRESET_ENUM_FP)
		return PAPI_ENOEVNT;
	while (++index < NR_PRESETS)
		if (modifier == PAPI_ENUM_EVENTS ||
		    (modifier == PAPI_PRESET_ENUM_AVAIL ? look_up(index)->available :
							  kinds_of(index) & 1U << modifier))
			return index;
	return PAPI_ENOEVNT;
}

/* Gives the term's place in @info, or -1 if the word is no event. A formula writes / as @. */
static int add_term(PAPI_event_info_t *info, const char *word, size_t len)
{
	char name[PAPI_2MAX_STR_LEN], *end = name;
	unsigned int place = 0;
	int index;

	if ((*word >= '0' && *word <= '9') || len >= sizeof(name))
		return -1;
	for (size_t i = 0; i < len; i++)
		if (word[i] != '\\')
			*end++ = word[i] == '@' ? '/' : word[i];
	*end = '\0';
	index = find_native(name);
	if (index < 0)
		return -1;
	while (place < info->count && strcmp(info->name[place], name))
		place++;
	if (place == PAPI_MAX_INFO_TERMS)
		return -1;
	info->code[place] = PAPI_NATIVE_MASK | index;
	copy_text(info->name[place], name);
	info->count += place == info->count;
	return (int)place;
}

/* PAPI gives a formula with N0, N1 and so on for its events, unless it is a sum or a difference. */
static void describe_formula(const char *formula, PAPI_event_info_t *info)
{
	char *text = info->postfix, *end = text + sizeof(info->postfix);
	unsigned int nr_words = 0;

	while (*formula && text < end) {
		size_t len = strchr("+-*/,", *formula) ? 0 : strcspn(formula, " ()");
		int place = len ? add_term(info, formula, len) : -1;

		nr_words += !!len;
		len = len ?: 1;
		if (place >= 0)
			text += snprintf(text, end - text, "N%d", place);
		else if (*formula != ' ')
			text += snprintf(text, end - text, "%.*s", (int)len, formula);
		formula += len;
	}
	if (nr_words != info->count || strpbrk(info->postfix, "*/,") ||
	    (strchr(info->postfix, '-') && nr_words > 2)) {
		copy_text(info->derived, "DERIVED_INFIX");
		return;
	}
	if (nr_words > 1)
		copy_text(info->derived,
			  strchr(info->postfix, '-') ? "DERIVED_SUB" : "DERIVED_ADD");
	*info->postfix = '\0';
}

int describe_preset(int index, PAPI_event_info_t *info)
{
	const struct known *entry = look_up(index);

	if (!entry->looked_up)
		return PAPI_ENOMEM;
	info->event_type = kinds_of(index);
	copy_text(info->short_descr, entry->preset.description);
	copy_text(info->long_descr, entry->preset.description);
	if (entry->available) {
		snprintf(info->note, sizeof(info->note), "%s%s%s",
			 entry->too_wide ? "needs PAPI_set_multiplex()" : "",
			 entry->too_wide && entry->preset.note ? "; " : "",
			 entry->preset.note ?: "");
		describe_formula(entry->preset.formula, info);
	}
	return PAPI_OK;
}
