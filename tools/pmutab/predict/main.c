// SPDX-License-Identifier: GPL-2.0-only
/* pmutab predict: what a CPU's pipeline should do with some instructions. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include <pmutab/names.h>

#include "base/text.h"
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
	"       pmutab predict [OPTION]... --profile RECORDING [--binary FILE] [--symbol NAME]\n"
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
	"      --profile RECORDING  take the loops that have the most samples, hottest first\n"
	"      --debug-dir DIR      also look for debug files in DIR\n"
	"      --measure            also RUN each region, and time it\n"
	"      --timeout SECONDS    when a measured region counts as hung (default: 2)\n"
	"      --model NAME         take the CPU and its events from this table\n"
	"      --cpuid ID           or from the table of the CPU with this identity\n"
	"      --sysroot DIR        identify this machine from DIR/sys and DIR/proc\n" CLI_OUTPUT_HELP;

struct options {
	struct cli_options shared;
	struct mca_job job;
	const char *file;
	struct hot_loops code; /* where machine code comes from, and then the hot loops */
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
	OPT_PROFILE,
	OPT_DEBUG_DIR,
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
		options->code.binary = optarg;
		return 0;
	case OPT_SYMBOL:
		options->code.symbol = optarg;
		return 0;
	case OPT_PROFILE:
		options->code.recording = optarg;
		return 0;
	case OPT_DEBUG_DIR:
		options->code.debug_dir = optarg;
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
		{ "profile", required_argument, NULL, OPT_PROFILE },
		{ "debug-dir", required_argument, NULL, OPT_DEBUG_DIR },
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
	if (options->code.recording && options->file)
		return pt_fail(-EINVAL, "--profile takes machine code, and no file of assembly");
	if (options->code.recording)
		return 0;
	if (!options->code.binary != !options->code.symbol)
		return pt_fail(-EINVAL,
			       "--binary and --symbol go together, unless --profile is given");
	if (argc - optind > (options->code.binary ? 0 : 1))
		return pt_fail(-EINVAL, "give one file of assembly, or --binary; see --help");
	if (!options->file && !options->code.binary && isatty(STDIN_FILENO))
		return pt_fail(-EINVAL, "give a file of assembly, or '-' to type it; see --help");
	return 0;
}

/* Gives the number of regions that the source marks. */
static int load_source(struct options *options, char **source)
{
	struct pt_strbuf loops = { 0 };
	struct function function = {};
	int err;

	if (!options->code.binary && !options->code.recording) {
		const char *path = options->file ?: "-";

		options->job.source_name = strcmp(path, "-") ? path : "standard input";
		return source_read(path, source);
	}
	options->job.source_name = "capstone's listing";
	if (options->code.recording)
		err = hot_loops_find(&options->code, &loops);
	else
		err = function_read(options->code.binary, options->code.symbol, options->code.debug_dir, &function) ?:
			      innermost_loops(&function, &loops);
	if (!err && !options->job.triple)
		options->job.triple = function.arch ? function.arch->name : options->code.triple;
	free(function.code);
	pt_buf_str(&loops);
	*source = loops.data;
	return err;
}

static const char *host_model(const char *sysroot)
{
	struct pmutab_catalog_opts opts = { .size = sizeof(opts), .sysroot = sysroot };
	struct pmutab_model model = { .size = sizeof(model) };
	struct pmutab_core core = { .size = sizeof(core) };
	struct pmutab_catalog *catalog;

	if (pmutab_catalog_open(&opts, &catalog))
		return NULL;
	if (pmutab_core_lookup(catalog, 0, &core) > 0 && core.model)
		pmutab_model_find(core.model, &model);
	pmutab_catalog_close(catalog);
	return model.name;
}

/* The table that the user asked for, if any. */
static int chosen_model(const struct pmutab_catalog_opts *choice, const char **name)
{
	struct pmutab_model model = { .size = sizeof(model) };
	const char *wanted = choice->model ?: choice->cpuid;

	if (wanted && pmutab_model_find(wanted, &model) < 0)
		return pt_fail(-ENOENT, "no table for '%s'; see 'pmutab list --models'", wanted);
	*name = model.name;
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
	if (!err && options->code.count &&
	    options->code.count != (size_t)prediction.report.nr_regions)
		err = pt_fail(-EPROTO, "llvm-mca left out some of the loops");
	if (err)
		goto out;
	pass_on_warnings(messages);
	if (prediction.report.nr_regions < marked)
		cli_message("warning: %d of the %d regions hold no instruction, and get no number",
			    marked - prediction.report.nr_regions, marked);
	prediction.loops = options->code.loops;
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
	    cli_protect_input(options.code.recording, options.shared.output) ||
	    cli_protect_input(options.code.binary, options.shared.output))
		return cli_fail(EXIT_USAGE);
	if (options.help)
		return cli_help(help);
	ret = load_source(&options, &source);
	if (ret >= 0)
		ret = predict(&options, source, ret);
	free(source);
	hot_loops_free(&options.code);
	return ret ? cli_fail(EXIT_FAILURE) : EXIT_SUCCESS;
}
