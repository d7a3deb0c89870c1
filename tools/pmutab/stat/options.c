// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>

#include "base/text.h"
#include "stat/options.h"

#define MAX_RUNS 1000000
#define MAX_TOPDOWN_LEVEL 6
#define MIN_TIMEOUT 10

enum {
	OPT_ALL_KERNEL = OPT_FIRST_OWN,
	OPT_ALL_USER,
	OPT_APPEND,
	OPT_BPF,
	OPT_CONTROL,
	OPT_CPU_TYPE,
	OPT_EACH_CGROUP,
	OPT_FILTER,
	OPT_HIDE_ZEROS,
	OPT_HYBRID_MERGE,
	OPT_INTERVAL_CLEAR,
	OPT_INTERVAL_COUNT,
	OPT_IOSTAT,
	OPT_LOG_FD,
	OPT_METRIC,
	OPT_METRIC_NO_GROUP,
	OPT_METRIC_NO_MERGE,
	OPT_METRIC_NO_THRESHOLD,
	OPT_METRIC_ONLY,
	OPT_METRICS_FILE,
	OPT_NO_AFFINITY,
	OPT_NO_CSV_SUMMARY,
	OPT_NO_MERGE,
	OPT_NO_SCALE,
	OPT_PASSES,
	OPT_PER_CACHE,
	OPT_PER_CLUSTER,
	OPT_PER_CORE,
	OPT_PER_DIE,
	OPT_PER_NODE,
	OPT_PER_SOCKET,
	OPT_PER_THREAD,
	OPT_PERCORE_SHOW_THREAD,
	OPT_PIN,
	OPT_PMU_FILTER,
	OPT_POST,
	OPT_PRE,
	OPT_QUIET,
	OPT_REGIONS,
	OPT_SMI_COST,
	OPT_SUMMARY,
	OPT_TABLE,
	OPT_TD_LEVEL,
	OPT_TIMEOUT,
	OPT_TOPDOWN,
	OPT_TPEBS,
};

static const char short_options[] = "+aABb:C:D:de:G:ghI:ijM:no:p:r:St:Tvx:";

