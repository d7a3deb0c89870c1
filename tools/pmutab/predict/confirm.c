// SPDX-License-Identifier: GPL-2.0-only
#include <pmutab/formulas.h>

#include "base/text.h"
#include "confirm.h"

/* Looks for a model, a word in its setting, or both. */
struct query {
	const char *model, *word;
	const char *value;
};

static int match(const char *model, const char *value, void *data)
{
	struct query *query = data;

	if ((query->model && strcmp(query->model, model) != 0) ||
	    (query->word && !pt_is_listed(value, ' ', query->word)))
		return 0;
	query->model = model;
	query->value = value;
	return 1;
}

bool pipeline_find(const char *cpu, const char *model, struct pipeline *pipeline)
{
	struct pmutab_model found = { sizeof(found) };
	struct query query = { model, cpu };

	if (!pmutab_list_settings("llvm", match, &query) || pmutab_model_find(query.model, &found))
		return false;
	if (pipeline) {
		snprintf(pipeline->cpu, sizeof(pipeline->cpu), "%.*s",
			 (int)strcspn(query.value, " "), query.value);
		pipeline->model = found.name;
		pipeline->triple = strcmp(found.arch, "x86") ? "aarch64" : "x86_64";
	}
	return true;
}

int confirm_events(const char *model, const char *stall, char separator, struct pt_strbuf *buf)
{
	struct query query = { model };
	char setting[32];
	int found = 1;

	snprintf(setting, sizeof(setting), "stall.%s", strcmp(stall, "*") ? stall : "any");
	if (!model || !pmutab_list_settings(setting, match, &query))
		return 0;
	for (const char *c = query.value; *c; c++) {
		found += *c == ' ';
		pt_buf_putc(buf, *c == ' ' ? separator : *c);
	}
	return found;
}
