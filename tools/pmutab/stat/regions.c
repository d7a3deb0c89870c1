// SPDX-License-Identifier: GPL-2.0-only
/* Telling the library in the command what to count, and where to leave its results. */
#include <ftw.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "stat/regions.h"
#include "stat/select.h"

static const char variables[NR_SETTINGS][20] = {
	[SETTING_SYSROOT] = "PMUTAB_SYSROOT", [SETTING_CPUID] = "PMUTAB_CPUID",
	[SETTING_MODEL] = "PMUTAB_MODEL",     [SETTING_EVENT_LIST] = "PMUTAB_EVENT_LIST",
	[SETTING_METRICS] = "PMUTAB_METRICS", [SETTING_METRICS_FILE] = "PMUTAB_METRICS_FILE",
	[SETTING_EVENTS] = "PMUTAB_EVENTS",   [SETTING_SIDE] = "PMUTAB_SIDE",
	[SETTING_CPUTYPE] = "PMUTAB_CPUTYPE", [SETTING_FORMAT] = "PMUTAB_FORMAT",
	[SETTING_OUTPUT] = "PMUTAB_OUTPUT",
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
	if (!regions->inbox)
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

static int set_metrics(struct regions *regions, const struct pmutab_plan_info *plan)
{
	struct pt_strbuf list = { 0 };
	int deepest = 0;

	add_selections(&list, regions->options, PMUTAB_METRICS);
	for (int i = 0; i < plan->nr_metrics; i++)
		if (plan->metrics[i]->level > deepest)
			deepest = plan->metrics[i]->level;
	/* The default events of the regions are fewer than stat's, and leave topdown out. */
	for (int level = 1; regions->options->topdown && level <= deepest; level++)
		pt_buf_printf(&list, "%sTopdownL%d", list.len ? "," : "", level);
	return set_from(regions, SETTING_METRICS, &list);
}

/* Those of every --metric and --metrics-file, as one file. */
static int set_definitions(struct regions *regions, const char *definitions)
{
	const char *path;
	FILE *file;
	int err;

	if (!definitions)
		return 0;
	path = pt_sprintf(&regions->arena, "%s/metrics", regions->folder);
	err = path ? cli_open_output(path, false, NULL, &file) : -ENOMEM;
	if (err)
		return err;
	fputs(definitions, file);
	regions->settings[SETTING_METRICS_FILE] = path;
	return cli_close_output(file);
}

static int set_output(struct regions *regions)
{
	struct pt_strbuf pattern = { 0 };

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
	int err = check_options(options);

	*regions = (struct regions){
		.options = options,
		.settings = {
			[SETTING_CPUID] = machine->cpuid,
			[SETTING_MODEL] = machine->model,
			[SETTING_CPUTYPE] = options->cpu_type,
			[SETTING_FORMAT] = "csv",
		},
	};
	if (options->all_user || options->all_kernel)
		regions->settings[SETTING_SIDE] = options->all_user ? "user" : "kernel";
	prepared = regions;
	err = err ?: make_folder(regions);
	err = err ?: set_path(regions, SETTING_SYSROOT, machine->sysroot);
	err = err ?: set_path(regions, SETTING_EVENT_LIST, machine->event_list);
	err = err ?: set_events(regions);
	err = err ?: set_metrics(regions, pmutab_plan_info(plan));
	err = err ?: set_definitions(regions, pmutab_plan_info(plan)->definitions);
	return err ?: set_output(regions);
}

void regions_set_environment(void)
{
	for (int i = 0; i < NR_SETTINGS; i++)
		if (prepared->settings[i] && setenv(variables[i], prepared->settings[i], 1))
			_exit(EXIT_OWN_FAILURE);
}

static int add_setting(const struct regions *regions, struct pmutab_request *request,
		       enum pmutab_item item, enum region_setting setting)
{
	const char *value = regions->settings[setting] ?: getenv(variables[setting]);

	return value && *value ? pmutab_request_add(request, item, value) : 0;
}

int regions_add_metrics(const struct regions *regions, struct pmutab_request *request)
{
	int err = add_setting(regions, request, PMUTAB_METRICS_FILE, SETTING_METRICS_FILE);

	err = err ?: add_setting(regions, request, PMUTAB_METRICS, SETTING_METRICS);
	return err ?: pmutab_request_set(request, PMUTAB_REQUEST_RATIOS);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	return remove(path);
}

void regions_free(struct regions *regions)
{
	if (regions->folder)
		nftw(regions->folder, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
	region_set_free(&regions->set);
	pt_arena_free(&regions->arena);
}