static const struct option long_options[] = {
	CLI_HTML_OPTION,
	CLI_OUTPUT_OPTIONS,
	CLI_CATALOG_OPTIONS,
	{ "all-cpus", no_argument, NULL, 'a' },
	{ "all-kernel", no_argument, NULL, OPT_ALL_KERNEL },
	{ "all-user", no_argument, NULL, OPT_ALL_USER },
	{ "append", no_argument, NULL, OPT_APPEND },
	{ "big-num", no_argument, NULL, 'B' },
	{ "bpf-attr-map", required_argument, NULL, OPT_BPF },
	{ "bpf-counters", no_argument, NULL, OPT_BPF },
	{ "bpf-prog", required_argument, NULL, 'b' },
	{ "cgroup", required_argument, NULL, 'G' },
	{ "control", required_argument, NULL, OPT_CONTROL },
	{ "cpu", required_argument, NULL, 'C' },
	{ "cputype", required_argument, NULL, OPT_CPU_TYPE },
	{ "delay", required_argument, NULL, 'D' },
	{ "detailed", no_argument, NULL, 'd' },
	{ "event", required_argument, NULL, 'e' },
	{ "field-separator", required_argument, NULL, 'x' },
	{ "filter", required_argument, NULL, OPT_FILTER },
	{ "for-each-cgroup", required_argument, NULL, OPT_EACH_CGROUP },
	{ "group", no_argument, NULL, 'g' },
	{ "hide-zero-events", no_argument, NULL, OPT_HIDE_ZEROS },
	{ "hybrid-merge", no_argument, NULL, OPT_HYBRID_MERGE },
	{ "interval-clear", no_argument, NULL, OPT_INTERVAL_CLEAR },
	{ "interval-count", required_argument, NULL, OPT_INTERVAL_COUNT },
	{ "interval-print", required_argument, NULL, 'I' },
	{ "iostat", optional_argument, NULL, OPT_IOSTAT },
	{ "json-output", no_argument, NULL, 'j' },
	{ "log-fd", required_argument, NULL, OPT_LOG_FD },
	{ "metric", required_argument, NULL, OPT_METRIC },
	{ "metric-no-group", no_argument, NULL, OPT_METRIC_NO_GROUP },
	{ "metric-no-merge", no_argument, NULL, OPT_METRIC_NO_MERGE },
	{ "metric-no-threshold", no_argument, NULL, OPT_METRIC_NO_THRESHOLD },
	{ "metric-only", no_argument, NULL, OPT_METRIC_ONLY },
	{ "metrics", required_argument, NULL, 'M' },
	{ "metrics-file", required_argument, NULL, OPT_METRICS_FILE },
	{ "no-affinity", no_argument, NULL, OPT_NO_AFFINITY },
	{ "no-aggr", no_argument, NULL, 'A' },
	{ "no-csv-summary", no_argument, NULL, OPT_NO_CSV_SUMMARY },
	{ "no-inherit", no_argument, NULL, 'i' },
	{ "no-merge", no_argument, NULL, OPT_NO_MERGE },
	{ "no-scale", no_argument, NULL, OPT_NO_SCALE },
	{ "null", no_argument, NULL, 'n' },
	{ "passes", no_argument, NULL, OPT_PASSES },
	{ "per-cache", optional_argument, NULL, OPT_PER_CACHE },
	{ "per-cluster", no_argument, NULL, OPT_PER_CLUSTER },
	{ "per-core", no_argument, NULL, OPT_PER_CORE },
	{ "per-die", no_argument, NULL, OPT_PER_DIE },
	{ "per-node", no_argument, NULL, OPT_PER_NODE },
	{ "per-socket", no_argument, NULL, OPT_PER_SOCKET },
	{ "per-thread", no_argument, NULL, OPT_PER_THREAD },
	{ "percore-show-thread", no_argument, NULL, OPT_PERCORE_SHOW_THREAD },
	{ "pfm-events", required_argument, NULL, 'e' },
	{ "pid", required_argument, NULL, 'p' },
	{ "pin", required_argument, NULL, OPT_PIN },
	{ "pmu-filter", required_argument, NULL, OPT_PMU_FILTER },
	{ "post", required_argument, NULL, OPT_POST },
	{ "pre", required_argument, NULL, OPT_PRE },
	{ "quiet", no_argument, NULL, OPT_QUIET },
	{ "record-tpebs", no_argument, NULL, OPT_TPEBS },
	{ "repeat", required_argument, NULL, 'r' },
	{ "regions", no_argument, NULL, OPT_REGIONS },
	{ "smi-cost", no_argument, NULL, OPT_SMI_COST },
	{ "summary", no_argument, NULL, OPT_SUMMARY },
	{ "sync", no_argument, NULL, 'S' },
	{ "table", no_argument, NULL, OPT_TABLE },
	{ "td-level", required_argument, NULL, OPT_TD_LEVEL },
	{ "tid", required_argument, NULL, 't' },
	{ "timeout", required_argument, NULL, OPT_TIMEOUT },
	{ "topdown", no_argument, NULL, OPT_TOPDOWN },
	{ "tpebs-mode", required_argument, NULL, OPT_TPEBS },
	{ "transaction", no_argument, NULL, 'T' },
	{ "verbose", no_argument, NULL, 'v' },
	{ NULL },
};

