// SPDX-License-Identifier: GPL-2.0-only
/* pmutab profile: which functions and lines the time, or any other event, goes to. */
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "common/html.h"
#include "hotspots/flame.h"
#include "hotspots/page.h"
#include "profile/profile.h"

/* A record holds 64 KiB, with the rest of its sample. */
#define MAX_STACK_SIZE 63488
/* Far from any round number, so that samples do not keep step with a program's own timers. */
#define FREQUENCY 3617
/* A page lists this many functions and lines. */
#define PAGE_ROWS 200

static const char help[] =
	"Usage: pmutab profile [OPTION]... -- COMMAND [ARGUMENT]...\n"
	"       pmutab profile [OPTION]... -p PID[,PID]... | -a  [-- COMMAND]\n"
	"       pmutab profile [OPTION]... -i FILE\n"
	"Sample a program, and rank its functions and source lines.\n"
	"\n"
	"  -e, --event EVENTS       sample by these events or presets (default: cycles or the timer)\n"
	"  -M, --metrics NAMES      compute these metrics for each function\n"
	"      --metric NAME=EXPR   compute a formula of your own for each function\n"
	"  -g                       record call stacks, with or without frame pointers\n"
	"      --call-graph HOW     record them by 'fp' alone, or by 'dwarf[,BYTES]' as -g does\n"
	"  -F, --freq HZ            samples a second (default: 3617, or 919 with -g)\n"
	"  -c, --count N            take a sample every N events instead\n"
	"  -p, --pid PIDS           sample these running processes\n"
	"  -a, --all-cpus           sample the whole machine\n"
	"  -u, --all-user           sample user code only\n"
	"  -k, --all-kernel         sample kernel code only\n"
	"      --save FILE          keep the recording, which perf also reads\n"
	"  -i, --input FILE         report on a recording of pmutab's or perf's\n"
	"      --top N              show N functions and N lines\n"
	"      --folded             print the first event's stacks, for flame graph tools\n"
	"      --no-source          do not look up source lines or inlined calls\n"
	"      --all-source         look them up in system libraries too\n"
	"      --debug-dir DIR      also look for debug files in DIR\n"
	"      --vmlinux FILE       take the kernel's names from FILE\n" CLI_HTML_HELP
		CLI_OUTPUT_HELP CLI_CATALOG_HELP;

enum {
	OPT_METRIC = OPT_FIRST_OWN,
	OPT_CALL_GRAPH,
	OPT_SAVE,
	OPT_TOP,
	OPT_FOLDED,
	OPT_NO_SOURCE,
	OPT_ALL_SOURCE,
	OPT_DEBUG_DIR,
	OPT_VMLINUX
};

static const struct option long_options[] = {
	{ "event", required_argument, NULL, 'e' },
	{ "metrics", required_argument, NULL, 'M' },
	{ "metric", required_argument, NULL, OPT_METRIC },
	{ "call-graph", required_argument, NULL, OPT_CALL_GRAPH },
	{ "freq", required_argument, NULL, 'F' },
	{ "count", required_argument, NULL, 'c' },
	{ "pid", required_argument, NULL, 'p' },
	{ "all-cpus", no_argument, NULL, 'a' },
	{ "all-user", no_argument, NULL, 'u' },
	{ "all-kernel", no_argument, NULL, 'k' },
	{ "save", required_argument, NULL, OPT_SAVE },
	{ "input", required_argument, NULL, 'i' },
	{ "top", required_argument, NULL, OPT_TOP },
	{ "folded", no_argument, NULL, OPT_FOLDED },
	{ "no-source", no_argument, NULL, OPT_NO_SOURCE },
	{ "all-source", no_argument, NULL, OPT_ALL_SOURCE },
	{ "debug-dir", required_argument, NULL, OPT_DEBUG_DIR },
	{ "vmlinux", required_argument, NULL, OPT_VMLINUX },
	CLI_HTML_OPTION,
	CLI_OUTPUT_OPTIONS,
	CLI_CATALOG_OPTIONS,
	{},
};

static int request(struct options *o, enum pmutab_item item)
{
	int err = o->request ? 0 : pmutab_request_new(&o->request);

	return err ?: pmutab_request_add(o->request, item, optarg);
}

