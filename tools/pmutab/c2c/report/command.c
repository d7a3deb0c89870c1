// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "c2c/commands.h"
#include "c2c/report/report.h"
#include "c2c/spe/spe.h"
#include "common/cli.h"
#include "common/html.h"

static const char help[] =
	"Usage: pmutab c2c report [OPTION]...\n"
	"\n"
	"Report the contended cache lines in a recording from pmutab c2c record,\n"
	"perf c2c record or perf mem record. On a terminal, browse them.\n"
	"\n"
	"  -i, --input FILE         read FILE, or - for a pipe (default: perf.data)\n"
	"  -d, --display KIND       rank by tot, lcl or rmt HITM loads, or by peer snoops\n"
	"  -c, --coalesce FIELDS    tell accesses apart by pid, tid, iaddr and dso\n"
	"                           (default: pid,tid,iaddr)\n"
	"      --double-cl          treat each pair of lines as one\n"
	"      --show-all           include lines with under 0.1% of the contention\n"
	"      --stats              print only the summary\n"
	"      --stdio              print text, even on a terminal\n"
	"  -N, --node-info          list each access's CPUs\n"
	"      --no-source          do not look up source lines\n"
	"  -k, --vmlinux FILE       take the kernel's names from FILE\n"
	"      --debug-dir DIR      also look for debug files in DIR/.build-id\n" CLI_OUTPUT_HELP
		CLI_HTML_HELP;

enum {
	OPT_DOUBLE_CL = OPT_FIRST_OWN,
	OPT_SHOW_ALL,
	OPT_STATS,
	OPT_STDIO,
	OPT_NO_SOURCE,
	OPT_DEBUG_DIR,
};

static const struct option long_options[] = { { "input", required_argument, NULL, 'i' },
					      { "display", required_argument, NULL, 'd' },
					      { "coalesce", required_argument, NULL, 'c' },
					      { "double-cl", no_argument, NULL, OPT_DOUBLE_CL },
					      { "show-all", no_argument, NULL, OPT_SHOW_ALL },
					      { "stats", no_argument, NULL, OPT_STATS },
					      { "stdio", no_argument, NULL, OPT_STDIO },
					      { "node-info", no_argument, NULL, 'N' },
					      { "no-source", no_argument, NULL, OPT_NO_SOURCE },
					      { "vmlinux", required_argument, NULL, 'k' },
					      { "debug-dir", required_argument, NULL,
						OPT_DEBUG_DIR },
					      CLI_HTML_OPTION,
					      CLI_OUTPUT_OPTIONS,
					      {} };

/* Until --format gives one. */
#define NO_FORMAT ((enum pt_format)(PT_FORMAT_JSON + 1))

struct options {
	struct cli_options cli;
	struct analysis_options analysis;
	const char *input, *vmlinux, *debug_dir;
	bool stats, stdio, list_cpus, no_source, help;
};

struct keyword {
	const char *name;
	unsigned int value;
};

static unsigned int look_up(const struct keyword *keywords, const char *word)
{
	while (keywords->name && pt_casecmp(keywords->name, word))
		keywords++;
	return keywords->value;
}

static int parse_display(const char *text, enum ranking *ranking)
{
	static const struct keyword kinds[] = {
		{ "tot", RANK_HITM },
		{ "lcl", RANK_LOCAL_HITM },
		{ "rmt", RANK_REMOTE_HITM },
		{ "peer", RANK_PEER },
		{},
	};

	*ranking = look_up(kinds, text);
	return *ranking ? 0 : pt_fail(-EINVAL, "-d takes tot, lcl, rmt or peer, not '%s'", text);
}

static int parse_coalesce(char *text, unsigned int *fields)
{
	static const struct keyword names[] = {
		{ "pid", BY_PID }, { "tid", BY_TID }, { "iaddr", BY_IP }, { "dso", BY_OBJECT }, {},
	};

	for (*fields = 0; text;) {
		const char *word = pt_trim(strsep(&text, ","));

		if (!look_up(names, word) && pt_casecmp(word, "offset"))
			return pt_fail(-EINVAL, "-c takes pid, tid, iaddr and dso, not '%s'", word);
		*fields |= look_up(names, word);
	}
	return 0;
}

static int parse_option(int option, struct options *o)
{
	switch (option) {
	case 'i':
		o->input = optarg;
		return 0;
	case 'd':
		return parse_display(optarg, &o->analysis.ranking);
	case 'c':
		return parse_coalesce(optarg, &o->analysis.coalesce);
	case 'k':
		o->vmlinux = optarg;
		return access(optarg, R_OK) ? pt_fail_errno("cannot read %s", optarg) : 0;
	case OPT_DEBUG_DIR:
		o->debug_dir = optarg;
		return access(optarg, R_OK) ? pt_fail_errno("cannot read %s", optarg) : 0;
	default:
		o->analysis.double_lines |= option == OPT_DOUBLE_CL;
		o->analysis.show_all |= option == OPT_SHOW_ALL;
		o->stats |= option == OPT_STATS;
		o->stdio |= option == OPT_STDIO;
		o->list_cpus |= option == 'N';
		o->no_source |= option == OPT_NO_SOURCE;
		o->help |= option == 'h';
		return option == '?' ? -EINVAL : 0;
	}
}