/* The options that only switch something on. */
static bool *flag_of(struct stat_options *options, int option)
{
	const struct {
		int option;
		bool *flag;
	} flags[] = {
		{ 'a', &options->all_cpus },
		{ 'h', &options->help },
		{ 'i', &options->no_inherit },
		{ 'j', &options->perf_json },
		{ 'n', &options->null_run },
		{ 'S', &options->sync },
		{ 'T', &options->transactions },
		{ OPT_ALL_KERNEL, &options->all_kernel },
		{ OPT_ALL_USER, &options->all_user },
		{ OPT_APPEND, &options->append },
		{ OPT_HIDE_ZEROS, &options->hide_zeros },
		{ OPT_METRIC_NO_THRESHOLD, &options->no_thresholds },
		{ OPT_HYBRID_MERGE, &options->hybrid_merge },
		{ OPT_INTERVAL_CLEAR, &options->interval_clear },
		{ OPT_NO_CSV_SUMMARY, &options->no_csv_summary },
		{ OPT_NO_MERGE, &options->no_merge },
		{ OPT_NO_SCALE, &options->no_scale },
		{ OPT_PERCORE_SHOW_THREAD, &options->per_core_by_thread },
		{ OPT_QUIET, &options->quiet },
		{ OPT_REGIONS, &options->regions },
		{ OPT_SMI_COST, &options->smi_cost },
		{ OPT_SUMMARY, &options->summary },
		{ OPT_TABLE, &options->table },
		{ OPT_TOPDOWN, &options->topdown },
	};

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		if (flags[i].option == option)
			return flags[i].flag;
	return NULL;
}

/* The options whose argument is kept as it is. */
static const char **text_of(struct stat_options *options, int option)
{
	const struct {
		int option;
		const char **text;
	} texts[] = {
		{ 'C', &options->cpus },
		{ 'p', &options->pids },
		{ 't', &options->tids },
		{ 'x', &options->separator },
		{ OPT_CONTROL, &options->control },
		{ OPT_CPU_TYPE, &options->cpu_type },
		{ OPT_EACH_CGROUP, &options->each_cgroup },
		{ OPT_PIN, &options->pin },
		{ OPT_PMU_FILTER, &options->pmu_filter },
		{ OPT_POST, &options->post },
		{ OPT_PRE, &options->pre },
	};

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		if (texts[i].option == option)
			return texts[i].text;
	return NULL;
}

static int add_selection(struct stat_options *options, enum pmutab_item kind)
{
	struct selection *selection = pt_append(&options->selections, &options->nr_selections);

	if (!selection)
		return -ENOMEM;
	*selection = (struct selection){ kind, optarg };
	return 0;
}

static int take_argument(struct stat_options *options, int option, const char *word)
{
	switch (option) {
	case 'e':
		return add_selection(options, PMUTAB_EVENTS);
	case 'G':
		return add_selection(options, PMUTAB_CGROUPS);
	case 'M':
		return add_selection(options, PMUTAB_METRICS);
	case OPT_FILTER:
		return add_selection(options, PMUTAB_FILTER);
	case OPT_METRIC:
		return add_selection(options, PMUTAB_FORMULA);
	case OPT_METRICS_FILE:
		return add_selection(options, PMUTAB_METRICS_FILE);
	case 'D':
		return cli_parse_int("--delay", optarg, -1, INT_MAX, &options->delay);
	case 'I':
		return cli_parse_int("--interval-print", optarg, 0, INT_MAX, &options->interval);
	case 'r':
		return cli_parse_int("--repeat", optarg, 0, MAX_RUNS, &options->runs);
	case OPT_INTERVAL_COUNT:
		return cli_parse_int("--interval-count", optarg, 0, INT_MAX,
				     &options->interval_count);
	case OPT_LOG_FD:
		return cli_parse_int("--log-fd", optarg, 0, INT_MAX, &options->log_fd);
	case OPT_TD_LEVEL:
		options->topdown = true;
		return cli_parse_int("--td-level", optarg, 0, MAX_TOPDOWN_LEVEL,
				     &options->topdown_level);
	case OPT_TIMEOUT:
		return cli_parse_int("--timeout", optarg, 0, INT_MAX, &options->timeout);
	case 'b':
	case OPT_BPF:
		return pt_fail(-EOPNOTSUPP, "%s is not supported: pmutab has no BPF counters",
			       option == 'b' ? "-b (--bpf-prog)" : word);
	case OPT_TPEBS:
		return pt_fail(
			-EOPNOTSUPP,
			"%s is not supported: metrics take the vendor's typical retirement latencies",
			word);
	case OPT_PER_CACHE:
		return cli_parse_cache(optarg, &options->aggregation);
	case OPT_IOSTAT:
		return pt_fail(-EOPNOTSUPP,
			       "--iostat is not supported; count the uncore_iio events by name");
	default:
		return -EINVAL; /* cli_next_option() has left the message */
	}
}

