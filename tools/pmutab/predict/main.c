// SPDX-License-Identifier: GPL-2.0-only
/* pmutab predict: what a CPU's pipeline should do with some instructions. */
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "catalog/table.h"
#include "common/cli.h"
#include "confirm.h"
#include "innermost.h"
#include "mca.h"
#include "print.h"
#include "source.h"

#define MAX_ITERATIONS 1000000
#define MAX_TIMEOUT 3600

static const char help[] =
	"Usage: pmutab predict [OPTION]... [FILE.s]\n"
	"       pmutab predict [OPTION]... --binary FILE --symbol NAME\n"
	"Predict the cycles, stalls and bottleneck of each LLVM-MCA-BEGIN region of some\n"
	"assembly, or of a function's innermost loops. With no FILE, read standard input.\n"
	"\n"
	"      --mcpu CPU           LLVM's name for the CPU (default: this machine's)\n"
	"      --mattr FEATURES     add or remove features, such as +sve\n"
	"      --triple TRIPLE      the target, where the CPU does not imply it\n"
	"      --iterations N       simulate N iterations (default: 100)\n"
	"      --may-alias          let loads depend on earlier stores\n"
	"      --timeline           draw the pipeline\n"
	"      --binary FILE        take the code from an ELF file...\n"
	"      --symbol NAME        ...and from this function in it\n"
	"      --measure            also RUN each region, and time it\n"
	"      --timeout SECONDS    when a measured region counts as hung (default: 2)\n"
	"      --model NAME         take the CPU and its events from this table\n"
	"      --cpuid ID           or from the table of the CPU with this identity\n"
	"      --sysroot DIR        identify this machine from DIR/sys and DIR/proc\n" CLI_OUTPUT_HELP;

struct options {
	struct cli_options shared;
	struct mca_job job;
	const char *file;
	const char *binary;
	const char *symbol;
	bool measure;
	int timeout;
	bool help;
};

enum {
	OPT_MCPU = OPT_FIRST_OWN,
	OPT_MATTR,
	OPT_TRIPLE,
	OPT_ITERATIONS,
	OPT_MAY_ALIAS,
	OPT_TIMELINE,
	OPT_BINARY,
	OPT_SYMBOL,
	OPT_MEASURE,
	OPT_TIMEOUT,
};

static int take_option(int option, struct options *options)
{
	switch (option) {
	case OPT_MCPU:
		for (char *c = optarg; *c; c++)
			*c = pt_lower(*c);
		options->job.cpu = strcmp(optarg, "native") ? optarg : NULL;
		return 0;
	case OPT_MATTR:
		options->job.features = optarg;
		return 0;
	case OPT_TRIPLE:
		options->job.triple = optarg;
		return 0;
	case OPT_ITERATIONS:
		return cli_parse_int("--iterations", optarg, 1, MAX_ITERATIONS,
				     &options->job.iterations);
	case OPT_MAY_ALIAS:
		options->job.may_alias = true;
		return 0;
	case OPT_TIMELINE:
		options->job.timeline = true;
		return 0;
	case OPT_BINARY:
		options->binary = optarg;
		return 0;
	case OPT_SYMBOL:
		options->symbol = optarg;
		return 0;
	case OPT_MEASURE:
		options->measure = true;
		return 0;
	case OPT_TIMEOUT:
		return cli_parse_int("--timeout", optarg, 1, MAX_TIMEOUT, &options->timeout);
	case 'h':
		options->help = true;
		return 0;
	default:
		return -EINVAL;
	}
}

