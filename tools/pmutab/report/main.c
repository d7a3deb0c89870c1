// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <unistd.h>

#include "report.h"

#define MAX_TOPDOWN_LEVEL 6

static const char help[] =
	"Usage: pmutab report [OPTION]... [FILE]...\n"
	"Compute ratios and metrics from what perf stat or pmutab stat printed or recorded,\n"
	"in any layout. A FILE of - is standard input.\n\n"
	"  -i, --input FILE         another way to name a FILE\n"
	"  -M, --metrics NAMES      add these metrics or groups; see 'pmutab list --metrics'\n"
	"      --metric NAME=FORMULA\n"
	"      --metrics-file FILE  add your own metrics\n"
	"      --presets            add the PAPI presets that the counts allow\n"
	"      --topdown            show where the pipeline's slots went\n"
	"      --td-level N         and how deep\n"
	"      --global, --per-node, --per-socket, --per-die, --per-core, --per-thread,\n"
	"      --per-cluster, --per-cache[=LEVEL],\n"
	"  -A, --no-aggr            sum over these scopes, not the saved ones\n"
	"      --sum                add all intervals, runs and files up\n"
	"      --summary            add the intervals up after the last\n"
	"      --no-merge           keep a hybrid CPU's kinds of core apart\n"
	"  -a, --all-cpus           the counts are of whole CPUs, not of a task\n"
	"      --metric-only        print no counts\n"
	"  -x, --field-separator SEP\n"
	"  -j, --json-output        print as perf stat -x or -j does\n"
	"      --no-big-num         do not group thousands\n" CLI_CATALOG_HELP CLI_OUTPUT_HELP
		CLI_HTML_HELP;

enum {
	OPT_METRIC = OPT_FIRST_OWN,
	OPT_METRICS_FILE,
	OPT_TOPDOWN,
	OPT_TD_LEVEL,
	OPT_PRESETS,
	OPT_PER_CACHE,
	OPT_SUM,
	OPT_SUMMARY,
	OPT_NO_MERGE,
	OPT_METRIC_ONLY,
	OPT_NO_BIG_NUM,
	OPT_AGGREGATION, /* plus an enum pmutab_aggregation */
};

static const struct option long_options[] = {
	{ "input", required_argument, NULL, 'i' },
	{ "metrics", required_argument, NULL, 'M' },
	{ "metric", required_argument, NULL, OPT_METRIC },
	{ "metrics-file", required_argument, NULL, OPT_METRICS_FILE },
	{ "presets", no_argument, NULL, OPT_PRESETS },
	{ "topdown", no_argument, NULL, OPT_TOPDOWN },
	{ "td-level", required_argument, NULL, OPT_TD_LEVEL },
	{ "global", no_argument, NULL, OPT_AGGREGATION + PMUTAB_AGGR_GLOBAL },
	{ "per-node", no_argument, NULL, OPT_AGGREGATION + PMUTAB_AGGR_NODE },
	{ "per-socket", no_argument, NULL, OPT_AGGREGATION + PMUTAB_AGGR_SOCKET },
	{ "per-die", no_argument, NULL, OPT_AGGREGATION + PMUTAB_AGGR_DIE },
	{ "per-cluster", no_argument, NULL, OPT_AGGREGATION + PMUTAB_AGGR_CLUSTER },
	{ "per-cache", optional_argument, NULL, OPT_PER_CACHE },
	{ "per-core", no_argument, NULL, OPT_AGGREGATION + PMUTAB_AGGR_CORE },
	{ "per-thread", no_argument, NULL, OPT_AGGREGATION + PMUTAB_AGGR_THREAD },
	{ "no-aggr", no_argument, NULL, 'A' },
	{ "sum", no_argument, NULL, OPT_SUM },
	{ "summary", no_argument, NULL, OPT_SUMMARY },
	{ "no-merge", no_argument, NULL, OPT_NO_MERGE },
	{ "all-cpus", no_argument, NULL, 'a' },
	{ "metric-only", no_argument, NULL, OPT_METRIC_ONLY },
	{ "field-separator", required_argument, NULL, 'x' },
	{ "json-output", no_argument, NULL, 'j' },
	{ "no-big-num", no_argument, NULL, OPT_NO_BIG_NUM },
	CLI_CATALOG_OPTIONS,
	CLI_HTML_OPTION,
	CLI_OUTPUT_OPTIONS,
	{ 0 },
};

struct paths {
	const char **items;
	int nr;
};

static int add_path(struct paths *paths, const char *path)
{
	const char **added = pt_append(&paths->items, &paths->nr);

	if (added)
		*added = path;
	return added ? 0 : -ENOMEM;
}

static int add_item(struct report_options *options, enum pmutab_item kind)
{
	struct report_item *added = pt_append(&options->items, &options->nr_items);

	if (added)
		*added = (struct report_item){ kind, optarg };
	return added ? 0 : -ENOMEM;
}

static int set_aggregation(struct report_options *options, enum pmutab_aggregation aggregation)
{
	if (options->regroup && options->aggregation != aggregation)
		return pt_fail(-EINVAL, "counts can be summed over only one kind of scope");
	options->regroup = true;
	options->aggregation = aggregation;
	return 0;
}

