// SPDX-License-Identifier: GPL-2.0-only
/* Telling the library in the command what to count, and where to leave its results. */
#include <ftw.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/region_rows.h"
#include "session/counters.h"
#include "plan/definition.h"
#include "stat/regions.h"
#include "stat/select.h"

static const struct {
	char variable[20];
	char option[16]; /* of report; or empty */
} names[NR_SETTINGS] = {
	[SETTING_SYSROOT] = { "PMUTAB_SYSROOT", "--sysroot" },
	[SETTING_CPUID] = { "PMUTAB_CPUID", "--cpuid" },
	[SETTING_MODEL] = { "PMUTAB_MODEL", "--model" },
	[SETTING_EVENT_LIST] = { "PMUTAB_EVENT_LIST", "--event-list" },
	[SETTING_METRICS] = { "PMUTAB_METRICS", "--metrics" },
	[SETTING_METRICS_FILE] = { "PMUTAB_METRICS_FILE", "--metrics-file" },
	[SETTING_EVENTS] = { "PMUTAB_EVENTS" },
	[SETTING_SIDE] = { "PMUTAB_SIDE" },
	[SETTING_CPUTYPE] = { "PMUTAB_CPUTYPE" },
	[SETTING_FORMAT] = { "PMUTAB_FORMAT" },
	[SETTING_OUTPUT] = { "PMUTAB_OUTPUT" },
};

/* A workload's setup function takes no argument. */
static const struct regions *prepared;

static int check_options(const struct stat_options *options)
{
	if (!options->command)
		return pt_fail(-EINVAL, "--regions needs a command");
	if (options->schedule & PMUTAB_REQUEST_PASSES)
		return pt_fail(
			-EINVAL,
			"--regions cannot be used with --passes: the command's own counters would leave no pass exact");
	for (int i = 0; i < options->nr_selections; i++)
		if (options->selections[i].kind == PMUTAB_FILTER)
			return pt_fail(
				-EINVAL,
				"--regions cannot be used with --filter, which the library lacks");
	return 0;
}

/* The library prints one run as a table or as rows. Anything else takes "pmutab report". */
static bool needs_report(const struct stat_options *options)
{
	enum results_style style = stat_style(options);

	if (options->runs != 1 || options->metric_only == TOGGLE_ON)
		return true;
	if (style == RESULTS_ROWS)
		return options->record && options->shared.format != PT_FORMAT_JSON;
	return style != RESULTS_TEXT || options->record ||
	       options->aggregation == PMUTAB_AGGR_THREAD;
}

static int make_folder(struct regions *regions)
{
	const char *parent = getenv("TMPDIR");
	char *path;

	if (!parent || *parent != '/')
		parent = P_tmpdir;
	path = pt_sprintf(&regions->arena, "%s/pmutab-regions-XXXXXX", parent);
	if (!path)
		return -ENOMEM;
	regions->folder = mkdtemp(path);
	regions->inbox = pt_sprintf(&regions->arena, "%s/inbox", path);
	regions->gathered = pt_sprintf(&regions->arena, "%s/regions", path);
	if (!regions->inbox || !regions->gathered)
		return -ENOMEM;
	if (!regions->folder || mkdir(regions->inbox, 0700))
		return pt_fail_errno("--regions cannot make a folder in %s", parent);
	return 0;
}

/* Takes the text, unless it is empty, and frees the buffer. */
static int set_from(struct regions *regions, enum region_setting setting, struct pt_strbuf *value)
{
	const char *copy = value->len ? pt_strdup(&regions->arena, pt_buf_str(value)) : NULL;
	bool failed = value->failed || (value->len && !copy);

	regions->settings[setting] = copy;
	pt_buf_free(value);
	return failed ? pt_nomem() : 0;
}

/* The command may change its folder. */
static int set_path(struct regions *regions, enum region_setting setting, const char *path)
{
	char *whole = path ? realpath(path, NULL) : NULL;
	struct pt_strbuf value = { 0 };

	pt_buf_puts(&value, whole ?: path ?: "");
	free(whole);
	return set_from(regions, setting, &value);
}

static void add_item(struct pt_strbuf *list, const char *item)
{
	pt_buf_printf(list, "%s%s", list->len ? "," : "", item);
}

static void add_selections(struct pt_strbuf *list, const struct stat_options *options,
			   enum pmutab_item kind)
{
	const struct selection *selection;

	pt_for_each(selection, options->selections, options->nr_selections)
		if (selection->kind == kind)
			add_item(list, selection->text);
}