static int parse_call_graph(const char *text, struct record_options *o)
{
	int size = DEFAULT_STACK_SIZE, err = 0;

	if (!pt_casecmp(text, "fp"))
		size = 0;
	else if (pt_starts_with_any_case(text, "dwarf,"))
		err = cli_parse_int("--call-graph dwarf", text + strlen("dwarf,"), 8,
				    MAX_STACK_SIZE, &size);
	else if (pt_casecmp(text, "dwarf"))
		err = pt_fail(-EINVAL, "--call-graph takes fp, dwarf or dwarf,BYTES, not '%s'",
			      text);
	o->call_chains = true;
	o->stack_size = unwind_registers() ? size / 8 * 8 : 0;
	return err;
}

static int parse_period(const char *text, uint64_t *period)
{
	if (pt_parse_u64(text, period) && *period && *period <= INT64_MAX)
		return 0;
	return pt_fail(-EINVAL, "-c takes a whole number above 0, not '%s'", text);
}

static int parse_option(int option, struct options *o)
{
	switch (option) {
	case 'e':
		return request(o, PMUTAB_EVENTS);
	case 'M':
		return request(o, PMUTAB_METRICS);
	case OPT_METRIC:
		return request(o, PMUTAB_FORMULA);
	case 'g':
	case OPT_CALL_GRAPH:
		return parse_call_graph(option == 'g' ? "dwarf" : optarg, &o->record);
	case 'F':
		return cli_parse_int("-F", optarg, 1, INT_MAX, &o->record.frequency);
	case 'c':
		return parse_period(optarg, &o->record.period);
	case 'p':
		return record_parse_pids(optarg, &o->record);
	case OPT_TOP:
		return cli_parse_int("--top", optarg, 1, INT_MAX, &o->top);
	case OPT_SAVE:
		o->save = optarg;
		return 0;
	case 'i':
		o->input = optarg;
		return 0;
	case OPT_DEBUG_DIR:
		o->debug_dir = optarg;
		return 0;
	case OPT_VMLINUX:
		o->vmlinux = optarg;
		return 0;
	default:
		o->record.system_wide |= option == 'a';
		o->record.user_only |= option == 'u';
		o->record.kernel_only |= option == 'k';
		o->folded |= option == OPT_FOLDED;
		o->no_source |= option == OPT_NO_SOURCE;
		o->all_source |= option == OPT_ALL_SOURCE;
		o->help |= option == 'h';
		return option == '?' ? -EINVAL : 0;
	}
}

static int check_options(const struct options *o)
{
	const struct record_options *r = &o->record;
	const char *recording = o->input ?: o->save;
	bool records = o->command || r->nr_pids || r->system_wide;

	if (o->input &&
	    (records || o->save || r->frequency || r->period || r->user_only || r->kernel_only))
		return pt_fail(
			-EINVAL,
			"-i reads a recording, so it takes no command and no option that records");
	if (!o->input && !records)
		return pt_fail(-EINVAL, "name a command to run, or use -p, -a or -i; see --help");
	if (r->system_wide && r->nr_pids)
		return pt_fail(-EINVAL, "-a and -p cannot be used together");
	if (r->user_only && r->kernel_only)
		return pt_fail(-EINVAL, "-u and -k cannot be used together");
	if (r->frequency && r->period)
		return pt_fail(-EINVAL, "-F and -c cannot be used together");
	if (o->folded && o->cli.format != PT_FORMAT_TEXT)
		return pt_fail(-EINVAL, "--folded is a format of its own, so it takes no --format");
	if (o->save &&
	    (!strcmp(o->save, o->cli.output ?: "") || !strcmp(o->save, o->cli.html ?: "")))
		return pt_fail(-EINVAL, "%s cannot hold both the recording and the report",
			       o->save);
	return cli_protect_input(recording, o->cli.output) ?:
		       cli_protect_input(recording, o->cli.html);
}

static int parse_options(int argc, char **argv, struct options *o)
{
	int option, err = 0;

	while (!err && (option = cli_next_option(argc, argv, "+e:M:gF:c:p:auki:o:h", long_options,
						 &o->cli)) >= 0)
		err = parse_option(option, o);
	o->command = optind < argc ? argv + optind : NULL;
	return err || o->help ? err : check_options(o);
}

