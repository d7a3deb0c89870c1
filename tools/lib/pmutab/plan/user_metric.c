// SPDX-License-Identifier: LGPL-2.1-only
/* The user's own metrics: NAME = FORMULA, or NAME [100%] = FORMULA with a scale and a unit. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "plan/definition.h"

#define MAX_FILE_SIZE (1 << 20)
#define MAX_USER_METRICS 4096
#define MAX_NAME_LENGTH 200
#define NO_BREAK_SPACE "\xc2\xa0"

struct file_metric {
	const struct pt_definition *definition;
	int line;
};

struct file_metrics {
	struct file_metric *items;
	int nr;
};

static bool same_but_for_spaces(const char *a, const char *b)
{
	for (;; a++, b++) {
		a += strspn(a, " \t");
		b += strspn(b, " \t");
		if (!*a || pt_lower(*a) != pt_lower(*b))
			return !*a && !*b;
	}
}

/* Formulas get pasted from web pages and slides. */
static void replace_no_break_spaces(char *text)
{
	while ((text = strstr(text, NO_BREAK_SPACE)))
		for (size_t i = 0; i < strlen(NO_BREAK_SPACE); i++)
			*text++ = ' ';
}

/* Splits @text in place. */
static int split_definition(char *text, struct pt_imported_metric *metric)
{
	char *formula = strchr(text, '=');
	char *unit, *name;
	size_t len;

	if (!formula || (formula > text && formula[-1] == '\\'))
		return pt_fail(-EINVAL, "expected NAME = FORMULA, not '%.80s'", text);
	*formula++ = '\0';
	name = pt_trim(text);
	len = strlen(name);
	unit = len && name[len - 1] == ']' ? strchr(name, '[') : NULL;
	if (unit) {
		name[len - 1] = *unit++ = '\0';
		metric->scale_unit = pt_trim(unit);
	}
	metric->name = pt_trim(name);
	metric->formula = pt_trim(formula);
	if (!*metric->name)
		return pt_fail(-EINVAL, "a metric needs a name before its '='");
	if (strlen(metric->name) > MAX_NAME_LENGTH)
		return pt_fail(-E2BIG, "a metric's name is longer than %d bytes", MAX_NAME_LENGTH);
	if (*metric->name == '#' && !pt_is_machine_constant(metric->name))
		return pt_fail(-EINVAL, "'%s' is not a machine constant, such as #smt_on",
			       metric->name);
	return 0;
}

/* Makes the metric known to formulas, without binding it yet. */
static int define(struct pmutab_plan *plan, const char *text,
		  const struct pt_definition **definition)
{
	struct pt_user_metric *user = pt_alloc(&plan->arena, 1, sizeof(*user));
	struct pt_formulas *formulas = pt_plan_formulas(plan);
	char *copy = pt_strdup(&plan->arena, text);
	struct pt_imported_metric *metric;
	int err;

	if (!user || !formulas || !copy)
		return -ENOMEM;
	metric = &user->definition.metric;
	replace_no_break_spaces(copy);
	err = split_definition(copy, metric);
	if (err)
		return err;
	*definition = pt_find_user_metric(plan, metric->name);
	if (*definition)
		return same_but_for_spaces((*definition)->metric.formula, metric->formula) ?
			       0 :
			       pt_fail(-EEXIST, "%s already has another formula", metric->name);
	user->definition.origin = PT_USER;
	user->definition.part = *metric->name == '#';
	user->next = formulas->user_metrics;
	formulas->user_metrics = user;
	*definition = &user->definition;
	return 0;
}

static int add(struct pmutab_plan *plan, const struct pt_definition *definition)
{
	return definition->part ? 0 : pt_plan_add_definition(plan, definition, NULL, false);
}

int pt_plan_define_metric(struct pmutab_plan *plan, const char *definition)
{
	const struct pt_definition *defined;

	return define(plan, definition, &defined) ?: add(plan, defined);
}

/* A # starts a comment, unless it starts a machine constant or stands inside a formula before a word. */
static char *cut_comment(char *line)
{
	for (char *mark = strchr(line, '#'); mark; mark = strchr(mark + 1, '#')) {
		size_t len = strcspn(mark, " \t=");
		char after = mark[len];
		bool first = mark == line + strspn(line, " \t");
		bool constant;

		mark[len] = '\0';
		constant = pt_is_machine_constant(mark);
		mark[len] = after;
		if (first ? !constant || !strchr(mark, '=') : len == 1 || mark[1] == '#') {
			*mark = '\0';
			break;
		}
	}
	return pt_trim(line);
}

static int define_line(struct pmutab_plan *plan, const char *line, int number,
		       struct file_metrics *metrics)
{
	struct file_metric *added;

	if (metrics->nr == MAX_USER_METRICS)
		return pt_fail(-E2BIG, "more than %d metrics", MAX_USER_METRICS);
	added = pt_append(&metrics->items, &metrics->nr);
	if (!added)
		return -ENOMEM;
	added->line = number;
	return define(plan, line, &added->definition);
}

static int define_lines(struct pmutab_plan *plan, const char *path, char *text,
			struct file_metrics *metrics)
{
	bool may_be_title = true;
	int number = 0;
	char *line;

	while ((line = pt_next_line(&text))) {
		int err;

		number++;
		line = cut_comment(line);
		if (!*line)
			continue;
		if (may_be_title && !strchr(line, '='))
			err = pt_plan_note(plan, "%s:%d has no '=', and was taken for a title",
					   path, number);
		else
			err = define_line(plan, line, number, metrics);
		if (err)
			return pt_fail_within(err, "%s:%d", path, number);
		may_be_title = false;
	}
	return metrics->nr ? 0 : pt_fail(-EINVAL, "%s: no line has NAME = FORMULA", path);
}

static int fail_json(struct pmutab_plan *plan, const char *path)
{
	const struct pt_core *cores;
	const struct pt_model *model =
		pt_catalog_cores(plan->catalog, &cores) > 0 ? cores->model : NULL;

	return pt_fail(
		-EINVAL,
		"%s is JSON, not lines of NAME = FORMULA. To use metrics in Linux's format, copy it into tools/perf/pmu-events/arch/%s/%s/ of a Linux tree, run 'pmutab import TREE', and name them with -M",
		path, model ? pt_model_arch(model) ?: "ARCH" : "ARCH",
		model ? pt_model_name(model) : "MODEL");
}

static bool is_json(const char *text)
{
	text += strspn(text, " \t\r\n");
	if (*text == '[')
		text += 1 + strspn(text + 1, " \t\r\n");
	return *text == '{';
}

/* Every line is defined before any is bound, so a formula may name a later one. */
int pt_plan_add_metrics_file(struct pmutab_plan *plan, const char *path)
{
	struct file_metrics metrics = { 0 };
	char *text;
	int err = pt_read_text_file(path, MAX_FILE_SIZE, &text);

	if (err)
		return err;
	replace_no_break_spaces(text);
	err = is_json(text) ? fail_json(plan, path) : define_lines(plan, path, text, &metrics);
	for (int i = 0; i < metrics.nr && !err; i++) {
		err = add(plan, metrics.items[i].definition);
		if (err)
			err = pt_fail_within(err, "%s:%d", path, metrics.items[i].line);
	}
	free(metrics.items);
	free(text);
	return err;
}
