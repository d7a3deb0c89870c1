// SPDX-License-Identifier: GPL-2.0-only
/* pmutab export: counts for Prometheus, over HTTP or in a file. */
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/cgroup.h"
#include "common/cli.h"
#include "page.h"
#include "server.h"
#include "textfile.h"

#define DEFAULT_ADDRESS "127.0.0.1:9867"
#define DEFAULT_USER "nobody"
#define DEFAULT_INTERVAL_MS 5000
#define DEFAULT_EVENTS                                                                 \
	"cpu-clock,context-switches,cpu-migrations,page-faults,{cycles,instructions}," \
	"{branches,branch-misses},{cache-references,cache-misses}"
/* The standard streams, libevent's own, and files that are open for a moment. */
#define OTHER_DESCRIPTORS 32

static const char help[] =
	"Usage: pmutab export [OPTION]...\n"
	"Count on every CPU, or in cgroups, and serve the counts to Prometheus.\n\n"
	"  -e, --event EVENTS       events and presets, as for 'pmutab stat'\n"
	"  -M, --metrics METRICS    metrics and groups of them\n"
	"  -C, --cpu LIST           count on these CPUs only\n"
	"  -G, --cgroup PATTERNS    count the cgroups that match, such as 'system.slice/*'\n"
	"  -A, --per-cpu            with -G, keep the CPUs apart\n"
	"      --listen ADDR:PORT   serve /metrics there (default " DEFAULT_ADDRESS ")\n"
	"      --textfile FILE      keep FILE up to date, for node_exporter\n"
	"  -I, --interval MS        how often to write it (default 5000)\n"
	"      --user USER          when started as root, become USER (default " DEFAULT_USER ")\n"
	"      --no-follow          keep no right to count new CPUs and cgroups\n" CLI_CATALOG_HELP;

enum {
	OPT_LISTEN = OPT_FIRST_OWN,
	OPT_TEXTFILE,
	OPT_USER,
	OPT_NO_FOLLOW
};

static const struct option long_options[] = {
	{ "event", required_argument, NULL, 'e' },
	{ "metrics", required_argument, NULL, 'M' },
	{ "cpu", required_argument, NULL, 'C' },
	{ "cgroup", required_argument, NULL, 'G' },
	{ "per-cpu", no_argument, NULL, 'A' },
	{ "listen", required_argument, NULL, OPT_LISTEN },
	{ "textfile", required_argument, NULL, OPT_TEXTFILE },
	{ "interval", required_argument, NULL, 'I' },
	{ "user", required_argument, NULL, OPT_USER },
	{ "no-follow", no_argument, NULL, OPT_NO_FOLLOW },
	{ "help", no_argument, NULL, 'h' },
	CLI_CATALOG_OPTIONS,
	{},
};

static struct exporter {
	struct cli_options shared;
	struct pmutab_request *request;
	const char *address, *path, *user, *cpu_list;
	bool no_follow;
	int interval_ms;
	struct pt_cpulist cpus;
	struct cgroup_finder finder;

	struct pmutab_catalog *catalog;
	struct pt_arena arena;
	struct pmutab_plan *plan;
	struct collector collector;
	struct page page;
	struct textfile textfile;
	bool textfile_failing;
	struct event_base *base;
	struct server *server;
} exporter = { .interval_ms = DEFAULT_INTERVAL_MS };

static int add_names(enum pmutab_item item, const char *names)
{
	if (!*names)
		return pt_fail(-EINVAL, "-e and -M take names, not an empty list");
	return pmutab_request_add(exporter.request, item, names);
}