static int parse_options(int argc, char **argv, struct options *options)
{
	static const struct option known[] = {
		{ "mcpu", required_argument, NULL, OPT_MCPU },
		{ "mattr", required_argument, NULL, OPT_MATTR },
		{ "triple", required_argument, NULL, OPT_TRIPLE },
		{ "iterations", required_argument, NULL, OPT_ITERATIONS },
		{ "may-alias", no_argument, NULL, OPT_MAY_ALIAS },
		{ "timeline", no_argument, NULL, OPT_TIMELINE },
		{ "binary", required_argument, NULL, OPT_BINARY },
		{ "symbol", required_argument, NULL, OPT_SYMBOL },
		{ "measure", no_argument, NULL, OPT_MEASURE },
		{ "timeout", required_argument, NULL, OPT_TIMEOUT },
		{ "model", required_argument, NULL, OPT_MODEL },
		{ "cpuid", required_argument, NULL, OPT_CPUID },
		{ "sysroot", required_argument, NULL, OPT_SYSROOT },
		CLI_OUTPUT_OPTIONS,
		{},
	};
	int option;

	while ((option = cli_next_option(argc, argv, "ho:", known, &options->shared)) != -1)
		if (take_option(option, options))
			return -EINVAL;
	options->file = argv[optind];
	if (options->help)
		return 0;
	if (!options->binary != !options->symbol)
		return pt_fail(-EINVAL, "--binary and --symbol go together");
	if (argc - optind > (options->binary ? 0 : 1))
		return pt_fail(-EINVAL, "give one file of assembly, or --binary; see --help");
	if (!options->file && !options->binary && isatty(STDIN_FILENO))
		return pt_fail(-EINVAL, "give a file of assembly, or '-' to type it; see --help");
	return 0;
}

/* Gives the number of regions that the source marks. */
static int load_source(struct options *options, char **source)
{
	struct pt_strbuf loops = { 0 };
	struct function function;
	int err;

	if (!options->binary) {
		const char *path = options->file ?: "-";

		options->job.source_name = strcmp(path, "-") ? path : "standard input";
		return source_read(path, source);
	}
	options->job.source_name = "capstone's listing";
	err = function_read(options->binary, options->symbol, &function) ?:
		      innermost_loops(&function, &loops);
	if (!err && !options->job.triple)
		options->job.triple = function.arch->name;
	free(function.code);
	pt_buf_str(&loops);
	*source = loops.data;
	return err;
}

static const char *model_by_cpuid(const char *cpuid)
{
	const struct pt_model *model = pt_model_by_cpuid(cpuid);

	return model ? pt_model_name(model) : NULL;
}

static const char *host_model(const char *sysroot)
{
	char cpuid[PT_CPUID_MAX];

	return pt_cpuid_read(sysroot, sysroot ? 0 : sched_getcpu(), cpuid) ? NULL :
									     model_by_cpuid(cpuid);
}

/* The table that the user asked for, if any. */
static int chosen_model(const struct pmutab_catalog_opts *choice, const char **name)
{
	const struct pt_model *model = NULL;

	if (choice->model)
		model = pt_model_by_name(choice->model);
	else if (choice->cpuid)
		model = pt_model_by_cpuid(choice->cpuid);
	else
		return 0;
	if (!model)
		return pt_fail(-ENOENT, "no table for '%s'; see 'pmutab list --models'",
			       choice->model ?: choice->cpuid);
	*name = pt_model_name(model);
	return 0;
}

/* LLVM gives a CPU that is newer than itself the name of an older one, so ask our tables too. */
static bool is_host_cpu(const char *cpu, const struct mca *mca, const char *host)
{
	if (host && pipeline_find(NULL, host, NULL))
		return pipeline_find(cpu, host, NULL);
	return !strcmp(cpu, mca->host_cpu) && strcmp(cpu, "generic") != 0;
}

