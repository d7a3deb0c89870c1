// SPDX-License-Identifier: GPL-2.0-only
/* pmutab list: its options, and which names they select. */
#include <fnmatch.h>
#include <stdlib.h>

#include "commands.h"
#include "list.h"

static const char help[] =
	"Usage: pmutab list [OPTION]... [PATTERN]...\n"
	"Show the events that sysfs and the built-in tables name, and whether they open here.\n"
	"A PATTERN is a glob in any letter case. If it names nothing, it may be part of a name.\n\n"
	"      --models             show the built-in tables instead\n"
	"      --presets            show PAPI's presets and their formulas instead\n"
	"      --metrics            show what -M takes instead; a PATTERN may name a group\n"
	"  -v, --verbose            add descriptions; see 'pmutab import'\n"
	"      --search WORDS       keep what has all WORDS in its name or description\n"
	"      --pmu PATTERN        keep the events of these PMUs\n"
	"      --uncore             add the uncore events of PMUs that this machine lacks\n"
	"      --tracepoints        add tracepoints, as a PATTERN with a colon does\n"
	"      --names              print names alone, and open nothing\n"
	"      --no-pager           do not page on a terminal\n" CLI_CATALOG_HELP CLI_OUTPUT_HELP;

enum {
	OPT_SEARCH = OPT_FIRST_OWN,
	OPT_PMU,
	OPT_UNCORE,
	OPT_TRACEPOINTS,
	OPT_NAMES,
	OPT_NO_PAGER,
	/* Those that choose a listing come last. */
	OPT_EVENTS,
	OPT_MODELS,
	OPT_PRESETS,
	OPT_METRICS,
};

static int (*const listings[])(struct list *list) = {
	[0] = list_events,
	[OPT_MODELS - OPT_EVENTS] = list_models,
	[OPT_PRESETS - OPT_EVENTS] = list_presets,
	[OPT_METRICS - OPT_EVENTS] = list_metrics,
};

static const struct option long_options[] = {
	{ "models", no_argument, NULL, OPT_MODELS },
	{ "presets", no_argument, NULL, OPT_PRESETS },
	{ "metrics", no_argument, NULL, OPT_METRICS },
	{ "verbose", no_argument, NULL, 'v' },
	{ "search", required_argument, NULL, OPT_SEARCH },
	{ "pmu", required_argument, NULL, OPT_PMU },
	{ "uncore", no_argument, NULL, OPT_UNCORE },
	{ "tracepoints", no_argument, NULL, OPT_TRACEPOINTS },
	{ "names", no_argument, NULL, OPT_NAMES },
	{ "no-pager", no_argument, NULL, OPT_NO_PAGER },
	CLI_CATALOG_OPTIONS,
	CLI_OUTPUT_OPTIONS,
	{ 0 },
};

bool list_matches(const struct list *list, const char *name)
{
	for (int i = 0; i < list->nr_patterns; i++)
		if (!fnmatch(list->patterns[i], name, FNM_CASEFOLD) ||
		    (list->within_names && strcasestr(name, list->patterns[i])))
			return true;
	return !list->nr_patterns;
}

static bool row_has_word(const struct pt_cell *cells, const char *word)
{
	static const enum list_column searched[] = { LIST_NAME, LIST_TOPIC, LIST_DESCRIPTION,
						     LIST_DETAILS };

	for (size_t i = 0; i < ARRAY_SIZE(searched); i++)
		if (cells[searched[i]].type == PT_CELL_TEXT &&
		    strcasestr(cells[searched[i]].text, word))
			return true;
	return false;
}

bool list_finds(const struct list *list, const struct pt_cell *cells)
{
	for (const char *rest = list->search ?: ""; *rest; rest += strspn(rest, " ")) {
		size_t len = strcspn(rest, " ");
		char word[256];

		snprintf(word, sizeof(word), "%.*s", (int)len, rest);
		if (!row_has_word(cells, word))
			return false;
		rest += len;
	}
	return true;
}

static int take_option(struct list *list, int option, int *listing)
{
	switch (option) {
	case 'v':
		list->verbose = true;
		break;
	case OPT_SEARCH:
		list->search = optarg;
		list->verbose = true;
		break;
	case OPT_PMU:
		list->pmu_pattern = optarg;
		break;
	case OPT_UNCORE:
		list->uncore = true;
		break;
	case OPT_TRACEPOINTS:
		list->tracepoints = true;
		break;
	case OPT_NAMES:
		list->names_only = true;
		break;
	case OPT_NO_PAGER:
		list->no_pager = true;
		break;
	case '?':
		return -EINVAL;
	default:
		if (*listing && *listing != option - OPT_EVENTS)
			return pt_fail(-EINVAL, "only one kind of thing can be listed at a time");
		*listing = option - OPT_EVENTS;
	}
	return 0;
}

static int check_options(const struct list *list, int (*listing)(struct list *list))
{
	if (list->names_only && list->options.format != PT_FORMAT_TEXT)
		return pt_fail(-EINVAL,
			       "--names prints plain lines, so it takes no other --format");
	if (listing != list_events && (list->pmu_pattern || list->uncore || list->tracepoints))
		return pt_fail(-EINVAL, "--pmu, --uncore and --tracepoints apply only to events");
	return 0;
}

static int run_listing(struct list *list, int (*listing)(struct list *list))
{
	int err = listing(list);

	if (!err && !list->nr_rows && list->nr_patterns && !list->names_only) {
		list->within_names = true;
		err = listing(list);
	}
	if (!err && !list->nr_rows && (list->nr_patterns || list->search || list->pmu_pattern))
		list_note(list, "nothing matches");
	return err;
}

static int run(struct list *list, int (*listing)(struct list *list))
{
	int err = pmutab_catalog_open(&list->options.catalog, &list->catalog);

	if (err)
		return err;
	err = list_output_open(list);
	if (!err) {
		int listing_err = run_listing(list, listing);

		err = list_output_close(list, listing_err);
		err = listing_err ?: err;
	}
	pmutab_catalog_close(list->catalog);
	pt_arena_free(&list->arena);
	return err;
}

int cmd_list(int argc, char **argv)
{
	struct list list = { 0 };
	int option, listing = 0, err;

	while ((option = cli_next_option(argc, argv, "vo:h", long_options, &list.options)) != -1) {
		if (option == 'h')
			return cli_help(help);
		if (take_option(&list, option, &listing))
			return cli_fail(EXIT_USAGE);
	}
	if (check_options(&list, listings[listing]))
		return cli_fail(EXIT_USAGE);
	list.patterns = argv + optind;
	list.nr_patterns = argc - optind;
	err = run(&list, listings[listing]);
	/* Whoever pipes a list into head knows why the rest was lost. */
	if (err == -EPIPE)
		return EXIT_FAILURE;
	return err ? cli_fail(EXIT_FAILURE) : EXIT_SUCCESS;
}