/* What undoes an option that takes a number, or adds to a list. */
static int undo_argument(struct stat_options *options, int option, const char *word)
{
	const struct {
		int option, *value, usual;
	} numbers[] = {
		{ 'D', &options->delay },
		{ 'I', &options->interval },
		{ 'r', &options->runs, 1 },
		{ OPT_INTERVAL_COUNT, &options->interval_count },
		{ OPT_LOG_FD, &options->log_fd },
		{ OPT_TD_LEVEL, &options->topdown_level },
		{ OPT_TIMEOUT, &options->timeout },
	};

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		if (numbers[i].option == option) {
			*numbers[i].value = numbers[i].usual;
			return 0;
		}
	}
	if (option == OPT_BPF || option == OPT_TPEBS || option == 'b')
		return 0;
	return pt_fail(-EINVAL, "'%s' undoes nothing; leave the option out", word);
}

static int take_choice(struct stat_options *options, int option, bool on, const char *word)
{
	switch (option) {
	case 'd':
		options->detail = on ? options->detail + 1 : 0;
		return 0;
	case 'v':
		options->verbose = on ? options->verbose + 1 : 0;
		return 0;
	case 'B':
		options->big_numbers = on ? TOGGLE_ON : TOGGLE_OFF;
		return 0;
	case OPT_METRIC_ONLY:
		options->metric_only = on ? TOGGLE_ON : TOGGLE_OFF;
		return 0;
	case 'o':
		options->shared.output = NULL; /* cli_next_option() takes it when it is on */
		return 0;
	case OPT_NO_AFFINITY:
		return 0;
	default:
		return on ? take_argument(options, option, word) :
			    undo_argument(options, option, word);
	}
}

static int take_option(struct stat_options *options, int option, bool on, const char *word)
{
	static const struct {
		int option;
		enum pmutab_aggregation aggregation;
		unsigned int schedule;
	} modes[] = {
		{ 'A', PMUTAB_AGGR_CPU },
		{ OPT_PER_CORE, PMUTAB_AGGR_CORE },
		{ OPT_PER_CLUSTER, PMUTAB_AGGR_CLUSTER },
		{ OPT_PER_DIE, PMUTAB_AGGR_DIE },
		{ OPT_PER_SOCKET, PMUTAB_AGGR_SOCKET },
		{ OPT_PER_NODE, PMUTAB_AGGR_NODE },
		{ OPT_PER_THREAD, PMUTAB_AGGR_THREAD },
		{ 'g', .schedule = PMUTAB_REQUEST_ONE_GROUP },
		{ OPT_METRIC_NO_GROUP, .schedule = PMUTAB_REQUEST_NO_RATIO_GROUPS },
		{ OPT_METRIC_NO_MERGE, .schedule = PMUTAB_REQUEST_NO_SHARING },
		{ OPT_PASSES, .schedule = PMUTAB_REQUEST_PASSES },
	};
	bool *flag = flag_of(options, option);
	const char **text = text_of(options, option);

	for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
		if (modes[i].option != option)
			continue;
		if (modes[i].aggregation && (on || options->aggregation == modes[i].aggregation))
			options->aggregation = on ? modes[i].aggregation : PMUTAB_AGGR_GLOBAL;
		options->schedule &= ~modes[i].schedule;
		options->schedule |= on ? modes[i].schedule : 0;
		return 0;
	}
	if (option == OPT_PER_CACHE && !on) {
		if (options->aggregation >= PMUTAB_AGGR_L1 &&
		    options->aggregation <= PMUTAB_AGGR_LAST_CACHE)
			options->aggregation = PMUTAB_AGGR_GLOBAL;
	} else if (flag) {
		*flag = on;
	} else if (text) {
		*text = on ? optarg : NULL;
	} else {
		return take_choice(options, option, on, word);
	}
	return 0;
}

/*
 * The option that @word undoes, or 0: --no-sync undoes --sync, and --inherit undoes --no-inherit.
 * Either may be shortened, as long as it starts no other option.
 */