static int set_events(struct regions *regions)
{
	const struct stat_options *options = regions->options;
	struct pt_strbuf list = { 0 };

	add_selections(&list, options, PMUTAB_EVENTS);
	if (!list.len && options->detail)
		add_item(&list, PT_REGION_EVENTS);
	for (int level = 0; stat_detailed_events(options, level); level++)
		add_item(&list, stat_detailed_events(options, level));
	return set_from(regions, SETTING_EVENTS, &list);
}

static int set_metrics(struct regions *regions, const struct pmutab_plan *plan)
{
	struct pt_strbuf list = { 0 };
	int deepest = 0;

	add_selections(&list, regions->options, PMUTAB_METRICS);
	for (int i = 0; i < plan->nr_metrics; i++)
		if (plan->metrics[i]->level > deepest)
			deepest = plan->metrics[i]->level;
	if (deepest)
		add_item(&list, deepest > 1 ? "TopdownL1,TopdownL2" : "TopdownL1");
	return set_from(regions, SETTING_METRICS, &list);
}

/* The list has the last first. */
static void write_definitions(FILE *file, const struct pt_user_metric *user)
{
	const struct pt_imported_metric *metric = &user->definition.metric;

	if (user->next)
		write_definitions(file, user->next);
	fputs(metric->name, file);
	if (metric->scale_unit)
		fprintf(file, " [%s]", metric->scale_unit);
	fputs(" = ", file);
	for (const char *c = metric->formula; *c; c++)
		fputc(*c == '\n' || *c == '\r' ? ' ' : *c, file);
	fputc('\n', file);
}

/* Those of every --metric and --metrics-file, as one file. */
static int set_definitions(struct regions *regions, const struct pmutab_plan *plan)
{
	const char *path;
	FILE *file;
	int err;

	if (!plan->formulas || !plan->formulas->user_metrics)
		return 0;
	path = pt_sprintf(&regions->arena, "%s/metrics", regions->folder);
	err = path ? cli_open_output(path, false, NULL, &file) : -ENOMEM;
	if (err)
		return err;
	write_definitions(file, plan->formulas->user_metrics);
	regions->settings[SETTING_METRICS_FILE] = path;
	return cli_close_output(file);
}

static int set_output(struct regions *regions)
{
	static const char formats[][sizeof("text")] = {
		[PT_FORMAT_TEXT] = "text",
		[PT_FORMAT_CSV] = "csv",
		[PT_FORMAT_JSON] = "json",
	};
	struct pt_strbuf pattern = { 0 };

	regions->settings[SETTING_FORMAT] = formats[regions->format];
	for (const char *c = regions->inbox; *c; c++) {
		if (*c == '%')
			pt_buf_putc(&pattern, '%');
		pt_buf_putc(&pattern, *c);
	}
	pt_buf_puts(&pattern, "/%r.%h.%p");
	return set_from(regions, SETTING_OUTPUT, &pattern);
}

int regions_prepare(struct regions *regions, const struct stat_options *options,
		    const struct pmutab_plan *plan)
{
	const struct pmutab_catalog_opts *machine = &options->shared.catalog;
	char report[PATH_MAX];
	int err = check_options(options);

	*regions = (struct regions){
		.options = options,
		.format = needs_report(options) ? PT_FORMAT_JSON : options->shared.format,
		.settings = {
			[SETTING_CPUID] = machine->cpuid,
			[SETTING_MODEL] = machine->model,
			[SETTING_CPUTYPE] = plan->only_core,
		},
	};
	if (options->all_user || options->all_kernel)
		regions->settings[SETTING_SIDE] = options->all_user ? "user" : "kernel";
	prepared = regions;
	/* Its absence should not come to light only after a long run. */
	if (!err && needs_report(options) && !options->quiet)
		err = cli_command_path("report", report);
	err = err ?: make_folder(regions);
	err = err ?: set_path(regions, SETTING_SYSROOT, machine->sysroot);
	err = err ?: set_path(regions, SETTING_EVENT_LIST, machine->event_list);
	err = err ?: set_events(regions);
	err = err ?: set_metrics(regions, plan);
	err = err ?: set_definitions(regions, plan);
	return err ?: set_output(regions);
}

void regions_set_environment(void)
{
	for (int i = 0; i < NR_SETTINGS; i++)
		if (prepared->settings[i] && setenv(names[i].variable, prepared->settings[i], 1))
			_exit(EXIT_OWN_FAILURE);
}

const char **regions_add_options(const struct regions *regions, const char **argv)
{
	for (int i = 0; i < NR_SETTINGS; i++) {
		const char *value = regions->settings[i] ?: getenv(names[i].variable);

		if (*names[i].option && value && *value) {
			*argv++ = names[i].option;
			*argv++ = value;
		}
	}
	return argv;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	return remove(path);
}

void regions_free(struct regions *regions)
{
	if (regions->folder)
		nftw(regions->folder, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
	pt_arena_free(&regions->arena);
}
