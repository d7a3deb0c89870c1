// SPDX-License-Identifier: GPL-2.0-only
/* pmutab explain: from "it is slow" to a cause, a function and a line. */
#include <ftw.h>
#include <stdlib.h>

#include "common/html.h"
#include "explain/explain.h"
#include "hotspots/page.h"

static const char help[] =
	"Usage: pmutab explain [OPTION]... -- COMMAND [ARGUMENT]...\n"
	"Find what slows COMMAND down, and name the function and the line.\n"
	"COMMAND runs up to three times, so use --once if it must not be repeated.\n"
	"\n"
	"      --once               run COMMAND only once\n" CLI_HTML_HELP CLI_OUTPUT_HELP
		CLI_CATALOG_HELP;

enum {
	OPT_ONCE = OPT_FIRST_OWN
};

static const struct option long_options[] = {
	{ "once", no_argument, NULL, OPT_ONCE },
	CLI_HTML_OPTION,
	CLI_OUTPUT_OPTIONS,
	CLI_CATALOG_OPTIONS,
	{},
};

static int make_folder(struct explanation *e)
{
	const char *parent = getenv("TMPDIR") ?: "/tmp";

	e->folder = mkdtemp(must(pt_sprintf(&e->arena, "%s/pmutab-XXXXXX", parent)));
	return e->folder ? 0 : pt_fail_errno("cannot create a temporary folder in %s", parent);
}

static int remove_entry(const char *path, const struct stat *st, int type, struct FTW *walk)
{
	return remove(path);
}

static void examine(struct explanation *e)
{
	examine_stacks(e);
	if (e->ran_long_enough) {
		examine_counters(e);
		examine_sharing(e);
		examine_loops(e);
		examine_build(e);
	}
	if (e->status)
		NOTE(e, "The command ended with status %d.", e->status);
	sort_findings(e);
}

static int print_page(struct explanation *e, FILE *stream)
{
	json_t *row;
	size_t i;

	if (e->rows && e->has_topdown)
		html_add_tree(stream, pmutab_rows_table(e->rows)->plan);
	json_array_foreach(e->sharing, i, row) {
		json_dumpf(row, stream, JSON_COMPACT);
		fputc('\n', stream);
	}
	return print_explanation(e, PT_FORMAT_JSON, stream) ?:
		       print_page_rows(&e->profile, CLOCK_EVENT, stream);
}

static int explain(struct explanation *e, const struct cli_options *cli)
{
	struct html_page page;
	FILE *stream;
	int err = pmutab_catalog_open(&cli->catalog, &e->catalog) ?: html_open(&page, cli->html);

	if (!err)
		err = cli_open_output(cli->output, false, stdout, &stream) ?:
			      workload_watch_signals()			   ?:
									     make_folder(e);
	if (err)
		return cli_fail(EXIT_OWN_FAILURE);
	if (e->once)
		cli_message("running %s once", e->command[0]);
	else
		cli_message("running %s up to 3 times; --once never runs it again", e->command[0]);
	if (run_first(e))
		return e->status;
	sharing_stop_watching(e);
	examine(e);
	err = print_explanation(e, cli->format, stream) ?: cli_close_output(stream);
	if (!err && page.rows)
		err = print_page(e, page.rows);
	if (html_close(&page, err))
		return cli_fail(EXIT_OWN_FAILURE);
	return !e->status && workload_interrupted() ? EXIT_SIGNAL_BASE + workload_interrupted() :
						      e->status;
}

static void free_explanation(struct explanation *e)
{
	sharing_stop_watching(e);
	if (e->folder)
		nftw(e->folder, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
	json_decref(e->loops);
	json_decref(e->sharing);
	free(e->findings);
	free(e->notes);
	pmutab_rows_free(e->rows);
	pmutab_session_free(e->session);
	pmutab_plan_free(e->plan);
	pmutab_catalog_close(e->catalog);
	pt_hash_free(&e->cpu_samples);
	timeline_free(&e->timeline);
	profile_close(&e->profile);
	pt_arena_free(&e->arena);
}

int main(int argc, char **argv)
{
	struct explanation e = { .sharing_watcher = -1 };
	struct cli_options cli = {};
	int option, status;

	cli_init("explain");
	out_of_memory_status = EXIT_OWN_FAILURE;
	while ((option = cli_next_option(argc, argv, "+o:h", long_options, &cli)) >= 0) {
		if (option != OPT_ONCE)
			return option == 'h' ? cli_help(help) : cli_fail(EXIT_OWN_FAILURE);
		e.once = true;
	}
	if (optind == argc) {
		cli_message("name a command to run; see --help");
		return EXIT_OWN_FAILURE;
	}
	e.command = argv + optind;
	status = explain(&e, &cli);
	free_explanation(&e);
	return status;
}