static int take_option(int option)
{
	switch (option) {
	case 'e':
		return add_names(PMUTAB_EVENTS, optarg);
	case 'M':
		return add_names(PMUTAB_METRICS, optarg);
	case 'C':
		exporter.collector.only_cpus = &exporter.cpus;
		exporter.cpu_list = optarg;
		return pt_cpulist_parse(&exporter.arena, optarg, &exporter.cpus);
	case 'G':
		exporter.collector.finder = &exporter.finder;
		return cgroup_finder_add(&exporter.finder, optarg);
	case 'A':
		exporter.collector.per_cpu = true;
		return 0;
	case 'I':
		return cli_parse_int("--interval", optarg, 1, INT_MAX, &exporter.interval_ms);
	case OPT_LISTEN:
		exporter.address = optarg;
		return 0;
	case OPT_TEXTFILE:
		exporter.path = optarg;
		return 0;
	case OPT_USER:
		exporter.user = optarg;
		return 0;
	case OPT_NO_FOLLOW:
		exporter.no_follow = true;
		return 0;
	default:
		return -EINVAL;
	}
}

static int make_plan(void)
{
	struct pmutab_request *request = exporter.request;
	const struct pmutab_plan_info *plan;
	int err = pmutab_catalog_open(&exporter.shared.catalog, &exporter.catalog);

	err = err ?: pmutab_request_add(request, PMUTAB_DEFAULT_EVENTS, DEFAULT_EVENTS);
	err = err ?: pmutab_request_add(request, PMUTAB_CPUS, exporter.cpu_list ?: "all");
	err = err ?: pmutab_plan_build(exporter.catalog, request, &exporter.plan);
	if (err)
		return err;
	plan = pmutab_plan_info(exporter.plan);
	for (int i = 0; i < plan->nr_events; i++) {
		const struct pmutab_plan_event *event = plan->events[i];

		if (!event->hidden && (event->snapshot || event->measured))
			return pt_fail(-EINVAL,
				       "%s does not add up over time, so it cannot be exported",
				       event->name);
		if (exporter.collector.finder && event->uncore)
			return pt_fail(-EINVAL, "%s counts for the whole machine, not for a cgroup",
				       event->name);
	}
	return 0;
}

/* Says once what will have no samples. */
static void tell_of_plan(void)
{
	const struct pmutab_plan_info *plan = pmutab_plan_info(exporter.plan);
	bool any = false;

	for (int i = 0; i < plan->nr_notes; i++)
		cli_message("%s", plan->notes[i]);
	for (int i = 0; i < plan->nr_events; i++) {
		const struct pmutab_plan_event *event = plan->events[i];

		if (event->unsupported)
			cli_message("%s is unsupported: %s", event->name, event->unsupported);
		else if (event->note)
			cli_message("%s: %s", event->name, event->note);
		any |= !event->unsupported && event->nr_pmus && !event->measured;
	}
	if (!any)
		cli_message("none of the events can be counted here; see 'pmutab doctor'");
}

/* Cgroups may appear in any number, so take all that may be had. */
static int spare_descriptors(void)
{
	struct rlimit limit = {};

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
	getrlimit(RLIMIT_NOFILE, &limit);
	return (int)MIN(limit.rlim_cur, INT_MAX) - OTHER_DESCRIPTORS -
	       (exporter.address ? SERVER_DESCRIPTORS : 0);
}

static int start_counting(void)
{
	struct collector *collector = &exporter.collector;
	int err = 0;

	tell_of_plan();
	collector->plan = exporter.plan;
	collector->per_cpu |= !collector->finder;
	collector->spare_descriptors = spare_descriptors();
	if (collector->finder)
		err = pt_cgroup_mount(exporter.finder.mount, sizeof(exporter.finder.mount));
	err = err ?: collector_start(collector) ?: page_init(&exporter.page, collector->info);
	if (!err && !collector->nr_cpus)
		return pt_fail(-ENODEV, "no CPU of %s is online", exporter.cpu_list);
	if (!err && !collector->nr_subjects)
		cli_message("no cgroup under %s matches yet", exporter.finder.mount);
	return err;
}