struct job {
	struct options options;
	struct pmutab_catalog *catalog;
	struct named_plan plan;
	struct html_page page;
	FILE *stream;
};

static int print_page(struct job *job, struct profile *p)
{
	struct options o = job->options;
	int err;

	o.top = o.top ?: PAGE_ROWS;
	err = print_profile(p, &job->plan, &o, PT_FORMAT_JSON, job->page.rows);
	for (uint32_t i = 0; i < p->nr_events && !err; i++)
		if (p->events[i].total.samples)
			err = print_page_rows(p, i, job->page.rows);
	return err;
}

static int print(struct job *job, struct profile *p)
{
	const struct options *o = &job->options;
	uint32_t first = 0;
	int err;

	while (first + 1 < p->nr_events && !p->events[first].total.samples)
		first++;
	/* Ratios are an extra, and another tool may have named its events in any way. */
	if (!job->plan.plan)
		named_plan_of_recording(&job->plan, job->catalog, p);
	err = o->folded ? print_folded(p, first, job->stream) :
			  print_profile(p, &job->plan, o, o->cli.format, job->stream);
	if (!err)
		err = cli_close_output(job->stream);
	return !err && job->page.rows ? print_page(job, p) : err;
}

static int report(struct job *job, int fd)
{
	const struct options *o = &job->options;
	struct profile p;
	int err = profile_open(&p, o->input, fd);

	p.by_thread = o->folded || o->cli.html;
	p.system_source = o->all_source;
	p.namer.no_source = o->no_source;
	p.namer.objects.debug_dir = o->debug_dir;
	p.namer.objects.vmlinux = o->vmlinux;
	if (!err)
		err = profile_read(&p);
	if (!err && o->input && !p.samples)
		err = pt_fail(-ENODATA, "it holds no samples");
	if (err && o->input)
		pt_prefix_error("%s", o->input);
	err = html_close(&job->page, err ?: print(job, &p));
	if (!err && p.reader.truncated)
		err = pt_fail(-EBADMSG,
			      "the recording is cut short, and only what could be read is shown");
	profile_close(&p);
	return err;
}

static int record_and_report(struct job *job)
{
	struct options *o = &job->options;
	struct recorder r = { .options = &o->record, .command = o->command };
	int ret = workload_watch_signals() ?: recorder_prepare(&r, NULL), status;

	if (!o->record.frequency)
		o->record.frequency = o->record.stack_size ? STACK_FREQUENCY : FREQUENCY;
	o->record.frequency = record_allowed_frequency(o->record.frequency);
	if (!ret)
		ret = record_profile(&r, o, job->catalog, &job->plan);
	status = recorder_finish(&r, ret < 0 ? ret : 0);
	if (ret < 0)
		return status;
	if (report(job, ret))
		status = cli_fail(EXIT_OWN_FAILURE);
	close(ret);
	return status;
}

static int prepare(struct job *job)
{
	struct options *o = &job->options;
	int err = pmutab_catalog_open(&o->cli.catalog, &job->catalog);

	if (!err && o->request && o->input)
		err = pmutab_request_set(o->request, PMUTAB_REQUEST_KEEP_UNKNOWN);
	if (!err && o->request)
		err = named_plan_build(&job->plan, job->catalog, o->request);
	if (!err)
		err = html_open(&job->page, o->cli.html);
	return err ?: cli_open_output(o->cli.output, false, stdout, &job->stream);
}

int main(int argc, char **argv)
{
	struct job job = {};
	struct options *o = &job.options;
	int err, status;

	cli_init("profile");
	err = parse_options(argc, argv, o);
	out_of_memory_status = o->input ? EXIT_FAILURE : EXIT_OWN_FAILURE;
	if (err)
		status = cli_fail(o->input ? EXIT_USAGE : EXIT_OWN_FAILURE);
	else if (o->help)
		status = cli_help(help);
	else if (prepare(&job))
		status = cli_fail(out_of_memory_status);
	else if (o->input)
		status = report(&job, -1) ? cli_fail(EXIT_FAILURE) : EXIT_SUCCESS;
	else
		status = record_and_report(&job);
	named_plan_free(&job.plan);
	pmutab_catalog_close(job.catalog);
	pmutab_request_free(o->request);
	free(o->record.pids);
	return status;
}
