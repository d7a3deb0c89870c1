// SPDX-License-Identifier: GPL-2.0-only
/* pmutab compare: whether a change helped, and how sure that is. */
#include <limits.h>
#include <stdlib.h>

#include "base/text.h"
#include "common/cli.h"
#include "common/html.h"
#include "files.h"
#include "print.h"
#include "runner.h"

#define EXIT_REGRESSION 1
#define USUAL_RUNS 10

static const char help[] =
	"Usage: pmutab compare [OPTION]... 'BASE COMMAND' 'OTHER COMMAND'...\n"
	"       pmutab compare [OPTION]... --files BASE OTHER...\n"
	"Give the ratio of each command's time, memory, counts and metrics to the first\n"
	"command's, with a 95% interval and a verdict.\n"
	"\n"
	"  -e, --event EVENTS       count these, as stat does\n"
	"  -M, --metrics METRICS    compute these, as stat does\n"
	"  -r, --runs N             run each command N times (default: 10)\n"
	"  -w, --warmup N           after N runs that are ignored (default: 1)\n"
	"  -p, --prepare COMMAND    run this before every run\n"
	"  -N, --no-shell           split the commands into words, and start no shell\n"
	"      --show-output        let the commands write to standard error\n"
	"      --seed N             make the order of the runs repeatable\n"
	"      --files              compare runs that pmutab stat or perf stat saved\n"
	"      --fail-above NAME=PERCENT\n"
	"                           exit with 1 if NAME surely rose by more than that\n"
	"      --max-runs N         add runs, up to N, until every such limit is decided\n"
	"      --format FORMAT      text, csv, json or markdown\n"
	"  -o, --output FILE        write the results to FILE\n" CLI_HTML_HELP CLI_CATALOG_HELP;

struct options {
	struct cli_options shared;
	struct run_options run;
	struct pt_strbuf events, metrics;
	struct limits limits;
	bool files, markdown;
	bool about_running; /* an option was given that means nothing for files */
	bool help;
};

enum {
	OPT_SHOW_OUTPUT = OPT_FIRST_OWN,
	OPT_SEED,
	OPT_FILES,
	OPT_FAIL_ABOVE,
	OPT_MAX_RUNS,
	OPT_OWN_FORMAT,
};

static int add_to_list(struct pt_strbuf *list, const char **joined)
{
	pt_buf_printf(list, "%s%s", list->len ? "," : "", optarg);
	*joined = pt_buf_str(list);
	return list->failed ? pt_nomem() : 0;
}

static int take_run_option(int option, struct options *options)
{
	struct run_options *run = &options->run;

	options->about_running = true;
	switch (option) {
	case 'e':
		return add_to_list(&options->events, &run->events);
	case 'M':
		return add_to_list(&options->metrics, &run->metrics);
	case 'r':
		return cli_parse_int("--runs", optarg, 2, MAX_RUNS, &run->runs);
	case OPT_MAX_RUNS:
		return cli_parse_int("--max-runs", optarg, 2, MAX_RUNS, &run->max_runs);
	case 'w':
		return cli_parse_int("--warmup", optarg, 0, MAX_RUNS, &run->warmups);
	case OPT_SEED:
		return cli_parse_int("--seed", optarg, 0, INT_MAX, &run->seed);
	case 'p':
		if (run->prepare)
			return pt_fail(-EINVAL, "give --prepare once; it serves every command");
		run->prepare = optarg;
		return 0;
	case 'N':
		run->no_shell = true;
		return 0;
	case OPT_SHOW_OUTPUT:
		run->show_output = true;
		return 0;
	default:
		return -EINVAL;
	}
}

static int take_option(int option, struct options *options)
{
	switch (option) {
	case OPT_FILES:
		options->files = true;
		return 0;
	case OPT_FAIL_ABOVE:
		return limits_add(&options->limits, optarg);
	case OPT_OWN_FORMAT:
		options->markdown = !pt_casecmp(optarg, "markdown");
		if (options->markdown || !pt_format_parse("", optarg, &options->shared.format))
			return 0;
		return pt_fail(-EINVAL, "--format takes text, csv, json or markdown, not '%s'",
			       optarg);
	case 'h':
		options->help = true;
		return 0;
	default:
		return take_run_option(option, options);
	}
}

static int check_max_runs(const struct run_options *run, int nr_gates)
{
	int fewest = 1;

	if (!nr_gates)
		return pt_fail(-EINVAL, "--max-runs needs a --fail-above limit to decide");
	if (run->runs > run->max_runs)
		return pt_fail(-EINVAL, "--runs cannot be more than --max-runs");
	while (sequential_gate((struct rounds){ fewest }, nr_gates) != GATE_FAIL)
		fewest++;
	if (run->max_runs < fewest)
		return pt_fail(-EINVAL,
			       "no limit could fail in %d rounds; --max-runs must be %d or more",
			       run->max_runs, fewest);
	return 0;
}