static int drop_privileges(void)
{
	struct identity identity = { geteuid(), getegid() };
	int err = 0;

	if (exporter.user || (!identity.uid && !exporter.path))
		err = identity_of_user(exporter.user ?: DEFAULT_USER, &identity);
	else if (!identity.uid)
		identity = exporter.textfile.owner;
	if (!err)
		err = privileges_drop(&identity, !exporter.no_follow);
	if (err < 0)
		return err;
	exporter.collector.frozen = !err;
	if (!err && !exporter.no_follow)
		cli_message(
			"new CPUs and cgroups will not be counted, since CAP_PERFMON is not enough here; set kernel.perf_event_paranoid to 2 or less");
	return 0;
}

static const struct pt_strbuf *current_page(void)
{
	if (collector_update(&exporter.collector) ||
	    page_render(&exporter.page, &exporter.collector))
		return NULL;
	return &exporter.page.text;
}

static int write_textfile(void)
{
	const struct pt_strbuf *page = current_page();

	return page ? textfile_write(&exporter.textfile, page) : -EIO;
}

/* A full disk may clear up, so carry on, and say so once. */
static void tick(evutil_socket_t unused, short what, void *data)
{
	bool failed = write_textfile();

	if (failed && !exporter.textfile_failing)
		cli_message("%s", pmutab_error());
	exporter.textfile_failing = failed;
}

static void stop(evutil_socket_t signal, short what, void *data)
{
	event_base_loopbreak(exporter.base);
}

static int run_loop(void)
{
	const struct timeval interval = { exporter.interval_ms / 1000,
					  exporter.interval_ms % 1000 * 1000L };
	struct event *events[] = {
		evsignal_new(exporter.base, SIGINT, stop, NULL),
		evsignal_new(exporter.base, SIGTERM, stop, NULL),
		event_new(exporter.base, -1, EV_PERSIST, tick, NULL),
	};
	int err = 0;

	if (!events[0] || !events[1] || !events[2] || event_add(events[0], NULL) ||
	    event_add(events[1], NULL) || (exporter.path && event_add(events[2], &interval)))
		err = pt_nomem();
	if (!err && exporter.path)
		err = write_textfile();
	if (!err && exporter.server)
		cli_message("serving %s", server_url(exporter.server));
	if (!err && event_base_dispatch(exporter.base) < 0)
		err = pt_fail_errno("the event loop failed");
	if (!err && exporter.path)
		err = write_textfile();
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		if (events[i])
			event_free(events[i]);
	return err;
}

static int export(void)
{
	int err;

	err = make_plan();
	if (err)
		return cli_fail(err == -EACCES || err == -EPERM || err == -ENOSYS ? EXIT_FAILURE :
										    EXIT_USAGE);
	exporter.base = event_base_new();
	if (!exporter.base) {
		cli_message("cannot start libevent");
		return EXIT_FAILURE;
	}
	if (exporter.address) {
		err = server_open(exporter.base, exporter.address, current_page, &exporter.server);
		if (err)
			return cli_fail(err == -EINVAL ? EXIT_USAGE : EXIT_FAILURE);
	}
	if (exporter.path && textfile_open(&exporter.textfile, exporter.path))
		return cli_fail(EXIT_FAILURE);
	if (start_counting() || drop_privileges() || run_loop())
		return cli_fail(EXIT_FAILURE);
	return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	int option, status;

	cli_init("export");
	if (pmutab_request_new(&exporter.request))
		return cli_fail(EXIT_FAILURE);
	while ((option = cli_next_option(argc, argv, "e:M:C:G:AI:h", long_options,
					 &exporter.shared)) != -1) {
		if (option == 'h')
			return cli_help(help);
		if (take_option(option))
			return cli_fail(EXIT_USAGE);
	}
	if (optind < argc) {
		cli_message("unexpected argument '%s'; see 'pmutab export --help'", argv[optind]);
		return EXIT_USAGE;
	}
	if (!exporter.address && !exporter.path)
		exporter.address = DEFAULT_ADDRESS;
	status = export();
	server_close(exporter.server);
	if (exporter.base)
		event_base_free(exporter.base);
	collector_free(&exporter.collector);
	page_free(&exporter.page);
	return status;
}