static int negated_option(const char *word)
{
	bool has_no = pt_starts_with(word, "--no-");
	const char *name = word + strlen(has_no ? "--no-" : "--");
	int found = 0, nr_found = 0;

	if (!pt_starts_with(word, "--") || !*name)
		return 0;
	for (const struct option *known = long_options; known->name; known++) {
		const char *opposite = has_no ? known->name :
				       pt_starts_with(known->name, "no-") ?
						known->name + strlen("no-") :
						"";

		if (pt_starts_with(known->name, word + strlen("--")))
			return 0;
		if (nr_found >= 0 && pt_starts_with(opposite, name)) {
			found = known->val;
			nr_found = strcmp(opposite, name) ? nr_found + 1 : -1;
		}
	}
	return nr_found <= 1 ? found : 0;
}

static int take_options(int argc, char **argv, struct stat_options *options)
{
	for (;;) {
		const char *word = argv[optind < argc ? optind : 0];
		int option, negated, err;

		optopt = -1;
		option = cli_next_option(argc, argv, short_options, long_options, &options->shared);
		/* An unknown long option leaves optopt 0. */
		negated = option == '?' && !optopt ? negated_option(argv[optind - 1]) : 0;
		err = option == -1 ? 0 :
		      negated	   ? take_option(options, negated, false, argv[optind - 1]) :
				     take_option(options, option, true, word);
		if (option == -1 || err)
			return err;
	}
}

/* perf takes "rec" and "rep" too. After "--", the word is a command like any other. */
static bool is_subcommand(int argc, char **argv, const char *name)
{
	const char *word = optind < argc ? argv[optind] : "";

	return strlen(word) > 2 && pt_starts_with(name, word) &&
	       strcmp(argv[optind - 1], "--") != 0;
}

static const char *conflict_in(const struct stat_options *options)
{
	bool passes = options->schedule & PMUTAB_REQUEST_PASSES;

	if (options->shared.output && options->log_fd && !options->record)
		return "--output and --log-fd cannot be used together";
	if (options->shared.format != PT_FORMAT_TEXT && (options->separator || options->perf_json))
		return "--format cannot be used with -x or -j";
	if (options->separator && options->big_numbers == TOGGLE_ON)
		return "-B cannot be used with -x";
	if (options->all_user && options->all_kernel)
		return "--all-user and --all-kernel cannot be used together";
	if (options->table && options->runs < 2)
		return "--table needs -r with 2 runs or more";
	if (options->timeout && options->timeout < MIN_TIMEOUT)
		return "--timeout needs 10 ms or more, or 0 for none";
	if (options->interval_count && !options->interval)
		return "--interval-count needs -I";
	if (passes && (!options->command || options->pids || options->tids))
		return "--passes needs a command to rerun, and cannot be used with -p or -t";
	if (options->pin && (!options->command || options->pids || options->tids))
		return "--pin needs a command, and cannot be used with -p or -t";
	if (passes && (options->interval || options->control))
		return "--passes cannot be used with -I or --control";
	return NULL;
}

int stat_parse_options(int argc, char **argv, struct stat_options *options)
{
	const char *conflict;
	int err;

	*options = (struct stat_options){ .runs = 1 };
	err = take_options(argc, argv, options);
	if (!err && is_subcommand(argc, argv, "report")) {
		/* The options before the word are for report too, so they move up over it. */
		memmove(argv + 2, argv + 1, (optind - 1) * sizeof(*argv));
		options->report = argv + 1;
		return 0;
	}
	if (!err && is_subcommand(argc, argv, "record")) {
		options->record = true;
		optind++;
		err = take_options(argc, argv, options);
	}
	if (err || options->help)
		return err;
	for (int i = 0; i < options->nr_selections; i++)
		if (options->selections[i].kind == PMUTAB_METRICS_FILE &&
		    cli_protect_input(options->selections[i].text, options->shared.output))
			return -EINVAL;
	options->command = optind < argc ? argv + optind : NULL;
	if (options->separator && !strcmp(options->separator, "\\t"))
		options->separator = "\t";
	conflict = conflict_in(options);
	return conflict ? pt_fail(-EINVAL, "%s", conflict) : 0;
}