static int settle_runs(struct run_options *run, struct limits *limits, int nr_commands)
{
	int err = run->max_runs ? check_max_runs(run, limits->nr * (nr_commands - 1)) : 0;

	if (err)
		return err;
	run->limits = limits;
	limits->sequential = run->max_runs > 0;
	if (!run->runs)
		run->runs =
			run->max_runs && run->max_runs < USUAL_RUNS ? run->max_runs : USUAL_RUNS;
	return 0;
}

static int parse_options(int argc, char **argv, struct options *options)
{
	static const struct option known[] = {
		{ "event", required_argument, NULL, 'e' },
		{ "metrics", required_argument, NULL, 'M' },
		{ "runs", required_argument, NULL, 'r' },
		{ "repeat", required_argument, NULL, 'r' },
		{ "warmup", required_argument, NULL, 'w' },
		{ "prepare", required_argument, NULL, 'p' },
		{ "no-shell", no_argument, NULL, 'N' },
		{ "show-output", no_argument, NULL, OPT_SHOW_OUTPUT },
		{ "seed", required_argument, NULL, OPT_SEED },
		{ "files", no_argument, NULL, OPT_FILES },
		{ "fail-above", required_argument, NULL, OPT_FAIL_ABOVE },
		{ "max-runs", required_argument, NULL, OPT_MAX_RUNS },
		{ "format", required_argument, NULL, OPT_OWN_FORMAT },
		{ "output", required_argument, NULL, 'o' },
		{ "help", no_argument, NULL, 'h' },
		CLI_HTML_OPTION,
		CLI_CATALOG_OPTIONS,
		{},
	};
	int option;

	while ((option = cli_next_option(argc, argv, "e:M:r:w:p:Nho:", known, &options->shared)) !=
	       -1)
		if (take_option(option, options))
			return -EINVAL;
	if (options->help)
		return 0;
	if (argc - optind < 2 || argc - optind > MAX_COMMANDS)
		return pt_fail(-EINVAL, "give from 2 to %d %s; see --help", MAX_COMMANDS,
			       options->files ? "files" : "commands, each in quotes");
	if (options->files && options->about_running)
		return pt_fail(
			-EINVAL,
			"--files runs nothing, so options such as -e and -r belong to the 'pmutab stat' that saves them");
	options->run.catalog = &options->shared.catalog;
	return settle_runs(&options->run, &options->limits, argc - optind);
}

static int print(const struct options *options, struct results *results, FILE *stream,
		 struct html_page *page)
{
	struct table table;
	int err = judge(results, &table) ?: limits_judge(&options->limits, results, &table);

	if (!err && options->markdown)
		err = table_print_markdown(results, &table, stream);
	else if (!err)
		err = table_print(results, &table, stream, options->shared.format);
	if (!err && page->rows)
		err = html_close(page, table_print(results, &table, page->rows, PT_FORMAT_JSON));
	return err ?: limits_tell(&options->limits, results, &table);
}

/* Gives the number of broken limits. */
static int compare(const struct options *options, struct results *results)
{
	struct html_page page;
	FILE *stream;
	int ret;

	for (int i = 0; options->files && i < results->nr_commands; i++)
		if (cli_protect_input(results->commands[i], options->shared.output) ||
		    cli_protect_input(results->commands[i], options->shared.html))
			return -EINVAL;
	ret = html_open(&page, options->shared.html) ?:
		      cli_open_output(options->shared.output, false, stdout, &stream);
	if (ret)
		return ret;
	ret = options->files ? read_files(results) : run_commands(&options->run, results);
	ret = ret ?: print(options, results, stream, &page);
	return ret < 0 ? ret : cli_close_output(stream) ?: ret;
}

int main(int argc, char **argv)
{
	struct options options = { .run = { .warmups = 1, .seed = -1 } };
	struct results results = {};
	int ret;

	cli_init("compare");
	ret = parse_options(argc, argv, &options);
	results.commands = argv + optind;
	results.nr_commands = argc - optind;
	if (!ret && options.help)
		ret = cli_help(help) ? -EIO : 0;
	else if (!ret)
		ret = compare(&options, &results);
	results_release(&results);
	pt_buf_free(&options.events);
	pt_buf_free(&options.metrics);
	free(options.limits.items);
	if (ret < 0)
		return cli_fail(EXIT_OWN_FAILURE);
	return ret ? EXIT_REGRESSION : EXIT_SUCCESS;
}
