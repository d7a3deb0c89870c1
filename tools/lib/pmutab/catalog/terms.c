// SPDX-License-Identifier: LGPL-2.1-only
#include <string.h>

#include "base/text.h"
#include "catalog/terms.h"

/* Cuts the next term off *@rest, at a comma outside quotes. */
static char *next_term(char **rest)
{
	char *term = *rest, *end = term;
	bool quoted = false;

	for (; *end && (quoted || *end != ','); end++)
		quoted ^= *end == '\'';
	*rest = *end ? end + 1 : NULL;
	*end = '\0';
	return term;
}

static char *unquote(char *text)
{
	size_t len = strlen(text);

	if (len < 2 || text[0] != '\'' || text[len - 1] != '\'')
		return text;
	text[len - 1] = '\0';
	return text + 1;
}

/* The index of config, config1 and so on, or -1 for any other word. */
static int config_word(const char *key)
{
	if (pt_ncasecmp(key, "config", strlen("config")))
		return -1;
	key += strlen("config");
	if (!*key)
		return 0;
	return *key >= '1' && *key < '0' + PT_NR_CONFIGS && !key[1] ? *key - '0' : -1;
}

/* config=N sets a whole word, so it goes first, where it cannot wipe out another term. */
static void add_term(struct pt_terms *terms, struct pt_setting term)
{
	int at = terms->nr++;

	for (; at && config_word(term.key) >= 0 && config_word(terms->items[at - 1].key) < 0; at--)
		terms->items[at] = terms->items[at - 1];
	terms->items[at] = term;
}

int pt_terms_split(char *text, struct pt_terms *terms)
{
	char *rest = pt_trim(text);

	terms->nr = 0;
	if (!*rest)
		return 0;
	while (rest) {
		char *value = next_term(&rest);
		const char *key = pt_trim(strsep(&value, "="));

		if (terms->nr == PT_MAX_TERMS)
			return pt_fail(-E2BIG, "more than %d terms", PT_MAX_TERMS);
		if (value)
			value = unquote(pt_trim(value));
		if (!*key)
			return pt_fail(-EINVAL, "a term has no name");
		if (value && !*value)
			return pt_fail(-EINVAL, "the term '%s' has no value", key);
		add_term(terms, (struct pt_setting){ key, value });
	}
	return 0;
}

const char *pt_terms_take(struct pt_terms *terms, const char *key)
{
	const char *value = NULL;
	int kept = 0;

	for (int i = 0; i < terms->nr; i++) {
		if (pt_casecmp(terms->items[i].key, key))
			terms->items[kept++] = terms->items[i];
		else
			value = terms->items[i].value ?: "1";
	}
	terms->nr = kept;
	return value;
}

int pt_setting_apply(const struct pt_setting *setting, struct pt_pmu *pmu, uint64_t *config)
{
	int word = config_word(setting->key);
	uint64_t value = 1;

	if (setting->value && !pt_parse_u64(setting->value, &value))
		return pt_fail(-EINVAL,
			       "%s=%s: the value must be a decimal or 0x number of up to 64 bits",
			       setting->key, setting->value);
	if (word >= 0) {
		config[word] = value;
		return 0;
	}
	if (!pmu)
		return pt_fail(-ENOENT, "there is no PMU to take the '%s' term", setting->key);
	return pt_pmu_set_term(pmu, setting->key, value, config);
}