static int parse_options(int argc, char **argv, struct options *o)
{
	int option, err;

	while ((option = cli_next_option(argc, argv, "i:d:c:k:No:h", long_options, &o->cli)) >= 0) {
		err = parse_option(option, o);
		if (err)
			return err;
	}
	if (optind < argc)
		return pt_fail(-EINVAL, "unexpected '%s'; name the recording with -i",
			       argv[optind]);
	if (cli_protect_input(o->input, o->cli.output) || cli_protect_input(o->input, o->cli.html))
		return -EINVAL;
	o->stdio |= o->stats || o->cli.output || o->cli.html || o->cli.format != NO_FORMAT;
	if (o->cli.format == NO_FORMAT)
		o->cli.format = PT_FORMAT_TEXT;
	return 0;
}

static bool has_memory_samples(const struct analysis *a)
{
	return a->reader->timer || counts_sum(&a->total, UNUSABLE) < a->total.of[SAMPLES];
}

static void explain_no_samples(const struct report *r)
{
	uint64_t samples = r->analysis.total.of[SAMPLES];

	cli_message(
		"%s has %" PRIu64
		" sample%s, but no memory samples; record them with 'pmutab c2c record -- COMMAND' or 'perf c2c record'",
		r->path, samples, samples == 1 ? "" : "s");
}

static int present(struct report *r, const struct options *o)
{
	bool on_terminal = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
	struct html_page page;
	FILE *out;
	int err;

	if (!o->stdio && on_terminal && r->analysis.nr_lines && !browse(r))
		return 0;
	err = html_open(&page, o->cli.html) ?: cli_open_output(o->cli.output, false, stdout, &out);
	if (err)
		return err;
	if (o->cli.format == PT_FORMAT_TEXT)
		print_text(r, out);
	else
		err = print_rows(r, o->cli.format, out);
	if (!err && page.rows)
		err = print_rows(r, PT_FORMAT_JSON, page.rows);
	return html_close(&page, cli_close_output(out) ?: err);
}

static void warn_of_objects(const struct objects *objects)
{
	for (size_t i = 0; i < objects->table.count; i++) {
		const struct object *object = objects_at(objects, i);

		if (object->problem)
			cli_message("%s %s, so its code and data have no names", object->path,
				    object->problem);
	}
}

static int report_analysis(struct report *r, const struct options *o)
{
	struct reader *reader = r->analysis.reader;
	bool usable = has_memory_samples(&r->analysis);
	int status = usable && !reader->truncated ? EXIT_SUCCESS : EXIT_FAILURE;

	namer_init(&r->namer, reader, &r->analysis.tasks);
	r->namer.no_source = o->no_source;
	r->namer.objects.vmlinux = o->vmlinux;
	r->namer.objects.debug_dir = o->debug_dir;
	report_conclude(r);
	if ((usable || o->stats || o->cli.format != PT_FORMAT_TEXT) && present(r, o))
		status = cli_fail(EXIT_FAILURE);
	warn_of_objects(&r->namer.objects);
	report_free(r);
	if (reader->truncated)
		cli_message("%s is truncated; only its first %" PRIu64 " samples could be read",
			    r->path, r->analysis.total.of[SAMPLES]);
	if (!usable)
		explain_no_samples(r);
	return status;
}

int c2c_report(int argc, char **argv)
{
	struct options o = {
		.cli.format = NO_FORMAT,
		.analysis.coalesce = BY_PID | BY_TID | BY_IP,
		.input = "perf.data",
	};
	struct report report = {};
	struct reader reader;
	int err, status;

	if (parse_options(argc, argv, &o))
		return cli_fail(EXIT_USAGE);
	if (o.help)
		return cli_help(help);
	report.path = strcmp(o.input, "-") ? o.input : "standard input";
	report.stats_only = o.stats;
	report.list_cpus = o.list_cpus;

	err = reader_open(&reader, o.input) ?: analyse(&report.analysis, &reader, &o.analysis);
	if (!err && reader.has_spe_trace && !has_memory_samples(&report.analysis)) {
		analysis_free(&report.analysis);
		report.analysis = (struct analysis){};
		err = spe_reopen(&reader) ?: analyse(&report.analysis, &reader, &o.analysis);
	}
	if (err)
		cli_message("%s: %s", report.path, pmutab_error());
	status = err ? EXIT_FAILURE : report_analysis(&report, &o);
	analysis_free(&report.analysis);
	reader_close(&reader);
	return status;
}