static int set_style(struct results *results, enum results_style style)
{
	if (results->style != RESULTS_TEXT && results->style != style)
		return pt_fail(-EINVAL, "give only one of -x, -j and --format");
	results->style = style;
	return 0;
}

static bool *flag_of(struct report *report, int option)
{
	switch (option) {
	case OPT_PRESETS:
		return &report->options.presets;
	case OPT_SUM:
		return &report->options.sum;
	case OPT_SUMMARY:
		return &report->options.summary;
	case OPT_NO_MERGE:
		return &report->options.no_merge;
	case 'a':
		return &report->options.system_wide;
	case OPT_METRIC_ONLY:
		return &report->results.metric_only;
	case OPT_NO_BIG_NUM:
		return &report->results.no_grouping;
	default:
		return NULL;
	}
}

static int take_option(struct report *report, struct paths *paths, int option)
{
	struct report_options *options = &report->options;
	bool *flag = flag_of(report, option);
	enum pmutab_aggregation cache;
	int level;

	if (flag) {
		*flag = true;
		return 0;
	}
	switch (option) {
	case 'i':
		return add_path(paths, optarg);
	case 'M':
		return add_item(options, PMUTAB_METRICS);
	case OPT_METRIC:
		return add_item(options, PMUTAB_FORMULA);
	case OPT_METRICS_FILE:
		return add_item(options, PMUTAB_METRICS_FILE);
	case OPT_TOPDOWN:
		options->topdown = options->topdown ?: "0";
		return 0;
	case OPT_TD_LEVEL:
		options->topdown = optarg;
		return cli_parse_int("--td-level", optarg, 0, MAX_TOPDOWN_LEVEL, &level);
	case OPT_PER_CACHE:
		return cli_parse_cache(optarg, &cache) ?: set_aggregation(options, cache);
	case 'A':
		return set_aggregation(options, PMUTAB_AGGR_CPU);
	case 'x':
		report->results.separator = strcmp(optarg, "\\t") ? optarg : "\t";
		return set_style(&report->results, RESULTS_PERF_CSV);
	case 'j':
		return set_style(&report->results, RESULTS_PERF_JSON);
	case '?':
		return -EINVAL;
	default:
		return set_aggregation(options, option - OPT_AGGREGATION);
	}
}

/* Gives 'h' if help was asked for. */
static int parse_arguments(int argc, char **argv, struct report *report, struct paths *paths)
{
	struct cli_options *shared = &report->options.shared;
	int option, err = 0;

	while (!err &&
	       (option = cli_next_option(argc, argv, "i:M:Aax:jo:h", long_options, shared)) != -1)
		err = option == 'h' ? option : take_option(report, paths, option);
	while (!err && optind < argc)
		err = add_path(paths, argv[optind++]);
	if (!err && shared->format != PT_FORMAT_TEXT)
		err = set_style(&report->results, RESULTS_ROWS);
	if (!err && !paths->nr && access(DEFAULT_RECORDING, F_OK))
		return pt_fail(-EINVAL, "no file to report on; see 'pmutab report --help'");
	if (!err && !paths->nr)
		err = add_path(paths, DEFAULT_RECORDING);
	report->results.format = shared->format;
	report->results.not_live = true;
	report->several_files = paths->nr > 1;
	return err;
}

static int open_output(struct report *report, const struct paths *paths)
{
	const char *output = report->options.shared.output, *html = report->options.shared.html;
	const struct report_item *item;

	for (int i = 0; i < paths->nr; i++)
		if (cli_protect_input(paths->items[i], output) ||
		    cli_protect_input(paths->items[i], html))
			return -EINVAL;
	pt_for_each(item, report->options.items, report->options.nr_items)
		if (item->kind == PMUTAB_METRICS_FILE && cli_protect_input(item->text, output))
			return -EINVAL;
	return html_open(&report->results.page, html) ?:
		       cli_open_output(output, false, stdout, &report->results.stream);
}

/* Each failure is printed as it comes, since a later step may replace the message. */
static int run(struct report *report, const struct paths *paths)
{
	int status = EXIT_SUCCESS;

	if (open_output(report, paths))
		return cli_fail(EXIT_FAILURE);
	results_start(&report->results);
	for (int i = 0; i < paths->nr && !status; i++)
		if (report_file(report, paths->items[i]))
			status = cli_fail(EXIT_FAILURE);
	if (report_finish(report, status))
		status = cli_fail(EXIT_FAILURE);
	/* After a failure, a CSV header alone would look like a result. */
	report->results.rows.no_header |= status != EXIT_SUCCESS;
	if (results_finish(&report->results) && !status)
		status = cli_fail(EXIT_FAILURE);
	if (cli_close_output(report->results.stream) && !status)
		status = cli_fail(EXIT_FAILURE);
	return status;
}

int main(int argc, char **argv)
{
	struct report report = { 0 };
	struct paths paths = { 0 };
	int status;

	cli_init("report");
	status = parse_arguments(argc, argv, &report, &paths);
	if (status)
		status = status == 'h' ? cli_help(help) : cli_fail(EXIT_USAGE);
	else if (pmutab_catalog_open(&report.options.shared.catalog, &report.catalog))
		status = cli_fail(EXIT_FAILURE);
	else
		status = run(&report, &paths);
	pmutab_catalog_close(report.catalog);
	free(report.options.items);
	free(paths.items);
	return status;
}
