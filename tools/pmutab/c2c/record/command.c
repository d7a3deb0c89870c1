// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <stdlib.h>

#include "c2c/commands.h"
#include "c2c/record/recorder.h"
#include "common/cli.h"
#include "util/containers.h"

static const char help[] =
	"Usage: pmutab c2c record [OPTION]... -- COMMAND [ARGUMENT]...\n"
	"       pmutab c2c record [OPTION]... -p PID[,PID]... | -a  [-- COMMAND]\n"
	"\n"
	"Sample memory accesses: precisely where the CPU can, and otherwise on a timer.\n"
	"With -p or -a, it lasts until COMMAND or the processes end, or until Ctrl-C.\n"
	"\n"
	"  -o, --output FILE        write FILE (default: perf.data); an old one becomes FILE.old\n"
	"  -p, --pid PIDS           sample these running processes\n"
	"  -a, --all-cpus           sample the whole machine\n"
	"  -F, --freq HZ            samples a second on each CPU (default: 4000)\n"
	"  -g, --call-graph         record call chains, by frame pointer\n"
	"  -l, --ldlat CYCLES       sample only slower loads (default on Intel: 30)\n"
	"  -u, --all-user           sample user code only\n"
	"  -k, --all-kernel         sample kernel code only\n"
	"      --precise            fail instead of using the timer\n"
	"      --timer              use the timer even where precise sampling exists\n"
	"      --no-allocations     do not preload the library that logs allocation sites\n"
	"      --dry-run            list the events that would be tried, and stop\n"
	"      --format FORMAT      text, csv or json, for --dry-run\n"
	"      --sysroot DIR        choose the events from DIR/sys\n";

enum {
	OPT_PRECISE = OPT_FIRST_OWN,
	OPT_TIMER,
	OPT_DRY_RUN,
	OPT_NO_ALLOCATIONS,
};

static const struct option long_options[] = { { "pid", required_argument, NULL, 'p' },
					      { "all-cpus", no_argument, NULL, 'a' },
					      { "freq", required_argument, NULL, 'F' },
					      { "call-graph", no_argument, NULL, 'g' },
					      { "ldlat", required_argument, NULL, 'l' },
					      { "all-user", no_argument, NULL, 'u' },
					      { "all-kernel", no_argument, NULL, 'k' },
					      { "precise", no_argument, NULL, OPT_PRECISE },
					      { "timer", no_argument, NULL, OPT_TIMER },
					      { "no-allocations", no_argument, NULL,
						OPT_NO_ALLOCATIONS },
					      { "dry-run", no_argument, NULL, OPT_DRY_RUN },
					      { "sysroot", required_argument, NULL, OPT_SYSROOT },
					      CLI_OUTPUT_OPTIONS,
					      {} };

struct arguments {
	struct cli_options cli;
	struct request request;
	bool dry_run, help;
};

static int parse_option(int option, struct arguments *a)
{
	struct record_options *o = &a->request.options;

	switch (option) {
	case 'p':
		return record_parse_pids(optarg, o);
	case 'F':
		return cli_parse_int("-F", optarg, 1, INT_MAX, &o->frequency);
	case 'l':
		return cli_parse_int("-l", optarg, 1, UINT16_MAX, &o->load_latency);
	case OPT_PRECISE:
	case OPT_TIMER:
		a->request.method = option == OPT_TIMER ? METHOD_TIMER : METHOD_PRECISE;
		return 0;
	default:
		o->system_wide |= option == 'a';
		o->call_chains |= option == 'g';
		o->user_only |= option == 'u';
		o->kernel_only |= option == 'k';
		a->request.no_allocations |= option == OPT_NO_ALLOCATIONS;
		a->dry_run |= option == OPT_DRY_RUN;
		a->help |= option == 'h';
		return option == '?' ? -EINVAL : 0;
	}
}

static int parse_arguments(int argc, char **argv, struct arguments *a)
{
	struct record_options *o = &a->request.options;
	int option, err;

	while ((option = cli_next_option(argc, argv, "+p:aF:gl:uko:h", long_options, &a->cli)) >=
	       0) {
		err = parse_option(option, a);
		if (err)
			return err;
	}
	o->frequency = record_allowed_frequency(o->frequency);
	a->request.path = a->cli.output ?: "perf.data";
	a->request.command = optind < argc ? argv + optind : NULL;
	if (o->system_wide && o->nr_pids)
		return pt_fail(-EINVAL, "-a and -p cannot be used together");
	if (o->user_only && o->kernel_only)
		return pt_fail(-EINVAL, "-u and -k cannot be used together");
	if (!a->request.command && !o->system_wide && !o->nr_pids && !a->dry_run && !a->help)
		return pt_fail(-EINVAL, "name a command to run, or use -p or -a; see --help");
	return 0;
}

static int print_events(const struct sampling *s, enum pt_format format)
{
	static const struct pt_column columns[] = {
		{ "kind" },
		{ "name", "Event" },
		{ "type", "Type" },
		{ "config", "Config" },
		{ "config1", "Config1" },
		{ "config2", "Config2" },
		{ "precise", "Precise" },
		{ "sample_type", "Sample type" },
		{ "leader", "Leader" },
	};
	struct pt_rows rows;

	pt_rows_init(&rows, stdout, format, columns, ARRAY_SIZE(columns));
	for (size_t i = 0; i < s->count; i++) {
		const struct perf_event_attr *attr = &s->events[i].attr;
		struct pt_cell row[] = {
			pt_text("event"),
			pt_text(s->events[i].name),
			pt_uint(attr->type),
			pt_hex(attr->config),
			pt_hex(attr->config1),
			pt_hex(attr->config2),
			pt_uint(attr->precise_ip),
			pt_hex(attr->sample_type),
			pt_text(s->samplers[i].follows_leader ? s->events[i - 1].name : NULL),
		};

		pt_rows_add(&rows, row);
	}
	return pt_rows_finish(&rows);
}

static int dry_run(struct pmus *pmus, const struct arguments *a)
{
	const struct request *request = &a->request;
	struct sampling sampling;
	int err = -ENOENT;

	if (request->method != METHOD_TIMER)
		err = choose_precise(pmus, &request->options, &sampling);
	if (err == -ENOENT && request->method != METHOD_PRECISE)
		err = choose_timer(&request->options, &sampling);
	if (!err)
		err = print_events(&sampling, a->cli.format);
	return err ? cli_fail(EXIT_OWN_FAILURE) : EXIT_SUCCESS;
}

int c2c_record(int argc, char **argv)
{
	struct arguments a = {};
	struct pmus pmus = {};
	int status, err;

	out_of_memory_status = EXIT_OWN_FAILURE;
	err = parse_arguments(argc, argv, &a) ?: pmutab_catalog_open(&a.cli.catalog, &pmus.catalog);
	pmus.root = a.cli.catalog.sysroot;
	if (err)
		status = cli_fail(EXIT_OWN_FAILURE);
	else if (a.help)
		status = cli_help(help);
	else
		status = a.dry_run ? dry_run(&pmus, &a) : record(&pmus, &a.request);
	pmutab_catalog_close(pmus.catalog);
	pt_arena_free(&pmus.arena);
	free(a.request.options.pids);
	return status;
}