/* Settles the job's CPU, and the table whose events confirm its stalls. */
static int choose_cpu(struct options *options, const struct mca *mca, const char **model)
{
	const char *host = host_model(options->shared.catalog.sysroot);
	struct mca_job *job = &options->job;
	static struct pipeline usual; /* the job points at its name */
	struct pipeline pipeline;
	bool for_host = options->measure;
	int err = chosen_model(&options->shared.catalog, model);

	if (err)
		return err;
	/* The name of a table does for its CPU. */
	if (job->cpu && !pipeline_find(job->cpu, NULL, NULL) &&
	    pipeline_find(NULL, job->cpu, &usual)) {
		*model = *model ?: job->cpu;
		job->cpu = usual.cpu;
	}
	if (!job->cpu && *model) {
		if (!pipeline_find(NULL, *model, &usual))
			return pt_fail(-ENOENT, "give LLVM's name for %s with --mcpu", *model);
		job->cpu = usual.cpu;
	} else if (!job->cpu) {
		if (job->triple &&
		    strncmp(job->triple, mca->host_triple, strcspn(job->triple, "-")))
			return pt_fail(-EINVAL, "the code is for %s: name its CPU with --mcpu",
				       job->triple);
		job->cpu = mca->host_cpu[0] && mca->host_cpu[0] != '(' ? mca->host_cpu : "generic";
		*model = host;
		for_host = true;
	}
	if (pipeline_find(job->cpu, host, &pipeline) || pipeline_find(job->cpu, NULL, &pipeline)) {
		*model = *model ?: pipeline.model;
		job->likely_triple = pipeline.triple;
	}
	if (for_host && !is_host_cpu(job->cpu, mca, host))
		cli_message(
			"warning: the prediction is for LLVM %s's %s, which is not this machine's CPU%s%s%s",
			mca->version, job->cpu, host ? " (" : "", host ?: "", host ? ")" : "");
	return 0;
}

/* Such as that a call is taken to last 100 cycles. */
static void pass_on_warnings(char *messages)
{
	for (char *line; (line = pt_next_line(&messages));)
		if ((strstr(line, "warning: ") || strstr(line, "note: ")) &&
		    !strstr(line, "bottleneck analysis"))
			cli_message("llvm-mca: %s", line);
}

static int measure_all(const struct options *options, struct prediction *prediction)
{
	const struct report *report = &prediction->report;
	int err = 0;

	prediction->measurements = calloc(report->nr_regions, sizeof(*prediction->measurements));
	if (!prediction->measurements)
		return pt_nomem();
	for (int i = 0; i < report->nr_regions && !err; i++)
		err = measure_region(&report->regions[i], options->job.triple, options->timeout,
				     &prediction->measurements[i]);
	return err;
}

/* The output is opened last, so that a failure leaves an earlier result as it was. */
static int print(const struct cli_options *shared, const struct prediction *prediction)
{
	FILE *stream;
	int err = cli_open_output(shared->output, false, stdout, &stream);

	if (err)
		return err;
	return prediction_print(prediction, stream, shared->format) ?: cli_close_output(stream);
}

static int predict(struct options *options, const char *source, int marked)
{
	struct prediction prediction = {};
	char *text = NULL, *messages = NULL;
	struct mca mca;
	int err;

	options->job.source = source;
	err = mca_open(&mca) ?: choose_cpu(options, &mca, &prediction.model);
	if (!err)
		err = mca_run(&mca, &options->job, &text, &messages);
	if (!err)
		err = report_parse(text, &prediction.report);
	if (err)
		goto out;
	pass_on_warnings(messages);
	if (prediction.report.nr_regions < marked)
		cli_message("warning: %d of the %d regions hold no instruction, and get no number",
			    marked - prediction.report.nr_regions, marked);
	prediction.cpu = options->job.cpu;
	prediction.llvm = mca.version;
	prediction.timeline = options->job.timeline;
	if (options->measure)
		err = measure_all(options, &prediction);
	if (!err)
		err = print(&options->shared, &prediction);
out:
	free(prediction.measurements);
	report_release(&prediction.report);
	free(messages);
	free(text);
	return err;
}

int main(int argc, char **argv)
{
	struct options options = { .job.iterations = 100, .timeout = 2 };
	char *source = NULL;
	int ret;

	cli_init("predict");
	/* While it is ignored, children leave no status. */
	signal(SIGCHLD, SIG_DFL);
	if (parse_options(argc, argv, &options) ||
	    cli_protect_input(options.file, options.shared.output) ||
	    cli_protect_input(options.binary, options.shared.output))
		return cli_fail(EXIT_USAGE);
	if (options.help)
		return cli_help(help);
	ret = load_source(&options, &source);
	if (ret >= 0)
		ret = predict(&options, source, ret);
	free(source);
	return ret ? cli_fail(EXIT_FAILURE) : EXIT_SUCCESS;
}
